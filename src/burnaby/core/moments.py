"""Each group's weight, mean and scatter: all that a fit needs of the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.blocks import block_rows, share_blocks
from burnaby.core.scatter import Scatter
from burnaby.core.tolerances import CANCELLED

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Moments:
    """Moments of g groups on q variables. A group may be empty, with a weight of zero."""

    weights: Floats  # g
    means: Floats  # g × q
    within: Scatter  # pooled
    by_group: tuple[Scatter, ...] = ()  # kept only where asked for
    seen: Floats | None = None  # g × q: the weight of the rows that had each variable, if not all
    lost_dof: float = 0  # to gaps, beyond what the weights allow for

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def dof(self) -> float:
        """Degrees of freedom within groups."""
        return self.total - int(np.count_nonzero(self.weights)) - self.lost_dof

    @cached_property
    def centre(self) -> Floats:
        return self.weights @ self.means / self.total

    @cached_property
    def between(self) -> Floats:
        """A root of the between-group scatter: g × q."""
        return np.sqrt(self.weights)[:, None] * (self.means - self.centre)

    @property
    def overall(self) -> Scatter:
        """The scatter of all rows about their common centre."""
        return self.within + Scatter.of_rows(self.between)

    @property
    def variances(self) -> Floats:
        """Pooled within groups. Rounding may leave that of a constant just below 0."""
        return self.within.diagonal() / self.dof

    @property
    def sds(self) -> Floats:
        return np.sqrt(np.maximum(self.variances, 0))

    def covariance_root(self) -> Floats:
        """Some R with R'R the pooled covariance."""
        return np.asarray(self.within.root() / np.sqrt(self.dof))

    def sizes(self, columns: Ints) -> Floats:
        """The groups' weights, less what gaps take: harmonic means of the columns' counts."""
        if self.seen is None:
            return self.weights
        harmonic: Floats = 1 / (1 / self.seen[:, columns].clip(1)).mean(axis=1)
        return np.minimum(harmonic, self.weights)

    def dof_of(self, columns: Ints) -> float:
        """The degrees of freedom likewise. A covariance needs a row to have both its columns."""
        share = float(self.sizes(columns).sum()) / self.total
        return self.dof * share ** min(len(columns), 2)

    def subset(self, columns: Ints | slice) -> Moments:
        by_group = tuple(scatter.subset(columns) for scatter in self.by_group)
        means, seen = self.means[:, columns], None if self.seen is None else self.seen[:, columns]
        return Moments(
            self.weights, means, self.within.subset(columns), by_group, seen, self.lost_dof
        )

    def mapped(self, linear: Callable[[Floats], Floats]) -> Moments:
        by_group = tuple(scatter.mapped(linear) for scatter in self.by_group)
        return Moments(self.weights, linear(self.means), self.within.mapped(linear), by_group)

    def discounted(self, columns: Ints) -> Moments:
        """The same means and covariances, from only as many whole rows as the gaps leave."""
        sizes = self.sizes(columns)
        shares = np.maximum(sizes - 1, 0) / np.maximum(self.weights - 1, 1)
        dof = self.dof_of(columns)
        within, *by_group = (
            scatter.mapped(partial(np.multiply, np.sqrt(factor)))
            for scatter, factor in zip(
                (self.within, *self.by_group), (dof / self.dof, *shares), strict=False
            )
        )
        lost = float(sizes.sum()) - np.count_nonzero(sizes) - dof
        return Moments(sizes, self.means, within, tuple(by_group), None, lost)

    def widened(self, groups: Ints, n_groups: int, columns: Ints, width: int) -> Moments:
        """The same moments, placed among empty groups and variables that are always zero."""
        weights, means = np.zeros(n_groups), np.zeros((n_groups, width))
        weights[groups], means[np.ix_(groups, columns)] = self.weights, self.means
        placed = dict(zip(groups.tolist(), self.by_group, strict=False))
        empty = Scatter(np.zeros((0, width)), True)
        by_group = tuple(
            placed[group].widened(columns, width) if group in placed else empty
            for group in range(n_groups if placed else 0)
        )
        return Moments(weights, means, self.within.widened(columns, width), by_group)

    def __add__(self, other: Moments) -> Moments:
        """The moments of both sets of rows (Chan, Golub & LeVeque 1979)."""
        weights = self.weights + other.weights
        share = other.weights / np.where(weights, weights, 1)
        gaps = other.means - self.means
        means = np.where(self.weights[:, None], self.means + share[:, None] * gaps, other.means)
        gaps = gaps * np.sqrt(self.weights * share)[:, None]
        within = self.within + other.within + Scatter.of_rows(gaps[gaps.any(axis=1)])
        by_group = tuple(
            first + second + Scatter.of_rows(gap[None])
            for first, second, gap in zip(self.by_group, other.by_group, gaps, strict=False)
        )
        return Moments(weights, means, within, by_group)

    def __sub__(self, part: Moments) -> Moments:
        """The moments without some of their rows."""
        weights = self.weights - part.weights
        ratio = np.divide(part.weights, weights, out=np.zeros(len(weights)), where=weights > 0)
        gaps = self.means - part.means
        means = self.means + ratio[:, None] * gaps
        gaps = gaps * np.sqrt(self.weights * ratio)[:, None]
        by_group = tuple(
            _downdate(whole, some + Scatter.of_rows(gap[None])) if weight else whole
            for whole, some, gap, weight in zip(
                self.by_group, part.by_group, gaps, part.weights, strict=False
            )
        )
        within = _downdate(self.within, part.within + Scatter.of_rows(gaps))
        return Moments(weights, means, within, by_group)

    def pooled(self) -> Moments:
        return replace(self, by_group=())

    def is_constant(self, squares: Floats, resolution: Floats | float, logged: Mask | bool) -> Mask:
        """Which variables' sums of `squares` are no more than rounding error.

        `resolution` is the relative precision of the input, which logs make absolute.
        """
        level = np.sqrt(self.weights @ self.means**2 / self.total)
        rounding = 8 * EPSILON * level + resolution * np.where(logged, 1, level)
        return np.asarray(squares <= self.total * rounding**2)


