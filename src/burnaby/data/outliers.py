"""Values so far from the rest of their column that they must be codes or slips."""

from collections.abc import Iterator

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.data.codes import coded_values, unmeasured_zeros
from burnaby.data.extremes import (
    FEWEST_VALUES,
    TRIMMED,
    Extremes,
    cell_at,
    described,
    group_shares,
    spread_over,
)
from burnaby.data.rows import Rows
from burnaby.errors import Cell, InputError, Message, Option

SUSPECT = 10  # times the range of the other values
ABSURD = 1_000  # from here, rounding error would swamp the other rows
MOST_EXAMINED = 20  # columns for each rule, the likeliest first, which bounds the time
MOST_NAMED = 5  # slips in one caution
MOST_SAMPLED = 2_000  # rows or columns, which give a median closely enough

# Slipped decimals, in powers of ten from the median of the specimen's group.
SLIPS = {1: "ten", 2: "a hundred", 3: "a thousand"}
STRAY = 0.5  # threefold: nearer to a slip than to the median
LEAST_SLIP = 0.75  # nearly sixfold, which leaves room for a specimen's own departure
SLIP_SDS = 6  # a tenfold change must be this many SDs, or a skewed column could give it
CLEAR = 2  # times as far out as any ordinary value, since a tail thins out by degrees
SMALL_COUNT = 2  # counts that go this low vary tenfold by nature
MOST_STRAYS = 0.05  # of the rows; any more are a long tail, or a second kind of specimen


def wild_value(rows: Rows) -> list[str]:
    """Cautions about values that look wrong. Those that would wreck the fit are one error."""
    with np.errstate(all="ignore"):  # a constant column has no range, and a zero no log
        ends = Extremes.of(rows.values)
        errors, cautions = unmeasured_zeros(rows, ends)
        if errors := coded_values(rows, ends) + errors:
            raise _together(errors)
        slips, far = dict(_slips(rows, ends)), sorted(_far_values(rows, ends), reverse=True)
    if absurd := [_far_error(rows, *each) for each in far if each[0] > ABSURD]:
        raise _together(absurd)
    if slips:
        more = f" So are {len(slips) - MOST_NAMED:,} more." if len(slips) > MOST_NAMED else ""
        named = " ".join(list(slips.values())[:MOST_NAMED])
        cautions.append(f"{named}{more} Check for a slipped decimal point.")
    others = (_far_error(rows, *each) for each in far)
    return cautions + [error.message for error in others if error.cell not in slips][:1]


def _together(errors: list[InputError]) -> InputError:
    remedies = {error.remedy: (" ", error.remedy) for error in errors}
    remedy = [part for parts in remedies.values() for part in parts][1:]
    return InputError(" ".join(error.cause for error in errors), *remedy, cell=errors[0].cell)


def _likeliest(scores: Floats, least: float) -> list[int]:
    over = np.flatnonzero(scores > least)
    return sorted(over[np.argsort(-scores[over])[:MOST_EXAMINED]].tolist())


def _far_values(rows: Rows, ends: Extremes) -> Iterator[tuple[float, int, int]]:
    """The gap, row and column of values beyond a wide gap, on the scale of the analysis."""
    low, high, bottom, top = map(rows.transform.apply, (ends.low, ends.high, ends.bottom, ends.top))
    for j in _likeliest(np.where(top > bottom, (high - low) / (top - bottom), 0), SUSPECT):
        column = rows.transform.apply(rows.values[:, j])
        values = np.unique(column)
        is_sparse = len(values) < FEWEST_VALUES and not rows.values[:, j].all()
        if is_sparse or not np.isfinite(values).all():  # rare counts come in any size
            continue
        trim = min(1 + len(values) // TRIMMED, MOST_NAMED)
        for end in values, -values[::-1]:
            inner, outer = end[-trim - 1 : -1], end[-trim:]
            if not len(beyond := np.flatnonzero(outer - inner > SUSPECT * (inner - end[trim]))):
                continue
            edge, turned = inner[beyond[0]], column if end is values else -column
            if group_shares(rows, turned > edge).max() < 1:  # or else a group is like that
                span = edge - end[1 if end[1] - end[0] <= edge - end[1] else trim]
                for value in outer[beyond[0] :]:
                    yield float((value - edge) / span), int((turned == value).argmax()), j


def _far_error(rows: Rows, gap: float, i: int, j: int) -> InputError:
    return InputError(
        f"{described(rows, i, j)}, which is {gap:,.0f} times the range of the other values away "
        "from them.",
        Message("If it is a code, give ", Option("missing", float(rows.values[i, j]))),
        ". Otherwise correct it, take logs, or leave out the column.",
        cell=cell_at(rows, i, j),
    )


def _slips(rows: Rows, ends: Extremes) -> Iterator[tuple[Cell, str]]:
    """Values that a power of ten would bring back among their group."""
    reach = np.log(np.maximum(ends.bottom / ends.low, ends.high / ends.top))
    scores = reach / np.log(2 * ends.top / ends.bottom)
    positive = np.flatnonzero(ends.low > 0)
    for j in _likeliest(np.where((ends.low > 0) & (reach > np.log(1.5)), scores, 0), 0):
        offsets = _from_medians(np.log10(rows.values[:, j]), rows.codes)
        sizes = np.abs(offsets)
        strays = np.flatnonzero(sizes > STRAY)
        if len(rows) < FEWEST_VALUES or not 0 < len(strays) <= max(2, MOST_STRAYS * len(rows)):
            continue
        usual = sizes[sizes <= STRAY]
        sd = float(np.sqrt(np.mean(usual**2)))
        if sd * SLIP_SDS > 1 or sizes[strays].min() < CLEAR * usual.max():
            continue
        if ends.low[j] <= SMALL_COUNT and not (rows.values[:, j] % 1).any():
            continue
        for i in strays[:MOST_EXAMINED].tolist():
            own = offsets[i] - _size_of(rows, i, positive[positive != j])
            power = round(abs(own))
            fits = abs(abs(own) - power) < max(3 * sd, 1 - LEAST_SLIP)
            if fits and abs(own) > LEAST_SLIP and power in SLIPS:
                how = f"{SLIPS[power]} times too {'small' if own < 0 else 'large'}"
                yield cell_at(rows, i, j), f"{described(rows, i, j)}, about {how}."


def _from_medians(logs: Floats, codes: Ints) -> Floats:
    """Each value less its group's median, or nothing where the group is too small to have one."""
    some = spread_over(len(logs), MOST_SAMPLED)
    counts = np.bincount(codes[some], minlength=int(codes.max()) + 1)
    ordered = logs[some][np.lexsort((logs[some], codes[some]))]
    medians = ordered[counts.cumsum() - (counts + 1) // 2 - (counts == 0)]
    return np.where((counts > 2)[codes], logs - medians[codes], 0)


def _size_of(rows: Rows, i: int, columns: Ints) -> float:
    """How large a specimen is for its group, in its other measurements: a juvenile is no slip."""
    if not len(columns):
        return 0
    columns = columns[spread_over(len(columns), MOST_EXAMINED)]
    mates = np.flatnonzero(rows.codes == rows.codes[i])[:MOST_SAMPLED]
    medians = np.median(rows.values[np.ix_(mates, columns)], axis=0)
    return float(np.median(np.log10(rows.values[i, columns] / medians)))
