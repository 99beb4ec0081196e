"""The options of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Literal

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.metric import Shrinkage
from burnaby.errors import InputError, Option
from burnaby.spec.checks import Given, by_label, require_choice, require_count
from burnaby.spec.ignore import Directions, Growth, Ignore, Size, Slope, Term, terms_of
from burnaby.spec.powers import column_powers
from burnaby.spec.transform import Transform

Priors = Literal["equal", "proportional"] | Mapping[Given, float] | Sequence[float]
Blend = float | Literal["auto"]

RULES: dict[str, Blend] = {"linear": 0.0, "quadratic": 1.0, "auto": "auto"}
MOST_SELECTED = 10  # measurements, unless told


@dataclass(frozen=True)
class ModelSpec:
    ignore: tuple[Term, ...] = ()
    transform: Transform = field(default_factory=Transform)
    blend: Blend = 0.0  # from the linear rule, 0, to the quadratic, 1
    priors: Priors = "proportional"
    shrinkage: Shrinkage = "auto"
    n_components: int | None = None  # the linear rule on this many canonical axes
    select_most: int | None = None  # forward selection keeps at most this many measurements
    calibrate: bool | None = None  # by default, where the shrinkage is tuned

    @staticmethod
    def of(
        ignore: Ignore,
        log: bool | None,
        rule: str = "linear",
        priors: Priors = "proportional",
        shrinkage: Shrinkage = "auto",
        n_components: int | None = None,
        select: bool = False,
        select_most: int | None = None,
        calibrate: bool | None = None,
        blend: Blend | None = None,
    ) -> ModelSpec:
        """From the arguments as users give them."""
        terms = terms_of(ignore)
        if log not in (None, True, False):
            raise InputError(f"log must be True or False, not {log!r}.")
        require_log(terms, log)
        require_choice(rule, "rule", tuple(RULES))
        blend = RULES[rule] if blend is None else blend
        for name, share in ("shrinkage", shrinkage), ("blend", blend):
            if share != "auto" and not (isinstance(share, Real) and 0 <= float(share) <= 1):
                raise InputError(f"{name} must be 'auto' or a number from 0 to 1, not {share!r}.")
        if calibrate not in (None, True, False):
            raise InputError(f"calibrate must be True or False, not {calibrate!r}.")
        if n_components is not None:
            require_count(n_components, "n_components")
        if not isinstance(select, bool | np.bool_):
            raise InputError(
                "select is True or False.", "Give ", Option("select_most", select), "."
            )
        if select_most is not None:
            require_count(select_most, "The number of measurements to select")
        most = select_most or (MOST_SELECTED if select else None)
        transform = Transform(bool(log))
        return ModelSpec(terms, transform, blend, priors, shrinkage, n_components, most, calibrate)

    @property
    def is_quadratic(self) -> bool:
        """Whether the rule uses, or may use, each group's own covariance."""
        return self.blend != 0

    def with_powers(self, powers: Mapping[str, float]) -> ModelSpec:
        """With these powers of length, wherever the user gave no other."""
        terms = list(self.ignore)
        for place, term in enumerate(terms):
            if powers and isinstance(term, Size) and not isinstance(term.powers, Sequence):
                terms[place] = Size({**powers, **(term.powers or {})})
        return replace(self, ignore=tuple(terms))

    def terms[Kind: Term](self, kind: type[Kind]) -> list[Kind]:
        return [term for term in self.ignore if isinstance(term, kind)]

    @property
    def growth(self) -> Growth | None:
        return next(iter(self.terms(Growth)), None)

    @property
    def least_slopes(self) -> int:
        """The covariates' directions to remove in any case."""
        return sum(term.n_axes or 0 for term in self.terms(Slope))

    @property
    def tests_slopes(self) -> bool:
        """Whether more of them are removed where the data establish them."""
        return any(term.n_axes is None for term in self.terms(Slope))

    def known(self, columns: Sequence[str]) -> Floats:
        """The directions that need no estimating, k × p. Size comes first."""
        sizes = [column_powers(columns, term.powers) for term in self.terms(Size)]
        given = [term.rows(columns) for term in self.terms(Directions)]
        aligned = [each.directions(len(columns)) for each in [self.transform.alignment] if each]
        return np.vstack([np.zeros((0, len(columns))), *sizes, *given, *aligned])


def require_log(terms: Sequence[Term], log: bool | None) -> None:
    if log is None and (sizes := [term for term in terms if isinstance(term, Size | Growth)]):
        raise InputError(
            f"{type(sizes[0]).__name__} is a straight line only on logs.",
            "Give ",
            Option("log", True),
            " to take them, or ",
            Option("log", False),
            " if the measurements are logs already.",
        )


def priors_of(priors: Priors, labels: Sequence[object], weights: Floats) -> Floats:
    if isinstance(priors, str):
        require_choice(priors, "priors", ("equal", "proportional"))
        values = weights if priors == "proportional" else np.ones(len(weights))
    else:
        ordered = by_label(priors, labels, "priors") if hasattr(priors, "items") else priors
        ordered = ordered if np.iterable(ordered) else []
        values = np.array([each if isinstance(each, Real) else np.nan for each in ordered], float)
    usable = values.shape == weights.shape and np.isfinite(values).all() and (values >= 0).all()
    if not usable or not values[weights > 0].any():
        raise InputError(f"The priors must be {len(weights)} numbers, none negative, not all zero.")
    values = values / values.max()  # so that the sum cannot overflow
    return np.asarray(values / values.sum())
