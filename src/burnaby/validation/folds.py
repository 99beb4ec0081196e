"""Which rows are held out together, and the rules fitted without them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from burnaby.core.arrays import Ints
from burnaby.core.moments import Moments
from burnaby.data.dataset import Dataset
from burnaby.data.gaps import moments_within
from burnaby.data.rows import Rows
from burnaby.errors import InputError
from burnaby.model.fitting import Fit, Search
from burnaby.progress import progress
from burnaby.spec.checks import require_count
from burnaby.validation.downdate import has_closed_form
from burnaby.validation.holdout import HeldOut, judge, leave_each_out
from burnaby.validation.splits import FoldAssigner, fit_without
from burnaby.validation.trials import INNER_FOLDS
from burnaby.validation.tuning import BLENDS, SLOPES

FOLDS = 10
MOST_STREAMED_FOLDS = 100
FACTOR_STEPS = 6  # about how many matrices a factor model decomposes
EM_STEPS = 8  # about how many a fold takes, unless the whole took more
BUDGET = 5e10  # rough arithmetic operations that the default may spend: some ten seconds
TUNED_BUDGET = BUDGET / 5  # the noise of a choice dwarfs what leaving out fewer rows would gain
AMPLE_ROWS = 200  # from which a setting chosen on all of them hardly flatters the accuracy


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int | None = None  # None for leave-one-out
    held_moments: tuple[Moments, ...] = ()  # of each fold of a long file, from a pass of their own
    retunes: bool = True


def costs(fit: Fit) -> tuple[float, float]:
    """Of fitting again; and of leaving out one row, beyond the cost of classifying it."""
    (g, q), c, steps = fit.moments.means.shape, len(fit.nuisance.regressors), 0
    if growth := fit.spec.growth:
        steps = FACTOR_STEPS if growth.axis in (None, "factor") else 1
    side = min(q, fit.moments.total)
    matrices = (4 if len(fit.nuisance.estimated) else 2) + len(fit.rule.by_group) + steps
    refit = float(matrices * (2e6 + 15 * side**3 + 4 * side**2 * q) + 4 * g * side * q)
    if gaps := fit.summary.gaps:
        n_incomplete = fit.moments.total - gaps.complete.total
        step = 4e6 + 30 * side**3 + n_incomplete * (2e4 + 30 * side * q)
        refit += max(EM_STEPS, gaps.em.steps / 2) * step
    if fit.search:
        blends = len(BLENDS) * g * (3e5 + 15 * side**3) if fit.search.blend else 0
        fits = 1 + (min(len(SLOPES), fit.nuisance.n_slopes + 3) if fit.search.slopes else 0)
        refit += INNER_FOLDS * (fits * refit + blends)
    downdate = steps * (5e4 + 15 * q**3) + (5e4 + 30 * c**3 + c * q**2 if c else 0)
    return refit, downdate if has_closed_form(fit) else refit


def choose_scheme(
    fit: Fit, dataset: Dataset, folds: int | None = None, unit: str | None = None
) -> Scheme:
    """By default, leave out one row or unit at a time, unless that would take too long."""
    count, reason = dataset.n_rows, ""
    budget = TUNED_BUDGET if fit.search or fit.summary.gaps or fit.spec.select_most else BUDGET
    if dataset.rows.units is not None and dataset.is_whole:
        count = dataset.rows.n_units
    if folds is not None:
        require_count(folds, "The number of folds", 2)
    elif count * costs(fit)[0 if unit else 1] > budget or (unit and not dataset.is_whole):
        folds, reason = FOLDS, ", as leaving out one at a time is too slow"
    if folds is None or (folds >= count and not dataset.reread):
        return Scheme(f"leave-one-unit-out, by {unit}", count) if unit else Scheme("leave-one-out")
    if folds >= count and not unit:
        return Scheme("leave-one-out")
    whole = f", keeping each {unit} whole" if unit else ""
    scheme = k_fold(fit, dataset, folds, f"{folds}-fold{whole}{reason}")
    is_slow = fit.summary.gaps and folds * costs(fit)[0] > BUDGET
    if fit.search and is_slow and count >= AMPLE_ROWS:
        return replace(scheme, name=f"{scheme.name}; tuned once, on all rows", retunes=False)
    return scheme


def k_fold(fit: Fit, dataset: Dataset, folds: int = FOLDS, name: str = "") -> Scheme:
    if not dataset.reread:
        return Scheme(name, folds)
    if folds > MOST_STREAMED_FOLDS:
        raise InputError(f"A table this long can have at most {MOST_STREAMED_FOLDS} folds.")
    assign, sums = FoldAssigner(fit.moments.weights, folds), dict[int, Moments]()
    for rows in dataset.parts():
        for fold, index in assign(rows):
            added = moments_within(fit.summary, rows.take(index), fit.spec.is_quadratic)
            sums[fold] = sums[fold] + added if fold in sums else added
    return Scheme(name, folds, tuple(sums[fold] for fold in sorted(sums)), retunes=False)


class Folds:
    """Takes a dataset's rows in order, a part at a time."""

    def __init__(self, fit: Fit, scheme: Scheme) -> None:
        self._fit, self._count = fit, scheme.folds
        self._search = fit.search if scheme.retunes else Search()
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
                judge(held, fold, rows, index, self._search)
                show(done / self._count)
        return held
