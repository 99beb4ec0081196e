"""Tell from the data which columns are measurements, and which only look like them."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from burnaby.errors import InputError, listing
from burnaby.io.names import fold
from burnaby.io.numbers import Numbers
from burnaby.io.table import Chunk, Table, as_text, flags, is_text

NOT_A_MEASUREMENT = "If the column is not a measurement, leave it out with --exclude."

_ID_NAME = re.compile(
    r"id|.+[ _.-]id|(specimen|individual|indiv|sample|subject|voucher|accession|catalog(ue)?)"
    r"[ _.-]?(id|no\.?|nr\.?|num|number|code|name)?"
)
_COUNTER_NAME = re.compile(r"index|row|rownames|obs|no\.|nr\.?|#|unnamed: 0")
_SUMMARY_WORDS = ("total", "totals", "grand total", "subtotal", "sum", "mean", "average", "median")


def find_id(table: Table, chunk: Chunk, numbers: Numbers, taken: Collection[int]) -> int | None:
    """Pick a column named as an id, else the first of all-distinct text, else the row names."""
    free = [j for j in range(len(table.names)) if j not in taken]
    named = [j for j in free if _named_as_id(table.names[j], chunk.columns[j])]
    if named:
        return max(named, key=lambda j: _all_distinct(chunk.columns[j]))
    text = [j for j in free if is_text(chunk.columns[j])]
    top = Chunk([chunk.columns[j][:20] for j in text], chunk.rows[:20], 0.0)
    for j, n_numbers, n_words in zip(text, *numbers.census(top, range(len(text))), strict=True):
        if n_words > n_numbers and _all_distinct(chunk.columns[j]):
            return j
    return 0 if table.has_row_names else None


def numeric_columns(
    table: Table, chunk: Chunk, numbers: Numbers, candidates: Sequence[int]
) -> tuple[list[int], list[str]]:
    """Return the named columns in which at least half the entries are numbers, and notices."""
    kept = []
    left_out: dict[str, list[str]] = {}
    for j, n_numbers, n_words in zip(candidates, *numbers.census(chunk, candidates), strict=True):
        name = table.names[j]
        if not n_numbers:
            reason = "empty" if name and not n_words else None
        elif not name:
            reason = None if j == 0 else "having no name in the header"
        elif _named_as_id(name, chunk.columns[j]):
            reason = "identifying the specimen"
        elif n_numbers < n_words:
            reason = "mostly text"
        else:
            kept.append(j)
            continue
        if reason:
            left_out.setdefault(reason, []).append(name or f"column {j + 1}")
    return kept, [_left_out(names, reason, chunk) for reason, names in left_out.items()]


def without_bookkeeping(
    table: Table,
    chunk: Chunk,
    positions: Sequence[int],
    values: NDArray[np.float64],
    group: pd.Categorical,
) -> tuple[list[int], list[str]]:
    """Return the columns that are neither counters nor codes for the group, and notices."""
    present = ~np.isnan(values)
    whole = ((values == np.floor(values)) | ~present).all(axis=0) & present.any(axis=0)
    group_codes = np.asarray(group.codes)
    left_out: dict[str, list[int]] = {}
    for k in np.flatnonzero(whole).tolist():
        column, codes = values[present[:, k], k], group_codes[present[:, k]]
        if _is_group_code(column[codes >= 0], codes[codes >= 0]):
            left_out.setdefault("a code for the group", []).append(positions[k])
        elif _COUNTER_NAME.fullmatch(fold(table.names[positions[k]])) or _counts(column, codes):
            left_out.setdefault("a row counter", []).append(positions[k])
    dropped = {j for found in left_out.values() for j in found}
    notices = [
        _left_out([table.names[j] for j in found], reason, chunk) + " --columns overrides this."
        for reason, found in left_out.items()
    ]
    return [j for j in positions if j not in dropped], notices


def refuse_summary_rows(
    table: Table, chunk: Chunk, group: int, labels: pd.Categorical, id: int | None
) -> None:
    """Refuse a row of totals or means, which would pass for a specimen."""
    codes = np.asarray(labels.codes)
    for j in {0, group, id or 0}:
        if not is_text(chunk.columns[j]):
            continue
        words = pc.ascii_lower(pc.ascii_trim(chunk.columns[j], " :"))
        suspect = flags(pc.is_in(words, pa.array(_SUMMARY_WORDS)))
        if j == group:  # "average" is a fair name for a group, but not for one last row
            alone = np.bincount(codes + 1)[codes + 1] == 1
            suspect &= alone & (codes >= 0) & (chunk.rows > chunk.rows[-1] - 5)
            suspect &= chunk.fraction == 1
        elif j != id:
            suspect &= codes < 0
        if suspect.any():
            i = int(suspect.argmax())
            raise InputError(
                f"Row {chunk.rows[i]}, column {table.names[j]!r}: {chunk.columns[j][i].as_py()!r} "
                "marks a row of totals or averages. Delete the row, or rename it if it is a "
                "specimen."
            )


def _left_out(names: Sequence[str], reason: str, chunk: Chunk) -> str:
    scope = "" if chunk.fraction == 1 else f", judging by the first {len(chunk.rows):,} rows"
    return f"Left out as {reason}{scope}: {listing(names)}."


def _named_as_id(name: str, column: pa.Array) -> bool:
    if not _ID_NAME.fullmatch(fold(name)):
        return False
    # ID is also an inner diameter or an interorbital distance.
    decimals = pc.match_substring_regex(as_text(column), r"^-?\d*[.,]\d*[1-9]\d*$")
    return fold(name) != "id" or 2 * decimals.true_count < len(column)


def _all_distinct(column: pa.Array) -> bool:
    return len(pc.unique(as_text(column))) == len(column)


def _is_group_code(column: NDArray[np.float64], codes: NDArray[np.int64]) -> bool:
    if not len(column) or column.min() == column.max():
        return False
    per_group = np.zeros(int(codes.max()) + 1)
    per_group[codes] = column
    return bool((per_group[codes] == column).all()) and len(column) >= 2 * len(np.unique(codes))


def _counts(column: NDArray[np.float64], codes: NDArray[np.int64]) -> bool:
    """Recognise 1, 2, 3, ... in any order, with or without restarts.

    Sorted measurements differ in having ties and gaps, and in not starting from 0 or 1.
    """
    start, span = column.min(), np.ptp(column) + 1
    if span < 4 or span > 2 * len(column):
        return False
    steps = np.diff(column)
    if start not in (0, 1):
        return len(column) >= 50 and bool((steps == 1).all())
    if (
        np.mean((steps == 1) | ((steps < 0) & (column[1:] == start))) >= 0.9
        and np.mean(steps == 1) > 0.7
    ):
        return True
    tally = np.bincount((column - start).astype(np.int64))
    if span >= 10 and tally.min() == tally.max():
        return True
    order = np.lexsort((column, codes))
    within_group = np.arange(len(column)) - np.searchsorted(codes[order], codes[order])
    return bool((column[order] == start + within_group).all())
