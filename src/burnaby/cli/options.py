"""Options that several commands share."""

from typing import Annotated

from typer import Option

Alpha = Annotated[float, Option(help="The level of the tests.")]
Seed = Annotated[int, Option(help="The seed of the random numbers.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
