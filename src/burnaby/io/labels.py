"""Turn cells into the levels of a group, a unit or a factor."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.errors import listing
from burnaby.io.names import fold
from burnaby.io.numbers import holds_numbers, numeric_codes
from burnaby.io.table import MISSING, Chunk, as_text, decoded

_UNSURE = re.compile(r"unknown|unidentified|undetermined|indeterminate|(unk|indet)\.?|\?.*|.*\?\)?")


class Labels:
    """Reads one column, spelling each label as was commonest in the chunk that first had it.

    Among groups, "unknown" or an uncertain label such as "M?" is no label.
    """

    def __init__(
        self, name: str, position: int, unknown: Sequence[str] = (), is_group: bool = False
    ) -> None:
        self.name, self.position, self._is_group = name, position, is_group
        self._unknown = {fold(str(label)) for label in unknown}
        self._unknown_numbers = set(numeric_codes(unknown))
        self._spelling: dict[str, str] = {}
        self._variants: dict[str, set[str]] = defaultdict(set)
        self._missing_words: set[str] = set()
        self._unsure: set[str] = set()

    def read(self, chunk: Chunk) -> pd.Categorical:
        """Return the labels, with sorted categories and NaN where there is none."""
        encoded = pc.dictionary_encode(_plain(chunk.columns[self.position]), null_encoding="encode")
        codes = np.asarray(encoded.indices)
        found = encoded.dictionary.to_pylist()
        labels = list(found)
        for k in np.argsort(-np.bincount(codes), kind="stable").tolist():
            labels[k] = self._label(found[k])
        levels = sorted({label for label in labels if label is not None})
        rank = {label: k for k, label in enumerate(levels)}
        recode = np.array([rank.get(label, -1) for label in labels])
        return pd.Categorical.from_codes(recode[codes], categories=pd.Index(levels))

    def notices(self) -> list[str]:
        merged = [
            f"{' and '.join(map(repr, sorted(variants)))} as {label!r}"
            for label, variants in self._variants.items()
        ]
        notices = []
        if merged:
            notices.append(
                f"Labels in {self.name!r} that differ only in case, spaces, a final period or "
                f"Unicode form are one: read {listing(merged)}."
            )
        if self._missing_words:
            words = listing(map(repr, sorted(self._missing_words)))
            notices.append(f"Read {words} in {self.name!r} as missing, not as a label.")
        if self._unsure:
            notices.append(
                f"Rows labelled {listing(map(repr, sorted(self._unsure)))} in {self.name!r} are "
                "unknowns, and are not fitted. To make a group of such a label, rename it."
            )
        return notices

    def _label(self, cell: object) -> object:
        if not isinstance(cell, str):
            unknown = cell in self._unknown_numbers or fold(str(cell)) in self._unknown
            return None if unknown or cell != cell else cell
        text, key = cell.strip(), fold(cell)
        if key in self._unknown or text in ("", "?"):
            return None
        if text in MISSING:
            self._missing_words.add(text)
            return None
        usual = self._spelling.setdefault(key.removesuffix("."), cell)
        if cell != usual:
            self._variants[usual.strip()].add(cell)
        if self._is_group and _UNSURE.fullmatch(fold(usual)):
            self._unsure.add(usual.strip())
            return None
        return usual.strip()


def _plain(column: pa.Array) -> pa.Array:
    """Keep text, numbers and booleans as they are, and spell out anything else."""
    column = decoded(column)
    if pa.types.is_string(column.type) or pa.types.is_boolean(column.type):
        return column
    return column if holds_numbers(column) else as_text(column)
