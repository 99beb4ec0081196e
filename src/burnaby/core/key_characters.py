"""The characters that a key may use, single measurements and ratios, and each group's moments."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.tolerances import NEGLIGIBLE, SLACK, TINY

ALONE = -1  # as a character's denominator: it has none
MOST_PAIRED = 80  # columns, all of whose ratios are tried
EVENLY_SPACED = 20  # of those, where there are more. A good denominator need not differ itself
MOST_RANKED = 1_000  # specimens of a group, by which the characters are ranked


def contrast(rows: Floats, top: Ints, bottom: Ints) -> Floats:
    """Differences between columns, which on logs are ratios."""
    return rows[:, top] - np.where(bottom == ALONE, 0, rows[:, bottom])


@dataclass(frozen=True)
class Measurements:
    values: Floats  # n × p, in the user's units, with NaN for a gap
    is_logged: Mask  # the columns that are compared on logs
    alone: Ints  # those that may be a character by themselves
    paired: Ints  # those that may be part of a ratio
    are_logs: bool  # already, so that a ratio is a difference
    closest: float  # values that differ by a smaller share than this count as equal

    @cached_property
    def scaled(self) -> Floats:
        return np.log(self.values, out=self.values.copy(), where=self.is_logged)

    def read(self, top: int, bottom: int) -> Floats:
        """One character of every specimen, as a person would work it out."""
        if bottom == ALONE:
            return self.values[:, top]
        above, below = self.values[:, top], self.values[:, bottom]
        return above - below if self.are_logs else above / below


@dataclass(frozen=True)
class Influence:
    """What the nuisance does to the scaled measurements."""

    known: Floats  # k × p directions, of which a character can be exactly free
    effects: Floats  # a row for one within-group SD of each independent part of the nuisance
    shifts: Floats  # g × p: the part of each group's mean that is due to it


@dataclass(frozen=True)
class Characters:
    """m characters, on the scale of `Measurements.scaled`. The matrices are g × m."""

    measurements: Measurements
    members: list[Ints]  # each group's rows
    top: Ints
    bottom: Ints
    shares: Floats  # of the group, that have the character
    means: Floats
    variances: Floats
    shifts: Floats
    drifts: Floats  # the within-group SD that is due to the nuisance
    is_free: Mask  # of the known directions


def thinned(rows: Ints) -> Ints:
    return rows[:: len(rows) // (MOST_RANKED + 1) + 1]


def characters_of(data: Measurements, members: list[Ints], influence: Influence) -> Characters:
    """From these rows alone, so that a fold screens its own ratios."""
    groups = [data.scaled[thinned(rows)] for rows in members]
    paired = data.paired
    if len(paired) > MOST_PAIRED:
        paired = paired[_screened([group[:, paired] for group in groups])]
    sizes = _moments(np.vstack(groups)[:, paired])[1]
    paired = paired[np.argsort(-sizes, kind="stable")]  # so that ratios tend to exceed 1
    larger, smaller = np.triu_indices(len(paired), 1)
    top = np.concatenate([data.alone, paired[larger]])
    bottom = np.concatenate([np.full(len(data.alone), ALONE), paired[smaller]])

    counts, means, variances = _by_group([_moments(contrast(each, top, bottom)) for each in groups])
    shares = counts / np.maximum([len(group) for group in groups], 1)[:, None]
    shifts = contrast(influence.shifts, top, bottom)
    drifts = np.linalg.norm(contrast(influence.effects, top, bottom), axis=0)
    allowed = NEGLIGIBLE * np.abs(influence.known[:, top])
    is_free = np.all(np.abs(contrast(influence.known, top, bottom)) <= allowed, axis=0)
    return Characters(data, members, top, bottom, shares, means, variances, shifts, drifts, is_free)


def _moments(values: Floats) -> Floats:
    """Each column's count, mean and sum of squares, without its gaps."""
    is_seen = ~np.isnan(values)
    counts = is_seen.sum(axis=0)
    means = values.sum(axis=0, where=is_seen) / np.maximum(counts, 1)
    return np.array([counts, means, np.square(values - means).sum(axis=0, where=is_seen)])


def _by_group(moments: list[Floats]) -> tuple[Floats, Floats, Floats]:
    """Counts, means and variances. Each group borrows one specimen's worth of pooled variance."""
    counts, means, squares = np.stack(moments, axis=1)
    dof = np.maximum(counts - 1, 0)
    pooled = squares.sum(axis=0) / np.maximum(dof.sum(axis=0), 1)
    centre = (counts * means).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    rounding = np.square(SLACK * np.abs(means).max(axis=0)) + TINY
    return counts, np.where(counts, means, centre), (squares + pooled) / (dof + 1) + rounding


def _screened(groups: list[Floats]) -> Ints:
    """The columns in which each group is highest and lowest for its size, and some others."""
    shapes = [group - _moments(group.T)[1][:, None] for group in groups if len(group)]
    counts, means, variances = _by_group([_moments(shape) for shape in shapes])
    precisions = counts / variances.mean(axis=0)
    scores = (means - means.mean(axis=0)) * np.sqrt(precisions)
    in_turn = np.argsort(np.vstack([scores, -scores]), axis=1, kind="stable").T.ravel()
    spaced = np.linspace(0, scores.shape[1] - 1, EVENLY_SPACED).astype(int)
    return np.array(list(dict.fromkeys([*spaced.tolist(), *in_turn.tolist()]))[:MOST_PAIRED])
