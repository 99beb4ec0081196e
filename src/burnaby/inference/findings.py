"""Everything that an analysis finds, before anything is worded or drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.pairs import Pairs
from burnaby.data.table import Collection
from burnaby.inference import description, ignored
from burnaby.inference.dimensionality import Dimensionality
from burnaby.inference.permutation import pair_index
from burnaby.inference.testing import MOST_COMPARED, Tests
from burnaby.inference.unknowns import Unknowns
from burnaby.inference.views import Views, views
from burnaby.model.fitting import Training
from burnaby.model.identification import axis_names
from burnaby.model.model import Model
from burnaby.validation.accuracy import Validation
from burnaby.validation.distances import HeldOutSeparation, held_out_separation
from burnaby.validation.folds import Scheme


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

    @cached_property
    def separation(self) -> HeldOutSeparation:
        return held_out_separation(self.training.fit, self.collection)

    @cached_property
    def _unbiased(self) -> tuple[Floats, Floats, Floats] | None:
        """Each pair's D² and its interval in closed form, where that describes the rule."""
        tests, is_plain = (
            self.tests,
            not (self.model.rule.shrinkage or self.training.settings.select),
        )
        if not (is_plain and tests.model and tests.dimensionality) or tests.n_units:
            return None
        return Pairs(tests.model).squared_distances(tests.dimensionality.method != "bootstrap")

    @property
    def distances_are_held_out(self) -> bool:
        return self._unbiased is None

    @cached_property
    def pairwise(self) -> pd.DataFrame | None:
        """Each pair's squared distance without its bias, then its test if there is one."""
        if len(self.model.labels) > MOST_COMPARED:
            return None
        values = self._unbiased or self.separation.squared(self.tests.replicates)
        columns = dict(zip(("d2", "d2_low", "d2_high"), values, strict=True))
        distances = pd.DataFrame(columns, pair_index(self.model.labels))
        return pd.concat([distances, self.tests.pairwise], axis=1)

    @property
    def axes(self) -> pd.DataFrame:
        """Under shrinkage the correlations are cross-validated, as noise would give nearly 1."""
        frame = description.axes(self.model)
        if self.model.rule.shrinkage:
            return frame.assign(correlation=self.separation.correlations)
        return frame

    @property
    def distances(self) -> pd.DataFrame:
        """D between the means; cross-validated under shrinkage."""
        frame = self.model.distances()
        if self.model.rule.shrinkage:
            frame[:] = np.maximum(self.separation.distances, 0)
        return frame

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
