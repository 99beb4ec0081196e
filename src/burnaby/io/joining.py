"""Add to a table what is known of its specimens by their ids."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from burnaby.errors import InputError, Message, Option, counted, listing
from burnaby.io.labels import label_key
from burnaby.io.names import Header, called, fold
from burnaby.io.numbers import Numbers
from burnaby.io.options import ReadOptions
from burnaby.io.roles import id_columns
from burnaby.io.table import Chunk, RawTable, as_text, is_text
from burnaby.io.vocabulary import is_named_as_id, names_specimens

GROUP = "group"
MOST_CANDIDATES = 100  # columns of the second table
_EXTENSION = re.compile(
    r"\.(jpe?g|tiff?|png|bmp|gif|tps|fcsv|(mrk\.)?json|ply|stl|obj|nrrd|txt|csv)$"
)
_NAME_THE_ID = Message("Name the column of ids in ", Option("id"), ".")


class Unmatched(Message):
    """A notice of ids that found no partner."""


def _key(id: str) -> str:
    """Less case, a file's extension, and the leading zeros that a spreadsheet drops."""
    return re.sub(r"^0+(?=\d+$)", "", _EXTENSION.sub("", label_key(id)))


def _texts(chunks: Iterable[Chunk], position: int) -> list[str]:
    return [id for chunk in chunks for id in as_text(chunk.columns[position]).to_pylist()]


def _ids(
    table: RawTable, id: str | None, options: ReadOptions, shared: Sequence[str] = ()
) -> dict[int, list[str]]:
    """The columns that may name the specimens, the likeliest first."""
    header, first = Header(table.names), table.first()
    positions = header.matches(id or "")[:1] or id_columns(
        table, first, Numbers(table.names, options)
    )
    if not positions:
        positions = [j for name in shared for j in header.matches(name)][:MOST_CANDIDATES]
    if not positions:
        raise InputError("No column of the table seems to name the specimens.", _NAME_THE_ID)
    return {j: _texts(table.chunks(), j) for j in positions}


def joined(table: RawTable, info: RawTable, id: str | None, options: ReadOptions) -> RawTable:
    """`id` names the column of ids in either table, or in both."""
    cells, given = info.whole(), Header(info.names).matches(id or "")
    if id is not None and not given:
        Header(table.names).find(id, "id")
    ours = _ids(table, id, options, info.names)
    theirs = {j: _texts([cells], j) for j in given or range(len(info.names))[:MOST_CANDIDATES]}
    at, info_at = _best_pair(ours, theirs, info.names)
    ids, info_ids = ours[at], theirs[info_at]
    keys = {id: _key(id) for id in {*ids, *info_ids}}
    if len({keys[id] for id in info_ids}) < len(set(info_ids)):  # a1 and A1 are two specimens
        keys = {id: id for id in keys}
    if id is None:
        _refuse_shift(set(ids), set(info_ids))
    rows = {keys[id]: i for i, id in enumerate(info_ids) if id}
    present = {keys[id] for id in ids}
    if twice := [id for id, n in Counter(info_ids).items() if n > 1 and id and keys[id] in present]:
        cause = Message(Option("info"), f" has several rows for {listing(map(repr, twice))}")
        raise InputError(
            Message(cause, f", in {called(info.names, info_at)!r}."),
            "Keep one row for each specimen. If those are not the ids, name their column in ",
            Option("id"),
            ".",
        )
    names = {fold(name) for name in table.names}
    added = [j for j, name in enumerate(info.names) if name and j != info_at]
    notices = [*info.notices, *_unmatched(ids, info_ids, keys, called(info.names, info_at))]
    if both := [info.names[j] for j in added if fold(info.names[j]) in names]:
        notices.append(f"Both tables have {listing(both)}. Those of the first were used.")
    added = [j for j in added if info.names[j] not in both]

    def columns(chunk: Chunk) -> list[pa.Array]:
        found = pa.array([rows.get(keys[id]) for id in _texts([chunk], at)], pa.int64())
        taken = (cells.columns[j].take(found) for j in added)
        return [pc.fill_null(each, "") if is_text(each) else each for each in taken]

    width = len(table.names)
    return replace(
        table,
        chunks=lambda: map(Chunk.without_blank_rows, table.chunks()),
        notices=[*table.notices, *notices],
        id_columns=(at,),
        joined=frozenset(range(width, width + len(added))),
    ).with_columns([info.names[j] for j in added], columns)


