"""Dask arrays and frames: each partition is worked on where it lies."""

import operator
from collections.abc import Callable, Mapping
from functools import reduce, wraps
from importlib import import_module
from typing import cast

import numpy as np
import pandas as pd

from burnaby.errors import InputError, Message, counted
from burnaby.spec.checks import Given

FAN_IN = 8


def is_dask(value: object) -> bool:
    return hasattr(value, "__dask_graph__")


def stand_in(X: Given) -> Given:
    """One row of ones, with the columns of a Dask array or frame."""
    if X.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns; it has {counted(X.ndim, 'dimension')}."
        )
    if hasattr(X, "columns"):
        return pd.DataFrame(1.0, [0], X.columns)
    return np.ones((1, X.shape[1]))


def _partitions(value: Given) -> list[Given]:
    # Unoptimised graphs keep their keys, so that X and y share one run of any shuffle.
    if hasattr(value, "chunks"):
        whole_rows = value.rechunk(dict.fromkeys(range(1, value.ndim), -1))
        return list(whole_rows.to_delayed(optimize_graph=False).ravel())
    return list(value.to_delayed(optimize_graph=False))


def _sizes(value: Given) -> tuple[int, ...] | None:
    chunks: Given = value.chunks[0] if hasattr(value, "chunks") else (np.nan,)
    return None if np.isnan(chunks).any() else tuple(chunks)


def _aligned(value: Given, X: Given) -> list[Given]:
    """Labels, weights or covariates, cut as X is."""
    lazy: Given = import_module("dask")
    parts = _partitions(X)
    if isinstance(value, Mapping):
        each = zip(*(_aligned(column, X) for column in value.values()), strict=True)
        return [dict(zip(value, columns, strict=True)) for columns in each]
    if not is_dask(value) and not np.ndim(value):
        return [value] * len(parts)
    if is_dask(value) and _sizes(value) is None:
        if len(pieces := _partitions(value)) != len(parts):
            raise InputError("y, the weights and the covariates must be partitioned as X is.")
        return pieces
    sizes = _sizes(X) or lazy.compute(*map(lazy.delayed(len), parts))
    if len(value) != sum(sizes):
        raise InputError(f"X has {sum(sizes):,} rows, but another argument has {len(value):,}.")
    if is_dask(value):
        return _partitions(value.rechunk({0: sizes}))
    rows, ends = value.iloc if hasattr(value, "iloc") else value, np.cumsum(sizes)
    slices = (rows[end - size : end] for size, end in zip(sizes, ends, strict=True))
    return [lazy.delayed(piece, traverse=False) for piece in slices]


def _on_partition[T](work: Callable[..., T], number: int, X: Given, *others: Given) -> list[T]:
    try:
        return [work(X, *others)] if len(X) else []
    except InputError as error:
        cause = Message(f"In partition {number}: ", error.cause)
        raise InputError(cause, error.remedy, cell=error.cell) from None


def summed[T](work: Callable[..., T], X: Given, *others: Given) -> T:
    """`work(X, *others)`; for a Dask X, the sum of that over its partitions."""
    if not is_dask(X):
        return work(X, *others)
    lazy: Given = import_module("dask")
    task = lazy.delayed(work, traverse=False)
    rows = zip(_partitions(X), *(_aligned(each, X) for each in others), strict=True)
    parts = [lazy.delayed(_on_partition)(task, number, *row) for number, row in enumerate(rows)]
    while len(parts) > 1:
        runs = (parts[start : start + FAN_IN] for start in range(0, len(parts), FAN_IN))
        parts = [lazy.delayed(_merged)(run) for run in runs]
    if not (total := parts[0].compute()):
        raise InputError("X has no rows.")
    return cast(T, total[0])


def _merged[T](parts: list[list[T]]) -> list[T]:
    present = [each for part in parts for each in part]
    return [reduce(operator.add, present)] if present else []


def over_partitions[Method: Callable[..., Given]](method: Method) -> Method:
    """Let a method of X, with a result for each row, take a Dask X and give a lazy Dask array."""

    @wraps(method)
    def wrapper(self: Given, X: Given, *more: Given, **named: Given) -> Given:
        if not is_dask(X):
            return method(self, X, *more, **named)
        empty = method(self, stand_in(X), *more, **named)[:0]

        def apply(rows: Given) -> Given:
            return method(self, rows, *more, **named) if len(rows) else empty

        if hasattr(X, "map_partitions"):
            return X.map_partitions(apply, meta=empty)
        shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
        return X.rechunk({1: -1}).map_blocks(apply, meta=empty, **shape)

    return cast(Method, wrapper)
