"""Pick the source of cells for whatever the user gave as a table."""

import os
from collections.abc import Sequence

import pandas as pd

from burnaby.errors import InputError, Message, Option
from burnaby.io.files import File
from burnaby.io.frames import open_pandas, open_polars
from burnaby.io.layouts import refuse_sideways
from burnaby.io.options import ReadOptions
from burnaby.io.statistical import open_statistical, reader_for
from burnaby.io.table import RawTable, check_width
from burnaby.io.text import open_text
from burnaby.io.transposing import transposed

_START_BYTES = 32
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1\x15"  # with the byte after, since PAR1 could be a column's name


def open_table(table: object, wanted: Sequence[str], options: ReadOptions) -> RawTable:
    """Open a path, "-" or a frame. `wanted` are names by which a header can be recognised."""
    source = _open(table, wanted, options)
    check_width(len(source.names))
    if options.transpose:
        source = transposed(source, wanted, options.decimal)
    refuse_sideways(source, wanted, options.transpose)
    return source


def _open(table: object, wanted: Sequence[str], options: ReadOptions) -> RawTable:
    file, start = None, b""
    if isinstance(table, str | os.PathLike):
        file = File(os.fspath(table))
        with file.open() as raw:
            start = raw.read(_START_BYTES)
    if file and start.startswith(_WORKBOOK):
        from burnaby.io.workbook import open_workbook

        return open_workbook(file, wanted, options)
    if options.sheet is not None:
        misuse = Message(Option("sheet"), " is for workbooks, and this table is not one.")
        raise InputError(misuse, "Leave it out.")
    if file and start.startswith(_PARQUET):
        from burnaby.io.parquet import open_parquet

        return open_parquet(file)
    if file and (reader := reader_for(start)):
        return open_statistical(file, reader, options)
    if file:
        return open_text(file, wanted, options)
    if isinstance(table, pd.DataFrame):
        return open_pandas(table, options.decimal)
    if hasattr(table, "to_arrow") and hasattr(table, "columns"):
        return open_polars(table)
    cause = f"The table must be a path or a pandas or polars DataFrame, not {type(table).__name__}."
    remedy = "A Dask frame goes to the estimators." if hasattr(table, "__dask_graph__") else ""
    raise InputError(cause, remedy)
