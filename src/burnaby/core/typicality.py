"""How usual a specimen's distance from a group would be for a new member of that group."""

import numpy as np

from burnaby.core.arrays import Floats, squared_norms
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
