"""The small tables that go with an analysis: directions to ignore, and costs."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from burnaby.errors import Cell, InputError, counted, listing
from burnaby.io import vocabulary
from burnaby.io.bad_cells import refusal
from burnaby.io.names import Header
from burnaby.io.numbers import Numbers
from burnaby.io.options import ReadOptions
from burnaby.io.sources import open_table
from burnaby.io.specimens import Chunks
from burnaby.io.survey import Survey
from burnaby.io.table import as_text

_DEFAULTS = ReadOptions()


def read_directions(table: object) -> pd.DataFrame:
    """Read one direction a row, under a header of measurement names. Label columns are dropped."""
    source = open_table(table, (), _DEFAULTS)
    rows, numbers = Chunks(source), Numbers(source.names, _DEFAULTS)
    columns = Survey(source, rows, numbers, source.data_columns).columns
    positions = [
        j
        for j, column in columns.items()
        if column.name
        and column.n_numbers >= max(column.n_words, 1)
        and not vocabulary.names_specimens(column.name)
    ]
    if not positions:
        raise InputError(
            "The directions have no numeric columns.", "Give one for each measurement."
        )
    Header(source.names).require_distinct_names(positions)
    remedy = "Write 0 if the measurement plays no part in it."
    return _filled(rows, numbers, positions, lambda i: f"Direction {i + 1}", remedy)


def read_costs(table: object, groups: Sequence[str]) -> pd.DataFrame:
    """Read a row for each true group, which its first column names, and a column for each call."""
    source = open_table(table, (), _DEFAULTS)
    rows, header = Chunks(source), Header(source.names)
    texts = [
        [cell.strip() for chunk in rows for cell in as_text(chunk.columns[j]).to_pylist()]
        for j in range(len(source.names))
    ]
    first, *rest = [j for j, cells in enumerate(texts) if any(cells) or source.names[j]]
    positions = [j for j in rest if source.names[j]]
    layout = (
        "Put the true groups in the first column, and the cost of each call in a column headed "
        f"by its group: {listing(groups, 30)}."
    )
    if not positions or len(positions) < len(texts[first]):
        raise InputError(
            f"The costs have {counted(len(texts[first]), 'row')}, and "
            f"{counted(len(positions), 'named column')} after the first.",
            layout,
        )
    header.require_distinct_names(positions)
    names, numbers = texts[first], Numbers(source.names, _DEFAULTS)
    try:
        costs = _filled(rows, numbers, positions, lambda i: f"Group {names[i]!r}", "")
    except InputError as error:  # the usual remedies are for measurements
        remedy = f"{layout} Every cost is a number, with 0 for none."
        raise InputError(f"In the costs: {error.cause}", remedy, cell=error.cell) from None
    return costs.set_axis(names)


def _filled(
    rows: Chunks, numbers: Numbers, positions: list[int], name: Callable[[int], str], remedy: str
) -> pd.DataFrame:
    """Columns that must have a number in every row."""
    names = rows.table.names
    numbers.settle_decimal(rows.first, positions)
    values = np.vstack([numbers.convert(chunk, positions)[0] for chunk in rows])
    if np.isinf(values).any():
        raise refusal(names, numbers, rows, positions, ())
    if np.isnan(values).any():
        i, k = np.argwhere(np.isnan(values))[0].tolist()
        row = np.concatenate([chunk.rows for chunk in rows])[i]
        cell = Cell(int(row), names[positions[k]])
        raise InputError(f"{name(i)} has no value in column {cell.column!r}.", remedy, cell=cell)
    return pd.DataFrame(values, columns=[names[j] for j in positions])
