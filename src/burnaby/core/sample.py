"""The independent rows that the tests see: specimens, units' means, or contrasts within units."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, squared_norms
from burnaby.core.effects import Effect
from burnaby.core.moments import Moments
from burnaby.core.scatter import Scatter


@dataclass(frozen=True)
class Stratum:
    """Rows that are taken to share one spread: ordinarily, a group."""

    design: Floats  # a root of their scatter on the g + c orthonormal columns of the design
    scatter: Scatter  # about the groups' means
    dof: float  # of their residuals


@dataclass(frozen=True)
class Sample:
    """A linear model, in which each row's expected value is its `design` times the groups' means.

    Without `design`, each row is simply a member of the group that its code names. With it, the
    codes name strata, and `moments` holds least-squares means and the scatter of the residuals.
    """

    moments: Moments
    rows: Floats | None = None  # n × q; None where they are too many to hold
    codes: Ints | None = None
    design: Floats | None = None  # n × g
    # Where gaps were filled, the pooled spread is not that of a group's only row. By group, these
    # are roots of such a row's own covariance.
    lone: dict[int, Floats] = field(default_factory=dict)
    effect: Effect | None = None  # the one to test, in the place of every difference

    @cached_property
    def _precision_root(self) -> Floats:
        """R, with R'R the inverse of the covariance of the groups' means, per unit of noise."""
        if self.design is None:
            return np.diag(np.sqrt(self.moments.weights))
        return np.asarray(np.linalg.qr(self.design, mode="r"))

    @cached_property
    def between(self) -> Floats:
        """The centred means, in g rows that each have the noise of one specimen."""
        if self.design is None:
            return self.moments.between
        return self._precision_root @ (self.moments.means - self.moments.centre)

    @cached_property
    def contrasts(self) -> Floats:
        """Orthonormal rows that turn `between` into the differences to test: g - 1 for all."""
        if self.effect is not None:
            return self.effect.contrasts(self._precision_root)
        if self.design is not None:
            common = self._precision_root.sum(axis=1)
            return np.asarray(np.linalg.svd(common[None])[2][1:], float)
        weights = self.moments.weights  # Helmert's contrasts
        roots, before = np.sqrt(weights), np.cumsum(weights)[:-1]
        rows = np.tril(np.outer(roots[1:], roots))
        rows[np.arange(len(rows)), np.arange(1, len(roots))] = -before
        return rows / np.sqrt(before * (before + weights[1:]))[:, None]

    @cached_property
    def to_means(self) -> Floats:
        """g rows that turn `between` back into the centred means."""
        return np.asarray(np.linalg.inv(self._precision_root), float)

    def hypothesis_squares(self, columns: Ints) -> Floats:
        """These variables' sums of squares for the `contrasts`, with nothing ignored."""
        return squared_norms((self.contrasts @ self.between[:, columns]).T)

    def pair_contrasts(self) -> tuple[Floats, Floats]:
        """Each pair's contrast at unit length, and its difference's variance, 1/nₐ + 1/nᵦ."""
        means = self.to_means
        first, second = np.triu_indices(len(means), 1)
        contrasts = means[first] - means[second]
        variances = squared_norms(contrasts)
        return contrasts / np.sqrt(variances)[:, None], variances

    def expected(self, means: Floats) -> Floats:
        """Each row's expected value, given one value for each group."""
        return means[self.codes] if self.design is None else self.design @ means

    def residuals(self) -> Floats:
        assert self.rows is not None
        return self.rows - self.expected(self.moments.means)

    def orthonormal_design(self) -> Floats:
        """n × g columns, in the coordinates of `between`."""
        return self.expected(self.to_means)

    def strata(self, regressors: Floats) -> list[Stratum]:
        """Given q × c regressors that are orthonormal within groups. Empty if they are not kept."""
        g, c, strata = len(self.moments.weights), regressors.shape[1], []
        if self.design is None:
            for group, scatter in enumerate(self.moments.by_group):
                design = np.zeros((1 + c, g + c))
                design[0, group], design[1:, g:] = 1, Scatter(scatter.among(regressors)).root()
                dof = self.moments.weights[group] - (design**2).sum()
                strata.append(Stratum(design, scatter, dof))
            return strata
        assert self.codes is not None
        residuals = self.residuals()
        columns = np.hstack([self.orthonormal_design(), residuals @ regressors])
        for code in np.unique(self.codes):
            is_member = self.codes == code
            design = Scatter.of_rows(columns[is_member]).root()
            dof = is_member.sum() - (design**2).sum()
            strata.append(Stratum(design, Scatter.of_rows(residuals[is_member]), dof))
        return strata
