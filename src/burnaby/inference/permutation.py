"""Permutation tests of no difference, overall and for each pair of groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.manova import holm
from burnaby.core.permutation import Permutations, invariant_rows, of_an_effect
from burnaby.core.sample import Sample
from burnaby.data.arrays import rows_of
from burnaby.data.dataset import Dataset
from burnaby.data.gaps import completed
from burnaby.data.layout import Labels
from burnaby.errors import NotTestableError
from burnaby.inference.hypotheses import Hypotheses, of_specimens, primary
from burnaby.inference.incomplete import Fillings
from burnaby.inference.resampling import DRAWS, simulated_p
from burnaby.model.fitting import fit_rule
from burnaby.progress import progress
from burnaby.spec.checks import Given, Seed, drawn_seed, generator, require_count
from burnaby.spec.ignore import Ignore
from burnaby.spec.model_spec import ModelSpec


def pair_index(labels: Labels) -> pd.MultiIndex:
    return pd.MultiIndex.from_tuples(list(combinations(labels, 2)), names=["group", "other"])


@dataclass(frozen=True)
class PermutationTest:
    """The tests, overall and of each pair."""

    permutations: int
    _labels: Labels = field(repr=False)
    _sample: Sample = field(repr=False)
    _rows: dict[str, tuple[Floats, Floats]] = field(repr=False)  # from `invariant_rows`
    _seed: int = field(repr=False)
    _fillings: Fillings | None = field(repr=False)  # where the rows have gaps

    def _p(self, definition: str, groups: Sequence[int]) -> float:
        values, covariates = self._rows[definition]
        if self._sample.effect:
            return float(
                np.max(list(map(self._drawn, of_an_effect(self._sample, values, covariates))))
            )
        is_tested = np.isin(np.arange(len(self._labels)), groups)
        members = self._sample.expected(np.eye(len(self._labels)))
        tested = members[:, is_tested]
        held = np.column_stack([tested.sum(axis=1), covariates, members[:, ~is_tested]])
        rows = np.abs(tested).max(axis=1) > 0
        return self._drawn(Permutations.of(values[rows], held[rows], tested[rows]))

    def _drawn(self, test: Permutations | None) -> float:
        if test is None:
            return np.nan
        rng, draws = generator(self._seed), self.permutations
        flips = self._sample.design is not None
        return float(
            simulated_p(lambda n, _: test.exceedances(rng, n, flips), 1, draws, test.design.size)[0]
        )

    @property
    def floor(self) -> float:
        """The least p-value, which means that or less."""
        return 1 / (1 + self.permutations)

    @cached_property
    def p_value(self) -> float:
        """For no difference among all the groups: the largest under any definition of growth."""
        return float(np.max(list(self.by_definition.values())))

    @cached_property
    def by_definition(self) -> dict[str, float]:
        """The same under each definition."""
        return {name: self._p(name, range(len(self._labels))) for name in self._rows}

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair's p-value, from its own rows, and the same after Holm's adjustment."""
        pairs = list(combinations(range(len(self._labels)), 2))
        p, done = np.full(len(pairs), np.nan), 0
        with progress("Permuting pairs") as show:
            for places, test in self._of_pairs(len(pairs)):
                for place in places:
                    p[place] = np.max([test._p(name, pairs[place]) for name in test._rows])
                    show((done := done + 1) / len(pairs))
        return pd.DataFrame({"p": p, "p_holm": holm(p)}, pair_index(self._labels))

    def _of_pairs(self, count: int) -> Iterator[tuple[Ints, PermutationTest]]:
        if self._fillings is None:
            yield np.arange(count), self
            return
        for places, models in self._fillings.of_pairs():
            yield places, replace(self, _rows=_invariant(models))

    def finished(self, with_pairs: bool = True) -> PermutationTest:
        """The same test with all its results, and no way back to the rows' file."""
        test = replace(self, _fillings=None)
        test.__dict__.update(by_definition=self.by_definition)
        if with_pairs:
            test.__dict__.update(pairs=self.pairs)
        return test

    def __repr__(self) -> str:
        return f"PermutationTest(p_value={self.p_value:.4g}, permutations={self.permutations})"


def _invariant(models: Hypotheses) -> dict[str, tuple[Floats, Floats]]:
    return {name: invariant_rows(model) for name, model in models.items()}


def permute(
    models: Hypotheses, labels: Labels, permutations: int, rng: Seed, fillings: Fillings | None
) -> PermutationTest:
    require_count(permutations, "The number of permutations")
    sample, seed = primary(models).sample, drawn_seed(rng)
    test = PermutationTest(permutations, labels, sample, _invariant(models), seed, fillings)
    if np.isnan(test.p_value):
        raise NotTestableError("There are too few specimens to test, after what is ignored.")
    return test


def permutation_test(
    X: Given,
    y: Given,
    *,
    ignore: Ignore = None,
    covariates: Given = None,
    log: bool | None = None,
    permutations: int = DRAWS,
    rng: Seed = 0,
) -> PermutationTest:
    """Test that the groups do not differ apart from what is ignored, on any number of variables.

    The hypothesis is that their distributions are the same, so a difference in spread can
    reject it too.
    """
    spec = ModelSpec.of(ignore, log)
    dataset = completed(Dataset.of(rows_of(X, y, spec, covariates), spec), False)
    fit = fit_rule(dataset.summary, spec)
    fillings = Fillings(fit, dataset) if fit.summary.gaps else None
    models = fillings.of_dimensions(0) if fillings else of_specimens(fit, dataset)
    return permute(models, dataset.summary.layout.labels, permutations, rng, fillings)
