"""Where B comes from: known directions, then slopes on covariates, then growth axes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import (
    Floats,
    Ints,
    descending_eigh,
    project_off,
    signed,
)
from burnaby.core.complement import complement
from burnaby.core.growth import Axis, GrowthAxes, growth_axes
from burnaby.core.moments import Moments
from burnaby.core.scatter import Scatter
from burnaby.core.wilks import Roots, first_accepted
from burnaby.errors import InputError

SLOPE_ALPHA = 0.05


@dataclass(frozen=True)
class Plan:
    """What to remove from p measurements. Variables past the first p are covariates."""

    known: Floats  # k × p
    slope_axes: int = 0  # the fewest covariate directions to remove
    test_slopes: bool = False  # remove more where the data establish them
    growth_axes: int = 0
    growth_axis: Axis | None = None  # None for the factor axis, tested under every definition


@dataclass(frozen=True)
class Nuisance:
    """The rows of B by kind, and what the tests need to know of their estimation.

    An estimated row is the slope of the measurements on a regressor whose within-group sum of
    squares is 1, so its sampling covariance is that of one specimen.
    """

    known: Floats
    regressors: Floats  # canonical combinations of the covariates, in rows, strongest first
    all_slopes: Floats  # one row for each regressor
    n_slopes: int  # how many of them are removed
    growth: GrowthAxes

    @property
    def slopes(self) -> Floats:
        return self.all_slopes[: self.n_slopes]

    @cached_property
    def estimated(self) -> Floats:
        return np.vstack([self.slopes, self.growth.directions])

    @property
    def directions(self) -> Floats:
        """Every row of B."""
        return np.vstack([self.known, self.estimated])


def estimate_nuisance(moments: Moments, plan: Plan, columns: Ints, covariates: Ints) -> Nuisance:
    """Estimate B from the `columns` and `covariates` that vary within groups."""
    p = plan.known.shape[1]
    regressors = np.zeros((0, moments.means.shape[1] - p))
    slopes, kept = np.zeros((0, p)), 0
    if len(covariates):
        regressors, slopes, kept = _slopes(moments, plan, columns, covariates)
    growth = GrowthAxes.none(p)
    if plan.growth_axes:
        removed, axis = np.vstack([plan.known, slopes[:kept]]), plan.growth_axis or "factor"
        growth = growth_axes(axis, moments.within, columns, removed, plan.growth_axes)
    return Nuisance(plan.known, regressors, slopes, kept, growth)


def _slopes(
    moments: Moments, plan: Plan, columns: Ints, covariates: Ints
) -> tuple[Floats, Floats, int]:
    p = plan.known.shape[1]
    cross = moments.within.rows(slice(p, None))
    scatter = Scatter(cross[:, p:]).subset(covariates)
    scale = np.sqrt(scatter.diagonal())
    roots, vectors = scatter.spectrum(scale, np.zeros((0, len(scale))))
    regressors = np.zeros((len(roots), len(cross)))
    regressors[:, covariates] = vectors / np.sqrt(roots)[:, None] / scale
    slopes = regressors @ cross[:, :p]

    space = complement(moments.pooled().subset(slice(p)), plan.known, columns)
    available = min(len(slopes), space.rank)
    if plan.slope_axes > available:
        raise InputError(
            f"Cannot ignore {plan.slope_axes} axes: the covariates and factors have only "
            f"{available} direction(s) among these measurements. Lower n_axes."
        )
    if not space.singular and moments.dof - len(slopes) >= space.rank:
        whitened = slopes @ space.whitener
        rotation, kept = established_slopes(whitened @ whitened.T, space.rank, moments.dof, plan)
        regressors = signed(rotation @ regressors)
        return regressors, regressors @ cross[:, :p], int(kept)
    scaled = project_off(space.scaled(slopes), space.removed)
    rotation = descending_eigh(scaled @ scaled.T)[1]
    count = available if plan.test_slopes else plan.slope_axes
    return rotation @ regressors, rotation @ slopes, count


def established_slopes(explained: Floats, m: int, dof: float, plan: Plan) -> tuple[Floats, Ints]:
    """Rotate c orthonormal regressors to canonical form, and count those to remove.

    `explained` is G E⁻¹ G' for their slopes G, or a stack of such. Its roots are the squared
    canonical correlations within groups, which Rao's sequential F tests.
    """
    c = explained.shape[-1]
    correlations, rotation = descending_eigh(explained)
    correlations = np.clip(correlations[..., :m], 0, 1 - 1e-13)
    roots = Roots(correlations / (1 - correlations), m, c, dof - c)
    found = first_accepted(roots.p_values("rao"), SLOPE_ALPHA)
    return rotation, np.maximum(found * plan.test_slopes, plan.slope_axes)
