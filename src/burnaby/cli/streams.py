"""Messages, which go to standard error so that results can be piped."""

import sys

from burnaby.errors import worded
from burnaby.report.flags import as_flag
from burnaby.report.terminal import printable


def tell(message: str, label: str = "Note: ") -> None:
    print(label + printable(worded(message, as_flag)), file=sys.stderr)
