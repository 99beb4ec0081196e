"""Each pair of groups: a test of their difference, and their squared distance without its bias."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, project_off, row_basis, squared_norms
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.spreads import FTest, Spreads
from burnaby.core.tolerances import TINY
from burnaby.core.wilks import Roots, f_tail

BISECTIONS = 50  # halve a range of e⁴⁰ until nothing printed can change
MOST_DOF = 1e9  # F has long since reached its limit, and its tail loses accuracy beyond


@dataclass(frozen=True)
class Pairs:
    """The pairs are in the order of `np.triu_indices`."""

    model: Hypothesis

    @cached_property
    def _contrasts(self) -> tuple[Floats, Floats]:
        contrasts, variances = self.model.sample.pair_contrasts()
        return contrasts[:, None], variances

    @cached_property
    def _matrices(self) -> Floats:
        return self.model.matrix(self._contrasts[0])

    @cached_property
    def _slopes(self) -> Floats:
        return row_basis(self.model.nuisance.slopes @ self.model.whitener)

    @cached_property
    def roots(self) -> Roots:
        """Hotelling's T² on the pooled covariance, over its degrees of freedom."""
        return self.model.roots(self._matrices).after(self.model.offset)

    @cached_property
    def unequal(self) -> FTest | None:
        """The same statistic, judged by the spreads of the groups that it compares."""
        model = self.model
        if not (strata := model.sample.strata(model.regressors)):
            return None
        residuals = project_off(model.residuals(model.whitener), self._slopes)
        scatters = np.array([stratum.scatter.among(residuals) for stratum in strata])
        spreads = Spreads.of(scatters, np.array([stratum.dof for stratum in strata]), True)
        # The pair's root belongs to the combination of rows that the slopes leave.
        least = np.linalg.eigh(self._matrices @ self._matrices.mT)[1][..., 0]
        mixed = np.einsum("ij,ijk->ik", least, model.mixture(self._contrasts[0]))
        weights = np.column_stack([squared_norms(mixed @ stratum.design.T) for stratum in strata])
        return spreads.test(self.roots.values[:, 0], weights)

    def squared_distances(self, is_pooled: bool) -> tuple[Floats, Floats, Floats] | None:
        """The unbiased D², and the ends of its 95% interval. None if rows are too few for one."""
        model, (contrasts, variances) = self.model, self._contrasts
        root, m, n2 = self.roots.values[:, 0], self.roots.m, self.roots.n2
        if n2 <= m + 1:
            return None
        seen = project_off(model.adjusted(contrasts)[0][:, 0] @ model.whitener, self._slopes)
        # The error in the nuisance adds to the difference's variance what it took from the root.
        variances = variances * np.maximum(squared_norms(seen) / np.maximum(root, TINY), 1)
        noise, df1, df2 = (np.full(len(root), float(each)) for each in (m, m, n2 - m + 1))
        if not is_pooled and (test := self.unequal):
            noise, df1 = test.expected * (n2 - m), np.minimum(test.df1 * n2 / (n2 - m), m)
            df2 = 1 / (1 / df2 + np.maximum(1 / test.df2 - 1 / (n2 * test.df1), 0))
        f = root * (n2 - m + 1) / noise
        low, high = (_noncentrality(f, df1, df2, tail) * noise / df1 for tail in (0.025, 0.975))
        return variances * ((n2 - m - 1) * root - noise), variances * low, variances * high


def _noncentrality(f: Floats, df1: Floats, df2: Floats, tail: float) -> Floats:
    """The noncentrality at which f has this upper tail, by Patnaik's (1949) approximation."""
    low, high = np.zeros(len(f)), np.full(len(f), 40.0)  # of log(1 + noncentrality)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        mean, spread = df1 + np.expm1(middle), df1 + 2 * np.expm1(middle)
        is_below = f_tail(f * df1 / mean, np.minimum(mean**2 / spread, MOST_DOF), df2) < tail
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return np.asarray(np.expm1(low))
