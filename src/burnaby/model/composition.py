"""The share of each group in an unlabelled sample.

Counting assigned labels is biased towards equal shares wherever groups overlap, so the shares are
those of greatest likelihood.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.cores import one_core
from burnaby.core.mixture import mixing_proportions, reweighted_proportions
from burnaby.core.rule import NormalRule, posteriors
from burnaby.core.rule_error import direction_roots, optimism, positions, tilted_log_densities
from burnaby.errors import InputError, Message, Option, counted
from burnaby.io.specimens import Batch
from burnaby.model.identification import Identifier
from burnaby.model.predictor import Predictor
from burnaby.progress import progress

DRAWS = 400
FEWEST_FOR_COMPOSITION = 10
MOST_RESAMPLED = 2_000  # rows; a larger sample is stood in for by this many of its rows
MOST_CELLS = 50_000_000  # rows × groups
MOST_SAMPLES = 1_000  # each takes its own draws
NO_LEVEL = "(not given)"


@dataclass(frozen=True)
class Unknowns:
    """The rows of a training table that have no group."""

    table: pd.DataFrame | None = None
    composition: pd.DataFrame | None = None
    notices: tuple[str, ...] = ()
    batches: Sequence[Batch] = ()  # the rows themselves


def identify_unknowns(model: Predictor, batches: list[Batch], count: int) -> Unknowns:
    """`batches` is empty if the `count` rows were too many to keep."""
    if not count:
        return Unknowns()
    if not batches:
        advice = "Save the model, and classify the file with it."
        return Unknowns(notices=(f"{count:,} rows have no group: too many to list. {advice}",))
    batches = [replace(batch, unit=None) for batch in batches]  # units are not separate samples
    identifier = Identifier(model, model.columns, lambda: batches)
    table, shares = pd.concat(identifier.frames()), None
    if table["predicted"].notna().sum() >= FEWEST_FOR_COMPOSITION:
        with suppress(InputError):
            shares = composition(identifier)
    notice = f"{counted(count, 'row has', 'rows have')} no group. Such rows are classified, and"
    notice += " not fitted. The table `unknowns` lists them all."
    return Unknowns(table.set_index("id"), shares, (notice, *identifier.notices), batches)


@dataclass
class _Sample:
    """What is kept of one sample's specimens."""

    assigned: Ints
    rows: Floats  # some of them, chosen by the least `keys`
    keys: Floats = field(default_factory=lambda: np.zeros(0))
    likelihoods: list[Floats] = field(default_factory=list)
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def add(self, identifier: Identifier, measured: Floats) -> int:
        """Returns how many had enough measurements."""
        usable = [np.zeros(0, int)]
        for index, rows, rule, _ in identifier.patterns(measured):
            densities = _densities(identifier, rule, rows)
            self.likelihoods.append(identifier.model.correction.likelihoods(densities))
            best = posteriors(densities, identifier.decision.priors).argmax(axis=0)
            self.assigned += np.bincount(best, minlength=len(self.assigned))
            usable.append(index)
        places = np.concatenate(usable)
        keys = np.append(self.keys, self.rng.random(len(places)))
        kept = keys.argsort()[:MOST_RESAMPLED]
        self.rows, self.keys = np.vstack([self.rows, measured[places]])[kept], keys[kept]
        return len(places)


def _densities(identifier: Identifier, rule: NormalRule, rows: Floats) -> Floats:
    return np.where(identifier.decision.candidates[:, None], rule.log_densities(rows), -np.inf)


def _by_level(batch: Batch) -> Iterator[tuple[object, Ints | slice]]:
    """In the order in which the levels first come."""
    if batch.unit is None:
        yield None, slice(None)
        return
    names, codes = [*batch.unit.categories.tolist(), NO_LEVEL], batch.unit.codes
    for code in pd.unique(codes):
        yield names[code], np.flatnonzero(codes == code)


def composition(identifier: Identifier) -> pd.DataFrame:
    """By group or, if the table was opened `by` a column, by its level and then by group."""
    g, n, samples = len(identifier.model.labels), 0, dict[object, _Sample]()
    for batch in identifier.batches():
        measured = identifier.measured(batch)
        for level, index in _by_level(batch):
            if level not in samples:
                samples[level] = _Sample(np.zeros(g, int), measured[:0])
            if len(samples) > MOST_SAMPLES:
                cause = Message(Option("by"), f" gives more than {MOST_SAMPLES:,} samples.")
                raise InputError(cause, "Name a column that many specimens share, such as a haul.")
            n += samples[level].add(identifier, measured[index])
        if n * g > MOST_CELLS:
            raise InputError(f"The limit for a composition is {MOST_CELLS // g:,} specimens.")
    if not n:
        raise InputError("No specimen has enough measurements to estimate a composition from.")
    candidates = identifier.decision.candidates
    tables = {level: _shares(identifier, each)[candidates] for level, each in samples.items()}
    if not (by := identifier.specimens and identifier.specimens.unit):
        return tables[None]
    is_plain = by[0].isalnum() and by not in ("group", *next(iter(tables.values())))
    return pd.concat(tables, names=[by if is_plain else f"by_{by}"])


def _shares(identifier: Identifier, sample: _Sample) -> pd.DataFrame:
    index = pd.Index(identifier.model.labels, name="group")
    if not (n := int(sample.assigned.sum())):
        return pd.DataFrame(np.nan, index, ["share", "low", "high"]).assign(assigned=0)
    shares = mixing_proportions(sample.likelihoods)
    with one_core():
        errors = np.array(list(_errors(identifier, sample.rows, n, sample.rng)))
    # The draws know the size of the rule's bias better than its sign: their quantiles alone cover
    # too seldom under shrinkage. So the interval covers the errors and their reflections.
    reach = np.quantile(np.abs(errors), 0.95, axis=0)
    low, high = np.quantile(errors, [0.025, 0.975], axis=0)
    edge = 0.025 ** (1 / n)  # no sample this size can rule out a share beyond it
    columns = {
        "share": shares,
        "low": np.clip(shares + np.minimum(low, -reach), 0, edge),
        "high": np.clip(shares + np.maximum(high, reach), 1 - edge, 1),
        "assigned": sample.assigned,
    }
    return pd.DataFrame(columns, index)


def _errors(
    identifier: Identifier, sample: Floats, n: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Changes in the estimate when the sample is reweighted, and the rule is redrawn."""
    whole, correction = identifier.model.rule, identifier.model.correction
    moments, g = whole.moments, len(whole.moments.weights)
    patterns = identifier.patterns(sample)
    blocks = [(rule, rows, positions(rule, rows)) for _, rows, rule, _ in patterns]
    densities = np.hstack([_densities(identifier, rule, rows) for rule, rows, _ in blocks])
    centre = mixing_proportions([correction.likelihoods(densities)])
    means_along, inflation = positions(whole, moments.means), optimism(whole)
    root = moments.covariance_root()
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
