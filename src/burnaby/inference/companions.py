"""The tests beside the headline, as frames.

Column p allows unequal spreads, unless the user chose a test that does not. F, its degrees of
freedom and p_pooled are the classical results, on one covariance.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.box import box_m
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.manova import holm
from burnaby.core.moments import group_moments
from burnaby.core.pairs import Pairs
from burnaby.core.sample import Sample
from burnaby.core.slopes import shared_slopes
from burnaby.core.spreads import each_variable
from burnaby.core.wilks import Roots, f_tail
from burnaby.data.layout import Labels
from burnaby.data.rows import Rows
from burnaby.errors import NotTestableError
from burnaby.inference.hypotheses import Hypotheses, primary
from burnaby.inference.incomplete import Fillings
from burnaby.inference.permutation import pair_index
from burnaby.model.fitting import Fit

REGROUPINGS = 199  # enough for a p-value to fall below 0.01
MOST_REGROUPED = 20_000_000  # rows × dimensions²: about a second's work
MOST_ROWS_REGROUPED = 20_000


def _classical(roots: Roots) -> dict[str, Floats | float]:
    (f, df2), p = roots.rao_f(), roots.p_values("rao")
    return {"F": f[..., 0], "df1": roots.df[0], "df2": df2[0], "p_pooled": p[..., 0]}


def _pair_p_values(models: Hypotheses, assumes_equal: bool) -> Floats:
    p_values = []
    for model in models.values():
        each = Pairs(model)
        test = None if assumes_equal else each.unequal
        p_values.append(each.roots.p_values("rao")[:, 0] if test is None else test.p)
    return np.asarray(np.max(p_values, axis=0))


def pairs(
    models: Hypotheses,
    labels: Labels,
    assumes_equal: bool,
    decided: float | None,
    of_pair: Callable[[Ints], Hypotheses] | None,
) -> pd.DataFrame:
    """Hotelling's test of each pair, corrected for the nuisance."""
    p = _pair_p_values(models, assumes_equal) if decided is None else np.array([decided])
    if of_pair and not assumes_equal and decided is None:
        # Contrasts within units mix the groups' spreads, so a pair is best judged by its own.
        for place, pair in enumerate(combinations(range(len(labels)), 2)):
            with suppress(NotTestableError):
                p[place] = _pair_p_values(of_pair(np.array(pair)), False)[0]
    columns = _classical(Pairs(primary(models)).roots) | {"p": p, "p_holm": holm(p)}
    return pd.DataFrame(columns, pair_index(labels))


def filled_pairs(fillings: Fillings, assumes_equal: bool, decided: float | None) -> pd.DataFrame:
    """`pairs`, each on rows filled as if its two groups were alike."""
    labels = fillings.fit.summary.layout.labels
    names = ["F", "df1", "df2", "p_pooled", "p", "p_holm"]
    frame = pd.DataFrame(np.nan, pair_index(labels), names)
    for places, models in fillings.of_pairs():
        frame.iloc[places] = pairs(models, labels, assumes_equal, decided, None).iloc[places]
    if decided is None:  # filled rows don't show the spread of a group's only row
        is_lone = fillings.fit.moments.weights == 1
        frame.loc[is_lone[np.array(np.triu_indices(len(labels), 1))].any(axis=0)] = np.nan
    return frame.assign(p_holm=holm(frame["p"].to_numpy()))


def observed_variables(fit: Fit, rows: Rows, assumes_equal: bool) -> pd.DataFrame | None:
    """`variables`, each on the rows that have it."""
    values, frames = rows.measurements(), []
    for j in fit.columns.tolist():
        is_seen = ~np.isnan(values[:, j])
        column = values[is_seen, j, None]
        codes = np.unique(rows.codes[is_seen], return_inverse=True)[1]
        moments = group_moments(column.__getitem__, codes, (int(codes.max()) + 1, 1), None, True)
        if codes.any() and moments.dof:
            name = (rows.layout.columns[j],)
            frames.append(variables(Sample(moments), name, np.zeros(1, int), assumes_equal))
    if not frames:
        return None
    frame = pd.concat(frames)
    return frame.assign(p_holm=holm(frame["p"].to_numpy()))


def variables(
    sample: Sample, names: tuple[str, ...], columns: Ints, assumes_equal: bool
) -> pd.DataFrame:
    """One-way analysis of variance of each measurement, with nothing ignored."""
    moments, n1 = sample.moments, len(sample.contrasts)
    variances = moments.variances
    columns = columns[variances[columns] > 0]
    f = sample.hypothesis_squares(columns) / n1 / variances[columns]
    pooled = f_tail(f, n1, moments.dof)
    test = None if assumes_equal else each_variable(sample, columns)
    p = pooled if test is None else test.p
    table = {"sd": np.sqrt(variances[columns]), "F": f, "df1": n1, "df2": moments.dof}
    index = pd.Index(np.array(names)[columns], name="variable")
    return pd.DataFrame(table | {"p_pooled": pooled, "p": p, "p_holm": holm(p)}, index)


def equal_slopes(model: Hypothesis) -> pd.DataFrame | None:
    if not len(model.nuisance.estimated) or (found := shared_slopes(model)) is None:
        return None
    columns = _classical(found.pooled) if found.pooled else {}
    return pd.DataFrame(columns | {"p": found.unequal.p}, pd.Index(["Equal slopes"], name="test"))


def equal_covariances(model: Hypothesis) -> pd.DataFrame | None:
    """Box's M. Column p, from regrouping the residuals, alone allows for heavy tails."""
    if (box := box_m(model)) is None:
        return None
    columns = {"chi2": box.chi_square, "df": box.df, "p_chi2": box.p_chi_square}
    columns["p_normal"] = box.p_normal
    sample, most = model.sample, MOST_REGROUPED / box.whitener.shape[1] ** 2
    if sample.rows is not None and len(sample.rows) <= min(most, MOST_ROWS_REGROUPED):
        residuals = sample.residuals()[:, : model.p] @ box.whitener
        # Centring shrinks a small group's residuals more than a large one's.
        residuals *= sample.expected(np.sqrt(1 + 1 / box.dofs))[:, None]
        found = box.exceedances(residuals, np.random.default_rng(0), REGROUPINGS)
        columns["p"] = (1 + found) / (1 + REGROUPINGS)
    return pd.DataFrame(columns, pd.Index(["Box's M"], name="test"))
