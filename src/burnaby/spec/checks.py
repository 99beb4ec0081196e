"""The kinds of value that options take."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from burnaby.errors import InputError, listing
from burnaby.io.names import Header

# A user's frame, array, mapping or Dask collection. These libraries have no type in common.
Given = Any
Seed = int | np.random.Generator | None


def require_count(value: object, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def require_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}; not {value!r}.")


def require_probability(value: object, name: str) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(f"The seed must be a whole number, 0 or more, not {rng!r}.") from None


def drawn_seed(rng: Seed) -> int:
    """A seed from which the same draws can be made again, whatever kind of `rng` was given."""
    return int(generator(rng).integers(1 << 62))


def by_label(given: Given, labels: Sequence[object], what: str) -> list[Given]:
    """The values of a mapping, in the order of the groups. 1 and "1" are the same label."""
    values = {str(key): value for key, value in given.items()}
    absent = [label for label in labels if label not in given and str(label) not in values]
    if absent or len(values) != len(labels):
        raise InputError(
            f"The {what} must name each group once: {listing(labels, 30)}. "
            f"They name {listing(values, 30)}."
        )
    return [given[label] if label in given else values[str(label)] for label in labels]


def by_column(frame: Given, columns: Sequence[str]) -> tuple[Given, list[str]]:
    """A frame's columns in this order, whatever the case of their names; and those it lacks."""
    names = list(frame.columns)
    places = Header(list(map(str, names))).places(columns)
    absent = [name for name in columns if name not in places]
    return frame[[names[place] for place in places.values()]], absent
