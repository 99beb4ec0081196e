"""Give landmarks their roles, in a reference and among unknowns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.errors import InputError, Message, Option, listing
from burnaby.io.aligned import aligned_layout
from burnaby.io.axes import FEWEST_LANDMARKS, named_layout
from burnaby.io.behaviour import MOSTLY
from burnaby.io.names import Header
from burnaby.io.options import ReadOptions
from burnaby.io.shape_columns import LOG_SIZE, NONE, SIZE
from burnaby.io.shape_tables import marked, measured
from burnaby.io.specimens import Specimens
from burnaby.io.table import RawTable

ATTRIBUTE = "landmarks"  # of a frame from read_landmarks: what its columns cannot say
_AS_MEASUREMENTS = Message("To treat them as plain measurements, give ", Option("landmarks", NONE))


def open_columns(
    source: RawTable,
    columns: str | Sequence[str] | None,
    exclude: str | Sequence[str],
    named: Sequence[str | None],
) -> list[int]:
    """The columns that may become measurements. A faulty option is reported later."""
    header = Header(source.names)
    closed = {j for name in named if name is not None for j in header.matches(name)}
    with suppress(InputError):
        closed |= set(header.select(exclude, "exclude"))
    with suppress(InputError):
        chosen = source.data_columns if columns is None else header.select(columns, "columns")
        return [j for j in chosen if j not in closed]
    return []


def recognised(table: RawTable, positions: Sequence[int], options: ReadOptions) -> RawTable:
    """Mark any landmarks among these columns: aligned ones, or named ones beside their size."""
    layout = named_layout(table.names, positions) if SIZE in table.names else []
    is_declared = len(layout) >= FEWEST_LANDMARKS
    if not is_declared:
        layout = aligned_layout(table.names, table.first(), positions, options) or []
    if not layout:
        return table
    found = measured(marked(table, layout), options)
    assert found.shapes is not None
    shapes = found.shapes
    if not (is_declared or shapes.is_aligned):
        return table
    if is_declared and not shapes.is_aligned:
        return found
    kind = "already aligned " if shapes.is_aligned else ""
    text = f"{shapes.names[0]} to {shapes.names[-1]} are the {kind}coordinates of {shapes.k} "
    notice = Message(text, "landmarks, and are read as shapes. ", _AS_MEASUREMENTS, ".")
    return replace(found, notices=[notice, *found.notices])


def raw_coordinates(names: Sequence[str], measured: Sequence[int], are_named: bool) -> list[str]:
    """A caution for measurements that are named like landmarks, as their values cannot tell.

    It is an error if they are nearly all the measurements, unless the user named them.
    """
    layout = named_layout(names, measured)
    if len(layout) < FEWEST_LANDMARKS:
        return []
    columns = [names[j] for landmark in layout for j in landmark]
    places = sorted(j for landmark in layout for j in landmark)
    if places[-1] - places[0] < len(places):
        columns = [f"{names[places[0]]}:{names[places[-1]]}"]
    cause = f"The columns are named like the coordinates of {len(layout)} landmarks"
    remedy = Message("To compare shapes, add ", Option("landmarks", ",".join(columns)), ".")
    if len(places) >= MOSTLY * len(measured) and not are_named:
        raise InputError(f"{cause}.", remedy, " ", _AS_MEASUREMENTS, ".")
    text = (
        f"{cause}, and were taken for plain measurements, so position and rotation count as "
        "differences. "
    )
    return [Message(text, remedy)]


def with_attributes(table: RawTable, frame: object) -> RawTable:
    """Restore what a frame from `read_landmarks` keeps beside its columns."""
    kept = frame.attrs.get(ATTRIBUTE) if isinstance(frame, pd.DataFrame) else None
    if table.shapes is None or not isinstance(kept, dict):
        return table
    shapes = replace(table.shapes, is_scaled=kept.get("is_scaled"))
    if kept.get("names") == list(shapes.names):
        shapes = replace(shapes, sliders=np.array(kept["sliders"], int).reshape(-1, 3))
    return replace(table, shapes=shapes)


def take_shapes(
    found: Specimens, free: Sequence[int], chosen: Sequence[int] | None, with_size: bool
) -> None:
    """`free` are the columns without a role, and `chosen` any that the user named."""
    table, first = found.chunks.table, found.chunks.first
    assert table.shapes is not None
    header = Header(table.names)
    coordinates = [header.find(name, None) for name in table.shapes.names]
    size, log_size = header.find(SIZE, None), header.find(LOG_SIZE, None)
    if lacking := set(coordinates) - set(free if chosen is None else chosen):
        raise InputError(
            "A shape needs all its coordinates, but these are left out or have another role: "
            f"{listing(table.names[j] for j in sorted(lacking))}.",
            "In a table, name the landmarks to use in ",
            Option("landmarks"),
            ".",
        )
    if others := [table.names[j] for j in sorted(set(chosen or ()) - set(coordinates))]:
        raise InputError(
            f"Landmarks cannot be analysed together with other measurements: {listing(others)}.",
            Message("Take them out of ", Option("columns"), ". "),
            Message(Option("with_size", True), " adds the centroid size."),
        )
    needs_size = with_size or {size, log_size} & set(found.covariates.values())
    if needs_size and np.isnan(np.asarray(table.whole().columns[size])).all():
        raise InputError(
            "No specimen's size is known: the coordinates have been scaled to one size.",
            "Give the raw coordinates, or add the sizes as a column named centroid_size.",
        )
    found.shapes, found.size_at = table.shapes, size
    found.measured = coordinates + [log_size] * with_size
    found.numbers.settle_decimal(first, list(found.covariates.values()))


def as_in_model(
    table: RawTable, mean: Floats, coordinates: Sequence[str], options: ReadOptions
) -> RawTable:
    """Give unknowns' landmarks the model's names, by position, and their sizes."""
    (k, d), header = mean.shape, Header(table.names)
    if table.shapes is None:
        places = header.places(coordinates)
        if len(places) == k * d:
            layout = np.reshape(list(places.values()), (k, d)).tolist()
        elif len(layout := named_layout(table.names, table.data_columns)) != k:
            absent = listing(repr(name) for name in coordinates if name not in places)
            raise InputError(
                f"The model needs {k} landmarks, and the table has no column {absent}.",
                Message("Name its coordinates in ", Option("landmarks"), ". "),
                "A lost landmark needs its columns too, left empty.",
            )
        table = marked(table, layout)
    shapes = table.shapes
    assert shapes is not None
    if (shapes.k, shapes.d) != (k, d):
        raise InputError(
            f"These specimens have {shapes.k} landmarks in {shapes.d} dimensions, and the model "
            f"has {k} in {d}.",
            "Digitise the same landmarks in the same order, marking any that is lost as missing.",
        )
    spelt = dict.fromkeys(coordinates, "") | dict(zip(shapes.names, coordinates, strict=True))
    names = [spelt.get(name, name) for name in table.names]
    table = replace(table, names=names, shapes=replace(shapes, names=tuple(coordinates)))
    return measured(table, options, mean)
