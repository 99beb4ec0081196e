"""The entry point, and what each kind of failure exits with."""

import io
import os
import sys

from burnaby.errors import BurnabyError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            from burnaby.cli.app import app  # here, so that Ctrl-C during start-up is quiet too

            app(prog_name="burnaby")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except (BurnabyError, OSError, MemoryError) as error:
        from burnaby.cli.streams import tell

        text = error.message if isinstance(error, BurnabyError) else str(error)
        tell(text or "There is not enough memory for this table.", "Error: ")
        sys.exit(2)
