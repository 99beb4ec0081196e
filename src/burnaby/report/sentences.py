"""The findings in plain words, for the terminal and the page alike."""

import numpy as np

from burnaby.errors import listing
from burnaby.inference import ignored
from burnaby.inference.findings import Findings
from burnaby.inference.permutation import PermutationTest
from burnaby.model.ignore import Directions, Growth, Size, Slope, Term
from burnaby.report.formats import counted, joined, p_statement, percent


def _name(term: Term) -> str:
    if isinstance(term, Slope):
        return str(term.name)
    return {Size: "size", Growth: "growth", Directions: "the given directions"}[type(term)]


def nuisance_names(found: Findings) -> str:
    return joined([_name(term) for term in found.training.settings.terms])


def answer(found: Findings) -> list[str]:
    """Whether the groups differ, in how many dimensions, and how well they are told apart."""
    return [" ".join([_difference(found), *_about_growth(found)]), _accuracy(found)]


def _difference(found: Findings) -> str:
    groups, tests = f"{len(found.model.labels)} groups", found.dimensionality
    apart = f" apart from {names}" if (names := nuisance_names(found)) else ""
    level = f"at the {found.tests.alpha * 100:g}% level"
    if tests is None and (permuted := found.tests.permutation):
        verdict = "The" if found.tests.differ else f"There is no evidence, {level}, that the"
        return f"{verdict} {groups} differ{apart} ({_permuted(permuted)}). {found.withheld}"
    if tests is None:
        return f"Whether the {groups} differ{apart} was not tested. {found.withheld}"
    if not tests.n_dimensions:
        return f"There is no evidence, {level}, that the {groups} differ{apart}."
    return (
        f"The {groups} differ{apart}, in {counted(tests.n_dimensions, 'dimension')} "
        f"of a possible {len(tests.p_values)} ({level})."
    )


def _about_growth(found: Findings) -> list[str]:
    tests = found.tests
    if tests.growth_p is not None and tests.growth_p > tests.alpha:
        return [
            "But the difference in shape is no more than growth predicts from their difference in "
            f"size ({p_statement(tests.growth_p)} with growth ignored)."
        ]
    if not (finders := tests.dissenting_definitions):
        return []
    what = "A further difference" if tests.differ else "Any difference"
    return [
        f"{what} depends on how growth is measured: only the {joined(finders)} "
        f"{'definition finds' if len(finders) == 1 else 'definitions find'} one."
    ]


def _permuted(test: PermutationTest) -> str:
    p = p_statement(test.p_value, test.floor)
    return f"{p}, from up to {test.n_permutations:,} permutations"


def units(found: Findings) -> str:
    text = f"The tests use {found.tests.n_units:,} means, one per {found.collection.unit} and group"
    return text + (f", with {found.collection.unit} as a block." if found.tests.is_blocked else ".")


def tests(found: Findings) -> list[str]:
    """Which test ran, and why."""
    tested, sentences = found.tests, []
    if tests := found.dimensionality:
        sentences.append(f"{tests.method.capitalize()}, {tests.reason}.")
    if tested.n_units:
        sentences.append(units(found))
    if tests and len(found.training.fit.nuisance.estimated):
        sentences.append("It allows for the error in the estimated nuisance.")
    if tested.definitions is not None:
        count = tested.definitions.shape[1]
        sentences.append(f"Each p is the largest under {count} definitions of growth.")
    if tested.is_combined:
        sentences.append("As specimens are few, the first p combines it with a permutation test.")
    elif (permuted := tested.permutation) and not tests:
        sentences.append(f"For no difference at all, {_permuted(permuted)}.")
    elif permuted and (permuted.p_value <= tested.alpha) == tested.differ:
        sentences.append(f"The permutation test agrees ({_permuted(permuted)}).")
    elif permuted:
        sentences.append(
            f"The permutation test that was asked for disagrees ({_permuted(permuted)}). It does "
            "not decide, as it assumes equal spreads."
        )
    return sentences


