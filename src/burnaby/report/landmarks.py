"""Texts that speak of landmarks without listing their coordinates."""

from collections.abc import Iterable

import pandas as pd

from burnaby.errors import counted
from burnaby.inference.findings import Findings
from burnaby.model.predictor import Predictor
from burnaby.report.formats import percent
from burnaby.spec.alignment import Alignment
from burnaby.spec.ignore import Allometry


def spoken(model: Predictor, columns: Iterable[str]) -> list[str]:
    """The same columns, with "landmark 3" for each of that landmark's coordinates."""
    if (alignment := model.transform.alignment) is None:
        return list(columns)
    d, coordinates = alignment.mean.shape[1], model.columns[: alignment.width]
    names = {name: f"landmark {j // d + 1}" for j, name in enumerate(coordinates)}
    return [names.get(name, name) for name in columns]


def distinct(model: Predictor, columns: Iterable[str]) -> list[str]:
    """`spoken`, with each landmark once."""
    return list(dict.fromkeys(spoken(model, columns)))


def with_growth(found: Findings, frame: pd.DataFrame) -> pd.DataFrame:
    """Headers call the slope on log centroid size by the name that the user gave it."""
    for term in found.fit.spec.terms(Allometry):
        frame = frame.set_axis(
            [name.replace(str(term.name), "growth") for name in frame.columns], axis=1
        )
    return frame


def extent(model: Predictor, alignment: Alignment) -> str:
    """Such as "8 landmarks in 2D"."""
    (k, d), sliding = alignment.mean.shape, len(alignment.sliders)
    text = f"{k:,} landmarks in {d}D{f' ({sliding:,} sliding)' if sliding else ''}"
    return f"{text} and log centroid size" if len(model.columns) > alignment.width else text


def shares(found: Findings) -> str:
    """How much of the variance in shape goes with group, and with size."""
    if found.shapes is None:
        return ""
    table = found.shapes.variance
    alone, chance = table[["alone", "by_chance"]].to_numpy()[0]
    text = f"The groups account for {percent(alone)} of the variance in shape "
    text += f"(chance alone would give {percent(chance)})"
    if "size" in table.index:
        inner, chance = table[["after_the_other", "its_chance"]].to_numpy()[1]
        text += f", and size within them for {percent(inner)} more ({percent(chance)} by chance)"
    return f"{text}."


def methods(alignment: Alignment) -> list[str]:
    reflection = ", with reflection allowed," if alignment.reflects else ""
    text = [
        f"Landmarks were aligned by generalised Procrustes analysis (Rohlf & Slice 1990)"
        f"{reflection} and projected on the tangent space at the reference's mean shape."
    ]
    if count := len(alignment.sliders):
        text.append(
            f"Sliding of {counted(count, 'semilandmark')} was by least Procrustes distance "
            "(Perez et al. 2006), along the tangents of the mean shape."
        )
    return text
