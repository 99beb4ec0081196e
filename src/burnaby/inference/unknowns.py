"""The rows of a training table that have no group."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from burnaby.data.table import Collection
from burnaby.errors import InputError
from burnaby.model.composition import composition
from burnaby.model.identification import Classifier
from burnaby.model.model import Model

MOST_CELLS = 5_000_000  # of measurements and results that an analysis keeps
FEWEST_FOR_COMPOSITION = 10


@dataclass(frozen=True)
class Unknowns:
    table: pd.DataFrame | None = None
    composition: pd.DataFrame | None = None
    notices: tuple[str, ...] = ()


def identify_unknowns(model: Model, collection: Collection) -> Unknowns:
    if not (count := collection.census.n_unlabelled):
        return Unknowns()
    if count * (len(model.columns) + 3 * len(model.labels)) > MOST_CELLS:
        advice = "Save the model with --save, and give the file to burnaby classify."
        return Unknowns(notices=(f"{count:,} rows have no group: too many to list. {advice}",))
    classifier = Classifier(model, collection.specimens.columns)
    batches = [
        each.take(np.asarray(pd.isna(each.group))) for each in collection.specimens.batches()
    ]
    table = pd.concat(classifier.frames(batches))
    shares = None
    if table["predicted"].notna().sum() >= FEWEST_FOR_COMPOSITION:
        with suppress(InputError):
            shares = composition(classifier, batches)
    notice = f"{count:,} row(s) have no group. They were classified, and not fitted."
    notice += " The table `unknowns` (--tables, --json) lists them all."
    return Unknowns(table.set_index("id"), shares, (notice, *classifier.notices))
