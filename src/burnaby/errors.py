"""The one family of errors and warnings."""

from collections.abc import Iterable


class BurnabyError(Exception):
    """Base of every error that burnaby raises."""


class InputError(BurnabyError, ValueError):
    """The data or an option is unusable. The message gives the cause and the remedy."""


class NotTestableError(InputError):
    """A test would not be valid on these data. The message says why."""


class BurnabyWarning(UserWarning):
    """The fit went on without something that was given, such as a constant column."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
