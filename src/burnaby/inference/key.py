"""A key for use with calipers: lines for each pair of groups, and couplets for all of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from burnaby.core.accuracy import Tallies, accuracy_intervals, confusion_counts, group_weights
from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.key_branches import Branches, branches_of, keyed_out
from burnaby.core.key_characters import ALONE, Characters, characters_of
from burnaby.core.key_lines import UNCALLED, Cut, Groups, best_cuts
from burnaby.core.tolerances import SLACK
from burnaby.data.dataset import Dataset
from burnaby.data.rows import Rows
from burnaby.errors import InputError, Option
from burnaby.inference.key_measurements import Calipers, calipers_of, nuisance_names
from burnaby.inference.key_parts import Couplet, Key, Line, Question, Score
from burnaby.model.fitting import Fit
from burnaby.progress import progress
from burnaby.validation.folds import FOLDS, Scheme
from burnaby.validation.splits import FoldAssigner, fit_on, fit_without

MOST_GROUPS = 100
MOST_GROUPS_PAIRED = 30
BEST_OF_ALL = -1  # in the place of a rank
UNASSESSED = -2  # as a call: without the row's fold there was no rule for its group

States = Mapping[str, Mapping[str, float]]  # of each column of two-state text, by word
Pairs = dict[Groups, list[Cut]]


def key_of(fit: Fit, dataset: Dataset, scheme: Scheme, states: States) -> Key:
    """Search the rows that `dataset` holds, and then again without each fold of them."""
    rows, g = dataset.rows, len(fit.priors)
    if g > MOST_GROUPS:
        cause = f"A key can have at most {MOST_GROUPS} groups, and there are {g:,}."
        remedy = "Choose some with ", Option("where"), ", or join some with ", Option("merge"), "."
        raise InputError(cause, *remedy)
    calipers = calipers_of(fit, rows, states)
    priors = np.maximum(fit.priors, SLACK)  # a group that is never expected still has its lines
    characters = _characters(fit, rows, calipers, np.zeros(0, int))
    pairs: Pairs = {
        (a, b): best_cuts(characters, priors, (a,), (b,))
        for a, b in (combinations(range(g), 2) if g <= MOST_GROUPS_PAIRED else ())
    }
    branches = branches_of(characters, priors) if g > 2 else {}
    sizes = np.bincount(rows.codes, minlength=g).astype(float)
    folds = FoldAssigner(sizes, min(scheme.folds or FOLDS, FOLDS))(rows)
    held = _HeldOut(rows, characters.members, pairs, priors)
    with progress("Cross-validating the key") as show:
        for done, (fold, index) in enumerate(_refitted(fit, rows, [each for _, each in folds])):
            held.add(_characters(fold, rows, calipers, index), index)
            show((done + 1) / len(folds))

    writer = _Writer(fit, rows, calipers, states)
    lines = [
        writer.line(cut, held.rows_of[pair], held.lines[pair, title])
        for pair, cuts in pairs.items()
        for title, cut in _titled(cuts)
    ]
    everyone, score = np.arange(len(rows)), None
    if branches:
        calls = keyed_out(branches, calipers.data, everyone)
        score = writer.score(tuple(range(g)), everyone, calls, held.keyed)
    return Key(
        labels=tuple(rows.layout.labels.tolist()),
        lines=tuple(lines),
        couplets=writer.couplets(branches),
        score=score,
        ignored=nuisance_names(fit),
        folds=len(folds),
        keeps_units=rows.units is not None,
        n_rows=len(rows),
        is_sample=not dataset.is_whole,
        has_landmarks=calipers.ends is not None,
    )


def _characters(fit: Fit, rows: Rows, calipers: Calipers, held: Ints) -> Characters:
    codes = rows.codes.astype(int)
    codes[held] = -1
    members: list[Ints] = [np.flatnonzero(codes == group) for group in range(len(fit.priors))]
    return characters_of(calipers.data, members, calipers.influence(fit))


def _refitted(fit: Fit, rows: Rows, folds: list[Ints]) -> Iterator[tuple[Fit, Ints]]:
    """The nuisance is estimated without each fold too, unless too few rows are left for that."""
    whole = fit_on(fit, rows) if fit.spec.ignore else None
    for index in folds:
        if len(index) < len(rows):
            yield (whole and fit_without(whole, rows, index)) or fit, index


def _titled(cuts: list[Cut]) -> list[tuple[int, Cut]]:
    """What each line was chosen as. The first beat the other kind too, and must pay for that."""
    return [(cut.rank if place else BEST_OF_ALL, cut) for place, cut in enumerate(cuts)]


class _HeldOut:
    """The calls on each row by the search that did not see it."""

    def __init__(self, rows: Rows, members: list[Ints], pairs: Pairs, priors: Floats) -> None:
        self._codes, self._priors = rows.codes, priors
        self.rows_of = {pair: np.concatenate([members[group] for group in pair]) for pair in pairs}
        self.keyed = np.full(len(rows), UNASSESSED)
        self.lines = {
            (pair, title): np.full(len(self.rows_of[pair]), UNASSESSED, np.int8)
            for pair, cuts in pairs.items()
            for title, _ in _titled(cuts)
        }

    def add(self, characters: Characters, index: Ints) -> None:
        data, is_held = characters.measurements, np.zeros(len(self._codes), bool)
        is_held[index] = True
        for pair, rows in self.rows_of.items():
            places = np.flatnonzero(is_held[rows])
            cuts = best_cuts(characters, self._priors, pair[:1], pair[1:])
            for title, cut in [*_titled(cuts[:1]), *((cut.rank, cut) for cut in cuts)]:
                if (calls := self.lines.get((pair, title))) is not None:
                    calls[places] = _calls(cut, cut.sides(data, rows[places]))
        if len(self._priors) > 2:
            is_known = np.array([len(rows) > 0 for rows in characters.members])
            index = index[is_known[self._codes[index]]]
            self.keyed[index] = keyed_out(branches_of(characters, self._priors), data, index)


def _calls(cut: Cut, sides: Ints) -> Ints:
    """The groups that a pair's line names."""
    return np.where(sides == UNCALLED, UNCALLED, np.where(sides, *cut.above, *cut.below))


