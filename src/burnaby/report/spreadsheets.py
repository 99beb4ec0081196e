"""Frames as files. In CSV and XLSX, text stays text."""

import codecs
import io
import math
import tempfile
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from burnaby.errors import InputError
from burnaby.io.writing import PathLike, whole_file

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json")
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
_FORMULA = r"^(\s*[=+\-@])"


def _inert(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    if not pc.any(pc.match_substring_regex(column, _FORMULA)).as_py():
        return column
    marked = pc.replace_substring_regex(column, _FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(column, r"^[+\-]\d*\.?\d*$"), column, marked)


def write_csv(file: BinaryIO, frames: Iterable[pd.DataFrame], delimiter: str = ",") -> None:
    for index, frame in enumerate(frames):
        texts = dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]), "string")
        table = pa.Table.from_pandas(frame.astype(texts), preserve_index=False)
        names = _inert(pa.chunked_array([table.column_names], pa.string())).to_pylist()
        table = pa.table([_inert(column) for column in table.columns], names)
        buffer = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=not index, delimiter=delimiter)
        pyarrow.csv.write_csv(table, buffer, options)
        data = buffer.getvalue().to_pybytes()
        if not index and not data.isascii():  # without the mark, Excel garbles accents
            file.write(codecs.BOM_UTF8)
        file.write(data)


def _write_row(sheet: Any, row: int, values: Iterable[Any], style: Any = None) -> None:
    for column, value in enumerate(values):
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float) and math.isfinite(value):
            sheet.write_number(row, column, value)
        elif isinstance(value, str) and value.startswith("<r>"):  # would be taken for markup
            sheet.write_rich_string(row, column, value[0], value[1], value[2:])
        elif not pd.isna(value):
            sheet.write_string(row, column, str(value), style)


def _fill(book: Any, sheets: Mapping[str, Iterable[pd.DataFrame]]) -> None:
    bold = book.add_format({"bold": True})
    for name, frames in sheets.items():
        sheet, row = book.add_worksheet(name), 0
        sheet.freeze_panes(1, 0)
        for frame in frames:
            if row + len(frame) >= SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
                raise InputError("The table is too large for a worksheet.", "Use CSV or JSON.")
            if not row:
                sheet.set_column(0, frame.shape[1] - 1, 16)
                _write_row(sheet, 0, frame.columns, bold)
            for values in frame.itertuples(index=False, name=None):
                _write_row(sheet, row := row + 1, values)


def write_xlsx(file: BinaryIO, sheets: Mapping[str, Iterable[pd.DataFrame]]) -> None:
    """XlsxWriter tidies up only when it succeeds, so it gets a folder and a buffer of its own."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="burnaby-", ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(zipped, {"constant_memory": True, "tmpdir": folder})
        try:
            _fill(book, sheets)
            book.close()
        except BaseException as error:
            cause = error.args[0] if isinstance(error, FileCreateError) else error
            traceback.clear_frames(cause.__traceback__)  # closes the archive before its buffer
            for sheet in book.worksheets():  # Windows cannot remove an open file
                for handle in sheet.row_data_fh, sheet.fh:
                    with suppress(OSError):
                        handle.close()
            raise cause from None
    file.write(zipped.getbuffer())


def output_suffix(path: PathLike) -> str:
    """The format that a file's name asks for."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError(f"The output's name must end in {', '.join(SUFFIXES)}; not {str(path)!r}.")
    return suffix


def write_specimens(path: PathLike, frame: pd.DataFrame, inputs: Iterable[Path] = ()) -> None:
    """In the format of the path's suffix. JSON has an object for each row, and null for a gap."""
    suffix = output_suffix(path)
    with whole_file(path, inputs) as file:
        if suffix == ".xlsx":
            write_xlsx(file, {"specimens": [frame]})
        elif suffix == ".json":
            file.write(msgspec.json.encode(frame.to_dict("records"), enc_hook=str) + b"\n")
        else:
            write_csv(file, [frame], "\t" if suffix == ".tsv" else ",")
