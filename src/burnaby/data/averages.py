"""Rows of means that were typed under a table with only their group's label."""

import numpy as np

from burnaby.core.arrays import Floats, places_by_code
from burnaby.core.tolerances import ROUNDING
from burnaby.data.extremes import spread_over
from burnaby.data.rows import Rows
from burnaby.errors import InputError, Option, listing

LAST_ROWS = 6  # of a group: its mean may be followed by an SD, a range and a count
FEWEST_ABOVE, FEWEST_COLUMNS = 5, 3
MOST_ROWS, MOST_COLUMNS = 20_000, 50  # no longer table is finished by hand
NEAR = 0.005  # SDs. A specimen is so near the mean of one column in 250, and seldom of three


def refuse_averages(rows: Rows) -> None:
    if len(rows) > MOST_ROWS:
        return
    values, found = rows.values[:, spread_over(rows.values.shape[1], MOST_COLUMNS)], list[int]()
    for _, places in places_by_code(rows.codes):
        members = places.tolist()
        last = range(max(len(members) - LAST_ROWS, FEWEST_ABOVE), len(members))
        found += [members[i] for i in last if _is_mean(values[members[i]], values[members[:i]])][:1]
    if numbers := sorted(int(rows.numbers[i]) for i in found):
        raise InputError(
            f"These rows hold the means of their group's rows above them: {listing(numbers)}.",
            "Delete them, with any other rows of statistics, or leave them out with ",
            Option("drop_rows"),
            ".",
        )


def _is_mean(row: Floats, above: Floats) -> bool:
    """A value that another row has, such as a count, may well equal its mean by chance."""
    counts = np.isfinite(above).sum(axis=0)
    means = np.nansum(above, axis=0) / np.maximum(counts, 1)
    sds = np.sqrt(np.nansum((above - means) ** 2, axis=0) / np.maximum(counts, 1))
    if (np.abs(row - means) > NEAR * sds + ROUNDING * np.abs(means)).any():
        return False
    is_new = np.isfinite(row) & (sds > 0) & ~(above == row).any(axis=0)
    return bool(is_new.sum() >= FEWEST_COLUMNS)
