"""The findings in plain words, for the terminal and the page alike."""

import numpy as np

from burnaby.errors import Option, counted, listing
from burnaby.inference.findings import Findings
from burnaby.inference.normality import LEVEL
from burnaby.inference.permutation import PermutationTest
from burnaby.inference.spectra import channels_of
from burnaby.report import characters, effects, landmarks
from burnaby.report.channels import extent
from burnaby.report.formats import degrees, joined, p_statement, percent
from burnaby.spec.ignore import Allometry, Directions, Growth, Size, Slope, Term

_TESTS = {
    "bootstrap": "bootstrap",
    "calibrated": "simulation (the calibrated test)",
    "rao": "Rao's F",
    "bartlett": "Bartlett's chi-square",
    "hwang": "Hwang's chi-square",
}


def name_of(term: Term) -> str:
    if isinstance(term, Slope):
        return "growth" if isinstance(term, Allometry) else str(term.name)
    return {Size: "size", Growth: "growth", Directions: "the given directions"}[type(term)]


def nuisance_names(found: Findings) -> str:
    return joined([name_of(term) for term in found.fit.spec.ignore])


def answer(found: Findings) -> list[str]:
    """Whether the groups differ, in how many dimensions, and how well they are told apart."""
    if not found.diagnostic_characters:
        texts = [_difference(found), *_about_growth(found), *_in_what(found)]
        return [" ".join(texts), _identification(found)]
    rest = _difference(found)
    if found.tests.p_value is not None and not found.tests.differ:
        rest = f"They show no further difference, at the {found.tests.alpha * 100:g}% level."
    texts = [_diagnostic(found), "The rest of this is about the other measurements.", rest]
    return [" ".join([*texts, *_in_what(found)]), _identification(found)]


def _in_what(found: Findings) -> list[str]:
    return [*effects.sentences(found), *characters.sentences(found)]


def _diagnostic(found: Findings) -> str:
    (name, values), *others = found.diagnostic_characters.items()
    states = listing((f"{value:g} in {listing(labels, 4)}" for value, labels in values.items()), 6)
    whom = "the groups" if len(values) == len(found.model.labels) else "some of the groups"
    text = f"{name} alone separates {whom} ({states}), unless it is only a code for them."
    return f"{text} So does {listing(name for name, _ in others)}." if others else text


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
    return f"{p}, from up to {test.permutations:,} permutations"


def units(found: Findings) -> str:
    unit = found.provenance.unit
    text = f"{found.tests.replicates.sum():,.0f} means, one per {unit} and group"
    return f"{text}, with {unit} as a block" if found.tests.is_blocked else text


def tests(found: Findings) -> list[str]:
    """Which test ran, and why."""
    tested, sentences = found.tests, []
    if tests := found.dimensionality:
        sentences.append(f"Wilks' lambda by {_TESTS[tests.method]}, {tests.reason}.")
    if tested.units:
        sentences.append(f"The tests use {units(found)}.")
    if tests and found.ignored.is_estimated:
        sentences.append("It allows for the error in estimating what is ignored.")
    if tested.definitions is not None:
        count = tested.definitions.shape[1]
        sentences.append(f"Each p is the largest under {count} definitions of growth.")
    if tested.is_combined:
        sentences.append(
            "As specimens are few, the p for 0 dimensions combines this test with a permutation "
            "test."
        )
    elif (permuted := tested.permutation) and not tests:
        sentences.append(
            f"A permutation test of whether the groups differ ({_permuted(permuted)})."
        )
    elif permuted and (permuted.p_value <= tested.alpha) == tested.differ:
        sentences.append(f"The permutation test agrees ({_permuted(permuted)}).")
    elif permuted:
        sentences.append(
            f"The permutation test that was asked for disagrees ({_permuted(permuted)}). It does "
            "not decide, as it assumes equal spreads."
        )
    return sentences


def _identification(found: Findings) -> str:
    sentences, levels = [_accuracy(found)], found.by_level
    if levels is not None and np.isfinite(levels["ignoring"].iloc[-1]):
        name, (_, ignoring, plain) = levels.index.name, levels.iloc[-1]
        sentences.append(
            f"For a new {name}, expect {percent(ignoring)} ({percent(plain)} with nothing ignored)."
        )
    if (accuracy := found.better_blend) is not None:
        sentences.append(
            f"The groups' spreads differ, and {found.wording(Option('rule', 'auto'))} gets about "
            f"{accuracy:.0%} where this linear rule gets {percent(found.validation.accuracy)}."
        )
    return " ".join(sentences)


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
    model, n, n_read = found.model, found.model.counts.sum(), found.provenance.n_read
    sizes = (
        f"{label} ({size:,.0f})" for label, size in zip(model.labels, model.counts, strict=True)
    )
    used = [model.columns[j] for j in found.fit.columns]
    logs = ", as natural logs" if model.log else ""
    if alignment := model.transform.alignment:
        measured = landmarks.extent(model, alignment)
    elif channels := channels_of(model):
        measured = f"{extent(channels, used)}{logs}"
    else:
        measured = f"{counted(len(used), 'measurement')}{logs}: {listing(used, 120)}"
    return (
        f"{counted(n, 'specimen')}{f' of {n_read:,} rows' if n < n_read else ''}, "
        f"by {found.provenance.group}: {listing(sizes, 12)}. {measured}.{gaps(found)}"
    )


