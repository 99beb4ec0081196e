"""The true size of the sequential tests in any design, by simulation."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.blocks import map_blocks
from burnaby.core.calibrated import calibrated_p, upper_bound
from burnaby.core.wilks import CLOSED_FORMS, ClosedForm, Roots
from burnaby.core.wishart import draw_roots
from burnaby.data.arrays import as_numbers
from burnaby.errors import InputError, counted
from burnaby.inference.resampling import draws_for
from burnaby.progress import progress
from burnaby.spec.checks import (
    Given,
    Seed,
    drawn_seed,
    require_choice,
    require_count,
    require_probability,
)

FEWEST_REACHED = 30
MOST_CELLS = 1_000_000  # variables × groups
MOST_REPLICATES = 10**9


@dataclass(frozen=True)
class Population:
    """Groups whose noncentrality matrix has these non-zero roots, and the test to apply."""

    noncentrality: Floats
    m: int
    n1: int
    n2: float
    method: str
    alpha: float

    def _rejected(self, roots: Roots, d: int, rng: np.random.Generator) -> Mask:
        if self.method != "calibrated" or not d:
            method = "rao" if self.method == "calibrated" else self.method
            critical: float = roots.critical(cast(ClosedForm, method), self.alpha)[d]
            return roots.tails[:, d] >= critical
        rejected = upper_bound(roots, d) < self.alpha / 10
        doubtful, draws = np.flatnonzero(~rejected), draws_for(self.alpha) // 2
        # So few samples share their draws that they stay all but independent.
        for some in np.array_split(doubtful, len(doubtful) // 32 + 1):
            few = Roots(roots.values[some], self.m, self.n1, self.n2)
            rejected[some] = calibrated_p(few, d, rng, draws) <= self.alpha
        return rejected

    def _counts(self, rng: np.random.Generator, count: int, beyond: bool) -> list[int]:
        roots = draw_roots(rng, self.noncentrality, self.m, self.n1, self.n2, count)
        k, reached = len(self.noncentrality), np.ones(count, bool)
        for d in range(k):
            reached &= self._rejected(roots, d, rng)
        rejected = self._rejected(roots, k, rng) if beyond else np.zeros(count, bool)
        return [int(each.sum()) for each in (reached, rejected, reached & rejected)]

    def simulate(self, n: int, rng: Seed, beyond: bool = True) -> Ints:
        """How many samples reach the true hypothesis, reject it, and do both."""
        step = max(100_000 // (self.m * self.n1), 8) // (4 if self.method == "calibrated" else 1)
        seed, totals = drawn_seed(rng), np.zeros(3, int)
        with progress("Simulating") as show:
            for start in range(0, n, 32 * step):

                def work(block: slice, start: int = start) -> list[int]:
                    stream = np.random.default_rng([seed, start + block.start])
                    return self._counts(stream, block.stop - block.start, beyond)

                totals += np.sum(map_blocks(work, min(n - start, 32 * step), step), axis=0)
                show(min((start + 32 * step) / n, 1))
        return totals


def checked_roots(
    given: Given, n_variables: int, n_groups: int, method: str, alpha: float, n_replicates: int
) -> Floats:
    """The non-zero roots, descending, once the whole request is known to make sense."""
    require_count(n_variables, "The number of variables")
    require_count(n_groups, "The number of groups", 2)
    require_count(n_replicates, "The number of replicates")
    require_choice(method, "The method to simulate", ("calibrated", *CLOSED_FORMS))
    require_probability(alpha, "alpha")
    if n_variables * n_groups > MOST_CELLS or n_replicates > MOST_REPLICATES:
        raise InputError(
            f"The limits are {MOST_CELLS:,} for variables × groups, and {MOST_REPLICATES:,} "
            "replicates."
        )
    roots = np.sort(as_numbers(given, "The roots"), axis=None)[::-1].astype(float)
    if not ((roots >= 0) & (roots <= 1e6)).all():
        raise InputError("The roots must be numbers from 0 to a million.")
    if (roots > 0).sum() > (most := min(n_variables, n_groups - 1)):
        raise InputError(
            f"These groups and variables allow at most {counted(most, 'non-zero root')}."
        )
    return np.asarray(roots[roots > 0])


def proportion(count: int, n: int) -> tuple[float, float]:
    """A share, and its standard error."""
    return float(count / n), math.sqrt(count * (n - count) / n**3)


@dataclass(frozen=True)
class SimulatedSize:
    """How often the test rejects the true hypothesis. Each `_se` is a standard error.

    Attributes:
        unconditional: Among all samples.
        conditional: Among samples in which every earlier hypothesis was rejected. NaN where
            fewer than 30 samples got so far; `note` then says so.
        overestimate: The chance of claiming too many dimensions.
        reached: The chance of finding every true dimension.
    """

    unconditional: float
    unconditional_se: float
    conditional: float
    conditional_se: float
    overestimate: float
    overestimate_se: float
    reached: float
    reached_se: float
    n_replicates: int
    note: str


def simulate_size(
    roots: Given,
    *,
    n_variables: int,
    n_groups: int,
    error_df: int,
    method: str = "hwang",
    alpha: float = 0.05,
    n_replicates: int = 100_000,
    rng: Seed = 0,
) -> SimulatedSize:
    """Simulate the sequential test on normal groups with one covariance.

    `roots` holds the non-zero population roots: those of the noncentrality matrix, divided by
    `error_df`. `method` is "hwang", "bartlett", "rao" or "calibrated".
    """
    roots = checked_roots(roots, n_variables, n_groups, method, alpha, n_replicates)
    require_count(error_df, "The error degrees of freedom", n_variables)
    if len(roots) == min(n_variables, n_groups - 1):
        raise InputError(
            f"With {counted(len(roots), 'non-zero root')}, every possible dimension is real, so "
            "there is no true hypothesis to reject.",
            "Give fewer roots.",
        )
    design = Population(roots * error_df, n_variables, n_groups - 1, error_df, method, alpha)
    reached, rejected, both = design.simulate(n_replicates, rng).tolist()
    if reached < FEWEST_REACHED:
        conditional = math.nan, math.nan
        note = (
            f"Only {reached} of {n_replicates:,} samples reached the true hypothesis, too few to "
            "estimate the conditional level. Use more replicates, or larger roots."
        )
    else:
        conditional, note = proportion(both, reached), ""
    return SimulatedSize(
        *proportion(rejected, n_replicates),
        *conditional,
        *proportion(both, n_replicates),
        *proportion(reached, n_replicates),
        n_replicates,
        note,
    )
