"""How bookkeeping behaves, whatever its name. `rules` puts these tests in order."""

import numpy as np

from burnaby.core.arrays import Floats, Ints, project_off, row_basis
from burnaby.core.tolerances import ROUNDING
from burnaby.io.survey import FEWEST_CHANGES, SLIPS, Column, Key

FEWEST_ROWS = 12  # for an order or a pattern to be more than chance
MOSTLY = 0.85
MANY_VALUES = 12
TIES_EXPECTED = 6  # among crowded values, so that none at all has a chance of 1 in 400
MISSES_PER_SLIP = 5  # a count may skip a lost replicate, a fifth as often as chance would

UNEXPLAINED = 0.2  # of a score's SD: what logs or rounding may leave
FEWEST_TURNS = 3  # up and down, which a measurement's square or absolute value does not take


def counts_replicates(column: Column) -> bool:
    """1, 2, 3, 1, 1, 2, ...: each number but 1 follows the one before it, as a score would not."""
    if not column.is_whole or column.distinct[0] != 1:
        return False
    values = column.values
    later = np.flatnonzero(values[1:] > 1) + 1
    ordered, wanted = np.sort(values), values[later] - 1
    chances = (ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)) / len(values)
    expected, misses = (1 - chances).sum(), np.count_nonzero(values[later - 1] != wanted)
    return bool(expected >= TIES_EXPECTED + MISSES_PER_SLIP * misses)


def counts_rows(column: Column) -> bool:
    """0 or 1, 2, 3, ... in any order, each as often as the others: overall, or in each group."""
    if not column.is_whole or column.distinct[0] not in (0, 1):
        return False
    (groups, values, counts), span = column.tally, np.ptp(column.distinct) + 1
    times = np.unique(column.values, return_counts=True)[1]
    if len(times) == span and times.min() == times.max() and span >= (4 if times[0] == 1 else 10):
        return True
    places = np.arange(len(groups)) - np.searchsorted(groups, groups)
    return bool(span >= 4 and counts.max() == 1 and (values == places + column.distinct[0]).all())


def never_repeats(column: Column) -> bool:
    """Measurements this crowded would tie, at half the rate at which they differ by 1."""

    def lacks_ties(gaps: Floats) -> bool:
        expected = max((gaps <= 1).sum() / 2, (gaps <= 5).sum() / 10)
        return bool(expected >= TIES_EXPECTED * (1 + n_ties))

    groups, values, counts = column.tally
    n_ties = (counts - 1).sum()
    if column.is_whole and len(column.distinct) == len(column.values):
        return lacks_ties(np.diff(column.distinct))
    return column.is_whole and lacks_ties(np.diff(values)[np.diff(groups) == 0])


def climbs(column: Column) -> bool:
    steps = column.steps
    is_steady = len(steps) >= FEWEST_ROWS and max((steps > 0).mean(), (steps < 0).mean()) >= MOSTLY
    return bool(column.is_whole and is_steady)


def runs(column: Column) -> bool:
    """In runs of four or more. Shorter ones are more likely a specimen's replicates."""
    return column.runs >= 0.75 and bool((column.steps == 0).mean() >= 0.75)


def describes_the_group(column: Column) -> bool:
    """Fractions, such as a site's temperature, that only a few slips or exceptions make vary."""
    if column.is_whole or len(column.distinct) > len(column.values) / 4:
        return False
    groups, values, counts = column.tally
    is_usual = (counts >= MOSTLY * np.bincount(column.groups)[groups]) & (counts > 1)
    usual = np.unique(values[is_usual])
    return bool(len(usual) > 1 and counts[is_usual].sum() >= len(column.values) / 2)


def is_sorted(column: Column) -> bool:
    return bool(max((column.steps >= 0).mean(), (column.steps <= 0).mean()) >= MOSTLY)


def follows(column: Column, key: Key, levels: Ints, rows_to_a_level: float) -> bool:
    """Whether rows of one level share their value, beyond chance. Fractions may have slips.

    `levels` are the key's, overall or within groups.
    """
    changes, repeats = column.changes_within(levels)
    if changes > (0 if column.is_whole else SLIPS * repeats):
        return False
    column = column.only(levels > 0)
    if not 1 < len(column.values) - repeats <= len(column.values) / rows_to_a_level:
        return False
    by_chance = column.changes_by_chance / max(len(column.steps), 1)
    if len(column.distinct) >= MANY_VALUES:  # which no character that marks a group would have
        by_chance = max(by_chance, 1 / 2)
    expected = by_chance * column.changes_within(key.in_groups)[1]
    return expected >= FEWEST_CHANGES + MISSES_PER_SLIP * changes


def _is_looked_up(column: Column, key: Key) -> bool:
    """As a depth is from a haul's number: one value to each, and by no formula."""
    first, second = column.cells[key.twins]
    differs = (first != second) & np.isfinite(first) & np.isfinite(second)
    if differs.sum() > len(first) / 2:  # as for most pairs of columns
        return False
    if not follows(column, key, key.levels, 2) or key.is_nested:
        return False
    values = column.once_in(key.levels).cells[np.argsort(key.levels)]
    steps = np.diff(values[np.isfinite(values)])
    return bool(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))) >= FEWEST_TURNS)


def goes_with_another(column: Column) -> bool:
    """Two columns whose values recur together in several groups describe no one specimen.

    Zeros recur together wherever a part is absent, so they do not count.
    """
    repeating, own = column.survey.repeating, column.nonzero
    others = (other.nonzero for other in repeating.values() if other is not column)
    return column.position in repeating and any(
        _is_looked_up(own, other.key) or _is_looked_up(other, own.key) for other in others
    )


def is_rounding_error(column: Column) -> bool:
    """Such as the last principal components of aligned landmarks."""
    if not (len(column.values) and -ROUNDING < column.distinct[0] < 0 < column.distinct[-1]):
        return False
    sizes = (np.abs(each.values).max(initial=0) for each in column.survey.columns.values())
    return bool(column.distinct[-1] < ROUNDING and max(sizes) > ROUNDING**0.5)


def lies_beside(column: Column) -> bool:
    """Beyond an empty column, and in few rows: at the top, or without a name of its own."""
    survey, n = column.survey, len(column.cells)
    if column.position < survey.margin or len(column.values) > n / 2:
        return False
    names = survey.names[survey.margin + 1 :]
    is_headed = column.name and names.count(column.name) == 1
    return not is_headed or not np.isfinite(column.cells[n // 2 :]).any()


def is_predicted(column: Column, others: list[Floats]) -> bool:
    """`others` are the `scores` of other columns."""
    if not 1 < len(others) < len(column.values) / 2:
        return False
    rest = project_off(column.scores, row_basis(np.array(others)))
    return bool(np.linalg.norm(rest) < UNEXPLAINED)
