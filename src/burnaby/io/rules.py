"""The rules by which a column is passed over, unless the user names it as a measurement.

Names come in any language, so most rules judge how the values behave.
"""

import re
from collections.abc import Callable

import numpy as np

from burnaby.io import behaviour, vocabulary
from burnaby.io.axes import FEWEST_LANDMARKS
from burnaby.io.behaviour import FEWEST_ROWS, MOSTLY
from burnaby.io.survey import Column, Key, Survey, words_of

# A table sorted by a length has others that rise with it, within groups.
CORRELATED = 0.4, 0.7  # in a long table, and in a short one
LEAST_GRID_METRES = 100_000
FEWEST_TAGS = 5  # cells such as F147 among whole numbers. Fewer may be slips of the hand
LEAST_COLLECTED = 1.5  # specimens to a site or a day, on average
MOST_COMPARED = 50  # columns, to look among for one that a sorted column goes with


def _identifies(column: Column) -> bool:
    """Fractions under "ID" are an interorbital distance, and under "index" a ratio."""
    if column.is_whole and column.n_tags >= max(FEWEST_TAGS, column.n_words / 2):
        return True
    is_vague = column.words in ("id", "index", "band", "ring", "ind")
    n_whole = int(np.count_nonzero(column.values % 1 == 0))
    return vocabulary.is_named_as_id(column.name) and (
        not is_vague or n_whole >= MOSTLY * len(column.values)
    )


def _dates(column: Column) -> bool:
    if vocabulary.DAY.fullmatch(column.words):  # alone, "dia" is a diameter
        return any(vocabulary.MONTH.fullmatch(words_of(name)) for name in column.survey.names)
    low, high = column.distinct[[0, -1]]
    are_years = low >= 1850 and high <= 2050 and len(column.distinct) <= len(column.values) / 2
    are_years = are_years and (column.distinct % 10).any()
    are_days = low >= 1850_01_01 and high <= 2050_12_31
    is_named = vocabulary.DATE.fullmatch(column.words) and not re.search(
        r"\b(age|per)\b", column.words
    )
    return bool(is_named or (column.is_whole and (are_years or are_days)))


def _locates(column: Column) -> bool:
    """Alone, "long" is as likely a length and "lat" lateral."""
    if vocabulary.PLACE.search(column.words):
        return True
    if column.words in ("x", "y"):
        return bool(len(column.values) and column.values.min() >= LEAST_GRID_METRES)
    if not (
        vocabulary.LATITUDE.fullmatch(column.words) or vocabulary.LONGITUDE.fullmatch(column.words)
    ):
        return False
    names = [words_of(name) for name in column.survey.names]
    has_latitude = any(map(vocabulary.LATITUDE.fullmatch, names))
    return has_latitude and any(
        vocabulary.LONGITUDE.fullmatch(each) or "longitude" in each for each in names
    )


def _is_in_a_picture(column: Column) -> bool:
    """One or two points. More are landmarks, and R's merge ends any name in .x or .y."""
    if sets := [each for each in vocabulary.OF_AN_OUTLINE if column.words in each]:
        names = set(map(words_of, column.survey.names))
        has_area = any(name.partition(" ")[0] == "area" for name in names)
        return has_area and any(each <= names for each in sets)
    if not vocabulary.COORDINATE.fullmatch(column.words) or column.name.endswith((".x", ".y")):
        return False
    if vocabulary.SIZE.search(column.words) or vocabulary.EXTENT.search(column.words):
        return False
    points = column.survey.points
    return frozenset(column.words.split()) - {"x", "y"} in points and len(points) < FEWEST_LANDMARKS


def _describes_the_collecting(column: Column) -> bool:
    """Such as "egg number collected". "Length at collection" takes many values."""
    is_coarse = column.is_whole and len(column.distinct) <= len(column.values) / 10
    return bool(
        is_coarse
        and vocabulary.COLLECTING.search(column.words)
        and not vocabulary.SIZE.search(column.words)
    )


def _is_fitted(column: Column) -> bool:
    """Residuals from each group's own line, beside their measurement, give the group away."""
    found = vocabulary.FITTED.fullmatch(column.words)
    return bool(found and set(found[1].split()) in column.survey.all_words)


