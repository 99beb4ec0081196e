"""One error for all the cells that should be numbers and are not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from pyarrow.compute import match_substring_regex as matches

from burnaby.core.arrays import Floats
from burnaby.errors import Cell, InputError, Message, Option, counted, listing
from burnaby.io.numbers import Numbers
from burnaby.io.table import Chunk, text_at

MOST_LISTED = 25  # cells of a column, and columns
_DATE_OR_TIME = r"^(\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d)"
_AS_GAPS = Message("give ", Option("text_as_missing", True), " to read all such cells as gaps.")


def refusal(
    names: Sequence[str],
    numbers: Numbers,
    chunks: Iterable[Chunk],
    positions: Sequence[int],
    covariates: Sequence[int],
) -> InputError:
    """`positions` includes the `covariates`."""
    listed: dict[int, list[tuple[int, str]]] = defaultdict(list)
    n_bad, n_numbers = np.zeros((2, len(positions)), int)
    for chunk in chunks:
        values = numbers.convert(chunk, positions)[0]
        is_bad = np.isinf(values)
        if (row := _second_header(names, chunk, positions, values)) is not None:
            cause = (
                f"Row {row} has words where the measurements are, like the header of another table."
            )
            remedy = "Move that table to another sheet or file. If it holds more specimens, put "
            remedy += "them under the first header."
            return InputError(cause, remedy)
        n_bad, n_numbers = n_bad + is_bad.sum(axis=0), n_numbers + np.isfinite(values).sum(axis=0)
        for k in np.flatnonzero(is_bad.any(axis=0))[:MOST_LISTED].tolist():
            rows = np.flatnonzero(is_bad[:, k])[: MOST_LISTED - len(listed[k])].tolist()
            listed[k] += [(int(chunk.rows[i]), text_at(chunk, i, positions[k])) for i in rows]
    first = min(listed, key=lambda k: (listed[k][0][0], k))
    (row, text), name = listed[first][0], names[positions[first]]
    fault, remedy = _diagnosis(numbers, text, name)
    if not n_numbers[first] and n_bad[first] > 1 and not numbers.is_number(text):
        fault = "is not a number, nor is the rest of the column."
        words = [names[positions[k]] for k in listed if not n_numbers[k]]
        remedy = Message("If it is not a measurement, add ", Option("exclude", words), ".")
        if positions[first] in covariates:
            remedy = Message("If it holds levels, give it as a factor in ", Option("ignore"), ".")
    cause = f"Row {row}, column {name!r}: {text!r} {fault}"
    if n_bad.sum() > 1:
        columns = [
            f"{names[positions[k]]!r}: {_cells(listed[k], n_bad[k], n_numbers[k])}"
            for k in sorted(listed)[:MOST_LISTED]
        ]
        more = np.count_nonzero(n_bad) - len(columns)
        columns += [counted(more, "more column")] if more else []
        cause += f" In all, {n_bad.sum():,} cells cannot be read. In {'. In '.join(columns)}."
    cells = [Cell(at, names[positions[k]]) for k in listed for at, _ in listed[k]]
    return InputError(cause, remedy, cell=Cell(row, name), cells=cells)


def _second_header(
    names: Sequence[str], chunk: Chunk, positions: Sequence[int], values: Floats
) -> int | None:
    """A row after an empty one, with no numbers and with words that are new and all different."""
    has_numbers = np.isfinite(values).any(axis=0)
    for i in (np.flatnonzero(np.diff(chunk.rows) > 1) + 1).tolist():
        if np.isfinite(values[i]).any():
            continue
        bad = np.compress(np.isinf(values[i]) & has_numbers, positions).tolist()
        words = {text_at(chunk, i, j) for j in bad}
        are_names = all(word[:1].isalpha() for word in words) and not words <= set(names)
        if are_names and len(words) == len(bad) > 1:
            return int(chunk.rows[i])
    return None


def _cells(cells: list[tuple[int, str]], count: int, n_numbers: int) -> str:
    if count > 1 and not n_numbers:
        return "every row"
    text = listing((f"row {row} {cell[:30]!r}" for row, cell in cells), MOST_LISTED)
    return text if count == len(cells) else f"{text} and {count - len(cells):,} more"


def _diagnosis(numbers: Numbers, text: str, name: str) -> tuple[str, str]:
    """What is wrong with a cell, and what to do."""
    if numbers.is_number(text, in_this_table=True):
        return "is infinite.", Message("Correct it, or ", _AS_GAPS)
    if numbers.is_number(text):
        remedy = Message("Use one mark throughout, or state it with ", Option("decimal"))
        fault = f"does not fit the decimal mark {numbers.mark!r} used for this table."
        return fault, Message(remedy, " if there are thousands separators.")
    if text == name:
        return "repeats the header.", "Delete that row."
    if matches(pa.array([text]), _DATE_OR_TIME).true_count:
        fault = "is a date or a time. A spreadsheet can make one of an entry such as 3.5."
        return fault, Message("Format the cell as a number and type it again, or ", _AS_GAPS)
    if re.search(r"\d", text):  # a value with a note, which is no code
        return "is not a number.", Message("Correct it, or ", _AS_GAPS)
    advice = "Correct it, give ", Option("missing", text), " if it marks a missing value, or "
    return "is not a number.", Message(*advice, _AS_GAPS)
