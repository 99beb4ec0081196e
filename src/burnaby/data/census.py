"""The count of what a table held, and of the rows that could not be fitted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from burnaby.core.arrays import Mask
from burnaby.data.gaps import SMALL_GROUP
from burnaby.errors import InputError, Message, Option, counted, listing
from burnaby.io.specimens import Batch

MOST_PATTERNS = 20_000  # of gaps, kept to work out which columns to exclude


class Census:
    def __init__(self, measurements: Sequence[str], group: str, unit: str | None) -> None:
        self._measurements, self._group, self._unit = measurements, group, unit
        self.n_read = self.n_unlabelled = 0
        self.complete, self.incomplete = Counter[object](), Counter[object]()
        self.unmeasured = Counter[object]()  # rows without a single measurement
        self._patterns = Counter[tuple[object, bytes]]()

    def add(self, batch: Batch, missing: Mask) -> Mask:
        """Count a batch, and say which of its rows can be fitted."""
        if not self.n_read:
            names = [*self._measurements, *batch.covariates, *filter(None, [self._unit])]
            self.columns, self.gaps = np.array(names), np.zeros(len(names), dtype=int)
        group = batch.group
        assert group is not None
        labelled, broken = group.codes >= 0, missing.any(axis=1)
        self.n_read += len(group)
        self.n_unlabelled += int((~labelled).sum())
        labels = group.categories.tolist()
        is_empty = np.zeros_like(broken)
        is_empty[broken] = missing[broken, : len(self._measurements)].all(axis=1)
        kinds = ~broken, broken & ~is_empty, is_empty
        for counter, rows in zip(
            (self.complete, self.incomplete, self.unmeasured), kinds, strict=True
        ):
            counts = np.bincount(group.codes[labelled & rows], minlength=len(labels))
            counter.update(
                {label: n for label, n in zip(labels, counts.tolist(), strict=True) if n}
            )
        lost = np.flatnonzero(labelled & broken & ~is_empty)
        self.gaps += missing[lost].sum(axis=0)
        if len(self._patterns) < MOST_PATTERNS:
            self._patterns.update((labels[group.codes[i]], missing[i].tobytes()) for i in lost)
        usable: Mask = labelled & ~broken
        return usable

    @property
    def _lost_groups(self) -> list[object]:
        return [label for label in self.incomplete | self.unmeasured if label not in self.complete]

    def check(self) -> None:
        """Stop if the gaps cost a whole group or most rows, and say what to do."""
        lost, kept = self.incomplete.total(), self.complete.total()
        if not lost + kept and self.unmeasured:
            raise InputError("No row with a group has any of the measurements.")
        if not lost + kept:
            raise InputError(
                "No row has a group.", "Check that ", Option("group"), " names the right column."
            )
        gone = [each for each in self._lost_groups if self.incomplete[each] >= SMALL_GROUP]
        if not gone and lost <= kept and (len(self.complete) > 1 or not self._lost_groups):
            return
        cost = f"{lost:,} of the {lost + kept:,} labelled rows"
        cost += f", and the whole of {listing(gone)}" if gone else ""
        cause = f"Leaving out incomplete rows would lose {cost}."
        drop = self._to_exclude()
        if gone and len(self.complete) > 1 and len(drop) > len(self._measurements) / 2:
            rest = Option("where", f"{self._group}!={','.join(map(str, gone))}")
            if sum(self.incomplete[label] for label in self.complete) <= kept:
                raise InputError(cause, "To compare the other groups, add ", rest, ".")
        measured = [name for name in drop if name in self._measurements]
        if len(measured) == len(self._measurements):
            raise InputError(cause, "The groups share too few measurements. Fill the gaps.")
        others = " and ".join(f"do without {name}" for name in drop if name not in measured)
        advice: list[str | Option] = [others]
        if measured:
            advice = ["add ", Option("exclude", measured), f" and {others}" if others else ""]
        raise InputError(cause, "To keep most of every group, ", *advice, ".")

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
            short &= (sizes >= SMALL_GROUP) | (sizes.max() < SMALL_GROUP)
            if not short.any():
                return list(self.columns[dropped].tolist())
            dropped[((counts * short[codes] / sizes[codes]) @ gaps * ~dropped).argmax()] = True

    @property
    def cautions(self) -> list[str]:
        reasons = {
            "no measurements": [each for each in self._lost_groups if not self.incomplete[each]],
            "no complete row": [each for each in self._lost_groups if self.incomplete[each]],
        }
        return [
            f"These groups were left out, as they have {reason}: {listing(labels)}."
            for reason, labels in reasons.items()
            if labels
        ]

    @property
    def notices(self) -> list[str]:
        notices = self.cautions + self._of_gaps()
        if groups := listing(
            f"{label} {count:,}" for label, count in self.unmeasured.most_common()
        ):
            notices.append(
                f"Left out {counted(self.unmeasured.total(), 'row')} with no measurements: "
                f"{groups}."
            )
        return notices

    def _of_gaps(self) -> list[str]:
        if not self.incomplete:
            return []
        groups = listing(f"{label} {count:,}" for label, count in self.incomplete.most_common())
        order = np.argsort(-self.gaps, kind="stable")[: np.count_nonzero(self.gaps)]
        columns = listing(f"{self.columns[j]} {self.gaps[j]:,}" for j in order)
        text = (
            f"Left out {counted(self.incomplete.total(), 'incomplete row')}. By group: {groups}. "
        )
        text += f"Gaps by column: {columns}."
        if order.max() >= len(self._measurements) or len(order) > min(
            len(self._measurements) / 4, 8
        ):
            return [text]
        remedy = Option("exclude", self.columns[order].tolist())
        return [Message(text, " To keep them, add ", remedy, ".")]