def _downdate(whole: Scatter, part: Scatter) -> Scatter:
    """whole - part, with exact zeros for the variables that varied only in the part."""
    left = whole.matrix() - part.matrix()
    varies = left.diagonal() > CANCELLED * whole.diagonal()
    return Scatter(left * np.outer(varies, varies))


def group_moments(
    read: Callable[[slice], Floats],
    codes: Ints,
    shape: tuple[int, int],
    weights: Floats | None = None,
    by_group: bool = False,
) -> Moments:
    """Moments of the rows that `read` gives, for `shape` = (groups, variables).

    Rows are read a block at a time and never copied whole. A value that is not finite makes
    the means so, which saves a pass to look for it.
    """
    n, (_, width) = len(codes), shape
    if n < width:
        return _rooted_moments(read(slice(0, n)), codes, shape[0], weights, by_group)

    def accumulate(blocks: Iterator[slice]) -> Moments:
        sums = _Sums(*shape, by_group)
        with np.errstate(all="ignore"):
            for block in blocks:
                sums.add(read(block), codes[block], None if weights is None else weights[block])
            return sums.moments()

    step = block_rows(width) * (8 if by_group else 1)
    with np.errstate(all="ignore"):
        return reduce(Moments.__add__, share_blocks(accumulate, n, step))


def _group_sums(rows: Floats, codes: Ints, n_groups: int) -> Floats:
    """The sum of each group's rows. A product with indicators is quickest for few groups."""
    if n_groups <= 48:
        return np.asarray((codes == np.arange(n_groups)[:, None]).astype(float) @ rows)
    width = rows.shape[1]
    cells = (codes[:, None] * width + np.arange(width)).ravel()
    return np.asarray(np.bincount(cells, rows.ravel(), n_groups * width), float).reshape(-1, width)


def _first_rows(codes: Ints, weights: Floats | None, wanted: Mask) -> tuple[Ints, Ints]:
    """The wanted groups that have a row of some weight, and the first such row of each."""
    rows = np.flatnonzero(wanted[codes] if weights is None else wanted[codes] & (weights > 0))
    groups, first = np.unique(codes[rows], return_index=True)
    return groups, rows[first]


class _Sums:
    """Running sums about each group's first row, so that a large offset costs no precision."""

    def __init__(self, n_groups: int, width: int, by_group: bool) -> None:
        self.weights = np.zeros(n_groups)
        self.origins = np.zeros((n_groups, width))
        self.sums = np.zeros((n_groups, width))
        self.products = np.zeros((n_groups if by_group else 1, width, width))
        self.by_group = by_group

    def add(self, rows: Floats, codes: Ints, weights: Floats | None) -> None:
        codes = codes.astype(np.intp, copy=False)
        added = np.bincount(codes, weights, len(self.weights))
        new = (added > 0) & (self.weights == 0)
        if new.any():
            groups, first = _first_rows(codes, weights, new)
            self.origins[groups] = rows[first]
        self.weights += added
        moved = self.origins.take(codes, axis=0)
        np.subtract(rows, moved, out=moved)
        weighted = moved if weights is None else moved * weights[:, None]
        self.sums += _group_sums(weighted, codes, len(added))
        if weights is not None:
            moved *= np.sqrt(weights)[:, None]
        if not self.by_group:
            self.products[0] += moved.T @ moved
            return
        for group in np.flatnonzero(added):
            members = moved.compress(codes == group, axis=0)
            self.products[group] += members.T @ members

    def moments(self) -> Moments:
        offsets = self.sums / np.where(self.weights, self.weights, 1)[:, None]
        excess = offsets * np.sqrt(self.weights)[:, None]
        pairs = zip(self.products, excess, strict=True) if self.by_group else ()
        by_group = tuple(Scatter(product - np.outer(row, row)) for product, row in pairs)
        within = self.products.sum(axis=0) if self.by_group else self.products[0]
        within -= excess.T @ excess
        return Moments(self.weights, self.origins + offsets, Scatter(within), by_group)


def _rooted_moments(
    rows: Floats, codes: Ints, n_groups: int, weights: Floats | None, by_group: bool
) -> Moments:
    """With fewer rows than variables, the residuals are the smaller form of the scatter."""
    codes = codes.astype(np.intp)
    totals = np.asarray(np.bincount(codes, weights, n_groups), float)
    origins = np.zeros((n_groups, rows.shape[1]))
    groups, first = _first_rows(codes, weights, totals > 0)
    origins[groups] = rows[first]
    with np.errstate(all="ignore"):
        residuals = origins.take(codes, axis=0)
        np.subtract(rows, residuals, out=residuals)
        weighted = residuals if weights is None else residuals * weights[:, None]
        offsets = _group_sums(weighted, codes, n_groups)
        offsets /= np.where(totals, totals, 1)[:, None]
        residuals -= offsets[codes]
        if weights is not None:
            residuals *= np.sqrt(weights)[:, None]
        kept = range(n_groups) if by_group else ()
        scatters = tuple(Scatter(residuals[codes == j], rooted=True) for j in kept)
        return Moments(totals, origins + offsets, Scatter(residuals, rooted=True), scatters)
