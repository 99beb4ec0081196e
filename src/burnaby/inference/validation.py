"""Cross-validated accuracy of a collection's rule."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.mixture import Correction
from burnaby.core.rule import posteriors
from burnaby.core.typicality import Reference
from burnaby.errors import listing
from burnaby.inference.folds import Scheme, held_out
from burnaby.inference.holdout import HeldOut
from burnaby.model.classification import ATYPICAL
from burnaby.model.collection import Collection, Part
from burnaby.model.fitting import Training

MOST_LISTED = 10_000  # doubtful specimens
MOST_SAMPLED = 5_000  # distances
Z = 1.959963984540054  # for 95% intervals


@dataclass(frozen=True)
class Validation:
    """How well rows are identified by rules that were fitted without them.

    Attributes:
        method: How rows were held out.
        confusion: Counts, with the true groups in rows.
        chance: The accuracy of always naming the group with the largest prior.
        doubtful: The rows that were misclassified, or are atypical of their own group.
    """

    method: str
    confusion: pd.DataFrame
    chance: float
    doubtful: pd.DataFrame
    notices: list[str]
    sample: HeldOut = field(repr=False)  # of the rows, evenly spaced
    reference: Reference | None = field(repr=False)
    correction: Correction = field(repr=False)
    by_unit: pd.DataFrame | None = field(repr=False)  # n and correct, by group and unit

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
        """The share that went to the right group."""
        return 1 - self.n_errors / self.n_assessed if self.n_assessed else np.nan

    @cached_property
    def rates(self) -> pd.DataFrame:
        """Each group's accuracy, then that of all rows, with Wilson's 95% interval."""
        counts = self.confusion.to_numpy()
        n, right = (np.append(each, each.sum()) for each in (counts.sum(axis=1), counts.diagonal()))
        size = np.where(n, n, np.nan)
        rate = right / size
        if (units := self.by_unit) is not None:
            for group, own in [*units.groupby(level=0), (-1, units.groupby(level=1).sum())]:
                size[np.asarray(group)] = _effective_size(*own.to_numpy(float).T)
        middle = (rate + Z**2 / size / 2) / (1 + Z**2 / size)
        half = Z * np.sqrt(rate * (1 - rate) / size + (Z / size / 2) ** 2) / (1 + Z**2 / size)
        columns = {"n": n, "correct": right, "accuracy": rate}
        columns |= {"low": (middle - half).clip(0, rate), "high": (middle + half).clip(rate, 1)}
        return pd.DataFrame(columns, pd.Index([*self.confusion.index, "(all)"], name="group"))


def _effective_size(n: Floats, right: Floats) -> float:
    """The number of independent rows that would be as precise as these units."""
    rate, units = right.sum() / max(n.sum(), 1), len(n)
    if units < 2 or rate in (0, 1):
        return max(units, 1)
    variance = ((right - rate * n) ** 2).sum() / n.sum() ** 2 * units / (units - 1)
    return float(rate * (1 - rate) / max(variance, rate * (1 - rate) / n.sum()))


def chance_rate(priors: Floats, counts: Ints) -> float:
    """The accuracy of knowing only the priors: always the likeliest group, with ties at random."""
    return float(counts[np.isclose(priors, priors.max())].mean() / max(counts.sum(), 1))


def _reference(training: Training, held: HeldOut, codes: Ints) -> Reference | None:
    """Shrunk distances have no known distribution, so they are compared with one another."""
    rule, seen = training.fit.rule, held.assessed
    if not rule.shrinkage or seen.sum() < 3:
        return None
    return Reference.of(
        held.distances[seen], codes[seen], len(rule.moments.weights), bool(rule.own)
    )


def _doubtful(training: Training, part: Part, held: HeldOut, chances: Floats) -> pd.DataFrame:
    codes, labels, best = part.rows.codes, training.model.labels, chances.argmax(axis=0)
    reference = _reference(training, held, codes)
    typical = reference.tail(held.distances, codes, own=True) if reference else held.typicalities()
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
    notices = [f"Only the first {MOST_LISTED:,} doubtful specimens are listed."]
    notices *= len(listed) > MOST_LISTED
    if groups := listing(f"{model.labels[j]} {skipped[j]:,.0f}" for j in np.flatnonzero(skipped)):
        notices.append(
            "Some rows are not assessable by cross-validation, because without them there is no "
            f"rule for their group: {groups}."
        )
    return Validation(
        scheme.name,
        pd.DataFrame(counts, pd.Index(model.labels, name="group"), model.labels),
        chance_rate(model.priors, counts.sum(axis=1)),
        listed[:MOST_LISTED],
        notices,
        sample,
        _reference(training, sample, sampled),
        Correction.fitted(densities, sampled),
        pd.concat(units).groupby(level=[0, 1], sort=False).sum() if units else None,
    )
