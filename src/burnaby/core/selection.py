"""Forward stepwise choice of measurements, by partial Wilks' lambda."""

import numpy as np

from burnaby.core.arrays import Floats, Ints, project_off, row_basis, squared_norms
from burnaby.core.moments import Moments
from burnaby.core.scatter import Scatter
from burnaby.core.tolerances import SLACK
from burnaby.core.wilks import f_tail

ENTRY_ALPHA = 0.05
LEAST_SHARE = 1e-7  # of a column's variance that must be new, as updating loses half the digits


def _anchors(directions: Floats) -> list[int]:
    """One column per direction: those that show the nuisance best, by greedy pivoting."""
    left, anchors = directions.T, []
    for _ in directions:
        anchors.append(int(squared_norms(left).argmax()))
        left = project_off(left, row_basis(left[anchors[-1:]]))
    return anchors


class _Partial:
    """Sums of squares of the columns of X - X[:, anchors] @ shares, given those entered."""

    def __init__(self, scatter: Scatter, anchors: list[int], shares: Floats) -> None:
        self.scatter, self.anchors, self.shares = scatter, anchors, shares
        cross = scatter.rows(np.array(anchors, dtype=int))
        change = (cross[:, anchors] @ shares - 2 * cross) * shares
        self.squares = scatter.diagonal() + change.sum(axis=0)
        self.factor = np.zeros((0, len(self.squares)))

    def enter(self, column: int) -> None:
        weights = (np.arange(len(self.squares)) == column).astype(float)
        weights[self.anchors] -= self.shares[:, column]
        products = self.scatter.times(weights)
        products = products - products[self.anchors] @ self.shares
        row = (products - self.factor[:, column] @ self.factor) / np.sqrt(self.squares[column])
        self.factor, self.squares = np.vstack([self.factor, row]), self.squares - row**2


def select_columns(moments: Moments, directions: Floats, columns: Ints, most: int) -> Ints:
    """At most `most` of the columns, or the fewest that leave one dimension if that is more.

    Removing k directions uses up k measurements, which come first. The rest are taken as
    contrasts with those, so every step is free of the nuisance.
    """
    moments = moments.pooled().subset(columns)
    floor, scale = LEAST_SHARE * moments.within.diagonal(), np.sqrt(moments.within.diagonal())
    basis = row_basis(directions[:, columns] / scale)
    anchors = _anchors(basis)
    shares = np.asarray(np.linalg.solve((basis * scale)[:, anchors], basis * scale), float)
    within = _Partial(moments.within, anchors, shares)
    total = _Partial(moments.overall, anchors, shares)
    n1, chosen = int(np.count_nonzero(moments.weights)) - 1, list[int]()
    while len(chosen) < min(max(most - len(anchors), 1), moments.dof):
        usable = within.squares > floor
        gains = np.where(usable, total.squares / np.maximum(within.squares, floor) - 1, -1)
        best, n2 = int(gains.argmax()), moments.dof - len(chosen)
        if not usable.any() or (chosen and not f_tail(gains[best] * n2 / n1, n1, n2) < ENTRY_ALPHA):
            break
        chosen.append(best)
        within.enter(best)
        total.enter(best)
    needed = np.abs(shares[:, chosen] * scale[anchors, None] / scale[chosen]).sum(axis=1) > SLACK
    return columns[np.sort([*np.array(anchors, int)[needed], *chosen])] if chosen else columns
