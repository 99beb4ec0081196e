"""A key as lines to print, as tables, and as a sentence of methods."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from burnaby.errors import counted
from burnaby.inference.key import MOST_GROUPS_PAIRED
from burnaby.inference.key_parts import Couplet, Key, Line, Question, Score
from burnaby.report.equations import quotient
from burnaby.report.formats import joined, percent
from burnaby.report.table import Format, Table
from burnaby.report.terminal import paragraph

LANDMARKS = "d(1,2) is the distance between landmarks 1 and 2."


def _character(question: Question) -> str:
    if question.denominator is None:
        return question.numerator
    sign = " - " if question.is_difference else "/"
    return quotient(question.numerator, question.denominator, sign)


def _exact(value: float) -> str:
    """Every figure of a cut-off, and no more."""
    return "" if math.isnan(value) else np.format_float_positional(value, trim="-")


def _condition(question: Question, is_above: bool) -> str:
    if question.states:
        return f"{_character(question)} is {question.states[is_above]!r}"
    cutoff = _exact(question.cutoff)
    return f"{_character(question)} {f'above {cutoff}' if is_above else f'{cutoff} or below'}"


def _range(line: Line, ends: tuple[float, float]) -> str:
    """To three figures of the whole spread."""
    question = line.question
    if question.states:
        return " or ".join(dict.fromkeys(question.states[end > question.cutoff] for end in ends))
    spread = np.ptp([*line.range_below, *line.range_above])
    decimals = max(2 - math.floor(math.log10(spread)), 0)
    if all(end.is_integer() for end in (*line.range_below, *line.range_above)):
        decimals = 0
    texts = dict.fromkeys(f"{end:z.{decimals}f}" for end in ends)
    return (" to " if ends[0] < 0 else "-").join(texts)


def _named(labels: tuple[object, ...]) -> str:
    return " or ".join(map(str, labels))


def _share(value: float) -> str:
    if value >= 2:
        return "over 100 times" if value > 100 else f"{value:.0f} times"
    return "under 1% of" if value < 0.01 else f"{value:.0%} of"


def _dependence(key: Key, question: Question) -> str:
    """Empty where nothing is ignored."""
    if not key.ignored:
        return ""
    if question.is_free:
        return f"Does not depend on {joined(key.ignored)}."
    text = f"Depends on {joined(key.ignored)}, which can shift it by {_share(question.drift)} "
    text += "the groups' difference"
    if question.confounded >= 0.01:
        part = "all of" if question.confounded >= 1 else _share(question.confounded)
        text += f", and may account for {part} that difference"
    return f"{text}."


def _accuracy(score: Score, how: str = "") -> str:
    if math.isnan(score.accuracy):
        return "too few to cross-validate"
    doubt = ", which may be chance" if score.low <= score.chance else ""
    return f"{percent(score.accuracy)} right{how}{doubt}"


def _line(key: Key, line: Line) -> str:
    question, score = line.question, line.score
    above, below = _named(question.above), _named(question.below)
    ranges = f"{above} {_range(line, line.range_above)}, {below} {_range(line, line.range_below)}"
    count = f"{score.correct:,} of {score.called:,} in the table"
    if score.called < score.n:
        count += f", {score.n - score.called:,} not measured"
    text = f"{_condition(question, True)}: {above}, otherwise {below} "
    text += f"({_accuracy(score)}; {ranges}; {count})"
    return "\n".join([paragraph(text, "  - "), *_note(key, question)])


def _note(key: Key, question: Question) -> list[str]:
    return [paragraph(text, " " * 6)] if (text := _dependence(key, question)) else []


def _leads(couplet: Couplet) -> Iterator[tuple[str, str, str, int | None]]:
    """Each lead's name, its condition, and the group or the couplet that it leads to."""
    question = couplet.question
    sides = ("a", question.above, couplet.next_above), ("b", question.below, couplet.next_below)
    for letter, groups, step in sides:
        name = "" if step else _named(groups)
        yield f"{couplet.number}{letter}", _condition(question, letter == "a"), name, step


def _couplet(key: Key, couplet: Couplet) -> str:
    leads = [
        paragraph(f"{condition}: {f'go to {step}' if step else name}", f"  {lead:3} ")
        for lead, condition, name, step in _leads(couplet)
    ]
    return "\n".join(leads if _is_free(key) else [*leads, *_note(key, couplet.question)])


def _is_free(key: Key) -> bool:
    return all(couplet.question.is_free for couplet in key.couplets)


def _about(key: Key) -> str:
    sample = f" It rests on {key.n_rows:,} evenly spaced rows." if key.is_sample else ""
    return sample + (f" {LANDMARKS}" if key.has_landmarks else "")


