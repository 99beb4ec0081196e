"""The E step: what normal groups lead one to expect of the cells that are missing.

With K the inverse covariance, a row's k gaps have the covariance (K_mm)⁻¹, and the mean that
makes (Kz)_m zero. So a row needs only a k × k inverse, and rows are batched by k. A sparse
row is quicker to regress on the few cells that it has, which inverts their block of the covariance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask, places_by_code, row_basis
from burnaby.core.blocks import in_blocks
from burnaby.core.moments import Moments, group_moments
from burnaby.core.scatter import Scatter

MOST_BLOCK_CELLS = 2_000_000  # in the inverses of one batch
FREE_VARIANCE = 1e6  # along a direction that says nothing of a row's gaps


@dataclass(frozen=True)
class Normals:
    """Groups' means, and covariances of the variables over their `scale`.

    A scale of 0 marks a variable that does not vary, and a gap in it gets the group's mean.
    """

    means: Floats  # g × q
    scale: Floats
    covariances: Floats  # one pooled, or each group's; none where rows are fewer than variables
    axes: Floats  # there, rows A such that the covariance is proportional to A'A + I
    free: Floats | None = None  # directions in which rows lie arbitrarily, as landmarks do

    @property
    def divisors(self) -> Floats:
        """The `scale`, such that a variable that does not vary comes out as 0."""
        return np.where(self.scale, self.scale, np.inf)

    @cached_property
    def free_axes(self) -> Floats:
        if self.free is None:
            return self.axes[:0]
        return np.asarray(np.sqrt(FREE_VARIANCE) * row_basis(self.free / self.divisors))

    @cached_property
    def whole_covariances(self) -> Floats:
        return self.covariances + self.free_axes.T @ self.free_axes

    @cached_property
    def precisions(self) -> Floats:
        return np.linalg.inv(self.whole_covariances) if len(self.covariances) else self.covariances

    def filled(self, rows: Floats, codes: Ints) -> Floats:
        return IncompleteRows(rows, codes).filled(self)[0]

    def root_once_filled(self, root: Floats, is_gap: Mask) -> Floats:
        """From a root of whole rows' covariance, that of rows in which these gaps are filled."""
        centred = replace(self, means=np.zeros_like(self.means))
        return centred.filled(np.where(is_gap, np.nan, root), np.zeros(len(root), int))


@dataclass(frozen=True)
class _Batch:
    """Rows that have the same number of gaps."""

    rows: Ints
    is_sparse: bool  # the gaps are most of the columns
    patterns: Ints  # each distinct set of the columns that are missing or, if sparse, present
    kinds: Ints  # each row's pattern


