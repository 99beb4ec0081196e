"""Find the header below any titles and comments, and match a user's column names to it."""

import difflib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from burnaby.errors import InputError, Message, Option, listing

HEAD_ROWS = 200  # searched for the header


def fold(text: str) -> str:
    """Reduce text to what is left when case, outer spaces and Unicode form are ignored."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def as_items(selection: str | Iterable[object]) -> list[str]:
    return [selection] if isinstance(selection, str) else [str(item) for item in selection]


class Header:
    """Finds columns by name. An exact spelling wins over one that differs in case."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            if name:
                self._positions[fold(name)].append(position)

    def matches(self, name: object) -> list[int]:
        near = self._positions.get(fold(str(name)), [])
        return [j for j in near if self.names[j] == str(name)] or near

    def places(self, wanted: Sequence[str]) -> dict[str, int]:
        """Return those that are found. If "d" and "D" are both wanted, neither is the other."""
        claimed = set(wanted)
        return {
            name: self.find(name, None)
            for name in wanted
            if any(
                self.names[j] == name or self.names[j] not in claimed for j in self.matches(name)
            )
        }

    def find(self, name: object, option: str | None) -> int:
        """Return the position of the one column with this name, given by the keyword `option`."""
        found = self.matches(name)
        if not found:
            raise self._absent(str(name), option)
        self.require_distinct_names(found)
        if len(found) > 1:
            spellings = listing(repr(self.names[j]) for j in found)
            remedy = "Spell it exactly in ", _source(option), "."
            raise InputError(f"{name!r} could be any of {spellings}.", *remedy)
        return found[0]

    def select(
        self, selection: str | Iterable[object], option: str, skip: Collection[int] = ()
    ) -> list[int]:
        """Expand names and ranges such as `FL:BD`. Ranges pass over the positions in `skip`."""
        items = as_items(selection)
        if isinstance(selection, str) and not self.matches(selection):
            items = [item.strip() for item in selection.split(",") if item.strip()]
        found = (j for item in items for j in self.matches(item) or self._range(item, option, skip))
        return list(dict.fromkeys(found))

    def require_distinct_names(self, positions: Iterable[int]) -> None:
        for position in positions:
            name = self.names[position]
            twins = self.matches(name)
            if len(twins) > 1:
                raise InputError(
                    f"The header has a duplicate name: columns {listing(j + 1 for j in twins)} "
                    f"are each called {name!r}.",
                    "Give each column its own name.",
                )

    def _range(self, item: str, option: str, skip: Collection[int]) -> list[int]:
        splits = [(item[:i], item[i + 1 :]) for i, char in enumerate(item) if char == ":"]
        if not splits:
            raise self._absent(item, option)
        ends = max(splits, key=lambda pair: sum(bool(self.matches(end)) for end in pair))
        first, last = (self.find(end, option) for end in ends)
        if first > last:
            cause = Message(f"The range {item!r} in ", Option(option), " runs backwards.")
            raise InputError(cause, f"Write {ends[1]}:{ends[0]}.")
        return [j for j in range(first, last + 1) if j not in skip and self.names[j]]

    def _absent(self, name: str, option: str | None) -> InputError:
        close = difflib.get_close_matches(fold(name), self._positions)
        guesses = " or ".join(repr(self.names[self._positions[key][0]]) for key in close)
        hint = f"Did you mean {guesses}? " if close else ""
        cause = Message(f"There is no column {name!r} (", _source(option), ").")
        return InputError(cause, f"{hint}The columns are: {listing(filter(None, self.names), 20)}.")


def _source(option: str | None) -> Option | str:
    return Option(option) if option else "the header"


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """Return the position of the first row that names a wanted column.

    A title can hold such a name too, so rows shaped like the table come first. If no row has a
    wanted name, the first of those is the header.
    """
    keys = {fold(name) for name in wanted} - {""}
    filled = [i for i, row in enumerate(rows) if any(row)] or [0]
    widths = Counter(len(rows[i]) for i in reversed(filled))
    width = widths.most_common(1)[0][0]
    shaped = [
        i
        for i in filled
        if abs(len(rows[i]) - width) <= 1 and sum(map(bool, rows[i])) >= min(2, width)
    ]
    named = (i for i in dict.fromkeys(shaped + filled) if _names_a_column(rows, i, keys))
    return next(named, (shaped or filled)[0])


def _names_a_column(rows: Sequence[Sequence[str]], i: int, keys: set[str]) -> bool:
    """Look for a wanted name that is not just a label shared with other rows of data."""
    row = rows[i]
    return any(
        fold(cell) in keys
        and not any(len(other) == len(row) and other[j] == cell and other != row for other in rows)
        for j, cell in enumerate(row)
    )
