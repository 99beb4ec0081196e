"""Sequential tests of how many dimensions separate the groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.bootstrap import Bootstrap, group_normals, sign_flips
from burnaby.core.box import box_m
from burnaby.core.calibrated import calibrated_p, upper_bound
from burnaby.core.definitions import axis_error
from burnaby.core.growth import Axis
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.moments import Moments
from burnaby.core.wilks import CLOSED_FORMS, ClosedForm, Roots, first_accepted
from burnaby.data.dataset import of_arrays
from burnaby.data.gaps import completed
from burnaby.errors import NotTestableError, counted
from burnaby.inference.hypotheses import Hypotheses, of_specimens, primary
from burnaby.inference.incomplete import Fillings
from burnaby.inference.resampling import draws_for, simulated_p
from burnaby.model.fitting import fit_rule
from burnaby.spec.checks import Given, Seed, generator, require_choice, require_probability
from burnaby.spec.ignore import Ignore
from burnaby.spec.model_spec import ModelSpec

METHODS = ("auto", "calibrated", "bootstrap", *CLOSED_FORMS)
SIZE_RATIO = 1.25  # of the largest group to the smallest, past which unequal spreads matter
BOX_ALPHA = 0.01
MOST_FLIPPED = 20_000  # rows; past this the bootstrap draws from each group's moments


@dataclass(frozen=True)
class Dimensionality:
    """The sequential tests.

    Attributes:
        p_values: Index d tests that only d dimensions separate the groups.
        method: The method that ran.
        reason: Why it was chosen, and how it ran.
        alpha: The level.
        floors: The least value that each p-value can take. One at its floor means "or less".
        by_definition: The p-values under each definition of growth. `p_values` are the largest.
        group_sizes: The independent rows in each group: specimens, or units.
        growth_error: The standard error of the growth axis in degrees; 0 if growth is not ignored.
    """

    p_values: Floats
    method: str
    reason: str
    alpha: float
    floors: Floats
    roots: Roots  # beyond those that belong to covariates, under the least favourable definition
    by_definition: dict[str, Floats]
    group_sizes: Floats
    growth_error: float
    from_moments: bool  # the bootstrap ran in its large-sample form

    def __repr__(self) -> str:
        return f"{self._verdict}\n{self.table.to_string(float_format='{:.4g}'.format)}"

    def _repr_html_(self) -> str:
        return f"<p>{self._verdict}</p>{self.table.to_html(float_format='{:.4g}'.format)}"

    @property
    def _verdict(self) -> str:
        floor = f" A p of {self.floors.max():.2g} means that or less." if self.floors.any() else ""
        return f"{counted(self.n_dimensions, 'dimension')}, by {self.method}, {self.reason}.{floor}"

    @property
    def n_dimensions(self) -> int:
        """The number of hypotheses that are rejected in turn, before one is not."""
        return int(first_accepted(self.p_values, self.alpha))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Wilks' lambda and Rao's F with its p-value, then the p-value of `method`."""
        roots = self.roots
        f, df2 = roots.rao_f()
        columns = {"wilks": np.exp(-roots.tails), "F": f, "df1": roots.df, "df2": df2}
        if self.method in ("hwang", "bartlett"):
            columns["chi2"] = roots.chi_square(cast(ClosedForm, self.method))
        if self.method != "rao" or len(self.by_definition) > 1:
            columns["p_rao"] = roots.p_values("rao")
        return pd.DataFrame({**columns, "p": self.p_values}).rename_axis("dimensions")


def _moments_suffice(moments: Moments) -> bool:
    """Whether rows are ample enough for the bootstrap's large-sample form."""
    return bool(moments.by_group) and moments.dof > 10 * sum(moments.means.shape)


def _flips_signs(moments: Moments) -> bool:
    return moments.dof <= MOST_FLIPPED or not _moments_suffice(moments)


def _choose(model: Hypothesis, is_filled: bool) -> tuple[str, str]:
    sample = model.sample
    sizes = sample.moments.weights
    if sample.rows is None and not _moments_suffice(sample.moments):
        return "calibrated", "the rows are not in memory"
    if is_filled:
        return "bootstrap", "values that fill the gaps vary less than real ones"
    if sample.design is not None:
        return "bootstrap", "units hold several groups"
    if sizes.max() > SIZE_RATIO * sizes.min():
        return "bootstrap", "the groups have unequal numbers of specimens"
    if (box := box_m(model)) is None:
        return "bootstrap", "the groups' covariances cannot be compared"
    if box.p_normal < BOX_ALPHA:
        return "bootstrap", "the groups' covariances differ"
    return "calibrated", "the groups are alike in numbers and covariance"


def _calibrated(roots: Roots, d: int, rng: np.random.Generator, draws: int) -> float:
    """Spends the full number of draws only where the answer is in doubt."""
    if d and upper_bound(roots, d) < 0.01 / draws:
        return 1 / (1 + draws)
    pilot = float(calibrated_p(roots, d, rng, 199))
    return pilot if pilot > 0.5 else float(calibrated_p(roots, d, rng, draws))


