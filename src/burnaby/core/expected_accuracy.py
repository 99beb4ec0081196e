"""How often a rule is right on new specimens, from its moments alone.

Given the moments of normal groups, a reference row is a root of the scatter times a random unit
vector with as many elements as there are degrees of freedom. Such rows are drawn, and each is
called by the rule without it, by Sherman and Morrison's formula. That is leave-one-out
cross-validation, averaged over every reference that has these moments. One with gaps counts as the
smaller whole reference that would tell as much.
"""

from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints, signed, squared_norms
from burnaby.core.blend import blended_dof, lent_share
from burnaby.core.rule import NormalRule
from burnaby.core.scatter import Scatter, column_scales
from burnaby.core.tolerances import NEGLIGIBLE

DRAWS = 1_500  # for a simulation error of about 0.01, less than most references' own
FEWEST_DRAWS = 8  # for each group
MOST_CACHED_CELLS = 2_000_000


class ExpectedAccuracy:
    """For a rule and its restrictions, which share one fixed set of draws."""

    def __init__(self, whole: NormalRule, priors: Floats) -> None:
        self._whole = whole
        self._groups = np.flatnonzero(priors * whole.moments.weights)
        self._priors = priors[self._groups] / priors[self._groups].sum()
        g = len(self._groups)
        self._each = max(DRAWS // g, FEWEST_DRAWS)
        self._own = np.arange(g), np.arange(g)
        cells = whole.space.rank * g * self._each
        self._units = lru_cache(MOST_CACHED_CELLS // cells + 1)(self._unit_vectors)

    def of(self, rule: NormalRule) -> float:
        """The chance that the likeliest group is the true one, weighted by the priors."""
        distances = self._quadratic(rule) if rule.is_quadratic else self._linear(rule)
        if np.ptp(self._priors):
            distances -= 2 * np.log(self._priors)[:, None, None] / rule.power
        own = distances[self._own].copy()
        distances[self._own] = np.inf
        rival = distances.min(axis=0)
        right = self._priors @ (own < rival).mean(axis=1)
        # Leaving out is pessimistic where groups hardly differ, but no rule is worse than a guess.
        return float(max(right, self._priors @ self._priors))

    @cached_property
    def _normals(self) -> Floats:
        """Dimensions × groups × draws: a Latin hypercube for each group."""
        moments, n = self._whole.moments, self._each
        count = 1 + max(len(each.array) for each in (moments.within, *moments.by_group))
        quantiles = special.ndtri((np.arange(n) + 0.5) / n)
        normals = np.tile(quantiles / quantiles.std(), (count, len(self._groups), 1))
        return np.random.default_rng(0).permuted(normals, axis=-1)

    def _unit_vectors(self, rank: int, dof: float) -> tuple[Floats, Floats]:
        """The first `rank` elements of each draw's unit vector, and their squares."""
        normals = self._normals[: rank + 1]
        units = (normals[1:] / np.sqrt(_sphere(normals, dof))).reshape(rank, -1)
        return units, units**2

    def _linear(self, rule: NormalRule) -> Floats:
        """Held-out squared distances: to each group × from each group × draws."""
        space, metric, groups = rule.space, rule.pooled, self._groups
        rank = len(metric.vectors)
        flat, squares = self._units(rank, max(rule.dof - len(rule.estimated), rank))
        # The scatter is diagonal on the metric's axes.
        roots = space.roots[:rank] * squared_norms(metric.axes[space.columns].T * space.scale)
        roots *= rule.dof / rule.moments.dof
        hat = None if rule.n_components is None else _hat(rule)
        means = (rule.whitened_means if hat is None else hat @ rule.whitened_means)[groups]
        lengths = (roots @ squares).reshape(len(groups), -1)
        signs = (signed(metric.vectors) * metric.vectors).sum(axis=1)  # or rounding picks the draws
        slopes = means[:, :rank] * signs * np.sqrt(roots)
        along = (slopes @ flat).reshape(-1, *lengths.shape)
        np.subtract(along[self._own], along, out=along)
        share = (1 - metric.shrinkage) / rule.dof
        distances = _held_out(rule, groups, lengths, along, _gaps(means), share)
        if hat is not None:  # off the axes in use, a row pulls on its mean only by turning them
            pulls = (hat - np.eye(len(hat)))[np.ix_(groups, groups)] / rule.sizes[groups]
            off_axes = max(1 - (rule.n_components or 0) / space.rank, 0)
            distances += 2 * off_axes * pulls[..., None] * lengths
        return distances

    @cached_property
    def _residuals(self) -> Floats:
        """Groups × draws × p, each from its group's own scatter if it has one."""
        whole, rows = self._whole, []
        for place, group in enumerate(self._groups):
            scatter, dof = _scatter_of(whole, int(group))
            scale = column_scales(scatter.diagonal())
            roots, vectors = scatter.spectrum(scale, np.zeros((0, len(scale))))
            root = np.sqrt(roots)[:, None] * signed(vectors) * scale
            normals = self._normals[: len(root) + 1, place]
            rows.append((normals[1:] / np.sqrt(_sphere(normals, dof))).T @ root)
        return np.array(rows)

    def _quadratic(self, rule: NormalRule) -> Floats:
        """The same, with the log determinants.

        Each rival's covariance loses a row too. Otherwise the true group would always have the
        poorer one, which matters where groups are small.
        """
        moments, groups, residuals = rule.moments, self._groups, self._residuals
        g, flat = len(groups), residuals.reshape(-1, rule.space.width)
        lengths, along, across = np.empty((3, g, g, self._each))
        gaps, shares = np.empty((2, g, g, 1))
        lent = lent_share(moments, rule.blend)
        for place, group in enumerate(groups):
            metric = rule.by_group[group]
            whitened = metric.whiten(flat).reshape(g, self._each, -1)
            means = metric.whiten(moments.means[groups] - moments.means[group])
            lengths[place], gaps[place, :, 0] = squared_norms(whitened), squared_norms(means)
            along[place] = (whitened @ means[..., None])[..., 0]
            across[place] = np.einsum("kni,ni->kn", whitened, whitened[place])
            across[place] += means @ whitened[place].T
            if metric is rule.pooled:
                weights = np.full(g, 1 / moments.dof)
            else:
                dof = blended_dof(moments, rule.blend, int(group))
                weights = (rule.blend * (groups == group) + lent) / dof
            shares[place, :, 0] = (1 - metric.shrinkage) * weights
        lost, of_lost = shares[self._own][:, None] - shares, lengths[self._own][:, None]
        # The rows are shared by every pattern, so gaps in the reference only strengthen their pull.
        excess = moments.dof / rule.dof
        distances = _held_out(rule, groups, lengths, along, gaps, shares, excess)
        distances += excess * lost * across**2 / _slack(lost, of_lost)
        distances *= np.maximum(1 - lost, NEGLIGIBLE)
        for share, length in (shares, lengths), (lost, of_lost):
            kept = np.maximum(1 - share, NEGLIGIBLE)
            distances += np.log(_slack(share, length)) - rule.space.rank * np.log(kept)
        determinants = np.array([rule.by_group[group].log_determinant for group in groups])
        return np.asarray(distances + determinants[:, None, None])


def margin(rule: NormalRule, priors: Floats, accuracy: float) -> float:
    """About two standard errors, from the size of the reference and the number of draws."""
    size = 1 / (priors**2 @ (1 / np.maximum(rule.sizes, 1)) + 1 / DRAWS)
    share = (accuracy * size + 2) / (size + 4)  # Agresti and Coull's, which is never certain
    return float(2 * np.sqrt(share * (1 - share) / size))


def _hat(rule: NormalRule) -> Floats:
    """g × g: takes centred means to their parts on the canonical axes that the rule uses."""
    centroids, roots = rule.canonical.centroids[:, : rule.n_components], rule.moments.weights**0.5
    return np.asarray(centroids @ np.linalg.pinv(centroids * roots[:, None]) * roots)


def _scatter_of(rule: NormalRule, group: int) -> tuple[Scatter, float]:
    moments = rule.moments
    if moments.weights[group] < 2 or rule.by_group[group] is rule.pooled:
        return moments.within, moments.dof
    return moments.by_group[group], float(moments.weights[group] - 1)


def _sphere(normals: Floats, dof: float) -> Floats:
    """The squared length of `dof` normals that begin with `normals[1:]`.

    The first gives the chi-square of the rest, by Wilson and Hilferty's cube.
    """
    squares: Floats = np.einsum("i...,i...->...", normals[1:], normals[1:])
    if (rest := dof - len(normals) + 1) < 1:
        return squares * (dof / (len(normals) - 1))
    root = np.maximum(1 - 2 / 9 / rest + normals[0] * np.sqrt(2 / 9 / rest), 0)
    return np.asarray(squares + rest * root * root * root)


def _gaps(means: Floats) -> Floats:
    """Squared distances between the means, g × g × 1."""
    squares = squared_norms(means)
    return np.asarray(squares + squares[:, None] - 2 * means @ means.T)[..., None]


def _slack(shares: Floats | float, lengths: Floats) -> Floats:
    """One less a row's leverage."""
    return np.maximum(1 - shares * lengths, NEGLIGIBLE)


def _held_out(
    rule: NormalRule,
    groups: Ints,
    lengths: Floats,
    along: Floats,
    gaps: Floats,
    shares: Floats | float,
    excess: float = 1,
) -> Floats:
    """Squared distances once each row is taken out of its mean and of the covariance.

    The row's residual e has the squared `lengths`, and the products `along` with the differences
    between the means, whose squares are `gaps`. The covariance holds `shares` of ee'.
    """
    sizes, own = np.maximum(rule.sizes[groups], 2)[:, None], (np.arange(len(groups)),) * 2
    inward = np.sqrt(1 - 1 / sizes)  # a row lies e times this from its mean, and e over it without
    kept = np.maximum(1 - shares, NEGLIGIBLE)
    pull = kept * excess * shares / _slack(shares, lengths)
    # A quadratic in `along`, by Horner's rule, as only that is as large as the result.
    reach = inward * lengths
    distances = pull * along
    distances += 2 * (pull * reach + kept * inward)
    distances *= along
    distances += reach * (pull * reach + kept * inward)
    distances += kept * gaps
    distances[own] /= inward**4
    return distances
