"""What every source of cells provides: a header, and rows in Arrow chunks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

CHUNK_CELLS = 2_000_000

# Case matters: "Na" and "ND" are real labels.
MISSING = frozenset(
    {"", "?", ".", "-", "−", "–", "—", "NA", "<NA>", "N/A", "n/a", "NaN", "nan", "n.d.", "N.D."}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
    | {"#NV", "#WERT!", "#ZAHL!", "#BEZUG!"}
)


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows. Text has the type `pa.string()`; typed sources keep their other types."""

    columns: list[pa.Array]
    rows: NDArray[np.int64]
    fraction: float  # of the table read so far; exactly 1 in the last chunk only

    def without_blank_rows(self) -> "Chunk":
        """Drop the rows in which every cell is empty text."""
        blank = np.ones(len(self.rows), dtype=bool)
        for column in self.columns:
            if not is_text(column) or not blank.any():
                return self
            blank &= flags(pc.equal(pc.utf8_trim_whitespace(column), ""))
        keep = pa.array(~blank)
        columns = [column.filter(keep) for column in self.columns]
        return Chunk(columns, self.rows[~blank], self.fraction)


@dataclass(frozen=True)
class RawTable:
    """An opened source. Each call of `chunks` starts again from the first row."""

    names: list[str]  # "" where a column has no name
    chunks: Callable[[], Iterator[Chunk]]
    has_row_names: bool = False  # in the first column
    notices: tuple[str, ...] = ()


def chunk_rows(n_columns: int) -> int:
    return max(1, CHUNK_CELLS // max(1, n_columns))


def uniform(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Make one array of a column, with a single type for Arrow's several kinds of text."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    kind = column.type
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(column.indices, uniform(column.dictionary))
    if kind in (pa.large_string(), pa.string_view(), pa.null()):
        return column.cast(pa.string())
    return column


def decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def spell(cell: object, mark: str | None = None) -> str:
    """Write a cell of a mixed column as text, a number exactly and with the decimal `mark`."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", mark or ".")
    return str(cell)


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type))


def flags(mask: pa.Array) -> NDArray[np.bool_]:
    """Convert an Arrow mask, reading null as false."""
    return np.asarray(mask.fill_null(False), dtype=bool)


def as_text(column: pa.Array) -> pa.Array:
    """Spell any column as text without outer spaces, with "" for null."""
    try:
        text = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        text = pa.array([x if x is None else str(x) for x in column.to_pylist()], pa.string())
    return pc.utf8_trim_whitespace(text).fill_null("")
