"""Every test of one analysis, each given or withheld with its reason."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.fit import Fit
from burnaby.core.hypothesis import Hypothesis, SingularError
from burnaby.core.manova import manova
from burnaby.core.sample import Sample
from burnaby.data.rows import Labels
from burnaby.data.table import Collection
from burnaby.errors import InputError, NotTestableError
from burnaby.inference import companions
from burnaby.inference.dimensionality import Dimensionality, sequential_tests
from burnaby.inference.hypotheses import Hypotheses, hypotheses
from burnaby.inference.permutation import PermutationTest, permute
from burnaby.inference.resampling import draws_for
from burnaby.inference.samples import Source, Units, specimens
from burnaby.model.fitting import Training, train
from burnaby.model.ignore import Growth, Size

MOST_COMPARED = 100  # groups, for tests of every pair
MOST_PERMUTED = 30


@dataclass(frozen=True)
class Tests:
    labels: Labels
    alpha: float
    method: str  # as asked
    replicates: Floats  # each group's independent rows: specimens, or units
    n_units: int = 0  # if the tests are of units' means
    sample: Sample | None = None
    models: Hypotheses | None = None
    dimensionality: Dimensionality | None = None
    permutation: PermutationTest | None = None
    is_combined: bool = False  # those two tests share the verdict on no difference
    withheld: str = ""  # why there is no test of dimensionality
    growth_p: float | None = None  # for the same groups apart from growth, where size is ignored
    of_pair: Callable[[Ints], Hypotheses] | None = None  # where units are blocks

    @property
    def model(self) -> Hypothesis | None:
        """The hypothesis with the rule's own nuisance."""
        return next(iter(self.models.values())) if self.models else None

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

    @cached_property
    def definitions(self) -> pd.DataFrame | None:
        """The p-value of each hypothesis under each definition of growth, if there are several."""
        if self.dimensionality:
            p_values = self.dimensionality.by_definition
        elif self.permutation:
            p_values = {name: np.array([p]) for name, p in self.permutation.by_definition.items()}
        else:
            return None
        return pd.DataFrame(p_values).rename_axis("dimensions") if len(p_values) > 1 else None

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
            return "the tests are withheld"
        if self.is_blocked:
            return "the units are blocks"
        return "the groups are too small, or too many for so many measurements"

    def variables(self, names: tuple[str, ...], columns: Ints) -> pd.DataFrame | None:
        if self.sample is None:
            return None
        return companions.variables(self.sample, names, columns, self.assumes_equal)

    @cached_property
    def pairwise(self) -> pd.DataFrame | None:
        if not (self.models and self.dimensionality) or len(self.labels) > MOST_COMPARED:
            return None
        # Two groups are one pair, and must get one answer.
        decided = self.p_value if len(self.labels) == 2 else None
        return companions.pairs(self.models, self.labels, self.assumes_equal, decided, self.of_pair)

    @property
    def permuted_pairs(self) -> pd.DataFrame | None:
        few = 2 < len(self.labels) <= MOST_PERMUTED
        return self.permutation.pairs if self.permutation and few else None


def is_weak(tests: Dimensionality) -> bool:
    """Whether the measurements use up so many degrees of freedom that little power is left."""
    return tests.roots.n2 < 2 * tests.roots.m


def run_tests(
    training: Training,
    collection: Collection,
    method: str,
    alpha: float,
    permutations: int | None,
    rng: Any,
) -> Tests:
    fit, labels = training.fit, training.model.labels
    if permutations is not None and collection.whole is None and not collection.unit:
        raise InputError("The table is too large to permute. Leave out --permutations.")
    blank, source = Tests(labels, alpha, method, fit.moments.weights), specimens(collection)
    if collection.unit:
        units = Units(collection, fit)
        source, codes = units.among(np.arange(len(labels))), units.cells.codes
        blank = replace(blank, replicates=np.bincount(codes).astype(float), n_units=len(codes))
    tests = _tested(blank, fit, source, permutations, rng)
    if tests.is_blocked:
        tests = replace(tests, of_pair=lambda pair: hypotheses(fit, units.among(pair)))
    if tests.differ and (growing := _growth_for_size(training)):
        return replace(tests, growth_p=_tested(blank, growing, source, None, rng, 1).p_value)
    return tests


def _tested(
    tests: Tests,
    fit: Fit,
    source: Source,
    permutations: int | None,
    rng: Any,
    most: int | None = None,
) -> Tests:
    """A permutation test runs if it is asked for, or if no other test has much power."""
    g, alpha = len(tests.labels), tests.alpha
    try:
        tests = replace(tests, sample=source(None))
        tests = replace(tests, models=(models := hypotheses(fit, source)))
        dimensions = sequential_tests(models, tests.method, alpha, rng, most)
        tests = replace(tests, dimensionality=dimensions)
        is_needed = tests.method == "auto" and is_weak(dimensions)
    except SingularError as error:
        tests, is_needed = replace(tests, withheld=str(error)), True
    except NotTestableError as error:
        return replace(tests, withheld=str(error))
    if is_needed and permutations is None:  # with room for Holm's adjustment
        pairs = g * (g - 1) if g <= MOST_PERMUTED else 0
        permutations = max(draws_for(alpha), round(pairs / alpha) - 1)
    if permutations is not None and tests.sample and tests.sample.rows is not None:
        with suppress(NotTestableError):  # `withheld` has the reason already
            tests = replace(tests, permutation=permute(models, tests.labels, permutations, rng))
    if is_needed and tests.dimensionality and tests.permutation:
        combined = _combined(tests.dimensionality, tests.permutation)
        return replace(tests, dimensionality=combined, is_combined=True)
    return tests


def _combined(dimensions: Dimensionality, permutation: PermutationTest) -> Dimensionality:
    """Each test finds differences that the other misses, so each gets half of the level."""
    p_values, floors = dimensions.p_values.copy(), dimensions.floors.copy()
    if permutation.p_value < p_values[0]:
        p_values[0], floors[0] = permutation.p_value, permutation.floor
    p_values[0], floors[0] = min(2 * p_values[0], 1), 2 * floors[0]
    return replace(dimensions, p_values=p_values, floors=floors)


def _growth_for_size(training: Training) -> Fit | None:
    """The fit that ignores growth where this one ignores size alone."""
    terms = training.settings.terms
    if training.fit.nuisance.growth.count or not any(isinstance(term, Size) for term in terms):
        return None
    terms = (*(term for term in terms if not isinstance(term, Size)), Growth())
    try:
        return train(training.summary, replace(training.settings, terms=terms)).fit
    except InputError:
        return None
