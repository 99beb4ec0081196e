"""Whether new specimens were measured in the same units as the reference."""

from collections.abc import Sequence

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.errors import Message, Option, listing

MOST_KEPT = 2_000  # specimens, whose medians stand for all
FAR = 5  # SDs of all the reference, past which a value is far outside its range
SHIFTED = 1.5  # SDs for the median of many specimens: a tenth of a variable length is no further
STRAYING = 3  # SDs more for one specimen, and less by the root of their number
BEYOND_GROUPS = 2  # times past the mean of every group, or it may just be that group
TENFOLD = 2  # a factor within this of a power of ten is one, as a sample has a size of its own
INCH, INCH_ERROR = 2.54, 1.15  # so small a factor must fit closely
ALIKE = 1.4  # the size of the other measurements; past it, a mass may be threefold by nature
MOST_ODD = 0.1  # of the other measurements may be shifted, unless these are other animals
UNNATURAL = 50  # times, which no difference between comparable animals explains


def unit_factors(new: Floats, n: Ints, centre: Floats, means: Floats, shifts: Floats) -> Floats:
    """By what factor each column's unit seems wrong, or NaN.

    `new` holds the medians of `n` specimens, and `shifts` their distances from the reference in
    SDs. `centre` and the groups' `means` are in the user's units, as `new` is.
    """
    with np.errstate(all="ignore"):
        ratios = np.where((means * centre > 0).all(axis=0), new / centre, np.nan)
        folds, is_shifted = np.exp(np.abs(np.log(ratios))), shifts > SHIFTED + STRAYING / np.sqrt(n)
        tens = 10 ** np.log10(folds).round()
        is_tenfold = (tens > 1) & _is_within(folds / tens, TENFOLD)
        is_inch = _is_within(folds / INCH, INCH_ERROR) | _is_within(folds / INCH / 10, INCH_ERROR)
        of_groups = new / means
    is_beyond = (of_groups.min(axis=0) > BEYOND_GROUPS) | (
        of_groups.max(axis=0) < 1 / BEYOND_GROUPS
    )
    is_odd = is_shifted & is_beyond & (ratios > 0)
    suspects = is_odd & (is_tenfold | (folds > UNNATURAL))
    if np.sum(inches := is_odd & is_inch) < np.isfinite(folds).sum() / 3:  # more may be size
        suspects |= inches
    others = np.isfinite(folds) & ~suspects
    if others.any() and (np.median(folds[others]) > ALIKE or is_shifted[others].mean() > MOST_ODD):
        suspects &= folds > UNNATURAL
    factors = np.where(is_tenfold, tens, folds)
    return np.where(suspects, np.where(ratios > 1, factors, 1 / factors), np.nan)


def _is_within(ratios: Floats, factor: float) -> Mask:
    return (ratios < factor) & (ratios > 1 / factor)


def wrong_units(names: Sequence[str], factors: Floats) -> str:
    by_size: dict[str, list[str]] = {}
    for name, factor in zip(names, factors.tolist(), strict=True):
        fold = float(f"{max(factor, 1 / factor):.2g}")
        size = f"about {fold:,.7g} times too {'large' if factor > 1 else 'small'}"
        by_size.setdefault(size, []).append(name)
    found = "; ".join(f"{listing(each, 30)} ({size})" for size, each in by_size.items())
    return Message(
        f"In most of these specimens, the unit looks wrong for {found}. Convert the values to the "
        "units of the reference. To do without, add ",
        Option("exclude", list(names)),
        ".",
    )


def far_outside(names: Sequence[str]) -> str:
    return Message(
        f"In most of these specimens, the values of {listing(names)} lie far outside the model's "
        "range. They may belong to none of its groups, or hold a code for a missing value (",
        Option("missing"),
        ").",
    )
