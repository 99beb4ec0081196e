"""What a table's columns hold, and how their values behave from row to row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.io.labels import Labels
from burnaby.io.numbers import Numbers
from burnaby.io.table import MISSING, Chunk, RawTable, as_text, is_text

MOST_CELLS = 4_000_000  # that are kept. Past this, each chunk adds only its first rows
ROWS_OF_A_CHUNK = 500
MOST_LABELS = 40  # columns of text, and of numbers that repeat, to compare the others with
MOST_TWINS = 50  # pairs of rows, for a first look
FEWEST_CHANGES = 5  # to be expected by chance, before their absence means anything
SLIPS = 0.05  # the share of levels or of rows that may be mistyped
_TAG = r"^\s*\pL[\pL. _/-]*\d+\s*$"  # such as PK 556
_WITH_UNIT = r"^\s*[+-]?\d[\d.,]*[ \xa0]?([mckuµμ]?[mg][²³23]?|in|px|deg|°|%)\s*$"


def words_of(name: str) -> str:
    """The name in lower case, with a space between its words, its numbers and its signs."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", name).replace("[", "(").replace("]", ")")
    words = re.findall(r"[µμmc]m\^?[23²³](?!\d)|[^\W\d_]+|\d+|[()/%‰°#±]", spaced)
    # These are labels and elements, and not grams, milligrams or a standard error.
    return " ".join(word if word in ("G", "Mg", "MG", "Se") else word.lower() for word in words)


@dataclass
class Key:
    """A column taken as labels: `levels` has a number from 1 for each, and 0 for none."""

    name: str
    levels: Ints
    groups: Ints
    is_text: bool

    @cached_property
    def in_groups(self) -> Ints:
        """A level for each pair of a level and a group."""
        pairs = self.levels * (self.groups.max() + 1) + self.groups
        return np.where(self.levels, np.unique(pairs, return_inverse=True)[1] + 1, 0)

    @cached_property
    def twins(self) -> Ints:
        """2 × some pairs of rows that share a level, from all over the table."""
        order = np.argsort(self.levels, kind="stable")
        places = np.flatnonzero((np.diff(self.levels[order]) == 0) & (self.levels[order[1:]] > 0))
        places = places[:: len(places) // MOST_TWINS + 1]
        return order[[places, places + 1]]

    @cached_property
    def is_nested(self) -> bool:
        """Whether each level lies in one group, as a specimen does and a site need not."""
        known = (self.levels > 0) & (self.groups > 0)
        n_levels = len(np.unique(self.levels[known]))
        return len(np.unique(self.in_groups[known])) <= (1 + SLIPS) * n_levels


@dataclass
class Column:
    """The counts are of every row, and `cells` holds the numbers in some or all of them."""

    name: str
    survey: Survey
    cells: Floats
    position: int
    n_numbers: int
    n_words: int
    n_with_units: int
    n_below_limit: int
    n_tags: int

    @cached_property
    def words(self) -> str:
        return words_of(self.name)

    @cached_property
    def values(self) -> Floats:
        return self.cells[np.isfinite(self.cells)]

    @cached_property
    def groups(self) -> Ints:
        """Of the `values`, counted from 1; 0 for none."""
        return self.survey.groups[np.isfinite(self.cells)]

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.values == np.floor(self.values)).all())

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.values)

    @cached_property
    def tally(self) -> tuple[Ints, Floats, Ints]:
        """Each distinct pair of a group and a value, in order, and how many rows have it."""
        pairs, counts = np.unique(self.groups + 1j * self.values, return_counts=True)
        return pairs.real.astype(int), pairs.imag, counts

    @cached_property
    def steps(self) -> Floats:
        """From each row to the next of its group."""
        order = np.argsort(self.groups, kind="stable")
        return np.asarray(np.diff(self.values[order])[np.diff(self.groups[order]) == 0])

    @cached_property
    def key(self) -> Key:
        levels = np.where(np.isfinite(self.cells), self.distinct.searchsorted(self.cells) + 1, 0)
        return Key(self.name, levels, self.survey.groups, is_text=False)

    @cached_property
    def nonzero(self) -> Column:
        return self.only(self.cells != 0)

    @cached_property
    def repeats(self) -> bool:
        return 1 < len(self.distinct) <= len(self.values) / 2

    @cached_property
    def changes_by_chance(self) -> float:
        """From each row to the next of its group, were the rows shuffled."""
        groups, _, counts = self.tally
        pairs = counts * (counts - 1) / np.bincount(self.groups)[groups]
        return float(len(self.steps) - pairs.sum())

    @cached_property
    def runs(self) -> float:
        """How far neighbours in a group are equal: 0 as by chance, and 1 if they all are."""
        if self.changes_by_chance < FEWEST_CHANGES:
            return 0.0
        return float(1 - np.count_nonzero(self.steps) / self.changes_by_chance)

    @cached_property
    def scores(self) -> Floats:
        """The cells less their groups' means, at unit length, with 0 for a gap."""
        means = np.bincount(self.groups, self.values) / np.maximum(np.bincount(self.groups), 1)
        scores = np.zeros(len(self.cells))
        scores[np.isfinite(self.cells)] = self.values - means[self.groups]
        return scores / (np.linalg.norm(scores) or 1)

    def changes_within(self, levels: Ints) -> tuple[int, int]:
        """How many rows differ from the last of their level, and how many could."""
        present = np.isfinite(self.cells) & (levels > 0)
        levels, values = levels[present], self.cells[present]
        of_level = np.zeros(levels.max(initial=0) + 1)
        of_level[levels] = values
        n_levels = np.count_nonzero(np.bincount(levels))
        return int(np.count_nonzero(of_level[levels] != values)), len(values) - int(n_levels)

    def is_constant_within(self, levels: Ints) -> bool:
        """Whether rows of one level, of which there are several to a level, share their value."""
        changes, repeats = self.changes_within(levels)
        n = np.count_nonzero(np.isfinite(self.cells) & (levels > 0))
        return bool(not changes and 1 < n - repeats <= n / 2)

    def only(self, rows: Mask) -> Column:
        """With gaps in the other rows."""
        return replace(self, cells=np.where(rows, self.cells, np.nan))

    def once_in(self, levels: Ints) -> Column:
        """With a gap in each row of a level but the first."""
        present = np.flatnonzero(np.isfinite(self.cells) & (levels > 0))
        firsts = present[np.unique(levels[present], return_index=True)[1]]
        return self.only(np.isin(np.arange(len(levels)), firsts))


