"""The one place where cells become numbers."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.compute import match_substring_regex as matches

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.errors import Message, Option, listing
from burnaby.io.names import fold
from burnaby.io.options import ReadOptions
from burnaby.io.table import MISSING, Chunk, as_text, cell_error, flags, is_text, text_at

_SLAB_CELLS = 100_000
_CELLS_TRIED = 200
_NO_NUMBER = MISSING | {"na", "Na", "n.a.", "N.A.", "null", "NULL"}  # which may be real as labels
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " '’\xa0\u202f"
_THOUSANDS_OR_DECIMAL = r"^[+-]?[1-9]\d{0,2},\d{3}$"
# An amount below a limit, which the cell may state.
_BELOW = r"^(?i:[<≤].*|b\.?d\.?l?\.?|b\.?l\.?[dq]\.?|lod|loq|below (lod|loq|detection.*))$"
SHARE_OF_LIMIT = 0.65  # the usual stand-in, which distorts covariances least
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
        self._names, self.rules = names, options.cells
        self.mark, self._stated = options.decimal or ".", options.decimal is not None
        low = {code.strip() for code in self.rules.below_limit}
        self._words = pa.array(sorted((_NO_NUMBER | {*map(str.strip, self.rules.missing)}) - low))
        self._codes = np.array(numeric_codes(self.rules.missing))
        self._low_words, self._low_codes = (
            pa.array(low, pa.string()),
            np.array(numeric_codes([*low])),
        )
        self.n_below_limit, self.n_texts = Counter[str](), Counter[str]()  # by column, in this pass

    def is_number(self, text: str, in_this_table: bool = False) -> bool:
        pattern = _pattern(self.mark, self._stated) if in_this_table else _ANY_NUMBER
        return bool(matches(_tidy(pa.array([text])), pattern).true_count)

    def census(self, chunk: Chunk, positions: Sequence[int]) -> tuple[Ints, Ints]:
        """Count in each column the numbers, with either decimal mark, and the other entries."""
        numbers, others = np.zeros((2, len(positions)), dtype=np.int64)
        for span, cells in _slabs(chunk, positions):
            if is_text(cells) and all(self._plain(cells, mark) is None for mark in ".,"):
                cells = self._blank_missing(_tidy(cells))
                numeric = flags(matches(cells, _ANY_NUMBER)) | self._is_below(cells)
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
            text = pc.utf8_ltrim(self._blank_missing(_tidy(cells)), "<≤ ")
            point, comma = (flags(matches(text, _pattern(mark, False))) for mark in ".,")
            unsure = flags(matches(text, _THOUSANDS_OR_DECIMAL))
            points += int((point & ~comma).sum())
            commas += int((comma & ~point & ~unsure).sum())
            if unsure.any():
                j, i = divmod(int(unsure.argmax()), len(chunk.rows))
                ambiguous.append((i, positions[span.start + j]))
        if ambiguous and not points and not commas:
            raise cell_error(self._names, chunk, *ambiguous[0], "is ambiguous.", _STATE_THE_MARK)
        self.mark = "," if commas > points else "."

    def convert(self, chunk: Chunk, positions: Sequence[int]) -> tuple[Floats, Mask]:
        """Return rows × columns, NaN where missing and infinite where unreadable.

        Also which cells are below a detection limit. Each holds the limit stated, or NaN.
        """
        values = np.empty((len(positions), len(chunk.rows)))
        below = np.zeros(values.shape, dtype=bool)
        for span, cells in _slabs(chunk, positions):
            found, is_below = self._convert(cells)
            values[span] = found.reshape(-1, len(chunk.rows))
            if is_below is not None:
                below[span] = is_below.reshape(-1, len(chunk.rows))
        for k, j in enumerate(positions if self.rules.states else ()):
            if states := self.rules.states.get(self._names[j]):
                for i in np.flatnonzero(np.isinf(values[k])).tolist():
                    values[k, i] = states.get(fold(text_at(chunk, i, j)), np.inf)
        return values.T, below.T

    def parse(self, chunk: Chunk, positions: Sequence[int], is_reference: bool) -> Floats | None:
        """Apply the rules for limits and text too. None if some cell is still unreadable."""
        values, below = self.convert(chunk, positions)
        names = [self._names[j] for j in positions]
        if (is_bad := np.isinf(values)).any():
            for i, k in np.argwhere(is_bad).tolist():
                text = text_at(chunk, i, positions[k])
                is_misspelt = self.is_number(text) and not self.is_number(text, in_this_table=True)
                if is_misspelt or not self.rules.text_as_missing:
                    return None
                self.n_texts[names[k]] += 1
            values[is_bad] = np.nan
        if is_reference and (self.rules.below_limit or below.any()):
            least = values.min(axis=0, where=values > 0, initial=np.inf).tolist()
            limits = {name: x for name, x in zip(names, least, strict=True) if np.isfinite(x)}
            self.rules = replace(self.rules, limits=limits | self.rules.limits)
        for k in np.flatnonzero(below.any(axis=0)).tolist():
            column, unstated = values[:, k], below[:, k] & np.isnan(values[:, k])
            if unstated.any() and names[k] not in self.rules.limits:
                fault, i = "is below a detection limit that is not known.", int(unstated.argmax())
                raise cell_error(
                    self._names, chunk, i, positions[k], fault, "State it, as in <0.06."
                )
            column[unstated] = self.rules.limits.get(names[k], np.nan)
            column[below[:, k]] *= SHARE_OF_LIMIT
            self.n_below_limit[names[k]] += int(below[:, k].sum())
        return values

    def notices(self) -> list[str]:
        notices = []
        if counts := listing(f"{name} {n:,}" for name, n in self.n_below_limit.items()):
            notices.append(
                f"Cells below a detection limit were read as {SHARE_OF_LIMIT} of that limit or, "
                f"where none is stated, of the reference's least positive value: {counts}."
            )
        if counts := listing(f"{name} {n:,}" for name, n in self.n_texts.items()):
            notices.append(f"Cells of text were read as gaps: {counts}.")
        return notices

    def _is_below(self, text: pa.Array) -> Mask:
        return flags(matches(text, _BELOW)) | flags(pc.is_in(text, self._low_words))

    def _convert(self, cells: pa.Array) -> tuple[Floats, Mask | None]:
        below = None
        if holds_numbers(cells) or pa.types.is_boolean(cells.type):
            values = _floats(cells)
        elif is_text(cells) and (plain := self._plain(cells, self.mark)) is not None:
            values = plain
        else:
            text = self._blank_missing(_tidy(as_text(cells)))
            below = self._is_below(text)
            values = self._from_text(pc.replace_substring_regex(text, r"^[<≤]=?\s*", ""))
            values = np.where(below & ~(np.isfinite(values) & (values > 0)), np.nan, values)
        kind = np.float32 if cells.type == pa.float32() else np.float64
        if self._codes.size:
            values = np.where(np.isin(values, self._codes.astype(kind)), np.nan, values)
        if self._low_codes.size:
            is_coded = np.isin(values, self._low_codes.astype(kind))
            values, below = (
                np.where(is_coded, np.nan, values),
                is_coded | (False if below is None else below),
            )
        return values, below

    def _from_text(self, text: pa.Array) -> Floats:
        text = pc.if_else(matches(text, _pattern(self.mark, self._stated)), text, "inf")
        if self._stated:
            text = pc.replace_substring_regex(text, f"[{_OTHER_MARK[self.mark]}{_SPACERS}]", "")
        return _floats(_with_points(text))

    def _plain(self, text: pa.Array, mark: str) -> Floats | None:
        """Convert text that needs no tidying, which is several times quicker."""
        if mark == "." and (whole := _cast(text)) is not None:
            return whole
        text = self._blank_missing(text)
        if mark == ",":
            return None if _contains(text, b".") else _cast(_with_points(text))
        return _cast(text)

    def _blank_missing(self, text: pa.Array) -> pa.Array:
        missing = pc.is_in(text, self._words)
        return pc.if_else(missing, None, text) if missing.true_count else text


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


def _cast(text: pa.Array) -> Floats | None:
    try:
        _floats(text[:_CELLS_TRIED])  # Arrow is slow to fail on a long column
        return _floats(text)
    except pa.ArrowInvalid:
        return None
