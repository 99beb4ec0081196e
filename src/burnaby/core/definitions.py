"""The definitions of growth that a difference between groups must survive.

No one of them is right for all data. The bias of a wrong one, times the groups' gap in size,
looks like a difference in shape. The largest of their p-values is valid if any one is true.
"""

from dataclasses import replace

import numpy as np

from burnaby.core.arrays import Floats, Ints, project_off, row_basis, squared_norms
from burnaby.core.factor import LEAST_UNIQUE_SHARE
from burnaby.core.growth import AXES, Axis, GrowthAxes
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.nuisance import SLOPE_ALPHA
from burnaby.core.sample import Sample
from burnaby.core.scatter import rescaled
from burnaby.core.tolerances import TINY
from burnaby.errors import NotTestableError

WORST_AXIS = 10.0  # degrees of standard error, past which the data do not define a growth axis
LEAST_SIZE = 0.01  # the share of isometric size that must be left for it to stand for growth
LEAST_PIVOT = 1e-6  # the share of a regressor that the others must leave, for it to be distinct
SAME_MAXIMUM = 0.01  # relative gap in unique SDs: far above the error of convergence


def size_score(known: Floats, columns: Ints) -> Floats | None:
    """Coefficients of the mean of the columns, made free of the known directions."""
    ones = np.ones((1, len(columns)))
    left = project_off(ones, row_basis(known[:, columns]))[0]
    if left @ left < LEAST_SIZE * len(columns):
        return None
    score = np.zeros(known.shape[1])
    score[columns] = left / (left @ left)
    return score


def with_size(rows: Floats, score: Floats, centre: Floats) -> Floats:
    """The rows with two more columns: size, and its square."""
    size = (rows[:, : len(score)] - centre[: len(score)]) @ score
    return np.column_stack([rows, size, size**2])


def _under(model: Hypothesis, axis: Axis, start: Floats | None = None) -> Hypothesis:
    within, count = model.sample.moments.within, model.nuisance.growth.count
    nuisance = model.nuisance.with_growth(within, model.columns, axis, count, start)
    return replace(model, nuisance=nuisance)


def axis_error(model: Hypothesis, axis: Axis | None) -> float:
    """The standard error of the growth axis, in degrees.

    A factor model can seize on one column and look sure of it, so the standardised axis stands in.
    """
    judge = _under(model, "standardised") if axis in (None, "factor") else model
    return judge.nuisance.growth.error(model.sample.moments.dof)


def growth_definitions(model: Hypothesis, axis: Axis | None) -> dict[str, Hypothesis]:
    """`model`, then the other axes that the data define, unless one `axis` was asked for."""
    if (error := axis_error(model, axis)) > WORST_AXIS:
        raise NotTestableError(
            f"The data do not define the growth axis: its standard error is {error:.0f}°, and "
            f"tests need {WORST_AXIS:.0f}° or less.",
            "Ignore size, or a covariate that measures size, instead.",
        )
    if axis is not None:
        return {axis: model}
    models: dict[str, Hypothesis] = {AXES[0]: model}
    for name in AXES[1:]:
        if axis_error(other := _under(model, name), name) <= WORST_AXIS:
            models[name] = other
    if rival := _rival_factor(model, models["standardised"]):
        models["rival factor"] = rival
    return models


def _rival_factor(model: Hypothesis, standardised: Hypothesis) -> Hypothesis | None:
    """A second maximum of the factor model's likelihood, if there is one.

    Where two sets of columns, such as lengths and breadths, compete to be growth, a sample may
    side with either. The search starts beyond the standardised axis, on its other side.
    """
    within, columns = model.sample.moments.within, model.columns
    if within.rooted or not model.nuisance.growth.is_free.any():
        return None
    squares, scale = within.diagonal()[columns], model.nuisance.growth.scale[columns]
    explained = squared_norms(standardised.nuisance.growth.directions.T)[columns]
    middle = np.maximum(1 - explained / squares, LEAST_UNIQUE_SHARE)
    rival = _under(model, "factor", np.minimum(middle**3 / (scale**2 / squares) ** 2, 1))
    is_same = np.allclose(rival.nuisance.growth.scale[columns], scale, rtol=SAME_MAXIMUM, atol=0)
    return None if is_same else rival


def size_definitions(model: Hypothesis, sized: Sample, score: Floats) -> dict[str, Hypothesis]:
    """Analysis of covariance on size, given the sample `with_size`.

    Where growth is seen to curve, or cannot be seen not to, the square of size is held constant
    too, both in that analysis and beside the factor axis.
    """
    flat = replace(model.nuisance, growth=GrowthAxes.none(model.p))
    on_size = replace(model, nuisance=replace(flat, known=np.vstack([flat.known, score])))
    size, square = np.eye(2)
    curved = _holding(on_size, sized, [size, square])
    if curved and curved.is_singular:
        models: dict[str, Hypothesis | None] = {"size": curved}
    elif curved and _curvature_p(curved) <= SLOPE_ALPHA:
        models = {"size": curved, "curved factor": _holding(model, sized, [square])}
    else:
        models = {"size": _holding(on_size, sized, [size])}
    return {name: each for name, each in models.items() if each and each.n2 > 0}


def _holding(model: Hypothesis, sized: Sample, held: list[Floats]) -> Hypothesis | None:
    """The model with some of the last two columns held constant. None if they are covariates."""
    nuisance, p, count = model.nuisance, model.p, len(held)
    cross = sized.moments.within.rows(slice(p, None))
    c, width = nuisance.regressors.shape
    regressors = np.zeros((count + c, width + 2))
    regressors[:count, width:], regressors[count:, :width] = held, nuisance.regressors
    gram = regressors @ cross[:, p:] @ regressors.T
    scale = np.sqrt(np.maximum(gram.diagonal(), TINY))
    if np.linalg.eigvalsh(rescaled(gram, scale))[0] < LEAST_PIVOT:
        return None
    # Each regressor is freed of those before it, and then the held ones go last.
    freed = np.asarray(np.linalg.solve(np.linalg.cholesky(gram), regressors), float)
    regressors = np.roll(freed, -count, axis=0)
    nuisance = replace(nuisance, regressors=regressors, all_slopes=regressors @ cross[:, :p])
    return Hypothesis(sized, nuisance, model.columns)


def _curvature_p(curved: Hypothesis) -> float:
    slope = curved.nuisance.all_slopes[-1:] @ curved.whitener
    return float(curved.roots(slope).p_values("rao")[0])
