"""Draws the figures of the README and the tutorial."""

from pathlib import Path

import burnaby as bb

DOCS = Path(__file__).parents[1] / "docs"

result = bb.analyze(
    bb.datasets.crabs(), group="group", columns="FL:BD", log=True, ignore=bb.Growth()
)
for name in "canonical", "before", "after":
    result.plot(name).figure.savefig(DOCS / f"crabs-{name}.png", dpi=110)
