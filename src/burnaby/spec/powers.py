"""Each measurement's power of length: 3 for a mass, 2 for an area, 0 for a ratio."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.errors import InputError
from burnaby.io.names import Header
from burnaby.io.survey import words_of

Powers = Mapping[str, float] | Sequence[float]

# The first pattern that matches the words of a name decides. So a unit outranks a word, and
# "index finger length" is a length. Outside brackets, "ml" is as likely to mean mediolateral,
# and "rad" radius; "m3" and "um2" are molars.
_PATTERNS = [
    (0, r"\b(ratio|percent(age)?|pct|prop(ortion)?|ppm|ppb|per)\b|[%‰]|/ \D"),
    (3, r"\b[µμmc]m\^?[3³]|\( (ml|cc) \)"),
    (2, r"\b[µμmc]m\^?[2²]"),
    (0, r"\b(deg|degrees?|radians?)( \))?$|\( rad \)|°"),
    (1, r"\b([µμmc]m|length|len|width|breadth|height|depth|diam(eter)?|circumference)\b"),
    (3, r"mass\b|weight\b|\b(wt|vol|volume)\b|. ([µμumk]?g|grams?|lbs?)( \))?$"),
    (2, r"area\b"),
    (0, r"\b(index|angle|counts?|number|num)\b|^(n|no|nr) [a-z]{3}"),
]


def power_of(name: str) -> float:
    words = words_of(name)
    return next((power for power, pattern in _PATTERNS if re.search(pattern, words)), 1)


def column_powers(columns: Sequence[str], given: Powers | None) -> Floats:
    """From the names, unless they are `given`."""
    powers = np.array([power_of(name) for name in columns], float)
    if not powers.any():  # such as concentrations, all of which a dilution scales alike
        powers += 1
    if given is None:
        return powers
    values = list(given.values() if isinstance(given, Mapping) else given)
    if not all(isinstance(each, Real) and np.isfinite(float(each)) for each in values):
        raise InputError(f"A power of length must be a number, such as 3 for a mass: {values}.")
    if isinstance(given, Mapping):
        header, stated = Header(columns), dict[int, float]()
        for names, power in given.items():
            for j in header.select(str(names), "powers"):
                if stated.setdefault(j, power) != power:
                    raise InputError(f"{columns[j]!r} is given two powers of length.")
                powers[j] = power
    elif len(values) == len(columns):
        powers[:] = values
    else:
        raise InputError(f"Give {len(columns)} powers, one for each measurement, or name them.")
    if not powers.any():
        raise InputError("Every power of length is 0, so size changes none of the measurements.")
    return powers
