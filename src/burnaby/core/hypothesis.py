"""The roots to test, corrected for the error in an estimated nuisance.

That error, times the groups' difference along the nuisance, looks like a difference in shape
however large the sample. Two corrections remove it.

Covariates: the r directions removed join the groups in the hypothesis, and the rest are
partialled out. The groups need d more dimensions exactly when the joint rank is r + d.

Growth: axis a errs towards axis j with variance lₐlⱼ/(lₐ - lⱼ)², so the contrasts on axis j are
whitened by I + Σₐ sₐsₐ'·lₐ/(lₐ - lⱼ)², where sₐ holds the contrasts on axis a.
"""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, inverse_root, signed
from burnaby.core.complement import complement
from burnaby.core.fit import Fit
from burnaby.core.wilks import Roots
from burnaby.errors import NotTestableError

WORST_AXIS = 10.0  # degrees of standard error, past which the data do not define a growth axis


class SingularError(NotTestableError):
    """The within-group scatter has no inverse, so only a permutation test is possible."""


def require_defined_growth(fit: Fit) -> None:
    if fit.nuisance.n_growth and (error := fit.nuisance.growth_error(fit.moments.dof)) > WORST_AXIS:
        raise NotTestableError(
            f"The data do not define the growth axis: its standard error is {error:.0f}°, and "
            f"tests need {WORST_AXIS:.0f}° or less. Ignore size, or a covariate that measures "
            "size, instead."
        )


def group_contrasts(weights: Floats) -> Floats:
    """g - 1 orthonormal rows, orthogonal to the roots of the weights: Helmert's contrasts."""
    roots, before = np.sqrt(weights), np.cumsum(weights)[:-1]
    rows = np.tril(np.outer(roots[1:], roots))
    rows[np.arange(len(rows)), np.arange(1, len(roots))] = -before
    return rows / np.sqrt(before * (before + weights[1:]))[:, None]


def deflate(columns: Floats, inflation: Floats) -> Floats:
    """(I + DD')^(-1/2) @ columns, for a thin D, as analysis of covariance does."""
    if not inflation.size:
        return columns
    basis, values, _ = np.linalg.svd(inflation, full_matrices=False)
    change = 1 / np.sqrt(1 + values**2) - 1
    deflated: Floats = columns + basis @ (change[..., None] * (basis.mT @ columns))
    return deflated


def within_regressors(fit: Fit) -> Floats:
    """Coefficients of the covariates, then the growth scores, orthonormal within groups."""
    nuisance, p = fit.nuisance, fit.rule.space.width
    c, k = len(nuisance.regressors), nuisance.n_growth
    columns = np.zeros((fit.moments.means.shape[1], c + k))
    columns[p:, :c] = nuisance.regressors.T
    columns[:p, c:] = nuisance.growth_vectors[:k].T / np.sqrt(nuisance.growth_roots[:k])
    gram = fit.moments.within.among(columns) + 1e-12 * np.eye(c + k)
    return np.asarray(np.linalg.solve(np.linalg.cholesky(gram), columns.T).T, float)


@dataclass(frozen=True)
class Hypothesis:
    """The linear model of a fit, in coordinates where its residual scatter is I."""

    fit: Fit
    whitener: Floats  # p × m
    n2: float

    @property
    def offset(self) -> int:
        """r, the dimensions of the joint hypothesis that belong to the covariates."""
        return self.fit.nuisance.n_slopes

    @property
    def covariate_means(self) -> Floats:
        """The groups' weighted, centred means on the canonical regressors: g × c."""
        return self.fit.moments.between[:, len(self.whitener) :] @ self.fit.nuisance.regressors.T

    def matrix(self, contrasts: Floats) -> Floats:
        """A root of H, (r + h) × m, for h orthonormal contrasts of the groups, or a stack."""
        nuisance, r = self.fit.nuisance, self.offset
        gaps = contrasts @ self.covariate_means[:, r:]
        rows = contrasts @ self.fit.rule.moments.between - gaps @ nuisance.all_slopes[r:]
        rows = self._growth_corrected(deflate(rows, gaps)) @ self.whitener
        slopes = nuisance.slopes @ self.whitener
        return np.concatenate(
            [np.broadcast_to(slopes, (*rows.shape[:-2], *slopes.shape)), rows], -2
        )

    def design(self) -> tuple[Floats, Floats]:
        """Coefficients of the regressors, and of the residuals, for a row less its group's mean."""
        regressors, within = within_regressors(self.fit), self.fit.moments.within
        values = np.zeros((len(regressors), self.whitener.shape[1]))
        values[: len(self.whitener)] = self.whitener
        return regressors, values - regressors @ (regressors.T @ within.times(values))

    def roots(self, matrix: Floats) -> Roots:
        n1, m = matrix.shape[-2:]
        return Roots(np.linalg.svd(matrix, compute_uv=False) ** 2, m, n1, self.n2)

    def _growth_corrected(self, rows: Floats) -> Floats:
        nuisance = self.fit.nuisance
        if not (k := nuisance.n_growth):
            return rows
        leading, others = nuisance.growth_roots[:k], nuisance.growth_roots[k:]
        sizes, vectors = rows @ nuisance.growth_vectors[:k].T, nuisance.growth_vectors[k:]
        columns = rows @ vectors.T
        spread = np.sqrt(leading) / (leading - others[:, None])
        each = deflate(columns.mT[..., None], sizes[..., None, :, :] * spread[:, None])[..., 0].mT
        # Directions whose roots are too small to list take the limit of the same correction.
        return each @ vectors + deflate(rows - columns @ vectors, sizes / np.sqrt(leading))


def hypothesis(fit: Fit) -> Hypothesis:
    """Raises NotTestableError where no test of dimensionality is valid."""
    require_defined_growth(fit)
    nuisance = fit.nuisance
    space = complement(fit.rule.moments, np.vstack([nuisance.known, nuisance.growth]), fit.columns)
    n2 = fit.moments.dof - len(nuisance.regressors) - nuisance.n_growth
    if space.singular or n2 < space.rank:
        raise SingularError(
            "The number of dimensions cannot be tested: the within-group covariance has no "
            f"inverse, with {space.rank} dimensions and {max(n2, 0):.0f} degrees of freedom. "
            "Use fewer measurements or more specimens."
            if n2 < space.rank
            else "The number of dimensions cannot be tested: some combination of the measurements "
            "separates the groups and never varies within them. Leave out one of its columns."
        )
    whitener = signed(space.whitener.T).T  # so that rounding cannot change the random draws
    if len(nuisance.regressors):
        slopes = nuisance.all_slopes @ whitener
        whitener = whitener @ inverse_root(np.eye(space.rank) - slopes.T @ slopes)
    return Hypothesis(fit, whitener, n2)
