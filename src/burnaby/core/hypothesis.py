"""The roots to test, corrected for the error in an estimated nuisance.

That error, times the groups' difference along the nuisance, looks like a difference in shape
however large the sample. Two corrections remove it.

Covariates: the r directions removed join the groups in the hypothesis, and the rest are
partialled out. The groups need d more dimensions exactly when the joint rank is r + d.

Growth: axis a errs towards axis j with variance lₐlⱼ/(lₐ - lⱼ)², so the contrasts on axis j are
whitened by I + Σₐ sₐsₐ'·lₐ/(lₐ - lⱼ)², where sₐ holds the contrasts on axis a. A factor
axis errs a little more, and not independently along the other axes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, inverse_root, signed
from burnaby.core.complement import Complement, complement
from burnaby.core.nuisance import Nuisance
from burnaby.core.sample import Sample
from burnaby.core.wilks import Roots
from burnaby.errors import NotTestableError


class SingularError(NotTestableError):
    """The within-group scatter has no inverse, so only a permutation test is possible."""


def deflate(columns: Floats, inflation: Floats) -> Floats:
    """(I + DD')^(-1/2) @ columns, for a thin D, as analysis of covariance does."""
    if not inflation.size:
        return columns
    basis, values, _ = np.linalg.svd(inflation, full_matrices=False)
    change = 1 / np.sqrt(1 + values**2) - 1
    return np.asarray(columns + basis @ (change[..., None] * (basis.mT @ columns)))


@dataclass(frozen=True)
class Hypothesis:
    """A sample, and the nuisance apart from which its groups are compared on some columns."""

    sample: Sample
    nuisance: Nuisance
    columns: Ints

    @property
    def p(self) -> int:
        return int(self.nuisance.known.shape[1])

    @property
    def offset(self) -> int:
        """r, the dimensions of the joint hypothesis that belong to the covariates."""
        return self.nuisance.n_slopes

    @property
    def n2(self) -> float:
        """The error degrees of freedom."""
        return self.sample.moments.dof - len(self.nuisance.regressors) - self.nuisance.growth.count

    def leaving(self, directions: Floats) -> Complement:
        moments = self.sample.moments.pooled().subset(slice(self.p))
        return complement(moments, directions, self.columns)

    @cached_property
    def space(self) -> Complement:
        """What the known directions and growth leave. The covariates' slopes are still in it."""
        return self.leaving(np.vstack([self.nuisance.known, self.nuisance.growth.directions]))

    @property
    def is_singular(self) -> bool:
        return self.space.singular or self.n2 < self.space.rank

    @cached_property
    def whitener(self) -> Floats:
        """p × m coordinates in which the residual scatter is I. Raises SingularError."""
        if self.n2 < (rank := self.space.rank):
            raise SingularError(
                "The number of dimensions cannot be tested: specimens are too few for so many "
                f"measurements (degrees of freedom: {max(self.n2, 0):.0f}, of the {rank} needed).",
                "Use fewer measurements or more specimens.",
            )
        if self.space.singular:
            raise SingularError(
                "The number of dimensions cannot be tested: some combination of the measurements "
                "separates the groups and never varies within them.",
                "Leave out one of its columns.",
            )
        whitener = signed(self.space.whitener.T).T  # so that rounding cannot change random draws
        if not len(self.nuisance.regressors):
            return whitener
        slopes = self.nuisance.all_slopes @ whitener
        return whitener @ inverse_root(np.eye(rank) - slopes.T @ slopes)

    @cached_property
    def regressors(self) -> Floats:
        """q × c coefficients of the covariates, then growth's scores, orthonormal within groups."""
        coefficients = self.nuisance.regressors_with(self.nuisance.growth.scores)
        return self.sample.moments.within.orthonormalised(coefficients)

    def residuals(self, coordinates: Floats) -> Floats:
        """q × m coefficients of some coordinates' residuals, for a row less its group's mean."""
        values = np.zeros((len(self.regressors), coordinates.shape[1]))
        values[: self.p] = coordinates
        slopes = self.regressors.T @ self.sample.moments.within.times(values)
        return values - self.regressors @ slopes

    def adjusted(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """The contrasts (h × g, or a stack) at equal values of the covariates that are held.

        Also the gaps in those covariates that had to be closed.
        """
        between, held = self.sample.between, slice(self.offset, None)
        gaps = contrasts @ (between[:, self.p :] @ self.nuisance.regressors[held].T)
        return contrasts @ between[:, : self.p] - gaps @ self.nuisance.all_slopes[held], gaps

    def matrix(self, contrasts: Floats) -> Floats:
        """A root of H, (r + h) × m, for h orthonormal contrasts of the groups, or a stack."""
        rows = self._growth_corrected(deflate(*self.adjusted(contrasts))) @ self.whitener
        return _beneath(self.nuisance.slopes @ self.whitener, rows)

    def mixture(self, contrasts: Floats) -> Floats:
        """How the noise in `matrix` is mixed from the g + c orthonormal columns of the design."""
        return design_mixture(contrasts, self.sample.between @ self.regressors, self.offset)

    def roots(self, matrix: Floats) -> Roots:
        n1, m = matrix.shape[-2:]
        return Roots(np.linalg.svd(matrix, compute_uv=False) ** 2, m, n1, self.n2)

    def _growth_corrected(self, rows: Floats) -> Floats:
        growth = self.nuisance.growth
        if not (k := growth.count):
            return rows
        rows, (basis, errors) = rows / growth.scale, growth.turns
        sizes, axes = rows @ growth.vectors[:k].T, growth.vectors[k:]
        columns, sds = rows @ axes.T, np.sqrt(growth.roots[k:])
        turned = (columns / sds @ basis).mT[..., None]
        each = deflate(turned, sizes[..., None, :, :] * errors[:, None])[..., 0].mT @ basis.T * sds
        # Directions whose roots are too small to list take the limit of the same correction.
        rest = deflate(rows - columns @ axes, sizes / np.sqrt(growth.roots[:k]))
        return (each @ axes + rest) * growth.scale


def design_mixture(contrasts: Floats, positions: Floats, r: int) -> Floats:
    """`Hypothesis.mixture`, from the groups' positions on regressors, of which r are removed."""
    gaps = contrasts @ positions[:, r:]
    joined = np.zeros((*gaps.shape[:-1], r))
    groups = deflate(np.concatenate([contrasts, joined, -gaps], axis=-1), gaps)
    return _beneath(np.eye(r, groups.shape[-1], contrasts.shape[-1]), groups)


def _beneath(top: Floats, rows: Floats) -> Floats:
    """The rows of each matrix in a stack, under the same `top`."""
    return np.concatenate([np.broadcast_to(top, (*rows.shape[:-2], *top.shape)), rows], axis=-2)
