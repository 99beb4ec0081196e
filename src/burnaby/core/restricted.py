"""The restricted eigenproblem (Rao 1966, Lemma 1c)."""

import numpy as np
from numpy.typing import ArrayLike

from burnaby.core.arrays import Floats, descending_eigh, row_basis, signed
from burnaby.core.scatter import column_scales
from burnaby.core.tolerances import NO_ROOT
from burnaby.errors import InputError

ASYMMETRY = 1e-8  # of the largest element: what rounding leaves in a computed inverse


def symmetric(matrix: ArrayLike, name: str) -> Floats:
    """A finite, symmetric matrix, or an error that names it."""
    array = np.asarray(matrix, dtype=float)
    if array.ndim != 2 or len(array) != array.shape[1] or not np.isfinite(array).all():
        raise InputError(f"{name} must be a square matrix of finite numbers.")
    if np.abs(array - array.T).max(initial=0) > ASYMMETRY * np.abs(array).max(initial=0):
        raise InputError(f"{name} must be symmetric.")
    return np.asarray((array + array.T) / 2)


def restricted_eigh(
    G: ArrayLike, B: ArrayLike, metric: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    """Maximise L'GL under BL = 0.

    The problem is solved in the complement of B, so G may be indefinite and B's own directions
    never appear among the vectors.

    Args:
        G: A symmetric p × p matrix.
        B: k × p. Its rows need not be independent.
        metric: The vectors are orthonormal in this matrix, by default the identity. It must be
            positive definite in the complement of B.

    Returns:
        The p - rank(B) values, descending, and their vectors in columns.
    """
    matrix = symmetric(G, "G")
    p = len(matrix)
    inner = np.eye(p) if metric is None else symmetric(metric, "metric")
    rows = np.atleast_2d(np.asarray(B, dtype=float)) if np.size(B) else np.zeros((0, p))
    if rows.shape[1:] != (p,) or len(inner) != p or not np.isfinite(rows).all():
        raise InputError(f"G is {p} × {p}, so B must be finite and k × {p}, and metric {p} × {p}.")
    scale = column_scales(inner.diagonal())
    removed = row_basis(rows / scale)
    if len(removed) == p:
        raise InputError(f"B has rank {p}, which leaves none of the {p} dimensions.")
    basis = np.linalg.qr(removed.T, mode="complete")[0].T[len(removed) :] / scale
    roots, vectors = np.linalg.eigh(basis @ inner @ basis.T)
    if roots[0] <= NO_ROOT * roots[-1]:
        raise InputError("metric must be positive definite in the complement of B.")
    basis = (vectors / np.sqrt(roots)).T @ basis
    values, rotation = descending_eigh(basis @ matrix @ basis.T)
    return values, signed(rotation @ basis).T