@dataclass(frozen=True)
class _Writer:
    """Puts what the search found in the user's names and labels."""

    fit: Fit
    rows: Rows
    calipers: Calipers
    states: States

    def question(self, cut: Cut) -> Question:
        names, labels = self.calipers.names, self.rows.layout.labels
        top, bottom = names[cut.top], None if cut.bottom == ALONE else names[cut.bottom]
        words = self.states.get(top, {})
        return Question(
            top,
            bottom,
            self.calipers.data.are_logs and bottom is not None,
            cut.cutoff,
            tuple(sorted(words, key=words.__getitem__)),
            tuple(labels[list(cut.below)].tolist()),
            tuple(labels[list(cut.above)].tolist()),
            cut.drift,
            cut.confounded,
        )

    def line(self, cut: Cut, index: Ints, held: Ints) -> Line:
        data, codes = self.calipers.data, self.rows.codes[index]
        values = data.read(cut.top, cut.bottom)[index]
        below, above = (
            (float(np.nanmin(each)), float(np.nanmax(each)))
            for each in (values[codes == group] for group in (*cut.below, *cut.above))
        )
        calls = _calls(cut, cut.sides(data, index))
        score = self.score(sorted([*cut.below, *cut.above]), index, calls, held)
        return Line(self.question(cut), cut.rank, below, above, score)

    def couplets(self, branches: Branches) -> tuple[Couplet, ...]:
        numbers = {groups: number for number, groups in enumerate(branches, 1)}
        return tuple(
            Couplet(number, self.question(cut), numbers.get(cut.below), numbers.get(cut.above))
            for number, cut in enumerate(branches.values(), 1)
        )

    def score(self, groups: Sequence[int], index: Ints, calls: Ints, held: Ints) -> Score:
        """Of the rows `index`, from the printed `calls` and from those made when `held` out."""
        g, priors, seen = len(groups), self.fit.priors[list(groups)], held >= 0
        true, called = (
            np.searchsorted(groups, each[seen]) for each in (self.rows.codes[index], held)
        )
        counts = confusion_counts(true, called, g)
        accuracy = low = high = chance = np.nan
        if np.count_nonzero(counts.sum(axis=1)) > 1:
            tallies = self._tallies(index[seen], true, true == called)
            found = accuracy_intervals(counts, priors, len(self.calipers.names), True, tallies)
            accuracy, low, high = found[-1].tolist()
            chance = float(group_weights(counts, priors).max())
        on_table = int((calls == self.rows.codes[index]).sum()), int((calls >= 0).sum())
        lost = int((held == UNCALLED).sum()), int((held == UNASSESSED).sum())
        return Score(accuracy, low, high, chance, *on_table, len(index), *lost)

    def _tallies(self, index: Ints, true: Ints, is_right: Mask) -> Tallies | None:
        if self.rows.units is None:
            return None
        units = pd.factorize(self.rows.units[index])[0]
        cells, places = np.unique([true, units], axis=1, return_inverse=True)
        right = np.bincount(places, is_right).astype(int)
        return Tallies(cells[0], cells[1], np.bincount(places), right)
