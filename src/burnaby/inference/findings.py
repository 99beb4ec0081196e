"""Everything that an analysis finds, before anything is worded or drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.inference import ignored
from burnaby.inference.dimensionality import Dimensionality
from burnaby.inference.folds import Scheme
from burnaby.inference.testing import Tests
from burnaby.inference.unknowns import Unknowns
from burnaby.inference.validation import Validation
from burnaby.inference.views import Views, views
from burnaby.model.classification import axis_names
from burnaby.model.collection import Collection
from burnaby.model.fitted import Model
from burnaby.model.fitting import Training


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    training: Training
    collection: Collection
    tests: Tests
    validation: Validation
    model: Model
    unlabelled: Unknowns
    scheme: Scheme
    options: dict[str, Any]  # the arguments of `analyze` that were not at their defaults

    @cached_property
    def views(self) -> Views:
        return views(self.training.fit, self.model, self.collection)

    @cached_property
    def plain(self) -> ignored.Plain | None:
        return ignored.plain(self.training, self.collection, self.scheme)

    @property
    def dimensionality(self) -> Dimensionality | None:
        """The sequential tests, or None where they are withheld."""
        return self.tests.dimensionality

    @property
    def withheld(self) -> str:
        """Why there is no test of dimensionality."""
        return self.tests.withheld

    @property
    def unknowns(self) -> pd.DataFrame | None:
        """The table's unlabelled rows, as `Model.classify` gives them."""
        return self.unlabelled.table

    @property
    def composition(self) -> pd.DataFrame | None:
        """Each group's share of the unlabelled rows, as `Model.composition` gives it."""
        return self.unlabelled.composition

    @property
    def eigenvalues(self) -> Floats:
        """The roots of the between-group scatter against the within-group scatter."""
        return self.model.rule.canonical.eigenvalues

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The training rows' canonical scores, by id."""
        parts = list(self.collection.parts())
        values = np.vstack([self.model.scores(part.rows.values) for part in parts])
        ids = pd.Index([id for part in parts for id in part.ids.to_pylist()], name="id")
        return pd.DataFrame(values, ids, axis_names(values.shape[1]))

    @property
    def notices(self) -> list[str]:
        """What was left out, merged or assumed on the way."""
        source = self.collection
        return [
            *source.specimens.notices,
            *source.census.notices,
            *filter(None, [source.wild]),
            *self.training.notices,
            *self.validation.notices,
            *self.unlabelled.notices,
        ]
