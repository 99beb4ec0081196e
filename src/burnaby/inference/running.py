"""The order in which the tests are tried, and what stands in for one that cannot run."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from burnaby.core.effects import Effect
from burnaby.core.hypothesis import SingularError
from burnaby.data.crossing import Crossing
from burnaby.data.dataset import Dataset
from burnaby.errors import InputError, NotTestableError, Option
from burnaby.inference.dimensionality import Dimensionality, sequential_tests
from burnaby.inference.hypotheses import of_effect, of_specimens, of_units, primary, size_columns
from burnaby.inference.incomplete import Fillings
from burnaby.inference.permutation import PermutationTest, permute
from burnaby.inference.resampling import draws_for
from burnaby.inference.samples import UnitMeans, specimens
from burnaby.inference.testing import MOST_PERMUTED, Tests
from burnaby.model.fitting import Fit
from burnaby.spec.checks import Seed
from burnaby.spec.ignore import Growth, Size


def run_tests(
    fit: Fit,
    dataset: Dataset,
    method: str,
    alpha: float,
    permutations: int | None,
    rng: Seed,
    crossing: Crossing | None = None,
) -> Tests:
    if permutations is not None and not dataset.is_whole and dataset.rows.units is None:
        raise InputError(
            "The table is too large to permute.", "Leave out ", Option("permutations"), "."
        )
    tests = _decided(prepared(Tests(fit, alpha, method), dataset), permutations, rng)
    if crossing:
        effects = {name: tested_effect(tests, each, rng) for name, each in crossing.effects.items()}
        tests = replace(tests, effects=effects)
    if tests.fillings and dataset.reread:  # a result does not keep its file
        tests = replace(
            tests,
            streamed_pairs=tests.pairwise,
            streamed_characters=tests.characters,
            fillings=None,
            permutation=tests.permutation and tests.permutation.finished(),
        )
    if not (tests.differ and fit.spec.terms(Size)) or fit.spec.growth:
        return tests
    # Would growth, in the place of size, account for the difference?
    others = [term for term in fit.spec.ignore if not isinstance(term, Size)]
    if (growing := fit.ignoring(*others, Growth())) is None:
        return tests
    check = _decided(prepared(Tests(growing, alpha, method), dataset), None, rng, most=1)
    return replace(tests, growth_p=check.p_value)


def prepared(tests: Tests, dataset: Dataset) -> Tests:
    """With the hypotheses to test, or the reason why there are none."""
    fit, g = tests.fit, len(tests.labels)
    try:
        if gaps := fit.summary.gaps:
            if dataset.rows.units is not None:
                tests = replace(tests, units=UnitMeans.of(dataset.filled(gaps.em.normals), None))
            tests = replace(tests, fillings=(fillings := Fillings(fit, dataset)))
            models = fillings.of_dimensions(0)
            tests = replace(tests, sample=primary(models).sample)
        elif dataset.rows.units is None:
            tests = replace(tests, sample=specimens(dataset, None, copies_rows=False))
            models = of_specimens(fit, dataset)
        else:
            tests = replace(tests, units=(units := UnitMeans.of(dataset, size_columns(fit))))
            tests = replace(tests, sample=units.sample(fit, np.arange(g), len(fit.moments.centre)))
            models = of_units(fit, units, np.arange(g))
    except NotTestableError as error:
        return replace(tests, withheld=str(error))
    return replace(tests, models=models)


def tested_effect(tests: Tests, effect: Effect, rng: Seed) -> Tests:
    """The same steps as for the headline. What comes back holds only their results."""
    blank = Tests(tests.fit, tests.alpha, tests.method)
    if not (tests.models and effect.df):
        return blank
    fillings = tests.fillings and Fillings(tests.fit, tests.fillings.dataset, effect)
    try:
        models = fillings.of_dimensions(0) if fillings else of_effect(tests.models, effect)
    except NotTestableError as error:
        return replace(blank, withheld=str(error))
    found = _decided(replace(blank, models=models, fillings=fillings), None, rng)
    permutation = found.permutation and found.permutation.finished(with_pairs=False)
    return replace(found, models=None, fillings=None, permutation=permutation)


def _decided(tests: Tests, permutations: int | None, rng: Seed, most: int | None = None) -> Tests:
    """A permutation test runs if it is asked for, or if no other test has much power."""
    models, fillings, g, alpha = tests.models, tests.fillings, len(tests.labels), tests.alpha
    if models is None:
        return tests
    try:
        refill = fillings.of_dimensions if fillings else None
        dimensions = sequential_tests(models, tests.method, alpha, rng, most, refill)
        tests = replace(tests, dimensionality=dimensions)
        is_needed = tests.method == "auto" and tests.is_weak
    except SingularError as error:
        tests, is_needed = replace(tests, withheld=str(error)), True
    except NotTestableError as error:
        return replace(tests, withheld=str(error))
    if is_needed and permutations is None:  # with room for Holm's adjustment
        pairs = g * (g - 1) if g <= MOST_PERMUTED else 0
        permutations = max(draws_for(alpha), round(pairs / alpha) - 1)
    if permutations is not None and primary(models).sample.rows is not None:
        with suppress(NotTestableError):  # `withheld` has the reason already
            tests = replace(
                tests, permutation=permute(models, tests.labels, permutations, rng, fillings)
            )
    if is_needed and tests.dimensionality and tests.permutation:
        combined = _combined(tests.dimensionality, tests.permutation)
        return replace(tests, dimensionality=combined, is_combined=True)
    return tests


def _combined(dimensions: Dimensionality, permutation: PermutationTest) -> Dimensionality:
    """Each test finds differences that the other misses, so each gets half of the level."""
    p_values, floors = dimensions.p_values.copy(), dimensions.floors.copy()
    if permutation.p_value < p_values[0]:
        p_values[0], floors[0] = permutation.p_value, permutation.floor
    p_values[0], floors[0] = min(2 * p_values[0], 1), 2 * floors[0]
    return replace(dimensions, p_values=p_values, floors=floors)
