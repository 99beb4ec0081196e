"""Permutation tests of no difference, overall and for each pair of groups."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.fit import Fit
from burnaby.core.manova import holm
from burnaby.core.permutation import Permutations, invariant_rows
from burnaby.errors import NotTestableError
from burnaby.inference.resampling import DRAWS, generator, simulated_p
from burnaby.model.arrays import rows_of
from burnaby.model.fitting import train
from burnaby.model.ignore import Ignore, require_count
from burnaby.model.rows import Labels, Rows
from burnaby.model.settings import settings_of
from burnaby.model.summary import summarise
from burnaby.progress import progress


def pair_index(labels: Labels) -> pd.MultiIndex:
    return pd.MultiIndex.from_tuples(list(combinations(labels, 2)), names=["group", "other"])


@dataclass(frozen=True)
class PermutationTest:
    """The tests, overall and of each pair."""

    n_permutations: int
    _labels: Labels = field(repr=False)
    _rows: tuple[Floats, Floats, Ints] = field(repr=False)
    _seed: int = field(repr=False)

    def _p(self, chosen: Mask | slice) -> float:
        values, covariates, codes = self._rows
        test = Permutations.of(values[chosen], covariates[chosen], codes[chosen])
        if test is None:
            return np.nan
        rng, draws = generator(self._seed), self.n_permutations
        return float(
            simulated_p(lambda n, _: test.exceedances(rng, n), 1, draws, test.design.size)[0]
        )

    @property
    def floor(self) -> float:
        """The least p-value, which means that or less."""
        return 1 / (1 + self.n_permutations)

    @cached_property
    def p_value(self) -> float:
        """For no difference among all the groups."""
        return self._p(slice(None))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair's p-value, from its own rows, and the same after Holm's adjustment."""
        pairs, p = list(combinations(range(len(self._labels)), 2)), list[float]()
        with progress("Permuting pairs") as show:
            for pair in pairs:
                p.append(self._p(np.isin(self._rows[2], pair)))
                show(len(p) / len(pairs))
        return pd.DataFrame({"p": p, "p_holm": holm(np.array(p))}, pair_index(self._labels))

    def __repr__(self) -> str:
        return f"PermutationTest(p_value={self.p_value:.4g}, n_permutations={self.n_permutations})"


def permute(fit: Fit, rows: Rows, n_permutations: int, rng: Any) -> PermutationTest:
    require_count(n_permutations, "The number of permutations")
    values, covariates = invariant_rows(fit, rows.read(slice(None)), rows.codes)
    seed = int(generator(rng).integers(1 << 62))
    test = PermutationTest(
        n_permutations, rows.layout.labels, (values, covariates, rows.codes), seed
    )
    if np.isnan(test.p_value):
        raise NotTestableError("There are too few specimens to test, after what is ignored.")
    return test


def permutation_test(
    X: Any,
    y: Any,
    *,
    ignore: Ignore = None,
    covariates: Any = None,
    log: bool | None = None,
    n_permutations: int = DRAWS,
    rng: Any = 0,
) -> PermutationTest:
    """Test that the groups do not differ apart from what is ignored, on any number of variables.

    The hypothesis is that their distributions are the same, so a difference in spread can
    reject it too.
    """
    settings = settings_of(ignore, log)
    rows = rows_of(X, y, settings, covariates)
    return permute(train(summarise(rows), settings).fit, rows, n_permutations, rng)
