"""What the user can say about how a table is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from burnaby.errors import InputError, Message, Option

# Text as on the command line, several such, or a mapping to one value or several.
Choices = str | Sequence[str] | Mapping[str, object]


@dataclass(frozen=True)
class CellRules:
    """How cells that are not plain numbers are read. A model keeps them, for new specimens."""

    missing: tuple[str, ...] = ()  # codes for a missing number
    below_limit: tuple[str, ...] = ()  # codes for an amount too small to detect
    text_as_missing: bool = False
    limits: dict[str, float] = field(default_factory=dict)  # for cells that state none, by column
    states: dict[str, dict[str, float]] = field(default_factory=dict)  # of two-state text, by word

    def __or__(self, more: CellRules) -> CellRules:
        return replace(
            self,
            missing=self.missing + more.missing,
            below_limit=self.below_limit + more.below_limit,
            text_as_missing=self.text_as_missing or more.text_as_missing,
        )


@dataclass(frozen=True)
class ReadOptions:
    """Settings left at None are worked out from the table."""

    sheet: str | int | None = None  # a name, or a number counted from 1
    encoding: str | None = None
    decimal: str | None = None
    transpose: bool = False  # the specimens are in columns
    cells: CellRules = field(default_factory=CellRules)
    unknown: tuple[str, ...] = ()  # labels for an unknown group
    exact_labels: bool = False
    landmarks: str | Sequence[str] | None = None  # a table's columns of coordinates
    info: object = None  # a second table, joined by id
    group_from_id: str | None = None  # a pattern

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            cause = Message(Option("decimal"), f" must be '.' or ',', not {self.decimal!r}.")
            raise InputError(cause)

    @staticmethod
    def of(
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        transpose: bool = False,
        missing: object = None,
        below_limit: object = None,
        text_as_missing: bool = False,
        unknown: object = None,
        exact_labels: bool = False,
    ) -> ReadOptions:
        """`missing`, `below_limit` and `unknown` may each be one value or several, of any type."""
        cells = CellRules(as_texts(missing), as_texts(below_limit), text_as_missing)
        return ReadOptions(
            sheet, encoding, decimal, transpose, cells, as_texts(unknown), exact_labels
        )


def as_texts(given: object) -> tuple[str, ...]:
    if isinstance(given, list | tuple | set | range):
        return tuple(map(str, given))
    return () if given is None else (str(given),)
