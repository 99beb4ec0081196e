"""The sampling error in a rule's estimated directions, from its moments alone.

Each direction errs by a vector e, with about one specimen's covariance. A point that lies t along
the true direction is then t·e off the line that the rule ignores. So moving every row and mean by
t·e stands for estimating the direction again, and no rule need be rebuilt.
"""

from contextlib import suppress

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.growth import GrowthAxes, growth_axes
from burnaby.core.rule import NormalRule
from burnaby.core.scatter import RANK_TOLERANCE
from burnaby.errors import InputError

SAME_AXIS = 1e-3  # well above the factor model's convergence, and far below its sampling error
MOST_REFITTED = 60  # measurements; with more, the uniquenesses are well known and slow to refit
MOST_GROWTH_AXES = 4  # with more directions than this, most are the slopes on a factor's levels


def optimism(rule: NormalRule) -> float:
    """The SD of the rule's scores in new specimens, over that in the reference.

    Coefficients favour the directions in which the reference happened to vary least.
    """
    return min(float(rule.stretch.factors[0]), rule.moments.dof)


def _factor_axes(rule: NormalRule) -> GrowthAxes:
    """The last estimated rows, if they are a factor model's. A model file does not say."""
    within, columns = rule.moments.within, np.flatnonzero(rule.estimated.any(axis=0))
    for count in range(1, len(rule.estimated) + 1):
        removed = np.vstack([rule.known, rule.estimated[:-count]])
        growth = growth_axes("factor", within, columns, removed, count)
        found, saved = growth.directions / growth.scale, rule.estimated[-count:] / growth.scale
        if np.abs(found - saved).max() < SAME_AXIS * np.abs(saved).max():
            return growth
    return GrowthAxes.none(rule.space.width)


def direction_roots(rule: NormalRule, specimen_root: Floats) -> list[Floats]:
    """A root of each estimated direction's sampling covariance.

    A slope has one specimen's. A factor axis errs more, as its uniquenesses are estimated too,
    which matters among few measurements.
    """
    count, growth = len(rule.estimated), GrowthAxes.none(rule.space.width)
    if 0 < count <= MOST_GROWTH_AXES and rule.space.width <= MOST_REFITTED:
        with suppress(InputError):  # more slopes than there could be axes
            growth = _factor_axes(rule)
    if not (k := growth.count):
        return [specimen_root] * count
    basis, errors = growth.turns
    noise = np.sqrt(growth.roots[k:, None] / rule.moments.dof) * growth.vectors[k:] * growth.scale
    excess = errors * np.sqrt(growth.roots[:k])
    return [specimen_root] * (count - k) + [(basis * each).T @ noise for each in excess.T]


def positions(rule: NormalRule, rows: Floats) -> Floats:
    """How far rows lie from the centre along each estimated direction, n × k, in the rule's metric.

    That is the plain least-squares position, less its regression on what the rule sees.
    """
    if not len(rule.estimated):
        return np.zeros((len(rows), 0))
    space, moments, directions = rule.space, rule.moments, rule.scaled_estimated
    plain = space.coefficients(np.asarray(np.linalg.pinv(directions, rtol=RANK_TOLERANCE)).T)
    regression = rule.pooled.whiten(moments.within.times(plain).T / moments.dof)
    return (rows - moments.centre) @ (plain - rule.pooled.coefficients(regression))


def tilted_log_densities(rule: NormalRule, rows: Floats, along: Floats, tilts: Floats) -> Floats:
    """The log densities of `rows + along @ tilts`, up to a constant for each row."""
    if not len(tilts):
        return rule.log_densities(rows)
    if rule.is_quadratic:
        moved = np.dot(along, tilts)
        moved += rows
        return rule.log_densities(moved)
    return rule.log_densities(rows) + (tilts @ rule.linear[0]).T @ along.T
