"""A table's rows: held in memory if they are few, and otherwise read again at need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Ints, Mask
from burnaby.data.arrays import rows_of
from burnaby.data.averages import refuse_averages
from burnaby.data.census import Census
from burnaby.data.copies import near_copies
from burnaby.data.crossing import Crossing
from burnaby.data.dataset import Dataset
from burnaby.data.gaps import completed, costly_groups
from burnaby.data.limits import keeps_groups
from burnaby.data.moments import GroupMoments, summarise
from burnaby.data.outliers import wild_value
from burnaby.data.rows import Rows, joined
from burnaby.errors import InputError, Option, listing
from burnaby.io.crossing import Cells
from burnaby.io.reading import unused_notices
from burnaby.io.shape_columns import LOG_SIZE
from burnaby.io.specimens import Batch, Specimens
from burnaby.spec.alignment import Alignment
from burnaby.spec.ignore import Allometry
from burnaby.spec.model_spec import ModelSpec

MOST_CELLS_HELD = 25_000_000  # 200 MB
MOST_UNKNOWN_CELLS = 5_000_000  # of the unlabelled rows' measurements and results


@dataclass(frozen=True)
class Provenance:
    """What the table held, and the names of its columns of groups, ids and units."""

    group: str
    id: str | None
    unit: str | None
    n_read: int
    n_incomplete: int
    n_unlabelled: int
    unused: dict[str, list[str]]  # the columns that were passed over, by the reason
    cautions: list[str]
    notices: list[str]
    chosen: list[str]  # the notices of rows that the user chose, which belong in the methods
    crossing: Crossing | None  # where the groups are the cells of two factors
    links: Ints | None = None  # of a wireframe: m × 2 landmarks, from 0


def read_table(
    specimens: Specimens,
    spec: ModelSpec,
    min_group: int | None,
    keeps_incomplete: bool,
    small: Sequence[object] = (),
) -> tuple[Dataset, Provenance, list[Batch]]:
    """One pass gives the reference, and the unlabelled rows unless they are too many to list.

    If it finds groups that are too `small`, a second pass goes without them.
    """

    alignment = spec.transform.alignment

    def batches() -> Iterator[Batch]:
        for batch in specimens.batches():
            batch = batch.take(~pd.Series(batch.group).isin(small).to_numpy()) if small else batch
            yield _of_shapes(batch, spec, alignment) if alignment else batch

    group, unit = str(specimens.group), specimens.unit
    summary: GroupMoments | None = None
    census, is_held = Census(specimens.columns, group, unit), True
    held, unlabelled, wild = list[Rows](), list[Batch](), list[str]()
    for batch in batches():
        usable = census.add(batch, _gaps(batch, keeps_incomplete))
        if census.n_unlabelled * len(specimens.columns) <= MOST_UNKNOWN_CELLS:
            unlabelled.append(batch.take(np.asarray(pd.isna(batch.group))))
        if not usable.any():
            continue
        rows = _rows(batch, usable, specimens.columns, spec)
        layout = rows.layout | summary.layout if summary else rows.layout
        by_group = spec.is_quadratic or keeps_groups(census.complete.total(), layout)
        found = [] if alignment else wild_value(_plugged(rows))  # it may refuse any batch
        summary = summary + summarise(rows, by_group) if summary else summarise(rows, by_group)
        wild = wild or found
        n = census.complete.total()
        is_held &= n * layout.width <= MOST_CELLS_HELD or n < layout.width
        held = [*held, rows] if is_held else [rows]
    labels = census.complete | census.incomplete | census.unmeasured
    if specimens.groups and not isinstance(specimens.groups, Cells) and not min_group:
        specimens.groups.refuse_misspelt(labels)
    if few := [label for label in labels if census.complete[label] < (min_group or 0)]:
        if len(labels) - len(few) < 2:
            cause = f"Fewer than two groups have {min_group} specimens that can be used."
            raise InputError(cause, "Lower ", Option("min_group"), ".")
        return read_table(specimens, spec, None, keeps_incomplete, few)
    census.check()
    assert summary is not None
    layout, n = summary.layout, census.complete.total()

    def reread() -> Iterator[Rows]:
        count = 0
        for batch in batches():
            usable = np.asarray(pd.notna(batch.group)) & ~_gaps(batch, keeps_incomplete).any(axis=1)
            if usable.any():
                yield _rows(batch, usable, layout.columns, spec).recoded(layout)
            count += usable.sum()
        if count != n:
            raise InputError("The file changed while it was being read.", "Run this again.")

    if census.n_unlabelled * (len(layout.columns) + 3 * len(layout.labels)) > MOST_UNKNOWN_CELLS:
        unlabelled = []
    if is_held and len(held) == 1:
        refuse_averages(held[0])
    if is_held and not unit:
        wild += near_copies(held[0].take(np.flatnonzero(~held[0].is_incomplete)))
    counts = census.n_read, census.incomplete.total(), census.n_unlabelled
    cautions = [
        *(specimens.groups.cautions() if specimens.groups else []),
        *specimens.cautions,
        *census.cautions,
        *wild,
    ]
    notices = [*specimens.notices, *census.notices, *wild]
    if small:
        notices.append(f"Left out these groups, as too small: {listing(small, 30)}.")
    dataset = Dataset(summary, joined(held, layout), n, None if is_held else reread)
    dataset = completed(dataset, spec.is_quadratic)
    unused = specimens.unused | dataset.summary.left_out
    cautions += costly_groups(dataset.summary, group)
    notices += unused_notices(dataset.summary.left_out)
    cells = specimens.groups
    crossing = Crossing.of(cells, layout.labels) if isinstance(cells, Cells) else None
    provenance = Provenance(
        group, specimens.id, unit, *counts, unused, cautions, notices, specimens.chosen, crossing
    )
    return dataset, provenance, unlabelled


def _of_shapes(batch: Batch, spec: ModelSpec, alignment: Alignment) -> Batch:
    """Without the mirrored references, and with size as a covariate if growth is ignored."""
    batch = batch.take(~alignment.is_mirrored(batch.values) | np.asarray(pd.isna(batch.group)))
    batch = replace(batch, values=np.where(spec.transform.gaps(batch.values), np.nan, batch.values))
    if batch.sizes is None or not spec.terms(Allometry):
        return batch
    return replace(batch, covariates=batch.covariates | {LOG_SIZE: np.log(batch.sizes)})


def _rows(batch: Batch, usable: Mask, columns: tuple[str, ...], spec: ModelSpec) -> Rows:
    batch = batch if usable.all() else batch.take(usable)
    is_wide = len(batch.rows) < len(columns)  # and then its rows are often copied
    values = np.ascontiguousarray(batch.values) if is_wide else batch.values
    rows = rows_of(values, batch.group, spec, batch.covariates, columns=columns)
    units = None if batch.unit is None else np.asarray(batch.unit)
    return replace(rows, numbers=batch.rows, ids=batch.ids, units=units, sizes=batch.sizes)


def _plugged(rows: Rows) -> Rows:
    """With a median in each gap, which no check for wild values takes amiss."""
    if not np.isnan(rows.values).any():
        return rows
    cells = pd.DataFrame(rows.values)
    cells = cells.fillna(cells.groupby(rows.codes).transform("median")).fillna(cells.median())
    return replace(rows, values=cells.fillna(1).to_numpy())


def _gaps(batch: Batch, keeps_incomplete: bool) -> Mask:
    """Those that cost a row: of the measurements, then the covariates and the unit."""
    gaps, others = np.isnan(batch.values), [pd.isna(each) for each in batch.covariates.values()]
    if keeps_incomplete:
        gaps &= gaps.all(axis=1, keepdims=True)
        others = [np.zeros_like(each) for each in others]
    if batch.unit is not None:
        others.append(pd.isna(batch.unit))
    return np.column_stack([gaps, *others]) if others else gaps
