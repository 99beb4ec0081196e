"""Canonical variates under the restriction BL = 0 (Rao 1966, Lemma 1c)."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.metric import Metric
from burnaby.core.moments import Moments
from burnaby.core.tolerances import ROUNDING

OFF_CENTRE = 1e-6  # of the farthest centroid: well clear of rounding, which must not set a sign


@dataclass(frozen=True)
class Canonical:
    """Scores are (x - centre) @ coefficients, with unit pooled within-group variance."""

    eigenvalues: Floats  # of H against E, descending
    coefficients: Floats  # p × axes
    centroids: Floats  # g × axes


def canonical_variates(moments: Moments, metric: Metric) -> Canonical:
    """The axes, each signed so that the first group to lie off its centre is negative."""
    present = moments.weights > 0
    means = metric.whiten(moments.means - moments.centre) * present[:, None]
    count = min(int(present.sum()) - 1, metric.space.rank)
    _, values, axes = np.linalg.svd(np.sqrt(moments.weights)[:, None] * means, full_matrices=False)
    # An axis without separation is arbitrary, so its root is exactly zero.
    values = np.where(values > ROUNDING * max(values[0], 1), values, 0)[:count]
    axes = axes[:count]
    if metric.floor:  # an arbitrary axis could then point outside the complement
        axes = axes * (values > 0)[:, None]
    centroids = means @ axes.T
    first = (np.abs(centroids) > OFF_CENTRE * np.abs(centroids).max(axis=0)).argmax(axis=0)
    signs = np.where(centroids[first, np.arange(len(axes))] > 0, -1.0, 1.0)
    return Canonical(values**2 / moments.dof, metric.coefficients(axes) * signs, centroids * signs)
