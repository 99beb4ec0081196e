"""The linear and quadratic rules (Rao 1966, §3, problems 1 to 3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from burnaby.core.arrays import (
    Floats,
    Ints,
    project_off,
    row_basis,
    squared_norms,
    triangular_norms,
)
from burnaby.core.blend import blended_spectra, own_scatters
from burnaby.core.canonical import Canonical, canonical_variates
from burnaby.core.complement import Complement, complement
from burnaby.core.metric import Metric, Shrinkage, metric
from burnaby.core.moments import Moments
from burnaby.core.scatter import RANK_TOLERANCE
from burnaby.core.stretch import Stretch
from burnaby.errors import InputError

MANY_ROWS = 500  # enough to repay the factoring that nearly halves the quadratic rule's work
LARGEST_TERMS = 100  # of a log density, whose rounding error is then below 1e-13
MOST_SHRINKAGE = 0.99
LEAST_REAL_SHARE = 0.05
NO_SPREAD = 1e-20  # a share of the pooled scatter that is only rounding error


class SingularGroupError(InputError):
    """One group's own covariance has no inverse. The caller knows the group's name."""

    group: int


@dataclass(frozen=True)
class NormalRule:
    """Normal densities of the groups on what the nuisance leaves of some columns."""

    moments: Moments  # of the measurements
    known: Floats  # rows of B
    estimated: Floats  # more rows of B, scaled as in Nuisance
    requested: Shrinkage  # which a specimen with gaps gets on its own columns
    n_components: int | None  # the linear rule on this many canonical axes
    pooled: Metric
    by_group: tuple[Metric, ...]  # each group's, under the quadratic rule
    blend: float = 1.0  # the weight there of a group's own covariance, against the pooled one
    power: float = 1.0  # to which the likelihoods are raised, to calibrate the posteriors

    @property
    def space(self) -> Complement:
        return self.pooled.space

    @property
    def is_quadratic(self) -> bool:
        return bool(self.by_group)

    @property
    def kind(self) -> str:
        if not self.by_group:
            return "linear"
        return "quadratic" if self.blend == 1 else "blended"

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return self.by_group or (self.pooled,)

    @property
    def shrinkage(self) -> float:
        return max(each.shrinkage for each in self.metrics)

    @property
    def sizes(self) -> Floats:
        """The whole specimens that would tell as much of each group's mean, on these columns."""
        return self.moments.sizes(self.space.columns)

    @property
    def dof(self) -> float:
        """The same for the degrees of freedom of the pooled covariance."""
        return self.moments.dof_of(self.space.columns)

    @property
    def has_exact_distances(self) -> bool:
        """Whether normal theory gives the distribution of a member's distance."""
        return not self.shrinkage and not (self.is_quadratic and self.blend < 1)

    @property
    def scaled_estimated(self) -> Floats:
        """The estimated rows of B on the space's scale, apart from the known ones."""
        scaled = self.space.scaled
        return project_off(scaled(self.estimated), row_basis(scaled(self.known)))

    @cached_property
    def stretch(self) -> Stretch:
        return self._stretches(np.array([self.pooled.shrinkage]))

    @cached_property
    def _real_share(self) -> float:
        """At least, of the squared distances between the means: the rest is sampling error."""
        weights = self.moments.weights
        contrasts = np.count_nonzero(weights) - 1
        noise = contrasts * self.stretch.new_distances[0]
        noise *= 1 + np.sqrt(2 / contrasts / self.space.rank)  # and one SD of a chi-square
        seen = weights @ squared_norms(self.whitened_means)
        return float(max(1 - noise / max(seen, noise), LEAST_REAL_SHARE))

    def _stretches(self, shrinkages: Floats) -> Stretch:
        return Stretch.of(self.space, self.moments.dof, len(self.estimated), shrinkages)

    @cached_property
    def canonical(self) -> Canonical:
        return canonical_variates(self.moments, self.pooled)

    @cached_property
    def score_covariances(self) -> Floats:
        """The canonical scores' with the columns, which are also the means' slopes on them."""
        present, gaps = self.moments.weights > 0, self.moments.means - self.moments.centre
        return np.asarray(
            np.linalg.lstsq(self.canonical.centroids[present], gaps[present])[0], float
        )

    @cached_property
    def whitened_means(self) -> Floats:
        return self.pooled.whiten(self.moments.means - self.moments.centre)

    @cached_property
    def linear(self) -> tuple[Floats, Floats]:
        """Coefficients (p × g) and constants of the linear rule, for centred rows (eq. 3.4)."""
        if self.n_components is None:
            means = self.whitened_means
            coefficients = self.pooled.coefficients(means)
        else:
            means = self.canonical.centroids[:, : self.n_components]
            coefficients = self.canonical.coefficients[:, : self.n_components] @ means.T
        return self.power * coefficients, self.power * squared_norms(means) / -2

    @cached_property
    def _centre_terms(self) -> Floats | None:
        """What centring takes off the linear rule, unless that would cancel too many digits."""
        centre, coefficients = self.moments.centre, self.linear[0]
        is_near = (np.abs(centre) @ np.abs(coefficients)).max() < LARGEST_TERMS
        return centre @ coefficients if is_near else None

    @cached_property
    def _triangles(self) -> list[Floats]:
        """For each group, an upper triangle T such that |T(x - centre, 1)| is x's distance."""
        gaps = zip(self.by_group, self.moments.centre - self.moments.means, strict=True)
        maps = (np.vstack([each.axes, gap @ each.axes]).T for each, gap in gaps)
        return [np.asarray(np.linalg.qr(each, mode="r")) for each in maps]

    def distances(self, rows: Floats) -> Floats:
        """Squared Mahalanobis distances, g × n."""
        if (
            self.is_quadratic
            and len(rows) >= MANY_ROWS
            and not any(each.floor for each in self.by_group)
        ):
            return triangular_norms(self._triangles, rows - self.moments.centre)
        if self.is_quadratic:
            pairs = zip(self.by_group, self.moments.means, strict=True)
            return np.array([squared_norms(each.whiten(rows - mean)) for each, mean in pairs])
        whitened, means = self.pooled.whiten(rows - self.moments.centre), self.whitened_means
        squares = squared_norms(whitened) + squared_norms(means)[:, None]
        return np.maximum(squares - 2 * means @ whitened.T, 0)

    def log_densities(self, rows: Floats) -> Floats:
        """Log densities, g × n, up to a constant for each row. An empty group has -inf.

        Groups come first in memory because NumPy reduces over a short last axis slowly.
        """
        if self.is_quadratic:  # eq. 3.7, with log|CΛC'| as its constant
            constants = np.array([each.log_determinant for each in self.by_group]) * self.power / -2
            densities = self.distances(rows) * (self.power / -2)
        else:
            coefficients, constants = self.linear
            if self._centre_terms is None:
                rows = rows - self.moments.centre
            else:
                constants = constants - self._centre_terms
            if len(constants) == 2:  # a product with one vector is much the quickest
                densities = np.outer([-0.5, 0.5], rows @ (coefficients @ [-1, 1]))
            else:
                densities = coefficients.T @ rows.T
        densities += np.where(self.moments.weights, constants, -np.inf)[:, None]
        return densities

    def restricted(self, columns: Ints) -> NormalRule:
        """The rule with the same B for specimens that have only these columns.

        A calibrated rule keeps its effective ridge, part of which came from the columns that are
        gone, and its power allows for the change in its overconfidence.
        """
        usable, B = self.space.among(columns), (self.known, self.estimated)
        rule = self._rebuilt(self.moments, *B, usable)
        if self.power == 1:
            return rule
        if self.requested not in (0, "auto", 1):
            tried = np.geomspace(self.shrinkage, max(self.shrinkage, MOST_SHRINKAGE), 100)
            amount = np.interp(self.stretch.ridges[0], rule._stretches(tried).ridges, tried)
            rule = replace(self, requested=float(amount))._rebuilt(self.moments, *B, usable)
        power = self.power * self.stretch.factors[0] / rule.stretch.factors[0]
        power *= min(rule._real_share / self._real_share, 1)
        return replace(rule, power=min(float(power), max(self.power, 1.0)))

    def without_rows(self) -> NormalRule:
        """The same rule, exactly as it is rebuilt from a model file."""
        old = self.moments
        within, *by_group = (each.without_rows() for each in (old.within, *old.by_group))
        means, known, estimated = map(np.ascontiguousarray, (old.means, self.known, self.estimated))
        moments = Moments(old.weights, means, within, tuple(by_group), old.seen)
        return self._rebuilt(moments, known, estimated, self.space.columns)

    def _rebuilt(
        self, moments: Moments, known: Floats, estimated: Floats, columns: Ints
    ) -> NormalRule:
        choices = self.requested, self.n_components, self.blend, self.power, self.space.tolerance
        return build_rule(moments, known, estimated, columns, *choices)


