"""A titled frame that knows how to write its cells."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.core.tolerances import SLACK
from burnaby.errors import counted
from burnaby.report import formats

Format = Callable[[Any], str]


def _simulated_p(p: float, floors: Floats | float) -> str:
    return formats.p_value(p, p if np.isclose(p, floors, rtol=SLACK, atol=0).any() else 0.0)


@dataclass(frozen=True)
class Table:
    title: str
    frame: pd.DataFrame
    default: Format = formats.number  # for columns of fractional numbers
    special: Mapping[str, Format] = field(default_factory=dict)
    floors: Mapping[str, Floats | float] = field(default_factory=dict)  # of simulated p-values
    numeric: bool = False  # its text stands for numbers, and is aligned like them

    def header(self) -> list[str]:
        return [str(name or "") for name in self.frame.index.names] + [str(c) for c in self.frame]

    def left_aligned(self) -> list[bool]:
        labels = [True] * self.frame.index.nlevels
        return labels + [not self.numeric and kind.kind not in "fiu" for kind in self.frame.dtypes]

    def beyond(self, shown: Table) -> str:
        """What a cut-down copy leaves out."""
        sizes = zip(self.frame.shape, shown.frame.shape, ("more row", "more column"), strict=True)
        return " and ".join(counted(n - part, what) for n, part, what in sizes if n > part)

    def flat(self) -> pd.DataFrame:
        """The frame with its labels as columns."""
        return self.frame.reset_index(allow_duplicates=True)

    def cells(self) -> Iterator[list[str]]:
        """Each row as text, its labels first."""
        special = {**self.special}
        for name, floors in self.floors.items():
            special[name] = partial(_simulated_p, floors=floors)
        styles = [special.get(str(name), self._plain) for name in self.frame]
        for label, *values in self.frame.itertuples(name=None):
            labels = label if isinstance(self.frame.index, pd.MultiIndex) else [label]
            yield [*map(str, labels), *(style(v) for style, v in zip(styles, values, strict=True))]

    def _plain(self, value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else ""
        return (
            self.default(value) if isinstance(value, float) else "" if value is None else str(value)
        )
