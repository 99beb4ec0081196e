"""A case report's call and methods, in plain words."""

from collections.abc import Iterator

import numpy as np

from burnaby import __version__
from burnaby.core.tolerances import ROUNDING
from burnaby.errors import counted, listing
from burnaby.model.cases import Case, Casebook
from burnaby.model.parameters import KNOWN
from burnaby.model.predictor import Predictor
from burnaby.report import landmarks
from burnaby.report.formats import joined, p_value, percent
from burnaby.report.tables import rough_percent

MOST_NAMED = 12
WEAK = 0.8  # a posterior under which one call in five is wrong


def headline(case: Case) -> str:
    if case.groups is None:
        return "Too little was measured to classify it."
    if case.result["atypical"]:
        return "It fits none of the groups considered."
    if case.result["indeterminate"]:
        return "Indeterminate: no group is likely enough to call."
    if case.groups["posterior"].iloc[0] < WEAK:
        return f"Assigned to {case.group}, with much doubt."
    return f"Assigned to {case.group}."


def call(book: Casebook, case: Case) -> Iterator[str]:
    if case.groups is None:
        if len(case.missing) == len(book.model.used):
            if book.model.transform.alignment:
                yield "It cannot be aligned: it has too few landmarks, or is a mirror image."
            else:
                yield "It has none of the measurements that the model uses."
        else:
            yield "What it has shows nothing but the variation that the model ignores."
        return
    (chance, typicality, *_), others = case.groups.iloc[0], case.groups["posterior"].iloc[1:]
    by_cost = book.decision.costs is not None and not case.result["indeterminate"]
    why = "the call of least expected cost" if by_cost else "the likeliest"
    text = f"If it belongs to one of the {len(case.groups)} groups considered, {case.group} is "
    text += f"{why}, with a probability of {_chance(chance)}"
    if len(others):
        text += f", against {_chance(others.iloc[0])} for {others.index[0]}"
    yield f"{text}."
    if case.result["indeterminate"]:
        least = f"{100 * (book.decision.min_posterior or 0):g}%"
        if book.decision.costs is None:
            yield f"A call needs {least}."
        else:
            yield f"The call of least expected cost falls short of the {least} that a call needs."
    if case.result["atypical"]:
        yield (
            f"But its typicality is below {book.atypical:g} in every one, so do not rely on that: "
            "it may come from another group, or a measurement may be wrong."
        )
        if case.elsewhere is not None:
            yield f"It does fit {case.elsewhere}, which was not a candidate."
    elif np.isnan(typicality):
        yield "This model cannot judge whether it is typical of that group."
    elif typicality < book.atypical:
        yield f"But it is atypical of that group (typicality {p_value(typicality)})."
    else:
        share = _about(typicality)
        yield f"It fits {case.group}: {share} of that group lie at least as far from its mean."


def uncertain(posterior: float) -> float:
    """A posterior is never certain, whatever it rounds to."""
    return float(np.clip(posterior, ROUNDING, 1 - ROUNDING))


def _chance(posterior: float) -> str:
    return percent(uncertain(posterior)).replace("<", "under").replace(">", "over")


def _about(share: float) -> str:
    if share < 0.01:
        return "under 1%"
    return "over 99%" if (text := rough_percent(share)).startswith(">") else f"about {text}"


def _noun(model: Predictor) -> str:
    return "landmark" if model.transform.alignment else "measurement"


def evidence(book: Casebook, case: Case) -> Iterator[str]:
    model, noun = book.model, _noun(book.model)
    used, missing = (landmarks.distinct(model, each) for each in (model.used, case.missing))
    lacked = set(missing)
    has = [name for name in used if name not in lacked]
    if not missing:
        yield f"It has every {noun} that the model uses."
    elif has:
        verb, names = ("lacks", missing) if len(missing) < len(has) else ("has only", has)
        yield f"Of the model's {counted(len(used), noun)}, it {verb} {listing(names, MOST_NAMED)}."
    if case.groups is None or case.margin is None:
        return
    yield (
        f"With those {noun}s, the likeliest group should be right for "
        f"{_about(case.result['expected_accuracy'])} of new specimens from these groups, give or "
        f"take {counted(round(100 * case.margin), 'percentage point')}. Always naming one group "
        f"would score {case.groups['prior'].max():.0%}."
    )
    if isinstance(wanted := case.result["measure_next"], str):
        (wanted,) = landmarks.spoken(model, [wanted])
        yield f"If it can be taken, {wanted} is the measurement most likely to settle the case."


def unusual(model: Predictor, case: Case) -> str:
    assert case.measurements is not None
    if names := landmarks.distinct(model, case.measurements.index[case.measurements["unusual"]]):
        return f"Unusual for {case.group}, and worth checking: {listing(names, MOST_NAMED)}."
    return f"No single {_noun(model)} is unusual for {case.group}."


def methods(book: Casebook) -> Iterator[str]:
    model, decision, rule = book.model, book.decision, book.model.rule
    logs = "the logarithms of " if model.log else ""
    reference = f"{counted(model.counts.sum(), 'reference specimen')} in"
    yield (
        f"Classified with burnaby {__version__} by {rule.kind} discriminant analysis of {logs}"
        f"the {_noun(model)}s present, from "
        f"{reference if has_counts(book) else 'known parameters of'}"
        f" {len(model.labels)} groups. No value was imputed."
    )
    if alignment := model.transform.alignment:
        yield from landmarks.methods(alignment)
    if count := model.n_ignored:
        yield (
            f"The rule ignores {counted(count, 'direction')} of variation, such as size or growth "
            "(Burnaby 1966; Rao 1966)."
        )
    steps = {
        "each group's covariance was mixed with the pooled one": rule.kind == "blended",
        "the correlations were shrunk towards zero": bool(rule.shrinkage),
        "the posteriors were calibrated by cross-validation": rule.power != 1,
    }
    if done := joined([text for text, is_done in steps.items() if is_done]):
        yield f"{done[0].upper()}{done[1:]}."
    if not decision.candidates.all():
        yield f"Only {listing(model.labels[decision.candidates], 40)} were considered."
    if decision.costs is not None:
        yield "Calls minimise the expected cost, for the costs given."
    if decision.min_posterior:
        yield f"A call needs a posterior of {decision.min_posterior:g}."
    yield (
        "The posterior assumes that the specimen belongs to one of these groups, with the priors "
        "shown. Typicality is the chance that a true member lies at least as far from the group; "
        "distance is Mahalanobis' D. The accuracy is that of leave-one-out cross-validation, "
        "simulated from the reference's means and covariances. All assume normal groups that the "
        "reference represents."
    )


def has_counts(book: Casebook) -> bool:
    """Not so for a model of known parameters."""
    return bool(book.model.counts.max() < KNOWN)


def totals(book: Casebook) -> str:
    counts = "".join(f", {count:,} {name}" for name, count in book.doubts.items() if count)
    return f"{counted(book.n, 'specimen')}{counts}."
