"""From a table of landmarks to the alignment, with checks on the digitising."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.digitising import far_and_swapped
from burnaby.core.procrustes import has_size, mean_shape
from burnaby.errors import InputError, Message, Option, counted, listing
from burnaby.io.shape_columns import LOG_SIZE, ShapeColumns
from burnaby.io.specimens import Specimens
from burnaby.spec.alignment import Alignment, as_shapes
from burnaby.spec.ignore import Allometry, Growth, Size, Term
from burnaby.spec.model_spec import ModelSpec
from burnaby.spec.transform import Transform

MOST_CELLS_ALIGNED = 12_000_000  # of the specimens that give the mean shape, and are checked
MOST_MIRRORED = 0.25  # of the specimens. With more, both sides were meant


@dataclass(frozen=True)
class _Reference:
    values: Floats
    shapes: Floats
    ids: list[str]
    codes: Ints
    has_sizes: bool

    def named(self, chosen: Mask) -> str:
        return listing(self.ids[i] for i in np.flatnonzero(chosen))


def aligned_spec(specimens: Specimens, spec: ModelSpec, sliders: Ints, reflects: bool) -> ModelSpec:
    """The options as they apply to landmarks. What the checks find is added to `specimens`."""
    columns = specimens.shapes
    assert columns is not None
    _check_options(spec, LOG_SIZE in specimens.columns)
    reference = _reference(specimens, columns)
    if spec.growth and not reference.has_sizes:
        raise InputError(
            "Growth in shape is the slope on centroid size, and these coordinates no longer hold "
            "their size.",
            "Ignore a column of sizes as a covariate, or start from the raw landmarks.",
        )
    if spec.terms(Size):
        specimens.remarks.append(
            "Alignment has removed size already. To ignore the change of shape with size too, "
            "ignore growth."
        )
    sliders = np.vstack([columns.sliders[~np.isin(columns.sliders[:, 1], sliders[:, 1])], sliders])
    alignment = _alignment(reference, specimens, sliders, reflects)
    terms: list[Term] = [Allometry(LOG_SIZE, 1)] if spec.growth else []
    terms += [term for term in spec.ignore if not isinstance(term, Size | Growth)]
    alignment = replace(alignment, is_scaled=columns.is_scaled)
    return replace(spec, ignore=tuple(terms), transform=Transform(alignment=alignment))


def refuse_without_landmarks(**options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            cause = Message(Option(name), " is for landmarks, and this table has none.")
            raise InputError(cause, "Name the columns of coordinates in ", Option("landmarks"), ".")


def _check_options(spec: ModelSpec, with_size: bool) -> None:
    if spec.transform.takes_logs:
        raise InputError("Landmarks are not logged.", "Leave out ", Option("log", True), ".")
    if spec.select_most:
        cause = "Coordinates cannot be selected, as each depends on all the others once aligned."
        raise InputError(cause, "Leave out ", Option("select", True), ".")
    if spec.growth and spec.growth != Growth():
        cause = "For landmarks, growth is the one slope of shape on log centroid size."
        raise InputError(cause, "Ask for growth with no axis and no number.")
    if with_size and (spec.growth or spec.terms(Size)):
        cause = "Size cannot be both a measurement and ignored."
        raise InputError(cause, "Leave out ", Option("with_size", True), ", or ignore neither.")


def _reference(specimens: Specimens, columns: ShapeColumns) -> _Reference:
    """The labelled specimens that have a shape. Unknowns play no part in the model."""
    parts, ids, groups, has_sizes = list[Floats](), list[str](), list[object](), False
    for batch in specimens.batches():
        is_used = has_size(as_shapes(batch.values, columns.k, columns.d))
        batch = batch.take(is_used & np.asarray(pd.notna(batch.group)))
        parts.append(batch.values)
        ids += batch.ids.to_pylist()
        groups += np.asarray(batch.group).tolist()
        has_sizes |= batch.sizes is not None and bool(np.isfinite(batch.sizes).any())
        if len(ids) * len(columns.names) > MOST_CELLS_ALIGNED:
            break
    if not ids:
        cause = f"No specimen has both a {specimens.group} and three landmarks or more."
        raise InputError(cause, "Check the column of groups.")
    values, codes = np.vstack(parts), pd.factorize(np.array(groups, object))[0]
    return _Reference(values, as_shapes(values, columns.k, columns.d), ids, codes, has_sizes)


def _alignment(
    reference: _Reference, specimens: Specimens, sliders: Ints, reflects: bool
) -> Alignment:
    shapes = reference.shapes
    if (is_unseen := np.isnan(shapes).all(axis=(0, 2))).any():
        cause = f"No specimen with a group has landmark {listing(np.flatnonzero(is_unseen) + 1)}."
        raise InputError(cause, "Remove it from the file.")
    alignment = Alignment(mean_shape(shapes, reflects=True), sliders, reflects)
    is_mirrored = alignment.is_mirrored(reference.values)
    pooling = Message("To pool left and right, add ", Option("reflect", True), ".")
    found = counted(is_mirrored.sum(), "specimen is a mirror image", "specimens are mirror images")
    found += " of the others"
    is_lost = np.bincount(reference.codes, ~is_mirrored) == 0  # a whole group
    if is_mirrored.mean() > MOST_MIRRORED or is_lost.any():
        raise InputError(f"{found}: {reference.named(is_mirrored)}.", pooling)
    if is_mirrored.any():
        verb = "was" if is_mirrored.sum() == 1 else "were"
        text = f"{found}, and {verb} left out: {reference.named(is_mirrored)}. "
        specimens.cautions.append(Message(text, pooling))
    kept = np.flatnonzero(~is_mirrored)
    if not reflects:
        alignment = replace(alignment, mean=mean_shape(shapes[kept]))
    far, swaps = far_and_swapped(shapes[kept], reference.codes[kept], alignment.mean, reflects)
    ids = [reference.ids[i] for i in kept]
    if swaps:
        each = listing(f"{ids[i]} ({a + 1} and {b + 1})" for i, (a, b) in swaps.items())
        text = f"Two landmarks seem to be swapped in {each}. Correct the file, and run this again."
        specimens.cautions.append(text)
    if len(far):
        specimens.cautions.append(
            f"These specimens lie far from the mean shape: {listing(ids[i] for i in far)}. Check "
            "their landmarks."
        )
    return alignment
