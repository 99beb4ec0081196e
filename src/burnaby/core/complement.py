"""The coordinates CX that the nuisance cannot move (Rao 1966, eq. 3.3), and their true rank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, project_off, row_basis, squared_norms
from burnaby.core.moments import Moments
from burnaby.core.scatter import RANK_TOLERANCE, Scatter
from burnaby.core.tolerances import ROUNDING
from burnaby.errors import InputError, counted

LEAST_SEPARATION = 100  # times the largest root that is dropped as no dimension
LEAST_WEIGHT = 1e-4  # of a column in a dependency: its square is the tolerance of the rank


@dataclass(frozen=True)
class Complement:
    """What is left of some columns once the nuisance is removed, on a unit-free scale.

    Leaving a column out is the same as removing its unit vector, so this one record serves a
    constant column, a measurement that a specimen lacks, and one that selection passed over.
    """

    width: int  # p, all the columns
    columns: Ints  # those in use
    scale: Floats  # their roots of within-group sums of squares
    removed: Floats  # orthonormal rows that span the nuisance, after scaling
    roots: Floats  # of the scaled within-group scatter that is left
    vectors: Floats  # roots × columns
    singular: bool  # the groups differ in a direction in which no group varies
    tolerance: float  # a root below this share of the largest is not a dimension

    @property
    def rank(self) -> int:
        """m. A direction with no variation counts only if the groups differ along it."""
        return len(self.columns) - len(self.removed) if self.singular else len(self.roots)

    def among(self, columns: Ints, invert: bool = False) -> Ints:
        """The columns in use that are among these or, inverted, that are not."""
        is_given = np.zeros(self.width, bool)
        is_given[columns] = True
        return self.columns[is_given[self.columns] != invert]

    def scaled(self, rows: Floats) -> Floats:
        return (rows if len(self.columns) == self.width else rows[..., self.columns]) / self.scale

    def coefficients(self, rows: Floats) -> Floats:
        """Linear functions of the scaled columns, as p × k coefficients of the user's columns."""
        if len(self.columns) == self.width:
            return (rows / self.scale).T
        coefficients = np.zeros((self.width, len(rows)))
        coefficients[self.columns] = (rows / self.scale).T
        return coefficients

    @cached_property
    def whitener(self) -> Floats:
        """W, p × r, with BW = 0 and W'EW = I."""
        return self.coefficients(self.vectors / np.sqrt(self.roots)[:, None])

    def spectrum(self, scatter: Scatter) -> tuple[Floats, Floats]:
        """The roots and vectors of another scatter in these coordinates."""
        return _among(scatter, self.columns, self.width).spectrum(
            self.scale, self.removed, self.tolerance
        )


def _among(scatter: Scatter, columns: Ints, width: int) -> Scatter:
    return scatter if len(columns) == width else scatter.subset(columns)


def complement(
    moments: Moments, directions: Floats, columns: Ints, tolerance: float = RANK_TOLERANCE
) -> Complement:
    """Remove `directions` from `columns`, each of which must vary within groups."""
    width = moments.means.shape[1]
    within = _among(moments.within, columns, width)
    scale = np.sqrt(within.diagonal())
    removed = row_basis(directions[:, columns] / scale)
    roots, vectors = within.spectrum(scale, removed, tolerance)
    if not len(roots):
        raise InputError(
            f"Nothing is left to compare: ignoring {counted(len(removed), 'direction')} takes all "
            f"the variation within groups from {counted(len(columns), 'measurement')}.",
            "Ignore fewer axes or add measurements.",
        )
    singular = False
    if len(roots) + len(removed) < len(columns):
        between = project_off(moments.between[:, columns] / scale, removed)
        unexplained = squared_norms(project_off(between, vectors)).sum()
        rounding = ROUNDING * squared_norms(between).sum()
        singular = bool(unexplained > LEAST_SEPARATION * tolerance * roots[0] + rounding)
    return Complement(width, columns, scale, removed, roots, vectors, singular, tolerance)


def dependencies(space: Complement) -> list[Ints]:
    """For each exact linear dependency within groups, the columns that take part in it."""
    spanned = np.vstack([space.removed, space.vectors])
    involved = np.flatnonzero(1 - squared_norms(spanned.T) > LEAST_WEIGHT**2)
    count = len(space.columns) - len(spanned)
    if count > 20:
        return [space.columns[involved]]
    # Gauss-Jordan elimination on the null space gives each dependency a column of its own.
    null = np.eye(len(involved)) - spanned[:, involved].T @ spanned[:, involved]
    rows = np.linalg.eigh(null)[1].T[len(involved) - count :].copy()
    for index, row in enumerate(rows):
        pivot = np.abs(row).argmax()
        row /= row[pivot]
        others = np.arange(count) != index
        rows[others] -= np.outer(rows[others, pivot], row)
    return [space.columns[involved[np.abs(row) > LEAST_WEIGHT]] for row in rows]
