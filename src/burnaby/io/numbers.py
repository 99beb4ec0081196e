"""The one place where cells become numbers."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.compute import match_substring_regex as matches

from burnaby.core.arrays import Floats, Ints
from burnaby.errors import InputError, Message, Option
from burnaby.io.options import ReadOptions
from burnaby.io.table import MISSING, Chunk, as_text, cell_error, flags, is_text, text_at

_SLAB_CELLS = 100_000
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " '’\xa0\u202f"
_THOUSANDS_OR_DECIMAL = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_DATE_OR_TIME = r"^(\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d)"
_STATE_THE_MARK = Message(
    Message("Give ", Option("decimal", ","), " if the comma is a decimal mark, "),
    Message("or ", Option("decimal", "."), " if it separates thousands."),
)


def _pattern(mark: str, grouped: bool) -> str:
    """Match a number with this decimal mark, and with thousands separators if `grouped`."""
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_SPACERS}]\d{{3}})+)" if grouped else r"\d+"
    return rf"^[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"


_ANY_NUMBER = f"{_pattern('.', True)}|{_pattern(',', True)}"


def holds_numbers(column: pa.Array) -> bool:
    """Say whether the column's type is numeric."""
    kinds = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal
    return any(is_kind(column.type) for is_kind in kinds)


def numeric_codes(codes: Sequence[object]) -> list[float]:
    """Return those of the user's codes that are numbers, so that "0" also matches 0.0."""
    text = _tidy(pa.array([str(code).replace(",", ".") for code in codes], pa.string()))
    return list(text.filter(matches(text, _pattern(".", False))).cast(pa.float64()).to_pylist())


