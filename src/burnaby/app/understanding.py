"""What was understood of a table: its cells, its columns' roles, its groups and its gaps."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from burnaby.app.problems import Noting, Problem
from burnaby.app.state import Options
from burnaby.arguments import keywords
from burnaby.data.opening import opened, read_options
from burnaby.errors import BurnabyError, Option, counted, listing, worded
from burnaby.io.files import File
from burnaby.io.names import Header, called
from burnaby.io.numbers import numeric_codes
from burnaby.io.sources import open_table
from burnaby.io.specimens import Specimens
from burnaby.io.table import RawTable, as_text
from burnaby.io.workbook import sheet_names
from burnaby.progress import progress
from burnaby.spec.model_spec import ModelSpec

MOST_ROWS, MOST_COLUMNS = 1_000, 100  # that are shown, besides any with bad cells
MOST_LABELS, MOST_CODES = 60, 8
PAGE_ROWS = 25
LONGEST_CELL = 60
_LONG_DECIMALS = re.compile(r"(\.0*\d{5})\d{3,}$")


@dataclass
class Column:
    name: str
    cells: list[str]  # of the rows that are shown
    labels: Counter[str]  # with their rows, unless they are too many
    role: str = ""
    is_used: bool = False  # as a measurement
    is_taken: bool = False  # for another role
    gaps: int = 0

    @property
    def could_be_groups(self) -> bool:
        """A few labels, each on several rows. Numbers must be whole, and fewer still."""
        numbers = numeric_codes(list(self.labels))
        most = MOST_CODES if len(numbers) > len(self.labels) / 2 else MOST_LABELS
        is_few = 1 < len(self.labels) <= min(most, self.labels.total() / 2)
        return is_few and all(each.is_integer() for each in numbers)


@dataclass
class Understanding:
    problem: Problem | None = None
    sheets: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    n_hidden: int = 0  # columns
    rows: list[int] = field(default_factory=list)
    n_rows: int = 0
    shapes: str = ""
    measured: list[str] = field(default_factory=list)
    summary: str = ""
    notices: list[str] = field(default_factory=list)
    advice: list[Option] = field(default_factory=list)

    def pages(self, bad: list[tuple[int, str]]) -> list[tuple[int, ...]]:
        """Places among the rows, first those with a bad cell."""
        faulty = {row for row, _ in bad}
        order = sorted(range(len(self.rows)), key=lambda i: self.rows[i] not in faulty)
        return list(batched(order, PAGE_ROWS, strict=False))


def understood(folder: Path, path: Path, options: Options) -> Understanding:
    """As much as can be told. An error ends the reading, and keeps what came before it."""
    found, table, specimens, gaps = Understanding(), None, None, None
    found.sheets = sheet_names(File(str(path))) if path.is_file() else []
    try:
        given = keywords(options)
        table = open_table(path, options.get("group", ()), read_options(given), given.get("id"))
        if "group" in given or "group_from_id" in given:
            specimens = opened(path, ModelSpec.of(given.get("ignore"), False), given)
            table, gaps = specimens.chunks.table, _count(specimens, found)
    except BurnabyError as error:
        found.problem = Problem.of(error)
    try:
        columns = _cells(table, found) if table else {}
    except BurnabyError as error:
        found.problem, columns = found.problem or Problem.of(error), {}
    if specimens:
        _give_roles(specimens, columns, options, gaps or {})
        found.measured = list(specimens.columns)
    found.columns = list(columns.values())
    notices = specimens.notices if specimens else table.notices if table else []
    found.notices = [worded(text, Noting(found.advice)) for text in notices]
    return found


def _count(specimens: Specimens, found: Understanding) -> dict[int, int]:
    """Counts the groups, and returns each measurement's gaps."""
    gaps, groups, unlabelled = np.zeros(len(specimens.measured), int), Counter[str](), 0
    with progress("Reading") as specimens.progress:
        for batch in specimens.batches():
            gaps += np.isnan(batch.values).sum(axis=0)
            counts = pd.Series(batch.group).value_counts(sort=False)
            groups.update({str(label): n for label, n in counts.items() if n})
            unlabelled += len(batch.rows) - int(counts.sum())
    counts_text = listing((f"{label} ({n:,})" for label, n in sorted(groups.items())), MOST_LABELS)
    what = "Landmarks" if specimens.shapes else counted(len(gaps), "measurement")
    found.summary = f"{what} in {counted(len(groups), 'group')}: {counts_text}."
    if unlabelled:
        found.summary += f" Without a group, and so to be identified: {counted(unlabelled, 'row')}."
    if gaps.any():
        found.summary += f" There are gaps in {counted(gaps.sum(), 'cell')}."
    return dict(zip(specimens.measured, gaps.tolist(), strict=True))


