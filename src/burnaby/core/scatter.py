"""A scatter matrix, held as itself or, when variables outnumber rows, as a root."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, descending_eigh, project_off, signed, squared_norms
from burnaby.core.tolerances import NO_ROOT, ROUNDING

RANK_TOLERANCE = 1e-8  # a root below this share of the largest is not a dimension
SHRUNK_TOLERANCE = 1e-12  # the same under shrinkage, which makes the faint roots of spectra safe


def column_scales(squares: Floats) -> Floats:
    """Roots of sums of squares, to divide by: 1 for a variable that does not vary."""
    return np.sqrt(np.where(squares <= 0, 1, squares))


def rescaled(matrix: Floats, scale: Floats) -> Floats:
    """A scatter, or a stack, with each variable divided by its scale: correlations, given SDs."""
    return matrix / scale[..., None, :] / scale[..., None]


def projected_eigh(matrix: Floats, removed: Floats) -> tuple[Floats, Floats]:
    """Roots and vectors of PSP, where P projects off the orthonormal rows of `removed`."""
    return descending_eigh(project_off(project_off(matrix, removed).mT, removed))


@dataclass(frozen=True)
class Scatter:
    """The matrix S itself, or if `rooted` an array R with fewer rows than columns and R'R = S."""

    array: Floats
    rooted: bool = False

    @staticmethod
    def of_rows(rows: Floats) -> Scatter:
        return Scatter(rows, True) if len(rows) < rows.shape[1] else Scatter(rows.T @ rows)

    def __add__(self, other: Scatter) -> Scatter:
        if self.rooted and other.rooted:
            return Scatter.of_rows(np.vstack([self.array, other.array]))
        return Scatter(self.matrix() + other.matrix())

    def matrix(self) -> Floats:
        return self.array.T @ self.array if self.rooted else self.array

    def root(self) -> Floats:
        """Some R with R'R = S."""
        if self.rooted:
            return self.array
        scale = column_scales(self.diagonal())
        roots, vectors = descending_eigh(rescaled(self.array, scale))
        return np.asarray(np.sqrt(np.maximum(roots, 0))[:, None] * signed(vectors) * scale)

    def without_rows(self) -> Scatter:
        """The same scatter, with a root turned to its principal axes, where no row shows."""
        array = np.ascontiguousarray(self.array)
        if self.rooted:
            gram = array @ array.T
            if np.abs(np.triu(gram, 1)).max(initial=0) > ROUNDING * gram.max(initial=0):
                array = descending_eigh(gram)[1] @ array
        return Scatter(array, self.rooted)

    def diagonal(self) -> Floats:
        return self._column_squares if self.rooted else np.linalg.diagonal(self.array)

    @cached_property
    def _column_squares(self) -> Floats:
        squares = squared_norms(self.array.T)
        squares.flags.writeable = False
        return squares

    def times(self, columns: Floats) -> Floats:
        """S @ columns."""
        return self.array.T @ (self.array @ columns) if self.rooted else self.array @ columns

    def among(self, coefficients: Floats) -> Floats:
        """The scatter matrix of the linear functions in the columns of `coefficients`."""
        return coefficients.T @ self.times(coefficients)

    def orthonormalised(self, coefficients: Floats) -> Floats:
        """Those functions, each freed of the ones before it and given a sum of squares of 1."""
        gram = self.among(coefficients) + ROUNDING * np.eye(coefficients.shape[1])
        return np.asarray(np.linalg.solve(np.linalg.cholesky(gram), coefficients.T).T, float)

    def rows(self, index: Ints | slice) -> Floats:
        """Some rows of S."""
        return self.array[:, index].T @ self.array if self.rooted else self.array[index]

    def subset(self, columns: Ints | slice) -> Scatter:
        if self.rooted:
            return Scatter.of_rows(self.array[:, columns])
        return Scatter(self.array[columns][:, columns])

    def mapped(self, linear: Callable[[Floats], Floats]) -> Scatter:
        """The scatter of the rows, had a linear function been applied to each."""
        return Scatter(
            linear(self.array) if self.rooted else linear(linear(self.array).T), self.rooted
        )

    def widened(self, positions: Ints, width: int) -> Scatter:
        """The same scatter among `width` variables, of which the new ones never vary."""
        array = np.zeros((len(self.array) if self.rooted else width, width))
        array[np.ix_(np.arange(len(array)) if self.rooted else positions, positions)] = self.array
        return Scatter(array, self.rooted)

    def spectrum(
        self, scale: Floats, removed: Floats, tolerance: float = RANK_TOLERANCE
    ) -> tuple[Floats, Floats]:
        """The real roots, and vectors in rows, after dividing by `scale` and projecting."""
        if self.rooted:
            rows = project_off(self.array / scale, removed)
            roots, vectors = descending_eigh(rows @ rows.T)
        else:
            roots, vectors = projected_eigh(rescaled(self.array, scale), removed)
        # Where all variation lay along `removed`, even the largest root is rounding error.
        rounding = NO_ROOT * (self.diagonal() / scale**2).sum()
        rank = np.count_nonzero(roots > max(tolerance * roots.max(initial=0), rounding))
        roots, vectors = roots[:rank], vectors[:rank]
        return roots, (vectors / np.sqrt(roots)[:, None]) @ rows if self.rooted else vectors
