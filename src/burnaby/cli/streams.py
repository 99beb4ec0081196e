"""Messages, which go to standard error so that results can be piped."""

import sys

from burnaby.present.terminal import printable


def tell(message: str, label: str = "Note: ") -> None:
    print(label + printable(message), file=sys.stderr)
