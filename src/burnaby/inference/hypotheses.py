"""The hypotheses that a fit's nuisance gives on a sample: one for each definition of growth."""

from dataclasses import replace
from functools import partial

import numpy as np

from burnaby.core.arrays import widest_angle
from burnaby.core.definitions import growth_definitions, size_definitions, size_score, with_size
from burnaby.core.fit import Fit, varying
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.nuisance import Nuisance, estimate_nuisance
from burnaby.core.sample import Sample
from burnaby.errors import InputError, NotTestableError
from burnaby.inference.samples import Source

WIDEST_ANGLE = 20.0  # degrees between the growth of the rows and that of the units

# By the definition's name. The first is the rule's own, and without growth it is the only one.
Hypotheses = dict[str, Hypothesis]


def hypotheses(fit: Fit, source: Source) -> Hypotheses:
    """Raises NotTestableError where no test is valid."""
    sample, plan = source(None), fit.recipe.plan
    if sample.moments is fit.moments:
        model = Hypothesis(sample, fit.nuisance, fit.columns)
    else:
        model = _among_units(fit, sample)
    if not plan.growth_axes:
        return {"": model}
    models = growth_definitions(model, plan.growth_axis)
    score = size_score(plan.known, model.columns)
    if plan.growth_axis is None and plan.growth_axes == 1 and score is not None:
        sized = source(partial(with_size, score=score, centre=fit.moments.centre))
        models |= size_definitions(model, sized, score)
    return models


def _among_units(whole: Fit, sample: Sample) -> Hypothesis:
    """With the nuisance estimated again, in as many directions as among the rows."""
    plan = replace(whole.recipe.plan, slope_axes=whole.nuisance.n_slopes, test_slopes=False)
    try:
        columns, covariates = varying(sample.moments, whole.recipe)
        columns = np.intersect1d(columns, whole.columns)
        nuisance = estimate_nuisance(sample.moments, plan, columns, covariates)
        model = Hypothesis(sample, nuisance, columns)
        if _is_alike(nuisance, whole.nuisance) and model.space.rank > model.offset:
            return model
    except InputError:
        pass
    raise NotTestableError(
        "The tests compare the units' means, and those vary too little along the nuisance to "
        "estimate it again. For the tests, ignore size or known directions, or nothing."
    )


def _is_alike(found: Nuisance, whole: Nuisance) -> bool:
    if found.n_slopes != whole.n_slopes:
        return False
    growth = [each.growth.directions / whole.growth.scale for each in (found, whole)]
    return not whole.growth.count or widest_angle(*growth) < WIDEST_ANGLE