def _is_the_weather(column: Column) -> bool:
    """Alone, "temp" may count the temporal scales."""
    names = column.survey.names if column.words == "temp" else [column.name]
    return any(vocabulary.WEATHER.search(words_of(name)) for name in names)


def _codes_a_class(column: Column) -> bool:
    """With more than two values, "male" may count flowers and "side" be a length."""
    is_state = vocabulary.STATE.fullmatch(column.words) and len(column.distinct) == 2
    return bool(column.is_whole and (is_state or vocabulary.CLASS.fullmatch(column.words)))


def _has_errors(survey: Survey) -> bool:
    names = map(words_of, survey.names)
    return any(vocabulary.ERROR.search(name) or name.endswith(" 2 se") for name in names)


def _is_an_error(column: Column) -> bool:
    """Alone, "CV" may count the caudal vertebrae."""
    if column.words == "cv":
        return _has_errors(column.survey)
    first, _, rest = column.words.partition(" ")
    if first in ("sd", "se") and set(rest.split()) in column.survey.all_words:
        return bool(rest)
    if found := vocabulary.ERROR_OF_ANOTHER.fullmatch(column.words):
        base = set(found[1].split())  # among many measurements of a bone, SD is its shaft's width
        rests = [words - base for words in column.survey.all_words if base <= words]
        is_value = (all(map(vocabulary.OF_A_VALUE.fullmatch, rest)) for rest in rests)
        return len(rests) == 2 or any(is_value)
    return bool(vocabulary.ERROR.search(column.words))


def _is_a_setting(column: Column) -> bool:
    """A duration is a reading's beside an instrument's errors, and may be a song's elsewhere."""
    if column.words in ("duration", "duration ( s )"):
        return _has_errors(column.survey)
    return bool(vocabulary.SETTING.fullmatch(column.words))


def _codes_the_group(column: Column) -> bool:
    """Other whole numbers that never vary within groups are taken for a diagnostic character."""
    if len(column.distinct) < 2 or not column.is_constant_within(column.survey.groups):
        return False
    span = np.ptp(column.distinct) + 1
    is_numbering = span == len(column.distinct) and (column.distinct[0] == 1 or span > 2)
    shares_name = set(column.words.split()) & set(words_of(column.survey.group_name).split())
    is_named = (
        shares_name
        or vocabulary.CODE.fullmatch(column.words)
        or re.search("code|class", column.words)
    )
    return bool(is_numbering or is_named or not column.is_whole)


def _by_specimen(column: Column) -> Column:
    """A value that is copied to each of a specimen's rows is judged once."""
    for key in column.survey.keys:
        if vocabulary.may_name_specimens(key.name) and column.is_constant_within(key.in_groups):
            is_a_haul = not key.is_nested and column.is_constant_within(key.levels)
            once = column.once_in(key.in_groups)
            column = column if is_a_haul or len(once.values) < FEWEST_ROWS else once
    return column


def _restates(column: Column, key: Key) -> bool:
    """Fewer than four rows to a level, all in one group, may be a specimen's replicates."""
    is_collection = vocabulary.names_a_collection(key.name)
    if key.name == column.name or not (key.is_text or is_collection):
        return False
    if vocabulary.may_name_specimens(key.name) and key.is_nested:
        return False
    least = LEAST_COLLECTED if is_collection else 4
    return behaviour.follows(
        column, key, key.levels, least if key.is_nested else 2
    ) or behaviour.follows(column, key, key.in_groups, least)


def _restates_a_label(column: Column) -> bool:
    """One value to a site or a day. One value to a specimen of several rows is a measurement."""
    repeats = 1 < len(column.distinct) <= len(column.values) / LEAST_COLLECTED
    if not repeats or column.is_constant_within(column.survey.groups):
        return False
    column = _by_specimen(column)
    return len(column.values) >= FEWEST_ROWS and any(
        _restates(column, key) for key in column.survey.keys
    )


def _is_a_score(column: Column) -> bool:
    """PC1 may be all that a table has of an outline, so the other columns must predict it."""
    if not vocabulary.SCORE.fullmatch(column.words):
        return bool(vocabulary.OUTLIER_SCORE.fullmatch(column.words))
    columns = column.survey.columns.values()
    others = [
        each.scores
        for each in columns
        if each.n_numbers and not vocabulary.SCORE.fullmatch(each.words)
    ]
    return behaviour.is_predicted(column, others)