class Numbers:
    """Parses the columns of one table, all with the same decimal mark."""

    def __init__(self, names: Sequence[str], options: ReadOptions) -> None:
        self._names = names
        self._mark = options.decimal or "."
        self._stated = options.decimal is not None
        self._words = pa.array(
            sorted(MISSING | {str(code).strip() for code in options.cells.missing})
        )
        self._codes = np.array(numeric_codes(options.cells.missing))

    def census(self, chunk: Chunk, positions: Sequence[int]) -> tuple[Ints, Ints]:
        """Count in each column the numbers, with either decimal mark, and the other entries."""
        numbers, others = np.zeros((2, len(positions)), dtype=np.int64)
        for span, cells in _slabs(chunk, positions):
            if is_text(cells) and all(self._plain(cells, mark) is None for mark in ".,"):
                cells = self._blank_missing(_tidy(cells))
                numeric = flags(matches(cells, _ANY_NUMBER))
                present = flags(cells.is_valid())
            else:
                cells = self._blank_missing(cells) if is_text(cells) else cells
                present = ~flags(cells.is_null(nan_is_null=True))
                numeric = present & (is_text(cells) or holds_numbers(cells))
            numbers[span] = numeric.reshape(-1, len(chunk.rows)).sum(axis=1)
            others[span] = (present & ~numeric).reshape(-1, len(chunk.rows)).sum(axis=1)
        return numbers, others

    def settle_decimal(self, chunk: Chunk, positions: Sequence[int]) -> None:
        """Adopt the commoner decimal mark of these columns, unless the user has stated one."""
        slabs = [(span, cells) for span, cells in _slabs(chunk, positions) if is_text(cells)]
        if self._stated or not any(_contains(cells, b",") for _, cells in slabs):
            return
        points = commas = 0
        ambiguous: list[tuple[int, int]] = []
        for span, cells in slabs:
            text = self._blank_missing(_tidy(cells))
            point, comma = (flags(matches(text, _pattern(mark, False))) for mark in ".,")
            unsure = flags(matches(text, _THOUSANDS_OR_DECIMAL))
            points += int((point & ~comma).sum())
            commas += int((comma & ~point & ~unsure).sum())
            if unsure.any():
                j, i = divmod(int(unsure.argmax()), len(chunk.rows))
                ambiguous.append((i, positions[span.start + j]))
        if ambiguous and not points and not commas:
            raise cell_error(self._names, chunk, *ambiguous[0], "is ambiguous.", _STATE_THE_MARK)
        self._mark = "," if commas > points else "."

    def convert(self, chunk: Chunk, positions: Sequence[int]) -> Floats:
        """Return rows × columns, NaN where missing and infinite where unreadable."""
        values = np.empty((len(positions), len(chunk.rows)))
        for span, cells in _slabs(chunk, positions):
            values[span] = self._convert(cells).reshape(-1, len(chunk.rows))
        return values.T

    def parse(self, chunk: Chunk, positions: Sequence[int], remedy: str) -> Floats:
        """Convert, and refuse what is unreadable. `remedy` is offered for a column of text."""
        values = self.convert(chunk, positions)
        faults = np.isinf(values)
        if faults.any():
            i = int(faults.any(axis=1).argmax())
            raise self._refusal(chunk, i, positions, values[i], remedy)
        return values

    def _convert(self, cells: pa.Array) -> Floats:
        if holds_numbers(cells) or pa.types.is_boolean(cells.type):
            values = _floats(cells)
        else:
            values = self._from_text(cells if is_text(cells) else as_text(cells))
        if not self._codes.size:
            return values
        codes = self._codes.astype(np.float32) if cells.type == pa.float32() else self._codes
        return np.where(np.isin(values, codes), np.nan, values)

    def _from_text(self, text: pa.Array) -> Floats:
        if (plain := self._plain(text, self._mark)) is not None:
            return plain
        text = self._blank_missing(_tidy(text))
        text = pc.if_else(matches(text, _pattern(self._mark, self._stated)), text, "inf")
        if self._stated:
            text = pc.replace_substring_regex(text, f"[{_OTHER_MARK[self._mark]}{_SPACERS}]", "")
        return _floats(_with_points(text))

    def _plain(self, text: pa.Array, mark: str) -> Floats | None:
        """Convert text that needs no tidying, which is several times quicker."""
        text = self._blank_missing(text)
        if mark == ",":
            if _contains(text, b"."):
                return None
            text = _with_points(text)
        try:
            _floats(text[:50])  # Arrow is slow to fail on a long column of words
            return _floats(text)
        except pa.ArrowInvalid:
            return None

    def _blank_missing(self, text: pa.Array) -> pa.Array:
        missing = pc.is_in(text, self._words)
        return pc.if_else(missing, None, text) if missing.true_count else text

    def _refusal(
        self, chunk: Chunk, i: int, positions: Sequence[int], row: Floats, remedy: str
    ) -> InputError:
        faulty = [positions[k] for k in np.flatnonzero(np.isinf(row)).tolist()]
        error = partial(cell_error, self._names, chunk, i, faulty[0])
        text = text_at(chunk, i, faulty[0])
        tidy = _tidy(pa.array([text]))
        if matches(tidy, _pattern(self._mark, self._stated)).true_count:
            return error("is infinite.", "Correct it, or leave the cell empty.")
        if matches(tidy, _ANY_NUMBER).true_count:
            cause = f"does not fit the decimal mark {self._mark!r} used for this table."
            remedy = Message("Use one mark throughout, or state it with ", Option("decimal"))
            return error(cause, remedy, " if there are thousands separators.")
        if text == self._names[faulty[0]]:
            return error("repeats the header.", "Delete that row.")
        if not self.census(chunk, faulty[:1])[0][0] and len(chunk.rows) > 1:
            return error("is not a number, nor is the rest of the column.", remedy)
        if matches(tidy, _DATE_OR_TIME).true_count:
            cause = "is a date or a time. A spreadsheet can make one of an entry such as 3.5."
            return error(cause, "Format the cell as a number and type the measurement again.")
        if i == 0 and len(faulty) > 1 and not np.isfinite(row).any():
            remedy = "If it is a row of units, delete it or move the units into the header."
            return error("is not a number, nor is any measurement in that row.", remedy)
        advice = "Correct it, or give ", Option("missing", text), " if it marks a missing value."
        return error("is not a number.", *advice, Message(" ", remedy) if remedy else "")


def _slabs(chunk: Chunk, positions: Sequence[int]) -> Iterator[tuple[slice, pa.Array]]:
    """Join neighbouring columns of one type end to end, so that wide tables take few calls."""
    most = max(1, _SLAB_CELLS // len(chunk.rows))
    start = 0
    for _, run in itertools.groupby((chunk.columns[j] for j in positions), lambda c: c.type):
        while slab := list(itertools.islice(run, most)):
            cells = pa.concat_arrays(slab) if len(slab) > 1 else slab[0]
            yield slice(start, start + len(slab)), cells
            start += len(slab)


def _tidy(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(text)
    if pc.string_is_ascii(text).false_count:
        text = pc.replace_substring_regex(text, "[−–‐‑]", "-")
    return text


def _contains(text: pa.Array, mark: bytes) -> bool:
    """Search the column's bytes at once. A slice may answer for its neighbours too."""
    data = text.buffers()[2]
    return data is not None and mark in data.to_pybytes()


def _with_points(text: pa.Array) -> pa.Array:
    """Turn commas into points in the column's bytes, which is quicker than cell by cell."""
    validity, offsets, data = text.buffers()
    data = pa.py_buffer(b"" if data is None else data.to_pybytes().replace(b",", b"."))
    buffers = [validity, offsets, data]
    return pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset)


def _floats(cells: pa.Array) -> Floats:
    return np.asarray(cells.cast(pa.float64(), safe=False), dtype=np.float64)
