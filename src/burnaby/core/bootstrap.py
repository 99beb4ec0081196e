"""The wild bootstrap of every S_d at once.

Let Q be the orthonormal columns of the design: groups, covariates and growth scores. Whiten the
residuals R, so that R'R = I whatever their signs D. A draw is then just G = Q'DR: its error
scatter is I - G'G, and its hypothesis is the rank-d part of the observed one plus a fixed
mixture of G's rows. All hypotheses share G.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from burnaby.core.arrays import Floats, Ints, inverse_root, squared_norms
from burnaby.core.blocks import BLOCK_CELLS, map_blocks
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.scatter import Scatter
from burnaby.core.tolerances import SLACK

# Gives G, draws × (g + c) × m, and the same with noise added for rows that have no residual.
Draw = Callable[[np.random.Generator, int], tuple[Floats, Floats]]
LEAST_RESIDUAL = 1e-8  # of 1 - leverage: below this a residual is rounding error
WIDEST_RATIO = 1e3  # by which signal or noise is scaled up: more would only add rounding error


@dataclass(frozen=True)
class Noise:
    draw: Draw
    whitener: Floats  # from the hypothesis's coordinates to those of the draws
    variances: Floats  # each stratum's, summed over those coordinates
    dofs: Floats  # of each stratum's residuals
    design: Floats  # rows on the g + c orthonormal columns of the design
    strata: Ints  # of those rows

    @staticmethod
    def of_groups(draw: Draw, whitener: Floats, variances: Floats, model: Hypothesis) -> Noise:
        sizes, c = model.sample.moments.weights, model.regressors.shape[1]
        g = len(sizes)
        return Noise(draw, whitener, variances, sizes - 1, np.eye(g, g + c), np.arange(g))


def _lone_roots(model: Hypothesis) -> dict[int, Floats]:
    """`Sample.lone`, in the coordinates of the whitened residuals."""
    residuals = model.residuals(model.whitener)
    return {k: root @ residuals[: root.shape[1]] for k, root in model.sample.lone.items()}


def sign_flips(model: Hypothesis) -> Noise:
    """Noise from the residuals over sqrt(1 - leverage), each with a random sign."""
    sample = model.sample
    assert sample.codes is not None
    order = np.argsort(sample.codes, kind="stable")
    centred, codes = sample.residuals()[order], sample.codes[order]
    columns, residuals = centred @ model.regressors, centred @ model.residuals(model.whitener)
    # A group's column of the design is zero outside it, and a plain sum is far quicker.
    g, shares = len(sample.moments.weights), np.zeros(len(codes))
    if sample.design is None:
        shares = 1 / np.sqrt(sample.moments.weights[codes])
    else:
        g, columns = 0, np.hstack([sample.orthonormal_design()[order], columns])
    free = 1 - shares**2 - squared_norms(columns)
    is_fitted = free < LEAST_RESIDUAL  # such as a group's only row
    residuals /= np.sqrt(np.where(is_fitted, np.inf, free))[:, None]
    whitener = inverse_root(residuals.T @ residuals)
    residuals = residuals @ whitener
    (n, m), ends = residuals.shape, np.searchsorted(codes, np.arange(g + 1))
    stand_ins = np.hstack([codes[is_fitted, None] == np.arange(g), columns[is_fitted]])
    stand_ins[:, :g] *= shares[is_fitted, None]
    summands = residuals * shares[:, None]
    lone = _lone_roots(model)
    own = {i: lone[k] @ whitener for i, k in enumerate(codes[is_fitted].tolist()) if k in lone}

    def draw(rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        signs = rng.integers(2, size=(count, n), dtype=np.int8) * 2.0 - 1
        sums = [signs[:, a:b] @ summands[a:b] for a, b in pairwise(ends)]
        G = np.stack([*sums, *(signs @ (z[:, None] * residuals) for z in columns.T)], axis=1)
        if not len(stand_ins):
            return G, G
        pooled = rng.normal(0, (n - len(stand_ins)) ** -0.5, (count, len(stand_ins), m))
        for i, root in own.items():
            pooled[:, i] = rng.standard_normal((count, len(root))) @ root
        # The residuals give that spread with error, which these rows, unlike the rest, don't show.
        error = np.tril(rng.standard_normal((count, m, m)), -1)
        error[:, range(m), range(m)] = np.sqrt(rng.chisquare(model.n2 - np.arange(m), (count, m)))
        return G, G + stand_ins.T @ np.linalg.solve(error.mT / model.n2**0.5, pooled.mT).mT

    variances = np.bincount(codes, squared_norms(residuals)) / np.maximum(np.bincount(codes), 1)
    if sample.design is None:
        return Noise.of_groups(draw, whitener, variances, model)
    return Noise(draw, whitener, variances, np.bincount(codes, free).astype(float), columns, codes)


def group_normals(model: Hypothesis) -> Noise:
    """The limit of `sign_flips` for many rows, which needs only each group's moments."""
    moments, m = model.sample.moments, model.whitener.shape[1]
    regressors, residuals = model.regressors, model.residuals(model.whitener)
    scale, c = np.sqrt(model.n2 / moments.total), regressors.shape[1]
    pooled = np.eye(m) / moments.total**0.5
    spreads = [
        Scatter(each.among(residuals)).root() * scale / np.sqrt(n - 1) if n > 1 else pooled
        for each, n in zip(moments.by_group, moments.weights, strict=True)
    ]
    for group, root in _lone_roots(model).items():
        spreads[group] = Scatter(root.T @ root).root() * scale
    designs = [Scatter(scatter.among(regressors)).root().T for scatter in moments.by_group]

    def draw(rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        G = np.zeros((count, len(spreads) + c, m))
        for group, (spread, design) in enumerate(zip(spreads, designs, strict=True)):
            values = (rng.standard_normal((count * (1 + c), m)) @ spread).reshape(count, -1, m)
            G[:, group] = values[:, 0]
            G[:, len(spreads) :] += design @ values[:, 1:]
        return G, G

    variances = np.array([(each**2).sum() for each in spreads])
    return Noise.of_groups(draw, np.eye(m) * scale, variances, model)


def _trailing(matrices: Floats) -> Floats:
    """log|M[d:, d:]| for each d."""
    pivots = np.linalg.cholesky(matrices[:, ::-1, ::-1]).diagonal(axis1=1, axis2=2)
    return np.asarray(2 * np.log(pivots).cumsum(axis=1)[:, ::-1])


def _whitened(G: Floats, *stacks: Floats) -> list[Floats]:
    """Rows whose plain products are those of the given rows through the inverse of I - G'G.

    That is I + G'(I - GG')⁻¹G, by Woodbury's identity, so the smaller matrix is inverted.
    """
    is_short = G.shape[1] < G.shape[2]
    products = G @ G.mT if is_short else G.mT @ G
    whitener = np.linalg.inv(np.linalg.cholesky(np.eye(products.shape[1]) * (1 + SLACK) - products))
    if is_short:
        excess = (whitener @ G).mT
        return [np.concatenate([rows, rows @ excess], axis=2) for rows in stacks]
    return [rows @ whitener.mT for rows in stacks]


class Bootstrap:
    def __init__(self, model: Hypothesis, noise: Noise) -> None:
        self.noise, contrasts = noise, model.sample.contrasts
        observed = model.matrix(contrasts)
        self.tails = model.roots(observed).tails
        self.left, values, self.right = np.linalg.svd(observed @ noise.whitener, False)
        self.signal = self.left * values.clip(max=WIDEST_RATIO)
        self.mixture = model.mixture(contrasts)
        self.scale_error = self._scale_error()

    def _scale_error(self) -> float:
        """1/df for the scale of the noise, beyond what the draws' error scatter shows.

        A small group weighs as much as any in H, and little in E, so the error in its spread
        does not cancel between them. Welch's degrees of freedom for each give the excess,
        spread over the dimensions that an average hypothesis has left.
        """
        noise, (s, m) = self.noise, self.right.shape
        weights = np.bincount(noise.strata, squared_norms(noise.design @ self.mixture.T))
        in_h, in_e = noise.variances * weights, noise.variances * noise.dofs
        excess = (in_h / in_h.sum()) ** 2 - (in_e / in_e.sum()) ** 2
        return float(excess @ (1 / np.maximum(noise.dofs, 1)) / (m - (s - 1) / 2))

    def exceedances(self, rng: np.random.Generator, count: int, hypotheses: Ints) -> Ints:
        """For each hypothesis, how many of `count` draws reach its observed S_d."""
        G, filled = self.noise.draw(rng, count)
        if self.scale_error > SLACK:
            scales = np.sqrt(rng.chisquare(1 / self.scale_error, count) * self.scale_error)
            filled = filled / np.maximum(scales, 1 / WIDEST_RATIO)[:, None, None]
        step = max(BLOCK_CELLS // 4 // G[0].size, 1)
        found = map_blocks(lambda b: self._count(G[b], filled[b], hypotheses), count, step)
        return np.asarray(np.sum(found, axis=0))

    def _count(self, G: Floats, filled: Floats, hypotheses: Ints) -> list[int]:
        noise = self.mixture @ filled
        (n1, m), s, right = noise.shape[1:], len(self.right), self.right
        white, turned = _whitened(G, noise, np.broadcast_to(right, (len(G), *right.shape)))
        # Deleting the d rows or columns that hold the signal bounds S_d from above, by
        # interlacing. That settles most draws for most hypotheses without their roots.
        if n1 <= m:
            rows = self.left.T @ white
            bounds = _trailing(np.eye(n1) + rows @ rows.mT)
        else:
            error = np.eye(m) * (1 + SLACK) - G.mT @ G
            bounds = _trailing(right @ (error + noise.mT @ noise) @ right.T)
            bounds -= _trailing(right @ error @ right.T)
        counts = []
        for d in hypotheses:
            unsettled = bounds[:, d] >= self.tails[d]
            rows = white[unsettled] + self.signal[:, :d] @ turned[unsettled, :d]
            roots = np.linalg.eigvalsh(rows @ rows.mT if n1 <= m else rows.mT @ rows)
            tails = np.log1p(roots[:, : s - d].clip(0)).sum(axis=1)
            counts.append(int((tails >= self.tails[d]).sum()))
        return counts
