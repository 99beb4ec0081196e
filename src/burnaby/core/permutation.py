"""A permutation test of no difference, which needs no inverse of the within-group scatter.

An estimated direction errs, and a group's position along it carries that error into what is
left. That is the error of an analysis of covariance whose covariate has those positions as its
group means, so the test permutes the residuals on such a covariate (Freedman & Lane 1983).
"""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, project_off, row_basis, squared_norms
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.sample import Sample
from burnaby.core.scatter import Scatter
from burnaby.core.spreads import LEAST_DOF
from burnaby.core.tolerances import NEGLIGIBLE, ROUNDING, SLACK, TINY

LEAST_RELIABILITY = 0.1  # the share of an estimated direction that is taken to be real
LEAST_SQUARES = 1e-6  # of a column scaled to 1: with less left, its rounding is not scaled up


def _real_squares(squares: Floats, noise: Floats, dof: float) -> Floats:
    """The directions' squared lengths less their error, and less one standard error of that."""
    gram = noise @ noise.T if len(noise) < noise.shape[1] else noise.T @ noise
    error = np.trace(gram) / dof + TINY
    spread = max((gram**2).sum() / dof**2 - error**2 / dof, 0)  # the trace of covariance squared
    real = np.maximum(squares - error, 0)
    real = real - np.sqrt(2 * spread + 4 * real * spread / error)
    return np.asarray(np.maximum(real, LEAST_RELIABILITY * squares + TINY))


def invariant_rows(model: Hypothesis) -> tuple[Floats, Floats]:
    """The standardised rows without the nuisance, and the covariates to allow for."""
    sample, nuisance, columns = model.sample, model.nuisance, model.columns
    moments, residuals = sample.moments, sample.residuals()
    values = (residuals + sample.expected(moments.means - moments.centre))[:, columns]
    free = project_off(values, row_basis(nuisance.directions[:, columns]))
    scale = np.sqrt(squared_norms(free.T) + NEGLIGIBLE * squared_norms(values.T))
    known = row_basis(nuisance.known[:, columns] / scale)
    values = project_off(values / scale, known)
    regressors = model.regressors
    positions = (moments.means - moments.centre) @ regressors
    if len(nuisance.estimated):
        removed = nuisance.removed_places
        directions = project_off(nuisance.estimated[:, columns] / scale, known)
        turn, lengths, axes = np.linalg.svd(directions, full_matrices=False)
        means = (moments.means - moments.centre)[:, columns] / scale
        values = project_off(values, axes)
        # Error lengthens an estimated direction, and so understates the positions along it.
        noise = values - sample.expected(project_off(project_off(means, known), axes))
        real = _real_squares(lengths**2, noise, max(moments.dof - len(removed), 1))
        positions[:, removed] = (means @ axes.T / np.sqrt(real)) @ turn.T
    return values, residuals @ regressors + sample.expected(positions)


@dataclass(frozen=True)
class Permutations:
    """The F ratio of sums of squares, on residuals whitened by their total scatter.

    That is Pillai's trace. Where rows are few, the scatter first gets a ridge of its mean root.
    """

    residuals: Floats  # n × m
    design: Floats  # orthonormal rows: first those of the null hypothesis, then the groups'
    n_null: int

    @staticmethod
    def of(values: Floats, held: Floats, tested: Floats) -> Permutations | None:
        """Of the columns `tested`, beyond those `held`. None where nothing is left to test."""
        n = len(values)
        null = row_basis(held.T)
        full = row_basis(np.vstack([null, tested.T]))
        if not len(null) < len(full) < n:
            return None
        groups = np.linalg.svd(project_off(full, null), False)[2][: len(full) - len(null)]
        residuals = project_off(values.T, null)
        residuals /= np.sqrt(squared_norms(residuals) + LEAST_SQUARES)[:, None]
        roots, vectors = Scatter.of_rows(residuals).spectrum(np.ones(n), np.zeros((0, n)))
        ample = n - len(full) >= 3 * len(roots)
        weights = 1 if ample else np.sqrt(roots / (roots + roots.mean()))
        return Permutations(vectors.T * weights, np.vstack([null, groups]), len(null))

    def _ratios(self, design: Floats) -> Floats:
        """For a stack of designs, columns × draws × n."""
        squares = squared_norms(design @ self.residuals)
        error = squared_norms(self.residuals).sum() - squares.sum(axis=0)
        return np.asarray(squares[self.n_null :].sum(axis=0) / np.maximum(error, ROUNDING))

    def exceedances(self, rng: np.random.Generator, count: int, flips: bool) -> int:
        """Rows from blocks differ in spread and may share one design, so they get sign `flips`."""
        n = len(self.residuals)
        if flips:
            designs = self.design[:, None] * rng.choice([-1, 1], (count, n))
        else:
            orders = rng.permuted(np.broadcast_to(np.arange(n), (count, n)), axis=1)
            designs = self.design[:, orders]
        observed = self._ratios(self.design[:, None])
        return int((self._ratios(designs) >= observed * (1 - SLACK) - NEGLIGIBLE**2).sum())


def of_an_effect(sample: Sample, values: Floats, covariates: Floats) -> list[Permutations | None]:
    """Tests of the sample's effect beyond the rest of its design, of which the largest p counts.

    The other factor may change the spread, and then rows cannot be exchanged until each is divided
    by its cell's. That spread has error, so the plain test must agree.
    """
    assert sample.codes is not None
    design = sample.orthonormal_design()
    tested = design @ sample.contrasts.T
    held = np.column_stack([project_off(design, sample.contrasts), covariates])
    basis = row_basis(np.column_stack([design, covariates]).T)
    squares = np.bincount(sample.codes, squared_norms(project_off(values.T, basis).T))
    dofs = np.bincount(sample.codes, 1 - squared_norms(basis.T))
    pooled = squares.sum() / max(dofs.sum(), LEAST_DOF)
    is_thin = (dofs < LEAST_DOF) | (squares <= NEGLIGIBLE * pooled)
    ratios = np.where(is_thin, 1, squares / np.maximum(dofs * pooled, TINY))
    weights = 1 / np.sqrt(ratios)[sample.codes, None]
    return [Permutations.of(values * w, held * w, tested * w) for w in (1, weights)]