def _batches(gaps: Mask, rows: Ints) -> Iterator[_Batch]:
    counts, q = gaps[rows].sum(axis=1), gaps.shape[1]
    for count in np.unique(counts[counts > 0]).tolist():
        is_sparse = q / 2 < count < q
        k = q - count if is_sparse else count
        for index in in_blocks(rows[counts == count], max(MOST_BLOCK_CELLS // k**2, 1)):
            columns = np.nonzero(gaps[index] != is_sparse)[1].reshape(-1, k).copy()
            keys = columns.view(f"V{columns.itemsize * k}")[:, 0]
            _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
            yield _Batch(index, is_sparse, columns[first], kinds)


class IncompleteRows:
    """Rows with NaN for a gap, sorted once for many steps."""

    def __init__(self, rows: Floats, codes: Ints, weights: Floats | None = None) -> None:
        self._rows, self._codes, self._weights = rows, codes.astype(np.intp), weights
        self._gaps = np.isnan(rows)

    @cached_property
    def _pooled(self) -> list[tuple[int, list[_Batch]]]:
        return [(0, list(_batches(self._gaps, np.arange(len(self._rows)))))]

    @cached_property
    def _by_group(self) -> list[tuple[int, list[_Batch]]]:
        return [(k, list(_batches(self._gaps, rows))) for k, rows in places_by_code(self._codes)]

    def filled(self, normals: Normals, n_scatters: int = 0) -> tuple[Floats, Floats]:
        """The rows, and the sum of their gaps' covariances: pooled, or for each group."""
        means, q = normals.means[self._codes], len(normals.scale)
        z = np.where(self._gaps, 0, self._rows - means) / normals.divisors
        if len(normals.covariances):
            unseen = self._fill(z, normals, n_scatters)
            unseen *= np.outer(normals.scale, normals.scale)
        else:
            self._fill_from_axes(z, np.vstack([normals.axes, normals.free_axes]))
            unseen = np.zeros((0, q, q))
        return np.where(self._gaps, means + z * normals.scale, self._rows), unseen

    def _fill(self, z: Floats, normals: Normals, n_scatters: int) -> Floats:
        q = z.shape[1]
        unseen = np.zeros((n_scatters, q, q))
        is_pooled = len(normals.covariances) == 1
        for group, batches in self._pooled if is_pooled else self._by_group:
            precision, covariance = normals.precisions[group], normals.whole_covariances[group]
            own = unseen if is_pooled or n_scatters < 2 else unseen[group : group + 1]
            # For each scatter: the sparse rows' inverses in their places, and their weight.
            sparse, n_sparse = np.zeros_like(own), np.zeros(len(own))
            for batch in batches:
                rows, columns = batch.rows, batch.patterns[batch.kinds]
                cells = batch.patterns[:, :, None] * q + batch.patterns[:, None]
                inverses = np.linalg.inv((covariance if batch.is_sparse else precision).take(cells))
                given = z[rows] if batch.is_sparse else -z[rows] @ precision
                given = given[np.arange(len(rows))[:, None], columns]
                z[rows[:, None], columns] = np.matvec(inverses[batch.kinds], given)
                if batch.is_sparse:
                    z[rows] = z[rows] @ covariance
                if not n_scatters:
                    continue
                scatters = self._codes[rows] if len(own) > 1 else np.zeros_like(rows)
                weights = np.ones(len(rows)) if self._weights is None else self._weights[rows]
                places = cells[batch.kinds] + scatters[:, None, None] * q * q
                terms = inverses[batch.kinds] * weights[:, None, None]
                sums = sparse if batch.is_sparse else own
                np.add.at(sums.reshape(-1), places.ravel(), terms.ravel())
                if batch.is_sparse:
                    n_sparse += np.bincount(scatters, weights, len(own))
            for k in np.flatnonzero(n_sparse):
                own[k] += n_sparse[k] * covariance - covariance @ sparse[k] @ covariance
        return unseen

    def _fill_from_axes(self, z: Floats, axes: Floats) -> None:
        """By each row's expected scores, given the cells that it has."""
        whole = axes @ axes.T + np.eye(len(axes))
        broken = np.flatnonzero(self._gaps.any(axis=1))
        for rows in in_blocks(broken, max(MOST_BLOCK_CELLS // max(axes.size, 1), 1)):
            columns = np.flatnonzero(self._gaps[rows].any(axis=0))
            lost = axes[:, columns] * self._gaps[rows[:, None], columns][:, None]
            scores = np.linalg.solve(whole - lost @ lost.mT, (z[rows] @ axes.T)[..., None])
            z[rows[:, None], columns] += (scores.mT @ lost)[:, 0]

    def expected(self, normals: Normals, by_group: bool) -> Moments:
        """The moments that the rows are expected to have had."""
        g = len(normals.means)
        rows, unseen = self.filled(normals, g if by_group else 1)
        moments = group_moments(
            rows.__getitem__, self._codes, normals.means.shape, self._weights, by_group
        )
        if not len(unseen):
            return moments
        within = moments.within + Scatter(unseen.sum(axis=0))
        own = tuple(
            each + Scatter(more) for each, more in zip(moments.by_group, unseen, strict=False)
        )
        return Moments(moments.weights, moments.means, within, own)
