"""Labelled training rows, in the one form that every interface hands to the fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.errors import InputError

Labels = NDArray[Any]


def measure(values: NDArray[Any], log: bool) -> Floats:
    """Values on the scale of the analysis. What has no log comes out as not finite."""
    if not log:
        return values
    with np.errstate(all="ignore"):
        logs: Floats = np.log(values, dtype=float)
    return logs


def refuse_values(
    values: NDArray[Any], columns: Sequence[str], log: bool, numbers: Ints | range
) -> NoReturn:
    """Name the first value that spoiled a calculation. `numbers` holds the rows' names."""
    bad = np.argwhere(~np.isfinite(measure(values, log)))
    if not len(bad):
        raise InputError("The values are too large to square. Change their units.")
    row, column = bad[0]
    value, place = values[row, column], f"Row {numbers[row]}, column {columns[column]}"
    if np.isfinite(value):
        raise InputError(
            f"{place} is {value:g}, which has no logarithm. If it is a code for a missing value, "
            f"say so (--missing {value:g}). Otherwise leave out the column, or don't take logs."
        )
    raise InputError(f"{place} is {'NaN' if np.isnan(value) else value}. It must be a number.")


def sorted_order(labels: Labels) -> Ints:
    try:
        return np.argsort(labels, kind="stable")
    except TypeError:
        return np.argsort(labels.astype(str), kind="stable")


def encode(given: Any, name: str) -> tuple[Ints, Labels]:
    """Each row's index among the sorted distinct labels."""
    values = given if isinstance(given, pd.Series | pd.Categorical) else np.asarray(given)
    if values.ndim != 1:
        raise InputError(f"{name} must hold one label per row; its shape is {values.shape}.")
    if isinstance(values.dtype, np.dtype) and values.dtype.kind == "i" and len(values):
        values = np.asarray(values)
        if values.min() >= 0 and values.max() < 1 << 16:  # counting is far quicker than hashing
            present = np.bincount(values) > 0
            labels = np.flatnonzero(present).astype(values.dtype)
            return values if present.all() else (present.cumsum() - 1).take(values), labels
    codes, distinct = pd.factorize(values)
    if len(codes) and codes.min() < 0:
        raise InputError(f"Row {codes.argmin()} of {name} is missing. Leave the row out.")
    labels = np.asarray(distinct)
    order = sorted_order(labels)
    return order.argsort().astype(np.min_scalar_type(-len(order) - 1)).take(codes), labels[order]


@dataclass(frozen=True)
class Regressor:
    """A covariate, or with `levels` a factor, which takes one indicator column per level."""

    name: str
    levels: Labels | None = None

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels)


@dataclass(frozen=True)
class Layout:
    """What each group and each variable of some moments stands for."""

    labels: Labels
    columns: tuple[str, ...]
    regressors: tuple[Regressor, ...] = ()

    @property
    def width(self) -> int:
        return len(self.columns) + sum(regressor.width for regressor in self.regressors)

    def __or__(self, other: "Layout") -> "Layout":
        mine, theirs = ([r.name for r in layout.regressors] for layout in (self, other))
        if mine != theirs or self.columns != other.columns:
            raise InputError("These rows have other columns or covariates than the earlier ones.")
        regressors = tuple(
            a
            if a.levels is None or b.levels is None
            else replace(a, levels=_union(a.levels, b.levels))
            for a, b in zip(self.regressors, other.regressors, strict=True)
        )
        return Layout(_union(self.labels, other.labels), self.columns, regressors)

    def places_in(self, wider: "Layout") -> tuple[Ints, list[Ints]]:
        """Where the groups, and each regressor's columns, stand in a wider layout."""
        levels = [
            np.zeros(1, int) if a.levels is None or b.levels is None else _find(a.levels, b.levels)
            for a, b in zip(self.regressors, wider.regressors, strict=True)
        ]
        return _find(self.labels, wider.labels), levels


def _union(a: Labels, b: Labels) -> Labels:
    new = b[_find(b, a) < 0]
    both = np.concatenate([a, new]) if len(new) else a
    return both[sorted_order(both)]


def _find(labels: Labels, among: Labels) -> Ints:
    places = {label: place for place, label in enumerate(among.tolist())}
    return np.array([places.get(label, -1) for label in labels.tolist()], dtype=int)


@dataclass(frozen=True)
class Rows:
    layout: Layout
    values: NDArray[Any]  # as the user gave them: not copied, converted or logged
    codes: Ints
    covariates: tuple[NDArray[Any], ...]  # numbers, or for a factor the codes of its levels
    log: bool
    numbers: Ints | range  # what messages call each row
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def read(self, block: slice) -> Floats:
        """The measurements, then the regressors' columns."""
        measured = measure(self.values[block], self.log)
        if not self.covariates:
            return measured
        columns = [
            values[block, None] == np.arange(regressor.width)
            if regressor.levels is not None
            else values[block, None]
            for regressor, values in zip(self.layout.regressors, self.covariates, strict=True)
        ]
        return np.concatenate([measured, *columns], axis=1, dtype=float)

    def take(self, index: Ints | Mask) -> "Rows":
        return replace(
            self,
            values=self.values[index],
            codes=self.codes[index],
            covariates=tuple(values[index] for values in self.covariates),
            numbers=np.arange(len(self))[index]
            if isinstance(self.numbers, range)
            else self.numbers[index],
            weights=None if self.weights is None else self.weights[index],
        )

    def recoded(self, layout: Layout) -> "Rows":
        """The same rows, coded for a layout that holds their groups and levels."""
        groups, levels = self.layout.places_in(layout)
        covariates = tuple(
            values if regressor.levels is None else places[values]
            for regressor, values, places in zip(
                layout.regressors, self.covariates, levels, strict=True
            )
        )
        return replace(self, layout=layout, codes=groups[self.codes], covariates=covariates)