def _branching_title(key: Key, score: Score) -> str:
    first = key.couplets[0].question
    n, g = len(first.below + first.above), len(key.labels)  # a sample may lack a rare group
    text = f"Key to {f'{n} of ' if n < g else ''}the {g} groups: "
    text += _accuracy(score, " in cross-validation")
    if not math.isnan(score.accuracy):
        text += f" (95% interval {percent(score.low)} to "
        text += f"{percent(score.high)}; chance is {percent(score.chance)})"
    text += f"; {score.correct:,} of {score.called:,} in the table."
    if score.uncalled or score.called < score.n:
        text += f" It could not call {counted(score.n - score.called, 'specimen')} in the table, "
        text += f"and {score.uncalled:,} in cross-validation."
    if score.unassessed:
        text += f" {counted(score.unassessed, 'specimen')} could not be held out."
    if key.ignored and _is_free(key):
        text += f" No couplet depends on {joined(key.ignored)}."
    return text + _about(key)


def _lines_title(key: Key) -> str:
    text = "Key to each pair of groups" if len(key.labels) > 2 else "Key"
    text += ", best line first. Each accuracy is from cross-validation, which repeats the search."
    return text + _about(key)


def key_text(key: Key, most: int | None = None) -> list[str]:
    """Lines for a terminal, at `most` so many unless even the first entry needs more."""
    entries: list[tuple[str, str]] = []  # each with its kind
    for couplet in key.couplets:
        is_first = couplet.number == 1
        title = [paragraph(_branching_title(key, key.score))] if key.score and is_first else []
        entries.append(("couplet", "\n".join([*title, _couplet(key, couplet)])))
    pair: set[object] = set()
    for line in key.lines:
        title = [] if pair else [paragraph(_lines_title(key))]
        if pair != (pair := {*line.question.below, *line.question.above}) and len(key.labels) > 2:
            title.append(paragraph(joined([str(each) for each in key.labels if each in pair])))
        entries.append(("line", "\n".join([*title, _line(key, line)])))
    if not entries:
        return ["There is no key: no measurement or ratio divides the groups."]
    text = _fitted(entries, most)
    if len(key.labels) > MOST_GROUPS_PAIRED and most is None:
        text.append(f"Lines for each pair are given for at most {MOST_GROUPS_PAIRED} groups.")
    return text


def _fitted(entries: list[tuple[str, str]], most: int | None) -> list[str]:
    """Whole entries, then a line that says what is left out."""
    ends = np.cumsum([text.count("\n") + 1 for _, text in entries])
    shown = len(entries) if most is None or ends[-1] <= most else max(int((ends < most).sum()), 1)
    text = [row for _, entry in entries[:shown] for row in entry.split("\n")]
    kinds = [kind for kind, _ in entries[shown:]]
    if rest := [counted(kinds.count(kind), f"more {kind}") for kind in dict.fromkeys(kinds)]:
        text.append(f"  ... {joined(rest)}, in the report and the workbook")
    return text


def _influence(key: Key, question: Question) -> dict[str, object]:
    return {"nuisance": _dependence(key, question)} if key.ignored else {}


def key_table(key: Key) -> Table | None:
    """A row for each line."""
    rows = []
    for line in key.lines:
        question, score = line.question, line.score
        both = (*question.below, *question.above)
        rows.append(
            {
                "pair": joined([str(label) for label in key.labels if label in both]),
                "character": _condition(question, True)
                if question.states
                else _character(question),
                "cutoff": np.nan if question.states else question.cutoff,
                "above": _named(question.above),
                "otherwise": _named(question.below),
                "accuracy": score.accuracy,
                "low": score.low,
                "high": score.high,
                "correct": score.correct,
                "n": score.called,
                "range_above": _range(line, line.range_above),
                "range_otherwise": _range(line, line.range_below),
                **_influence(key, question),
            }
        )
    if not rows:
        return None
    title = f"{_lines_title(key)} low and high are its 95% interval; correct and n are plain counts"
    special: dict[str, Format] = {"cutoff": _exact}
    return Table(title, pd.DataFrame(rows).set_index(["pair", "character"]), percent, special)


def couplet_table(key: Key) -> Table | None:
    """A row for each lead of the branching key."""
    if key.score is None:
        return None
    rows = [
        {"lead": lead, "if": condition, "go_to": str(step or ""), "group": name}
        | _influence(key, couplet.question)
        for couplet in key.couplets
        for lead, condition, name, step in _leads(couplet)
    ]
    title = _branching_title(key, key.score).removesuffix(".")
    return Table(title, pd.DataFrame(rows).set_index("lead"))


def key_methods(key: Key) -> str:
    """For a methods paragraph."""
    what = "single measurements and ratios of two"
    if key.has_landmarks:
        what = "ratios of distances between landmarks"
    text = f"For a key, {what} were searched for the cut-offs that best divided the groups"
    if key.ignored:
        text += f", with a penalty for dependence on {joined(key.ignored)}"
    if key.is_sample:
        text += f", in {key.n_rows:,} evenly spaced rows"
    units = ", with replicates held out together" if key.keeps_units else ""
    return (
        f"{text}. Its accuracy was estimated by {key.folds}-fold cross-validation{units}, in which "
        "the choice of characters and cut-offs was repeated in every fold."
    )
