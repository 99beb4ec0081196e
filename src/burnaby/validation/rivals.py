"""How the rule compares with others: on a new batch, and with a blend of covariances."""

from dataclasses import replace

import numpy as np
import pandas as pd

from burnaby.core.accuracy import confusion_counts, group_weights
from burnaby.core.arrays import Floats, Ints, places_by_code
from burnaby.core.patterns import alike
from burnaby.core.rule import posteriors
from burnaby.data.dataset import Dataset
from burnaby.data.limits import can_blend
from burnaby.data.rows import Rows
from burnaby.model.fitting import Fit, Search, fit_rule
from burnaby.validation.accuracy import validate
from burnaby.validation.folds import BUDGET, FOLDS, choose_scheme, costs
from burnaby.validation.holdout import HeldOut, judge
from burnaby.validation.splits import fit_on, fit_without
from burnaby.validation.trials import INNER_FOLDS, InnerFolds, numbered_units
from burnaby.validation.tuning import tuned

SCREENED_BLENDS = 0.0, 0.3, 0.9
SCREENED_SHRINKAGE = 0.1  # beside the rule's own
PLAINLY = 2.0  # paired standard errors, to be worth the reader's attention
FEWEST_ERRORS = 5  # for a gain of that many to be possible
SCREEN_BUDGET = BUDGET / 5
MOST_RETUNED = 2_500  # rows × groups


def accuracy_by_level(fit: Fit, sample: Dataset) -> pd.DataFrame | None:
    """Each level's accuracy under rules fitted without it, then that of all levels together."""
    rows, place = sample.rows, fit.summary.layout.main_factor
    if place is None or (plain := fit.ignoring()) is None:
        return None
    regressor, levels = rows.layout.regressors[place], rows.levels
    assert regressor.levels is not None
    is_slow = regressor.width * costs(fit)[0] > SCREEN_BUDGET
    folds = np.where(levels < 0, -1, levels % FOLDS) if is_slow else levels
    present = np.unique(levels[levels >= 0])
    sizes = np.bincount(levels[levels >= 0])[present]
    columns: dict[str, Floats | Ints] = {"n": np.append(sizes, sizes.sum())}
    for name, each in ("ignoring", fit), ("not_ignoring", tuned(plain, sample)):
        calls = _calls(fit_on(each, rows), rows, folds)
        parts = [*(levels == level for level in present), levels >= 0]
        columns[name] = np.array([_accuracy(fit, rows.codes[x], calls[x]) for x in parts])
    return pd.DataFrame(
        columns, pd.Index([*regressor.levels[present], "(all)"], name=regressor.name)
    )


def _calls(fit: Fit, rows: Rows, folds: Ints) -> Ints:
    """-1 where a row's group is found in no other fold."""
    held = HeldOut.empty(len(fit.priors), rows.codes)
    for _, index in places_by_code(folds):
        judge(held, fit_without(fit, rows, index), rows, index, fit.search)
    return np.where(held.assessed, posteriors(held.log_densities, fit.priors).argmax(axis=0), -1)


def _accuracy(fit: Fit, codes: Ints, calls: Ints) -> float:
    """Weighted by the priors of the groups that are present, as the headline is."""
    counts = confusion_counts(codes[calls >= 0], calls[calls >= 0], len(fit.priors))
    rates = counts.diagonal() / np.maximum(counts.sum(axis=1), 1)
    return float(group_weights(counts, fit.priors) @ rates) if counts.any() else np.nan


def accuracy_of_better_blend(
    fit: Fit, sample: Dataset, n_errors: int, unit: str | None
) -> float | None:
    """That of the rule "auto", if a quick trial shows a blend to be plainly better than `fit`."""
    if fit.spec.is_quadratic or not fit.moments.by_group or n_errors < FEWEST_ERRORS:
        return None
    other = replace(fit, spec=replace(fit.spec, blend="auto"))
    rows = sample.rows
    cost = costs(replace(other, search=Search(blend=True)))[0] / 2
    cost *= 1 + (len(alike(np.isnan(rows.values))) - 1) / INNER_FOLDS  # a rule for each pattern
    if cost > SCREEN_BUDGET or not can_blend(
        len(fit.priors), fit.moments.total, fit.rule.space.width
    ):
        return None
    other = fit_on(other, rows)
    shrinkages = [fit.rule.shrinkage, SCREENED_SHRINKAGE]
    folds = InnerFolds(rows, numbered_units(other, rows))
    found = folds.grid_densities(other, SCREENED_BLENDS, shrinkages)
    if (trial := folds.trial(other, found)) is None or trial.n_units < INNER_FOLDS:
        return None
    rival = trial.best(trial.errors, np.arange(len(shrinkages), len(found)))
    if not trial.is_in[0] or trial.lead(trial.errors, rival, 0) < PLAINLY:
        return None
    alone = Dataset(other.summary, rows, len(rows))
    other = tuned(fit_rule(other.summary, other.spec), alone)
    scheme = choose_scheme(other, alone, None, unit)
    is_large = len(rows) * len(fit.priors) > MOST_RETUNED or cost * FOLDS > SCREEN_BUDGET
    if is_large or fit.summary.gaps:  # too slow to choose the blend again in each fold
        other = replace(other, search=Search())
    return validate(other, alone, scheme).accuracy
