"""Rules between composite hypotheses, for any family of densities (Rao 1966, §2).

Each rule takes one log density per hypothesis. A density is called with one observation.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize

from burnaby.core.arrays import Floats, Ints
from burnaby.core.tolerances import NEGLIGIBLE
from burnaby.errors import BurnabyError, InputError

__all__ = [
    "ConvergenceError",
    "Division",
    "Rule",
    "ancillary",
    "conditional",
    "maximised_likelihood",
    "similar_division",
]

Given = Any  # the caller's observations, statistics and distributions, of any type
LogDensity = Callable[..., Given]

SETTLED_POINT = 1e-6  # relative; the likelihood is flat at its maximum, so errs by about the square
SETTLED_LIKELIHOOD = 1e-9  # in its log: far below any difference that could change a decision
ROOT_TOLERANCE = 1e-13  # of a cut-off: near rounding error, as bracketing gets there quickly
LEAST_TAIL = 1e-15  # the smallest chance that can be told from 0 beside 1


class ConvergenceError(BurnabyError):
    """An optimiser found no solution."""


@dataclass(frozen=True)
class Rule:
    """One log likelihood per hypothesis, each free of the nuisance."""

    functions: Sequence[LogDensity]

    def __post_init__(self) -> None:
        if len(self.functions) < 2:
            raise InputError("A rule needs a density for each of two or more hypotheses.")

    def log_likelihoods(self, X: Given) -> Floats:
        """One row per observation in X, and one column per hypothesis."""
        rows = np.asarray(X) if hasattr(X, "columns") else X
        values = np.array([[np.asarray(f(x)).item() for f in self.functions] for x in rows], float)
        values = values.reshape(-1, len(self.functions))
        if not (usable := np.isfinite(values.max(axis=1))).all():
            raise InputError(
                f"Observation {usable.argmin()} has the log likelihoods {values[usable.argmin()]}.",
                "None may be NaN or infinitely large, and one must be finite.",
            )
        return values

    def discriminant(self, X: Given) -> Floats:
        """The log ratio of the first hypothesis's likelihood to the second's."""
        if len(self.functions) != 2:
            raise InputError("A discriminant compares two hypotheses.", "Use log_likelihoods.")
        return -np.diff(self.log_likelihoods(X))[:, 0]

    def predict(self, X: Given) -> Ints:
        """The index of the likeliest hypothesis."""
        return np.asarray(self.log_likelihoods(X).argmax(axis=1))


def conditional(
    densities: Sequence[LogDensity],
    statistic: Callable[[Given], Given],
    statistic_densities: Sequence[LogDensity],
) -> Rule:
    """The rule given a statistic that is sufficient for the nuisance (eq. 2.3 to 2.5).

    Args:
        densities: Each hypothesis's log density of x, at any one value of the nuisance.
        statistic: Gives t from x. It must be sufficient under every hypothesis.
        statistic_densities: Each hypothesis's log density of t, at that same value.
    """
    if len(densities) != len(statistic_densities):
        raise InputError("Each hypothesis needs a density of x and a density of the statistic.")

    def given(of_x: LogDensity, of_t: LogDensity, x: Given) -> Given:
        return of_x(x) - of_t(statistic(x))

    pairs = zip(densities, statistic_densities, strict=True)
    return Rule([partial(given, *pair) for pair in pairs])


def ancillary(
    statistic: Callable[[Given], Given], statistic_densities: Sequence[LogDensity]
) -> Rule:
    """The rule from a statistic whose distribution is free of the nuisance (eq. 2.6).

    Args:
        statistic: Gives s from x.
        statistic_densities: Each hypothesis's log density of s.
    """
    return Rule([partial(lambda f, x: f(statistic(x)), f) for f in statistic_densities])


def maximised_likelihood(
    densities: Sequence[LogDensity], start: Given, bounds: Given = None
) -> Rule:
    """The rule from each hypothesis's greatest likelihood (eq. 2.7).

    The search is local. A search that does not converge raises `ConvergenceError`.

    Args:
        densities: Each hypothesis's log density, called as `density(x, nuisance)`.
        start: The array of nuisance parameters to search from, or a function of x that gives it.
        bounds: A (low, high) pair for each parameter, with None for no limit.
    """

    search = partial(optimize.minimize, method="Nelder-Mead", bounds=bounds)

    def greatest(density: LogDensity, x: Given) -> float:
        def loss(nuisance: Floats) -> float:
            return -float(np.asarray(density(x, nuisance)).item())

        point = np.atleast_1d(np.asarray(start(x) if callable(start) else start, dtype=float))
        best = np.inf
        for _ in range(10):  # a simplex can collapse early, so restart until nothing is gained
            limits = {
                "xatol": SETTLED_POINT * (1 + np.abs(point).max()),
                "fatol": SETTLED_LIKELIHOOD,
            }
            with np.errstate(all="ignore"):
                found = search(loss, point, options=limits)
            if not np.isfinite(found.fun):
                break
            if found.success and best - found.fun <= SETTLED_LIKELIHOOD:
                return -float(found.fun)
            point, best = found.x, found.fun
        cause = f"The likelihood of {x} has no maximum near the start."
        raise ConvergenceError(cause, "Give a better start, or bounds.")

    return Rule([partial(greatest, density) for density in densities])


@dataclass(frozen=True)
class Division:
    """Choose the first hypothesis where the discriminant is above the cut-off.

    Attributes:
        cutoff: On the scale of the discriminant.
        errors: The chance of a wrong decision under the first hypothesis, and under the second.
        at_cutoff: The chance with which a value equal to the cut-off goes to the first. A
            discrete discriminant needs it to meet a ratio exactly.
    """

    cutoff: float
    errors: tuple[float, float]
    at_cutoff: float = 0.0


def similar_division(
    first: Given,
    second: Given,
    *,
    ratio: float | None = None,
    weights: Sequence[float] | None = None,
) -> Division:
    """The cut-off for a given ratio of the two errors, or for their least weighted sum.

    The division is similar, with the same errors at every value of the nuisance, when the
    discriminant's distribution is free of it. For a conditional rule, give the distributions at
    the observed value of the statistic.

    Args:
        first: The discriminant's distribution under the first hypothesis: a continuous SciPy
            distribution, or an array of simulated values.
        second: The same under the second hypothesis, in the same form.
        ratio: The first error over the second.
        weights: Of the first error and the second. Give these or `ratio`.
    """
    given = np.array([1, ratio] if weights is None else weights, dtype=float)
    usable = given.shape == (2,) and (given > 0).all() and np.isfinite(given).all()
    if (ratio is None) == (weights is None) or not usable:
        raise InputError("Give either a positive ratio, or two positive weights.")
    if hasattr(first, "pdf") and hasattr(second, "pdf"):
        return _continuous(first, second, given, balance=weights is None)
    return _discrete(first, second, given, balance=weights is None)


def _continuous(first: Given, second: Given, weights: Floats, balance: bool) -> Division:
    def objective(cutoff: Given) -> Given:
        sign = -1 if balance else 1
        return weights[0] * first.cdf(cutoff) + sign * weights[1] * second.sf(cutoff)

    tails = np.geomspace(LEAST_TAIL, 0.5, 300)
    grid = np.sort([f(tails) for each in (first, second) for f in (each.ppf, each.isf)], axis=None)
    if balance:
        found = optimize.root_scalar(objective, bracket=(grid[0], grid[-1]), xtol=ROOT_TOLERANCE)
        cutoff, converged = found.root, found.converged
    else:
        grid = np.unique(grid)
        best = int(np.clip(objective(grid).argmin(), 1, len(grid) - 2))
        span = grid[best - 1], grid[best + 1]
        least = optimize.minimize_scalar(objective, bounds=span, options={"xatol": NEGLIGIBLE})
        cutoff, converged = float(least.x), least.success
    if not converged:
        raise ConvergenceError("No cut-off was found for these distributions.")
    return Division(float(cutoff), (float(first.cdf(cutoff)), float(second.sf(cutoff))))


def _discrete(first: Given, second: Given, weights: Floats, balance: bool) -> Division:
    if any(np.ndim(each) != 1 or not len(each) or np.isnan(each).any() for each in (first, second)):
        raise InputError("Give two continuous distributions, or two arrays of simulated values.")
    values = np.union1d(first, second)
    # Column j holds the errors when the j smallest values go to the second hypothesis.
    below = [np.sort(each).searchsorted(values, "right") / len(each) for each in (first, second)]
    errors = np.array([np.append(0, below[0]), 1 - np.append(0, below[1])])
    if balance:
        excess = (weights * [1, -1]) @ errors
        j = int((excess >= 0).argmax())
        share = float(excess[j] / (excess[j] - excess[j - 1]))
    else:
        best = int((weights @ errors).argmin())
        j, share = max(best, 1), float(best == 0)
    wrong = share * errors[:, j - 1] + (1 - share) * errors[:, j]
    return Division(float(values[j - 1]), (float(wrong[0]), float(wrong[1])), share)
