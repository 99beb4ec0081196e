"""Turn a table whose specimens are in columns. It is held in memory, as text."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.errors import InputError, Message, Option
from burnaby.io.layouts import find_heading
from burnaby.io.names import HEAD_ROWS
from burnaby.io.table import Chunk, RawTable, as_text, check_width, chunk_rows, spans

MOST_CELLS = 50_000_000

_FEWEST_HEAD_ROWS = 5
_NOTICE = "Read each column as a specimen, so a row number in a message counts the columns."


def transposed(table: RawTable, wanted: Sequence[str], mark: str | None) -> RawTable:
    """Make a row of each column, with its name as the first cell."""
    rows = _rows(table, mark)
    width = len(rows[0])
    head = [
        row.to_pylist() for row in rows[: min(HEAD_ROWS, _FEWEST_HEAD_ROWS + chunk_rows(width))]
    ]
    heading = find_heading(head, range(1, len(head) + 1), wanted)

    def chunks() -> Iterator[Chunk]:
        for span, numbers, fraction in spans(len(rows), width, heading.end):
            n = len(numbers)
            cells = pa.concat_arrays(rows[span]).take(np.arange(n * width).reshape(n, -1).T.ravel())
            columns = [cells.slice(j * n, n) for j in range(width)]
            yield Chunk(columns, numbers, fraction).without_blank_rows()

    notices = [*table.notices, _NOTICE, *heading.notices]
    if any(map(any, head[table.data_columns.start : heading.start])):
        notices.append(f"Passed over all that is left of column {heading.start + 1}, the names.")
    return RawTable(heading.names, chunks, not heading.names[0], notices)


def _rows(table: RawTable, mark: str | None) -> list[pa.Array]:
    if not table.names:
        raise InputError("The table is empty.", "It needs a column for each specimen.")
    parts = [[pa.array([name], pa.string())] for name in table.names]
    width = 1
    for chunk in map(Chunk.without_blank_rows, table.chunks()):
        width += len(chunk.rows)
        check_width(width - 1, "rows to become columns")
        if width * len(parts) > MOST_CELLS:
            cause = Message(Option("transpose"), f" is limited to {MOST_CELLS:,} cells.")
            raise InputError(cause, "Save the table with a row for each specimen.")
        for part, column in zip(parts, chunk.columns, strict=True):
            text = as_text(column)
            if mark and (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
                text = pc.replace_substring(text, ".", mark)
            part.append(text)
    return [pa.concat_arrays(part) for part in parts]
