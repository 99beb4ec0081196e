"""What the fit removed, and how well the data define it."""

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, row_basis, signed
from burnaby.model.fitting import Training
from burnaby.model.ignore import Directions, Size


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {axis + 1}" for axis in range(count)]


def directions(training: Training) -> Floats:
    """The rows of B at unit length."""
    nuisance = training.fit.nuisance
    rows = np.vstack([nuisance.known, signed(nuisance.slopes), nuisance.growth])
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    unit: Floats = rows / np.where(lengths, lengths, 1)
    return unit


def loadings(training: Training) -> pd.DataFrame:
    nuisance, terms = training.fit.nuisance, training.settings.terms
    names = ["size" for term in terms if isinstance(term, Size)]
    if any(isinstance(term, Directions) for term in terms):
        names += _numbered("direction", len(nuisance.known) - len(names))
    covariates = " + ".join(regressor.name for regressor in training.summary.layout.regressors)
    names += _numbered(covariates, nuisance.n_slopes) + _numbered("growth", nuisance.n_growth)
    index = pd.Index(training.model.columns, name="variable")
    return pd.DataFrame(directions(training).T, index, names)


def within_share(training: Training, rows: Floats) -> float:
    """The share of the within-group variance that lies along some directions."""
    basis, within = row_basis(rows), training.fit.rule.moments.within
    return float(np.trace(basis @ within.times(basis.T)) / within.diagonal().sum())


def growth_angles(training: Training) -> Floats:
    """Degrees between each group's own growth axes and the shared ones; NaN for tiny groups."""
    fit = training.fit
    nuisance, k, p = fit.nuisance, fit.nuisance.n_growth, len(training.model.columns)
    removed = row_basis(np.vstack([nuisance.known, nuisance.slopes]))
    angles = np.full(len(fit.moments.weights), np.nan)
    for group, scatter in enumerate(fit.moments.by_group):
        own = scatter.subset(slice(p)).spectrum(np.ones(p), removed)[1][:k]
        if len(own) == k and fit.moments.weights[group] > k + 1:
            cosine = np.linalg.svd(own @ nuisance.growth_vectors[:k].T, compute_uv=False)[-1]
            angles[group] = np.degrees(np.arccos(min(cosine, 1)))
    return angles
