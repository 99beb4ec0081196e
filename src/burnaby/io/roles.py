"""Tell from the data which columns are measurements, and which only look like them."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.core.arrays import Ints
from burnaby.errors import Message, Option, listing
from burnaby.io.bookkeeping import GROUP_CODE, Bookkeeping, is_whole
from burnaby.io.labels import Labels
from burnaby.io.names import fold
from burnaby.io.numbers import Numbers
from burnaby.io.table import Chunk, RawTable, as_text, cell_error, flags, is_text

_ID_NAME = re.compile(
    r"id|.+[ _.-]id|(specimen|individual|indiv|sample|subject|voucher|accession|catalog(ue)?)"
    r"[ _.-]?(id|no\.?|nr\.?|num|number|code|name)?"
)
_WITH_UNIT = r"^\s*[+-]?\d[\d.,]*[ \xa0]?([mckuµμ]?[mg][²³23]?|in|px|deg|°|%)\s*$"
_SUMMARY_WORDS = ("total", "totals", "grand total", "subtotal", "sum", "mean", "average", "median")


def find_id(table: RawTable, chunk: Chunk, numbers: Numbers, taken: Collection[int]) -> int | None:
    """Pick a column named as an id, else the first of all-distinct text, else the row names."""
    free = [j for j in range(len(table.names)) if j not in taken]
    named = [j for j in free if _is_id(table.names[j], _id_decimals(table, chunk, j))]
    if named:
        return max(named, key=lambda j: _all_distinct(chunk.columns[j]))
    text = [j for j in free if is_text(chunk.columns[j])]
    top = Chunk([chunk.columns[j][:20] for j in text], chunk.rows[:20], 0.0)
    for j, n_numbers, n_words in zip(text, *numbers.census(top, range(len(text))), strict=True):
        if n_words > n_numbers and _all_distinct(chunk.columns[j]):
            return j
    return 0 if table.has_row_names else None


def count_entries(
    table: RawTable, chunk: Chunk, numbers: Numbers, positions: Sequence[int]
) -> Ints:
    """Count numbers, words, `_id_decimals` and cells with units: columns × 4, to add up."""
    n_numbers, n_words = numbers.census(chunk, positions)
    decimals, with_units = np.zeros((2, len(positions)), dtype=np.int64)
    for k, j in enumerate(positions):
        decimals[k] = _id_decimals(table, chunk, j)
        if n_words[k] and is_text(chunk.columns[j]):
            with_units[k] = pc.match_substring_regex(chunk.columns[j], _WITH_UNIT).true_count
    return np.column_stack([n_numbers, n_words, decimals, with_units])


def numeric_columns(
    table: RawTable, candidates: Sequence[int], entries: Ints
) -> tuple[list[int], list[str]]:
    """Return the named columns in which at least half the entries are numbers, and notices."""
    kept = []
    left_out: dict[str, list[str]] = {}
    for j, counts in zip(candidates, entries.tolist(), strict=True):
        n_numbers, n_words, decimals, with_units = counts
        name = table.names[j]
        reason: str | None
        if with_units > max(n_numbers, n_words / 2):
            reason = "having units in the cells, which belong in the header"
        elif not n_numbers:
            reason = "empty" if name and not n_words else None
        elif not name:
            reason = None if j == 0 else "having no name in the header"
        elif _is_id(name, decimals):
            reason = "identifying the specimen"
        elif n_numbers < n_words:
            reason = "mostly text"
        else:
            kept.append(j)
            continue
        if reason:
            left_out.setdefault(reason, []).append(name or f"column {j + 1}")
    return kept, [_left_out(names, reason) for reason, names in left_out.items()]


def plain_measurements(
    table: RawTable, chunk: Chunk, numbers: Numbers, numeric: Sequence[int]
) -> set[int]:
    """Return those of the numeric columns that no later row could show to be bookkeeping."""
    values = numbers.convert(chunk, numeric)
    plain = ~is_whole(values) & ~np.isinf(values).any(axis=0)
    return {j for k, j in enumerate(numeric) if plain[k] and fold(table.names[j]) != "id"}


def survey(
    table: RawTable,
    chunks: Iterable[Chunk],
    numbers: Numbers,
    undecided: Sequence[int],
    groups: Labels,
) -> tuple[list[int], list[str]]:
    """Read every row to find which of these columns are measurements. Return notices too."""
    if not undecided:
        return [], []
    entries = np.zeros((len(undecided), 4), dtype=np.int64)
    bookkeeping = Bookkeeping([table.names[j] for j in undecided])
    for chunk in chunks:
        counts = count_entries(table, chunk, numbers, undecided)
        entries += counts
        values = np.full((len(chunk.rows), len(undecided)), np.nan)
        some = np.flatnonzero(counts[:, 0]).tolist()
        values[:, some] = numbers.convert(chunk, [undecided[k] for k in some])
        bookkeeping.add(values, groups.read(chunk))
    numeric, notices = numeric_columns(table, undecided, entries)
    reasons = dict(zip(undecided, bookkeeping.reasons(), strict=True))
    for reason in filter(None, dict.fromkeys(reasons[j] for j in numeric)):
        names = [table.names[j] for j in numeric if reasons[j] == reason]
        advice: str = Message(Option("columns"), " overrides this.")
        if reason == GROUP_CODE:
            advice = "If it is a real character, it tells the groups apart by itself."
        notices.append(Message(_left_out(names, reason), " ", advice))
    return [j for j in numeric if not reasons[j]], notices


def refuse_summary_rows(
    table: RawTable, chunk: Chunk, id: int | None, group: int, labels: pd.Categorical | None
) -> None:
    """Refuse a row of totals or means, which would pass for a specimen."""
    for j in {0, group, id or 0}:
        if not is_text(chunk.columns[j]):
            continue
        words = pc.ascii_lower(pc.ascii_trim(chunk.columns[j], " :"))
        suspect = flags(pc.is_in(words, pa.array(_SUMMARY_WORDS)))
        unlabelled = np.zeros_like(suspect) if labels is None else labels.codes < 0
        if j == group:  # "average" is a fair name for a group, but not for one last row
            suspect[suspect] = ~pd.Index(words.filter(suspect).to_pylist()).duplicated(keep=False)
            suspect &= ~unlabelled & (chunk.rows > chunk.rows[-1] - 5) & (chunk.fraction == 1)
        elif j != id:
            suspect &= unlabelled
        if suspect.any():
            fault = "marks a row of totals or averages."
            remedy = "Delete the row, or rename it if it is a specimen."
            raise cell_error(table.names, chunk, int(suspect.argmax()), j, fault, remedy)


def _left_out(names: Sequence[str], reason: str) -> str:
    return f"Left out as {reason}: {listing(names)}."


def _is_id(name: str, decimals: int) -> bool:
    return bool(_ID_NAME.fullmatch(fold(name))) and decimals < 0


def _id_decimals(table: RawTable, chunk: Chunk, j: int) -> int:
    """Count decimals less other cells under "ID", which is also an interorbital distance."""
    if fold(table.names[j]) != "id":
        return -1
    decimals = pc.match_substring_regex(as_text(chunk.columns[j]), r"^-?\d*[.,]\d*[1-9]\d*$")
    return int(decimals.true_count - decimals.false_count)


def _all_distinct(column: pa.Array) -> bool:
    return len(pc.unique(as_text(column))) == len(column)
