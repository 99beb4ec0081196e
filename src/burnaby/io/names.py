"""Match the column names that a user gives to those in a header."""

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from burnaby.errors import InputError, listing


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

    def find(self, name: object, option: str) -> int:
        """Return the position of the one column with this name."""
        found = self.matches(name)
        if not found:
            raise self._absent(str(name), option)
        self.require_distinct_names(found)
        if len(found) > 1:
            spellings = listing(repr(self.names[j]) for j in found)
            raise InputError(f"{name!r} could be any of {spellings}. Spell it exactly in {option}.")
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
                    f"are each called {name!r}. Give each column its own name."
                )

    def _range(self, item: str, option: str, skip: Collection[int]) -> list[int]:
        splits = [(item[:i], item[i + 1 :]) for i, char in enumerate(item) if char == ":"]
        if not splits:
            raise self._absent(item, option)
        ends = max(splits, key=lambda pair: sum(bool(self.matches(end)) for end in pair))
        first, last = (self.find(end, option) for end in ends)
        if first > last:
            raise InputError(
                f"The range {item!r} in {option} runs backwards. Write {ends[1]}:{ends[0]}."
            )
        return [j for j in range(first, last + 1) if j not in skip and self.names[j]]

    def _absent(self, name: str, option: str) -> InputError:
        close = difflib.get_close_matches(fold(name), self._positions)
        guesses = " or ".join(repr(self.names[self._positions[key][0]]) for key in close)
        hint = f" Did you mean {guesses}?" if close else ""
        return InputError(
            f"There is no column {name!r} ({option}).{hint} "
            f"The columns are: {listing(filter(None, self.names), 20)}."
        )
