"""The canonical variates of a fit, as labelled frames."""

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.data.rows import Rows
from burnaby.model.fitting import Fit
from burnaby.model.predictor import Predictor, axis_names


def by_variable(model: Predictor, values: Floats) -> pd.DataFrame:
    """One row per measurement in use, and one column per axis."""
    index = pd.Index(model.used, name="variable")
    return pd.DataFrame(values[model.rule.space.columns], index, axis_names(values.shape[1]))


def axes(model: Predictor) -> pd.DataFrame:
    roots = model.rule.canonical.eigenvalues
    columns = {
        "eigenvalue": roots,
        "share": roots / (roots.sum() or np.nan),
        "correlation": np.sqrt(roots / (1 + roots)),
    }
    return pd.DataFrame(columns, pd.Index(axis_names(len(roots)), name="axis"))


def coefficients(model: Predictor) -> pd.DataFrame:
    """Raw coefficients, with the constant in the last row."""
    raw = model.rule.canonical.coefficients
    index = pd.Index([*model.used, "(constant)"], name="variable")
    constant = -model.rule.moments.centre @ raw
    return pd.DataFrame(
        np.vstack([raw[model.rule.space.columns], constant]), index, axis_names(len(constant))
    )


def standardised(model: Predictor) -> pd.DataFrame:
    """Coefficients for variables of unit pooled within-group variance."""
    return by_variable(model, model.rule.canonical.coefficients * model.rule.moments.sds[:, None])


def structure(model: Predictor, total: bool = False) -> pd.DataFrame:
    """Correlations of the variables with the scores, within groups or over all specimens."""
    moments, raw = model.rule.moments, model.rule.canonical.coefficients
    scatter = moments.overall if total else moments.within
    products, squares = scatter.times(raw), scatter.diagonal()
    scale = np.outer(squares, (raw * products).sum(axis=0))
    return by_variable(model, products / np.sqrt(np.where(scale > 0, scale, np.nan)))


def centroids(model: Predictor) -> pd.DataFrame:
    values = model.rule.canonical.centroids
    return pd.DataFrame(values, pd.Index(model.labels, name="group"), axis_names(values.shape[1]))


def scores(model: Predictor, rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(model.scores(rows.values), rows.index, axis_names(model.axes.shape[1]))


def means(fit: Fit) -> pd.DataFrame:
    """In the units of the measurements: geometric means, if logs were taken."""
    model = fit.predictor
    values = fit.moments.means.T[: len(model.columns)]
    index = pd.Index(model.columns, name="variable")
    frame = pd.DataFrame(model.transform.invert(values), index, model.labels)
    return frame[fit.has_moments]