TEXT, UNNAMED, GROUP_CODE = "text", "having no name in the header", "a code for the group"
OF_THE_SITE = "nearly constant within groups, like a property of the site"
# The first rule that holds gives the reason.
RULES: dict[str, Callable[[Column], object]] = {
    "having units in the cells, which belong in the header": lambda column: (
        column.n_with_units > max(column.n_numbers, column.n_words / 2)
    ),
    "empty": lambda column: not column.n_numbers + column.n_words,
    TEXT: lambda column: not column.n_numbers,
    "lying beside the table": behaviour.lies_beside,
    "mostly text": lambda column: column.n_numbers < column.n_words,
    UNNAMED: lambda column: not column.name,
    "mostly below the detection limit": lambda column: column.n_below_limit > column.n_numbers / 2,
    "a row counter": lambda column: len(column.values) and behaviour.counts_rows(column),
    "an identifier": _identifies,
    "a replicate number": lambda column: len(column.values) and behaviour.counts_replicates(column),
    "a date": lambda column: len(column.values) and _dates(column),
    "an age": lambda column: vocabulary.AGE.fullmatch(column.words),
    "the weather": _is_the_weather,
    "a place on the map": _locates,
    "a position in a picture": _is_in_a_picture,
    "a detail of the collecting": _describes_the_collecting,
    "a residual or a fitted value": _is_fitted,
    "the scale of a photograph": lambda column: vocabulary.SCALE.fullmatch(column.words),
    "an instrument's error": _is_an_error,
    "a setting of the instrument": _is_a_setting,
    "the same in every specimen": lambda column: (  # with no gaps, the fit sets it aside
        len(column.distinct) == 1 and len(column.cells) >= max(FEWEST_ROWS, len(column.values) + 1)
    ),
    "only rounding error": behaviour.is_rounding_error,
    GROUP_CODE: _codes_the_group,
    "a code for a class, such as sex": _codes_a_class,
    OF_THE_SITE: behaviour.describes_the_group,
    "a score computed from the others": _is_a_score,
    "restating a label": _restates_a_label,
    "recurring with another column, like a property of the site": behaviour.goes_with_another,
}
# A table sorted by a real measurement meets these too, so that is ruled out first.
RULES_OF_ORDER: dict[str, Callable[[Column], object]] = {
    "climbing with the row, like a catalogue number": behaviour.climbs,
    "never repeating, like a catalogue number": behaviour.never_repeats,
    "constant over runs of rows": lambda column: (
        behaviour.runs(column) and behaviour.runs(_by_specimen(column))
    ),
}


def first_reason(column: Column, rules: dict[str, Callable[[Column], object]]) -> str | None:
    return next((reason for reason, holds in rules.items() if holds(column)), None)


def reasons(survey: Survey) -> dict[int, str | None]:
    """Why each column is not a measurement, or None if it is one."""
    found = {j: first_reason(column, RULES) for j, column in survey.columns.items()}
    if list(found.values()).count(OF_THE_SITE) > 1:  # then such counts are no diagnostic characters
        for j, column in survey.columns.items():
            if not found[j] and column.is_constant_within(survey.groups):
                found[j] = OF_THE_SITE
    left = {j: column for j, column in survey.columns.items() if not found[j]}
    ordered = {j: first_reason(column, RULES_OF_ORDER) for j, column in left.items()}
    others = [column for j, column in left.items() if not ordered[j]][:MOST_COMPARED]
    for j, reason in ordered.items():
        if reason and others:  # if every column is in order, that is no sign of bookkeeping
            correlation = max(abs(left[j].scores @ other.scores) for other in others)
            enough = np.clip(4 / np.sqrt(len(left[j].cells)), *CORRELATED)
            found[j] = reason if correlation < enough or not behaviour.is_sorted(left[j]) else None
    if all(found.values()):  # the fit will say that nothing varies within groups
        return {j: None if reason == GROUP_CODE else reason for j, reason in found.items()}
    return found
