"""Classified specimens, for the terminal, for scripts and as files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from burnaby.errors import InputError
from burnaby.io.writing import whole_file
from burnaby.model.model import Model
from burnaby.report.records import plain
from burnaby.report.spreadsheets import write_csv, write_xlsx
from burnaby.report.tables import composition_table

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json")


def _records(model: Model, frame: pd.DataFrame) -> Iterator[dict[str, object]]:
    names, g = [str(label) for label in model.labels], len(model.labels)
    labels = [*plain(list(model.labels)), None]
    verdicts = frame["id"], frame["predicted"].cat.codes, frame["atypical"], frame["n_missing"]
    rows = zip(*(each.tolist() for each in verdicts), np.asarray(frame.iloc[:, 4:]), strict=True)
    for id, code, atypical, n_missing, row in rows:
        values = row.tolist()
        yield {
            "id": id,
            "predicted": labels[code],
            "posterior": dict(zip(names, values, strict=False)),
            "typicality": dict(zip(names, values[g:], strict=False)),
            "atypical": atypical,
            "n_missing": n_missing,
            "scores": values[2 * g :],
        }


def json_pieces(model: Model, frames: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """One JSON list, a piece at a time. msgspec writes NaN as null."""
    lead = b"["
    for frame in frames:
        yield lead + b",\n".join(map(msgspec.json.encode, _records(model, frame)))
        lead = b",\n"
    yield b"]\n"


def write_identifications(
    path: str, model: Model, frames: Iterable[pd.DataFrame], shares: pd.DataFrame | None
) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"The output's name must end in {', '.join(SUFFIXES)}; not {path!r}.")
    with whole_file(path) as file:
        if suffix == ".json":
            file.writelines(json_pieces(model, frames))
        elif suffix == ".xlsx":
            extra = {} if shares is None else {"composition": [composition_table(shares).flat()]}
            write_xlsx(file, {"specimens": frames, **extra})
        else:
            write_csv(file, frames, "\t" if suffix == ".tsv" else ",")
