"""Cross-validated accuracy of a rule."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from burnaby.core.accuracy import Tallies, accuracy_intervals, confusion_counts, group_weights
from burnaby.core.arrays import Floats, Ints
from burnaby.core.rule import posteriors
from burnaby.data.dataset import MOST_SAMPLED, Dataset, sample_stride
from burnaby.data.layout import Labels
from burnaby.data.rows import Rows, joined
from burnaby.errors import listing
from burnaby.model.fitting import Fit
from burnaby.model.identification import ATYPICAL
from burnaby.validation.calibration import reference_of
from burnaby.validation.folds import Folds, Scheme
from burnaby.validation.holdout import HeldOut

MOST_LISTED = 10_000  # doubtful specimens


@dataclass(frozen=True)
class Calls:
    """Each row's likeliest group and its posterior; -1 and NaN if it could not be assessed."""

    codes: Ints
    posteriors: Floats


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
    units: Ints = field(repr=False)  # a number for each of those, which replicates share
    calls: Calls | None = field(repr=False)  # of every row, unless the file was too long to hold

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


class Tally:
    """Counts the verdicts on a dataset's rows, which are added in order."""

    def __init__(self, fit: Fit, scheme: Scheme) -> None:
        self._fit, self._method, self._folds = fit, scheme.name, Folds(fit, scheme)
        self._counts, self._n = np.zeros((len(fit.priors),) * 2, int), 0
        self._doubtful, self._by_unit = list[pd.DataFrame](), list[pd.DataFrame]()
        self._sampled_rows, self._sampled = list[Rows](), list[HeldOut]()
        self._units, self._calls = list[Labels](), list[Calls]()

    def add(self, rows: Rows) -> None:
        fit, held, g = self._fit, self._folds.held_out(rows), len(self._counts)
        chances, seen = posteriors(held.log_densities, fit.priors), held.assessed
        calls = Calls(np.where(seen, chances.argmax(axis=0), -1), chances.max(axis=0))
        self._calls = [*self._calls, calls] if self._n <= MOST_SAMPLED else []
        codes, best = rows.codes[seen].astype(np.intp), calls.codes[seen]
        self._counts += confusion_counts(codes, best, g)
        if sum(map(len, self._doubtful)) <= MOST_LISTED:
            self._doubtful.append(_doubtful(fit, rows, held, chances))
        if rows.units is not None:
            hits = pd.DataFrame({"n": 1, "correct": codes == best})
            self._by_unit.append(hits.groupby([codes, rows.units[seen]], sort=False).sum())
        stride = sample_stride(fit.summary, int(fit.moments.total))
        index = np.arange(-self._n % stride, len(rows), stride)
        self._sampled_rows.append(rows.take(index))
        units = self._n + index if rows.units is None else rows.units[index]
        self._units.append(units[seen[index]])
        self._sampled.append(held.take(index[seen[index]]))
        self._n += len(rows)

    def sample(self) -> Dataset:
        """The evenly spaced rows that an estimator would have kept."""
        summary = self._fit.summary
        return Dataset(summary, joined(self._sampled_rows, summary.layout), self._n)

    def validation(self) -> Validation:
        fit, counts, labels = self._fit, self._counts, self._fit.summary.layout.labels
        listed, skipped, notices = (
            pd.concat(self._doubtful),
            fit.moments.weights - counts.sum(1),
            [],
        )
        if len(listed) > MOST_LISTED:
            notices.append(f"Only the first {MOST_LISTED:,} doubtful specimens are listed.")
        if groups := listing(f"{labels[j]} {skipped[j]:,.0f}" for j in np.flatnonzero(skipped)):
            notices.append(
                "Some rows are not assessable by cross-validation, because without them there is "
                f"no rule for their group: {groups}."
            )
        confusion = pd.DataFrame(counts, pd.Index(labels, name="group"), labels)
        chance, held = float(group_weights(counts, fit.priors).max()), HeldOut.joined(self._sampled)
        units, listed = pd.factorize(np.concatenate(self._units))[0], listed[:MOST_LISTED]
        calls = None
        if self._calls:
            codes = np.concatenate([each.codes for each in self._calls])
            calls = Calls(codes, np.concatenate([each.posteriors for each in self._calls]))
        return Validation(
            self._method, confusion, self._rates(), chance, listed, notices, held, units, calls
        )

    def _rates(self) -> pd.DataFrame:
        fit, counts, tallies = self._fit, self._counts, None
        if self._by_unit:  # a unit's rows may lie in several parts
            sums = pd.concat(self._by_unit).groupby(level=[0, 1], sort=False).sum()
            groups, units = sums.index.get_level_values(0), sums.index.get_level_values(1)
            tallies = Tallies(groups.to_numpy(int), pd.factorize(units)[0], *sums.to_numpy(int).T)
        is_selected = bool(fit.spec.select_most)
        found = accuracy_intervals(counts, fit.priors, len(fit.columns), is_selected, tallies)
        n, correct = (np.append(each, each.sum()) for each in (counts.sum(1), counts.diagonal()))
        index = pd.Index([*fit.summary.layout.labels.tolist(), "(all)"], name="group")
        rates = dict(zip(("accuracy", "low", "high"), found.T, strict=True))
        return pd.DataFrame({"n": n, "correct": correct, **rates}, index)


def _doubtful(fit: Fit, rows: Rows, held: HeldOut, chances: Floats) -> pd.DataFrame:
    codes, labels, best = rows.codes, rows.layout.labels, chances.argmax(axis=0)
    if reference := reference_of(fit, held):
        typical = reference.tail(held.deflated, codes, is_member=True)
    else:
        typical = held.typicalities()
    index = np.flatnonzero(held.assessed & ((best != codes) | (typical < ATYPICAL)))
    columns = {
        "group": labels[codes[index]],
        "predicted": labels[best[index]],
        "posterior": chances[best[index], index],
        "typicality": typical[index],
        "misclassified": (best != codes)[index],
        "atypical": typical[index] < ATYPICAL,
    }
    return pd.DataFrame(columns, rows.take(index).index)


def validate(fit: Fit, dataset: Dataset, scheme: Scheme) -> Validation:
    """Of a dataset in memory."""
    tally = Tally(fit, scheme)
    tally.add(dataset.rows)
    return tally.validation()
