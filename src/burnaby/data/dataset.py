"""The reference specimens: their moments, with as many of their rows as can be held."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.filling import Normals
from burnaby.core.moments import Moments
from burnaby.data import limits
from burnaby.data.arrays import rows_of
from burnaby.data.layout import Layout
from burnaby.data.moments import GroupMoments, summarise
from burnaby.data.partitions import is_dask, summed
from burnaby.data.rows import Rows, joined
from burnaby.spec.checks import Given
from burnaby.spec.model_spec import ModelSpec

MOST_SAMPLED = 5_000  # rows: enough to calibrate a model, and to resolve a typicality of 0.001


def sample_stride(summary: GroupMoments, n: int) -> int:
    """Of the evenly spaced rows that stand for all. Wide data are always kept whole."""
    return 1 if summary.is_wide or n < summary.layout.width else math.ceil(n / MOST_SAMPLED)


@dataclass(frozen=True)
class Dataset:
    summary: GroupMoments
    rows: Rows  # all of them, or else a sample
    n_rows: int
    reread: Callable[[], Iterator[Rows]] | None = None  # a long file's rows, a batch at a time
    sum_on_dask: Callable[[Callable[[Rows], Any]], Any] | None = None
    incomplete: Rows | None = None  # every row with a gap, where `rows` are a sample

    @staticmethod
    def of(rows: Rows, spec: ModelSpec, for_tests: bool = False) -> Dataset:
        """The tests want each group's own scatter, as the quadratic rule does."""
        by_group = spec.is_quadratic or (for_tests and limits.keeps_groups(len(rows), rows.layout))
        return Dataset(summarise(rows, by_group), rows, len(rows))

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == self.n_rows

    def parts(self) -> Iterator[Rows]:
        """Every row of a long file; otherwise, those that are held."""
        return self.reread() if self.reread else iter([self.rows])

    def total[Sum: (Moments, Floats)](self, part_of: Callable[[Rows], Sum]) -> Sum:
        found: Sum = (self.sum_on_dask or self._sum_here)(part_of)
        return found

    def _sum_here(self, part_of: Callable[[Rows], Any]) -> Any:
        return reduce(add, map(part_of, self.parts()))

    @property
    def held_incomplete(self) -> Rows | None:
        """Rows among which are all those with gaps, if they are in memory."""
        return self.rows if self.is_whole else self.incomplete

    def filled(self, normals: Normals) -> Dataset:
        """Complete rows, in which each gap holds what `normals` expect."""
        by_group = bool(self.summary.moments.by_group)
        reread, on_dask = self.reread, self.sum_on_dask

        def fill(rows: Rows) -> Rows:
            return replace(rows, filling=normals)

        filled = Dataset(
            self.summary,
            fill(self.rows),
            self.n_rows,
            reread and (lambda: map(fill, reread())),
            on_dask and (lambda part_of: on_dask(lambda rows: part_of(fill(rows)))),
        )
        moments = filled.total(lambda rows: summarise(rows, by_group).moments)
        return replace(filled, summary=replace(self.summary, moments=moments))

    def sampled(self, keeps_incomplete: bool = True) -> Dataset:
        """With a bounded copy of the rows, which no later change to the user's array can touch."""
        stride = sample_stride(self.summary, len(self.rows))
        rows = self.rows.take(np.arange(0, len(self.rows), stride))
        incomplete = None
        if keeps_incomplete and self.summary.lacks_rows:
            incomplete = self.rows.take(np.flatnonzero(self.rows.is_incomplete))
        return Dataset(self.summary, rows, self.n_rows, incomplete=incomplete)

    def evenly_spaced(self) -> Rows:
        """The rows of `sampled`, even of a long file."""
        if not self.reread:
            is_few = sample_stride(self.summary, len(self.rows)) == 1
            return self.rows if is_few else self.sampled().rows
        stride, n, parts = sample_stride(self.summary, self.n_rows), 0, []
        for rows in self.reread():
            parts.append(rows.take(np.arange(-n % stride, len(rows), stride)))
            n += len(rows)
        return joined(parts, self.summary.layout)

    def recoded(self, layout: Layout) -> Dataset:
        summary, rows = self.summary.recoded(layout), self.rows.recoded(layout)
        incomplete = None if self.incomplete is None else self.incomplete.recoded(layout)
        return Dataset(summary, rows, self.n_rows, incomplete=incomplete)

    def __add__(self, other: Dataset) -> Dataset:
        """Of two that are `sampled`. Each keeps its share of the sample."""
        summary, n = self.summary + other.summary, self.n_rows + other.n_rows
        rows = joined([self.rows, other.rows], summary.layout)
        if sample_stride(summary, len(rows)) > 1:
            sizes = np.array([len(self.rows), len(other.rows)])
            chances = np.repeat([self.n_rows, other.n_rows] / sizes / n, sizes)
            kept = np.random.default_rng(n).choice(len(rows), MOST_SAMPLED, False, chances)
            rows = rows.take(np.sort(kept))
        parts = [each for each in (self.incomplete, other.incomplete) if each is not None]
        return Dataset(
            summary, rows, n, incomplete=joined(parts, summary.layout) if parts else None
        )


def of_arrays(
    X: Given, y: Given, covariates: Given, spec: ModelSpec, for_tests: bool = False
) -> Dataset:
    def to_rows(X: Given, y: Given, covariates: Given) -> Rows:
        return rows_of(X, y, spec, covariates)

    return of_parts(to_rows, (X, y, covariates), spec, for_tests)


def of_parts(
    to_rows: Callable[..., Rows], arrays: Sequence[Given], spec: ModelSpec, for_tests: bool = False
) -> Dataset:
    """In memory, the rows are not copied. On Dask, only moments and a sample travel."""
    if not is_dask(arrays[0]):
        return Dataset.of(to_rows(*arrays), spec, for_tests)
    dataset = summed(
        lambda *part: Dataset.of(to_rows(*part), spec, for_tests).sampled(False), *arrays
    )
    layout = dataset.summary.layout

    def sum_on_dask(part_of: Callable[[Rows], Any]) -> Any:
        return summed(lambda *part: part_of(to_rows(*part).recoded(layout)), *arrays)

    return replace(dataset, sum_on_dask=sum_on_dask)
