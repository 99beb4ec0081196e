"""Values so far from the rest of their column that they must be codes or slips."""

import numpy as np

from burnaby.data.rows import Rows
from burnaby.errors import Cell, InputError, Option

SUSPECT = 10  # times the range of the other values
ABSURD = 1_000  # from here, rounding error would swamp the other rows
FEWEST_VALUES = 10


def wild_value(rows: Rows) -> list[str]:
    """A notice of the wildest value, or nothing. One that would wreck the fit is an error."""
    values, worst = rows.measurements(), (float(SUSPECT), -1, -1)
    low, high = values.min(axis=0), values.max(axis=0)
    inner = (values > low) & (values < high)
    below = values.min(axis=0, where=inner, initial=np.inf)
    above = values.max(axis=0, where=inner, initial=-np.inf)
    for j in np.flatnonzero((above > below) & (high - low > SUSPECT * (above - below))):
        if len(np.unique(values[:, j])) >= FEWEST_VALUES:
            gaps = np.array([below[j] - low[j], high[j] - above[j]]) / (above[j] - below[j])
            end = values[:, j].argmax() if gaps.argmax() else values[:, j].argmin()
            worst = max(worst, (float(gaps.max()), int(end), int(j)))
    gap, row, column = worst
    if row < 0:
        return []
    value = float(rows.values[row, column])
    cell = Cell(int(rows.numbers[row]), rows.layout.columns[column])
    error = InputError(
        f"Row {cell.row}, column {cell.column} is {value:.15g}, which is {gap:,.0f} times the "
        "range of the other values away from them.",
        "If it is a code, give ",
        Option("missing", value),
        ". Otherwise correct it, take logs, or leave out the column.",
        cell=cell,
    )
    if gap > ABSURD:
        raise error
    return [error.message]
