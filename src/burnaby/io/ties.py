"""Take a repeated id for the unit, and warn of other ties among the rows."""

from collections.abc import Callable
from functools import cache, partial

from burnaby.core.arrays import Floats
from burnaby.errors import Message, Option
from burnaby.io import repeats
from burnaby.io.roles import ROWS_JUDGED, are_fractions
from burnaby.io.specimens import Specimens
from burnaby.io.survey import levels_of
from burnaby.io.vocabulary import may_name_specimens

MOST_LOOKED_AT = 500  # columns


def find_ties(found: Specimens, candidates: list[int]) -> None:
    """`candidates` are the columns that have no role yet."""
    assert found.groups is not None
    first, names = found.chunks.first, found.chunks.table.names
    candidates = candidates[:MOST_LOOKED_AT]
    if not candidates or not len(found.groups.read(first).categories):
        return
    cells = found.numbers.convert(first.head(ROWS_JUDGED), candidates)[0]
    candidates = [  # a site's rainfall ties its rows too, but is no name for it
        j
        for j, is_amount in zip(candidates, are_fractions(cells), strict=True)
        if not is_amount or may_name_specimens(names[j])
    ]
    values = cache(partial(repeats.compared, first, found.numbers, found.measured, found.shapes))
    named, groups = [j for j in candidates if names[j]], found.groups
    found.repeated_at = repeats.repeated_id(names, first, candidates, values, groups)
    if kind := repeats.crossed_kind(first, named, values, groups):
        share, j = kind
        text = (
            f"The groups mix rows of different {names[j]}, which accounts for {share:.0%} of the "
            "variation within them. Choose one kind of row with "
        )
        remedy = Option("where"), ", or give it as a factor in ", Option("ignore"), "."
        found.cautions.append(Message(text, *remedy))
        if found.repeated_at is None:
            apart = partial(repeats.apart_from, first, j, values())
            ids = [k for k in candidates if may_name_specimens(names[k])]
            found.repeated_at = repeats.repeated_id(names, first, ids, apart, groups)
    n_units = len(first.rows)
    if found.repeated_at is not None:
        text = (
            f"Rows with the same {found.unit} have similar measurements, so it is the unit: they "
            "count as one specimen. If they are different specimens, add "
        )
        found.remarks.append(Message(text, Option("exclude", [names[found.repeated_at]]), "."))
        n_units = int(levels_of(first.columns[found.repeated_at]).max())
    if (batch := repeats.nested_batch(first, named, values, groups, n_units / 2)) is not None:
        text = (
            f"Each level of {names[batch]} lies within one group, and its rows are alike. If these "
            "are sites, tanks or families, the tests and the accuracy are overstated: add "
        )
        found.cautions.append(Message(text, Option("unit", names[batch]), "."))
    elif found.repeated_at is None and (caution := _dependence(found, candidates, values)):
        found.cautions.append(caution)


def _dependence(
    found: Specimens, candidates: list[int], values: Callable[[], Floats]
) -> str | None:
    """A caution if the rows may not be separate specimens."""
    assert found.groups is not None
    first, names, groups = found.chunks.first, found.chunks.table.names, found.groups
    named = [j for j in candidates if names[j]]
    if (j := repeats.shared_id(names, first, candidates, found.id_at, groups)) is not None:
        name = names[j] or None
        text = (
            f"Many rows share their {name}, and they count as separate specimens, as their "
            "measurements are not alike. If they come from one plant, animal or object, add "
        )
        return Message(text, Option("unit", name), ".")
    if cycle := repeats.cycling_kind(first, named, values, groups):
        period, j = cycle
        text = (
            f"Similar rows come in sets of {period}, one for each {names[j]}. If a set is one "
            "specimen, the tests and the accuracy are overstated. Keep one row of each with "
        )
        remedy = Option("where"), ", or add a column that names the specimen and give it as "
        return Message(text, *remedy, Option("unit"), ".")
    return None