def build_rule(
    moments: Moments,
    known: Floats,
    estimated: Floats,
    columns: Ints,
    shrinkage: Shrinkage,
    n_components: int | None,
    blend: float = 1.0,
    power: float = 1.0,
    tolerance: float = RANK_TOLERANCE,
    resolved: Sequence[float] = (),
) -> NormalRule:
    """Quadratic if `moments` has each group's scatter.

    `resolved` holds what `shrinkage` came to before: for the pooled scatter, then each group's.
    """
    space = complement(moments, np.vstack([known, estimated]), columns, tolerance)
    if space.singular and shrinkage == 0:
        raise InputError(
            f"The specimens vary within groups in only {len(space.roots)} of the {space.rank} "
            "dimensions, so the covariance has no inverse.",
            "Leave shrinkage at 'auto', or use fewer measurements.",
        )
    amounts: Sequence[Shrinkage] = resolved or [shrinkage] * (1 + len(moments.by_group))
    pooled = metric(space, space.roots, space.vectors, moments.dof, amounts[0])
    if blend < 1 and moments.by_group:
        spectra = blended_spectra(space, moments, own_scatters(space, moments), blend)
        by_group = tuple(  # all span what the pooled one does, so they share its vectors
            replace(metric(space, roots, vectors @ space.vectors, dof, amount), span=space.vectors)
            for (roots, vectors, dof), amount in zip(spectra, amounts[1:], strict=True)
        )
    else:
        by_group = tuple(_own_metrics(moments, pooled, amounts[1:], shrinkage == 0))
    parts = shrinkage, n_components, pooled, by_group, blend, power
    return NormalRule(moments, known, estimated, *parts)


def _own_metrics(
    moments: Moments, pooled: Metric, amounts: Sequence[Shrinkage], must_invert: bool
) -> Iterator[Metric]:
    space = pooled.space
    for group, (scatter, amount) in enumerate(zip(moments.by_group, amounts, strict=True)):
        (roots, vectors), weight = space.spectrum(scatter), float(moments.weights[group])
        if weight and must_invert and (len(roots) < space.rank or weight <= 1):
            error = SingularGroupError(
                f"varies in only {len(roots)} of the {space.rank} dimensions"
            )
            error.group = group
            raise error
        # A group with no spread of its own, such as a single specimen, borrows the pooled one.
        has_spread = weight > 1 and roots.sum() >= NO_SPREAD
        yield metric(space, roots, vectors, weight - 1, amount) if has_spread else pooled


def posteriors(log_densities: Floats, priors: Floats) -> Floats:
    """Posterior probabilities, g × n, without underflow for a specimen far from every group."""
    with np.errstate(divide="ignore"):
        weights = log_densities + np.log(priors)[:, None]
    weights -= weights.max(axis=0)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=0)
    return weights
