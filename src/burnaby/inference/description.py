"""The canonical variates of a fit, as labelled frames."""

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, squared_norms
from burnaby.model.fitted import Model


def axis_names(count: int) -> list[str]:
    return [f"CV{axis + 1}" for axis in range(count)]


def by_variable(model: Model, values: Floats) -> pd.DataFrame:
    """One row per measurement and one column per axis."""
    return pd.DataFrame(
        values, pd.Index(model.columns, name="variable"), axis_names(values.shape[1])
    )


def axes(model: Model) -> pd.DataFrame:
    roots = model.rule.canonical.eigenvalues
    columns = {
        "eigenvalue": roots,
        "share": roots / (roots.sum() or np.nan),
        "correlation": np.sqrt(roots / (1 + roots)),
    }
    return pd.DataFrame(columns, pd.Index(axis_names(len(roots)), name="axis"))


def coefficients(model: Model) -> pd.DataFrame:
    """Raw coefficients, with the constant in the last row."""
    raw = model.rule.canonical.coefficients
    index = pd.Index([*model.columns, "(constant)"], name="variable")
    constant = -model.rule.moments.centre @ raw
    return pd.DataFrame(np.vstack([raw, constant]), index, axis_names(len(constant)))


def standardised(model: Model) -> pd.DataFrame:
    """Coefficients for variables of unit pooled within-group variance."""
    moments = model.rule.moments
    deviations = np.sqrt(np.maximum(moments.within.diagonal(), 0) / moments.dof)
    return by_variable(model, model.rule.canonical.coefficients * deviations[:, None])


def structure(model: Model, total: bool = False) -> pd.DataFrame:
    """Correlations of the variables with the scores, within groups or over all specimens."""
    moments, raw = model.rule.moments, model.rule.canonical.coefficients
    products, squares = moments.within.times(raw), moments.within.diagonal()
    if total:
        products = products + moments.between.T @ (moments.between @ raw)
        squares = squares + squared_norms(moments.between.T)
    scale = np.outer(squares, (raw * products).sum(axis=0))
    scale[np.delete(np.arange(len(raw)), model.rule.space.columns)] = 0
    return by_variable(model, products / np.sqrt(np.where(scale > 0, scale, np.nan)))


def centroids(model: Model) -> pd.DataFrame:
    values = model.rule.canonical.centroids
    return pd.DataFrame(values, pd.Index(model.labels, name="group"), axis_names(values.shape[1]))
