"""Array types, and the few matrix helpers that the core shares."""

import numpy as np
from numpy.typing import NDArray

from burnaby.core.tolerances import CANCELLED, NEGLIGIBLE

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

NEARLY_LARGEST = 0.999  # of the largest element, so that rounding cannot choose between equals


def row_basis(rows: Floats) -> Floats:
    """Orthonormal rows that span `rows`. In a stack, rows past each one's rank are zero."""
    if not rows.size:
        return np.zeros((*rows.shape[:-2], 0, rows.shape[-1]))
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    _, values, basis = np.linalg.svd(rows / np.where(lengths, lengths, 1), full_matrices=False)
    real = values > NEGLIGIBLE
    return basis[real] if rows.ndim == 2 else basis * real[..., None]


def project_off(rows: Floats, basis: Floats) -> Floats:
    """The part of each row that is orthogonal to the orthonormal rows of `basis`."""
    if not basis.size:
        return rows
    along: Floats = (rows @ basis.mT) @ basis
    return np.subtract(rows, along, out=along)


def widest_angle(rows: Floats, shared: Floats) -> float:
    """The largest principal angle between two sets of rows, in degrees; NaN if `rows` span less."""
    from scipy.linalg import subspace_angles  # slow to import

    rows, shared = row_basis(rows), row_basis(shared)
    if not len(rows) or len(rows) < len(shared):
        return np.nan
    return float(np.degrees(subspace_angles(rows.T, shared.T).max()))


def descending_eigh(matrix: Floats) -> tuple[Floats, Floats]:
    """Roots in descending order, with their vectors in rows."""
    roots, vectors = np.linalg.eigh(matrix)
    return roots[..., ::-1], vectors.mT[..., ::-1, :]


def inverse_root(matrix: Floats) -> Floats:
    """The symmetric inverse square root of a positive definite matrix whose scale is about 1."""
    roots, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors / np.sqrt(np.maximum(roots, CANCELLED))[..., None, :] @ vectors.mT)


def squared_norms(rows: Floats) -> Floats:
    """The squared length of each row."""
    return np.asarray(np.einsum("...i,...i->...", rows, rows))


def signed(rows: Floats) -> Floats:
    """The rows, each with its first large element made positive."""
    if not rows.size:
        return rows
    size = np.abs(rows)
    first = (size > NEARLY_LARGEST * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return rows * np.where(rows[np.arange(len(rows)), first] < 0, -1.0, 1.0)[:, None]


def places_by_code(codes: Ints) -> list[tuple[int, Ints]]:
    """Each code that occurs, such as a group's or a fold's, with its rows. Both ascend."""
    order = np.argsort(codes, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return [(int(codes[run[0]]), run) for run in runs if len(run)]


def triangular_norms(triangles: list[Floats], rows: Floats) -> Floats:
    """|T(x, 1)|² for each upper triangle T and row x, in panels that skip most of the zeros."""
    columns = np.ones((rows.shape[1] + 1, len(rows)))
    columns[:-1] = rows.T
    norms, size = np.empty((len(triangles), len(rows))), len(triangles[0])
    products, step = np.empty((size, len(rows))), max(24, size // 4 + 1)
    for triangle, norm in zip(triangles, norms, strict=True):
        for start in range(0, size, step):
            panel = slice(start, start + step)
            left, right, out = triangle[panel, start:], columns[start:], products[panel]
            np.matmul(left, right, out=out)
        np.einsum("ij,ij->j", products, products, out=norm)
    return norms