class Survey:
    """Reads some columns of some chunks. It does not depend on how the rows are split up."""

    def __init__(
        self,
        table: RawTable,
        chunks: Iterable[Chunk],
        numbers: Numbers,
        positions: Sequence[int],
        groups: Labels | None = None,
    ) -> None:
        self.names, self.group_name = table.names, groups.name if groups else ""
        counts, kept = np.zeros((5, len(positions)), int), 0
        cells, labels, texts = list[Floats](), list[pa.Array](), list[Chunk]()
        for chunk in chunks:
            n_numbers, n_words = numbers.census(chunk, positions)
            values, some = np.full((len(chunk.rows), len(positions)), np.nan), n_numbers > 0
            values[:, some], below = numbers.convert(chunk, np.compress(some, positions).tolist())
            counts[:2] += n_numbers, n_words
            for k in np.flatnonzero(n_words).tolist():
                if is_text(column := chunk.columns[positions[k]]):
                    counts[2, k] += pc.match_substring_regex(column, _WITH_UNIT).true_count
                    counts[4, k] += pc.match_substring_regex(column, _TAG).true_count
            counts[3, some] += below.sum(axis=0)
            head = slice(ROWS_OF_A_CHUNK if kept > MOST_CELLS else len(values))
            kept += values.size
            cells.append(values[head].copy())
            texts.append(chunk.head(head.stop, positions))
            found = groups.read(chunk)[head] if groups else pd.Categorical([None] * len(values))
            labels.append(
                pa.array(found.rename_categories(str).astype(object), pa.string(), from_pandas=True)
            )
        self.groups = levels_of(pa.concat_arrays(labels))
        each = zip(positions, np.vstack(cells).T, counts.T.tolist(), strict=True)
        self.columns = {j: Column(table.names[j], self, values, j, *n) for j, values, n in each}
        self._labels = []
        for k in np.flatnonzero(counts[1] > counts[0])[:MOST_LABELS].tolist():
            ids = ids_of(pa.concat_arrays([as_text(chunk.columns[k]) for chunk in texts]))
            self._labels.append(Key(table.names[positions[k]], ids, self.groups, is_text=True))

    @cached_property
    def repeating(self) -> dict[int, Column]:
        """The first columns of numbers that repeat enough to be labels."""
        found = ((j, column) for j, column in self.columns.items() if column.repeats)
        return dict(islice(found, MOST_LABELS))

    @cached_property
    def keys(self) -> list[Key]:
        """Text, and whole numbers that repeat, as those of stations or specimens do."""
        return self._labels + [each.key for each in self.repeating.values() if each.is_whole]

    @cached_property
    def points(self) -> set[frozenset[str]]:
        """The other words of the names that come both with an x and with a y."""
        xs, ys = ({frozenset(w - {axis}) for w in self.all_words if axis in w} for axis in "xy")
        return xs & ys

    @cached_property
    def margin(self) -> int:
        """The first column after some numbers that has neither a name nor cells."""
        columns = self.columns.items()
        start = next((j for j, each in columns if each.n_numbers > each.n_words), len(self.names))
        blank = (j for j, each in columns if not (each.name or each.n_numbers or each.n_words))
        return next((j for j in blank if j > start), len(self.names))

    @cached_property
    def all_words(self) -> list[set[str]]:
        return [set(words_of(name).split()) for name in self.names]


def levels_of(column: pa.Array) -> Ints:
    """A number from 1 for each distinct cell, and 0 for an empty one."""
    text = as_text(column)
    codes = np.asarray(pc.dictionary_encode(text).indices) + 1
    return np.where(pc.equal(text, ""), 0, codes)


def ids_of(column: pa.Array) -> Ints:
    """Likewise, and 0 for a cell such as NA: those that lack an id do not share one."""
    is_missing = pc.is_in(as_text(column), pa.array(sorted(MISSING)))
    return np.where(is_missing, 0, levels_of(column))
