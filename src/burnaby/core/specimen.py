"""One specimen beside the groups: where it lies, and which of its measurements stand out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints
from burnaby.core.blend import blended_dof, lent_share
from burnaby.core.blocks import block_rows, in_blocks
from burnaby.core.canonical import canonical_variates
from burnaby.core.rule import NormalRule
from burnaby.core.tolerances import NEGLIGIBLE
from burnaby.core.typicality import inflations, position_coefficients

SPANNING = 3  # groups, whose means a plane can hold without distortion


@dataclass(frozen=True)
class Place:
    """A specimen and some groups on one or two axes, in pooled SDs."""

    groups: Ints
    point: Floats
    centres: Floats  # groups × axes
    covariances: Floats  # of new members: groups × axes × axes


@dataclass(frozen=True)
class Deviations:
    """Each has an entry for each column that the rule uses. Deviates are standard normal."""

    alone: Floats  # from the group's mean
    expected: Floats  # given the other columns; NaN where they say nothing of it
    given_rest: Floats


def _covariance_times(rule: NormalRule, group: int, columns: Floats) -> tuple[Floats, float]:
    """A product with the group's covariance, as the rule blends it; and its degrees of freedom."""
    moments = rule.moments
    pooled = moments.within.times(columns) / moments.dof
    if not rule.is_quadratic or rule.by_group[group] is rule.pooled:
        return pooled, rule.dof
    lent = lent_share(moments, rule.blend) * moments.dof
    dof = blended_dof(moments, rule.blend, group)
    product = (rule.blend * moments.by_group[group].times(columns) + lent * pooled) / dof
    return product, min(rule.dof, dof * rule.dof / moments.dof)


def place(rule: NormalRule, row: Floats, groups: Ints) -> Place:
    """On the canonical axes of the first three `groups`. Others could lie far off that plane."""
    groups = groups[:SPANNING]
    weights = np.bincount(groups, minlength=len(rule.moments.weights)).astype(float)
    moments = replace(rule.moments, weights=weights + weights)  # two each leave a spread within
    axes = canonical_variates(moments, rule.pooled).coefficients
    covariances = np.array([axes.T @ _covariance_times(rule, j, axes)[0] for j in groups])
    covariances = covariances * rule.stretch.factors[0] ** 2 + NEGLIGIBLE * np.eye(axes.shape[1])
    centres = (moments.means[groups] - moments.centre) @ axes
    return Place(groups, (row - moments.centre) @ axes, centres, covariances)


def _normal(t: Floats, dof: float) -> Floats:
    """Student's t as the normal deviate with the same tail."""
    tails = special.stdtr(max(dof, 1), -np.abs(t))
    return np.asarray(np.where(tails > 0, -np.sign(t) * special.ndtri(tails), t))


def deviations(rule: NormalRule, row: Floats, group: int) -> Deviations:
    """How a row departs from a group, allowing for the error in its mean and covariance."""
    blocks = in_blocks(np.arange(len(rule.space.columns)), block_rows(len(row)))
    return Deviations(*np.hstack([_deviations(rule, row, group, block) for block in blocks]))


def _deviations(rule: NormalRule, row: Floats, group: int, places: Ints) -> Floats:
    """For the columns at some `places` among those in use."""
    columns, factor = rule.space.columns[places], rule.stretch.factors[0]
    units = np.zeros((len(row), len(columns)))
    units[columns, np.arange(len(columns))] = 1
    gap, precision = row - rule.moments.means[group], rule.pooled.whiten(units.T)
    precision = rule.pooled.coefficients(precision)
    products, dof = _covariance_times(rule, group, units)
    variances = products[columns].diagonal() * (1 + 1 / max(rule.sizes[group], 1))
    spreads = (precision * _covariance_times(rule, group, precision)[0]).sum(axis=0)
    spreads *= inflations(rule, row[None], position_coefficients(rule))[group, 0]
    own = precision[columns].diagonal()
    # The nuisance may take all of a column, and a group's own scatter may lack one.
    is_told = (own * rule.space.scale[places] ** 2 > NEGLIGIBLE * rule.moments.dof) & (spreads > 0)
    pulls = np.where(is_told, gap @ precision, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        alone = _normal(gap[columns] / np.sqrt(np.where(variances > 0, variances, np.nan)), dof)
        given_rest = _normal(pulls / factor / np.sqrt(spreads), min(dof, rule.dof / factor))
        return np.array([alone, row[columns] - pulls / own, given_rest])
