"""How usual a specimen's distance from a group would be for a new member of that group."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints, squared_norms
from burnaby.core.complement import complement
from burnaby.core.rule import NormalRule
from burnaby.core.tolerances import NEGLIGIBLE, ROUNDING, TINY
from burnaby.core.wilks import f_tail

# An estimated direction that is mostly error says little of a specimen's position. A larger
# correction than this allows would forgive outsiders for nothing.
LEAST_RELIABILITY = 0.25
LEAST_VARIANCE = 1e-3  # over the squared mean: tied distances must not make the tail a cliff


def predictive_tail(
    distances: Floats, inflation: Floats, dof: Floats | float, m: Floats | int, k: Floats | int
) -> Floats:
    """The F tail of squared distances in m dimensions, with a covariance on `dof`.

    `inflation` is 1 + 1/n plus the extrapolation along the k estimated directions, each of which
    also takes a degree of freedom, as in a regression's prediction interval.
    """
    df2 = np.maximum(dof - k - m + 1, 1)
    return f_tail(distances * df2 / (dof * m * inflation), m, df2)


def position_coefficients(rule: NormalRule) -> Floats:
    """p × k coefficients of a difference's least-squares position along the estimated rows."""
    if not len(rule.estimated):
        return np.zeros((rule.space.width, 0))
    if rule.shrinkage:
        return _shrunk_positions(rule)
    whitener = complement(rule.moments, rule.known, rule.space.columns).whitener
    return whitener @ np.linalg.pinv(rule.estimated @ whitener, rtol=NEGLIGIBLE)


def _shrunk_positions(rule: NormalRule) -> Floats:
    """Positions on the standardised scale, as there are too few rows to whiten by.

    An estimated row is the true one plus the noise of one specimen, so only a share r of its
    squared length, its reliability, is real. A specimen t along the true row is then seen at rt,
    and strays from the estimated row by rt² specimens' noise: the square of rt/√r.
    """
    space, rows = rule.space, rule.scaled_estimated
    _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
    kept = lengths > NEGLIGIBLE * np.linalg.norm(space.scaled(rule.estimated))
    noise = space.roots.sum() / max(rule.moments.dof - len(rows), 1)
    reliabilities = np.maximum(1 - noise / lengths[kept] ** 2, LEAST_RELIABILITY)
    return space.coefficients(axes[kept] / (lengths[kept] * np.sqrt(reliabilities))[:, None])


def inflations(rule: NormalRule, rows: Floats, positions: Floats) -> Floats:
    """1 + 1/n + the extrapolation from each group, g × n, given `position_coefficients`.

    The errors in a group's mean and in the estimated rows multiply a true member's squared
    distance by this much.
    """
    moments = rule.moments
    along = (rows - moments.centre) @ positions
    centres = (moments.means - moments.centre) @ positions
    return 1 + 1 / np.maximum(rule.sizes, 1)[:, None] + squared_norms(along - centres[:, None])


def typicalities(rule: NormalRule, distances: Floats, inflation: Floats) -> Floats:
    """Normal-theory typicalities, g × n."""
    return predictive_tail(
        distances, inflation, dofs(rule)[:, None], rule.space.rank, len(rule.estimated)
    )


def dofs(rule: NormalRule) -> Floats:
    """Of the covariance by which each group is judged."""
    weights = rule.moments.weights
    is_own = (weights > 1) & rule.is_quadratic
    return np.where(is_own, (weights - 1) * (rule.dof / rule.moments.dof), rule.dof)


@dataclass(frozen=True)
class Reference:
    """Cross-validated squared distances of rows from their groups, for a shrunk rule."""

    scales: Floats  # each group's typical distance
    distances: Floats  # over their group's scale, ascending
    deflated: bool = True  # each was first divided by its inflation; not so in files of format 1

    @staticmethod
    def of(distances: Floats, codes: Ints, n_groups: int, by_group: bool) -> Reference:
        scales = np.full(n_groups, np.median(distances) or 1.0)
        for group in np.flatnonzero(np.bincount(codes) >= 5) if by_group else ():
            scales[group] = np.median(distances[codes == group]) or scales[group]
        return Reference(scales, np.sort(distances / scales[codes]))

    def as_if_complete(self, distances: Floats, rank: int, full_rank: int) -> Floats:
        """The distances, g × n, that are as unusual in `full_rank` dimensions as these in `rank`.

        Fewer dimensions give distances that are shorter, and vary more about their mean. The cube
        root of χ²/m is nearly normal with the variance 2/9m, so the excess is taken off there.
        """
        if rank >= full_rank:
            return distances
        seen, scales = np.cbrt(self.distances), self.scales[:, None]
        roots, centre = np.cbrt(distances * full_rank / rank / scales), seen.mean()
        excess = 2 / 9 * (1 / rank - 1 / full_rank)
        variance = max(seen.var() / (centre**2 or 1.0), 2 / 9 / full_rank)
        roots = centre + (roots - centre) * np.sqrt(variance / (variance + excess))
        return np.asarray(roots**3 * scales)

    def tail(self, distances: Floats, codes: Ints, is_member: bool = False) -> Floats:
        """The share of the reference that lies farther out. A member is part of it already.

        A rank can be no smaller than 1/n, which would never flag a specimen in a small study.
        So past the last distance the tail falls as that of a chi-square with the same moments.
        """
        values, seen = distances / self.scales[codes], self.distances
        body, n = (seen[:-1], len(seen)) if is_member else (seen, len(seen) + 1)
        ranks = (n - seen.searchsorted(values)) / n
        mean = max(body.mean(), ROUNDING)
        rate = mean / max(body.var(), LEAST_VARIANCE * mean**2, ROUNDING**2)
        shape = rate * mean
        edge = special.gammaincc(shape, rate * body[-1])
        beyond = special.gammaincc(shape, rate * values) / max(edge, TINY)
        return np.asarray(ranks * np.where(values > body[-1], np.minimum(beyond, 1), 1))
