"""Growth as the leading principal axes within groups, on one of three scales.

The first principal axis of the measurements as they stand is growth only if every column has the
same noise. Dividing each by its SD, or by the SD of its noise, frees the axis from the units.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask, row_basis, signed
from burnaby.core.factor import LEAST_UNIQUE_SHARE, factor_errors, unique_shares
from burnaby.core.scatter import Scatter
from burnaby.core.tolerances import SLACK
from burnaby.errors import InputError, counted

Axis = Literal["factor", "standardised", "principal"]
AXES: tuple[Axis, ...] = ("factor", "standardised", "principal")


@dataclass(frozen=True)
class GrowthAxes:
    """The spectrum of the within-group scatter once each column is divided by its `scale`."""

    count: int  # the leading axes that are growth
    scale: Floats  # p
    roots: Floats
    vectors: Floats  # roots × p
    removed: Floats  # orthonormal rows that were projected off first
    is_free: Mask  # the columns whose scale a factor model estimated

    @staticmethod
    def none(p: int) -> GrowthAxes:
        no_rows = np.zeros((0, p))
        return GrowthAxes(0, np.ones(p), np.zeros(0), no_rows, no_rows, np.zeros(p, bool))

    @property
    def directions(self) -> Floats:
        """The slopes of the measurements on the scores, count × p."""
        return self.vectors[: self.count] * np.sqrt(self.roots[: self.count, None]) * self.scale

    @property
    def scores(self) -> Floats:
        """p × count coefficients of the scores, whose within-group sums of squares are 1."""
        return (self.vectors[: self.count] / self.scale).T / np.sqrt(self.roots[: self.count])

    @cached_property
    def turns(self) -> tuple[Floats, Floats]:
        """Directions in which the axes err independently, and each axis's error along them.

        The directions are orthonormal columns, on the other axes at unit variance. An error is a
        standard deviation, per unit of the noise in that direction.
        """
        leading, others = self.roots[: self.count], self.roots[self.count :]
        if not (self.is_free.any() and len(others)):
            return np.eye(len(others)), np.sqrt(leading) / (leading - others[:, None])
        errors = factor_errors(self.roots, self.vectors, self.removed, self.count, self.is_free)
        basis = np.linalg.eigh(errors.sum(axis=0))[1]
        return basis, np.sqrt(np.abs((basis * (errors @ basis)).sum(axis=1))).T

    def error(self, dof: float) -> float:
        """The standard error of the axes in degrees, from the roots beside the cut."""
        last, following = np.append(self.roots, 0)[self.count - 1 : self.count + 1]
        error, gap = np.sqrt(last * following / dof), last - following
        return float(np.degrees(error / gap)) if error < gap * np.pi / 2 else 90.0


def growth_scale(
    axis: Axis, scatter: Scatter, removed: Floats, count: int, start: Floats | None = None
) -> Floats:
    """What to divide each column by. It takes stacks, and a `start`, as `unique_shares` does."""
    if axis == "principal":
        return np.ones(scatter.diagonal().shape)
    shares = unique_shares(scatter, removed, count, start) if axis == "factor" else 1
    return np.sqrt(scatter.diagonal() * shares)


def growth_axes(
    axis: Axis,
    within: Scatter,
    columns: Ints,
    removed: Floats,
    count: int,
    start: Floats | None = None,
    scale: Floats | None = None,
) -> GrowthAxes:
    """The axes among `columns`, in what the directions `removed` (k × p) leave."""
    scatter, p = within.subset(columns), removed.shape[1]
    if scale is None:
        scale = np.ones(p)
        scale[columns] = growth_scale(axis, scatter, removed[:, columns], count, start)
    basis = row_basis((removed / scale)[:, columns])
    roots, axes = scatter.spectrum(scale[columns], basis)
    if count > len(roots):
        raise InputError(
            f"Cannot ignore {count} growth axes: the measurements vary within "
            f"groups in only {counted(len(roots), 'dimension')}.",
            "Ask for fewer axes.",
        )
    vectors, is_free = np.zeros((len(roots) + len(basis), p)), np.zeros(p, bool)
    vectors[:, columns] = np.vstack([signed(axes), basis])
    if axis == "factor":
        shares = scale[columns] ** 2 / scatter.diagonal()
        is_free[columns] = (shares > LEAST_UNIQUE_SHARE + SLACK) & (shares < 1 - SLACK)
    return GrowthAxes(count, scale, roots, vectors[: len(roots)], vectors[len(roots) :], is_free)
