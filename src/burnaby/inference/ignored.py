"""What the fit removed, how well the groups agree on it, and what removing it changed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, row_basis, signed, widest_angle
from burnaby.core.hypothesis import within_regressors
from burnaby.errors import InputError
from burnaby.inference.folds import Scheme
from burnaby.inference.validation import validate
from burnaby.model.collection import Collection
from burnaby.model.fitting import Training, train
from burnaby.model.ignore import Directions, Size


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
    names += _numbered("growth", nuisance.n_growth)
    rows = np.vstack([nuisance.known, signed(nuisance.slopes), nuisance.growth])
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


def within_share(training: Training, rows: Floats) -> float:
    """The share of the within-group variance that lies along some directions."""
    basis, within = row_basis(rows), training.fit.rule.moments.within
    return float(np.trace(within.among(basis.T)) / within.diagonal().sum())


def growth_angles(training: Training) -> Floats:
    """Degrees between each group's own growth axes and the shared ones; NaN for tiny groups."""
    fit = training.fit
    nuisance, k, p = fit.nuisance, fit.nuisance.n_growth, len(training.model.columns)
    removed = row_basis(np.vstack([nuisance.known, nuisance.slopes]))
    angles = np.full(len(fit.moments.weights), np.nan)
    for group, scatter in enumerate(fit.moments.by_group):
        if fit.moments.weights[group] > k + 1:
            own = scatter.subset(slice(p)).spectrum(np.ones(p), removed)[1][:k]
            angles[group] = widest_angle(own, nuisance.growth)
    return angles


def angles(training: Training) -> pd.DataFrame:
    """Each group's angles to the estimated directions, by kind."""
    fit, p, columns = training.fit, len(training.model.columns), {}
    if (r := fit.nuisance.n_slopes) and fit.moments.by_group:
        regressors, found = within_regressors(fit)[:, :r], []
        for scatter in fit.moments.by_group:
            cross = scatter.times(regressors)
            varies = np.linalg.eigvalsh(regressors.T @ cross)[0] > 1e-9
            found.append(widest_angle(cross[:p].T, fit.nuisance.slopes) if varies else np.nan)
        columns[_covariates(training)] = np.array(found)
    if fit.nuisance.n_growth and fit.moments.by_group:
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