def gaps(found: Findings) -> str:
    if (counts := found.measured) is None:
        return ""
    return (
        f" {percent(1 - counts.to_numpy().mean(axis=0).sum() / found.model.counts.sum())} of the "
        "values are missing, and every specimen counts for what it has. That assumes that a value "
        "is not missing because it is unusually large or small for the rest of its specimen."
    )


def unused(found: Findings) -> str:
    """The columns that were passed over, and why."""
    reasons = [
        f"As {why}: {listing(landmarks.distinct(found.model, names), 30)}."
        for why, names in found.provenance.unused.items()
    ]
    if reasons and not found.shapes:
        reasons.append(f"{found.wording(Option('columns'))} overrides this.")
    return " ".join(reasons)


def powers_of_length(found: Findings) -> str:
    return listing((f"{name} {power:g}" for name, power in found.ignored.powers.items()), 20)


def removed(found: Findings) -> list[str]:
    """What was ignored, and what is left."""
    ignored, spec, sentences = found.ignored, found.fit.spec, []
    if known := [name_of(term) for term in spec.ignore if isinstance(term, Size | Directions)]:
        share = percent(found.shapes.given_share if found.shapes else ignored.known_share)
        sentences.append(f"{joined(known).capitalize()}: {share} of the variance within groups.")
    if powers := powers_of_length(found):
        option = found.wording(Option("powers"))
        sentences.append(
            f"Powers of length: {powers} (an area has 2, and a mass 3); {option} changes them."
        )
    if slopes := [name_of(term) for term in spec.terms(Slope)]:
        effect = f"The effect of {joined(slopes)} within groups"
        sentences.append(f"{effect}: {_slopes_removed(found)}.")
    if ignored.n_growth:
        sentences.append(
            f"Growth ({counted(ignored.n_growth, 'axis', 'axes')}): "
            f"{percent(ignored.growth_share)} of the variance within groups; its direction has a "
            f"standard error of {ignored.growth_error:.1f}°."
        )
    if angle := degrees(ignored.widest_growth_angle):
        sentences.append(f"Each group's own growth is within {angle} of it.")
    if spec.select_most:
        return sentences or ["Nothing."]
    nothing = "Nothing about shape, which has" if found.shapes else "Nothing. The data have"
    left = counted(found.model.rule.space.rank, "dimension")
    return [*sentences, f"That leaves {left}."] if sentences else [f"{nothing} {left}."]


def _slopes_removed(found: Findings) -> str:
    n, possible = found.ignored.n_slopes, found.ignored.n_regressors
    text = f"{n} of {counted(possible, 'direction')} removed"
    if found.fit.search.slopes:
        text += ", the number that best identifies specimens from a level that is held out"
    elif not n:
        text += ", as the data show no clear effect"
    if n == possible:
        return text
    return f"{text}. {'The rest' if n else 'It'} is held constant when the groups are compared"


def shrinkage(found: Findings) -> str:
    rule = found.model.rule
    return (
        f"{'up to ' if rule.is_quadratic and rule.requested == 'auto' else ''}{rule.shrinkage:.2g}"
    )


def rule(found: Findings) -> str:
    model, spec, priors = found.model, found.fit.spec, str(found.fit.spec.priors)
    if not isinstance(spec.priors, str):
        pairs = zip(model.labels, model.priors, strict=True)
        priors = f"given ({listing(f'{label} {prior:.3g}' for label, prior in pairs)})"
    kind, search = model.rule.kind.capitalize(), found.fit.search
    if model.rule.kind == "blended":
        kind = f"A blend, {model.rule.blend:.0%} of the way from linear to quadratic"
    if search.blend:
        kind += " (chosen by cross-validation)"
    text = f"{kind}, with {priors} priors; cross-validation is {found.validation.method}."
    if spec.select_most:
        text += f" Forward selection, repeated in every fold, chose {listing(model.used, 40)}; "
        text += "the tests use every measurement."
    if model.rule.shrinkage:
        why = ", as specimens are few for the measurements" if search.shrinkage else ""
        text += f" Correlations are shrunk towards zero by {shrinkage(found)}, on a scale from 0 "
        text += f"to 1{why}; this does not affect the tests."
    if model.rule.power != 1:
        text += f" Posteriors are calibrated: made {'less' if model.rule.power < 1 else 'more'} "
        text += "sure, to match how often the rule is right on held-out specimens."
    return text


def normality(found: Findings) -> str:
    test = found.normality
    assert test is not None
    if test.p > LEVEL:
        return f"There is no evidence that the groups are not normal ({p_statement(test.p)})."
    text = f"The groups are not normal ({p_statement(test.p)}), so take the posteriors and "
    text += "typicalities as rough."
    logs = found.wording(Option("log", True))
    return f"{text} Their logs are nearer to normal: try {logs}." if test.logs_help else text
