"""Numbers that stand for "not measured": codes such as -9 or 999, and some zeros."""

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.data.extremes import FEWEST_VALUES, Extremes, cell_at, described, group_shares
from burnaby.data.rows import Rows
from burnaby.errors import InputError, Message, Option, all_of, counted, listing

_NINES = [float(10**digits - 1) for digits in range(2, 13)]
_LARGE = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 777, 888, 7777, 8888, 998, 9998]
CODES = np.array([*_LARGE, *np.negative(_LARGE), -1, -9, -9.9, -9.99, -77, -88])  # 9 is a count

CODE_GAP = 1  # ranges of the other values: with the look of a code, this much is enough
SKEWED_GAP = 4  # in a skewed column, whose largest value is often double the next
CODE_SHARE = 0.25  # of the code itself, since 99.9 is no stranger among 99.1 to 99.4
LONG_TAIL = 3  # times the top of the core, which only skewed amounts and counts reach
TAILS_PER_UNIT = 0.02  # two long tails may well end on 99 by chance, and twenty on 999
MOST_SIGNED = 1_000  # columns with negative values, past which one may well end on -1 by chance
ZERO_GAP = 0.25  # of the largest value: lengths seldom vary fourfold, and real amounts do
ZERO_SDS = 4  # from zero to the median, which small counts and most trace amounts fall short of
TAPER = 0.6  # the lower tail over the upper; one cut short by a detection limit has under a half
MOST_ABSENT = 3  # columns: a structure that is absent takes its length, width and depth
MOST_LOST = 1 / 3  # of any group, past which it is better to lose the columns than the rows
MOST_ZERO_COLUMNS = 2_000  # examined one by one


def coded_values(rows: Rows, ends: Extremes) -> list[InputError]:
    """One error for all the codes that lie plainly outside their columns."""
    is_long = (ends.top > 0) & (ends.high / LONG_TAIL > ends.top)
    tails = np.count_nonzero(is_long & ~np.isin(ends.high, CODES))
    n_signed = np.count_nonzero((ends.low < 0) & ~np.isin(ends.low, CODES))
    is_rare = np.where(CODES < 0, n_signed < MOST_SIGNED * CODES**2, tails < TAILS_PER_UNIT * CODES)
    believed = CODES[is_rare]
    places: dict[float, list[int]] = {}
    suspects = np.isin(ends.low, believed) | np.isin(ends.high, believed)
    suspects &= (ends.low != -1) | (ends.second > 0)  # spares a wide table of scores
    for j in np.flatnonzero(suspects).tolist():
        for code in _codes_outside(rows.values[:, j], believed):
            places.setdefault(code, []).append(j)
    if not places:
        return []
    firsts = [(int((rows.values[:, at[0]] == code).argmax()), at[0]) for code, at in places.items()]
    causes, elsewhere = [], np.zeros(len(ends.low), dtype=bool)
    for first, (code, at) in zip(firsts, places.items(), strict=True):
        counts = (rows.values == code).sum(axis=0)
        more = f", like {counted(counts[at].sum() - 1, 'more cell')} of {_names(rows, at)}"
        causes.append(described(rows, *first) + (more if counts[at].sum() > 1 else "") + ".")
        counts[at] = 0
        elsewhere |= counts > 0
    also = f" That also blanks the same number in {_names(rows, np.flatnonzero(elsewhere))}"
    return [
        InputError(
            " ".join(causes) + " Such a number, far from the rest of its column, is a code.",
            "To read it as a missing value, give ",
            all_of(Option("missing", code) for code in places),
            ".",
            f"{also}: if it is real there, empty the coded cells instead."
            if elsewhere.any()
            else "",
            cell=cell_at(rows, *firsts[0]),
        )
    ]


def _codes_outside(column: Floats, believed: Floats) -> list[float]:
    is_code = np.isin(column, believed)
    if is_code.all():
        return []
    low, high = column[~is_code].min(), column[~is_code].max()
    codes = np.unique(column[is_code])
    gaps = np.maximum(low - codes, np.where(codes > 0, codes - high, 0))
    is_skewed = high > LONG_TAIL * np.median(column[~is_code])
    ranges = SKEWED_GAP if is_skewed else CODE_GAP
    is_far = (gaps > ranges * (high - low)) & (gaps > CODE_SHARE * np.abs(codes))
    is_far |= (codes < 0) & (low >= 0)  # however skewed the column, it has no other negative
    is_far &= (codes != -1) | (low > 0)  # -1, 0 and 1 are scores
    is_far &= (high > low) | (np.abs(codes) > 100)  # two values are two states
    return [float(code) for code in codes[is_far]]


def unmeasured_zeros(rows: Rows, ends: Extremes) -> tuple[list[InputError], list[str]]:
    """Zeros far below the rest of their columns: an error, if absence cannot explain them."""
    with_zeros = np.flatnonzero((ends.low == 0) & (ends.high > 0))
    apart = with_zeros[ends.second[with_zeros] > ZERO_GAP * ends.high[with_zeros]]
    apart = apart[ends.n_values[apart] > FEWEST_VALUES / 2][:MOST_ZERO_COLUMNS]
    plain = [j for j in apart.tolist() if _stands_clear_of_zero(rows.values[:, j])]
    if not plain:
        return [], []
    zeros = rows.values[:, with_zeros] == 0
    patterns = {zeros[:, k].tobytes() for k in np.searchsorted(with_zeros, plain)}
    is_gap = np.array([each.tobytes() in patterns for each in zeros.T])  # in the very same rows
    columns, lost = with_zeros[is_gap], zeros[:, is_gap].any(axis=1)
    shares = group_shares(rows, lost)
    is_many, by_group = len(plain) > MOST_ABSENT, np.isin(shares, (0, 1)).all()
    if by_group and not is_many:  # a character that some groups lack
        return [], []
    first = int(zeros[:, is_gap][:, 0].argmax()), int(columns[0])
    cause = (
        f"In {counted(lost.sum(), 'row')}, from row {cell_at(rows, *first).row}, there is a 0 in "
        f"{_names(rows, columns)}, far below the other values."
    )
    remedy = _for_zeros(rows, columns, bool(shares.max() <= MOST_LOST and is_gap.all()))
    error = InputError(cause, 'If 0 means "not measured", ', remedy, cell=cell_at(rows, *first))
    return ([error], []) if is_many and not by_group else ([], [error.message])


def _stands_clear_of_zero(column: Floats) -> bool:
    others = column[column != 0]
    low, middle, high = np.quantile(others, [0.05, 0.5, 0.95])
    return bool(
        others.min() > ZERO_GAP * others.max()
        and middle > ZERO_SDS * others.std()
        and middle - low > TAPER * (high - middle)
        and len(np.unique(others)) >= FEWEST_VALUES
    )


def _for_zeros(rows: Rows, columns: Ints, spares_rows: bool) -> Message:
    """A code applies to every column, so it is advised only where no zero is real."""
    if spares_rows or len(columns) == len(rows.layout.columns):
        return Message("give ", Option("missing", 0), ".")
    names = [rows.layout.columns[j] for j in columns]
    return Message("add ", Option("exclude", names), ", or empty those cells.")


def _names(rows: Rows, columns: Ints | list[int]) -> str:
    return listing((rows.layout.columns[j] for j in columns), 12)
