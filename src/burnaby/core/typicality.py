"""How usual a specimen's distance from a group would be for a new member of that group."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints, squared_norms
from burnaby.core.complement import complement
from burnaby.core.rule import Rule
from burnaby.core.wilks import f_tail


def predictive_tail(
    distances: Floats, inflation: Floats, dof: Floats | float, m: Floats | int, k: Floats | int
) -> Floats:
    """The F tail of squared distances in m dimensions, with a covariance on `dof`.

    `inflation` is 1 + 1/n plus the extrapolation along the k estimated directions, each of which
    also takes a degree of freedom, as in a regression's prediction interval.
    """
    df2 = np.maximum(dof - k - m + 1, 1)
    return f_tail(distances * df2 / (dof * m * inflation), m, df2)


def position_coefficients(rule: Rule) -> Floats:
    """p × k coefficients of a difference's least-squares position along the estimated rows."""
    if not len(rule.estimated):
        return np.zeros((rule.space.width, 0))
    whitener = complement(rule.moments, rule.known, rule.space.columns).whitener
    return whitener @ np.linalg.pinv(rule.estimated @ whitener, rtol=1e-10)


def typicalities(rule: Rule, rows: Floats, distances: Floats, positions: Floats) -> Floats:
    """Normal-theory typicalities, g × n, given `position_coefficients`."""
    moments = rule.moments
    along = (rows - moments.centre) @ positions
    centres = (moments.means - moments.centre) @ positions
    weights = np.maximum(moments.weights, 1)[:, None]
    inflation = 1 + 1 / weights + squared_norms(along - centres[:, None])
    dof = np.where(weights > 1, weights - 1, moments.dof) if rule.own else moments.dof
    return predictive_tail(distances, inflation, dof, rule.space.rank, len(rule.estimated))


@dataclass(frozen=True)
class Reference:
    """Cross-validated squared distances of rows from their own groups, for a shrunk rule."""

    scales: Floats  # each group's typical distance
    distances: Floats  # over their group's scale, ascending

    @staticmethod
    def of(distances: Floats, codes: Ints, n_groups: int, by_group: bool) -> "Reference":
        scales = np.full(n_groups, np.median(distances) or 1.0)
        for group in np.flatnonzero(np.bincount(codes) >= 5) if by_group else ():
            scales[group] = np.median(distances[codes == group]) or scales[group]
        return Reference(scales, np.sort(distances / scales[codes]))

    def tail(self, distances: Floats, codes: Ints, own: bool = False) -> Floats:
        """The share of the reference that lies farther out. `own` rows are part of it already.

        A rank can be no smaller than 1/n, which would never flag a specimen in a small study.
        So past the last distance the tail falls as that of a chi-square with the same moments.
        """
        values, seen = distances / self.scales[codes], self.distances
        ranks = (len(seen) - seen.searchsorted(values) + (not own)) / (len(seen) + (not own))
        body = seen[:-1] if own else seen
        rate = max(body.mean(), 1e-12) / max(body.var(), 1e-3 * body.mean() ** 2, 1e-24)
        shape = rate * max(body.mean(), 1e-12)
        edge = special.gammaincc(shape, rate * body[-1])
        beyond = special.gammaincc(shape, rate * values) / max(edge, 1e-300)
        return np.asarray(ranks * np.where(values > body[-1], np.minimum(beyond, 1), 1))
