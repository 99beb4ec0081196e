"""Open a user's table, and give each of its columns its role."""

from collections.abc import Sequence
from dataclasses import replace

from burnaby.core.arrays import Floats
from burnaby.errors import InputError, Message, Option, listing
from burnaby.io import roles, rules, vocabulary
from burnaby.io.aligned import size_logarithm
from burnaby.io.conditions import conditions_of, parsed
from burnaby.io.crossing import crossed
from burnaby.io.labels import Labels
from burnaby.io.names import Header, as_items, called
from burnaby.io.numbers import Numbers
from burnaby.io.options import Choices, ReadOptions, as_texts
from burnaby.io.shape_columns import LOG_SIZE, SIZE
from burnaby.io.shape_roles import (
    as_in_model,
    open_columns,
    raw_coordinates,
    recognised,
    take_shapes,
    with_attributes,
)
from burnaby.io.sources import extended, open_cells, open_table
from burnaby.io.specimens import Chunks, Specimens
from burnaby.io.ties import find_ties

_DEFAULTS = ReadOptions()


def read_training(
    table: object,
    *,
    group: str | Sequence[str],
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    id: str | None = None,
    unit: str | None = None,
    covariates: Sequence[str] = (),
    factors: Sequence[str] = (),
    where: Choices = (),
    drop_rows: Sequence[int] = (),
    merge: Choices = (),
    states: Sequence[float] = (0, 1),
    options: ReadOptions = _DEFAULTS,
    with_size: bool = False,
) -> Specimens:
    """Open a table of specimens of known groups.

    `covariates` are read as numbers and `factors` as levels; both come in `Batch.covariates`.
    `states` are the numbers for a named column of two-state text.
    `with_size` adds the log of centroid size to the coordinates of landmarks.
    """
    grouping = as_texts(group)
    wanted = [*grouping, *as_items(() if columns is None else columns)]
    source = open_table(table, wanted, options, id)
    if source.shapes is None and options.landmarks is None:
        source = source.with_first_kept()
        named = [*grouping, id, unit, *covariates, *factors]
        source = recognised(source, open_columns(source, columns, exclude, named), options)
    source = with_attributes(source, table)
    if with_size and source.shapes is None:
        cause = Message(Option("with_size"), " is for landmarks, and none were found.")
        raise InputError(
            cause, "Leave it out, or name the coordinates in ", Option("landmarks"), "."
        )
    header, numbers, names = Header(source.names), Numbers(source.names, options), source.names

    def labels(name: str, option: str) -> Labels:
        position = header.find(name, option)
        return Labels(called(names, position), position, options.exact_labels)

    places = [header.find(name, "group") for name in grouping]
    how = options.exact_labels, True, options.unknown, _merged(merge)
    groups = crossed([Labels(called(names, at), at, *how) for at in places])
    units = None if unit is None else labels(unit, "unit")
    levels = {name: labels(name, "ignore") for name in factors}
    slopes = {name: header.find(name, "ignore") for name in covariates if name not in levels}
    id_at = roles.named_id(source, id)
    taken = {*places, *slopes.values(), *(factor.position for factor in levels.values())}
    naming = {j for j in (id_at, units and units.position) if isinstance(j, int)}
    excluded = set(header.select(exclude, "exclude"))
    chunks = Chunks(source, conditions_of(where, header), drop_rows=drop_rows)
    found = Specimens(chunks, numbers, [], id_at, groups, units, None, slopes, levels)
    found.cautions += source.cautions
    closed = taken | naming | excluded | set(source.id_columns)
    free, chosen = [j for j in source.data_columns if j not in closed], None
    if columns is not None:
        chosen = [j for j in header.select(columns, "columns", taken | naming) if j not in excluded]
    if source.shapes is not None:
        take_shapes(found, free, chosen, with_size)
        excluded |= {header.find(SIZE, None), header.find(LOG_SIZE, None)}
    elif chosen is None:
        _choose_measurements(found, [j for j in free if j not in source.joined])
    else:
        if twice := [names[j] for j in places if j in chosen]:
            raise InputError(
                f"{twice[0]!r} is the group.", "Take it out of ", Option("columns"), "."
            )
        _take_measurements(found, chosen, states)
    if chosen is None:
        _list_unused(found, free)
    if not found.measured:
        remedy = "Name the measurements in ", Option("columns"), "."
        reasons = (Message(" ", remark) for remark in found.remarks)
        raise InputError("There are no numeric columns left to analyse.", *remedy, *reasons)
    if unnamed := [called(names, j) for j in found.measured if not names[j]]:
        raise InputError(
            f"A measurement needs a name: {listing(unnamed)}.", "Add it to the header."
        )
    header.require_distinct_names(found.measured)
    if source.shapes is None and options.landmarks is None:
        found.cautions += raw_coordinates(names, found.measured, chosen is not None)
    taken |= set(found.measured)
    if id_at is None:
        found.id_at = roles.find_id(source, chunks.first, numbers, taken)
    if unit is None:
        find_ties(found, [j for j in range(len(names)) if j not in taken and j not in excluded])
    return found


def _list_unused(found: Specimens, free: list[int]) -> None:
    """Note the numbers that lie beside landmarks, or came from a second table."""
    table, used = found.chunks.table, set(found.measured)
    rest = [j for j in free if j not in used and (found.shapes or j in table.joined)]
    rest = [j for j in rest if size_logarithm(table.names[j]) is None and table.names[j]]
    counts = zip(rest, *found.numbers.census(found.chunks.first, rest), strict=True)
    numeric = (table.names[j] for j, n_numbers, n_words in counts if n_numbers > n_words)
    if names := [name for name in numeric if not vocabulary.names_specimens(name)]:
        unused = {"not landmarks" if found.shapes else "part of the joined table": names}
        found.unused |= unused
        found.remarks += unused_notices(unused)


