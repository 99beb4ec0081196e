"""Permutation tests of no difference, overall and for each pair of groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.manova import holm
from burnaby.core.permutation import Permutations, invariant_rows
from burnaby.core.sample import Sample
from burnaby.data.arrays import rows_of
from burnaby.data.dataset import Dataset
from burnaby.data.layout import Labels
from burnaby.errors import NotTestableError
from burnaby.inference.hypotheses import Hypotheses, of_specimens
from burnaby.inference.resampling import DRAWS, simulated_p
from burnaby.model.fitting import fit_rule
from burnaby.progress import progress
from burnaby.spec.checks import Given, Seed, generator, require_count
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

    def _p(self, definition: str, groups: Sequence[int]) -> float:
        values, covariates = self._rows[definition]
        is_tested = np.isin(np.arange(len(self._labels)), groups)
        members = self._sample.expected(np.eye(len(self._labels)))
        tested = members[:, is_tested]
        held = np.column_stack([tested.sum(axis=1), covariates, members[:, ~is_tested]])
        rows = np.abs(tested).max(axis=1) > 0
        test = Permutations.of(values[rows], held[rows], tested[rows])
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
        pairs, p = list(combinations(range(len(self._labels)), 2)), list[float]()
        with progress("Permuting pairs") as show:
            for pair in pairs:
                p.append(float(np.max([self._p(name, pair) for name in self._rows])))
                show(len(p) / len(pairs))
        return pd.DataFrame({"p": p, "p_holm": holm(np.array(p))}, pair_index(self._labels))

    def __repr__(self) -> str:
        return f"PermutationTest(p_value={self.p_value:.4g}, permutations={self.permutations})"


def permute(models: Hypotheses, labels: Labels, permutations: int, rng: Seed) -> PermutationTest:
    require_count(permutations, "The number of permutations")
    rows = {name: invariant_rows(model) for name, model in models.items()}
    sample, seed = next(iter(models.values())).sample, int(generator(rng).integers(1 << 62))
    test = PermutationTest(permutations, labels, sample, rows, seed)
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
    dataset = Dataset.of(rows_of(X, y, spec, covariates), spec)
    models = of_specimens(fit_rule(dataset.summary, spec), dataset)
    return permute(models, dataset.summary.layout.labels, permutations, rng)
