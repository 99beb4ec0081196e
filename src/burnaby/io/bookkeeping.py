"""Recognise row counters and codes for the group, from totals kept as the rows go by."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Mask
from burnaby.io.names import fold

_COUNTER_NAME = re.compile(r"index|row|rownames|obs|no\.|nr\.?|#|unnamed: 0")
_NO_GROUP = ""
_CHECKSUM_TOLERANCE = 1e-8  # above the rounding in millions of sines, and seldom met by chance
GROUP_CODE = "a code for the group"


def is_whole(values: Floats) -> Mask:
    """Say which columns have nothing but whole numbers and gaps."""
    return np.asarray(~((values > np.floor(values)) | np.isinf(values)).any(axis=0))


class _Totals(NamedTuple):
    """Of some rows, with an entry for each column."""

    n: Floats
    sines: Floats
    least: Floats
    most: Floats


def _pooled(a: _Totals, b: _Totals) -> _Totals:
    return _Totals(a.n + b.n, a.sines + b.sines, np.fmin(a.least, b.least), np.fmax(a.most, b.most))


class Bookkeeping:
    """Its verdicts do not depend on how the rows are split into batches."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._whole = np.ones(len(names), dtype=bool)
        self._last = np.full(len(names), np.nan)
        self._ups = np.zeros(len(names))  # steps of +1
        self._restarts = np.zeros((2, len(names)))  # steps down to 0, and to 1
        self._groups: dict[str, _Totals] = {}

    def add(self, values: Floats, group: pd.Categorical) -> None:
        self._whole &= is_whole(values)
        values = np.where(self._whole, values, np.nan)
        filled = pd.DataFrame(np.vstack([self._last, values])).ffill().to_numpy()
        steps, self._last = values - filled[:-1], filled[-1].copy()
        self._ups += (steps == 1).sum(axis=0)
        self._restarts += [((steps < 0) & (values == start)).sum(axis=0) for start in (0, 1)]

        order = np.argsort(group.codes)
        codes, starts = np.unique(group.codes[order], return_index=True)
        labels = [*map(str, group.categories), _NO_GROUP]
        for code, rows in zip(codes, np.split(values[order], starts[1:]), strict=True):
            n, sines = (~np.isnan(rows)).sum(axis=0), np.nansum(np.sin(rows), axis=0)
            totals = _Totals(n, sines, np.fmin.reduce(rows), np.fmax.reduce(rows))
            earlier = self._groups.get(labels[code])
            self._groups[labels[code]] = totals if earlier is None else _pooled(earlier, totals)

    def reasons(self) -> list[str | None]:
        """Say of each column why it is not a measurement, or None if it may be one."""
        overall = reduce(_pooled, self._groups.values())
        reasons: list[str | None] = [None] * len(self._names)
        for k in np.flatnonzero(self._whole & (overall.n > 0)).tolist():
            if self._is_group_code(k):
                reasons[k] = GROUP_CODE
            elif _COUNTER_NAME.fullmatch(fold(self._names[k])) or self._is_counter(k, overall):
                reasons[k] = "a row counter"
        return reasons

    def _is_group_code(self, k: int) -> bool:
        groups = [each for label, each in self._groups.items() if label != _NO_GROUP and each.n[k]]
        return (
            all(each.least[k] == each.most[k] for each in groups)
            and len({each.least[k] for each in groups}) > 1
            and sum(each.n[k] for each in groups) >= 2 * len(groups)
        )

    def _is_counter(self, k: int, overall: _Totals) -> bool:
        """Recognise 1, 2, 3, ... in any order, with or without restarts.

        Sorted measurements differ in having ties and gaps, and in not starting from 0 or 1.
        """
        n, sines, start, end = (total[k] for total in overall)
        span, ups = end - start + 1, self._ups[k]
        if span < 4 or span > 2 * n:
            return False
        if start not in (0, 1):
            return bool(n >= 50 and ups == n - 1)
        if (ups + self._restarts[int(start), k]) / (n - 1) >= 0.9 and ups / (n - 1) > 0.7:
            return True
        if span >= 10 and n % span == 0 and _is_run(sines / (n // span), start, end):
            return True
        return all(
            (least[k], most[k]) == (start, start + n[k] - 1) and _is_run(sines[k], start, most[k])
            for n, sines, least, most in self._groups.values()
            if n[k]
        )


def _is_run(sines: float, first: float, last: float) -> bool:
    """Say whether this is sin(first) + ... + sin(last): a checksum that ignores the order."""
    expected = np.sin((first + last) / 2) * np.sin((last - first + 1) / 2) / np.sin(0.5)
    return bool(abs(sines - expected) < _CHECKSUM_TOLERANCE)
