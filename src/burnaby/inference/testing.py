"""Every test of one analysis, each given or withheld with its reason."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.manova import manova
from burnaby.core.pairs import Pairs
from burnaby.core.sample import Sample
from burnaby.data.layout import Labels
from burnaby.errors import InputError
from burnaby.inference import companions
from burnaby.inference.characters import EachCharacter
from burnaby.inference.dimensionality import Dimensionality
from burnaby.inference.hypotheses import Hypotheses, of_units, primary
from burnaby.inference.incomplete import Fillings
from burnaby.inference.permutation import PermutationTest
from burnaby.inference.resampling import draws_for
from burnaby.inference.samples import UnitMeans
from burnaby.model.fitting import Fit

MOST_COMPARED = 100  # groups, for tests of every pair
MOST_PERMUTED = 30


@dataclass(frozen=True)
class Tests:
    fit: Fit
    alpha: float
    method: str  # as asked
    units: UnitMeans | None = None
    sample: Sample | None = None
    models: Hypotheses | None = None
    dimensionality: Dimensionality | None = None
    permutation: PermutationTest | None = None
    is_combined: bool = False  # those two tests share the verdict on no difference
    withheld: str = ""  # why there is no test of dimensionality
    growth_p: float | None = None  # for the same groups apart from growth, where size is ignored
    fillings: Fillings | None = None  # where the rows have gaps, and are in memory
    streamed_pairs: pd.DataFrame | None = None  # where they are not
    streamed_characters: EachCharacter | None = None
    effects: dict[str, Tests] = field(default_factory=dict)  # of two crossed factors, by name

    @property
    def labels(self) -> Labels:
        return self.fit.summary.layout.labels

    @property
    def replicates(self) -> Floats:
        """Each group's independent rows: specimens, or units."""
        return (
            np.bincount(self.units.codes).astype(float) if self.units else self.fit.moments.weights
        )

    @property
    def is_weak(self) -> bool:
        """Whether the measurements use up so many degrees of freedom that little power is left."""
        tests = self.dimensionality
        return tests is not None and tests.roots.n2 < 2 * tests.roots.m

    @cached_property
    def squared_distances(self) -> tuple[Floats, Floats, Floats] | None:
        """Each pair's unbiased D² and its interval, where a closed form describes the rule."""
        is_plain = not (self.fit.rule.shrinkage or self.fit.spec.select_most or self.units)
        if (
            not (is_plain and self.model and self.dimensionality)
            or len(self.labels) > MOST_COMPARED
        ):
            return None
        return Pairs(self.model).squared_distances(self.dimensionality.method != "bootstrap")

    @cached_property
    def model(self) -> Hypothesis | None:
        """The hypothesis with the rule's own nuisance: with gaps, on EM's moments."""
        if not self.models:
            return None
        if not (fit := self.fit).summary.gaps:
            return primary(self.models)
        if self.units:
            return None
        moments = fit.moments.discounted(fit.columns)
        with suppress(InputError):
            nuisance = fit.nuisance_of(moments, fit.columns, fit.covariates)
            model = Hypothesis(Sample(moments), nuisance, fit.columns)
            return None if model.is_singular else model
        return None

    @property
    def is_blocked(self) -> bool:
        return self.sample is not None and self.sample.design is not None

    @property
    def p_value(self) -> float | None:
        """The one that decides whether the groups differ at all."""
        if self.dimensionality:
            return float(self.dimensionality.p_values[0])
        return self.permutation.p_value if self.permutation else None

    @property
    def differ(self) -> bool:
        return self.p_value is not None and self.p_value <= self.alpha

    @property
    def assumes_equal(self) -> bool:
        """Whether the user chose a test that assumes equal covariances."""
        return self.method not in ("auto", "bootstrap")

    @property
    def floor(self) -> float:
        """The least p-value that the deciding test's draws allow."""
        if self.dimensionality:
            return 1 / (1 + draws_for(self.alpha)) if self.dimensionality.floors.any() else 0.0
        return self.permutation.floor if self.permutation else 0.0

    @property
    def by_definition(self) -> Mapping[str, Floats | list[float]]:
        if self.dimensionality or not self.permutation:
            return self.dimensionality.by_definition if self.dimensionality else {}
        return {name: [p] for name, p in self.permutation.by_definition.items()}

    @cached_property
    def definitions(self) -> pd.DataFrame | None:
        """The p-value of each hypothesis under each definition of growth, if there are several."""
        frame = pd.DataFrame(self.by_definition).rename_axis("dimensions")
        return frame if frame.shape[1] > 1 else None

    @property
    def dissenting_definitions(self) -> list[str]:
        """Those that reject the first hypothesis that stands."""
        standing = self.dimensionality.n_dimensions if self.dimensionality else int(self.differ)
        if self.definitions is None or standing == len(self.definitions):
            return []
        finders = [name for name, p in self.definitions.items() if p[standing] <= self.alpha]
        return list(map(str, finders)) if len(finders) < self.definitions.shape[1] else []

    @cached_property
    def manova(self) -> pd.DataFrame | None:
        if self.dimensionality is None:
            return None
        names = ["statistic", "F", "df1", "df2", "p"]
        return pd.DataFrame(manova(self.dimensionality.roots), names).T.rename_axis("test")

    @cached_property
    def box_m(self) -> pd.DataFrame | None:
        return None if self.model is None else companions.equal_covariances(self.model)

    @cached_property
    def shared(self) -> pd.DataFrame | None:
        return None if self.model is None else companions.equal_slopes(self.model)

    @property
    def why_no_slopes(self) -> str:
        if self.model is None:
            return (
                "there are gaps in too few independent rows"
                if self.models
                else "the tests are withheld"
            )
        if self.is_blocked:
            return "the units are blocks"
        return "the groups are too small, or too many for so many measurements"

    @cached_property
    def variables(self) -> pd.DataFrame | None:
        if self.fillings and not self.units:
            return companions.observed_variables(
                self.fit, self.fillings.dataset.rows, self.assumes_equal
            )
        if self.sample is None or self.fit.summary.gaps:
            return None
        names, columns = self.fit.summary.layout.columns, self.fit.columns
        return companions.variables(self.sample, names, columns, self.assumes_equal)

    @cached_property
    def characters(self) -> EachCharacter | None:
        """None for landmarks, whose coordinates mean nothing one at a time."""
        if not self.models or self.fit.spec.transform.alignment or len(self.labels) > MOST_COMPARED:
            return None
        if not self.fit.summary.gaps:
            return EachCharacter.of(self.fit, self.models, self.assumes_equal)
        if not self.fillings:
            return self.streamed_characters
        with suppress(InputError):
            models, filled = self.fillings.as_fitted()
            return EachCharacter.of(self.fit, models, self.assumes_equal, filled)
        return None

    @cached_property
    def pairwise(self) -> pd.DataFrame | None:
        if not (self.models and self.dimensionality) or len(self.labels) > MOST_COMPARED:
            return None
        # Two groups are one pair, and must get one answer.
        decided = self.p_value if len(self.labels) == 2 else None
        if self.fillings:
            return companions.filled_pairs(self.fillings, self.assumes_equal, decided)
        if self.fit.summary.gaps:
            return self.streamed_pairs
        of_pair = (
            partial(of_units, self.fit, self.units) if self.units and self.is_blocked else None
        )
        return companions.pairs(self.models, self.labels, self.assumes_equal, decided, of_pair)

    @property
    def permuted_pairs(self) -> pd.DataFrame | None:
        few = 2 < len(self.labels) <= MOST_PERMUTED
        return self.permutation.pairs if self.permutation and few else None
