"""The hypotheses that a fit's nuisance gives on a sample: one for each definition of growth."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from burnaby.core.arrays import Floats, Ints, widest_angle
from burnaby.core.definitions import growth_definitions, size_definitions, size_score, with_size
from burnaby.core.effects import Effect
from burnaby.core.hypothesis import Hypothesis
from burnaby.core.sample import Sample
from burnaby.data.dataset import Dataset
from burnaby.errors import InputError, NotTestableError
from burnaby.inference.samples import Extend, UnitMeans, specimens
from burnaby.model.fitting import Fit

WIDEST_ANGLE = 20.0  # degrees between the growth of the rows and that of the units

# By the definition's name. The first is the rule's own, and without growth it is the only one.
Hypotheses = dict[str, Hypothesis]


def primary(models: Hypotheses) -> Hypothesis:
    """The one under the rule's own definition of growth."""
    return next(iter(models.values()))


def of_fit(fit: Fit) -> Hypothesis:
    """On the fit's moments alone, under the rule's own definition of growth."""
    return Hypothesis(Sample(fit.moments), fit.nuisance, fit.columns)


def size_score_of(fit: Fit) -> Floats | None:
    """None unless the size definition of growth applies."""
    if (growth := fit.spec.growth) is None or growth.axis or growth.n_axes > 1:
        return None
    return size_score(fit.nuisance.known, fit.columns)


def size_columns(fit: Fit) -> Extend | None:
    score = size_score_of(fit)
    return None if score is None else partial(with_size, score=score, centre=fit.moments.centre)


def of_effect(models: Hypotheses, effect: Effect | None) -> Hypotheses:
    """The same, to test one effect of two crossed factors."""
    return {k: replace(m, sample=replace(m.sample, effect=effect)) for k, m in models.items()}


def of_rows(fit: Fit, dataset: Dataset) -> Hypotheses:
    """Of the specimens, or of the means of their units if they have any."""
    if dataset.rows.units is None:
        return of_specimens(fit, dataset)
    return of_units(fit, UnitMeans.of(dataset, size_columns(fit)), np.arange(len(fit.priors)))


def of_specimens(fit: Fit, dataset: Dataset, copies_rows: bool = True) -> Hypotheses:
    """Raises NotTestableError where no test is valid."""
    model = Hypothesis(specimens(dataset, None, copies_rows), fit.nuisance, fit.columns)
    extend = size_columns(fit)
    return _definitions(fit, model, specimens(dataset, extend, copies_rows) if extend else None)


def of_units(fit: Fit, units: UnitMeans, groups: Ints) -> Hypotheses:
    """With the nuisance estimated again, in as many directions as among the rows."""
    whole, width, model = fit.nuisance, len(fit.moments.centre), None
    sample = units.sample(fit, groups, width)
    with suppress(InputError):
        columns, covariates = replace(fit.summary, moments=sample.moments).varying(
            fit.spec.transform
        )
        columns = np.intersect1d(columns, fit.columns)
        found = fit.nuisance_of(sample.moments, columns, covariates)
        axes = [each.growth.directions / whole.growth.scale for each in (found, whole)]
        is_alike = not whole.growth.count or widest_angle(*axes) < WIDEST_ANGLE
        candidate = Hypothesis(sample, found, columns)
        if is_alike and candidate.space.rank > found.n_slopes == whole.n_slopes:
            model = candidate
    if model is None:
        raise NotTestableError(
            "The tests compare the units' means, and those vary too little along the nuisance to "
            "estimate it again.",
            "For the tests, ignore size or known directions, or nothing.",
        )
    sized = units.sample(fit, groups, units.means.shape[1]) if size_columns(fit) else None
    return _definitions(fit, model, sized)


def _definitions(fit: Fit, model: Hypothesis, sized: Sample | None) -> Hypotheses:
    if (growth := fit.spec.growth) is None:
        return {"": model}
    models, score = growth_definitions(model, growth.axis), size_score_of(fit)
    if sized is None or score is None:
        return models
    return models | size_definitions(model, sized, score)