def _merged(merge: Choices) -> dict[str, str]:
    """The new label of each old one."""
    merged: dict[str, str] = {}
    for new, _, members in parsed(merge, "merge", "="):
        for old in members:
            if merged.setdefault(old, new) != new:
                raise InputError(f"{old!r} is merged into both {merged[old]!r} and {new!r}.")
    return merged


def _choose_measurements(found: Specimens, free: list[int]) -> None:
    chunks, numbers, table = found.chunks, found.numbers, found.chunks.table
    assert found.groups is not None
    n_numbers, n_words = numbers.census(chunks.first, free)
    numeric = [j for j, n, words in zip(free, n_numbers, n_words, strict=True) if n and n >= words]
    if len(numeric) <= roles.MOST_JUDGED:  # more would outvote an id such as 12,3
        numeric = [j for j in numeric if not vocabulary.names_specimens(table.names[j])]
    numbers.settle_decimal(chunks.first, [*numeric, *found.covariates.values()])
    reasons = roles.judge_columns(table, chunks.first, chunks, numbers, free, found.groups)
    found.measured = [j for j, reason in reasons.items() if not reason]
    for j, reason in reasons.items():
        if reason and (table.names[j] or reason not in ("empty", rules.TEXT)):
            found.unused.setdefault(reason, []).append(called(table.names, j))
    _require_names(table.names, reasons)
    found.remarks += unused_notices(found.unused)
    found.cautions += roles.doubtful_codes(table.names, chunks.first, numbers, found.measured)


def _require_names(names: Sequence[str], reasons: dict[int, str | None]) -> None:
    """What lies beyond an empty column, such as a pivot table, is no part of the table."""
    last = max((j for j, reason in reasons.items() if not reason), default=len(names))
    ends = (j for j, reason in reasons.items() if j > last and reason == "empty" and not names[j])
    end = next(ends, len(names))
    unnamed = [called(names, j) for j in reasons if j < end and reasons[j] == rules.UNNAMED]
    if len(unnamed) > sum(not reason for reason in reasons.values()):
        raise InputError(
            f"Most columns of numbers have no name in the header: {listing(unnamed)}.",
            "Name them in the same row as the group. To do without them, name the others in ",
            Option("columns"),
            ".",
        )


def unused_notices(unused: dict[str, list[str]]) -> list[str]:
    return [
        f"Left out as {reason}: {listing(names)}."
        for reason, names in unused.items()
        if reason != rules.TEXT
    ]


def _take_measurements(found: Specimens, named: list[int], states: Sequence[float]) -> None:
    chunks, numbers, names = found.chunks, found.numbers, found.chunks.table.names
    numbers.settle_decimal(chunks.first, [*named, *found.covariates.values()])
    coded = {}
    for j, words in roles.two_states(chunks, chunks.first, numbers, named).items():
        coded[names[j]] = dict(zip(words, states, strict=True))
        found.remarks.append(f"Coded {names[j]} as 0 for {words[0]!r} and 1 for {words[1]!r}.")
    found.measured, numbers.rules = named, replace(numbers.rules, states=coded)


def read_unknowns(
    table: object,
    *,
    columns: Sequence[str],
    id: str | None = None,
    default_id: str | None = None,
    by: str | None = None,
    options: ReadOptions = _DEFAULTS,
    mean: Floats | None = None,
    coordinates: Sequence[str] = (),
) -> Specimens:
    """Open a table of specimens to classify, taking `columns` by name and in that order.

    The levels of the column `by` come in `Batch.unit`. A model of landmarks gives its `mean`
    shape, and the names of its `coordinates`.
    """
    wanted = as_items(columns)
    if mean is None:
        source = open_table(table, wanted, options, id)
    else:
        source = as_in_model(open_cells(table, wanted, options, id), mean, coordinates, options)
        source = extended(with_attributes(source, table), wanted, options, id)
    header = Header(source.names)
    places = header.places(wanted)
    spelt = {j: name for name, j in places.items()}  # as the model and its rules spell them
    numbers = Numbers([spelt.get(j, name) for j, name in enumerate(source.names)], options)
    if absent := [name for name in wanted if name not in places]:
        raise InputError(
            f"The table has no column {listing(map(repr, absent))}, which the model needs.",
            Message("If it was not measured, name it in ", Option("exclude"), ", "),
            "or add it as an empty column. "
            f"The columns are: {listing(filter(None, source.names), 20)}.",
        )
    measured, rows = list(places.values()), Chunks(source, keep_blank=True)
    first = rows.first
    numbers.settle_decimal(first, measured)
    if id is None and default_id is not None and len(header.matches(default_id)) == 1:
        id = default_id
    levels = None
    if by is not None:
        at = header.find(by, "by")
        levels = Labels(called(source.names, at), at)
    if (id_at := roles.named_id(source, id)) is None:
        id_at = roles.find_id(source, first, numbers, set(measured))
    found = Specimens(rows, numbers, measured, id_at, units=levels, cautions=list(source.cautions))
    if mean is not None:
        found.shapes, found.size_at = source.shapes, header.find(SIZE, None)
    return found
