"""Cross-validated accuracy of a collection's rule."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from burnaby.core.accuracy import Tallies, accuracy_intervals, group_weights
from burnaby.core.arrays import Floats, Ints
from burnaby.core.mixture import Correction
from burnaby.core.rule import posteriors
from burnaby.core.typicality import Reference
from burnaby.data.table import Collection, Part
from burnaby.errors import listing
from burnaby.model.fitting import Training
from burnaby.model.identification import ATYPICAL
from burnaby.validation.folds import Scheme, held_out
from burnaby.validation.holdout import HeldOut

MOST_LISTED = 10_000  # doubtful specimens
MOST_SAMPLED = 5_000  # distances


@dataclass(frozen=True)
class Validation:
    """How well rows are identified by rules that were fitted without them.

    Attributes:
        method: How rows were held out.
        confusion: Counts, with the true groups in rows.
        rates: Each group's accuracy, then their mean weighted by the priors, with 95% intervals
            for the accuracy on new specimens. `n` and `correct` are plain counts.
        chance: The largest prior, which is the accuracy of always naming that group.
        doubtful: The rows that were misclassified, or are atypical of their own group.
    """

    method: str
    confusion: pd.DataFrame
    rates: pd.DataFrame
    chance: float
    doubtful: pd.DataFrame
    notices: list[str]
    sample: HeldOut = field(repr=False)  # of the rows, evenly spaced
    reference: Reference | None = field(repr=False)
    correction: Correction = field(repr=False)

    @property
    def n_assessed(self) -> int:
        """The rows that could be cross-validated."""
        return int(self.confusion.to_numpy().sum())

    @property
    def n_errors(self) -> int:
        """Those of them that went to a wrong group."""
        return self.n_assessed - int(np.trace(self.confusion))

    @property
    def accuracy(self) -> float:
        """The groups' accuracies, weighted by the priors of those that could be assessed."""
        return float(self.rates["accuracy"].iloc[-1])


def _tallies(by_unit: list[pd.DataFrame]) -> Tallies | None:
    """Add up the parts' counts, as a unit's rows may lie in several."""
    if not by_unit:
        return None
    sums = pd.concat(by_unit).groupby(level=[0, 1], sort=False).sum()
    groups, units = sums.index.get_level_values(0), sums.index.get_level_values(1)
    n, correct = sums.to_numpy(int).T
    return Tallies(groups.to_numpy(int), pd.factorize(units)[0], n, correct)


def _rates(training: Training, counts: Ints, tallies: Tallies | None) -> pd.DataFrame:
    model, fit = training.model, training.fit
    selected = bool(fit.recipe.select)
    found = accuracy_intervals(counts, model.priors, len(fit.columns), selected, tallies)
    n, correct = (np.append(each, each.sum()) for each in (counts.sum(axis=1), counts.diagonal()))
    accuracy, low, high = found.T
    columns = {"n": n, "correct": correct, "accuracy": accuracy, "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index([*model.labels.tolist(), "(all)"], name="group"))


def _reference(training: Training, held: HeldOut, codes: Ints) -> Reference | None:
    """Shrunk distances have no known distribution, so they are compared with one another."""
    rule, seen = training.fit.rule, held.assessed
    if not rule.shrinkage or seen.sum() < 3:
        return None
    return Reference.of(
        held.deflated[seen], codes[seen], len(rule.moments.weights), rule.is_quadratic
    )


def _doubtful(training: Training, part: Part, held: HeldOut, chances: Floats) -> pd.DataFrame:
    codes, labels, best = part.rows.codes, training.model.labels, chances.argmax(axis=0)
    reference = _reference(training, held, codes)
    typical = reference.tail(held.deflated, codes, own=True) if reference else held.typicalities()
    index = np.flatnonzero(held.assessed & ((best != codes) | (typical < ATYPICAL)))
    columns = {
        "group": labels[codes[index]],
        "predicted": labels[best[index]],
        "posterior": chances[best[index], index],
        "typicality": typical[index],
        "misclassified": (best != codes)[index],
        "atypical": typical[index] < ATYPICAL,
    }
    return pd.DataFrame(columns, pd.Index(part.ids.take(index).to_pandas(), name="id"))


def validate(training: Training, collection: Collection, scheme: Scheme) -> Validation:
    model, weights = training.model, training.fit.moments.weights
    g, stride, start = len(weights), -(-int(weights.sum()) // MOST_SAMPLED), 0
    counts, doubtful, units, kept = np.zeros((g, g), int), list[pd.DataFrame](), [], []
    for part, held in held_out(training.fit, collection, scheme.folds):
        chances, seen = posteriors(held.log_densities, model.priors), held.assessed
        codes, best = part.rows.codes[seen].astype(np.intp), chances.argmax(axis=0)[seen]
        counts += np.bincount(codes * g + best, minlength=g * g).reshape(g, g)
        if sum(map(len, doubtful)) <= MOST_LISTED:
            doubtful.append(_doubtful(training, part, held, chances))
        if part.units is not None:
            hits = pd.DataFrame({"n": 1, "correct": codes == best})
            units.append(hits.groupby([codes, part.units[seen]], sort=False).sum())
        spaced, start = slice(-start % stride, None, stride), start + len(seen)
        index = np.arange(len(seen))[spaced][seen[spaced]]
        kept.append((held.log_densities[:, index], held.own[:, index], part.rows.codes[index]))
    densities, own, sampled = (np.hstack(each) for each in zip(*kept, strict=True))
    sample, listed = HeldOut(densities, own), pd.concat(doubtful)
    skipped = weights - counts.sum(axis=1)
    notices = []
    if len(listed) > MOST_LISTED:
        notices.append(f"Only the first {MOST_LISTED:,} doubtful specimens are listed.")
    if groups := listing(f"{model.labels[j]} {skipped[j]:,.0f}" for j in np.flatnonzero(skipped)):
        notices.append(
            "Some rows are not assessable by cross-validation, because without them there is no "
            f"rule for their group: {groups}."
        )
    return Validation(
        scheme.name,
        pd.DataFrame(counts, pd.Index(model.labels, name="group"), model.labels),
        _rates(training, counts, _tallies(units)),
        float(group_weights(counts, model.priors).max()),
        listed[:MOST_LISTED],
        notices,
        sample,
        _reference(training, sample, sampled),
        Correction.fitted(densities, sampled),
    )
