"""Each group's count, mean, spread and range on each variable, of the values that are present."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints, places_by_code


def by_group(values: Floats, codes: Ints) -> Iterator[tuple[int, Floats]]:
    """Each group that has rows, and a copy of them with the variables in rows."""
    for group, index in places_by_code(codes):
        yield group, np.array(values[index].T, float, order="C")


def quantiles(values: Floats, shares: Floats) -> Floats:
    """Of each row without its gaps, by linear interpolation: shares × rows."""
    ordered = np.sort(values)  # gaps sort last. np.nanquantile would loop over the rows
    places = np.outer(shares, np.maximum((~np.isnan(values)).sum(axis=1) - 1, 0))
    low, high = (
        ordered[np.arange(len(values)), each(places).astype(int)] for each in (np.floor, np.ceil)
    )
    return np.asarray(low + places % 1 * (high - low))


@dataclass(frozen=True)
class Totals:
    """Each is groups × variables. Where the count is 0, the others are NaN."""

    n: Floats
    means: Floats
    squares: Floats  # about the means
    least: Floats
    most: Floats

    @staticmethod
    def of(values: Floats, codes: Ints, n_groups: int) -> Totals:
        n = np.zeros((n_groups, values.shape[1]))
        means, squares, least, most = np.full((4, *n.shape), np.nan)
        for j, cells in by_group(values, codes):
            n[j] = (~np.isnan(cells)).sum(axis=1)
            least[j], most[j] = np.fmin.reduce(cells, axis=1), np.fmax.reduce(cells, axis=1)
            cells -= least[j, :, None]  # so that a constant has no rounding error
            shifts = np.nansum(cells, axis=1) / np.where(n[j], n[j], np.nan)
            means[j] = least[j] + shifts
            squares[j] = np.where(n[j], np.nansum((cells - shifts[:, None]) ** 2, axis=1), np.nan)
        return Totals(n, means, squares, least, most)

    def __add__(self, other: Totals) -> Totals:
        n, gaps = self.n + other.n, np.nan_to_num(other.means - self.means)
        share = other.n / np.where(n, n, np.nan)
        means = np.where(self.n, self.means + share * gaps, other.means)
        squares = np.nansum([self.squares, other.squares], axis=0) + self.n * share * gaps**2
        least, most = np.fmin(self.least, other.least), np.fmax(self.most, other.most)
        return Totals(n, means, squares, least, most)

    @property
    def sds(self) -> Floats:
        return np.sqrt(self.squares / np.where(self.n > 1, self.n - 1, np.nan))
