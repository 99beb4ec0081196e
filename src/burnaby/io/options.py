"""What the user can say about how a table is written."""

from dataclasses import dataclass

from burnaby.errors import InputError, Message, Option


@dataclass(frozen=True)
class ReadOptions:
    """Settings left at None are worked out from the table.

    `sheet` is a name, or a number counted from 1. `missing` adds codes for a missing number, and
    `unknown` adds labels for an unknown group.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            cause = Message(Option("decimal"), f" must be '.' or ',', not {self.decimal!r}.")
            raise InputError(cause)

    @staticmethod
    def of(
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        missing: object = None,
        unknown: object = None,
    ) -> "ReadOptions":
        """`missing` and `unknown` may each be one value or several, of any type."""
        return ReadOptions(sheet, encoding, decimal, _texts(missing), _texts(unknown))


def _texts(given: object) -> tuple[str, ...]:
    if isinstance(given, list | tuple | set):
        return tuple(map(str, given))
    return () if given is None else (str(given),)
