"""Make a table of landmarks: its coordinates checked, and their centroid sizes beside them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from burnaby.core.arrays import Floats
from burnaby.core.procrustes import centroid_sizes, has_size
from burnaby.errors import InputError, Message, Option, counted, listing
from burnaby.io import axes
from burnaby.io.aligned import aligned_layout, are_aligned, size_logarithm
from burnaby.io.bad_cells import refusal
from burnaby.io.long_tables import widened
from burnaby.io.names import Header
from burnaby.io.numbers import Numbers
from burnaby.io.options import ReadOptions
from burnaby.io.roles import id_columns
from burnaby.io.shape_columns import LOG_SIZE, SIZE, ShapeColumns
from burnaby.io.table import Chunk, RawTable, as_text

Names = NDArray[np.str_]  # of the specimens, as messages give them


def marked(table: RawTable, layout: axes.Layout) -> RawTable:
    """The table, with these columns as its landmarks."""
    positions = [j for landmark in layout for j in landmark]
    if not all(names := tuple(table.names[j] for j in positions)):
        raise InputError("A column of coordinates has no name.", "Add it to the header.")
    Header(table.names).require_distinct_names(positions)
    return replace(table, shapes=ShapeColumns(names, len(layout[0])))


def selected(table: RawTable, options: ReadOptions, id: str | None) -> RawTable:
    """Mark the landmarks that the user has named, in a wide table or a long one."""
    names = table.names
    positions = Header(names).select(options.landmarks or (), "landmarks")
    layout = axes.named_layout(names, positions)
    axes.require_whole_landmarks(names, positions, layout)
    if len(positions) in (2, 3):
        return widened(table, layout[0] if layout else positions, id)
    if layout:
        return marked(table, layout)
    possible = axes.possible_layouts(positions)
    found = aligned_layout(names, table.whole(), positions, options)
    if not found and len({len(each) for each in possible}) != 1:
        cause = Message(f"The {len(positions)} columns in ", Option("landmarks"))
        doubt = "could be in two dimensions or three" if possible else "are not whole landmarks"
        raise InputError(
            Message(cause, f" {doubt}."), "Head them x1, y1, x2, ... or x1, y1, z1, ..."
        )
    layout = found or possible[0]
    first = listing(names[j] for j in layout[0])
    notice = f"Read the coordinates as {len(layout)} landmarks, of which the first is {first}."
    return marked(replace(table, notices=[*table.notices, notice]), layout)


def measured(table: RawTable, options: ReadOptions, mean: Floats | None = None) -> RawTable:
    """Add the sizes to a table whose landmarks are marked. `mean` is a model's mean shape."""
    assert table.shapes is not None
    cells, names, header = table.whole(mean is not None), table.names, Header(table.names)
    n, k, d = len(cells.rows), table.shapes.k, table.shapes.d
    naming = id_columns(table, cells, Numbers(names, options))
    ids = as_text(cells.columns[naming[0]]).to_pylist() if naming else [""] * n
    called = np.array([repr(x) if x else f"row {i}" for x, i in zip(ids, cells.rows, strict=True)])
    if k < axes.FEWEST_LANDMARKS:
        cause = f"Specimen {called[0]} has {counted(k, 'landmark')}, as have any others."
        raise InputError(cause, f"A shape needs at least {axes.FEWEST_LANDMARKS}.")
    positions = [header.find(name, None) for name in table.shapes.names]
    shapes = _numbers(table, cells, positions, options, called).reshape(n, k, d)
    notices, cautions = _check(shapes, called)
    given = [j for j, name in enumerate(names) if size_logarithm(name) is not None]
    given = given if table.shapes.is_scaled is None else []  # a TPS file's only marks the scales
    if is_aligned := are_aligned(shapes, bool(given)):
        sizes = np.full(n, np.nan)
        for j in sorted(given, key=lambda j: bool(size_logarithm(names[j])))[:1]:
            sizes = _sizes(_numbers(table, cells, [j], options, called)[:, 0], names[j])
            if np.isfinite(sizes).any():
                notices.append(f"Took the centroid sizes from the column {names[j]!r}.")
    else:
        sizes = centroid_sizes(shapes, mean)
        for j in header.matches(SIZE)[:1]:
            is_unknown = np.isnan(_numbers(table, cells, [j], options, called)[:, 0])
            if not is_unknown.all() and (is_unknown := is_unknown & np.isfinite(sizes)).any():
                sizes[is_unknown] = np.nan
                cautions.append(
                    f"{is_unknown.sum():,} of {n:,} specimens have no scale, so their shape is "
                    f"used and their size is unknown: {listing(called[is_unknown])}."
                )
    columns = dict(enumerate(cells.columns))
    columns |= dict(zip(positions, map(pa.array, shapes.reshape(n, -1).T), strict=True))
    chunk = Chunk(list(columns.values()), cells.rows, 1.0)
    table = replace(
        table,
        chunks=lambda: iter([chunk]),
        notices=[*table.notices, *notices],
        cautions=[*table.cautions, *cautions],
        shapes=replace(table.shapes, is_aligned=is_aligned),
    )
    return table.with_columns(
        [SIZE, LOG_SIZE], lambda _: [pa.array(sizes), pa.array(np.log(sizes))]
    )


def _numbers(
    table: RawTable, cells: Chunk, positions: Sequence[int], options: ReadOptions, called: Names
) -> Floats:
    numbers = Numbers(table.names, options)
    numbers.settle_decimal(cells, positions)
    if (values := numbers.parse(cells, positions, False)) is not None:
        return np.array(values, order="C")
    error = refusal(table.names, numbers, [cells], positions, ())
    assert error.cell is not None
    cause = Message(f"Specimen {called[cells.rows == error.cell.row][0]}: ", error.cause)
    raise InputError(cause, error.remedy, cell=error.cell)


def _check(shapes: Floats, called: Names) -> tuple[list[str], list[str]]:
    """Blank what is of no use, and give the notices and the cautions."""
    is_lost = np.asarray(np.isnan(shapes).any(axis=2))
    shapes[is_lost] = np.nan
    counts, notices, cautions = (~is_lost).sum(axis=1), [], []
    if (is_point := (counts > 1) & ~has_size(shapes)).any():
        raise InputError(
            f"Every landmark is at one point in specimen {listing(called[is_point])}.",
            "Digitise it again, or remove it.",
        )
    if (is_scant := counts < axes.FEWEST_LANDMARKS).any():
        shapes[is_scant] = np.nan
        cautions.append(f"Too few landmarks are left to give a shape: {listing(called[is_scant])}.")
    if (is_broken := (counts < shapes.shape[1]) & ~is_scant).any():
        notices.append(
            f"{counted(is_lost[is_broken].sum(), 'landmark is', 'landmarks are')} lost, in "
            f"{counted(is_broken.sum(), 'specimen')}: {listing(called[is_broken])}."
        )
    return notices, cautions


def _sizes(values: Floats, name: str) -> Floats:
    if logarithm := size_logarithm(name):
        return np.asarray(10**values if logarithm == "log10" else np.exp(values))
    return np.where(values > 0, values, np.nan)
