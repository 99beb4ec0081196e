"""What a fit removed, and how well the groups agree on it."""

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, row_basis, signed
from burnaby.core.definitions import axis_error
from burnaby.core.slopes import group_angles
from burnaby.core.tolerances import ROUNDING
from burnaby.inference.hypotheses import of_fit
from burnaby.model.fitting import Fit
from burnaby.spec.ignore import Size


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {axis + 1}" for axis in range(count)]


class Ignored:
    def __init__(self, fit: Fit) -> None:
        nuisance, layout, growth = fit.nuisance, fit.summary.layout, fit.nuisance.growth
        self.n_slopes, self.n_regressors = nuisance.n_slopes, len(nuisance.regressors)
        self.n_growth, self.is_estimated = growth.count, bool(len(nuisance.estimated))
        self.known_share = _share(fit, nuisance.known)
        self.growth_share = _share(fit, growth.directions)
        self.nested_factors = _nested_factors(fit)

        model = of_fit(fit)
        self.growth_error = axis_error(model, fit.spec.growth.axis) if fit.spec.growth else 0.0
        covariates = " + ".join(regressor.name for regressor in layout.regressors)
        self.angles = pd.DataFrame(index=pd.Index(layout.labels, name="group"))
        self.widest_growth_angle = np.nan
        if self.n_slopes and fit.moments.by_group:
            self.angles[covariates] = group_angles(
                model, np.arange(self.n_slopes), fit.common_scale
            )
        if growth.count and fit.moments.by_group:
            found = group_angles(
                model, self.n_regressors + np.arange(growth.count), fit.common_scale
            )
            self.angles["growth axes" if "growth" in self.angles else "growth"] = found
            self.widest_growth_angle = float(np.fmax.reduce(found))

        sizes = ["size" for _ in fit.spec.terms(Size)]
        powers = {layout.columns[j]: nuisance.known[0, j] for j in fit.columns} if sizes else {}
        self.powers = {name: power for name, power in powers.items() if power != 1}
        names = sizes + _numbered("direction", len(nuisance.known) - len(sizes))
        names += _numbered(covariates, self.n_slopes) + _numbered("growth", growth.count)
        rows = np.vstack([nuisance.known, signed(nuisance.slopes), growth.directions])
        lengths, index = np.linalg.norm(rows, axis=1), pd.Index(layout.columns, name="variable")
        self.loadings = pd.DataFrame(rows.T / np.where(lengths, lengths, 1), index, names)


def _share(fit: Fit, rows: Floats) -> float:
    """Of the variance within groups, along some directions."""
    scale, within = fit.common_scale, fit.moments.within.subset(fit.columns)
    basis = row_basis(rows[:, fit.columns] / scale) / scale
    return float(np.trace(within.among(basis.T)) / (within.diagonal() / scale**2).sum())


def _nested_factors(fit: Fit) -> list[str]:
    """Those each of whose levels is found in one group only."""
    is_shared, names = (fit.moments.means > ROUNDING).sum(axis=0) > 1, []
    start = len(fit.summary.layout.columns)
    for regressor in fit.summary.layout.regressors:
        if regressor.levels is not None and not is_shared[start : start + regressor.width].any():
            names.append(regressor.name)
        start += regressor.width
    return names
