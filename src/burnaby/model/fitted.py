"""The fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from burnaby.core.arrays import Floats
from burnaby.core.blocks import block_rows, map_blocks
from burnaby.core.rule import Rule, posteriors
from burnaby.model.rows import Labels, measure, refuse_values


def map_rows(
    function: Callable[[Floats], NDArray[Any]],
    values: NDArray[Any],
    columns: tuple[str, ...],
    log: bool,
) -> NDArray[Any]:
    """Apply a function of complete rows to each block, on the scale of the analysis."""
    first = function(np.zeros((1, len(columns))))  # fills caches before the threads start
    results = np.empty((len(values), *first.shape[1:]), first.dtype)

    def work(block: slice) -> None:
        rows = measure(values[block], log)
        with np.errstate(all="ignore"):
            results[block] = function(rows)
            if not np.isfinite(np.einsum("ij->", rows, dtype=float)):
                refuse_values(values[block], columns, log, range(len(values))[block])

    map_blocks(work, len(values), 2 * block_rows(len(columns)))
    return results


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A rule that assigns specimens to groups, whatever their position along the nuisance."""

    columns: tuple[str, ...]
    labels: Labels
    log: bool
    rule: Rule
    priors: Floats

    def __repr__(self) -> str:
        kind = "quadratic" if self.rule.own else "linear"
        return f"<burnaby.Model: {kind}, {len(self.labels)} groups, {len(self.columns)} columns>"

    def posteriors(self, values: NDArray[Any]) -> Floats:
        """Posterior probabilities, n × g, of complete rows in the order of `columns`."""
        return self.apply(
            lambda rows: posteriors(self.rule.log_densities(rows), self.priors).T, values
        )

    def scores(self, values: NDArray[Any]) -> Floats:
        """Canonical scores of complete rows in the order of `columns`."""
        axes = self.rule.canonical.coefficients[:, : self.rule.form.n_components]
        return self.apply(lambda rows: (rows - self.rule.moments.centre) @ axes, values)

    def apply(
        self, function: Callable[[Floats], NDArray[Any]], values: NDArray[Any]
    ) -> NDArray[Any]:
        return map_rows(function, values, self.columns, self.log)
