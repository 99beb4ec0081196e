"""Choose a rule's setting by cross-validation, where theory cannot.

First the number of directions to remove for a factor; then the blend and the shrinkage; then the
power. The first guess, which is linear and shrunk only as the moments suggest, is kept unless
another rule is clearly better.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from burnaby.core.choice import Trial
from burnaby.data.dataset import Dataset
from burnaby.data.limits import can_blend
from burnaby.data.rows import Rows
from burnaby.errors import InputError
from burnaby.model.fitting import Fit, Search, Setting
from burnaby.validation.splits import fit_on
from burnaby.validation.trials import InnerFolds, numbered_units

FAINT_SHRINKAGES = 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 0.001, 0.003  # as spectra want
SHRINKAGES = 0.0, *FAINT_SHRINKAGES, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95
BLENDS = 0.1, 0.3, 0.6, 0.9
SLOPES = 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64
CLEARLY = 1.0  # paired standard errors
FEW_PER_COLUMN = 5  # degrees of freedom. With fewer, log odds are too large by about a half
MANY_PER_COLUMN = 50  # with more, even the faintest direction is well estimated
ILL_CONDITIONED = 1e6  # the largest root of the correlations over the least, as in spectra
TRIED_POWER = 1e-9  # any but 1 marks a rule as calibrated, and a small one meets no ceiling
MANY_SLOPES = 3
FEWEST_UNITS = 6  # that can be held out; with fewer, the first guess stands


def rows_are_few(fit: Fit, n_units: float) -> bool:
    """For the columns, whatever their rank: a rank is itself uncertain where rows are few."""
    rule, sizes = fit.rule, fit.rule.sizes[fit.moments.weights > 0]
    p, roots = len(rule.space.columns), rule.space.roots
    dof = sizes.min() - 1 if fit.setting.blend == 1 else rule.dof
    dof = min(dof, n_units)
    needed = MANY_PER_COLUMN if roots[0] > ILL_CONDITIONED * roots[-1] else FEW_PER_COLUMN
    return bool(rule.shrinkage or (p > 1 and (dof < needed * p or sizes.mean() < p)))


def search_for(fit: Fit, n_units: float = np.inf) -> Search:
    spec, n_slopes = fit.spec, fit.nuisance.n_slopes
    is_few = spec.shrinkage == "auto" and rows_are_few(fit, n_units)
    blend = spec.blend == "auto" or (spec.blend == 1 and is_few)
    blend &= can_blend(len(fit.priors), fit.moments.total, fit.rule.space.width)
    is_costly = n_slopes >= min(MANY_SLOPES, fit.rule.space.rank) and n_slopes > spec.least_slopes
    slopes = is_costly and fit.summary.layout.main_factor is not None
    power = spec.shrinkage == "auto" and (is_few or blend)
    return Search(is_few, blend, power if spec.calibrate is None else spec.calibrate, slopes)


def tuned(fit: Fit, dataset: Dataset) -> Fit:
    """The fit that every interface ends with. Ample data without units are not read again."""
    rows = None if dataset.rows.units is None else dataset.evenly_spaced()
    if search := search_for(fit, rows.n_units if rows else np.inf):
        return retuned(fit, rows or dataset.evenly_spaced(), search)
    if fit.spec.shrinkage == "auto":  # a fold must not shrink where the whole does not
        return replace(fit, setting=replace(fit.setting, shrinkage=0.0))
    return fit


def retuned(fit: Fit, rows: Rows, search: Search) -> Fit:
    """`rows` are the fit's own, or a sample of them."""
    rows = rows if rows.weights is None else rows.take(np.flatnonzero(rows.weights))
    first = Setting.first(fit.spec)
    try:
        start = fit if fit.setting == first else fit.set_to(first)
        if rows.units is not None or search.slopes:
            start = fit_on(start, rows)
        if search.slopes:
            start = start.set_to(_paying_slopes(start, rows, search))
        return replace(fit.set_to(_best_setting(start, rows, search)), search=search)
    except InputError:  # the choice rests on fewer rows, and may not suit them all
        return replace(fit, search=search)


def _paying_slopes(fit: Fit, rows: Rows, search: Search) -> Setting:
    """As many directions as give the fewest errors on levels that were held out."""
    levels, most = rows.levels % (rows.levels.max() + 2), fit.nuisance.n_slopes  # unknown: one more
    counts = [*(count for count in SLOPES if fit.spec.least_slopes <= count < most), most]
    fits = [replace(fit, setting=replace(fit.setting, most_slopes=count)) for count in counts]
    folds = InnerFolds(rows, levels)
    if search.shrinkage:
        found = [folds.grid_densities(each, [0.0], SHRINKAGES) for each in fits]
    else:
        found = [folds.own_densities(each) for each in fits]
    if (trial := folds.trial(fit, np.concatenate(found))) is None:
        return fit.setting
    return fits[trial.best(trial.errors, np.arange(len(trial.errors))) // len(found[0])].setting


def _best_setting(fit: Fit, rows: Rows, search: Search) -> Setting:
    chosen, best, trial = fit.setting, 0, None
    folds = InnerFolds(rows, numbered_units(fit, rows))
    if search.shrinkage or search.blend:
        blends = [chosen.blend, *BLENDS] if search.blend else [chosen.blend]
        shrinkages = SHRINKAGES if chosen.shrinkage == "auto" else (chosen.shrinkage,)
        trial = folds.trial(fit, folds.grid_densities(fit, blends, shrinkages))
        if trial is None or trial.n_units < FEWEST_UNITS:
            return chosen
        places = np.arange(len(trial.losses)).reshape(len(blends), -1)
        guess = int(np.abs(np.array(shrinkages) - fit.rule.shrinkage).argmin())
        if chosen.blend == 1:  # a group's own covariance is shrunk towards the pooled one
            guess, places[0] = 0, 0
        best = _simplest_of_best(trial, guess, places[0] if search.shrinkage else [], places[1:])
        blend, shrinkage = list(product(blends, shrinkages))[best]
        chosen = replace(chosen, blend=blend, shrinkage=shrinkage)
    is_textbook = not (search.shrinkage or chosen.blend or fit.spec.calibrate)
    if not search.power or is_textbook:
        return chosen
    # The grid knows only the rule on every axis, and not how a power passes to a row with gaps.
    if trial is None or fit.spec.n_components or fit.summary.gaps:
        tried = replace(chosen, power=TRIED_POWER)
        found = folds.own_densities(replace(fit, setting=tried)) / TRIED_POWER
        trial, best = folds.trial(fit, found), 0
    power = float(trial.powers[best]) if trial else 1.0
    # Estimation only ever makes a rule too sure, and only shrinkage can make it too timid.
    return replace(chosen, power=power if chosen.shrinkage else min(power, 1.0))


def _simplest_of_best(trial: Trial, chosen: int, *sets_of_rivals: ArrayLike) -> int:
    """The best of each set in turn replaces the rule so far, if it is clearly better."""
    for rivals in map(np.ravel, sets_of_rivals):
        if len(rivals):
            rival = trial.best(trial.losses, rivals)
            chosen = rival if trial.lead(trial.losses, rival, chosen) > CLEARLY else chosen
    return chosen
