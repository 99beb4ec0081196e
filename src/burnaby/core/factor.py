"""The unique variances of a maximum-likelihood factor model, in what some directions leave.

Divide each column by its unique SD and project off the directions. The leading principal axes
are then the factors, and the model expects every other root to be 1. The search is over t, the
logs of the unique shares of the columns' variances. With P the projector on those other axes and
M the scatter along them, the slope of minus twice the log likelihood is diag(P - M).
"""

import numpy as np

from burnaby.core.arrays import Floats, Mask, descending_eigh, project_off, row_basis, squared_norms
from burnaby.core.scatter import Scatter, projected_eigh, rescaled
from burnaby.core.tolerances import NEGLIGIBLE

LEAST_UNIQUE_SHARE = 0.005  # as in R's factanal: no column is taken to be free of noise
CONVERGED = 1e-10  # the largest change in t; Newton's steps pass it in one leap
MOST_STEPS = 200
LONGEST_STEP = 1.0  # in t: far from the maximum, Newton's full step overshoots
LEAST_CURVATURE = 1e-7  # keeps a column that the directions absorb from wandering


def unique_shares(
    scatter: Scatter, directions: Floats, n_factors: int, start: Floats | None = None
) -> Floats:
    """Each column's unique share of its variance; all 1 where too few columns identify them.

    `scatter` and `directions` (r × p) may be stacks, in which unused directions are zero.
    `start` holds the shares of a similar scatter, from which few steps are needed.
    """
    sds = np.sqrt(scatter.diagonal())
    directions, p = row_basis(directions / sds[..., None, :]), sds.shape[-1]
    spare = p - n_factors - np.count_nonzero(squared_norms(directions), axis=-1)
    is_identified = (spare > 0) & (spare * (spare + 1) >= 2 * p)
    if not is_identified.any():
        return np.ones(sds.shape)
    lowest = np.where(is_identified, np.log(LEAST_UNIQUE_SHARE), 0)[..., None]
    if scatter.rooted:
        return np.exp(_by_rescaling(scatter.array / sds, directions, n_factors, lowest))
    correlations = rescaled(scatter.array, sds)
    logs = np.maximum(np.log(0.5 if start is None else start), lowest) + np.zeros(sds.shape)
    stacks = [each.reshape(-1, *each.shape[sds.ndim - 1 :]) for each in (correlations, logs)]
    directions = directions.reshape(len(stacks[0]), -1 if directions.size else 0, p)
    found = _by_newton(stacks[0], directions, n_factors, stacks[1], lowest.reshape(-1, 1))
    return np.exp(found.reshape(sds.shape))


def _by_rescaling(rows: Floats, directions: Floats, n_factors: int, lowest: Floats) -> Floats:
    """With more columns than rows, they hardly interact, so each moves to make its slope 0."""
    logs = np.zeros(rows.shape[1])
    for _ in range(MOST_STEPS):
        scale = np.exp(logs / 2)
        removed = row_basis(directions / scale)
        scaled = project_off(rows / scale, removed)
        factors = row_basis(descending_eigh(scaled @ scaled.T)[1][:n_factors] @ scaled)
        expected = 1 - squared_norms(np.vstack([removed, factors]).T)
        observed = squared_norms(project_off(scaled, factors).T)
        step = np.log((observed + LEAST_CURVATURE) / (expected + LEAST_CURVATURE))
        before, logs = logs, np.clip(logs + step, lowest, 0)
        if np.abs(logs - before).max() < CONVERGED:
            break
    return logs


