"""Try many settings on the same folds. Each fold's one spectrum serves every shrinkage."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints, places_by_code, squared_norms
from burnaby.core.blocks import map_blocks
from burnaby.core.choice import Trial
from burnaby.core.grid import grid_log_densities
from burnaby.core.moments import Moments
from burnaby.core.patterns import alike, by_pattern
from burnaby.core.rule import NormalRule
from burnaby.core.tolerances import SLACK
from burnaby.data.rows import Rows
from burnaby.model.fitting import Fit
from burnaby.validation.splits import moments_without

INNER_FOLDS = 10
HUGE_FOLDS, HUGE_CELLS = 5, 2_000_000  # fewer, where the scatter has so many cells
MOST_JUDGED_CELLS = 200_000  # rows × groups
FEWEST_SHARED_CELLS = 10_000  # of the scatter, from which the folds gain by a core each
MOST_PATTERNS = 500  # of gaps, each of which needs a decomposition of its own


def numbered_units(fit: Fit, rows: Rows) -> Ints:
    """Each row's unit, in an order for dealing that the table's own order does not change.

    A group's units go by their distance from the centre. Where no units are given, copies of one
    row, which lie at one distance, count as one.
    """
    rule = fit.rule
    distances = squared_norms(rule.pooled.whiten(fit.summary.filled(rows) - rule.moments.centre))
    if rows.units is not None:
        places = pd.factorize(rows.units)[0]
        keys = [np.bincount(places, key) / np.bincount(places) for key in (distances, rows.codes)]
        return np.asarray(np.lexsort(keys).argsort()[places])
    order = np.lexsort([distances, rows.codes])
    is_new = np.diff(distances[order], prepend=-1) > SLACK * distances[order]
    is_new |= np.diff(rows.codes[order], prepend=-1) > 0
    return np.asarray((is_new.cumsum() - 1)[order.argsort()])


@dataclass(frozen=True)
class InnerFolds:
    """Of some rows, for fits that differ only in their settings."""

    rows: Rows
    units: Ints
    _by_em: dict[int, Moments | None] = field(default_factory=dict)  # by a fold's first row

    def _without(self, fit: Fit, index: Ints) -> Fit | None:
        """Only what EM found is kept: other moments are quick to sum, and may be very large."""
        kept = self._by_em if fit.summary.gaps else {}
        if (first := int(index[0])) not in kept:
            kept[first] = moments_without(fit, self.rows, index)
        moments = kept[first]
        return fit.refitted(moments) if moments else None

    def own_densities(self, fit: Fit) -> Floats:
        """The rows' held-out log densities under the fit's setting, 1 × g × n."""
        return self._held_out(fit, 1, lambda _, rule, values: rule.log_densities(values))

    def grid_densities(
        self, fit: Fit, blends: Sequence[float], shrinkages: Sequence[float]
    ) -> Floats:
        """The same for each blend with each shrinkage in turn."""

        def densities(fold: Fit, rule: NormalRule, values: Floats) -> Floats:
            moments, space = rule.moments, rule.space
            if any(blends):
                moments = replace(
                    moments, by_group=fold.moments.subset(slice(space.width)).by_group
                )
            grid = grid_log_densities(space, moments, values, blends, np.array(shrinkages))
            return grid.reshape(-1, *grid.shape[2:])

        # The grid needs only each fold's space, which the linear rule gives most cheaply.
        linear = replace(fit, setting=replace(fit.setting, blend=0.0, shrinkage=max(shrinkages)))
        return self._held_out(linear, len(blends) * len(shrinkages), densities)

    def _held_out(
        self,
        fit: Fit,
        count: int,
        densities: Callable[[Fit, NormalRule, Floats], Floats],
    ) -> Floats:
        """NaN for a row whose group its fold lacks, and for some where rows are very many."""
        rows = self.rows
        found = np.full((count, len(fit.priors), len(rows)), np.nan)
        stride = math.ceil(len(rows) * len(fit.priors) / MOST_JUDGED_CELLS)
        if fit.summary.gaps:
            stride = max(stride, math.ceil(len(alike(np.isnan(rows.values))) / MOST_PATTERNS))
        # Growth is estimated again, but on the same scale: the factor model is slow, and hardly
        # moves. Nor are computed columns sought again.
        scale = fit.nuisance.growth.scale
        fit = replace(fit, setting=replace(fit.setting, growth_scale=scale, computed=fit.computed))

        def judge(index: Ints) -> None:
            if fold := self._without(fit, index):
                index = index[fold.moments.weights[rows.codes[index]] > 0][::stride]
                for places, values, rule in by_pattern(fold.rule, rows.take(index).measurements()):
                    found[..., index[places]] = densities(fold, rule, values)

        cells = fit.moments.within.array.size
        n_folds = INNER_FOLDS if cells < HUGE_CELLS else HUGE_FOLDS
        folds = [index for _, index in places_by_code(self.units % n_folds)]
        is_large = cells >= FEWEST_SHARED_CELLS
        map_blocks(
            lambda block: list(map(judge, folds[block])), len(folds), 1 if is_large else INNER_FOLDS
        )
        return found

    def trial(self, fit: Fit, log_densities: Floats) -> Trial | None:
        """On the rows that could be held out. None unless a rule judged all, in two groups."""
        rows, units = self.rows, self.units
        is_judged = np.isfinite(log_densities[:, rows.codes, np.arange(len(rows))])
        index = np.flatnonzero(is_judged.any(axis=0))
        if len(np.unique(rows.codes[index])) < 2 or not is_judged[:, index].all(axis=1).any():
            return None
        weights = np.ones(len(index)) if rows.weights is None else rows.weights[index]
        return Trial(
            log_densities[..., index], rows.codes[index], weights, units[index], fit.priors
        )
