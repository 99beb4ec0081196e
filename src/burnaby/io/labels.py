"""Turn cells into the levels of a group, a unit or a factor."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.errors import listing
from burnaby.io.names import fold
from burnaby.io.numbers import holds_numbers, numeric_codes
from burnaby.io.table import MISSING, Chunk, as_text


class Labels:
    """Reads one column, spelling each label as was commonest in the chunk that first had it."""

    def __init__(self, name: str, position: int, unknown: Sequence[str] = ()) -> None:
        self.name = name
        self.position = position
        self._unknown = {fold(str(label)) for label in unknown}
        self._unknown_numbers = set(numeric_codes(unknown))
        self._spelling: dict[str, str] = {}
        self._variants: dict[str, set[str]] = defaultdict(set)
        self._missing_words: set[str] = set()

    def read(self, chunk: Chunk) -> pd.Categorical:
        """Return the labels, with sorted categories and NaN where there is none."""
        encoded = pc.dictionary_encode(_plain(chunk.columns[self.position]), null_encoding="encode")
        codes = np.asarray(encoded.indices)
        found = encoded.dictionary.to_pylist()
        labels: list[Any] = [None] * len(found)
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
                f"Labels in {self.name!r} that differ only in case, spaces or Unicode form "
                f"are one: read {listing(merged)}."
            )
        if self._missing_words:
            words = listing(map(repr, sorted(self._missing_words)))
            notices.append(f"Read {words} in {self.name!r} as missing, not as a label.")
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
        usual = self._spelling.setdefault(key, cell)
        if cell != usual:
            self._variants[usual.strip()].add(cell)
        return usual.strip()


def _plain(column: pa.Array) -> pa.Array:
    """Keep text, numbers and booleans as they are, and spell out anything else."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_string(column.type) or pa.types.is_boolean(column.type):
        return column
    return column if holds_numbers(column) else as_text(column)
