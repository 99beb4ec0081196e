"""The moments that a hypothesis fits, for the M step of EM under that hypothesis.

They are the observed ones less the part that the test looks at, as the bootstrap fits them: the
means are free along the nuisance, and have rank d beyond it.
"""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints, project_off, row_basis
from burnaby.core.hypothesis import design_mixture
from burnaby.core.moments import Moments
from burnaby.core.scatter import Scatter


@dataclass(frozen=True)
class Constraint:
    known: Floats  # k × p
    columns: Ints
    regressors: Floats  # q × c coefficients of the covariates, then of growth's scores
    n_slopes: int  # the first so many are removed, and the rest are held constant
    contrasts: Floats  # sets × h × g, each set orthonormal and on groups of its own
    d: int

    def __call__(self, moments: Moments) -> Moments:
        """With several sets, most of which may be false, only the means are changed."""
        within, g = moments.within, len(moments.weights)
        regressors = within.orthonormalised(self.regressors)
        slopes = within.times(regressors).T
        mixture = design_mixture(self.contrasts, moments.between @ regressors, self.n_slopes)
        tested = mixture @ np.vstack([moments.between, slopes])
        if within.rooted:
            excess = self._standardised_excess(moments, tested)
        else:
            residual = within.array - slopes.T @ slopes
            whitener = self._whitener(moments, residual)
            excess = self._beyond(tested @ whitener) @ (residual @ whitener).T
        changes = (mixture.mT @ excess).sum(axis=0)
        means = moments.means - changes[:g] / np.sqrt(moments.weights)[:, None]
        if len(self.contrasts) == 1 and not within.rooted:
            slopes = slopes - changes[g:]
            within = Scatter(residual + excess[0].T @ excess[0] + slopes.T @ slopes)
        return Moments(moments.weights, means, within)

    def _beyond(self, tested: Floats) -> Floats:
        """What is left of each matrix after its leading roots, which the hypothesis allows."""
        left, values, right = np.linalg.svd(tested, full_matrices=False)
        rest = slice(self.n_slopes + self.d, None)
        return np.asarray((left[..., rest] * values[:, None, rest]) @ right[:, rest])

    def _whitener(self, moments: Moments, residual: Floats) -> Floats:
        """q × m. A score leaves the measurements no residual along its own coefficients."""
        scale = np.sqrt(moments.within.diagonal()[self.columns])
        removed = row_basis(self.known[:, self.columns] / scale)
        roots, vectors = Scatter(residual).subset(self.columns).spectrum(scale, removed)
        whitener = np.zeros((len(residual), len(roots)))
        whitener[self.columns] = (vectors / np.sqrt(roots)[:, None] / scale).T
        return whitener

    def _standardised_excess(self, moments: Moments, tested: Floats) -> Floats:
        """Where rows are too few to whiten by."""
        scale = np.sqrt(moments.within.diagonal()[self.columns])
        rows = project_off(
            tested[..., self.columns] / scale, row_basis(self.known[:, self.columns] / scale)
        )
        excess = np.zeros(tested.shape)
        excess[..., self.columns] = self._beyond(rows) * scale
        return excess
