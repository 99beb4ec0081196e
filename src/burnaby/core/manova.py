"""The classical companions of the test of dimensionality."""

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats
from burnaby.core.fit import Fit
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.wilks import Roots, f_tail


def manova(roots: Roots) -> dict[str, list[float]]:
    """Each statistic, with its F, degrees of freedom and p. Roy's F is an upper bound."""
    f, s, most, n2 = roots.values, len(roots.values), max(roots.m, roots.n1), roots.n2
    pillai, spare = float((f / (1 + f)).sum()), n2 - roots.m
    rao, rao_df = roots.rao_f()
    # Each F is a ratio of sums of squares, times df2/df1.
    ratios = {
        "Pillai": (pillai, pillai / (1 / (1 + f)).sum(), s * most, s * (spare + s)),
        "Wilks": (np.exp(-roots.tails[0]), rao[0] * s * most / rao_df[0], s * most, rao_df[0]),
        "Hotelling-Lawley": (f.sum(), f.sum() / s, s * most, s * (spare - 1) + 2),
        "Roy": (f[0], f[0], most, n2 - most + roots.n1),
    }
    table = {}
    for name, (statistic, ratio, df1, df2) in ratios.items():
        value = ratio * df2 / df1 if df2 > 0 else np.nan
        table[name] = [statistic, value, df1, df2, float(f_tail(value, df1, df2))]
    return table


def box_m(fit: Fit) -> tuple[float, float, float] | None:
    """Chi-square, df and p for equal covariances, in what the nuisance leaves.

    None unless every group's own covariance has an inverse there.
    """
    moments, space = fit.moments, fit.rule.space
    dof, m, whitener = moments.weights - 1, space.rank, space.whitener
    if not moments.by_group or space.singular or dof.min() < m:
        return None
    statistic = -moments.dof * m * np.log(moments.dof)  # the pooled scatter is I
    for own, n in zip(moments.by_group, dof, strict=True):
        roots = np.linalg.eigvalsh(own.subset(slice(len(whitener))).among(whitener))
        if roots[0] <= 1e-10 * roots[-1]:
            return None
        statistic -= n * np.log(roots / n).sum()
    g = len(dof)
    excess = ((1 / dof).sum() - 1 / moments.dof) * (2 * m**2 + 3 * m - 1) / (6 * (m + 1) * (g - 1))
    chi_square, df = max(statistic * (1 - excess), 0), m * (m + 1) * (g - 1) / 2
    return float(chi_square), df, float(special.chdtrc(df, chi_square))


def shared_slopes(model: Hypothesis) -> Roots | None:
    """Roots to test that the groups have equal slopes on the covariates and growth scores."""
    if not len(model.fit.nuisance.estimated) or not model.fit.moments.by_group:
        return None
    (regressors, residuals), rows = model.design(), []
    for own in model.fit.moments.by_group:
        cross = own.times(regressors)
        squares, vectors = np.linalg.eigh(regressors.T @ cross)
        real = squares > 1e-9
        rows.append((vectors[:, real] / np.sqrt(squares[real])).T @ cross.T @ residuals)
    m, n1 = residuals.shape[1], sum(map(len, rows)) - regressors.shape[1]
    if n1 < 1 or model.n2 - n1 < m:
        return None
    shares = np.linalg.svd(np.vstack(rows), compute_uv=False)[: min(m, n1)] ** 2
    return Roots(shares / np.maximum(1 - shares, 1e-15), m, n1, model.n2 - n1)


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment for the whole family. A NaN stays one, and does not count."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted
