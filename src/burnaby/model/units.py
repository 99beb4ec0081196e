"""One row for each animal or site, so that tests count units and not repeated rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from burnaby.core.arrays import widest_angle
from burnaby.core.fit import Fit, fit_moments
from burnaby.core.rule import Form
from burnaby.errors import InputError, NotTestableError
from burnaby.model.collection import Collection
from burnaby.model.limits import keeps_groups
from burnaby.model.rows import Regressor, Rows
from burnaby.model.summary import summarise

WIDEST_ANGLE = 20.0  # degrees between the growth of the rows and that of the units


def unit_means(collection: Collection) -> Rows:
    """The mean of each unit's rows within each group, with every regressor as a number."""
    layout, centre, sums = collection.summary.layout, collection.summary.moments.centre, []
    for part in collection.parts():
        table = pd.DataFrame(part.rows.read(slice(None)) - centre)
        table[layout.width] = 1.0
        sums.append(table.groupby([part.rows.codes, np.asarray(part.units)], sort=False).sum())
    totals = pd.concat(sums).groupby(level=[0, 1], sort=False).sum()
    means, p = totals.to_numpy()[:, :-1] / totals.to_numpy()[:, -1:] + centre, len(layout.columns)
    layout = replace(layout, regressors=(Regressor(""),) * (layout.width - p))
    codes = totals.index.get_level_values(0).to_numpy()
    return Rows(layout, means[:, :p], codes, tuple(means[:, p:].T), False, range(len(means)))


def fit_units(whole: Fit, rows: Rows) -> Fit:
    """The fit to the units' means, with as many directions ignored as among the rows."""
    if len(rows) == len(rows.layout.labels):
        raise NotTestableError("Each group has a single unit, so there are no replicates.")
    plan = replace(whole.recipe.plan, slope_axes=whole.nuisance.n_slopes, test_slopes=False)
    moments = summarise(rows, keeps_groups(len(rows), rows.layout)).moments
    try:
        fit = fit_moments(moments, replace(whole.recipe, plan=plan, form=Form(), select=None))
    except InputError:
        fit = None
    if fit is not None and fit.nuisance.n_slopes == plan.slope_axes:
        angle = widest_angle(fit.nuisance.growth, whole.nuisance.growth) if plan.growth_axes else 0
        if angle < WIDEST_ANGLE:
            return fit
    raise NotTestableError(
        "The tests compare the units' means, and those vary too little along the nuisance to "
        "estimate it again. For the tests, ignore size or known directions, or nothing."
    )
