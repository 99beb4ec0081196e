"""Plain text for a terminal. Users' labels appear as typed, with control characters escaped."""

import re
import textwrap
from dataclasses import replace

from rich.cells import cell_len

from burnaby.report.table import Table

WIDTH = 96
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def paragraph(text: str, label: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
        break_long_words=False,
    )


def grid(table: Table, most_rows: int | None = None, most_columns: int | None = None) -> str:
    """A titled table, cut to size with a line that says what is not shown."""
    frame = table.frame
    shown = replace(table, frame=frame.iloc[:most_rows, :most_columns])
    rows = [[printable(cell) for cell in row] for row in (shown.header(), *shown.cells())]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    left = shown.left_aligned()
    lines = [paragraph(table.title)] if table.title else []
    for row in rows:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (c + pad if on else pad + c for c, pad, on in zip(row, pads, left, strict=True))
        lines.append(("  " + "  ".join(cells)).rstrip())
    if more := table.beyond(shown):
        lines.append(f"  ... {more}")
    return "\n".join(lines)
