"""A table's training rows: held in memory if they are few, and otherwise read again at need."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from burnaby.core.arrays import Mask
from burnaby.data.arrays import rows_of
from burnaby.data.census import Census
from burnaby.data.limits import keeps_groups
from burnaby.data.moments import GroupMoments, summarise
from burnaby.data.outliers import wild_value
from burnaby.data.rows import Labels, Rows
from burnaby.io.specimens import Batch, Specimens
from burnaby.model.spec import Settings

MOST_CELLS_HELD = 12_000_000


@dataclass(frozen=True)
class Part:
    """Complete, labelled rows, with their ids and the units that they belong to."""

    rows: Rows
    ids: pa.Array
    units: Labels | None


class Collection:
    """Reads the table once, for its census and its summary."""

    def __init__(self, specimens: Specimens, settings: Settings, unit: str | None) -> None:
        self.specimens, self._settings, self.unit = specimens, settings, unit
        self.wild = ""  # a notice of a value far from all the others
        summary: GroupMoments | None = None
        census: Census | None = None
        held: list[Part] | None = []
        for batch in specimens.batches():
            assert batch.group is not None
            names = [
                *specimens.columns,
                *batch.covariates,
                *([] if unit is None else [unit]),
            ]
            census = census or Census(names, len(specimens.columns))
            if not (usable := census.add(batch.group, _missing(batch))).any():
                continue
            part = self._part(batch, usable)
            added = summarise(part.rows, self._by_group(part.rows, summary))
            wild = wild_value(part.rows)  # of every batch, since it may refuse one
            self.wild = self.wild or wild
            summary = added if summary is None else summary + added
            moments = summary.moments
            if moments.total * summary.layout.width > MOST_CELLS_HELD and not moments.within.rooted:
                held = None
            elif held is not None:
                held.append(part)
        assert census is not None
        census.check()
        assert summary is not None
        self.census, self.summary = census, summary
        self.whole = None if held is None else _joined([self._recoded(part) for part in held])

    def parts(self) -> Iterator[Part]:
        """Every training row in order, coded as in the summary."""
        if self.whole is not None:
            yield self.whole
            return
        for batch in self.specimens.batches():
            usable = np.asarray(pd.notna(batch.group)) & ~_missing(batch).any(axis=1)
            if usable.any():
                yield self._recoded(self._part(batch, usable))

    def _by_group(self, rows: Rows, so_far: GroupMoments | None) -> bool:
        layout = rows.layout if so_far is None else rows.layout | so_far.layout
        n = len(rows) + (0 if so_far is None else so_far.moments.total)
        return self._settings.form.quadratic or keeps_groups(n, layout)

    def _part(self, batch: Batch, usable: Mask) -> Part:
        batch = batch if usable.all() else batch.take(usable)
        rows = rows_of(
            batch.values,
            batch.group,
            self._settings,
            batch.covariates,
            columns=self.specimens.columns,
            numbers=batch.rows,
        )
        return Part(rows, batch.ids, None if batch.unit is None else np.asarray(batch.unit))

    def _recoded(self, part: Part) -> Part:
        return replace(part, rows=part.rows.recoded(self.summary.layout))


def _missing(batch: Batch) -> Mask:
    others = [*batch.covariates.values(), *([] if batch.unit is None else [batch.unit])]
    gaps = np.isnan(batch.values)
    return (
        np.column_stack([gaps, *(np.asarray(pd.isna(each)) for each in others)]) if others else gaps
    )


def _joined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    each = [part.rows for part in parts]
    rows = replace(
        each[0],
        values=np.concatenate([rows.values for rows in each]),
        codes=np.concatenate([rows.codes for rows in each]),
        covariates=tuple(
            map(np.concatenate, zip(*(rows.covariates for rows in each), strict=True))
        ),
        numbers=np.concatenate([rows.numbers for rows in each]),
    )
    units = [part.units for part in parts if part.units is not None]
    ids = pa.concat_arrays([part.ids for part in parts])
    return Part(rows, ids, np.concatenate(units) if units else None)
