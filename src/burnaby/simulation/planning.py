"""How many specimens a study needs to find every true dimension."""

import math
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats
from burnaby.core.definitions import WORST_AXIS
from burnaby.core.wilks import Roots
from burnaby.errors import InputError, Message, Option
from burnaby.inference.dimensionality import SIZE_RATIO, Dimensionality
from burnaby.simulation.size import Population, checked_roots, proportion
from burnaby.spec.checks import (
    Given,
    Seed,
    drawn_seed,
    require_count,
    require_probability,
)

LARGEST_GROUP = 1_000_000
# Power falls faster below the planned root than it rises above it, so plans on the median fall
# short. At this chance of too high a root, clear pilots gain as much power as marginal ones lack.
CHANCE_TOO_HIGH = 0.3
MOST_NONCENTRALITY = 1e6  # past this the numerator of F is as good as exact, and slow to sum
WIDEST_GAP = 1_000  # SDs; far beyond any real study
LEAST_NONCENTRALITY = 0.5  # in the pilot; less would ask for a study some thirty times its size
# Degrees of standard error. Near the limit a sample's figure scatters by up to 40%, in the pilot
# and again in the study, where it also runs high. At 0.7 of the limit, up to a sixth are withheld.
PLANNED_AXIS = 0.55 * WORST_AXIS

PILOT_NOTE = "The weakest root is a cautious estimate, as significant pilots tend to overstate it."
UNEQUAL_NOTE = "The pilot's groups are unequal, so this is the mean size, in the same proportions."
GROWTH_NOTE = "Only a pilot can show whether so many specimens will define a growth axis."
NO_GAP_NOTE: str = Message(
    "If the study will ignore growth or a covariate along which the groups differ, it needs more "
    "specimens: give that difference as the gap (",
    Option("gap"),
    ").",
)


@dataclass(frozen=True)
class StudyPlan:
    """With `group_size` specimens a group, all the `roots` are found with the chance `power`.

    `note` says what the plan assumes.
    """

    group_size: int
    power: float
    power_se: float
    roots: tuple[float, ...]
    note: str


def _weakest_root(roots: Roots, d: int, alpha: float) -> float:
    """A lower bound on root d, counted from 0, given that its test rejected; or 0 if there is none.

    Rao's F is taken as noncentral, and cut off below its critical value: only a pilot that passes
    that value is planned from, which is what makes a marginal one too hopeful.
    """
    from scipy import optimize  # slow to import, and seldom needed

    (f, df2), df1 = (each[d] for each in roots.rao_f()), roots.df[d]
    critical = special.fdtri(df1, df2, 1 - alpha)

    def excess(noncentrality: float) -> float:
        # SciPy gives NaN where the distribution function underflows.
        below = np.nan_to_num(special.ncfdtr(df1, df2, noncentrality, np.array([f, critical])))
        return float((1 - below[0]) / (1 - below[1]) - CHANCE_TOO_HIGH)

    if excess(LEAST_NONCENTRALITY) >= 0:
        return 0.0
    noncentrality = f * df1
    if noncentrality < MOST_NONCENTRALITY:
        noncentrality = optimize.brentq(excess, LEAST_NONCENTRALITY, 2 * noncentrality + df1)
    else:
        noncentrality *= special.chdtri(df2, 1 - CHANCE_TOO_HIGH) / df2
    exponent = roots.tails[d] / np.log1p(f * df1 / df2)  # Rao's F is a function of Λ^(1/exponent)
    n = roots.n2 + roots.n1 + 1
    return float(np.expm1(exponent * np.log1p(noncentrality / (n * exponent))))


def population_roots(pilot: Dimensionality) -> Floats:
    """The roots that a pilot established, less what noise and the winner's curse add to them."""
    roots, d = pilot.roots, pilot.n_dimensions
    advice = "Enlarge the pilot, or give the smallest roots that would matter."
    if not d:
        raise InputError("The pilot shows no difference to plan from.", advice)
    excess = roots.values[: d - 1] * (roots.n2 - roots.m - 1) - (roots.n1 + roots.m - d)
    if (excess <= 0).any():
        raise InputError("The pilot is too small to estimate the roots from.", advice)
    stronger = excess / (roots.n2 + roots.n1 + 1)
    if not (weakest := _weakest_root(roots, d - 1, pilot.alpha)):
        cause = f"The pilot is too marginal to plan from: dimension {d} is significant (p = "
        cause += f"{pilot.p_values[d - 1]:.2g}), but its true size may be close to zero."
        if not len(stronger):
            raise InputError(cause, advice)
        rest = Option("roots", [float(f"{root:.3g}") for root in stronger])
        without = f" To plan without that dimension, on {roots.m} variables, give "
        raise InputError(cause, advice, without, rest, ".")
    return _drawn_together(stronger, weakest, roots.n2 + roots.n1 + 1)


