"""Pick the source of cells for whatever the user gave as a table."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from burnaby.errors import InputError
from burnaby.io.frames import open_pandas, open_polars
from burnaby.io.options import ReadOptions
from burnaby.io.table import Table
from burnaby.io.text import open_text


def open_table(table: object, wanted: Sequence[str], options: ReadOptions) -> Table:
    """Open a path or a frame. `wanted` are names by which a file's header can be recognised."""
    if options.sheet is not None:
        raise InputError("--sheet is for workbooks, and this table is not one. Leave it out.")
    if isinstance(table, str | os.PathLike):
        return open_text(Path(table), wanted, options)
    if isinstance(table, pd.DataFrame):
        return open_pandas(table)
    if hasattr(table, "to_arrow") and hasattr(table, "columns"):
        return open_polars(table)
    raise InputError(
        f"The table must be a path or a pandas or polars DataFrame, not {type(table).__name__}."
    )
