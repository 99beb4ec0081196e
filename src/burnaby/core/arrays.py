"""Array types, and the few matrix helpers that the core shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def row_basis(rows: Floats) -> Floats:
    """Orthonormal rows that span `rows`. In a stack, rows past each one's rank are zero."""
    if not rows.size:
        return np.zeros((*rows.shape[:-2], 0, rows.shape[-1]))
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    _, values, basis = np.linalg.svd(rows / np.where(lengths, lengths, 1), full_matrices=False)
    real = values > 1e-10
    return basis[real] if rows.ndim == 2 else basis * real[..., None]


def project_off(rows: Floats, basis: Floats) -> Floats:
    """The part of each row that is orthogonal to the orthonormal rows of `basis`."""
    return rows - (rows @ basis.mT) @ basis if basis.size else rows


def widest_angle(own: Floats, shared: Floats) -> float:
    """The largest principal angle between two sets of rows, in degrees; NaN if `own` spans less."""
    own, shared = row_basis(own), row_basis(shared)
    if not len(own) or len(own) < len(shared):
        return np.nan
    return float(np.degrees(np.arccos(min(np.linalg.svd(own @ shared.T)[1][-1], 1))))


def descending_eigh(matrix: Floats) -> tuple[Floats, Floats]:
    """Roots in descending order, with their vectors in rows."""
    roots, vectors = np.linalg.eigh(matrix)
    return roots[..., ::-1], vectors.mT[..., ::-1, :]


def inverse_root(matrix: Floats) -> Floats:
    """The symmetric inverse square root of a positive definite matrix whose scale is about 1."""
    roots, vectors = np.linalg.eigh(matrix)
    root: Floats = (vectors / np.sqrt(np.maximum(roots, 1e-13))[..., None, :]) @ vectors.mT
    return root


def squared_norms(rows: Floats) -> Floats:
    """The squared length of each row."""
    norms: Floats = np.einsum("...i,...i->...", rows, rows)
    return norms


def signed(rows: Floats) -> Floats:
    """The rows, each with its first large element made positive."""
    if not rows.size:
        return rows
    size = np.abs(rows)
    first = (size > 0.999 * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return rows * np.where(rows[np.arange(len(rows)), first] < 0, -1.0, 1.0)[:, None]


def triangular_norms(triangles: list[Floats], rows: Floats) -> Floats:
    """|T(x, 1)|² for each upper triangle T and row x, in panels that skip most of the zeros."""
    columns = np.ones((rows.shape[1] + 1, len(rows)))
    columns[:-1] = rows.T
    norms, size = np.empty((len(triangles), len(rows))), len(triangles[0])
    products, step = np.empty((size, len(rows))), max(24, size // 4 + 1)
    for triangle, norm in zip(triangles, norms, strict=True):
        for start in range(0, size, step):
            panel = slice(start, start + step)
            np.matmul(triangle[panel, start:], columns[start:], out=products[panel])
        np.einsum("ij,ij->j", products, products, out=norm)
    return norms
