"""Tell which columns are measurements, and which names the specimens."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.core.arrays import Floats, Mask
from burnaby.errors import Message, Option, listing
from burnaby.io import rules, vocabulary
from burnaby.io.labels import Labels
from burnaby.io.names import Header, fold
from burnaby.io.numbers import Numbers
from burnaby.io.survey import Survey
from burnaby.io.table import MISSING, Chunk, RawTable, as_text, cell_error, flags, is_text

ROWS_JUDGED = 2_000  # of a column of fractions, which no later row could make a counter
MOST_JUDGED = 1_000  # such columns. More are spectra or outlines, and are judged by name alone
MOST_CODES, FEWEST_FOR_CODES = 4, 30  # values in a column, and rows to tell that they are few
MOST_DOUBTED = 2  # such columns. More are a set of scored characters
_SUMMARY_WORDS = ("total", "totals", "grand total", "subtotal", "sum", "mean", "average", "median")


def are_fractions(values: Floats) -> Mask:
    """The columns that have a fraction, and no cell that could not be read."""
    return (values > np.floor(values)).any(axis=0) & ~np.isinf(values).any(axis=0)


def judge_columns(
    table: RawTable,
    first: Chunk,
    chunks: Iterable[Chunk],
    numbers: Numbers,
    positions: Sequence[int],
    groups: Labels,
) -> dict[int, str | None]:
    """Why each column is not a measurement, or None if it is one.

    Only what the first rows leave in doubt takes a pass through the rest of a long file.
    """
    if not positions:
        return {}
    found: dict[int, str | None] = {}
    head = first.head(ROWS_JUDGED)
    is_short = first.fraction == 1 and len(first.rows) <= ROWS_JUDGED
    if len(positions) > MOST_JUDGED:
        values, below = numbers.convert(head, positions)
        plain = np.compress(are_fractions(values) & ~below.any(axis=0), positions)
        found = {
            j: None
            for j in plain.tolist()
            if not table.names[j][:1].isalpha() or not vocabulary.is_suspect_name(table.names[j])
        }
        positions = [j for j in positions if j not in found]
    survey = Survey(table, [head], numbers, positions, groups)
    found |= rules.reasons(survey)
    columns = survey.columns
    doubtful = [j for j in positions if found[j] or columns[j].is_whole or columns[j].n_below_limit]
    if doubtful and not is_short:
        sure = [j for j in positions if j not in doubtful][:3]  # for a sorted column to go with
        again = rules.reasons(Survey(table, chunks, numbers, [*doubtful, *sure], groups))
        found |= {j: again[j] for j in doubtful}
    return dict(sorted(found.items()))


def doubtful_codes(
    names: Sequence[str], first: Chunk, numbers: Numbers, measured: Sequence[int]
) -> list[str]:
    """A caution for a few columns like 1, 2, 1, 3 among fine measurements.

    Their values cannot tell a code from a scored character, so they are not passed over.
    """
    if len(measured) > MOST_JUDGED or len(first.rows) < FEWEST_FOR_CODES:
        return []
    values = numbers.convert(first.head(ROWS_JUDGED), measured)[0]
    states = [np.unique(column[np.isfinite(column)]) for column in values.T]
    coded = [
        names[j]
        for j, found in zip(measured, states, strict=True)
        if 1 < len(found) <= MOST_CODES and not (found % 1).any() and (np.diff(found) == 1).all()
    ]
    if not 0 < len(coded) <= min(MOST_DOUBTED, len(measured) / 4):
        return []
    text = (
        f"Only a few whole numbers occur in {listing(coded)}. If these are codes or bookkeeping, "
        "and not characters of the specimens, add "
    )
    return [Message(text, Option("exclude", coded), ".")]


def two_states(
    chunks: Iterable[Chunk], first: Chunk, numbers: Numbers, positions: Sequence[int]
) -> dict[int, list[str]]:
    """The words, in order, of those columns that hold just two and no numbers."""
    head = first.head(ROWS_JUDGED)
    n_numbers, n_words = numbers.census(head, positions)
    worded = np.compress((n_numbers == 0) & (n_words > 0), positions).tolist()
    words: dict[int, set[str]] = {j: set() for j in worded}
    for chunk in chunks if words else ():
        for j, seen in words.items():
            cells = pc.unique(as_text(chunk.columns[j]))[:20].to_pylist()
            seen.update(fold(cell) for cell in cells if cell not in MISSING)
    return {j: sorted(seen) for j, seen in words.items() if len(seen) == 2}


def find_id(table: RawTable, chunk: Chunk, numbers: Numbers, taken: Collection[int]) -> int | None:
    """Pick a column named as an id, else the first of all-distinct text, else the row names."""
    if stated := [j for j in table.id_columns if j not in taken]:
        return stated[0]
    free = [j for j in range(len(table.names)) if j not in taken]
    if named := [j for j in free if vocabulary.names_specimens(table.names[j])]:
        return max(named, key=lambda j: _all_distinct(chunk.columns[j]))
    text = [j for j in free if is_text(chunk.columns[j])]
    top = chunk.head(20, text)
    for j, n_numbers, n_words in zip(text, *numbers.census(top, range(len(text))), strict=True):
        is_id = n_words > n_numbers or vocabulary.is_named_as_id(table.names[j])
        if is_id and table.names[j] != "index" and _all_distinct(chunk.columns[j]):
            return j
    return 0 if table.has_row_names else None


def named_id(source: RawTable, id: str | None) -> int | None:
    """A name that only the second table has is left to the join."""
    header = Header(source.names)
    if id is None or (source.joined and not header.matches(id)):
        return None
    return header.find(id, "id")


def id_columns(table: RawTable, chunk: Chunk, numbers: Numbers) -> list[int]:
    """Those that may name the specimens, before any column has its role."""
    found = find_id(table, chunk, numbers, ())
    return list(table.id_columns) or ([] if found is None else [found])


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


def _all_distinct(column: pa.Array) -> bool:
    return len(pc.unique(as_text(column))) == len(column)
