"""Apply a rule to rows with gaps: those that lack the same columns share a restricted rule."""

from collections.abc import Iterator

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.rule import NormalRule, posteriors
from burnaby.errors import InputError


def alike(gaps: Mask) -> list[Ints]:
    """The rows of each pattern of gaps."""
    if not gaps.any():
        return [np.arange(len(gaps))] if len(gaps) else []
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1)


def rule_without(rule: NormalRule, gaps: Mask) -> NormalRule | None:
    """`gaps` marks some of the columns in use. None if the nuisance takes all that is left."""
    if gaps.all():
        return None
    try:
        return rule.restricted(rule.space.columns[~gaps]) if gaps.any() else rule
    except InputError:
        return None


def by_pattern(rule: NormalRule, rows: Floats) -> Iterator[tuple[Ints, Floats, NormalRule]]:
    """The places, values and rule of each pattern that has one. A gap is 0, and has no weight."""
    is_gap = np.isnan(rows)
    if len(rows) and not is_gap.any():
        yield np.arange(len(rows)), rows, rule
        return
    gaps = is_gap[:, rule.space.columns]
    for index in alike(gaps):
        if restricted := rule_without(rule, gaps[index[0]]):
            yield index, np.where(is_gap[index], 0, rows[index]), restricted


def expected_scores(whole: NormalRule, rule: NormalRule, rows: Floats, priors: Floats) -> Floats:
    """The canonical scores of `whole`, n × axes, as expected from what `rule` sees of the rows."""
    axes, gaps = whole.canonical, whole.moments.means - whole.moments.centre
    if rule is whole:
        return (rows - whole.moments.centre) @ axes.coefficients
    chances = posteriors(rule.log_densities(rows), priors).T
    residuals = rule.pooled.whiten(rows - whole.moments.centre - chances @ gaps)
    return chances @ axes.centroids + residuals @ rule.pooled.whiten(whole.score_covariances).T
