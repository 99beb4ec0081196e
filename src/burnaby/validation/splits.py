"""Deal rows to folds, and fit a rule without some of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints, places_by_code
from burnaby.core.moments import Moments
from burnaby.core.tolerances import ROUNDING
from burnaby.data.gaps import moments_alone, moments_within
from burnaby.data.rows import Rows
from burnaby.errors import InputError
from burnaby.model.fitting import Fit

FEW_ROWS = 200


def fit_without(whole: Fit, rows: Rows, index: Ints) -> Fit | None:
    moments = moments_without(whole, rows, index)
    return whole.refitted(moments) if moments else None


def moments_without(whole: Fit, rows: Rows, index: Ints) -> Moments | None:
    """Wide data are always whole in `rows`; other data need not be.

    Few rows are summed afresh: it costs no more, and subtraction can leave rounding error where a
    tiny sample has no variation left. So are rows with gaps, by EM.
    """
    summary = whole.summary
    if summary.is_wide or ((summary.gaps or len(rows) <= FEW_ROWS) and are_all(whole, rows)):
        return _alone(whole, rows.without(index))
    return whole.moments - moments_within(summary, rows.take(index), whole.spec.is_quadratic)


def _alone(whole: Fit, rows: Rows) -> Moments | None:
    try:
        return moments_alone(whole.summary, rows, whole.spec.is_quadratic)
    except InputError:
        return None


def fit_on(fit: Fit, rows: Rows) -> Fit:
    """The same fit on a sample alone, so that holding out a unit leaves none of its rows behind."""
    if are_all(fit, rows):
        return fit
    moments = _alone(fit, rows)
    alone = fit.refitted(moments) if moments else None
    return replace(alone, search=fit.search) if alone else fit


def are_all(fit: Fit, rows: Rows) -> bool:
    """Whether these are all the rows that were fitted, and no mere sample or batch of them."""
    total = len(rows) if rows.weights is None else rows.weights.sum()
    return bool(np.isclose(total, fit.moments.total, rtol=ROUNDING, atol=0))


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
        return places_by_code(folds)
