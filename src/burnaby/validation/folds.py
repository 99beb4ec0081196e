"""Which rows are held out together, and the rules fitted without them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.moments import Moments
from burnaby.data.dataset import Dataset
from burnaby.data.moments import summarise
from burnaby.data.rows import Rows
from burnaby.errors import InputError
from burnaby.model.fitting import Fit
from burnaby.progress import progress
from burnaby.spec.checks import require_count
from burnaby.validation.downdate import has_closed_form
from burnaby.validation.holdout import HeldOut, fit_without, judge, leave_each_out

FOLDS = 10
MOST_STREAMED_FOLDS = 100
FACTOR_STEPS = 6  # about how many matrices a factor model decomposes
BUDGET = 5e10  # rough arithmetic operations that the default may spend: some ten seconds


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int | None = None  # None for leave-one-out
    held_moments: tuple[Moments, ...] = ()  # of each fold of a long file, from a pass of their own


def _costs(fit: Fit) -> tuple[float, float]:
    """Of fitting again; and of leaving out one row, beyond the cost of classifying it."""
    (g, q), c, steps = fit.moments.means.shape, len(fit.nuisance.regressors), 0
    if growth := fit.spec.growth:
        steps = FACTOR_STEPS if growth.axis in (None, "factor") else 1
    side = min(q, fit.moments.total)
    matrices = (4 if len(fit.nuisance.estimated) else 2) + len(fit.rule.by_group) + steps
    refit = float(matrices * (2e6 + 15 * side**3 + 4 * side**2 * q) + 4 * g * side * q)
    downdate = steps * (5e4 + 15 * q**3) + (5e4 + 30 * c**3 + c * q**2 if c else 0)
    return refit, downdate if has_closed_form(fit) else refit


def choose_scheme(
    fit: Fit, dataset: Dataset, folds: int | None = None, unit: str | None = None
) -> Scheme:
    """By default, leave out one row or unit at a time, unless that would take too long."""
    count, reason = dataset.n_rows, ""
    if dataset.rows.units is not None and dataset.is_whole:
        count = len(pd.unique(dataset.rows.units))
    if folds is not None:
        require_count(folds, "The number of folds", 2)
    elif count * _costs(fit)[0 if unit else 1] > BUDGET or (unit and not dataset.is_whole):
        folds, reason = FOLDS, ", as leaving out one at a time is too slow"
    if folds is None or (folds >= count and not dataset.reread):
        return Scheme(f"leave-one-unit-out, by {unit}", count) if unit else Scheme("leave-one-out")
    if folds >= count and not unit:
        return Scheme("leave-one-out")
    whole = f", keeping each {unit} whole" if unit else ""
    return k_fold(fit, dataset, folds, f"{folds}-fold{whole}{reason}")


def k_fold(fit: Fit, dataset: Dataset, folds: int = FOLDS, name: str = "") -> Scheme:
    if not dataset.reread:
        return Scheme(name, folds)
    if folds > MOST_STREAMED_FOLDS:
        raise InputError(f"A table this long can have at most {MOST_STREAMED_FOLDS} folds.")
    assign, sums = FoldAssigner(fit.moments.weights, folds), dict[int, Moments]()
    for rows in dataset.parts():
        for fold, index in assign(rows):
            added = summarise(rows.take(index), fit.spec.is_quadratic).moments
            sums[fold] = sums[fold] + added if fold in sums else added
    return Scheme(name, folds, tuple(sums[fold] for fold in sorted(sums)))


def number_within_groups(counters: Ints, codes: Ints) -> Ints:
    """Number each group's rows on from its counter, and advance the counters."""
    numbers = counters[codes] + pd.Series(codes).groupby(codes).cumcount().to_numpy()
    counters += np.bincount(codes, minlength=len(counters))
    return np.asarray(numbers)


class FoldAssigner:
    """Gives each group's rows or units to the folds in turn, the same in any batches."""

    def __init__(self, sizes: Floats, folds: int) -> None:
        self._counters, self._folds = (np.cumsum(sizes) - sizes).astype(int), folds
        self._of_unit: dict[object, int] = {}

    def __call__(self, rows: Rows) -> list[tuple[int, Ints]]:
        """The folds that have any of these rows, each with its rows."""
        if rows.units is None:
            folds = number_within_groups(self._counters, rows.codes) % self._folds
        else:
            places, units = pd.factorize(rows.units)
            first = np.unique(places, return_index=True)[1]
            for place in np.argsort(rows.codes[first], kind="stable"):
                self._of_unit.setdefault(units[place], len(self._of_unit) % self._folds)
            folds = np.array([self._of_unit[unit] for unit in units])[places]
        order = np.argsort(folds, kind="stable")
        present, starts = np.unique(folds[order], return_index=True)
        return list(zip(present.tolist(), np.split(order, starts[1:]), strict=True))


class Folds:
    """Takes a dataset's rows in order, a part at a time."""

    def __init__(self, fit: Fit, scheme: Scheme) -> None:
        self._fit, self._count = fit, scheme.folds
        self._assign = FoldAssigner(fit.moments.weights, scheme.folds or 1)
        self._ready = [fit.refitted(fit.moments - held) for held in scheme.held_moments]

    def fits(self, rows: Rows) -> Iterator[tuple[Fit, Ints]]:
        """Each fold's fit, if it has one, and the rows that it did not see."""
        for fold, index in self._assign(rows):
            if found := self._ready[fold] if self._ready else fit_without(self._fit, rows, index):
                yield found, index

    def held_out(self, rows: Rows) -> HeldOut:
        """The verdict on every row from a rule fitted without it."""
        if self._count is None:
            return leave_each_out(self._fit, rows)
        held = HeldOut.empty(len(self._fit.priors), rows.codes)
        with progress("Cross-validating") as show:
            for done, (fold, index) in enumerate(self.fits(rows)):
                judge(held, fold, rows, index)
                show(done / self._count)
        return held
