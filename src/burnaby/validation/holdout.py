"""Judge rows by rules that were fitted without them, nuisance and shrinkage included."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask, squared_norms
from burnaby.core.blocks import block_rows, map_blocks
from burnaby.core.fit import Fit, fit_moments
from burnaby.core.moments import Moments
from burnaby.core.typicality import position_coefficients, predictive_tail
from burnaby.data.moments import summarise
from burnaby.data.rows import Rows
from burnaby.errors import InputError
from burnaby.progress import progress
from burnaby.validation.downdate import Downdates, has_closed_form

FEW_ROWS = 200


@dataclass(frozen=True)
class HeldOut:
    """One column per row. A row stays NaN if its group, or any rule, needs it to exist."""

    log_densities: Floats  # g × n
    own: Floats  # the five arguments of `predictive_tail`, for the row's own group

    @staticmethod
    def empty(n_groups: int, n: int) -> "HeldOut":
        return HeldOut(np.full((n_groups, n), np.nan), np.full((5, n), np.nan))

    @property
    def assessed(self) -> Mask:
        return ~np.isnan(self.distances)

    @property
    def distances(self) -> Floats:
        distances: Floats = self.own[0]
        return distances

    @property
    def deflated(self) -> Floats:
        """The squared distances over their inflations, which puts all rows on one scale."""
        deflated: Floats = self.distances / self.own[1]
        return deflated

    def typicalities(self) -> Floats:
        return predictive_tail(*self.own)

    def record(
        self, fit: Fit, index: Ints, codes: Ints, log_densities: Floats, *own: Floats
    ) -> None:
        """Store rows' distances and extrapolations under a rule fitted without them."""
        rule, sizes = fit.rule, fit.moments.weights[codes]
        dof = (
            np.where(sizes > 1, sizes - 1, fit.moments.dof)
            if rule.is_quadratic
            else fit.moments.dof
        )
        self.log_densities[:, index] = log_densities
        values = own[0], 1 + 1 / sizes + own[1], dof, rule.space.rank, len(rule.estimated)
        self.own[:, index] = np.broadcast_arrays(*values)


def fit_or_none(moments: Moments, whole: Fit) -> Fit | None:
    """The same recipe on a fold's moments, if they still support a rule."""
    try:
        return fit_moments(moments, whole.recipe) if np.count_nonzero(moments.weights) > 1 else None
    except InputError:
        return None


def fit_without(whole: Fit, rows: Rows, index: Ints) -> Fit | None:
    """Refit without some rows. Wide data are always whole in `rows`; other data need not be.

    Few rows are summed afresh: it costs no more, and subtraction can leave rounding error where a
    tiny sample has no variation left.
    """
    by_group = whole.recipe.form.quadratic
    if whole.moments.within.rooted or whole.moments.total == len(rows) <= FEW_ROWS:
        others = rows.take(np.delete(np.arange(len(rows)), index))
        return fit_or_none(summarise(others, by_group).moments, whole)
    return fit_or_none(whole.moments - summarise(rows.take(index), by_group).moments, whole)


def judge(held: HeldOut, fold: Fit | None, rows: Rows, index: Ints) -> None:
    """Record the verdicts of a fold's rule on the rows that it did not see."""
    if fold is None or not len(index := index[fold.moments.weights[rows.codes[index]] > 0]):
        return
    rule, part = fold.rule, rows.take(index)
    values = part.read(slice(None))[:, : len(rows.layout.columns)]
    distances = rule.distances(values)[part.codes, np.arange(len(part))]
    along = (values - rule.moments.means[part.codes]) @ position_coefficients(rule)
    held.record(
        fold, index, part.codes, rule.log_densities(values), distances, squared_norms(along)
    )


def leave_each_out(fit: Fit, rows: Rows) -> HeldOut:
    """Exact leave-one-out of some or all of the fit's rows: by downdates, or else by refitting."""
    held = HeldOut.empty(len(fit.moments.weights), len(rows))
    if has_closed_form(fit):
        downdates = Downdates(fit)

        def work(block: slice) -> None:
            codes = rows.codes[block]
            left = downdates(rows.read(block), codes)
            sizes = np.maximum(fit.moments.weights[codes] - 1, 1)
            dof = sizes - 1 if fit.rule.is_quadratic else fit.moments.dof - 1
            k = left.n_estimated
            own = left.distances, 1 + 1 / sizes + left.extrapolation, dof, downdates.rank - k, k
            held.log_densities[:, block] = np.where(left.exact, left.log_densities, np.nan)
            held.own[:, block] = np.where(left.exact, np.broadcast_arrays(*own), np.nan)

        map_blocks(work, len(rows), _step(fit))
    left = np.flatnonzero(~held.assessed & (fit.moments.weights[rows.codes] > 1))
    with progress("Cross-validating") as show:
        for done, index in enumerate(left[:, None]):
            judge(held, fit_without(fit, rows, index), rows, index)
            show(done / len(left))
    return held


def _step(fit: Fit) -> int:
    """Rows per block, fewer where each row needs matrices of its own."""
    g, q = fit.moments.means.shape
    cells = (q if fit.nuisance.growth.count else len(fit.nuisance.regressors)) * (q + g)
    return min(block_rows(q + g), max((1 << 19) // max(cells, 1), 1))
