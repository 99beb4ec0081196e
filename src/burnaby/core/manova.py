"""The classical companions of the test of dimensionality."""

import numpy as np

from burnaby.core.arrays import Floats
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


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment for the whole family. A NaN stays one, and does not count."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted
