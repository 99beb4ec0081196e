"""What the fit removed, how well the groups agree on it, and what removing it changed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints, row_basis, signed
from burnaby.core.definitions import axis_error
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.sample import Sample
from burnaby.core.slopes import group_angles
from burnaby.data.table import Collection
from burnaby.errors import InputError
from burnaby.model.fitting import Training, train
from burnaby.model.ignore import Directions, Size
from burnaby.validation.accuracy import validate
from burnaby.validation.folds import Scheme


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {axis + 1}" for axis in range(count)]


def _covariates(training: Training) -> str:
    return " + ".join(regressor.name for regressor in training.summary.layout.regressors)


def loadings(training: Training) -> pd.DataFrame:
    """The rows of B at unit length, in columns."""
    nuisance, terms = training.fit.nuisance, training.settings.terms
    names = ["size" for term in terms if isinstance(term, Size)]
    if any(isinstance(term, Directions) for term in terms):
        names += _numbered("direction", len(nuisance.known) - len(names))
    names += _numbered(_covariates(training), nuisance.n_slopes)
    names += _numbered("growth", nuisance.growth.count)
    rows = np.vstack([nuisance.known, signed(nuisance.slopes), nuisance.growth.directions])
    lengths = np.linalg.norm(rows, axis=1)
    index = pd.Index(training.model.columns, name="variable")
    return pd.DataFrame(rows.T / np.where(lengths, lengths, 1), index, names)


def nested_factors(training: Training) -> list[str]:
    """The factors each of whose levels is found in one group only."""
    layout, names = training.summary.layout, []
    shared = (training.fit.moments.means > 1e-12).sum(axis=0) > 1
    start = len(layout.columns)
    for regressor in layout.regressors:
        if regressor.levels is not None and not shared[start : start + regressor.width].any():
            names.append(regressor.name)
        start += regressor.width
    return names


def _scale(training: Training) -> Floats:
    """Logs share one scale. Other measurements may be in any units, so they are standardised."""
    fit = training.fit
    if training.settings.log:
        return np.ones(len(fit.columns))
    return np.sqrt(fit.moments.within.diagonal()[fit.columns])


def within_share(training: Training, rows: Floats) -> float:
    """The share of the within-group variance that lies along some directions."""
    fit, scale = training.fit, _scale(training)
    basis, within = row_basis(rows[:, fit.columns] / scale), fit.moments.within.subset(fit.columns)
    return float(np.trace(within.among((basis / scale).T)) / (within.diagonal() / scale**2).sum())


def growth_error(training: Training) -> float:
    """The standard error of the growth axis in degrees, as the tests judge it."""
    fit = training.fit
    model = Hypothesis(Sample(fit.moments), fit.nuisance, fit.columns)
    return axis_error(model, fit.recipe.plan.growth_axis)


def _angles(training: Training, compared: Ints) -> Floats:
    fit = training.fit
    model = Hypothesis(Sample(fit.moments), fit.nuisance, fit.columns)
    return group_angles(model, compared, _scale(training))


def growth_angles(training: Training) -> Floats:
    """Degrees between each group's own growth and the shared one; NaN for tiny groups."""
    nuisance = training.fit.nuisance
    return _angles(training, len(nuisance.regressors) + np.arange(nuisance.growth.count))


def angles(training: Training) -> pd.DataFrame:
    """Each group's angles to the estimated directions, by kind."""
    fit, columns = training.fit, {}
    if fit.nuisance.n_slopes and fit.moments.by_group:
        columns[_covariates(training)] = _angles(training, np.arange(fit.nuisance.n_slopes))
    if fit.nuisance.growth.count and fit.moments.by_group:
        columns["growth axes" if "growth" in columns else "growth"] = growth_angles(training)
    return pd.DataFrame(columns, pd.Index(training.model.labels, name="group"))


@dataclass(frozen=True)
class Plain:
    """The same analysis with nothing ignored."""

    accuracy: float
    separation_lost: float | None  # None where shrinkage or selection spoils the comparison


def plain(training: Training, collection: Collection, scheme: Scheme) -> Plain | None:
    if not len(training.fit.rule.space.removed):
        return None
    try:
        other = train(training.summary, replace(training.settings, terms=()))
    except InputError:
        return None
    rules = training.fit.rule, other.fit.rule
    left, whole = (float(rule.canonical.eigenvalues.sum()) for rule in rules)
    fair = whole and not (training.settings.select or any(rule.pooled.shrinkage for rule in rules))
    accuracy = validate(other, collection, scheme).accuracy
    return Plain(accuracy, max(1 - left / whole, 0) if fair else None)
