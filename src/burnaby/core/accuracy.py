"""Cross-validated accuracy, and 95% intervals for the rule's accuracy on new specimens.

Each interval is Wilson's, on the number of independent specimens that would be as precise. That
is fewer than were counted where the priors weight them unevenly, where rows share a unit, and
because every row helps to fit the rules that judge the others.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.tolerances import ROUNDING

UPPER = 0.975  # the upper end of a 95% interval
Z = float(special.ndtri(UPPER))

# What cross-validation multiplies the binomial variance by, on pure noise. Any two rows push each
# other's scores the same way, which adds φ(0)² = 1/2π to a variance of 1/4. Selection is less
# stable, and has no such formula: in simulations it multiplied the variance by 2.4 to 4, mostly
# through scores below chance, which `_limits` allows for separately.
DESIGN_EFFECT = 1 + 2 / np.pi
DESIGN_EFFECT_OF_SELECTION = 3.0


@dataclass(frozen=True)
class Tallies:
    """One entry for each group in each unit."""

    groups: Ints
    units: Ints  # numbered from 0
    n: Ints
    correct: Ints


def confusion_counts(true: Ints, called: Ints, g: int) -> Ints:
    """g × g, with the true groups in rows."""
    cells = true.astype(np.intp) * g + called  # codes may be of a type too small for that
    return np.bincount(cells, minlength=g * g).reshape(g, g)


def group_weights(counts: Ints, priors: Floats) -> Floats:
    """The priors, as shares among the groups that were assessed; equal if none of them has any."""
    assessed = counts.sum(axis=1) > 0
    weights = np.where(assessed, priors, 0.0)
    if not weights.any():
        weights = np.where(assessed, 1.0, 0.0)
    return weights / (weights.sum() or 1.0)


def accuracy_intervals(
    counts: Ints, priors: Floats, n_columns: int, selected: bool, tallies: Tallies | None = None
) -> Floats:
    """The accuracy and its limits, (g + 1) × 3: of each group, then weighted by the priors.

    `counts` has the true groups in rows. `n_columns` counts the measurements before any selection.
    A row is NaN if none of its specimens was assessed.
    """
    n, weights = counts.sum(axis=1), group_weights(counts, priors)
    shares = counts / np.maximum(n, 1)[:, None]
    rates = shares.diagonal()
    sizes = np.maximum(n, 1.0) if tallies is None else _sizes_in_units(tallies, rates)
    noise = _noise_shares(shares, sizes, n > 0, n_columns)
    if selected:  # the rule keeps too few measurements to handicap a row
        effects, fair = 1 + (DESIGN_EFFECT_OF_SELECTION - 1) * noise, rates
    else:
        effects, fair = 1 + (DESIGN_EFFECT - 1) * noise, _fair_rates(rates, sizes, n_columns, noise)
    guesses = weights @ shares  # the accuracies of the same verdicts, assigned at random

    found = np.full((len(n) + 1, 3), np.nan)
    found[:-1][n > 0] = _limits(rates, fair, guesses, sizes / effects).T[n > 0]
    if weights.any():
        means = np.average([rates, fair, guesses], axis=1, weights=weights)
        size = _weighted_size(weights, rates, sizes, tallies)
        effect = float(np.average(effects, weights=weights**2 / sizes))
        found[-1] = _limits(means[0], means[1], means[2], size / effect)
    return found


def _limits(rate: Floats, fair: Floats, guess: Floats, size: Floats | float) -> Floats:
    """Cross-validation can score far below guessing, but the rule on new specimens does not."""
    low, high = _wilson(rate, size, -Z), _wilson(np.maximum(fair, guess).clip(max=1), size, Z)
    return np.array([rate, np.clip(low, 0, rate), np.clip(high, rate, 1)])


def _wilson(rate: Floats, size: Floats | float, z: float) -> Floats:
    spread = np.sqrt(rate * (1 - rate) / size + (z / size / 2) ** 2)
    return np.asarray((rate + z**2 / size / 2 + z * spread) / (1 + z**2 / size))


def _fair_rates(rates: Floats, sizes: Floats, n_columns: int, noise: Floats) -> Floats:
    """The most that the groups might score if a held-out row's group were not one short.

    The shortfall adds m/n(n - 1) to the row's squared distance from it, where the difference
    between two such distances has the variance 8m/n over the noise's share.
    """
    handicaps = np.sqrt(n_columns * noise / (8 * sizes)) / np.maximum(sizes - 1, 1)
    return np.asarray(special.ndtr(special.ndtri(rates) + handicaps))


def _noise_shares(shares: Floats, sizes: Floats, assessed: Mask, n_columns: int) -> Floats:
    """For each group, how much of the rule against its closest rival may be noise, from 0 to 1.

    The two groups' squared distance, over its sampling variance, is m from the noise in m
    measurements, plus t² from the true distance. That is taken at its lower limit, from the
    distance at which normal groups would be confused as often as these were.
    """
    confused = (shares * sizes[:, None] + 0.5) / (sizes[:, None] + 1)  # never quite 0 or 1
    kept = confused.diagonal()[:, None]
    margins = special.ndtri(kept / (kept + confused))
    t = (margins + margins.T) / np.sqrt(1 / sizes + 1 / sizes[:, None])
    rivals = assessed & ~np.eye(len(sizes), dtype=bool)
    least = np.maximum(t.min(axis=1, where=rivals, initial=np.inf) - Z, 0)
    return np.asarray(n_columns / (n_columns + least**2))


def _sizes_in_units(tallies: Tallies, rates: Floats) -> Floats:
    """Each group's effective size, from how its units' accuracies vary.

    It lies between the numbers of its units and of its rows. Student's t allows for few units.
    """

    def total(values: Floats | Ints) -> Floats:
        return np.maximum(np.bincount(tallies.groups, values, len(rates)), ROUNDING)  # never 0

    n, units = total(tallies.n), np.bincount(tallies.groups, minlength=len(rates))
    dof = np.maximum(units - 1, 1)
    squares = total((tallies.correct - rates[tallies.groups] * tallies.n) ** 2)
    sizes = np.minimum(rates * (1 - rates) * n**2 / squares * dof / (dof + 1), n)
    sizes *= (Z / special.stdtrit(dof, UPPER)) ** 2
    return np.where(units > 1, np.maximum(sizes, n**2 / total(tallies.n**2)), 1.0)


def _weighted_size(weights: Floats, rates: Floats, sizes: Floats, tallies: Tallies | None) -> float:
    """The effective size of the weighted accuracy: Kish's, or less if its variance says so."""
    rate, terms = weights @ rates, weights**2 / sizes
    variance = terms @ (rates * (1 - rates))
    if tallies is not None:  # groups that share a unit may fail together
        n = np.bincount(tallies.groups, tallies.n)[tallies.groups]
        errors = weights[tallies.groups] * (tallies.correct - rates[tallies.groups] * tallies.n) / n
        if errors.any():
            variance *= max((np.bincount(tallies.units, errors) ** 2).sum() / (errors @ errors), 1)
    if variance > rate * (1 - rate) * terms.sum() > 0:
        return float(rate * (1 - rate) / variance)
    return float(1 / terms.sum())