def _cells(table: RawTable, found: Understanding) -> dict[int, Column]:
    bad, coordinates = found.problem.cells if found.problem else [], set[str]()
    if shapes := table.shapes:
        found.shapes, coordinates = f"{shapes.k} landmarks in {shapes.d}D", set(shapes.names)
    places = [j for j, name in enumerate(table.names) if name not in coordinates]
    found.n_hidden = max(len(places) - MOST_COLUMNS, 0)
    faulty = {cell.column for cell in bad}
    # Labels come at either end of a table of spectra.
    shown = {*places[: MOST_COLUMNS - 10], *places[-10:]}
    shown |= {j for j, name in enumerate(table.names) if name in faulty}
    columns = {j: Column(called(table.names, j), [], Counter()) for j in sorted(shown)}
    for chunk in table.chunks():
        chunk = chunk.without_blank_rows()
        is_early = found.n_rows + np.arange(len(chunk.rows)) < MOST_ROWS
        kept = np.flatnonzero(is_early | np.isin(chunk.rows, [cell.row for cell in bad]))
        found.rows += chunk.rows[kept].tolist()
        found.n_rows += len(chunk.rows)
        for j, column in columns.items():
            texts = as_text(chunk.columns[j].take(kept)).to_pylist()
            column.cells += [_LONG_DECIMALS.sub(r"\1…", text)[:LONGEST_CELL] for text in texts]
            if len(column.labels) <= MOST_LABELS:
                counts = pc.value_counts(as_text(chunk.columns[j]))[: MOST_LABELS + 2].to_pylist()
                column.labels.update({x["values"]: x["counts"] for x in counts if x["values"]})
    for column in columns.values():
        if len(column.labels) > MOST_LABELS:
            column.labels.clear()
    return {j: column for j, column in columns.items() if table.names[j] or any(column.cells)}


def _give_roles(
    specimens: Specimens, columns: dict[int, Column], options: Options, gaps: dict[int, int]
) -> None:
    header, used = Header(specimens.chunks.table.names), set(specimens.measured)
    reasons = {name: why for why, names in specimens.unused.items() for name in names}
    roles = dict.fromkeys(header.select(options.get("exclude", ()), "exclude"), "Left out by you")
    roles |= dict.fromkeys(used, "Measurement")
    taken = {} if specimens.id_at is None else {specimens.id_at: "Specimen id"}
    taken |= dict.fromkeys(specimens.covariates.values(), "Ignored, as a number")
    taken |= {each.position: "Ignored, as a category" for each in specimens.factors.values()}
    if specimens.unit:
        taken |= dict.fromkeys(header.matches(specimens.unit), "Animal or site that rows share")
    taken |= {j: "Groups" for name in options.get("group", ()) for j in header.matches(name)}
    unused = "Not among those chosen" if "columns" in options else "Not used"
    for j, column in columns.items():
        why = f"Passed over as {reasons[column.name]}" if column.name in reasons else unused
        column.role, column.gaps = taken.get(j) or roles.get(j, why), gaps.get(j, 0)
        column.is_used, column.is_taken = j in used, j in taken and j not in used
