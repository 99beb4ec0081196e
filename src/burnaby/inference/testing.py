"""Every test of one analysis, each given or withheld with its reason."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import squared_norms
from burnaby.core.fit import Fit, fit_moments
from burnaby.core.hypothesis import Hypothesis, SingularError, hypothesis
from burnaby.core.manova import box_m, holm, manova, shared_slopes
from burnaby.core.rule import Form
from burnaby.core.wilks import f_tail
from burnaby.errors import InputError, NotTestableError
from burnaby.inference.dimensionality import Dimensionality, test_dimensions
from burnaby.inference.permutation import PermutationTest, pair_index, permute
from burnaby.inference.resampling import draws_for
from burnaby.model.collection import Collection
from burnaby.model.fitting import Training
from burnaby.model.rows import Labels
from burnaby.model.units import fit_units, unit_means

MOST_COMPARED = 100  # groups, for tests of every pair
MOST_PERMUTED = 30


@dataclass(frozen=True)
class Tests:
    labels: Labels
    alpha: float
    fit: Fit | None  # of the independent rows: specimens, or units
    model: Hypothesis | None = None
    dimensionality: Dimensionality | None = None
    permutation: PermutationTest | None = None
    withheld: str = ""  # why there is no test of dimensionality
    n_units: int = 0  # if the tests are of units' means

    @cached_property
    def manova(self) -> pd.DataFrame | None:
        if self.dimensionality is None:
            return None
        names = ["statistic", "F", "df1", "df2", "p"]
        return pd.DataFrame(manova(self.dimensionality.roots), names).T.rename_axis("test")

    @cached_property
    def box_m(self) -> pd.DataFrame | None:
        if self.model is None or (values := box_m(self.model.fit)) is None:
            return None
        return pd.DataFrame([values], pd.Index(["Box's M"], name="test"), ["chi2", "df", "p"])

    @cached_property
    def shared(self) -> pd.DataFrame | None:
        if self.model is None or (roots := shared_slopes(self.model)) is None:
            return None
        f, df2 = roots.rao_f()
        columns = {"F": f[0], "df1": roots.df[0], "df2": df2[0], "p": roots.p_values("rao")[0]}
        return pd.DataFrame(columns, pd.Index(["Equal slopes"], name="test"))

    def variables(self, names: tuple[str, ...]) -> pd.DataFrame | None:
        """One-way analysis of variance of each measurement, with nothing ignored."""
        if self.fit is None:
            return None
        moments, used, n1 = self.fit.moments, self.fit.columns, len(self.labels) - 1
        variances = moments.within.diagonal()[used] / moments.dof
        f = squared_norms(moments.between.T)[used] / n1 / variances
        p = f_tail(f, n1, moments.dof)
        columns = {"sd": np.sqrt(variances), "F": f, "df1": n1, "df2": moments.dof, "p": p}
        index = pd.Index(np.array(names)[used], name="variable")
        return pd.DataFrame(columns | {"p_holm": holm(p)}, index)

    @cached_property
    def pairwise(self) -> pd.DataFrame | None:
        """Hotelling's test of each pair on the pooled covariance, corrected for the nuisance."""
        if (model := self.model) is None or (g := len(self.labels)) > MOST_COMPARED:
            return None
        a, b = np.triu_indices(g, 1)
        means = np.diag(model.fit.moments.weights**-0.5)
        contrasts = means[a] - means[b]
        contrasts /= np.linalg.norm(contrasts, axis=1, keepdims=True)
        roots = model.roots(model.matrix(contrasts[:, None])).after(model.offset)
        (f, df2), p = roots.rao_f(), roots.p_values("rao")[:, 0]
        columns = {"F": f[:, 0], "df1": roots.df[0], "df2": df2[0], "p": p, "p_holm": holm(p)}
        return pd.DataFrame(columns, pair_index(self.labels))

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
    """A permutation test runs if it is asked for, or if no other test has much power."""
    fit, labels = training.fit, training.model.labels
    rows = None if collection.whole is None else collection.whole.rows
    rows = unit_means(collection) if collection.unit else rows
    if permutations is not None and rows is None:
        raise InputError("The table is too large to permute. Leave out --permutations.")
    n_units = len(rows) if rows and collection.unit else 0
    model, dimensions, permutation, withheld = None, None, None, ""
    try:
        if rows and n_units:
            fit = fit_units(fit, rows)
        elif fit.recipe.select:  # measurements chosen for their separation would bias the tests
            fit = fit_moments(fit.moments, replace(fit.recipe, form=Form(), select=None))
        model = hypothesis(fit)
        dimensions = test_dimensions(model, rows, method, alpha, rng)
        needed = method == "auto" and is_weak(dimensions)
    except NotTestableError as error:
        withheld, needed = str(error), isinstance(error, SingularError)
        permutations = permutations if needed else None
    if needed and permutations is None:  # with room for Holm's adjustment
        pairs = len(labels) * (len(labels) - 1) if len(labels) <= MOST_PERMUTED else 0
        permutations = max(draws_for(alpha), round(pairs / alpha) - 1)
    if rows and permutations is not None:
        with suppress(NotTestableError):  # `withheld` has the reason already
            permutation = permute(fit, rows, permutations, rng)
    return Tests(
        labels,
        alpha,
        None if n_units and fit is training.fit else fit,
        model,
        dimensions,
        permutation,
        withheld,
        n_units,
    )
