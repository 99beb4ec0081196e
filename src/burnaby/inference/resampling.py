"""How many draws a simulated p-value gets."""

import math
from collections.abc import Callable

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.errors import InputError
from burnaby.progress import progress

DRAWS = 1_999
ENOUGH = 100  # exceedances, after which more draws would not change a conclusion
LEAST_ALPHA = 1e-4


def draws_for(alpha: float) -> int:
    """Enough for a p-value to fall well below alpha."""
    if alpha < LEAST_ALPHA:
        raise InputError(
            f"A simulated test needs an alpha of {LEAST_ALPHA:g} or more.", "Below that, use rao."
        )
    return max(DRAWS, math.ceil(20 / alpha) - 1)


def simulated_p(
    exceedances: Callable[[int, Ints], Ints | int], n_tests: int, draws: int, cells: int
) -> Floats:
    """Draw in batches, and stop early for each test that plainly stands (Besag & Clifford 1991).

    `exceedances(count, tests)` makes `count` draws, each of which takes `cells` numbers.
    """
    found, made = np.zeros(n_tests, int), np.zeros(n_tests, int)
    with progress("Resampling") as show:
        while (done := int(made.max())) < draws and len(tests := np.flatnonzero(found < ENOUGH)):
            count = min(draws - done, 2 * ENOUGH, max(4_000_000 // cells, 1))
            found[tests] += exceedances(count, tests)
            made[tests] += count
            show(done / draws)
    return np.asarray((1 + found) / (1 + made))