def _drawn_together(stronger: Floats, weakest: float, n: float) -> Floats:
    """Undo the spreading of close roots in a sample of n, which would make the plan too large.

    Each stronger root lowers the weakest by half its variance over their distance. The sample's
    distance is itself too wide, so twice that is given back, up to the mean of the roots.
    """
    variance = (4 * weakest + 2 * weakest**2) / n
    distances = np.maximum(stronger - weakest, np.sqrt(variance))
    weakest = min(weakest + (variance / distances).sum(), np.append(stronger, weakest).mean())
    return np.append(np.maximum(stronger, weakest), weakest)


def _pilot_note(pilot: Dimensionality) -> str:
    if pilot.group_sizes.max() > SIZE_RATIO * pilot.group_sizes.min():
        return f"{PILOT_NOTE} {UNEQUAL_NOTE}"
    return PILOT_NOTE


def _across_gap(theta: Floats, gap: float, n_groups: int) -> Floats:
    """The roots that are left to the test once it allows for the error in a direction.

    It divides the groups' contrast along the direction by 1 + their variance along it. The
    groups are taken as evenly spaced, and that contrast as the weakest root's: the worst case.
    """
    if isinstance(gap, bool) or not isinstance(gap, Real) or not 0 <= gap <= WIDEST_GAP:
        raise InputError(f"The gap must be from 0 to {WIDEST_GAP:,} standard deviations.")
    return np.append(theta[:-1], theta[-1] / (1 + np.linspace(0, gap, n_groups).var()))


def plan_study(
    roots: Given,
    *,
    n_variables: int | None = None,
    n_groups: int | None = None,
    gap: float | None = None,
    group_size: int | None = None,
    power: float = 0.8,
    method: str = "calibrated",
    alpha: float = 0.05,
    n_replicates: int = 4_000,
    rng: Seed = 0,
) -> StudyPlan:
    """The group size that finds every true dimension with a given chance.

    Args:
        roots: The eigenvalues that a very large study would find, or a pilot: the result of
            `analyze` or `dimensionality`. A pilot also gives the variables and groups.
        n_variables: The dimensions left after what is ignored.
        n_groups: The number of groups.
        gap: With roots, for a study that will ignore growth or a covariate: how far the extreme
            groups lie apart along it, in within-group SDs. A pilot's roots allow for it already.
        group_size: Give it to get the chance at that size, instead of the size for `power`.
        power: The chance to reach.
        method: The test, as in `simulate_size`.
        alpha: Its level.
        n_replicates: Simulated studies for each size that is tried.
        rng: A seed.
    """
    pilot = getattr(roots, "dimensionality", roots)
    note, n_estimated, growth_dof = NO_GAP_NOTE, 0, 0.0
    if isinstance(pilot, Dimensionality):
        if gap is not None:
            raise InputError("A pilot's roots allow for the gap already. Leave out the gap.")
        roots, note = population_roots(pilot), _pilot_note(pilot)
        dof = float((pilot.group_sizes - 1).sum())
        n_estimated = max(round(dof - pilot.roots.n2), 0)
        growth_dof = dof * (pilot.growth_error / PLANNED_AXIS) ** 2
        n_variables, n_groups = n_variables or pilot.roots.m, n_groups or pilot.roots.n1 + 1
    if pilot is None or n_variables is None or n_groups is None:
        raise InputError("Give a pilot that was tested, or roots with n_variables and n_groups.")
    theta = checked_roots(roots, n_variables, n_groups, method, alpha, n_replicates)
    require_probability(power, "power")
    if not len(theta):
        raise InputError("Give at least one root above zero.")
    m, g, seed = n_variables, n_groups, drawn_seed(rng)
    tested = theta
    if gap is not None:
        tested, n_estimated = _across_gap(theta, gap, g), 1
        note = f"It allows for groups that lie {gap:g} SD apart along an estimated nuisance. "
        note += GROWTH_NOTE

    @cache
    def plan(size: int) -> StudyPlan:
        design = Population(
            tested * g * size, m, g - 1, g * (size - 1) - n_estimated, method, alpha
        )
        reached = int(design.simulate(n_replicates, seed, beyond=False)[0])
        return StudyPlan(size, *proportion(reached, n_replicates), tuple(theta.tolist()), note)

    low = math.ceil((m + n_estimated) / g)  # too few for the test to exist
    for_growth = math.ceil(growth_dof / g) + 1
    growth_need = f"It takes {for_growth:,} specimens a group to define the growth axis reliably"
    if group_size is not None:
        require_count(group_size, "The group size", low + 1)
        if group_size < for_growth:
            raise InputError(
                f"{growth_need}, without which the tests are withheld. Plan for that many, or "
                "ignore size, or a covariate that measures size, instead."
            )
        return plan(group_size)
    if for_growth > low and plan(for_growth).power >= power:
        return replace(plan(for_growth), note=f"{growth_need}, and that sets the size. {note}")
    low = max(low, for_growth)
    high = low + 1
    while plan(high).power < power:
        if high > LARGEST_GROUP:
            raise InputError(f"Even {LARGEST_GROUP:,} specimens a group would not be enough.")
        low, high = high, 2 * high
    while high - low > max(1, high // 200):
        middle = (low + high) // 2
        low, high = (middle, high) if plan(middle).power < power else (low, middle)
    return plan(high)
