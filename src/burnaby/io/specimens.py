"""Read a table of specimens as batches of numbers and labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.blocks import ahead
from burnaby.errors import Cell, InputError, Message, Option, listing
from burnaby.io import roles
from burnaby.io.labels import Labels
from burnaby.io.names import Header, as_items
from burnaby.io.numbers import Numbers
from burnaby.io.options import ReadOptions
from burnaby.io.sources import open_table
from burnaby.io.table import Chunk, RawTable, as_text

_DEFAULTS = ReadOptions()
_NOT_A_COVARIATE = Message(
    "If the column holds levels, give it as a factor in ", Option("ignore"), "."
)
_NOT_MEASURED = Message(
    "If the column is not a measurement, leave it out with ", Option("exclude"), "."
)


@dataclass(frozen=True)
class Batch:
    """Consecutive specimens. NaN marks whatever is missing or unknown.

    `rows` are the lines of a file, or positions in a frame counted from 1. Each categorical has
    only the levels found in its own batch.
    """

    values: Floats  # n × p
    rows: Ints
    ids: pa.Array
    group: pd.Categorical | None
    unit: pd.Categorical | None
    covariates: dict[str, Floats | pd.Categorical]

    def take(self, index: Mask | Ints | Sequence[int]) -> "Batch":
        """Select specimens by a boolean mask or by positions."""
        at = np.arange(len(self.rows))[index]
        return Batch(
            values=self.values[at],
            rows=self.rows[at],
            ids=self.ids.take(at),
            group=None if self.group is None else self.group[at],
            unit=None if self.unit is None else self.unit[at],
            covariates={name: column[at] for name, column in self.covariates.items()},
        )


class _Rows:
    """The non-empty chunks of a table. One that is the whole table is read only once."""

    def __init__(self, table: RawTable, keep_blank: bool = False) -> None:
        self.table = table
        self._keep_blank = keep_blank
        self.whole: Chunk | None = None

    def first(self) -> Chunk:
        chunk = next(iter(self), None)
        if chunk is None:
            raise InputError("The table has a header but no rows.", "Add at least one row of data.")
        if chunk.fraction == 1:
            self.whole = chunk
        return chunk

    def __iter__(self) -> Iterator[Chunk]:
        if self.whole is not None:
            yield self.whole
            return
        for chunk in self.table.chunks():
            chunk = chunk if self._keep_blank else chunk.without_blank_rows()
            if len(chunk.rows):
                yield chunk


class Specimens:
    """A table whose columns have their roles. Made by `read_training` and `read_unknowns`."""

    def __init__(
        self,
        rows: _Rows,
        numbers: Numbers,
        measured: Sequence[int],
        id: int | None,
        group: Labels | None = None,
        unit: Labels | None = None,
        covariates: Mapping[str, int | Labels] | None = None,
        notices: Sequence[str] = (),
    ) -> None:
        names = rows.table.names
        self.columns = tuple(names[j] for j in measured)
        self.group = None if group is None else group.name
        self.id = None if id is None else names[id] or None
        self.notices = [*rows.table.notices, *notices]
        self.progress: Callable[[float], None] | None = None
        self._rows, self._numbers, self._measured, self._id = rows, numbers, measured, id
        self._group, self._unit, self._covariates = group, unit, covariates or {}

    def batches(self) -> Iterator[Batch]:
        """Yield every row in order, incomplete and unlabelled ones included."""
        before = 0
        for chunk in self._rows if self._rows.whole else ahead(self._rows):
            yield self._batch(chunk, before)
            before += len(chunk.rows)
            if self.progress is not None:
                self.progress(chunk.fraction)
        for labels in (self._group, self._unit, *self._covariates.values()):
            if isinstance(labels, Labels):
                self.notices += [text for text in labels.notices() if text not in self.notices]

    def _batch(self, chunk: Chunk, before: int) -> Batch:
        group, group_at, remedy = None, 0, ""
        if self._group is not None:
            group, group_at = self._group.read(chunk), self._group.position
            remedy = _NOT_MEASURED
        roles.refuse_summary_rows(self._rows.table, chunk, self._id, group_at, group)
        return Batch(
            values=self._numbers.parse(chunk, self._measured, remedy),
            rows=chunk.rows,
            ids=self._ids(chunk, before),
            group=group,
            unit=None if self._unit is None else self._unit.read(chunk),
            covariates={
                name: source.read(chunk)
                if isinstance(source, Labels)
                else self._numbers.parse(chunk, [source], _NOT_A_COVARIATE)[:, 0]
                for name, source in self._covariates.items()
            },
        )

    def _ids(self, chunk: Chunk, before: int) -> pa.Array:
        numbered = pa.array(before + 1 + np.arange(len(chunk.rows))).cast(pa.string())
        if self._id is None:
            return numbered
        ids = as_text(chunk.columns[self._id])
        return pc.if_else(pc.equal(ids, ""), numbered, ids)


def read_training(
    table: object,
    *,
    group: str,
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    id: str | None = None,
    unit: str | None = None,
    covariates: Sequence[str] = (),
    factors: Sequence[str] = (),
    options: ReadOptions = _DEFAULTS,
) -> Specimens:
    """Open a table of specimens of known groups.

    `covariates` are read as numbers and `factors` as levels; both come in `Batch.covariates`.
    """
    source = open_table(table, [str(group), *as_items(() if columns is None else columns)], options)
    rows, header = _Rows(source), Header(source.names)
    numbers = Numbers(source.names, options)

    def labels(name: str, option: str, unknown: Sequence[str] = ()) -> Labels:
        position = header.find(name, option)
        return Labels(source.names[position], position, unknown, is_group=option == "group")

    groups = labels(group, "group", options.unknown)
    units = None if unit is None else labels(unit, "unit")
    levels = {name: labels(name, "ignore") for name in factors}
    slopes = {name: header.find(name, "ignore") for name in covariates if name not in levels}
    id_at = None if id is None else header.find(id, "id")
    taken = {groups.position, *slopes.values(), *(factor.position for factor in levels.values())}
    unit_at = None if units is None else units.position
    taken |= {j for j in (id_at, unit_at) if j is not None}
    excluded = set(header.select(exclude, "exclude"))

    first = rows.first()
    notices: list[str] = []
    free = [j for j in source.data_columns if j not in taken and j not in excluded]
    if columns is None:
        entries = roles.count_entries(source, first, numbers, free)
        measured, _ = roles.numeric_columns(source, free, entries)
    else:
        measured = [j for j in header.select(columns, "columns", taken) if j not in excluded]
    if groups.position in measured:
        raise InputError(
            f"{groups.name!r} is the group.", "Take it out of ", Option("columns"), "."
        )
    header.require_distinct_names(measured)
    numbers.settle_decimal(first, [*measured, *slopes.values()])
    if columns is None:
        plain = roles.plain_measurements(source, first, numbers, measured)
        undecided = [j for j in free if j not in plain]
        others, notices = roles.survey(source, rows, numbers, undecided, groups)
        measured = sorted([*plain, *others])
        header.require_distinct_names(others)
    if not measured:
        remedy = "Name the measurements in ", Option("columns"), "."
        reasons = (Message(" ", notice) for notice in notices)
        raise InputError("There are no numeric columns left to analyse.", *remedy, *reasons)
    if id is None:
        id_at = roles.find_id(source, first, numbers, {*taken, *measured} - {unit_at})
    return Specimens(rows, numbers, measured, id_at, groups, units, slopes | levels, notices)


def read_unknowns(
    table: object,
    *,
    columns: Sequence[str],
    id: str | None = None,
    default_id: str | None = None,
    options: ReadOptions = _DEFAULTS,
) -> Specimens:
    """Open a table of specimens to classify, taking `columns` by name and in that order."""
    wanted = as_items(columns)
    source = open_table(table, wanted, options)
    rows, header = _Rows(source, keep_blank=True), Header(source.names)
    numbers = Numbers(source.names, options)
    places = header.places(wanted)
    if absent := [name for name in wanted if name not in places]:
        raise InputError(
            f"The table has no column {listing(map(repr, absent))}, which the model needs.",
            Message("If it was not measured, name it in ", Option("exclude"), ", "),
            "or add it as an empty column. "
            f"The columns are: {listing(filter(None, source.names), 20)}.",
        )
    measured = list(places.values())
    first = rows.first()
    numbers.settle_decimal(first, measured)
    if id is None and default_id is not None and len(header.matches(default_id)) == 1:
        id = default_id
    if id is not None:
        return Specimens(rows, numbers, measured, header.find(id, "id"))
    id_at = roles.find_id(source, first, numbers, set(measured))
    return Specimens(rows, numbers, measured, id_at)


def read_directions(table: object, *, options: ReadOptions = _DEFAULTS) -> pd.DataFrame:
    """Read one direction a row, under a header of measurement names. Label columns are dropped."""
    source = open_table(table, (), options)
    rows, numbers = _Rows(source), Numbers(source.names, options)
    first = rows.first()
    named = source.data_columns
    entries = np.sum([roles.count_entries(source, chunk, numbers, named) for chunk in rows], axis=0)
    positions, _ = roles.numeric_columns(source, named, entries)
    if not positions:
        raise InputError(
            "The directions have no numeric columns.", "Give one for each measurement."
        )
    Header(source.names).require_distinct_names(positions)
    numbers.settle_decimal(first, positions)
    values = np.vstack([numbers.parse(chunk, positions, "") for chunk in rows])
    if np.isnan(values).any():
        i, k = np.argwhere(np.isnan(values))[0]
        row = np.concatenate([chunk.rows for chunk in rows])[i]
        cell = Cell(int(row), source.names[positions[k]])
        cause = f"Direction {i + 1} has no value in column {cell.column!r}."
        raise InputError(cause, "Write 0 if the measurement plays no part in it.", cell=cell)
    return pd.DataFrame(values, columns=[source.names[j] for j in positions])
