"""What a fit removed, and how well the groups agree on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, row_basis, signed
from burnaby.core.definitions import axis_error
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.sample import Sample
from burnaby.core.slopes import group_angles
from burnaby.model.fitting import Fit
from burnaby.spec.ignore import Size

LEAST_SHARE = 1e-12  # of a group's rows at a level; less is rounding error


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {axis + 1}" for axis in range(count)]


@dataclass(frozen=True)
class Ignored:
    loadings: pd.DataFrame  # the rows of B at unit length, in columns
    powers: dict[str, float]  # of length, where size is ignored and they are not 1
    known_share: float  # of the variance within groups
    growth_share: float
    n_slopes: int  # the covariates' directions that were removed
    n_regressors: int  # and all that they have
    n_growth: int
    growth_error: float  # in degrees, as the tests judge it
    angles: pd.DataFrame  # of each group to the estimated directions; NaN for a tiny group
    widest_growth_angle: float
    nested_factors: list[str]  # each of whose levels is found in one group only

    @cached_property
    def is_estimated(self) -> bool:
        return bool(self.n_slopes or self.n_growth)


def describe_ignored(fit: Fit) -> Ignored:
    nuisance, layout, growth = fit.nuisance, fit.summary.layout, fit.nuisance.growth
    model, within = Hypothesis(Sample(fit.moments), nuisance, fit.columns), fit.moments.within
    # Logs share one scale. Other measurements may be in any units, so they are standardised.
    sds = np.sqrt(within.diagonal()[fit.columns])
    scale = np.ones(len(sds)) if fit.spec.transform.takes_logs else sds

    def share(rows: Floats) -> float:
        basis = np.zeros((layout.width, len(axes := row_basis(rows[:, fit.columns] / scale))))
        basis[fit.columns] = (axes / scale).T
        return float(np.trace(within.among(basis)) / ((sds / scale) ** 2).sum())

    covariates = " + ".join(regressor.name for regressor in layout.regressors)
    angles, widest = pd.DataFrame(index=pd.Index(layout.labels, name="group")), np.nan
    if nuisance.n_slopes and fit.moments.by_group:
        angles[covariates] = group_angles(model, np.arange(nuisance.n_slopes), scale)
    if growth.count and fit.moments.by_group:
        found = group_angles(model, len(nuisance.regressors) + np.arange(growth.count), scale)
        angles["growth axes" if "growth" in angles else "growth"] = found
        widest = np.fmax.reduce(found)

    sizes = ["size" for _ in fit.spec.terms(Size)]
    names = sizes + _numbered("direction", len(nuisance.known) - len(sizes))
    names += _numbered(covariates, nuisance.n_slopes) + _numbered("growth", growth.count)
    rows = np.vstack([nuisance.known, signed(nuisance.slopes), growth.directions])
    lengths, index = np.linalg.norm(rows, axis=1), pd.Index(layout.columns, name="variable")
    powers = {layout.columns[j]: nuisance.known[0, j] for j in fit.columns} if sizes else {}
    return Ignored(
        loadings=pd.DataFrame(rows.T / np.where(lengths, lengths, 1), index, names),
        powers={name: power for name, power in powers.items() if power != 1},
        known_share=share(nuisance.known),
        growth_share=share(growth.directions),
        n_slopes=nuisance.n_slopes,
        n_regressors=len(nuisance.regressors),
        n_growth=growth.count,
        growth_error=axis_error(model, fit.spec.growth.axis) if fit.spec.growth else 0.0,
        angles=angles,
        widest_growth_angle=widest,
        nested_factors=_nested_factors(fit),
    )


def _nested_factors(fit: Fit) -> list[str]:
    is_shared, names = (fit.moments.means > LEAST_SHARE).sum(axis=0) > 1, []
    start = len(fit.summary.layout.columns)
    for regressor in fit.summary.layout.regressors:
        if regressor.levels is not None and not is_shared[start : start + regressor.width].any():
            names.append(regressor.name)
        start += regressor.width
    return names
