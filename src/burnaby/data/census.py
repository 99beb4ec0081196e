"""The count of what a table held, and of the rows that could not be fitted."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Mask
from burnaby.errors import InputError, listing

MOST_PATTERNS = 20_000  # of gaps, kept to work out which columns to exclude


class Census:
    def __init__(self, columns: Sequence[str], n_measured: int) -> None:
        self.columns = np.array(columns)  # the measurements, then the covariates and the unit
        self.n_measured = n_measured
        self.n_read = 0
        self.n_unlabelled = 0
        self.complete: Counter[Any] = Counter()
        self.incomplete: Counter[Any] = Counter()
        self.gaps = np.zeros(len(columns), dtype=int)
        self._patterns: Counter[tuple[Any, bytes]] = Counter()

    def add(self, group: pd.Categorical, missing: Mask) -> Mask:
        """Count a batch, and say which of its rows can be fitted."""
        labelled, broken = group.codes >= 0, missing.any(axis=1)
        self.n_read += len(group)
        self.n_unlabelled += int((~labelled).sum())
        labels = group.categories.tolist()
        for counter, rows in (self.complete, ~broken), (self.incomplete, broken):
            counts = np.bincount(group.codes[labelled & rows], minlength=len(labels))
            counter += Counter(dict(zip(labels, counts.tolist(), strict=True)))
        lost = np.flatnonzero(labelled & broken)
        self.gaps += missing[lost].sum(axis=0)
        if len(self._patterns) < MOST_PATTERNS:
            self._patterns.update((labels[group.codes[i]], missing[i].tobytes()) for i in lost)
        usable: Mask = labelled & ~broken
        return usable

    def check(self) -> None:
        """Stop if the gaps cost a whole group or most rows, and say what to do."""
        lost, kept = self.incomplete.total(), self.complete.total()
        if not lost + kept:
            raise InputError("No row has a group. Check that --group names the right column.")
        gone = [label for label in self.incomplete if label not in self.complete]
        if not gone and lost <= kept:
            return
        cost = f"{lost:,} of the {lost + kept:,} labelled rows"
        cost += f", and the whole of {listing(gone)}" if gone else ""
        drop = self._to_exclude()
        measured = [name for name in drop if name in self.columns[: self.n_measured]]
        advice = [f'add --exclude "{",".join(measured)}"'] if measured else []
        advice += [f"do without {name}" for name in drop if name not in measured]
        if len(measured) == self.n_measured:
            advice = ["fill the gaps, or mark the groups that were not measured with --unknown"]
        raise InputError(
            f"Leaving out incomplete rows would lose {cost}. To keep most of every group, "
            f"{' and '.join(advice)}."
        )

    def _to_exclude(self) -> list[str]:
        """The emptiest columns, until every group keeps two thirds of its rows."""
        labels, codes = np.unique([str(label) for label, _ in self._patterns], return_inverse=True)
        gaps = np.array([np.frombuffer(pattern, dtype=bool) for _, pattern in self._patterns])
        counts = np.array(list(self._patterns.values()))
        complete = {str(label): count for label, count in self.complete.items()}
        sizes = np.bincount(codes, counts) + [complete.get(label, 0) for label in labels]
        dropped = np.zeros(len(self.columns), dtype=bool)
        while True:
            broken = gaps[:, ~dropped].any(axis=1)
            short = np.bincount(codes, counts * broken) > sizes / 3
            if not short.any():
                return list(self.columns[dropped].tolist())
            dropped[((counts * short[codes] / sizes[codes]) @ gaps * ~dropped).argmax()] = True

    @property
    def notices(self) -> list[str]:
        if not self.incomplete:
            return []
        groups = listing(f"{label} {count:,}" for label, count in self.incomplete.most_common())
        order = np.argsort(-self.gaps, kind="stable")[: np.count_nonzero(self.gaps)]
        columns = listing(f"{self.columns[j]} {self.gaps[j]:,}" for j in order)
        few = order.max() < self.n_measured and len(order) <= min(self.n_measured / 4, 8)
        advice = f' To keep them, add --exclude "{",".join(self.columns[order])}".' * bool(few)
        return [
            f"Left out {self.incomplete.total():,} incomplete row(s). By group: {groups}. "
            f"Gaps by column: {columns}.{advice}"
        ]
