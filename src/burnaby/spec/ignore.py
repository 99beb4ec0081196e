"""The five kinds of nuisance that `ignore` takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, row_basis
from burnaby.core.growth import AXES, Axis
from burnaby.errors import InputError, listing
from burnaby.spec.checks import Given, by_column, require_choice, require_count
from burnaby.spec.powers import Powers


@dataclass(frozen=True)
class Size:
    """Isometric size: every length multiplied by the same amount. It needs logs.

    Args:
        powers: Of length, by column name or in the columns' order. A column that is not given has
            the power that its name suggests: 3 for a mass or a volume, 2 for an area, 0 for a
            ratio, an angle or a count, and otherwise 1.
    """

    powers: Powers | None = None

    def __post_init__(self) -> None:
        given: Given = self.powers
        if hasattr(given, "tolist"):  # an array or a series, which is neither kind of `Powers`
            has_names = hasattr(given, "keys") and all(isinstance(x, str) for x in given.index)
            object.__setattr__(self, "powers", given.to_dict() if has_names else given.tolist())


@dataclass(frozen=True)
class Growth:
    """Allometric growth: the common factor of the measurements within groups.

    For landmarks, it is the slope of shape on log centroid size.

    Args:
        n_axes: How many factors to remove.
        axis: By default the rule removes the "factor" axis, and a difference must hold under four
            definitions of growth. Name "factor", "standardised" or "principal" to use that one
            alone. The last is Burnaby's first principal component.
    """

    n_axes: int = 1
    axis: Axis | None = None

    def __post_init__(self) -> None:
        require_count(self.n_axes, "n_axes")
        if self.axis is not None:
            require_choice(self.axis, "The axis", AXES)


@dataclass(frozen=True)
class Slope:
    """A column known for the training rows, whose within-group effect is ignored."""

    name: str | int | None = None
    n_axes: int | None = None

    def __post_init__(self) -> None:
        if self.n_axes is not None:
            require_count(self.n_axes, "n_axes")


class Covariate(Slope):
    """The within-group slope on a numeric column, such as age. New specimens don't need it.

    Args:
        name: A column of the table, or of `covariates=`. Without it, all of `covariates=`.
        n_axes: How many directions to remove. By default, those that a test at 5% establishes.
    """


class Allometry(Covariate):
    """What `Growth` means for landmarks: the slope of shape on log centroid size."""


class Factor(Slope):
    """The within-group differences between levels, such as sexes or batches, even if numbered.

    It takes the same arguments as `Covariate`.
    """


@dataclass(frozen=True, eq=False)
class Directions:
    """Known directions.

    Args:
        B: k × p, on the scale of the analysis: in logs if `log=True`. A frame is matched to the
            measurements by column name.
        n_axes: Remove only this many leading right singular vectors of B.
    """

    B: Given
    n_axes: int | None = None

    def rows(self, columns: Sequence[str]) -> Floats:
        """The directions, in the order of the measurements."""
        given = self.B.to_frame().T if hasattr(self.B, "iloc") and self.B.ndim == 1 else self.B
        if hasattr(given, "columns"):
            given, absent = by_column(given, columns)
            if absent:
                raise InputError(
                    f"The directions have no column {listing(absent)}.",
                    "Give one for every measurement, with 0 where the nuisance has no effect.",
                )
        try:
            rows = np.atleast_2d(np.asarray(given, dtype=float))
        except TypeError, ValueError:
            raise InputError("The directions must be a table of numbers.") from None
        if rows.shape[1:] != (len(columns),) or not np.isfinite(rows).all():
            raise InputError(
                f"The directions must be finite numbers in k rows and {len(columns)} columns, one "
                f"for each measurement; their shape is {rows.shape}."
            )
        if self.n_axes is None:
            return rows
        require_count(self.n_axes, "n_axes")
        if self.n_axes > (rank := len(row_basis(rows))):
            raise InputError(f"Cannot ignore {self.n_axes} axes: the directions span only {rank}.")
        axes: Floats = np.linalg.svd(rows, full_matrices=False)[2][: self.n_axes]
        return axes


Term = Size | Growth | Slope | Directions
Ignore = Term | Sequence[Term] | None


def terms_of(ignore: Ignore) -> tuple[Term, ...]:
    given: object = () if ignore is None else ignore
    terms = tuple(given) if isinstance(given, list | tuple) else (given,)
    for term in terms:
        if not isinstance(term, Term):
            raise InputError(
                "ignore takes Size(), Growth(), Covariate(...), Factor(...), Directions(...) or "
                f"a list of them, not {term!r}."
            )
    if sum(isinstance(term, Growth) for term in terms) > 1:
        raise InputError("Growth is given twice.", "Give it once, with the number of axes.")
    return terms
