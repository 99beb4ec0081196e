"""Sequential tests of how many dimensions separate the groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.bootstrap import Bootstrap, group_normals, sign_flips
from burnaby.core.calibrated import calibrated_p, upper_bound
from burnaby.core.fit import Fit
from burnaby.core.hypothesis import Hypothesis, group_contrasts, hypothesis
from burnaby.core.manova import box_m
from burnaby.core.wilks import CLOSED_FORMS, ClosedForm, Roots, first_standing
from burnaby.errors import NotTestableError
from burnaby.inference.resampling import draws_for, generator, simulated_p
from burnaby.model import limits
from burnaby.model.arrays import rows_of
from burnaby.model.fitting import train
from burnaby.model.ignore import Ignore
from burnaby.model.partitions import is_dask, summed
from burnaby.model.rows import Rows
from burnaby.model.settings import require_choice, require_probability, settings_of
from burnaby.model.summary import Summary, summarise

METHODS = ("auto", "calibrated", "bootstrap", *CLOSED_FORMS)
SIZE_RATIO = 1.25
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
    """

    p_values: Floats
    method: str
    reason: str
    alpha: float
    floors: Floats
    roots: Roots  # beyond those that belong to covariates

    def __repr__(self) -> str:
        return f"{self._verdict}\n{self.table.to_string(float_format='{:.4g}'.format)}"

    def _repr_html_(self) -> str:
        return f"<p>{self._verdict}</p>{self.table.to_html(float_format='{:.4g}'.format)}"

    @property
    def _verdict(self) -> str:
        floor = f" A p of {self.floors.max():.2g} means that or less." * bool(self.floors.any())
        return f"{self.n_dimensions} dimension(s), by {self.method}, {self.reason}.{floor}"

    @property
    def n_dimensions(self) -> int:
        """The number of hypotheses rejected before the first that stands."""
        return int(first_standing(self.p_values, self.alpha))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Wilks' lambda and Rao's F with its p-value, then the p-value of `method`."""
        roots = self.roots
        f, df2 = roots.rao_f()
        columns = {"wilks": np.exp(-roots.tails), "F": f, "df1": roots.df, "df2": df2}
        if self.method in ("hwang", "bartlett"):
            columns["chi2"] = roots.chi_square(cast(ClosedForm, self.method))
        if self.method != "rao":
            columns["p_rao"] = roots.p_values("rao")
        return pd.DataFrame({**columns, "p": self.p_values}).rename_axis("dimensions")


def _moments_suffice(model: Hypothesis) -> bool:
    """Whether rows are ample enough for the bootstrap's large-sample form."""
    moments = model.fit.moments
    return bool(moments.by_group) and model.n2 > 10 * sum(moments.means.shape)


def _choose(fit: Fit, can_resample: bool) -> tuple[str, str]:
    sizes = fit.moments.weights
    if not can_resample:
        return "calibrated", "the rows are not in memory"
    if sizes.max() > SIZE_RATIO * sizes.min():
        return "bootstrap", "the groups have unequal numbers of specimens"
    if (box := box_m(fit)) is None:
        return "bootstrap", "the groups' covariances cannot be compared"
    if box[2] < BOX_ALPHA:
        return "bootstrap", "the groups' covariances differ"
    return "calibrated", "the groups are alike in numbers and covariance"


def _calibrated(roots: Roots, d: int, rng: np.random.Generator, draws: int) -> float:
    """Spends the full number of draws only where the answer is in doubt."""
    if d and upper_bound(roots, d) < 0.01 / draws:
        return 1 / (1 + draws)
    pilot = float(calibrated_p(roots, d, rng, 199))
    return pilot if pilot > 0.5 else float(calibrated_p(roots, d, rng, draws))


def _bootstrap(
    model: Hypothesis, rows: Rows | None, rng: np.random.Generator, draws: int
) -> Floats:
    if rows is None and not _moments_suffice(model):
        raise NotTestableError(
            "The bootstrap needs the rows of this table in memory. Use calibrated."
        )
    noise = sign_flips(model, rows.read(slice(None)), rows.codes) if rows else group_normals(model)
    bootstrap, r = Bootstrap(model, noise), model.offset
    return simulated_p(
        lambda count, tests: bootstrap.exceedances(rng, count, tests + r),
        len(bootstrap.tails) - r,
        draws,
        len(rows or ()) + bootstrap.mixture.shape[1] * len(noise.whitener),
    )


def test_dimensions(
    model: Hypothesis, rows: Rows | None, method: str, alpha: float, rng: Any
) -> Dimensionality:
    fit, r, reason = model.fit, model.offset, "as asked"
    roots = model.roots(model.matrix(group_contrasts(fit.moments.weights)))
    if method == "auto":
        method, reason = _choose(fit, rows is not None or _moments_suffice(model))
        reason = f"as {reason}"
    floors = np.zeros(len(roots.values))
    if method in CLOSED_FORMS:
        p_values = roots.p_values(cast(ClosedForm, method))[r:]
        return Dimensionality(p_values, method, reason, alpha, floors[r:], roots.after(r))
    draws, rng = draws_for(alpha), generator(rng)
    floors[method == "calibrated" :] = 1 / (1 + draws)
    if method == "calibrated":
        p_values = np.array([_calibrated(roots, d, rng, draws) for d in range(r, len(floors))])
    else:
        if _moments_suffice(model) and model.n2 > MOST_FLIPPED:
            rows = None
        p_values = _bootstrap(model, rows, rng, draws)
        reason += "; by sign flips" if rows else "; from each group's moments, as rows are many"
    return Dimensionality(p_values, method, reason, alpha, floors[r:], roots.after(r))


def check_test(method: str, alpha: float) -> None:
    require_choice(method, "The test", METHODS)
    require_probability(alpha, "alpha")


def dimensionality(
    X: Any,
    y: Any,
    *,
    ignore: Ignore = None,
    covariates: Any = None,
    log: bool | None = None,
    method: str = "auto",
    alpha: float = 0.05,
    rng: Any = 0,
) -> Dimensionality:
    """Test in how many dimensions the groups differ, apart from what is ignored.

    `method` is "auto", "calibrated", "bootstrap", "rao", "bartlett" or "hwang". Where no test is
    valid, the error gives the reason.
    """
    check_test(method, alpha)
    settings = settings_of(ignore, log)

    def work(X: Any, y: Any, covariates: Any) -> Summary:
        return summary_of(rows_of(X, y, settings, covariates))

    def summary_of(rows: Rows) -> Summary:
        resampled = method in ("auto", "bootstrap")
        return summarise(rows, resampled and limits.keeps_groups(len(rows), rows.layout))

    rows = None if is_dask(X) else rows_of(X, y, settings, covariates)
    summary = summary_of(rows) if rows else summed(work, X, y, covariates)
    return test_dimensions(hypothesis(train(summary, settings).fit), rows, method, alpha, rng)
