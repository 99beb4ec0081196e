"""The share of each group in an unlabelled sample.

Counting assigned labels is biased towards equal shares wherever groups overlap, so the shares are
those of greatest likelihood.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.mixture import mixing_proportions, reweighted_proportions
from burnaby.core.rule import posteriors
from burnaby.core.rule_error import direction_roots, optimism, positions, tilted_log_densities
from burnaby.errors import InputError
from burnaby.io.specimens import Batch
from burnaby.model.identification import Identifier
from burnaby.model.predictor import Predictor
from burnaby.progress import progress

DRAWS = 400
FEWEST_FOR_COMPOSITION = 10
MOST_RESAMPLED = 2_000  # rows; a larger sample is stood in for by this many of its rows
MOST_CELLS = 50_000_000  # rows × groups


@dataclass(frozen=True)
class Unknowns:
    """The rows of a training table that have no group."""

    table: pd.DataFrame | None = None
    composition: pd.DataFrame | None = None
    notices: tuple[str, ...] = ()


def identify_unknowns(model: Predictor, batches: list[Batch], count: int) -> Unknowns:
    """`batches` is empty if the `count` rows were too many to keep."""
    if not count:
        return Unknowns()
    if not batches:
        advice = "Save the model, and classify the file with it."
        return Unknowns(notices=(f"{count:,} rows have no group: too many to list. {advice}",))
    identifier = Identifier(model, model.columns, lambda: batches)
    table, shares = pd.concat(identifier.frames()), None
    if table["predicted"].notna().sum() >= FEWEST_FOR_COMPOSITION:
        with suppress(InputError):
            shares = composition(identifier)
    notice = f"{count:,} row(s) have no group. They were classified, and not fitted."
    notice += " The table `unknowns` lists them all."
    return Unknowns(table.set_index("id"), shares, (notice, *identifier.notices))


def composition(identifier: Identifier) -> pd.DataFrame:
    model, rng = identifier.model, np.random.default_rng(0)
    g, found, n = len(model.labels), [], 0
    assigned, correction = np.zeros(g, int), model.correction
    sample, keys = np.zeros((0, len(identifier.columns))), np.zeros(0)
    for batch in identifier.batches():
        measured, usable = identifier.measured(batch), [np.zeros(0, int)]
        for index, rows, rule, _ in identifier.patterns(measured):
            found.append(correction.likelihoods(densities := rule.log_densities(rows)))
            best = posteriors(densities, model.priors).argmax(axis=0)
            assigned += np.bincount(best, minlength=g)
            usable.append(index)
        places = np.concatenate(usable)
        if (n := n + len(places)) * g > MOST_CELLS:
            raise InputError(f"The limit for a composition is {MOST_CELLS // g:,} specimens.")
        keys = np.append(keys, rng.random(len(places)))
        kept = keys.argsort()[:MOST_RESAMPLED]
        sample, keys = np.vstack([sample, measured[places]])[kept], keys[kept]
    if not n:
        raise InputError("No specimen has enough measurements to estimate a composition from.")
    shares = mixing_proportions(found)
    errors = np.array(list(_errors(identifier, sample, n, rng)))
    # The draws know the size of the rule's bias better than its sign: their quantiles alone cover
    # too seldom under shrinkage. So the interval covers the errors and their reflections.
    reach = np.quantile(np.abs(errors), 0.95, axis=0)
    low, high = np.quantile(errors, [0.025, 0.975], axis=0)
    edge = 0.025 ** (1 / n)  # no sample this size can rule out a share beyond it
    columns = {
        "share": shares,
        "low": np.clip(shares + np.minimum(low, -reach), 0, edge),
        "high": np.clip(shares + np.maximum(high, reach), 1 - edge, 1),
        "assigned": assigned,
    }
    return pd.DataFrame(columns, pd.Index(model.labels, name="group"))


def _errors(
    identifier: Identifier, sample: Floats, n: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Changes in the estimate when the sample is reweighted, and the rule is redrawn."""
    whole, correction = identifier.model.rule, identifier.model.correction
    moments, g = whole.moments, len(whole.moments.weights)
    patterns = identifier.patterns(sample)
    blocks = [(rule, rows, positions(rule, rows)) for _, rows, rule, _ in patterns]
    densities = np.hstack([rule.log_densities(rows) for rule, rows, _ in blocks])
    centre = mixing_proportions([correction.likelihoods(densities)])
    means_along, inflation = positions(whole, moments.means), optimism(whole)
    root = moments.within.root() / np.sqrt(moments.dof)
    tilt_roots = direction_roots(whole, root)
    sizes = np.sqrt(np.maximum(moments.weights, 1))[:, None]
    with progress("Estimating the composition") as show:
        for draw in range(DRAWS):
            shifts = rng.standard_normal((g, len(root))) @ root / sizes
            noise = [rng.standard_normal(len(each)) @ each for each in tilt_roots]
            tilts = inflation * np.reshape(noise, whole.estimated.shape)
            moved = replace(moments, means=moments.means + shifts + means_along @ tilts)
            drawn = np.hstack(
                [
                    tilted_log_densities(replace(rule, moments=moved), rows, along, tilts)
                    for rule, rows, along in blocks
                ]
            )
            # A draw adds error to a rule that has such error already, so the truth lies the other
            # way. That matters where the error favours a group: the wider, under a quadratic rule.
            drawn = 2 * densities - np.where(np.isfinite(drawn), drawn, 0)  # -inf: an empty group
            likelihoods = correction.redrawn(rng).likelihoods(drawn)
            weights = rng.gamma(n / len(sample), size=len(sample))
            yield reweighted_proportions(likelihoods, weights, centre) - centre
            show(draw / DRAWS)