def _accuracy(found: Findings) -> str:
    checked = found.validation
    if checked.rates["n"].iloc[:-1].gt(0).sum() < 2:
        return "The groups are too small to cross-validate the identification of specimens."
    low, high = checked.rates[["low", "high"]].to_numpy()[-1]
    is_plain = np.isclose(checked.accuracy, 1 - checked.n_errors / checked.n_assessed)
    weighted = "" if is_plain else ", with the groups weighted by their priors"
    return (
        f"In cross-validation, {percent(checked.accuracy)} of specimens go to the right group"
        f"{weighted} ({counted(checked.n_errors, 'error')} in {checked.n_assessed:,}; 95% interval "
        f"{percent(low)} to {percent(high)}); chance is {percent(checked.chance)}."
    )


def data(found: Findings) -> str:
    """What was read."""
    model, census = found.model, found.collection.census
    sizes = zip(model.labels, model.rule.moments.weights, strict=True)
    n = model.rule.moments.total
    used = [model.columns[j] for j in found.training.fit.columns]
    return (
        f"{counted(n, 'specimen')}{f' of {census.n_read:,} rows' if n < census.n_read else ''}, "
        f"by {found.collection.specimens.group}: "
        f"{listing((f'{label} ({size:,.0f})' for label, size in sizes), 12)}. "
        f"{counted(len(used), 'measurement')}{', as natural logs' if model.log else ''}: "
        f"{listing(used, 120)}."
    )


def powers_of_length(found: Findings) -> str:
    """Those that are not 1, where size is ignored."""
    fit, columns = found.training.fit, found.model.columns
    if not any(isinstance(term, Size) for term in found.training.settings.terms):
        return ""
    powers = fit.nuisance.known[0]
    return listing((f"{columns[j]} {powers[j]:g}" for j in fit.columns if powers[j] != 1), 20)


def removed(found: Findings) -> list[str]:
    """What was ignored, and what is left."""
    training, sentences = found.training, []
    nuisance = training.fit.nuisance
    if known := [_name(t) for t in training.settings.terms if isinstance(t, Size | Directions)]:
        share = percent(ignored.within_share(training, nuisance.known))
        sentences.append(f"{joined(known).capitalize()}: {share} of the variance within groups.")
    if powers := powers_of_length(found):
        sentences.append(f"Powers of length: {powers}; --power changes them.")
    if slopes := [_name(term) for term in training.settings.terms if isinstance(term, Slope)]:
        effect = f"The effect of {joined(slopes)} within groups"
        sentences.append(
            f"{effect}: {nuisance.n_slopes} of {counted(len(nuisance.regressors), 'direction')}."
            if nuisance.n_slopes
            else f"{effect} is not established, so no direction was removed for it."
        )
    if nuisance.growth.count:
        angles = ignored.growth_angles(training)
        sentences.append(
            f"Growth ({counted(nuisance.growth.count, 'axis', 'axes')}): "
            f"{percent(ignored.within_share(training, nuisance.growth.directions))} of the "
            "variance within groups, with a standard error of "
            f"{ignored.growth_error(training):.1f}°."
        )
        if not np.isnan(angles).all():
            sentences.append(f"Each group's own growth is within {np.nanmax(angles):.1f}° of it.")
    if training.settings.select:
        return sentences or ["Nothing."]
    left = counted(found.model.rule.space.rank, "dimension")
    return [*sentences, f"That leaves {left}."] if sentences else [f"Nothing; {left}."]


def rule(found: Findings) -> str:
    fitted, priors = found.model.rule, str(found.training.settings.priors)
    if not isinstance(found.training.settings.priors, str):
        pairs = zip(found.model.labels, found.model.priors, strict=True)
        priors = f"given ({listing(f'{label} {prior:.3g}' for label, prior in pairs)})"
    shrunk = (
        f" Covariance shrunk by {'up to ' * fitted.is_quadratic}{fitted.shrinkage:.2g}"
        + (", as specimens are few for the measurements" * (fitted.form.shrinkage == "auto"))
        + "; the tests do not use it."
    )
    selected = (
        f" Forward selection, repeated in every fold, chose {listing(found.model.used, 40)}; the "
        "tests use every measurement."
    ) * bool(found.training.settings.select)
    return (
        f"{'Quadratic' if fitted.is_quadratic else 'Linear'}, with {priors} priors; validated by "
        f"{found.validation.method}.{selected}{shrunk * bool(fitted.shrinkage)}"
    )
