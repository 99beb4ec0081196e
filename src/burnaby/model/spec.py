"""The options of a fit, checked once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.metric import Shrinkage
from burnaby.core.rule import Form
from burnaby.errors import InputError, listing
from burnaby.model.ignore import Growth, Ignore, Size, Term, require_count, terms_of

Priors = Literal["equal", "proportional"] | Mapping[Any, float] | Sequence[float]

FEW = 10  # the most measurements that selection keeps, unless told


@dataclass(frozen=True)
class Settings:
    terms: tuple[Term, ...]
    log: bool
    form: Form
    priors: Priors
    select: int | None


def require_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}; not {value!r}.")


def require_probability(value: object, name: str) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")


def settings_of(
    ignore: Ignore,
    log: bool | None,
    rule: str = "linear",
    priors: Priors = "proportional",
    shrinkage: Shrinkage = "auto",
    n_components: int | None = None,
    select: bool | int = False,
) -> Settings:
    terms = terms_of(ignore)
    if log not in (None, True, False):
        raise InputError(f"log must be True or False, not {log!r}.")
    if log is None and (sizes := [term for term in terms if isinstance(term, Size | Growth)]):
        raise InputError(
            f"{type(sizes[0]).__name__} is a straight line only on logs. Give --log (log=True) to "
            "take them, or --no-log (log=False) if the measurements are logs already."
        )
    require_choice(rule, "rule", ("linear", "quadratic"))
    if shrinkage != "auto" and not (isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1):
        raise InputError(f"shrinkage must be 'auto' or a number from 0 to 1, not {shrinkage!r}.")
    if n_components is not None:
        require_count(n_components, "n_components")
    if not isinstance(select, bool):
        require_count(select, "The number of measurements to select")
    form = Form(rule == "quadratic", shrinkage, n_components)
    return Settings(terms, bool(log), form, priors, FEW if select is True else select or None)


def by_label(given: Any, labels: Sequence[Any], what: str) -> list[Any]:
    """The values of a mapping, in the order of the groups. 1 and "1" are the same label."""
    values = {str(key): value for key, value in given.items()}
    absent = [label for label in labels if label not in given and str(label) not in values]
    if absent or len(values) != len(labels):
        raise InputError(
            f"The {what} must name each group once: {listing(labels, 30)}. "
            f"They name {listing(values, 30)}."
        )
    return [given[label] if label in given else values[str(label)] for label in labels]


def priors_of(priors: Priors, labels: Sequence[Any], weights: Floats) -> Floats:
    if isinstance(priors, str):
        require_choice(priors, "priors", ("equal", "proportional"))
        values = weights if priors == "proportional" else np.ones(len(weights))
    else:
        ordered = by_label(priors, labels, "priors") if hasattr(priors, "items") else priors
        values = np.array([each if isinstance(each, Real) else np.nan for each in ordered], float)
    usable = values.shape == weights.shape and np.isfinite(values).all() and (values >= 0).all()
    if not usable or not values[weights > 0].any():
        raise InputError(f"The priors must be {len(weights)} numbers, none negative, not all zero.")
    values = values / values.max()
    normalised: Floats = values / values.sum()
    return normalised
