"""Recognise row counters and codes for the group, from totals kept as the rows go by."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from burnaby.io.names import fold

_COUNTER_NAME = re.compile(r"index|row|rownames|obs|no\.|nr\.?|#|unnamed: 0")
_NO_GROUP = ""

_Floats = NDArray[np.float64]
GROUP_CODE = "a code for the group"


def is_whole(values: _Floats) -> NDArray[np.bool_]:
    """Say which columns have nothing but whole numbers and gaps."""
    return np.asarray(~((values > np.floor(values)) | np.isinf(values)).any(axis=0))


class Bookkeeping:
    """Its verdicts do not depend on how the rows are split into batches."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._whole = np.ones(len(names), dtype=bool)
        self._last = np.full(len(names), np.nan)
        self._ups = np.zeros(len(names))  # steps of +1
        self._restarts = np.zeros((2, len(names)))  # steps down to 0, and to 1
        self._groups: dict[str, _Floats] = {}  # count, sum of sines, least and greatest

    def add(self, values: _Floats, group: pd.Categorical) -> None:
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
            parts = [np.stack([~np.isnan(rows), np.nan_to_num(np.sin(rows)), rows, rows], axis=1)]
            if labels[code] in self._groups:
                parts.append(self._groups[labels[code]][None])
            self._groups[labels[code]] = _pooled(np.concatenate(parts))

    def reasons(self) -> list[str | None]:
        """Say of each column why it is not a measurement, or None if it may be one."""
        totals = np.stack(list(self._groups.values()))
        known = np.array([label != _NO_GROUP for label in self._groups])
        reasons: list[str | None] = [None] * len(self._names)
        for k in np.flatnonzero(self._whole & totals[:, 0].any(axis=0)).tolist():
            present = totals[:, 0, k] > 0
            named = _COUNTER_NAME.fullmatch(fold(self._names[k]))
            if _is_group_code(totals[present & known, :, k]):
                reasons[k] = GROUP_CODE
            elif named or self._counts(k, totals[present, :, k]):
                reasons[k] = "a row counter"
        return reasons

    def _counts(self, k: int, groups: _Floats) -> bool:
        """Recognise 1, 2, 3, ... in any order, with or without restarts.

        Sorted measurements differ in having ties and gaps, and in not starting from 0 or 1.
        """
        n, sines, start, end = _pooled(groups)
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
            (least, most) == (start, start + count - 1) and _is_run(sines, least, most)
            for count, sines, least, most in groups
        )


def _pooled(totals: _Floats) -> _Floats:
    count, sines = totals[:, :2].sum(axis=0)
    return np.array([count, sines, np.fmin.reduce(totals[:, 2]), np.fmax.reduce(totals[:, 3])])


def _is_group_code(groups: _Floats) -> bool:
    counts, _, least, most = groups.T
    return bool((least == most).all() and len(set(least)) > 1 and counts.mean() >= 2)


def _is_run(sines: float, first: float, last: float) -> bool:
    """Say whether this is sin(first) + ... + sin(last): a checksum that ignores the order."""
    expected = np.sin((first + last) / 2) * np.sin((last - first + 1) / 2) / np.sin(0.5)
    return bool(abs(sines - expected) < 1e-8)
