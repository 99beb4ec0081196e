"""Errors, warnings and advice. Options stay data, for each interface to word in its own terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self, SupportsFloat


@dataclass(frozen=True)
class Option:
    """An option that a message names, by its keyword in Python, with any value to give it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"


Wording = Callable[[Option], str]


class Message(str):
    """Text in Python's terms, which remembers the options among its `parts`."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(each for part in parts for each in getattr(part, "parts", [part]))
        return message


def all_of(options: Iterable[Option]) -> Message:
    """Options to give together, joined by "and"."""
    parts: list[str | Option] = [part for option in options for part in (" and ", option)]
    return Message(*parts[1:])


def worded(text: str, wording: Wording) -> str:
    parts = Message(text).parts
    return "".join(wording(part) if isinstance(part, Option) else part for part in parts)


@dataclass(frozen=True)
class Cell:
    """A place in the user's table. `row` is a file's line, or else a position counted from 1."""

    row: int
    column: str


class BurnabyError(Exception):
    """Base of every error that burnaby raises.

    Attributes:
        cause: What is wrong.
        remedy: What to do; empty where the cause says it.
        options: The `Option`s that the remedy names.
        cell: The `Cell` at fault, or None.
        cells: Every such cell that the cause lists.
    """

    def __init__(
        self,
        cause: str,
        *remedy: str | Option,
        cell: Cell | None = None,
        cells: Iterable[Cell] = (),
    ) -> None:
        self.cells = list(cells) or ([cell] if cell else [])
        self.cause, self.remedy, self.cell = cause, Message(*remedy), cell
        self.options = [part for part in self.remedy.parts if isinstance(part, Option)]
        self.message = Message(cause, " ", self.remedy) if self.remedy else Message(cause)
        super().__init__(self.message)


class InputError(BurnabyError, ValueError):
    """The data or an option is unusable."""


class NotTestableError(InputError):
    """A test would not be valid on these data."""


class BurnabyWarning(UserWarning):
    """The work went on without something that was given, such as a constant column."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: SupportsFloat, noun: str, plural: str = "") -> str:
    """Such as "1 row" or "2 rows". A verb goes in both forms: "row has", "rows have"."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"
