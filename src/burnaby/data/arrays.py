"""The X, y and covariates that the array functions and the estimators take."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.blocks import block_rows, map_blocks
from burnaby.data.layout import Labels, Layout, Regressor, encode
from burnaby.data.partitions import is_dask
from burnaby.data.rows import Rows
from burnaby.errors import InputError, Option, listing
from burnaby.spec.checks import Given, by_column
from burnaby.spec.ignore import Factor, Slope
from burnaby.spec.model_spec import ModelSpec
from burnaby.spec.transform import Transform


def as_numbers(given: Given, name: str) -> Floats:
    """An array of numbers, copied only if it is not one already."""
    if is_dask(given):
        raise InputError(
            f"{name} is a Dask collection, and this needs rows in memory.", "Compute it."
        )
    try:
        values = np.asarray(given)
        if values.dtype.kind == "c":
            raise TypeError("complex values")
        return values if values.dtype.kind in "fiu" else values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers only: {error}") from None


def column_names(X: Given, width: int) -> tuple[str, ...]:
    names = getattr(X, "columns", None)
    return tuple(f"x{j}" for j in range(width)) if names is None else tuple(map(str, names))


def in_order(X: Given, columns: tuple[str, ...]) -> Floats:
    """New rows in the order of a model's columns. A frame is matched by name, if they had names."""
    if hasattr(X, "columns"):
        matched, absent = by_column(X, columns)
        if not absent:
            X = matched
        elif columns != column_names(None, len(columns)):
            raise InputError(f"X has no column {listing(absent)}, which the model needs.")
    values = np.atleast_2d(as_numbers(X, "X"))
    if values.shape[1:] != (len(columns),):
        raise InputError(f"X must have {len(columns)} columns; its shape is {values.shape}.")
    return values


def map_rows(
    function: Callable[[Floats], Floats],
    values: Floats,
    columns: Sequence[str],
    transform: Transform,
    with_gaps: Callable[[Floats], Floats],
    n_groups: int = 0,
) -> Floats:
    """Apply a function of complete rows to each block, on the scale of the analysis.

    A value that is not finite must spread to the results, which saves a pass to look for it. Rows
    with NaN then go to `with_gaps`.
    """

    def of_block(block: slice) -> Floats:
        rows = transform.apply(values[block])
        with np.errstate(all="ignore"):
            found = function(rows)
            if np.isfinite(found.sum()):
                return found
            gaps = transform.gaps(values[block])
            is_usable, is_broken = (gaps | np.isfinite(rows)).all(), gaps.any(axis=1)
            if is_usable and is_broken.any():
                found[is_broken] = with_gaps(rows[is_broken])
        if not is_usable or np.isnan(found).any():
            known = np.where(gaps, 1, values[block])
            transform.refuse(known, columns, range(1, len(values) + 1)[block])
        return found

    step = 2 * block_rows(len(columns) + n_groups)
    if 0 < len(values) <= step:
        return np.ascontiguousarray(of_block(slice(None)))
    first = function(np.zeros((1, len(columns))))  # fills caches before the threads start
    results = np.empty((len(values), *first.shape[1:]))

    def work(block: slice) -> None:
        results[block] = of_block(block)

    map_blocks(work, len(values), step)
    return results


def rows_of(
    X: Given,
    y: Given,
    spec: ModelSpec,
    covariates: Given = None,
    weights: Given = None,
    columns: Sequence[str] | None = None,
    units: Given = None,
) -> Rows:
    values = as_numbers(X, "X")
    if values.ndim != 2 or not values.size:
        raise InputError(f"X must be a table of rows and columns; its shape is {values.shape}.")
    codes, labels = encode(y, "y")
    regressors, arrays = [], []
    for name, column, is_factor in _chosen(spec, covariates):
        array, levels = (
            encode(column, name, True) if is_factor else (as_numbers(column, name), None)
        )
        if array.shape != (len(values),) or np.isinf(array).any():
            raise InputError(f"{name} must hold a value or NaN for each of the {len(values)} rows.")
        regressors.append(Regressor(name, levels))
        arrays.append(array)
    if len(codes) != len(values):
        raise InputError(f"X has {len(values)} rows, but y has {len(codes)}.")
    names = column_names(X, values.shape[1]) if columns is None else tuple(columns)
    return Rows(
        Layout(labels, names, tuple(regressors)),
        values,
        codes,
        tuple(arrays),
        spec.transform,
        range(1, len(values) + 1),
        None if weights is None else _weights(weights, len(values)),
        units=None if units is None else _units(units, len(values)),
    )


def _units(given: Given, n: int) -> Labels:
    codes, labels = encode(given, "units")
    if len(codes) != n:
        raise InputError(f"X has {n} rows, but units has {len(codes)}.")
    return np.asarray(labels[codes])


def _weights(given: Given, n: int) -> Floats:
    weights = as_numbers(given, "sample_weight").astype(float, copy=False)
    weights = np.full(n, weights) if not weights.ndim else weights
    if weights.shape != (n,) or not 0 <= weights.min() <= weights.max() < np.inf:
        raise InputError(f"sample_weight must be {n} finite numbers, none of them negative.")
    return weights


def _chosen(spec: ModelSpec, covariates: Given) -> list[tuple[str, Given, bool]]:
    """The name and values of each covariate that `ignore` asks for, and whether it is a factor."""
    if not (terms := spec.terms(Slope)):
        return []
    if covariates is None:
        raise InputError(
            f"{terms[0]!r} needs its values.", "Pass them as ", Option("covariates"), "."
        )
    table = _by_name(covariates)
    named = [term.name for term in terms if term.name is not None]
    if absent := [name for name in named if name not in table]:
        raise InputError(
            f"covariates has no column {listing(absent)}; its columns are {listing(table)}.",
            "For an array, give a column's number, or no name.",
        )
    rest = [name for name in table if name not in named]
    if len(terms) - len(named) > (1 if rest else 0):
        raise InputError("Give each Covariate and Factor the name of its column in covariates.")
    return [
        (
            name if isinstance(name, str) else f"covariate {name}",
            table[name],
            isinstance(term, Factor),
        )
        for term in terms
        for name in (rest if term.name is None else [term.name])
    ]


def _by_name(covariates: Given) -> Mapping[Given, Given]:
    if isinstance(covariates, Mapping):
        return covariates
    if hasattr(covariates, "columns"):
        return {name: covariates[name] for name in covariates.columns}
    if np.ndim(covariates) == 1:
        return {getattr(covariates, "name", None) or 0: covariates}
    return dict(enumerate(np.asarray(covariates).T))
