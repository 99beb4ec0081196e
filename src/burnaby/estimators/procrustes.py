"""Procrustes alignment, as a step of a pipeline."""

import math
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from burnaby.core.arrays import Floats, project_off, row_basis
from burnaby.core.procrustes import has_size, mean_shape
from burnaby.data.arrays import as_numbers, in_order, rows_of
from burnaby.data.dataset import MOST_SAMPLED, Dataset
from burnaby.data.gaps import completed, filled_without_groups
from burnaby.errors import InputError
from burnaby.io.axes import FEWEST_LANDMARKS, named_layout
from burnaby.io.landmarks import read_sliders
from burnaby.io.shape_columns import coordinate_names
from burnaby.spec.alignment import Alignment, as_shapes
from burnaby.spec.checks import Given
from burnaby.spec.model_spec import ModelSpec
from burnaby.spec.transform import Transform


class Procrustes(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Align landmarks to the mean shape, and project them on its tangent space.

    `X` is an n × k × d array, a frame with columns x1, y1, ... such as `read_landmarks` gives, or
    a table of each landmark's coordinates in turn. The result is a table of that last kind.

    Args:
        n_dimensions: 2 or 3, for a table whose names do not show it.
        sliders: As in `analyze`.
        reflect: Allow mirror images.

    Attributes:
        mean_: The mean shape, k × d, of unit size.
    """

    def __init__(
        self, n_dimensions: int | None = None, *, sliders: Given = None, reflect: bool = False
    ) -> None:
        self.n_dimensions = n_dimensions
        self.sliders = sliders
        self.reflect = reflect

    def fit(self, X: Given, y: Given = None) -> Self:
        """Find the mean shape."""
        names = [str(name) for name in getattr(X, "columns", ())]
        layout = named_layout(names, range(len(names)))
        is_named = len(layout) >= FEWEST_LANDMARKS
        self._columns = [names[j] for landmark in layout for j in landmark] if is_named else names
        shapes = _shapes(self._chosen(X), len(layout[0]) if is_named else self.n_dimensions)
        if np.isnan(shapes).all(axis=0).any():
            raise InputError("A landmark is lost in every specimen.", "Leave it out.")
        sliders = np.zeros((0, 3), int)
        if self.sliders is not None:
            sliders = read_sliders(self.sliders, shapes.shape[1])
        self.mean_ = mean_shape(shapes, self.reflect)
        self._alignment = Alignment(self.mean_, sliders, self.reflect)
        self._sample = shapes[:: math.ceil(len(shapes) / MOST_SAMPLED)].copy()
        return self

    def transform(self, X: Given) -> Floats:
        """Aligned coordinates. A lost landmark goes where the specimen's others suggest."""
        check_is_fitted(self)
        (k, d), mean = self.mean_.shape, self.mean_.ravel()
        if (shapes := _shapes(self._chosen(X), d)).shape[1] != k:
            raise InputError(f"X has {shapes.shape[1]} landmarks, and the mean shape has {k}.")
        aligned = self._alignment.apply(shapes.reshape(len(shapes), -1))
        if np.isnan(aligned).any():
            aligned = self._filled(aligned)
        return mean + project_off(aligned - mean, row_basis(self._alignment.directions(k * d)))

    def _chosen(self, X: Given) -> Given:
        """A frame's coordinates, by the names that they had in the fit."""
        if not (self._columns and hasattr(X, "columns")):
            return X
        return in_order(X, tuple(self._columns))

    def _filled(self, aligned: Floats) -> Floats:
        spec, n = ModelSpec(transform=Transform(alignment=self._alignment)), len(self._sample)
        rows = rows_of(self._sample.reshape(n, -1), np.zeros(n, int), spec)
        summary = completed(Dataset.of(rows, spec), False).summary
        if summary.left_out:
            raise InputError("A landmark is lost too often to estimate.", "Leave it out.")
        free = self._alignment.similarities(aligned.shape[1])
        return filled_without_groups(summary, aligned, free)

    def get_feature_names_out(self, input_features: Given = None) -> Given:
        """Those of a frame's coordinates, or else x1, y1 and so on."""
        check_is_fitted(self)
        return np.array(self._columns or coordinate_names(*self.mean_.shape), object)


def _shapes(X: Given, d: int | None) -> Floats:
    values = as_numbers(X, "X")
    if values.ndim == 3:
        d = values.shape[-1]
        values = values.reshape(len(values), -1)
    if d not in (2, 3) or values.ndim != 2 or values.shape[1] % d or not values.size:
        raise InputError(
            f"X must hold landmarks in 2 or 3 dimensions; its shape is {values.shape}.",
            "Give an n × k × d array, or a table and n_dimensions.",
        )
    shapes = as_shapes(values, values.shape[1] // d, d)
    is_bad = ~has_size(shapes) | np.isinf(values).any(axis=1)
    if is_bad.any() or shapes.shape[1] < FEWEST_LANDMARKS:
        cause = f"Row {is_bad.argmax() + 1} of X has no shape."
        raise InputError(cause, "It needs three finite landmarks, not all at one point.")
    return shapes
