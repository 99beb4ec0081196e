"""Box's M: whether the groups have one covariance, in what the nuisance leaves."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.tolerances import NEGLIGIBLE


@dataclass(frozen=True)
class BoxM:
    statistic: float
    dofs: Floats  # each group's
    whitener: Floats  # p × m, to where the pooled scatter is I

    @property
    def df(self) -> float:
        m = int(self.whitener.shape[1])
        return m * (m + 1) * (len(self.dofs) - 1) / 2

    @property
    def chi_square(self) -> float:
        """Box's approximation, which fails unless rows are many for the variables."""
        m, g = self.whitener.shape[1], len(self.dofs)
        excess = (1 / self.dofs).sum() - 1 / self.dofs.sum()
        factor = 1 - excess * (2 * m**2 + 3 * m - 1) / (6 * (m + 1) * (g - 1))
        return float(max(self.statistic * factor, 0))

    @property
    def p_chi_square(self) -> float:
        return float(special.chdtrc(self.df, self.chi_square))

    @property
    def p_normal(self) -> float:
        """For normal groups, from the gamma distribution with M's first three cumulants.

        A log determinant is a sum of logs of chi-squares, and M is independent of the pooled one.
        """
        dofs = np.append(self.dofs, self.dofs.sum())[:, None]
        signs = np.append(np.ones(len(self.dofs)), -1)[:, None]
        halves = (dofs - np.arange(self.whitener.shape[1])) / 2
        mean = (signs * dofs * (np.log(dofs / 2) - special.digamma(halves))).sum()
        variance = (signs * dofs**2 * special.polygamma(1, halves)).sum()
        third = -(signs * dofs**3 * special.polygamma(2, halves)).sum()
        shape = 4 * variance**3 / third**2
        value = shape + (self.statistic - mean) * np.sqrt(shape / variance)
        return float(special.gammaincc(shape, max(value, 0)))

    def exceedances(self, residuals: Floats, rng: np.random.Generator, count: int) -> int:
        """How many of `count` random regroupings of the n × m whitened residuals reach M."""
        ends, found = np.cumsum(self.dofs + 1).astype(int)[:-1], 0
        for _ in range(count):
            groups = (g - g.mean(axis=0) for g in np.split(rng.permutation(residuals), ends))
            scatters = np.array([rows.T @ rows for rows in groups])
            found += _statistic(scatters, self.dofs) >= self.statistic
        return found


def _statistic(scatters: Floats, dofs: Floats) -> float:
    pooled = np.linalg.slogdet(scatters.sum(axis=0) / dofs.sum())[1]
    return float(dofs @ (pooled - np.linalg.slogdet(scatters / dofs[:, None, None])[1]))


def box_m(model: Hypothesis) -> BoxM | None:
    """None unless every group's covariance has an inverse."""
    moments = model.sample.moments
    if not moments.by_group or model.space.singular:
        return None
    space = model.leaving(model.nuisance.directions) if model.offset else model.space
    if moments.weights.min() - 1 < space.rank:
        return None
    whitener = space.whitener
    scatters = np.array([each.subset(slice(model.p)).among(whitener) for each in moments.by_group])
    roots = np.linalg.eigvalsh(scatters)
    if (roots[:, 0] <= NEGLIGIBLE * roots[:, -1]).any():
        return None
    return BoxM(_statistic(scatters, moments.weights - 1), moments.weights - 1, whitener)
