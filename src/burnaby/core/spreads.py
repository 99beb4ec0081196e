"""F tests that let each group have its own spread (Welch 1947; Box 1954).

A sum of squares is divided by what it would be under the hypothesis, which weighs each group's
spread as the statistic does. Numerator and denominator each get Satterthwaite's degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints, squared_norms
from burnaby.core.sample import Sample, Stratum
from burnaby.core.tolerances import SLACK, TINY
from burnaby.core.wilks import f_tail

LEAST_DOF = 0.9  # a stratum with less, such as a single specimen, borrows the pooled spread


@dataclass(frozen=True)
class FTest:
    expected: Floats  # the sum of squares under the hypothesis
    f: Floats
    df1: Floats
    df2: Floats

    @property
    def p(self) -> Floats:
        return f_tail(self.f, self.df1, self.df2)

    @staticmethod
    def of(squares: Floats, expected: Floats, spread: Floats, error: Floats) -> FTest:
        """`spread` is half the variance of `squares`, and `error` half that of `expected`."""
        expected = np.maximum(expected, TINY**0.5)
        df1, df2 = (expected**2 / np.maximum(each, TINY) for each in (spread, error))
        return FTest(expected, squares / expected, np.maximum(df1, 1), np.maximum(df2, 1))


@dataclass(frozen=True)
class Spreads:
    """Unbiased estimates of tr(Σᵢ) and tr(ΣᵢΣⱼ), for each stratum's covariance Σᵢ."""

    traces: Floats  # strata
    products: Floats  # strata × strata
    dofs: Floats

    @staticmethod
    def of(scatters: Floats, dofs: Floats, is_whitened: bool) -> Spreads:
        """From a stack of residual scatters, which sum to I if `is_whitened`."""
        is_thin = dofs < LEAST_DOF
        scatters = np.where(is_thin[:, None, None], scatters.sum(axis=0), scatters)
        dofs = np.where(is_thin, dofs.sum(), dofs)
        flat = scatters.reshape(len(dofs), -1)
        traces, products = np.trace(scatters, axis1=1, axis2=2) / dofs, flat @ flat.T
        # A row's product with itself says nothing of the covariance's square.
        squares = (products.diagonal() - dofs * traces**2) / np.maximum(dofs - 1, SLACK)
        products /= np.outer(dofs, dofs)
        others = np.maximum(traces.sum() - traces, TINY)
        typical = (products.sum(axis=1) - products.diagonal()) / others
        squares = np.where(dofs > 2 * LEAST_DOF, squares / (dofs + 2), typical * traces)
        spherical = traces**2 / scatters.shape[1] * dofs / (dofs + 2)
        np.fill_diagonal(products, np.maximum(squares, spherical))
        if not is_whitened:
            return Spreads(traces, products, dofs)
        # Whitening shrinks the rows that it was fitted to, each by 1 less its leverage.
        stretch = 1 / np.maximum(1 - traces, 1 / dofs.sum())
        return Spreads(traces * stretch, products * np.outer(stretch, stretch) ** 2, dofs)

    def test(self, squares: Floats, weights: Floats, cross: Floats | None = None) -> FTest:
        """`weights` and `cross` are as from `stratum_weights`; one contrast needs no `cross`."""
        if cross is None:
            spread = ((weights @ self.products) * weights).sum(axis=-1)
        else:
            spread = (cross * self.products).sum()
        error = weights**2 @ (self.products.diagonal() / self.dofs)
        return FTest.of(squares, weights @ self.traces, spread, error)


def stratum_weights(projector: Floats, sizes: list[int]) -> tuple[Floats, Floats]:
    """The trace of each diagonal block of a hypothesis's projector, and each block's squares."""
    starts = np.cumsum([0, *sizes[:-1]])
    squares = np.add.reduceat(np.add.reduceat(projector**2, starts), starts, axis=1)
    return np.add.reduceat(projector.diagonal(), starts), squares


@dataclass(frozen=True)
class Variances:
    """Each stratum's own variance of each of some variables."""

    designs: list[Floats]  # as in `Stratum`
    values: Floats  # strata × variables
    dofs: Floats  # the same shape

    @staticmethod
    def of(strata: list[Stratum], squares: Floats, pooled: Floats, dof: float) -> Variances:
        """From each stratum's sums of squares. `pooled` is the variance, on `dof`, of them all."""
        dofs: Floats = np.array([[stratum.dof] for stratum in strata])
        is_thin = dofs < LEAST_DOF
        dofs = np.broadcast_to(np.where(is_thin, dof, dofs), squares.shape)
        values = np.where(is_thin, pooled, squares / dofs)
        return Variances([stratum.design for stratum in strata], values, dofs)

    def subset(self, columns: Ints) -> Variances:
        return Variances(self.designs, self.values[:, columns], self.dofs[:, columns])

    def _shares(self, weights: Floats, family: int) -> tuple[Floats, Floats]:
        """The variance that `weights` give, and the strata's as the degrees of freedom take them.

        The largest F of a `family` of tests tends to be one whose small stratum came out too narrow
        by chance, which also overstates its degrees of freedom. So those are found with each
        variance at the upper limit that one test in so many would need.
        """
        doubted = self.values
        if family > 1:
            dofs, places = np.unique(self.dofs, return_inverse=True)
            doubted = doubted * (dofs / special.chdtri(dofs, 1 - 0.5 / family))[places].reshape(
                doubted.shape
            )
        return weights @ self.values, doubted / np.maximum(doubted.max(axis=0), TINY)

    def test(self, mixture: Floats, squares: Floats, family: int = 1) -> FTest:
        """Of the sums of `squares` of some orthonormal combinations of the design's columns."""
        rows = np.vstack(self.designs) @ mixture.T
        weights, cross = stratum_weights(rows @ rows.T, [len(each) for each in self.designs])
        expected, shares = self._shares(weights, family)
        total, spread = weights @ shares, ((cross @ shares) * shares).sum(axis=0)
        squares = np.divide(squares * total, expected, np.zeros(len(total)), where=expected > 0)
        return FTest.of(squares, total, spread, weights**2 @ (shares**2 / self.dofs))

    def errors(self, combinations: Floats, family: int = 1) -> tuple[Floats, Floats]:
        """The standard error of each combination on each variable, and its degrees of freedom."""
        weights = np.column_stack([squared_norms(combinations @ each.T) for each in self.designs])
        variances, shares = self._shares(weights, family)
        error = np.maximum(weights**2 @ (shares**2 / self.dofs), TINY)
        return np.sqrt(variances), np.maximum((weights @ shares) ** 2 / error, 1)


def each_variable(sample: Sample, columns: Ints) -> FTest | None:
    """One-way tests of some variables. For two groups they are Welch's t tests."""
    moments = sample.moments
    if not (strata := sample.strata(np.zeros((moments.means.shape[1], 0)))):
        return None
    squares = np.array([stratum.scatter.diagonal()[columns] for stratum in strata])
    pooled, between = moments.variances[columns], sample.hypothesis_squares(columns)
    return Variances.of(strata, squares, pooled, moments.dof).test(sample.contrasts, between)