def _best_pair(
    ours: dict[int, list[str]], theirs: dict[int, list[str]], names: Sequence[str]
) -> tuple[int, int]:
    """Numbers match by chance, as ages or row numbers do, so names and headings count first."""
    our_keys, their_keys = (
        {j: set(map(_key, set(ids))) - {""} for j, ids in side.items()} for side in (ours, theirs)
    )
    has_ids = any(names_specimens(names[j]) for j in theirs)

    def merit(pair: tuple[int, int]) -> tuple[int, bool, bool, int]:
        shared, name = our_keys[pair[0]] & their_keys[pair[1]], names[pair[1]]
        n_words = sum(not key.isdecimal() for key in shared)
        count = len(shared) if n_words or is_named_as_id(name) or not has_ids else 0
        return n_words, bool(count) and names_specimens(name), bool(count and name), count

    best = max(((i, j) for i in ours for j in theirs), key=merit)
    if not merit(best)[-1]:
        examples = listing(map(repr, next(iter(ours.values()))[:3]))
        likeliest = max(theirs, key=lambda j: (names_specimens(names[j]), len(their_keys[j])))
        cause = Message("No id matches between the specimens and ", Option("info"), ". ")
        raise InputError(
            Message(
                cause,
                f"The specimens begin {examples}, and its {called(names, likeliest)!r} ",
                f"begins {listing(map(repr, theirs[likeliest][:3]))}.",
            ),
            "Spell the ids alike in both. ",
            _NAME_THE_ID,
        )
    return best


def _refuse_shift(ours: set[str], theirs: set[str]) -> None:
    """tpsDig counts from 0 and people from 1, so each would get its neighbour's row."""
    if ours ^ theirs == {"0", str(len(ours))} and "0" in ours and len(ours) == len(theirs):
        cause = Message("The specimens are numbered from 0, and those in ", Option("info"))
        remedy = "Number both alike. If they are right as they are, name the column in "
        raise InputError(Message(cause, " from 1."), remedy, Option("id"), ".")


def _unmatched(ids: list[str], info_ids: list[str], keys: dict[str, str], column: str) -> list[str]:
    ours, theirs = ({keys[id] for id in side if id} for side in (ids, info_ids))
    lacking = [id for id in ids if keys[id] not in theirs]
    count = f"{len(ids) - len(lacking):,} of {len(ids):,} specimens"
    text = f" by its column {column!r}, for {count}."
    if lacking:
        text += f" It has no row for {listing(map(repr, dict.fromkeys(lacking)), 5)}."
    notices: list[str] = [(Unmatched if lacking else Message)("Joined ", Option("info"), text)]
    if spare := [id for id in info_ids if id and keys[id] not in ours]:
        verb = "matches" if len(spare) == 1 else "match"
        text = f" {verb} no specimen: {listing(map(repr, spare))}."
        notices.append(Unmatched(f"{counted(len(spare), 'row')} of ", Option("info"), text))
    return notices


def with_groups(table: RawTable, id: str | None, options: ReadOptions) -> RawTable:
    """Add the part of each id that the pattern's first brackets match, or else all that it does."""
    option = Option("group_from_id", options.group_from_id)
    try:
        pattern = re.compile(options.group_from_id or "")
    except re.error as error:
        cause = Message(option, f" is not a regular expression: {error}.")
        raise InputError(cause, "For the first three letters, give '^...'.") from None

    def group(id: str) -> str:
        found = pattern.search(id)
        return (found[min(pattern.groups, 1)] or "") if found else ""

    candidates = _ids(table, id, options)
    at = max(candidates, key=lambda j: sum(map(bool, map(group, candidates[j]))))
    lacking, notices = [id for id in candidates[at] if not group(id)], list(table.notices)
    if len(lacking) == len(candidates[at]):
        cause = Message(option, f" matches no id. They begin {listing(map(repr, lacking[:3]))}.")
        raise InputError(cause, "Correct the pattern. ", _NAME_THE_ID)
    if lacking:
        text = f" does not match {listing(map(repr, lacking))}, which have no group."
        notices.append(Unmatched(option, text))
    if Header(table.names).matches(GROUP):
        notices.append(f"The groups come from the ids, and not from the table's column {GROUP!r}.")
    return replace(table, notices=notices, id_columns=(at,)).with_columns(
        [GROUP], lambda chunk: [pa.array(map(group, _texts([chunk], at)), pa.string())]
    )
