"""Where the tests' independent rows come from: specimens, or the means of animals or sites."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.crossed import blocked_sample
from burnaby.core.fit import Fit
from burnaby.core.moments import Moments, group_moments
from burnaby.core.sample import Sample
from burnaby.data.rows import Rows
from burnaby.data.table import Collection
from burnaby.errors import NotTestableError

# Adds columns to a block of rows.
Extend = Callable[[Floats], Floats]
# Gives the sample, as it stands or with more columns.
Source = Callable[[Extend | None], Sample]


def extended_moments(rows: Rows, extend: Extend, by_group: bool) -> Moments:
    shape = len(rows.layout.labels), extend(rows.read(slice(1))).shape[1]
    return group_moments(lambda block: extend(rows.read(block)), rows.codes, shape, None, by_group)


def held_rows(rows: Rows, moments: Moments, are_needed: bool = True) -> Source:
    """Rows in memory, with their moments. Unless they `are_needed`, they are not copied."""

    def source(extend: Extend | None) -> Sample:
        found = extended_moments(rows, extend, bool(moments.by_group)) if extend else moments
        if not are_needed:
            return Sample(found)
        values = np.asarray(rows.read(slice(None)), float)
        return Sample(found, extend(values) if extend else values, rows.codes)

    return source


def specimens(collection: Collection) -> Source:
    moments = collection.summary.moments
    if collection.whole is not None:
        return held_rows(collection.whole.rows, moments)

    def source(extend: Extend | None) -> Sample:
        if extend is None:
            return Sample(moments)
        by_group = bool(moments.by_group)
        parts = (extended_moments(part.rows, extend, by_group) for part in collection.parts())
        return Sample(reduce(Moments.__add__, parts))

    return source


@dataclass(frozen=True)
class Cells:
    """The mean of each unit's rows within each group."""

    means: Floats
    codes: Ints
    units: Ints

    @staticmethod
    def of(collection: Collection, extend: Extend | None) -> "Cells":
        sums, origin = [], None
        for part in collection.parts():
            values = np.asarray(part.rows.read(slice(None)), float)
            values = extend(values) if extend else values
            origin = values[0] if origin is None else origin  # so an offset costs no precision
            table = pd.DataFrame(np.column_stack([values - origin, np.ones(len(values))]))
            sums.append(table.groupby([part.rows.codes, np.asarray(part.units)], sort=False).sum())
        totals = pd.concat(sums).groupby(level=[0, 1], sort=False).sum()
        means = totals.to_numpy()[:, :-1] / totals.to_numpy()[:, -1:] + origin
        codes, units = (totals.index.get_level_values(level) for level in (0, 1))
        return Cells(means, codes.to_numpy(), pd.factorize(units)[0])

    def among(self, groups: Ints) -> "Cells":
        """Those of some groups, which are numbered afresh."""
        kept = np.isin(self.codes, groups)
        return Cells(self.means[kept], np.searchsorted(groups, self.codes[kept]), self.units[kept])

    def sample(self, fit: Fit) -> Sample:
        """Units are blocks where enough of them hold several groups."""
        g, rule = int(self.codes.max()) + 1, fit.rule
        if len(self.codes) == g:
            raise NotTestableError("Each group has a single unit, so there are no replicates.")
        shapes = rule.pooled.whiten(self.means[:, : rule.space.width] - rule.moments.centre)
        estimates = bool(len(fit.covariates) or fit.nuisance.growth.count)
        if blocked := blocked_sample(self.means, self.codes, self.units, shapes, estimates):
            return blocked
        shape, by_group = (g, self.means.shape[1]), bool(fit.moments.by_group)
        moments = group_moments(self.means.__getitem__, self.codes, shape, None, by_group)
        return Sample(moments, self.means, self.codes)


class Units:
    """The source of the units' means. It reads the table once for each set of columns."""

    def __init__(self, collection: Collection, fit: Fit) -> None:
        self._collection, self._fit = collection, fit
        self.cells = Cells.of(collection, None)
        self._extended: Cells | None = None

    def among(self, groups: Ints) -> Source:
        def source(extend: Extend | None) -> Sample:
            if extend and self._extended is None:
                self._extended = Cells.of(self._collection, extend)
            cells = self._extended if extend and self._extended else self.cells
            return cells.among(groups).sample(self._fit)

        return source
