"""SPSS, Stata and SAS files as sources of cells. They are held in memory."""

import re
from dataclasses import replace

from burnaby.errors import InputError, Option, listing
from burnaby.io.files import File
from burnaby.io.frames import open_pandas
from burnaby.io.options import ReadOptions
from burnaby.io.table import RawTable, spell

_LARGEST_CODE = 2**53
_READERS = {
    rb"\$FL[23]": "read_sav",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "read_dta",
    rb"\x00{12}\xc2\xea\x81\x60": "read_sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "read_xport",
}


def reader_for(start: bytes) -> str | None:
    """Name pyreadstat's function for a file that begins with these bytes."""
    return next((name for magic, name in _READERS.items() if re.match(magic, start)), None)


def open_statistical(file: File, reader: str, options: ReadOptions) -> RawTable:
    """Open a file. A column is read by its value labels if most of its values have one."""
    import pyreadstat

    with file.open() as raw:
        try:
            frame, about = getattr(pyreadstat, reader)(raw, encoding=options.encoding)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            cause = f"{file} cannot be read as an SPSS, Stata or SAS file ({error})."
            remedy = "Export it as CSV, or give ", Option("encoding"), " if its text is at fault."
            raise InputError(cause, *remedy) from None
    labelled = []
    for name, labels in about.variable_value_labels.items():
        values = frame[name].dropna().unique().tolist()
        if 2 * sum(value in labels for value in values) > len(values):
            frame[name] = frame[name].map({each: labels.get(each, spell(each)) for each in values})
            labelled.append(name)
    # These formats store codes as floats, and a group 1 is not to be called 1.0.
    floats = frame.select_dtypes(float)
    is_whole = (floats.isna() | ((floats % 1 == 0) & (floats.abs() < _LARGEST_CODE))).all()
    frame = frame.astype(dict.fromkeys(floats.columns[is_whole], "Int64"))
    notices = [f"Read as text, by their value labels: {listing(labelled)}."] if labelled else []
    return replace(open_pandas(frame, options.decimal), notices=notices)
