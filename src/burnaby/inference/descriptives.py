"""The table that a description needs: each character in each group, in the user's units."""

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.totals import Totals, by_group, quantiles
from burnaby.data.dataset import Dataset
from burnaby.data.rows import Rows
from burnaby.model.fitting import Fit


def characters(rows: Rows) -> Floats:
    """As they were given, except that landmarks mean nothing until they are aligned."""
    return rows.measurements() if rows.transform.alignment else rows.values


def totals_of(rows: Rows) -> Totals:
    return Totals.of(characters(rows), rows.codes, len(rows.layout.labels))


def descriptives(fit: Fit, dataset: Dataset, totals: Totals | None = None) -> pd.DataFrame:
    """With nothing ignored, and on the values that are present.

    A long file's `totals` make all exact but the percentiles, which are of the rows that are held.
    """
    rows, layout, columns = dataset.rows, fit.summary.layout, np.flatnonzero(fit.has_moments)
    assert totals or dataset.is_whole, "a sample must not pass for the whole"
    totals = totals or totals_of(rows)
    tails = np.full((2, *totals.n.shape), np.nan)
    for group, cells in by_group(characters(rows), rows.codes):
        tails[:, group] = quantiles(cells, np.array([0.05, 0.95]))
    found = {"n": totals.n.astype(int), "mean": totals.means, "sd": totals.sds}
    found |= {"min": totals.least, "p5": tails[0], "p95": tails[1], "max": totals.most}
    levels = [[layout.columns[j] for j in columns], layout.labels.tolist()]
    index = pd.MultiIndex.from_product(levels, names=["variable", "group"])
    return pd.DataFrame({name: each.T[columns].ravel() for name, each in found.items()}, index)
