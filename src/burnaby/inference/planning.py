"""How many specimens a study needs to find every true dimension."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.errors import InputError
from burnaby.inference.dimensionality import Dimensionality
from burnaby.inference.resampling import generator
from burnaby.inference.simulation import Design, checked_roots, proportion
from burnaby.model.ignore import require_count
from burnaby.model.settings import require_probability

LARGEST_GROUP = 1_000_000


@dataclass(frozen=True)
class StudyPlan:
    """With `group_size` specimens a group, all the `roots` are found with the chance `power`."""

    group_size: int
    power: float
    power_se: float
    roots: tuple[float, ...]


def population_roots(pilot: Dimensionality) -> Floats:
    """The roots that a pilot established, less the part that noise adds to them."""
    roots, d = pilot.roots, pilot.n_dimensions
    excess = roots.values[:d] * (roots.n2 - roots.m - 1) - (roots.n1 + roots.m - d)
    if not d or excess.min() <= 0:
        raise InputError(
            "The pilot is too small, or shows too little difference, to estimate the roots from. "
            "Give the smallest roots that would matter instead."
        )
    return np.asarray(excess / (roots.n2 + roots.n1 + 1))


def plan_study(
    roots: Any,
    *,
    n_variables: int | None = None,
    n_groups: int | None = None,
    group_size: int | None = None,
    power: float = 0.8,
    method: str = "calibrated",
    alpha: float = 0.05,
    n_replicates: int = 4_000,
    rng: Any = 0,
) -> StudyPlan:
    """The group size that finds every true dimension with a given chance.

    Args:
        roots: The eigenvalues that a very large study would find, or a pilot: the result of
            `analyze` or `dimensionality`. A pilot also gives the variables and groups.
        n_variables: The dimensions left after what is ignored.
        n_groups: The number of groups.
        group_size: Give it to get the chance at that size, instead of the size for `power`.
        power: The chance to reach.
        method: The test, as in `simulate_size`.
        alpha: Its level.
        n_replicates: Simulated studies for each size that is tried.
        rng: A seed.
    """
    pilot = getattr(roots, "dimensionality", roots)
    if isinstance(pilot, Dimensionality):
        roots = population_roots(pilot)
        n_variables, n_groups = n_variables or pilot.roots.m, n_groups or pilot.roots.n1 + 1
    if pilot is None or n_variables is None or n_groups is None:
        raise InputError("Give a pilot that was tested, or roots with n_variables and n_groups.")
    theta = checked_roots(roots, n_variables, n_groups, method, alpha, n_replicates)
    require_probability(power, "power")
    if not len(theta):
        raise InputError("Give at least one root above zero.")
    m, g, seed = n_variables, n_groups, generator(rng).integers(1 << 62)

    @cache
    def plan(size: int) -> StudyPlan:
        design = Design(theta * g * size, m, g - 1, g * (size - 1), method, alpha)
        reached = int(design.simulate(n_replicates, seed, beyond=False)[0])
        return StudyPlan(size, *proportion(reached, n_replicates), tuple(theta.tolist()))

    low = -(-m // g)  # too few for the test to exist
    if group_size is not None:
        require_count(group_size, "The group size", low + 1)
        return plan(group_size)
    high = low + 1
    while plan(high).power < power:
        if high > LARGEST_GROUP:
            raise InputError(f"Even {LARGEST_GROUP:,} specimens a group would not be enough.")
        low, high = high, 2 * high
    while high - low > max(1, high // 200):
        middle = (low + high) // 2
        low, high = (middle, high) if plan(middle).power < power else (low, middle)
    return plan(high)
