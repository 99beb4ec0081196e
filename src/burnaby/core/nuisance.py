"""Where B comes from: known directions, then slopes on covariates, then growth axes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, descending_eigh, project_off, signed, squared_norms
from burnaby.core.complement import complement
from burnaby.core.growth import Axis, GrowthAxes, growth_axes
from burnaby.core.moments import Moments
from burnaby.core.scatter import Scatter
from burnaby.core.wilks import Roots, first_accepted
from burnaby.errors import InputError, counted

SLOPE_ALPHA = 0.05
CLOSEST_TO_ONE = 1 - 1e-13  # for a squared correlation, so that its root stays finite
REVEALING_SHARE = 0.5  # of a specimen's own variation, if the slopes hold more
COUNT_ROUNDING = 1e-6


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

    @property
    def removed_places(self) -> Ints:
        """The places of the `estimated` rows among the regressors, then growth's scores."""
        c = len(self.regressors)
        return np.append(np.arange(self.n_slopes), c + np.arange(self.growth.count))

    def regressors_with(self, scores: Floats) -> Floats:
        """q × (c + k) coefficients of the regressors, then of p × k scores of growth."""
        (p, k), (c, width) = scores.shape, self.regressors.shape
        coefficients = np.zeros((p + width, c + k))
        coefficients[p:, :c], coefficients[:p, c:] = self.regressors.T, scores
        return coefficients

    def at_common_level(self, moments: Moments) -> Floats:
        """The groups' means, at common values of the regressors that are not removed."""
        p, held = self.known.shape[1], slice(self.n_slopes, None)
        gaps = (moments.means - moments.centre)[:, p:] @ self.regressors[held].T
        return moments.means[:, :p] - gaps @ self.all_slopes[held]

    def with_growth(
        self,
        within: Scatter,
        columns: Ints,
        axis: Axis,
        count: int,
        start: Floats | None = None,
        scale: Floats | None = None,
    ) -> Nuisance:
        """The same, with growth estimated in what the other directions leave."""
        removed = np.vstack([self.known, self.slopes])
        return replace(
            self, growth=growth_axes(axis, within, columns, removed, count, start, scale)
        )


def estimate_slopes(
    moments: Moments,
    known: Floats,
    columns: Ints,
    covariates: Ints,
    least: int,
    most: float,
    spared: int = 0,
) -> Nuisance:
    """B without growth, from the `columns` and `covariates` that vary within groups.

    Variables past the p columns of `known` are the covariates. At `least` so many of their
    directions are removed, and at `most` so many if the data establish them and `spared`
    dimensions remain.
    """
    p = known.shape[1]
    if not len(covariates):
        regressors = np.zeros((0, moments.means.shape[1] - p))
        return Nuisance(known, regressors, np.zeros((0, p)), 0, GrowthAxes.none(p))
    cross = moments.within.rows(slice(p, None))
    scatter = Scatter(cross[:, p:]).subset(covariates)
    scale = np.sqrt(scatter.diagonal())
    roots, vectors = scatter.spectrum(scale, np.zeros((0, len(scale))))
    regressors = np.zeros((len(roots), len(cross)))
    regressors[:, covariates] = vectors / np.sqrt(roots)[:, None] / scale
    slopes = regressors @ cross[:, :p]

    space = complement(moments.pooled().subset(slice(p)), known, columns)
    if least > (available := min(len(slopes), space.rank)):
        raise InputError(
            f"Cannot ignore {counted(least, 'axis', 'axes')}: the covariates and factors have only "
            f"{counted(available, 'direction')} among these measurements.",
            "Ask for fewer axes.",
        )
    if not space.singular and moments.dof - len(slopes) >= space.rank:
        whitened = slopes @ space.whitener
        rotation, found = established_slopes(whitened @ whitened.T, space.rank, moments.dof)
        regressors = signed(rotation @ regressors)
    else:  # too wide for the test, so all are taken as real
        scaled = project_off(space.scaled(slopes), space.removed)
        regressors, found = descending_eigh(scaled @ scaled.T)[1] @ regressors, np.array(available)
    count = max(int(min(int(found), most, space.rank - spared)), least)
    return Nuisance(known, regressors, regressors @ cross[:, :p], count, GrowthAxes.none(p))


def revealing(nuisance: Nuisance, moments: Moments) -> Ints:
    """The covariates through which the removed slopes give away a single specimen.

    If an indicator sets just one row apart from its group, the slope on it is that row's residual.
    Nothing hides it: the rule shows the span of the slopes by ignoring it, and the specimen is the
    point of that span at which every measurement is a round number.
    """
    if not nuisance.n_slopes:
        return np.zeros(0, int)
    p = nuisance.known.shape[1]
    means, scatter = moments.means[:, p:], moments.within.rows(slice(p, None))[:, p:]
    shares, squares = np.abs(means - means.round()), scatter.diagonal()
    is_lone = np.abs(moments.weights @ shares - 1) < COUNT_ROUNDING
    is_indicator = np.abs(moments.weights @ (shares * (1 - shares)) - squares) < COUNT_ROUNDING
    held = squared_norms(scatter @ nuisance.regressors[: nuisance.n_slopes].T)
    return np.flatnonzero(is_lone & is_indicator & (held > REVEALING_SHARE * squares))


def established_slopes(explained: Floats, m: int, dof: float) -> tuple[Floats, Ints]:
    """Rotate c orthonormal regressors to canonical form, and count those with an effect.

    `explained` is G E⁻¹ G' for their slopes G, or a stack of such. Its roots are the squared
    canonical correlations within groups, which Rao's sequential F tests.
    """
    c = explained.shape[-1]
    correlations, rotation = descending_eigh(explained)
    correlations = np.clip(correlations[..., :m], 0, CLOSEST_TO_ONE)
    roots = Roots(correlations / (1 - correlations), m, c, dof - c)
    return rotation, first_accepted(roots.p_values("rao"), SLOPE_ALPHA)
