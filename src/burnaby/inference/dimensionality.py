"""Sequential tests of how many dimensions separate the groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.fit import Fit
from burnaby.core.hypothesis import group_contrasts, hypothesis
from burnaby.core.wilks import ClosedForm, Roots, first_standing
from burnaby.model.arrays import rows_of
from burnaby.model.fitting import train
from burnaby.model.ignore import Ignore
from burnaby.model.settings import require_choice, require_probability, settings_of
from burnaby.model.summary import summarise

METHODS = ("hwang", "bartlett", "rao")


@dataclass(frozen=True)
class Dimensionality:
    p_values: Floats
    method: str
    alpha: float
    _roots: Roots
    _offset: int

    @property
    def n_dimensions(self) -> int:
        return int(first_standing(self.p_values, self.alpha))

    @cached_property
    def table(self) -> pd.DataFrame:
        roots = self._roots
        f, df2 = roots.rao_f()
        columns = {"wilks": np.exp(-roots.tails), "F": f, "df1": roots.df, "df2": df2}
        table = pd.DataFrame({name: values[self._offset :] for name, values in columns.items()})
        return table.assign(p=self.p_values).rename_axis("dimensions")


def test_dimensions(fit: Fit, method: str, alpha: float) -> Dimensionality:
    require_choice(method, "method", METHODS)
    require_probability(alpha, "alpha")
    model = hypothesis(fit)
    roots = model.roots(model.matrix(group_contrasts(fit.moments.weights)))
    p_values = roots.p_values(cast(ClosedForm, method))[model.offset :]
    return Dimensionality(p_values, method, alpha, roots, model.offset)


def dimensionality(
    X: Any,
    y: Any,
    *,
    ignore: Ignore = None,
    covariates: Any = None,
    log: bool | None = None,
    method: str = "rao",
    alpha: float = 0.05,
) -> Dimensionality:
    """Test in how many dimensions the groups differ, apart from what is ignored."""
    settings = settings_of(ignore, log)
    rows = rows_of(X, y, settings, covariates)
    return test_dimensions(train(summarise(rows), settings).fit, method, alpha)