def _by_newton(
    correlations: Floats, directions: Floats, n_factors: int, logs: Floats, lowest: Floats
) -> Floats:
    """Newton's method within bounds, for a stack (s × p × p). Each stops once it converges."""
    active = np.arange(len(logs))
    for done in range(MOST_STEPS):
        here, floor = logs[active], lowest[active]
        roots, vectors, removed = _spectrum(correlations[active], directions[active], here)
        slope, curvature = _derivatives(roots, vectors, removed, n_factors)
        is_free = ~(((here <= floor) & (slope > 0)) | ((here >= 0) & (slope < 0)))
        curvature *= is_free[:, None] & is_free[..., None]
        curvature += np.eye(logs.shape[1]) * np.where(is_free, LEAST_CURVATURE, 1)[:, None]
        step = _downhill(slope * is_free, curvature)
        longest = LONGEST_STEP / (1 + done // 10)  # shortening it breaks any cycle
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / longest, 1)
        logs[active] = np.clip(here + step, floor, 0)
        # Each step squares the error, so what is left after this one is about its square.
        active = active[np.abs(step).max(axis=1) ** 2 > CONVERGED]
        if not len(active):
            break
    return logs


def _spectrum(correlations: Floats, directions: Floats, logs: Floats) -> tuple[Floats, ...]:
    scale = np.exp(logs / 2)
    removed = row_basis(directions / scale[:, None])
    roots, vectors = projected_eigh(rescaled(correlations, scale), removed)
    return roots, project_off(vectors, removed), removed


def _derivatives(
    roots: Floats, vectors: Floats, removed: Floats, n_factors: int
) -> tuple[Floats, Floats]:
    """The slope and the curvature in t. A removed direction acts as a factor of infinite root."""
    others, axes = roots[:, n_factors:], vectors[:, n_factors:]
    projector, spread = axes.mT @ axes, (axes.mT * others[:, None]) @ axes
    curvature = spread * projector - (removed.mT @ removed) * (spread - projector)
    for factor in range(n_factors):
        root, axis = roots[:, factor, None], vectors[:, factor, None]
        weights = (others - 1) * (others + root) / np.minimum(others - root, -LEAST_CURVATURE)
        curvature += (axis.mT @ axis) * ((axes.mT * weights[:, None]) @ axes)
    return (projector - spread).diagonal(axis1=1, axis2=2), curvature


def factor_errors(
    roots: Floats, vectors: Floats, removed: Floats, n_factors: int, is_free: Mask
) -> Floats:
    """For each factor, the covariance of its turns towards the other axes, per unit of their noise.

    A factor turns with the scatter, as a principal axis does, and again with the error in the
    unique variances that are not at a bound. That matters where the model fits badly.
    """
    others, axes = roots[n_factors:], vectors[n_factors:, is_free]
    curvature = _derivatives(roots[None], vectors[None], removed[None], n_factors)[1][0]
    spread = (axes.T * others) @ axes
    # One row for each factor and other axis: their product, their roots, and the gap between.
    products = (vectors[:n_factors, None, is_free] * axes).reshape(-1, axes.shape[1])
    factor, other = np.repeat(roots[:n_factors], len(others)), np.tile(others, n_factors)
    gaps = np.maximum(factor - other, LEAST_CURVATURE)
    inverse = np.linalg.pinv(curvature[np.ix_(is_free, is_free)], hermitian=True)
    by_slope = (other / gaps)[:, None] * products @ inverse
    by_scatter = np.diag(1 / gaps) + 2 * by_slope @ products.T * (other - 1) / gaps
    covariance = (by_scatter * factor * other) @ by_scatter.T
    covariance += 2 * by_slope @ spread**2 @ by_slope.T
    covariance /= np.sqrt(np.outer(other, other))
    return np.asarray(np.einsum("aiaj->aij", covariance.reshape((n_factors, len(others)) * 2)))


def _downhill(slope: Floats, curvature: Floats) -> Floats:
    """Newton's step, turned away from a saddle where the curvature is not positive."""
    try:
        np.linalg.cholesky(curvature)
    except np.linalg.LinAlgError:
        roots, vectors = np.linalg.eigh(curvature)
        curvature = (vectors * (np.abs(roots[:, None]) + NEGLIGIBLE)) @ vectors.mT
    return np.asarray(-np.linalg.solve(curvature, slope[..., None])[..., 0], float)
