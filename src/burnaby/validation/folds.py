"""Which rows are held out together, and the rules fitted without them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Ints
from burnaby.core.fit import Fit
from burnaby.core.moments import Moments
from burnaby.data.moments import summarise
from burnaby.data.table import Collection, Part
from burnaby.errors import InputError
from burnaby.model.ignore import require_count
from burnaby.progress import progress
from burnaby.validation.downdate import has_closed_form
from burnaby.validation.holdout import HeldOut, fit_or_none, fit_without, judge, leave_each_out

FOLDS = 10
MOST_STREAMED_FOLDS = 100
FACTOR_STEPS = 6
BUDGET = 5e10  # rough arithmetic operations that the default may spend: some ten seconds


@dataclass(frozen=True)
class Scheme:
    folds: int | None  # None for leave-one-out
    name: str


def _growth_steps(fit: Fit) -> int:
    """About how many matrices are decomposed to find the growth axes."""
    plan = fit.recipe.plan
    if not plan.growth_axes:
        return 0
    return FACTOR_STEPS if plan.growth_axis in (None, "factor") else 1


def _refit_cost(fit: Fit) -> float:
    g, q = fit.moments.means.shape
    side = min(q, fit.moments.total)
    matrices = 2 + len(fit.rule.by_group) + 2 * len(fit.nuisance.estimated[:1]) + _growth_steps(fit)
    return float(matrices * (2e6 + 15 * side**3 + 4 * side**2 * q) + 4 * g * side * q)


def _row_cost(fit: Fit) -> float:
    """Of leaving out one row, beyond the cost of classifying it."""
    if not has_closed_form(fit):
        return _refit_cost(fit)
    q, c = len(fit.moments.centre), len(fit.nuisance.regressors)
    slopes = 5e4 + 30 * c**3 + c * q**2 if c else 0
    return _growth_steps(fit) * (5e4 + 15 * q**3) + slopes


def choose_scheme(fit: Fit, collection: Collection, folds: int | None) -> Scheme:
    """By default, leave out one row or unit at a time, unless that would take too long."""
    whole, unit = collection.whole, collection.unit
    count = int(fit.moments.total)
    if unit and whole is not None:
        count = len(pd.unique(np.asarray(whole.units)))
    reason = ""
    if folds is None:
        cost = count * (_refit_cost(fit) if unit else _row_cost(fit))
        slow = cost > BUDGET or (unit and whole is None)
        folds, reason = (
            (FOLDS, ", as leaving out one at a time is too slow") if slow else (count, "")
        )
    else:
        require_count(folds, "The number of folds", 2)
    if folds >= count and not unit:
        return Scheme(None, "leave-one-out")
    if whole is None and folds > MOST_STREAMED_FOLDS:
        raise InputError(f"A table this long can have at most {MOST_STREAMED_FOLDS} folds.")
    if folds >= count:
        return Scheme(count, f"leave-one-unit-out, by {unit}")
    if unit:
        return Scheme(folds, f"{folds}-fold, keeping each {unit} whole{reason}")
    return Scheme(folds, f"{folds}-fold{reason}")


def take_turns(counters: Ints, codes: Ints) -> Ints:
    """Number each group's rows on from its counter, and advance the counters."""
    turns = counters[codes] + pd.Series(codes).groupby(codes).cumcount().to_numpy()
    counters += np.bincount(codes, minlength=len(counters))
    return np.asarray(turns)


class Dealer:
    """Deals each group's rows or units to the folds in turn, the same in any batches."""

    def __init__(self, sizes: Any, folds: int) -> None:
        self.next, self.folds = (np.cumsum(sizes) - sizes).astype(int), folds
        self.units: dict[Any, int] = {}

    def __call__(self, part: Part) -> list[Ints]:
        """The rows of each fold."""
        codes = part.rows.codes
        if part.units is None:
            folds = take_turns(self.next, codes) % self.folds
        else:
            places, units = pd.factorize(part.units)
            first = np.unique(places, return_index=True)[1]
            for place in np.argsort(codes[first], kind="stable"):
                self.units.setdefault(units[place], len(self.units) % self.folds)
            folds = np.array([self.units[unit] for unit in units])[places]
        order = np.argsort(folds, kind="stable")
        return np.split(order, np.searchsorted(folds[order], np.arange(1, self.folds)))


def _streamed_fits(fit: Fit, collection: Collection, folds: int) -> list[Fit | None]:
    """One pass gives each fold's moments, which are taken from those of the whole."""
    deal, sums = Dealer(fit.moments.weights, folds), dict[int, Moments]()
    for part in collection.parts():
        for fold, index in enumerate(deal(part)):
            if len(index):
                added = summarise(part.rows.take(index), fit.recipe.form.quadratic).moments
                sums[fold] = sums[fold] + added if fold in sums else added
    return [fit_or_none(fit.moments - sums[j], fit) if j in sums else None for j in range(folds)]


def fold_fits(
    fit: Fit, collection: Collection, folds: int
) -> Iterator[tuple[Part, Iterator[tuple[Fit | None, Ints]]]]:
    """For each part of the rows: each fold's fit, and the rows that it did not see."""
    streamed = _streamed_fits(fit, collection, folds) if collection.whole is None else None
    deal = Dealer(fit.moments.weights, folds)

    def each_fold(part: Part) -> Iterator[tuple[Fit | None, Ints]]:
        for fold, index in enumerate(deal(part)):
            if len(index):
                yield streamed[fold] if streamed else fit_without(fit, part.rows, index), index

    return ((part, each_fold(part)) for part in collection.parts())


def held_out(fit: Fit, collection: Collection, folds: int | None) -> Iterator[tuple[Part, HeldOut]]:
    """The verdict on every training row from a rule fitted without it."""
    if folds is None:
        yield from ((part, leave_each_out(fit, part.rows)) for part in collection.parts())
        return
    for part, fits in fold_fits(fit, collection, folds):
        held = HeldOut.empty(len(fit.moments.weights), len(part.rows))
        with progress("Cross-validating") as show:
            for done, (fold, index) in enumerate(fits):
                judge(held, fold, part.rows, index)
                show(done / folds)
        yield part, held
