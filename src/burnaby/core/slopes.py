"""Whether the groups share their slopes on the covariates and on growth."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints, inverse_root, project_off, row_basis, widest_angle
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.spreads import FTest, Spreads, stratum_weights
from burnaby.core.wilks import Roots

LEAST_SHARE = 1e-9  # of a regressor's sum of squares, below which it does not vary in a group
MOST_CELLS = 20_000_000  # in the groups' residual scatters
LEAST_ERROR = 1e-15  # the share left by a perfect fit: a few epsilons, to keep its root finite


@dataclass(frozen=True)
class SharedSlopes:
    unequal: FTest  # allows unequal spreads, and any number of variables
    pooled: Roots | None  # as in analysis of covariance, where there are rows enough


def shared_slopes(model: Hypothesis) -> SharedSlopes | None:
    """None where the groups are too small to have slopes and residuals each."""
    moments, regressors, space = model.sample.moments, model.regressors, model.space
    if len(moments.by_group) * len(space.roots) ** 2 > MOST_CELLS:
        return None
    is_wide = model.is_singular
    residuals = model.residuals(space.coefficients(space.vectors) if is_wide else model.whitener)
    slopes, designs, scatters, dofs = [], [], [], []
    for scatter, size in zip(moments.by_group, moments.weights, strict=False):
        cross = scatter.times(regressors)
        squares, vectors = np.linalg.eigh(regressors.T @ cross)
        is_real = squares > LEAST_SHARE
        roots, vectors = np.sqrt(squares[is_real]), vectors[:, is_real]
        if len(roots):
            slopes.append((vectors / roots).T @ cross.T @ residuals)
            designs.append((vectors * roots).T)
            scatters.append(scatter.among(residuals) - slopes[-1].T @ slopes[-1])
            dofs.append(size - 1 - len(roots))
    m, n1 = residuals.shape[1], sum(map(len, slopes)) - regressors.shape[1]
    if n1 < 1 or sum(dofs) < 2:
        return None
    rows, design, stack, pooled = np.vstack(slopes), np.vstack(designs), np.array(scatters), None
    if not is_wide and model.n2 - n1 >= m:
        shares = np.linalg.svd(rows, compute_uv=False)[: min(m, n1)] ** 2
        pooled = Roots(shares / np.maximum(1 - shares, LEAST_ERROR), m, n1, model.n2 - n1)
    # With fewer than two degrees of freedom for each dimension, whitening is mostly noise.
    if is_whitened := not is_wide and model.n2 - n1 >= 2 * m:
        whitener = inverse_root(np.eye(m) - rows.T @ rows)
        rows, stack = rows @ whitener, whitener @ stack @ whitener
    elif not is_wide:
        back = np.linalg.lstsq(model.whitener, space.coefficients(space.vectors))[0]
        rows, stack = rows @ back, back.T @ stack @ back
    weights = stratum_weights(np.eye(len(design)) - design @ design.T, list(map(len, slopes)))
    spreads = Spreads.of(stack, np.array(dofs), is_whitened)
    return SharedSlopes(spreads.test((rows**2).sum(), *weights), pooled)


def group_angles(model: Hypothesis, compared: Ints, scale: Floats) -> Floats:
    """Degrees between each group's slopes on some regressors and the shared ones.

    Both are taken at equal values of the other regressors, and apart from everything else that is
    removed. NaN for a group in which they cannot be told from the others.
    """
    moments, nuisance, regressors = model.sample.moments, model.nuisance, model.regressors
    shared = moments.within.times(regressors)[: model.p].T
    removed = nuisance.removed_places
    others = np.vstack([nuisance.known, shared[np.setdiff1d(removed, compared)]])
    basis = row_basis(others[:, model.columns] / scale)

    def apart(slopes: Floats) -> Floats:
        return project_off(slopes[:, model.columns] / scale, basis)

    angles = np.full(len(moments.weights), np.nan)
    for group, scatter in enumerate(moments.by_group):
        cross = scatter.times(regressors[:, removed])
        gram = regressors[:, removed].T @ cross
        if moments.weights[group] > len(removed) + 1 and np.linalg.eigvalsh(gram)[0] > LEAST_SHARE:
            slopes = np.linalg.solve(gram, cross[: model.p].T)[np.isin(removed, compared)]
            angles[group] = widest_angle(apart(slopes.astype(float)), apart(shared[compared]))
    return angles