def _p_values(
    model: Hypothesis, roots: Roots, method: str, ds: Ints, alpha: float, rng: np.random.Generator
) -> Floats:
    """Of `ds` dimensions. The method "moments" is the bootstrap without the rows."""
    r = model.offset
    if method in CLOSED_FORMS:
        return roots.p_values(cast(ClosedForm, method))[r + ds]
    if method == "calibrated":
        return np.array([_calibrated(roots, r + d, rng, draws_for(alpha)) for d in ds.tolist()])
    noise = group_normals(model) if method == "moments" else sign_flips(model)
    bootstrap, n = Bootstrap(model, noise), 0 if method == "moments" else model.sample.moments.total
    return simulated_p(
        lambda draws, tests: bootstrap.exceedances(rng, draws, ds[tests] + r),
        len(ds),
        draws_for(alpha),
        int(n) + bootstrap.mixture.shape[1] * len(noise.whitener),
    )


def _roots(model: Hypothesis) -> Roots:
    return model.roots(model.matrix(model.sample.contrasts))


def _refilled(
    models: Hypotheses,
    refill: Callable[[int], Hypotheses],
    method: str,
    count: int,
    alpha: float,
    rng: np.random.Generator,
) -> tuple[dict[str, Floats], dict[str, Roots]]:
    """The p-values, and roots that give each hypothesis the statistic of its own filling.

    Once a hypothesis stands, its filling serves those after it, which hold if it does.
    """
    p_values = {name: np.zeros(count) for name in models}
    roots = {name: _roots(model) for name, model in models.items()}
    tails, stands = {name: each.tails.copy() for name, each in roots.items()}, False
    for d in range(count):
        models = models if stands or not d else refill(d)
        ds = np.arange(d, count if stands else d + 1)
        for name, found in p_values.items():
            model = models.get(name) or primary(models)  # a definition may lapse
            found[ds] = _p_values(model, own := _roots(model), method, ds, alpha, rng)
            tails[name][model.offset + ds] = own.tails[model.offset + ds]
        if stands:
            break
        stands = any(found[d] > alpha for found in p_values.values())
    values = {name: np.expm1(-np.diff(each, append=0)).clip(0) for name, each in tails.items()}
    return p_values, {name: replace(each, values=values[name]) for name, each in roots.items()}


def _growth_error(models: Hypotheses) -> float:
    """The error by which the tests would have been withheld."""
    name, model = next(iter(models.items()))
    return axis_error(model, cast(Axis, name)) if model.nuisance.growth.count else 0.0


def sequential_tests(
    models: Hypotheses,
    method: str,
    alpha: float,
    rng: Seed,
    most: int | None = None,
    refill: Callable[[int], Hypotheses] | None = None,
) -> Dimensionality:
    """Test the first `most` hypotheses, or all, under every definition of growth.

    Where rows have gaps, `models` are those of the first, and `refill` gives each later one's.
    """
    first, reason = primary(models), "as asked"
    roots = {name: _roots(model) for name, model in models.items()}
    if method == "auto":
        method, reason = _choose(first, refill is not None)
        reason = f"as {reason}"
    sample = first.sample
    from_moments = method == "bootstrap" and (
        sample.rows is None or not _flips_signs(sample.moments)
    )
    if from_moments and not _moments_suffice(sample.moments):
        raise NotTestableError(
            "The bootstrap needs the rows of this table in memory.", "Use calibrated."
        )
    if from_moments:
        reason += "; from each group's means and covariances, as rows are many"
    form = "moments" if from_moments else method
    r, rng = first.offset, generator(rng)
    count = most or min(len(each.values) for each in roots.values()) - r
    if refill:
        p_values, roots = _refilled(models, refill, form, count, alpha, rng)
    else:
        p_values = {
            name: _p_values(model, roots[name], form, np.arange(count), alpha, rng)
            for name, model in models.items()
        }
    floors = np.zeros(r + count)
    if method not in CLOSED_FORMS:
        floors[1 if method == "calibrated" else 0 :] = 1 / (1 + draws_for(alpha))
    weakest = min(roots.values(), key=lambda each: each.tails[r] * each.n2).after(r)
    largest = np.max(list(p_values.values()), axis=0)
    sizes, error = sample.moments.weights, _growth_error(models)
    return Dimensionality(
        largest, method, reason, alpha, floors[r:], weakest, p_values, sizes, error, from_moments
    )


def check_test(method: str, alpha: float) -> None:
    require_choice(method, "The test", METHODS)
    require_probability(alpha, "alpha")


def dimensionality(
    X: Given,
    y: Given,
    *,
    ignore: Ignore = None,
    covariates: Given = None,
    log: bool | None = None,
    method: str = "auto",
    alpha: float = 0.05,
    rng: Seed = 0,
) -> Dimensionality:
    """Test in how many dimensions the groups differ, apart from what is ignored.

    `method` is "auto", "calibrated", "bootstrap", "rao", "bartlett" or "hwang". Where no test is
    valid, the error gives the reason.
    """
    check_test(method, alpha)
    spec, resamples = ModelSpec.of(ignore, log), method in ("auto", "bootstrap")
    dataset = completed(of_arrays(X, y, covariates, spec, for_tests=resamples), False)
    fit = fit_rule(dataset.summary, spec)
    if fit.summary.gaps:
        refill = Fillings(fit, dataset).of_dimensions
        return sequential_tests(refill(0), method, alpha, rng, None, refill)
    models = of_specimens(fit, dataset, copies_rows=resamples and _flips_signs(fit.moments))
    return sequential_tests(models, method, alpha, rng)
