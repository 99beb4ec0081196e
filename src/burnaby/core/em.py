"""Normal groups fitted to rows with gaps, by EM (Dempster, Laird & Rubin 1977).

The covariance is (E + wD)/(ν + w), for the expected scatter E on ν degrees of freedom. The
diagonal prior D keeps it invertible where columns are seldom measured together. It serves only to
fill the gaps: the moments that come out hold none of it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.filling import Normals
from burnaby.core.moments import Moments
from burnaby.core.scatter import rescaled
from burnaby.core.tolerances import TINY
from burnaby.errors import InputError

MOST_STEPS = 1_000
SETTLED = 1e-4  # the last step's squared length in standard errors, for each variable
ROUGHLY = 1.0  # the same, for the first stage, which only finds the prior
AMPLE_PER_VARIABLE = 4  # degrees of freedom, from which the prior has the weight of one row
FEW_VARIABLES = 20  # with more, a step counts by the number of covariances
PLAIN_STEPS = 6  # most searches end within about so many, and the rest are sped up
MEMORY = 3  # steps between leaps: one to recover from the last, and two to aim the next
MOST_CHANGE = 4  # the factor by which a leap may change any variance
LONGEST_LEAP = 1e3  # steps
DIVERGED = 1e12  # times the observed variance, as where no group has a column twice
MOST_AXES = 30  # by which wide rows are filled

Expect = Callable[[Normals], Moments]


class NotConvergedError(InputError):
    """The caller knows the names of the sparse columns."""


def prior_weight(dof: float, q: int) -> float:
    return max(1, (AMPLE_PER_VARIABLE * q - dof) / AMPLE_PER_VARIABLE / 2)


@dataclass(frozen=True)
class Em:
    """The state of the search, from which a fold or a hypothesis carries on."""

    normals: Normals
    prior: Floats  # D, as shares of the variances
    is_quadratic: bool
    steps: int = 0  # that the last search took

    @staticmethod
    def first(
        means: Floats, scale: Floats, is_wide: bool, is_quadratic: bool, free: Floats | None = None
    ) -> Em:
        """With no correlations, so that a gap gets its group's mean."""
        q = len(scale)
        covariances = np.zeros((0, 0, 0)) if is_wide else np.eye(q)[None]
        normals = Normals(means, scale, covariances, np.zeros((0, q)), free)
        return Em(normals, np.ones(q), is_quadratic)

    def fitted(self, expect: Expect) -> tuple[Em, Moments]:
        moments = replace(self, is_quadratic=False).converged(expect, ROUGHLY)[1]
        return self.with_prior_from(moments).converged(expect)

    def with_prior_from(self, moments: Moments) -> Em:
        """The prior is what the other variables leave of each, lest it swamp the faint roots."""
        em, pooled = self, self.maximised(moments.pooled())
        if len(pooled.covariances):
            em = replace(self, prior=1 / pooled.precisions[0].diagonal())
        return replace(em, normals=em.maximised(moments))

    def converged(self, expect: Expect, tolerance: float = SETTLED) -> tuple[Em, Moments]:
        path, q = [self.normals], len(self.prior)
        for done in range(MOST_STEPS):
            moments = expect(path[-1])
            path = [*path[-MEMORY:], self.maximised(moments)]
            if _step(path[-2], path[-1], moments) < tolerance * q * max(q / FEW_VARIABLES, 1):
                return replace(self, normals=path[-1], steps=done + 1), moments
            if path[-1].covariances.max(initial=0) > DIVERGED:
                break
            if done >= PLAIN_STEPS and len(path) > MEMORY and len(self.normals.covariances):
                path = [_extrapolated(*path[-3:])]
        raise NotConvergedError("The estimates from the incomplete rows do not settle.")

    def maximised(self, moments: Moments) -> Normals:
        """The M step."""
        old, q, dof = self.normals, len(self.prior), max(moments.dof, 1)
        means, scale = moments.means, old.divisors
        if not len(old.covariances):
            return replace(old, means=means, axes=_axes(moments.within.root() / scale, dof))
        weight, is_fixed = prior_weight(dof, q), old.scale == 0
        prior = np.diag(np.where(is_fixed, dof + weight, weight * self.prior))
        covariances = (rescaled(moments.within.matrix(), scale) + prior)[None] / (dof + weight)
        if self.is_quadratic and moments.by_group:  # each group's prior is the pooled covariance
            dofs = np.maximum(moments.weights - 1, 0)[:, None, None]
            weights = np.array([2 * prior_weight(each, q) for each in dofs.ravel()])[:, None, None]
            own = rescaled(np.array([each.matrix() for each in moments.by_group]), scale)
            covariances = (own + weights * covariances) / (dofs + weights)
        return replace(old, means=means, covariances=covariances)


def _extrapolated(first: Normals, second: Normals, third: Normals) -> Normals:
    """A leap to where these steps are heading (Varadhan & Roland 2008), if that is a covariance."""
    whitener = np.linalg.inv(np.linalg.cholesky(third.covariances))
    old, middle, new = (
        whitener @ each.covariances @ whitener.mT for each in (first, second, third)
    )
    leap = np.linalg.norm(middle - old) / (np.linalg.norm(new - 2 * middle + old) + TINY)
    leap = min(leap, LONGEST_LEAP)

    def ahead(a: Floats, b: Floats, c: Floats) -> Floats:
        return np.asarray(a + 2 * leap * (b - a) + leap**2 * (c - 2 * b + a))

    while leap > 1:
        roots = np.linalg.eigvalsh(ahead(old, middle, new))
        if roots.min() > 1 / MOST_CHANGE and roots.max() < MOST_CHANGE:
            covariances = ahead(first.covariances, second.covariances, third.covariances)
            means = ahead(first.means, second.means, third.means)
            return replace(third, means=means, covariances=covariances)
        leap /= 1.5
    return third


def _axes(residuals: Floats, dof: float) -> Floats:
    """Probabilistic principal components (Tipping & Bishop 1999), over the noise's SD."""
    roots, scores = np.linalg.eigh(residuals @ residuals.T)
    k, q = int(min(MOST_AXES, dof // 3, len(roots) - 1)), residuals.shape[1]
    cut = len(roots) - k
    rest, roots, scores = roots[:cut].sum(), roots[cut:], scores.T[cut:]
    if rest <= 0:
        return residuals[:0]
    # Among few rows, noise alone gives each root about an equal share of all that is left.
    real = np.maximum(1 - rest / (dof - k) / np.maximum(roots, rest / dof), 0)
    return np.asarray(np.sqrt(real * q / rest)[:, None] * scores @ residuals)


def _step(old: Normals, new: Normals, moments: Moments) -> float:
    """The squared length of a step, in the standard errors that complete rows would give."""
    shifts = (new.means - old.means) / new.divisors
    if not len(new.covariances):
        change = (new.axes**2).sum(axis=0) - (old.axes**2).sum(axis=0)
        change /= 1 + (new.axes**2).sum(axis=0)
        return float(moments.weights @ (shifts**2).sum(axis=1) + moments.dof * change @ change / 2)
    change = new.precisions @ (new.covariances - old.covariances)
    squares = ((shifts[:, None] @ new.precisions)[:, 0] * shifts).sum(axis=1)
    squares += (change * change.mT).sum(axis=(1, 2)) / 2
    return float(moments.weights @ squares)
