"""A model from known parameters, with no data: the setting of Rao's paper."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.moments import EPSILON, Moments
from burnaby.core.restricted import symmetric
from burnaby.core.scatter import Scatter
from burnaby.data.arrays import as_numbers, column_names
from burnaby.data.layout import Layout, sorted_order
from burnaby.data.moments import GroupMoments
from burnaby.errors import InputError, listing
from burnaby.model.fitting import fit_rule
from burnaby.model.model import Model
from burnaby.spec.checks import Given, by_label
from burnaby.spec.ignore import Ignore, Slope
from burnaby.spec.model_spec import ModelSpec, Priors

KNOWN = 2.0**46  # parameters are known when they rest on so many specimens
LEAST_ROOT = 1e-8  # of the correlations: a root this far below zero is no rounding error


def from_parameters(
    means: Given,
    covariance: Given,
    *,
    ignore: Ignore = None,
    counts: Given = None,
    log: bool | None = None,
    priors: Priors = "equal",
) -> Model:
    """Build a model from means and covariances, such as those of a published table.

    Args:
        means: g × p. A frame gives the groups' labels in its index, and the columns' names.
        covariance: One p × p matrix, for the linear rule; or one per group, as a sequence or a
            mapping by label, for the quadratic rule. Frames are matched by name.
        ignore: `Directions`, `Size`, `Growth`, or a list of them.
        counts: The sample sizes behind the parameters, in order or by label. With them,
            typicalities allow for sampling error. Without them, the parameters are exact.
        log: True if the parameters describe natural logs. New specimens are then logged.
        priors: "equal", "proportional" to `counts`, or a mapping by label.
    """
    centres = as_numbers(means, "means").astype(float)
    if centres.ndim != 2 or not np.isfinite(centres).all():
        raise InputError("means must be finite numbers, with one row per group.")
    g, p = centres.shape
    labels = np.asarray(means.index) if isinstance(means, pd.DataFrame) else np.arange(g)
    columns, given = column_names(means, p), labels.tolist()
    if len(set(given)) < g:
        raise InputError("Each row of means must have a label of its own.")
    if hasattr(counts, "items"):
        counts = by_label(counts, given, "counts")
    weights = np.full(g, KNOWN) if counts is None else as_numbers(counts, "counts").astype(float)
    if weights.shape != (g,) or not 1 <= weights.min() <= weights.max() < np.inf:
        raise InputError(f"counts must be {g} sample sizes of 1 or more.")
    if isinstance(covariance, Mapping):
        covariance = by_label(covariance, given, "covariances")
    each = np.ndim(covariance) == 3
    if each and len(covariance) != g:
        raise InputError(f"There are {g} means but {len(covariance)} covariance matrices.")
    matrices = [_covariance(matrix, columns) for matrix in (covariance if each else [covariance])]

    order = sorted_order(labels)
    by_group = tuple(Scatter(matrices[j] * (weights[j] - 1)) for j in order) if each else ()
    within = (
        reduce(Scatter.__add__, by_group) if each else Scatter(matrices[0] * (weights.sum() - g))
    )
    if not isinstance(priors, str) and not hasattr(priors, "items"):
        priors = dict(zip(given, priors, strict=False)) if len(priors) == g else priors
    spec = ModelSpec.of(ignore, log, "quadratic" if each else "linear", priors, shrinkage=0)
    if spec.terms(Slope):
        raise InputError("A covariate's slopes need data.", "Give them as Directions instead.")
    moments = Moments(weights[order], centres[order], within, by_group)
    summary = GroupMoments(Layout(labels[order], columns), moments, EPSILON, np.zeros(p))
    return Model(**vars(fit_rule(summary, spec).predictor))


def _covariance(given: Given, columns: tuple[str, ...]) -> Floats:
    if isinstance(given, pd.DataFrame) and set(map(str, given.columns)) == set(columns):
        names = list(map(str, given.columns))
        rows = list(map(str, given.index)) if set(map(str, given.index)) == set(names) else names
        given = pd.DataFrame(given.to_numpy(), rows, names).loc[list(columns), list(columns)]
    elif isinstance(given, pd.DataFrame) and columns != column_names(None, len(columns)):
        raise InputError(f"A covariance frame must have the columns {listing(columns)}.")
    matrix = symmetric(given, "A covariance")
    if len(matrix) != len(columns):
        raise InputError(f"A covariance must be {len(columns)} × {len(columns)}, as the means are.")
    scale = np.sqrt(np.abs(matrix.diagonal())) + (matrix.diagonal() == 0)
    if np.linalg.eigvalsh(matrix / scale / scale[:, None])[0] < -LEAST_ROOT:
        raise InputError(
            "A covariance matrix gives some direction a negative variance.",
            "Check it for a misprint, or for too few digits.",
        )
    return matrix
