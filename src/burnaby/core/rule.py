"""The linear and quadratic rules (Rao 1966, §3, problems 1 to 3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, squared_norms, triangular_norms
from burnaby.core.canonical import Canonical, canonical_variates
from burnaby.core.complement import Complement, complement
from burnaby.core.metric import Metric, Shrinkage, metric
from burnaby.core.moments import Moments
from burnaby.errors import InputError

MANY_ROWS = 500  # enough to repay the factoring that nearly halves the quadratic rule's work


class SingularGroupError(InputError):
    """One group's own covariance has no inverse. The caller knows the group's name."""

    def __init__(self, group: int, rank: int, needed: int) -> None:
        super().__init__(f"varies in only {rank} of the {needed} dimensions")
        self.group = group


@dataclass(frozen=True)
class Form:
    """Which rule to build."""

    quadratic: bool = False
    shrinkage: Shrinkage = "auto"
    n_components: int | None = None  # the linear rule on this many canonical axes


@dataclass(frozen=True)
class NormalRule:
    """Normal densities of the groups on what the nuisance leaves of some columns."""

    moments: Moments  # of the measurements
    known: Floats  # rows of B
    estimated: Floats  # more rows of B, scaled as in Nuisance
    form: Form
    pooled: Metric
    by_group: tuple[Metric, ...]  # each group's, under the quadratic rule

    @property
    def space(self) -> Complement:
        return self.pooled.space

    @property
    def is_quadratic(self) -> bool:
        return bool(self.by_group)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return self.by_group or (self.pooled,)

    @property
    def shrinkage(self) -> float:
        return max(each.shrinkage for each in self.metrics)

    @cached_property
    def canonical(self) -> Canonical:
        return canonical_variates(self.moments, self.pooled)

    @cached_property
    def whitened_means(self) -> Floats:
        return self.pooled.whiten(self.moments.means - self.moments.centre)

    @cached_property
    def linear(self) -> tuple[Floats, Floats]:
        """Coefficients (p × g) and constants of the linear rule, for centred rows (eq. 3.4)."""
        if self.form.n_components is None:
            means = self.whitened_means
            return self.pooled.coefficients(means), -squared_norms(means) / 2
        means = self.canonical.centroids[:, : self.form.n_components]
        axes = self.canonical.coefficients[:, : self.form.n_components]
        return axes @ means.T, -squared_norms(means) / 2

    @cached_property
    def _triangles(self) -> list[Floats]:
        """For each group, an upper triangle T such that |T(x - centre, 1)| is x's distance."""
        gaps = zip(self.by_group, self.moments.centre - self.moments.means, strict=True)
        maps = (np.vstack([own.axes, gap @ own.axes]).T for own, gap in gaps)
        return [np.asarray(np.linalg.qr(each, mode="r")) for each in maps]

    def distances(self, rows: Floats) -> Floats:
        """Squared Mahalanobis distances, g × n."""
        if (
            self.is_quadratic
            and len(rows) >= MANY_ROWS
            and not any(own.floor for own in self.by_group)
        ):
            return triangular_norms(self._triangles, rows - self.moments.centre)
        if self.is_quadratic:
            pairs = zip(self.by_group, self.moments.means, strict=True)
            return np.array([squared_norms(own.whiten(rows - mean)) for own, mean in pairs])
        whitened, means = self.pooled.whiten(rows - self.moments.centre), self.whitened_means
        squares = squared_norms(whitened) + squared_norms(means)[:, None]
        return np.maximum(squares - 2 * means @ whitened.T, 0)

    def log_densities(self, rows: Floats) -> Floats:
        """Log densities, g × n, up to a constant for each row. An empty group has -inf.

        Groups come first in memory because NumPy reduces over a short last axis slowly.
        """
        if self.is_quadratic:  # eq. 3.7, with log|CΛC'| as its constant
            constants = -np.array([own.log_determinant for own in self.by_group]) / 2
            densities = self.distances(rows) / -2
        else:
            coefficients, constants = self.linear
            centred = rows - self.moments.centre
            if len(constants) == 2:  # a product with one vector is much the quickest
                densities = np.outer([-0.5, 0.5], centred @ (coefficients @ [-1, 1]))
            else:
                densities = coefficients.T @ centred.T
        densities += np.where(self.moments.weights, constants, -np.inf)[:, None]
        return densities

    def restricted(self, columns: Ints) -> "NormalRule":
        """The rule with the same B for specimens that have only these columns."""
        usable = np.intersect1d(self.space.columns, columns)
        return build_rule(self.moments, self.known, self.estimated, usable, self.form)

    def without_rows(self) -> "NormalRule":
        """The same rule, exactly as it is rebuilt from a model file."""
        old = self.moments
        within, *by_group = (each.without_rows() for each in (old.within, *old.by_group))
        means, known, estimated = map(np.ascontiguousarray, (old.means, self.known, self.estimated))
        moments = Moments(old.weights, means, within, tuple(by_group))
        return build_rule(moments, known, estimated, self.space.columns, self.form)


def build_rule(
    moments: Moments, known: Floats, estimated: Floats, columns: Ints, form: Form
) -> NormalRule:
    space = complement(moments, np.vstack([known, estimated]), columns)
    if space.singular and form.shrinkage == 0:
        raise InputError(
            f"The specimens vary within groups in only {len(space.roots)} of the {space.rank} "
            "dimensions, so the covariance has no inverse. Leave shrinkage at 'auto', or use "
            "fewer measurements."
        )
    pooled = metric(space, space.roots, space.vectors, moments.dof, form.shrinkage)
    groups = range(len(moments.weights) if form.quadratic else 0)
    own = tuple(_own_metric(moments, group, pooled, form.shrinkage) for group in groups)
    return NormalRule(moments, known, estimated, form, pooled, own)


def _own_metric(moments: Moments, group: int, pooled: Metric, shrinkage: Shrinkage) -> Metric:
    """A group with no spread of its own, such as a single specimen, borrows the pooled one."""
    space, weight = pooled.space, float(moments.weights[group])
    roots, vectors = space.spectrum(moments.by_group[group])
    if weight and shrinkage == 0 and (len(roots) < space.rank or weight <= 1):
        raise SingularGroupError(group, len(roots), space.rank)
    if weight <= 1 or roots.sum() < 1e-20:
        return pooled
    return metric(space, roots, vectors, weight - 1, shrinkage)


def posteriors(log_densities: Floats, priors: Floats) -> Floats:
    """Posterior probabilities, g × n, without underflow for a specimen far from every group."""
    with np.errstate(divide="ignore"):
        weights = log_densities + np.log(priors)[:, None]
    weights -= weights.max(axis=0)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=0)
    return weights
