"""Find the header below any titles and comments, and match a user's column names to it."""

import difflib
import fnmatch
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from burnaby.errors import InputError, Message, Option, listing

HEAD_ROWS = 200  # searched for the header
TRANSPOSE = Message("If the specimens are in columns, give ", Option("transpose", True), ".")

_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_FEWEST_LABELS = 4


def fold(text: str) -> str:
    """Reduce text to what is left when case, outer spaces and Unicode form are ignored."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def as_items(selection: str | Iterable[object]) -> list[str]:
    return [selection] if isinstance(selection, str) else [str(item) for item in selection]


def called(names: Sequence[str], position: int) -> str:
    """What messages and options call a column, even if the header does not name it."""
    return names[position] or f"column {position + 1}"


def is_repetitive(names: Sequence[str]) -> bool:
    """Say whether these look like specimens' labels, and not like columns' names."""
    return len(names) >= max(_FEWEST_LABELS, 2 * len(set(names)))


def _number(name: str) -> Decimal | None:
    text = name.strip()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _decimals(numbers: Iterable[Decimal | None]) -> int:
    return max((-int(each.as_tuple().exponent) for each in numbers if each is not None), default=0)


@lru_cache(1)  # several steps look into one header, which may be very long
def _positions_of(names: tuple[str, ...]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        if name:
            positions[fold(name)].append(position)
    return dict(positions)


class Header:
    """Finds columns by name. An exact spelling wins over one that differs in case.

    Failing both, a number finds the one numeric name that is the same when rounded.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._positions = _positions_of(tuple(names))

    def matches(self, name: object) -> list[int]:
        return self._spelt(str(name)) or self._rounded(str(name)) or self._unnamed(str(name))

    def places(self, wanted: Sequence[str]) -> dict[str, int]:
        """Return those that are found. If "d" and "D" are both wanted, neither is the other."""
        claimed, decimals = set(wanted), _decimals(map(_number, wanted))
        found = {name: self._spelt(name) or self._rounded(name, decimals) for name in wanted}
        claims = Counter(j for positions in found.values() for j in positions)
        places: dict[str, int] = {}
        for name, positions in found.items():
            if not self._spelt(name):
                if positions and claims[positions[0]] == 1:
                    places[name] = positions[0]
            elif any(self.names[j] == name or self.names[j] not in claimed for j in positions):
                places[name] = self.find(name, None)
        return places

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
        """Expand names, patterns such as `Ws*`, and ranges such as `FL:BD` or `900:1500`.

        Patterns and ranges pass over the positions in `skip`.
        """
        items: list[str] = []
        for text in as_items(selection):
            parts = [part.strip() for part in text.split(",") if part.strip()]
            items += [text] if self.matches(text) else parts
        found: list[int] = []
        for item in items:
            found += self.matches(item) or [
                j for j in self._pattern(item) or self._range(item, option) if j not in skip
            ]
        return list(dict.fromkeys(found))

    def require_distinct_names(self, positions: Iterable[int]) -> None:
        if len(self._positions) == len(self.names):
            return
        for position in positions:
            name = self.names[position]
            twins = self.matches(name)
            if len(twins) > 1:
                rename = "Give each column its own name, or do without them: "
                raise InputError(
                    f"The header has a duplicate name: columns {listing(j + 1 for j in twins)} "
                    f"are each called {name!r}.",
                    TRANSPOSE
                    if is_repetitive(list(filter(None, self.names)))
                    else Message(rename, Option("exclude", [name]), "."),
                )

    def _spelt(self, name: str) -> list[int]:
        near = self._positions.get(fold(name), [])
        return [j for j in near if self.names[j] == name] or near

    def _unnamed(self, name: str) -> list[int]:
        if not (found := re.fullmatch(r"column (\d{1,9})", fold(name))):
            return []
        j = int(found[1]) - 1
        return [j] if 0 <= j < len(self.names) and not self.names[j] else []

    @cached_property
    def _numbers(self) -> list[tuple[Decimal, int]]:
        """The numeric names in order of size, each with its position."""
        return sorted((x, j) for j, x in enumerate(map(_number, self.names)) if x is not None)

    @cached_property
    def _precision(self) -> int:
        return _decimals(number for number, _ in self._numbers)

    def _between(self, low: Decimal, high: Decimal) -> list[int]:
        start = bisect_left(self._numbers, (low, 0))
        stop = bisect_right(self._numbers, (high, len(self.names)))
        return [j for _, j in self._numbers[start:stop]]

    def _rounded(self, name: str, decimals: int = 0) -> list[int]:
        """Compare at the coarser precision. A series has `decimals`, though 900.0 may be "900"."""
        if (number := _number(name)) is None:
            return []
        half = Decimal("0.5").scaleb(-min(max(decimals, _decimals([number])), self._precision))
        found = self._between(number, number) or self._between(number - half, number + half)
        return found if len(found) == 1 else []

    def _pattern(self, item: str) -> list[int]:
        """Only * and ? are special, since names often hold brackets."""
        keys = fnmatch.filter(self._positions, fold(item).replace("[", "[[]"))
        return sorted(j for key in keys for j in self._positions[key])

    def _numeric_range(self, item: str, ends: Sequence[str], option: str) -> list[int]:
        bounds = sorted(number for number in map(_number, ends) if number is not None)
        if len(bounds) < len(ends) or not self._numbers:
            return []
        if found := {*self._between(*bounds), *(j for end in ends for j in self.matches(end))}:
            return sorted(found)
        cause = Message(f"No column lies in the range {item!r} in ", Option(option), ".")
        extent = f"{self._numbers[0][0]} to {self._numbers[-1][0]}"
        raise InputError(cause, f"The numeric names run from {extent}.")

    def _range(self, item: str, option: str) -> list[int]:
        splits = [(item[:i], item[i + 1 :]) for i, char in enumerate(item) if char == ":"]
        if not splits:
            raise self._absent(item, option)
        ends = max(splits, key=lambda pair: sum(bool(self.matches(end)) for end in pair))
        if found := self._numeric_range(item, ends, option):
            return found
        first, last = (self.find(end, option) for end in ends)
        if first > last:
            cause = Message(f"The range {item!r} in ", Option(option), " runs backwards.")
            raise InputError(cause, f"Write {ends[1]}:{ends[0]}.")
        return [j for j in range(first, last + 1) if self.names[j]]

    def _absent(self, name: str, option: str | None) -> InputError:
        close = difflib.get_close_matches(fold(name), self._positions)
        guesses = " or ".join(repr(self.names[self._positions[key][0]]) for key in close)
        hint = f"Did you mean {guesses}? " if close else ""
        cause = Message(f"There is no column {name!r} (", _source(option), ").")
        names = list(filter(None, self.names))
        if len(names) < len(self.names):
            first = called(self.names, self.names.index(""))
            hint += f"Call a column without a name by its place, as in {first!r}. "
        turn = Message(" ", TRANSPOSE) if is_repetitive(names[1:]) else ""
        return InputError(cause, f"{hint}The columns are: {listing(names, 20)}.", turn)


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
