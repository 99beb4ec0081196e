"""Cross-validated accuracy of a collection's rule."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.rule import posteriors
from burnaby.errors import listing
from burnaby.inference.holdout import leave_each_out
from burnaby.model.collection import Collection
from burnaby.model.fitting import Training


@dataclass(frozen=True)
class Validation:
    """How well rows are identified by rules that were fitted without them."""

    method: str
    confusion: pd.DataFrame
    chance: float
    notices: list[str]

    @property
    def n_assessed(self) -> int:
        return int(self.confusion.to_numpy().sum())

    @property
    def n_errors(self) -> int:
        return self.n_assessed - int(np.trace(self.confusion))

    @property
    def accuracy(self) -> float:
        return 1 - self.n_errors / self.n_assessed if self.n_assessed else np.nan


def chance_rate(priors: Floats, counts: Ints) -> float:
    """The accuracy of knowing only the priors: always the likeliest group, with ties at random."""
    return float(counts[np.isclose(priors, priors.max())].mean() / max(counts.sum(), 1))


def validate(training: Training, collection: Collection) -> Validation:
    model = training.model
    g = len(model.labels)
    counts = np.zeros((g, g), dtype=int)
    for part in collection.parts():
        held = leave_each_out(training.fit, part.rows)
        predicted = posteriors(held.log_densities, model.priors).argmax(axis=0)
        np.add.at(counts, (part.rows.codes[held.assessed], predicted[held.assessed]), 1)
    confusion = pd.DataFrame(counts, pd.Index(model.labels, name="group"), model.labels)
    skipped = training.fit.moments.weights - counts.sum(axis=1)
    groups = listing(f"{model.labels[j]} {skipped[j]:,.0f}" for j in np.flatnonzero(skipped))
    notices = [
        f"Some rows are not assessable by cross-validation, because without them there is no rule "
        f"for their group: {groups}."
    ] * bool(groups)
    return Validation(
        "leave-one-out", confusion, chance_rate(model.priors, counts.sum(axis=1)), notices
    )
