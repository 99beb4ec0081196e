"""Find the header among the titles and comments at the top of a table."""

from collections import Counter
from collections.abc import Sequence

from burnaby.io.names import fold

HEAD_ROWS = 200  # searched for the header


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """Return the position of the first row that names a wanted column.

    A title can hold such a name too, so rows shaped like the table come first. If no row has a
    wanted name, the first of those is the header.
    """
    keys = {fold(name) for name in wanted} - {""}
    filled = [i for i, row in enumerate(rows) if any(row)] or [0]
    widths = Counter(len(rows[i]) for i in reversed(filled))
    width = widths.most_common(1)[0][0]
    shaped = [
        i
        for i in filled
        if abs(len(rows[i]) - width) <= 1 and sum(map(bool, rows[i])) >= min(2, width)
    ]
    named = (i for i in dict.fromkeys(shaped + filled) if _names_a_column(rows, i, keys))
    return next(named, (shaped or filled)[0])


def _names_a_column(rows: Sequence[Sequence[str]], i: int, keys: set[str]) -> bool:
    """Look for a wanted name that is not just a label shared with other rows of data."""
    row = rows[i]
    return any(
        fold(cell) in keys
        and not any(len(other) == len(row) and other[j] == cell and other != row for other in rows)
        for j, cell in enumerate(row)
    )
