"""Turn a table with a row for each landmark into one with a row for each specimen."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from burnaby.core.arrays import Ints
from burnaby.errors import InputError, Option, listing
from burnaby.io.axes import FEWEST_LANDMARKS
from burnaby.io.digitised import require_even
from burnaby.io.names import Header
from burnaby.io.shape_columns import ShapeColumns, coordinate_names
from burnaby.io.survey import levels_of, words_of
from burnaby.io.table import Chunk, RawTable, as_text, text_at
from burnaby.io.vocabulary import may_name_specimens

_LANDMARK = re.compile(r"(landmark|lm|lmk|point|pt|coord|node)s?( (id|no|num|number|name|index))?")


def widened(table: RawTable, axes: Sequence[int], id: str | None) -> RawTable:
    """`axes` are the columns x, y and any z. Columns that vary within a specimen are dropped."""
    cells, names = table.whole(), table.names
    levels = {j: levels_of(cells.columns[j]) for j in range(len(names)) if j not in axes}
    labelled = [j for j in levels if _LANDMARK.fullmatch(words_of(names[j]))]
    given = [j for j in Header(names).matches(id or "") if j in levels]
    id_at = given[0] if given else _id_column(names, levels, labelled)
    if not levels[id_at].all():
        row = cells.rows[levels[id_at].argmin()]
        raise InputError(f"Row {row} has no {names[id_at]!r}.", "Name the specimen in every row.")
    _, starts, specimens = np.unique(levels[id_at], return_index=True, return_inverse=True)
    ids = as_text(cells.columns[id_at].take(starts)).to_pylist()
    kept = [j for j, codes in levels.items() if (codes == codes[starts][specimens]).all()]
    varying = [j for j in levels if j not in kept]
    labels = [j for j in varying if j in labelled]
    labels += [j for j in varying if _labels_landmarks(levels[j], specimens)]
    if labels:
        places = _labelled_places(cells, labels[0], ids, specimens)
    else:
        require_even(ids, np.bincount(specimens).tolist())
        places = pd.Series(specimens).groupby(specimens).cumcount().to_numpy()
    rows = np.full((places.max() + 1, len(ids)), -1)
    rows[places, specimens] = np.arange(len(places))
    shapes = ShapeColumns(coordinate_names(len(rows), len(axes)), len(axes))
    columns = [cells.columns[j].take(starts) for j in kept]
    columns += [cells.columns[j].take(pa.array(at, mask=at < 0)) for at in rows for j in axes]
    chunk = Chunk(columns, cells.rows[starts], 1.0)
    order = f"by {names[labels[0]]!r}" if labels else "in the order of their rows"
    notice = f"Read a row for each landmark: specimens go by {names[id_at]!r}, landmarks {order}."
    return replace(
        table,
        names=[*(names[j] for j in kept), *shapes.names],
        chunks=lambda: iter([chunk]),
        has_row_names=table.has_row_names and 0 in kept,
        notices=[*table.notices, notice],
        shapes=shapes,
        id_columns=(kept.index(id_at),),
    )


def _id_column(names: Sequence[str], levels: dict[int, Ints], labelled: Sequence[int]) -> int:
    """One named as an id, or else the one with most levels whose rows lie together."""
    counts = {j: len(np.unique(codes)) for j, codes in levels.items() if j not in labelled}
    fits = [j for j, n in counts.items() if n * FEWEST_LANDMARKS <= len(levels[j])]
    named = [j for j in fits if may_name_specimens(names[j])]
    runs = [j for j in fits if np.count_nonzero(np.diff(levels[j])) + 1 == counts[j]]
    if not (named or runs):
        raise InputError(
            "With a row for each landmark, a column must name the specimens, and none was found.",
            "Name it in ",
            Option("id"),
            ". If each row is a specimen, name all its coordinates, as in ",
            Option("landmarks", "x1:y8"),
            ".",
        )
    return max(named or runs, key=lambda j: counts[j])


def _labels_landmarks(codes: Ints, specimens: Ints) -> bool:
    """No specimen has a label twice, and one has them all."""
    is_distinct = len(np.unique(codes + 1j * specimens)) == len(codes)
    return is_distinct and len(np.unique(codes)) == np.bincount(specimens).max()


def _labelled_places(cells: Chunk, at: int, ids: Sequence[str], specimens: Ints) -> Ints:
    """Labels with numbers go in the order of those, and others as the fullest specimen has them."""
    labels = pd.Series(as_text(cells.columns[at]).to_pylist())
    if (twice := pd.MultiIndex.from_arrays([specimens, labels]).duplicated()).any():
        i = int(twice.argmax())
        raise InputError(
            f"Specimen {ids[specimens[i]]!r} has landmark {text_at(cells, i, at)!r} twice "
            f"(row {cells.rows[i]}).",
            "Give each specimen, and each replicate, a name of its own.",
        )
    is_rare = labels.map(labels.value_counts()).to_numpy() == 1
    if len(ids) > 2 and is_rare.any():
        odd = (f"{ids[specimens[i]]!r} has {labels[i]!r}" for i in np.flatnonzero(is_rare))
        raise InputError(f"No other specimen has these landmarks: {listing(odd)}.", "Correct them.")
    fullest = labels[specimens == np.bincount(specimens).argmax()]
    order = list(dict.fromkeys([*fullest, *labels]))
    if len({re.sub(r"\d+", "0", label) for label in order}) == 1:
        order.sort(key=lambda label: [int(x) for x in re.findall(r"\d{1,18}", label)])
    return np.asarray(pd.Index(order).get_indexer(pd.Index(labels)))
