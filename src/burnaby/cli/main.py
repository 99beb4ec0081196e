"""The `burnaby` command: its subcommands, and what each kind of failure exits with."""

import io
import os
import sys
from typing import Annotated

import typer

from burnaby import __version__
from burnaby.cli import analyze, classify, simulate
from burnaby.cli.streams import tell
from burnaby.errors import BurnabyError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(analyze.demo)
app.command()(analyze.analyze)
app.command()(classify.classify)
app.command()(simulate.simulate)
app.command()(simulate.plan)


def _version(asked: bool) -> None:
    if asked:
        print(f"burnaby {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Discriminant analysis that ignores size, growth, age, sex or batch."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app(prog_name="burnaby")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except (BurnabyError, OSError, MemoryError) as error:
        tell(str(error) or "There is not enough memory for this table.", "Error: ")
        sys.exit(2)
