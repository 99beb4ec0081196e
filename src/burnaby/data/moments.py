"""Labelled moments, which merge across batches even when groups or levels turn up late."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.computed import rounding_steps
from burnaby.core.moments import EPSILON, Moments, group_moments
from burnaby.data import limits
from burnaby.data.layout import Layout
from burnaby.data.rows import Rows
from burnaby.errors import InputError
from burnaby.spec.transform import Transform


@dataclass(frozen=True)
class GroupMoments:
    layout: Layout
    moments: Moments
    resolution: float  # relative precision of the input
    steps: Floats  # to which the measurements are rounded

    @property
    def is_wide(self) -> bool:
        return self.moments.within.rooted

    def varying(self, transform: Transform) -> tuple[Ints, Ints]:
        """The measurements, and the covariates, that vary within groups by more than rounding."""
        moments, p = self.moments, len(self.layout.columns)
        is_measured = np.arange(moments.means.shape[1]) < p
        resolution, is_logged = (
            np.where(is_measured, self.resolution, 0),
            is_measured & transform.takes_logs,
        )
        is_constant = moments.is_constant(moments.within.diagonal(), resolution, is_logged)
        if moments.dof <= 0 or is_constant[:p].all():
            raise InputError(
                "There is no variation within groups, so nothing to judge their differences by: "
                "every group has a single specimen, or identical ones.",
                "Check the group column. Weights, if given, count specimens and must not be "
                "scaled down.",
            )
        return np.flatnonzero(~is_constant[:p]), np.flatnonzero(~is_constant[p:])

    def recoded(self, layout: Layout) -> "GroupMoments":
        """The same moments in a layout with more groups or levels."""
        if (len(layout.labels), layout.width) == self.moments.means.shape:
            return self
        _check(layout, int(self.moments.total), bool(self.moments.by_group))
        groups, levels = self.layout.places_in(layout)
        p = len(layout.columns)
        starts = np.cumsum([p, *(regressor.width for regressor in layout.regressors)])
        columns = np.concatenate([np.arange(p), *map(np.add, starts, levels)])
        moments = self.moments.widened(groups, len(layout.labels), columns, layout.width)
        return GroupMoments(layout, moments, self.resolution, self.steps)

    def __add__(self, other: "GroupMoments") -> "GroupMoments":
        layout = self.layout | other.layout
        _check(layout, int(self.moments.total + other.moments.total), bool(self.moments.by_group))
        moments = self.recoded(layout).moments + other.recoded(layout).moments
        steps = np.minimum(self.steps, other.steps)
        return GroupMoments(layout, moments, max(self.resolution, other.resolution), steps)


def _check(layout: Layout, rows: int, by_group: bool) -> None:
    limits.check_groups(len(layout.labels))
    for regressor in layout.regressors:
        limits.check_levels(regressor.name, regressor.width)
    limits.check_shape(rows, layout.width, len(layout.labels) if by_group else 1)


def summarise(rows: Rows, by_group: bool = False) -> GroupMoments:
    layout, values = rows.layout, rows.values
    _check(layout, len(rows), by_group)
    shape = len(layout.labels), layout.width
    moments = group_moments(rows.read, rows.codes, shape, rows.weights, by_group)
    if not (np.isfinite(moments.means).all() and np.isfinite(moments.within.diagonal()).all()):
        rows.transform.refuse(values, layout.columns, rows.numbers)
    resolution = float(np.finfo(values.dtype).eps) / 2 if values.dtype.kind == "f" else EPSILON
    return GroupMoments(layout, moments, resolution, rounding_steps(values, resolution))
