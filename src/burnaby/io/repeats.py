"""Find the columns that tie rows together: as one specimen, one batch or one kind."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from burnaby.core.arrays import Floats, Ints
from burnaby.core.procrustes import mean_shape, superimposed
from burnaby.core.tolerances import TINY
from burnaby.io.behaviour import MOSTLY
from burnaby.io.labels import Labels
from burnaby.io.numbers import Numbers
from burnaby.io.shape_columns import ShapeColumns
from burnaby.io.survey import SLIPS, ids_of, levels_of
from burnaby.io.table import Chunk
from burnaby.io.vocabulary import is_named_as_catalogue, may_name_specimens, names_a_parent

MOST_CANDIDATES = 40
MOST_COLUMNS = 200
COMPONENTS = 8  # several, as rows that are merely sorted by size are alike on the first
# The variance among a specimen's rows, over that within groups. A column that is not named as an
# id may be a site, so its rows must be more alike, and few; less so if they stand together.
SOMEWHAT_ALIKE, ALIKE, VERY_ALIKE = 0.95, 0.75, 0.25
MOST_REPLICATES = 8
CHANCE, CATALOGUE_CHANCE = 1e-3, 0.05  # a catalogue number seldom repeats by accident
OFTEN, OFTEN_A_PARENT = 0.25, 0.1  # of the rows. A specimen's number may restart at each site
LEAST_BATCH, INFLATION = 2.5, 2  # rows, on average; and the F from which batches matter
FEWEST_BATCHES = 3  # to a group. Two are more likely its sexes
FEWEST_PARENTS = 6
MOST_KINDS, FEWEST_ROUNDS = 32, 10  # as many as teeth
SORTED = 0.7  # the share of rows that are larger than one some way above
MARKED = 0.25  # of the variance within groups, on average over the measurements
LEAST_ROOT = 1e-6  # of the largest: a component of rounding error alone


def _residuals(values: Floats, levels: Ints) -> Floats:
    """Of each row from its level's mean, with 0 for a gap."""
    is_present = np.isfinite(values)
    sums, counts = np.zeros((2, levels.max() + 1, values.shape[1]))
    np.add.at(sums, levels, np.where(is_present, values, 0))
    np.add.at(counts, levels, is_present)
    return np.where(is_present, values - (sums / np.maximum(counts, 1))[levels], 0)


def _components(values: Floats, groups: Ints) -> Floats:
    """The leading principal components within groups, each with a sum of squares of 1."""
    residuals = _residuals(values, groups)
    lengths = np.linalg.norm(residuals, axis=0)
    scores, roots, _ = np.linalg.svd(residuals / np.where(lengths, lengths, 1), False)
    return np.asarray(scores[:, roots > LEAST_ROOT * roots[0]][:, :COMPONENTS], float)


def _are_alike(ratios: Floats, dof: int, limit: float, chance: float) -> bool:
    p = special.chdtr(dof * len(ratios), dof * ratios.sum())
    return bool(ratios.mean() < limit and p < chance)


def compared(
    chunk: Chunk, numbers: Numbers, measured: Sequence[int], shapes: ShapeColumns | None
) -> Floats:
    """Some of the measurements, as ranks, or a few large amounts would decide which are alike.

    Landmarks are aligned, or rows would be alike in how they lay.
    """
    step = len(measured) // MOST_COLUMNS + 1
    if shapes is None:
        return pd.DataFrame(numbers.convert(chunk, measured[::step])[0]).rank().to_numpy()
    values = numbers.convert(chunk, measured[: len(shapes.names)])[0]
    raw = values.reshape(-1, shapes.k, shapes.d)
    if (has_shape := np.isfinite(values).any(axis=1)).any():
        raw[has_shape] = superimposed(raw[has_shape], mean_shape(raw[has_shape], True), True)[0]
    return raw.reshape(len(raw), -1)[:, ::step]


def repeated_id(
    names: Sequence[str],
    chunk: Chunk,
    candidates: Sequence[int],
    values: Callable[[], Floats],
    labels: Labels,
) -> int | None:
    """The candidate whose repeats within a group are most alike, if they are alike enough."""
    groups = labels.read(chunk).codes.astype(np.int64) + 1  # 0 for none
    n_groups, scores, found = np.count_nonzero(np.bincount(groups)), None, []
    for j in candidates[:MOST_CANDIDATES]:
        is_named = may_name_specimens(names[j]) or names_a_parent(names[j])
        ids = (ids_of if is_named else levels_of)(chunk.columns[j]).astype(np.int64)
        ids = np.where(
            (ids > 0) & (groups > 0), ids * (groups.max() + 1) + groups, -1 - np.arange(len(ids))
        )
        _, units, sizes = np.unique(ids, return_inverse=True, return_counts=True)
        dof = len(ids) - len(sizes)
        is_few = sizes.max() <= MOST_REPLICATES and dof >= len(ids) / 4
        if not dof or len(sizes) < 3 * n_groups or (not is_named and not is_few):
            continue
        if scores is None:
            scores = _components(values(), groups)
        # A few specimens can differ on only a few components.
        if not (k := min(scores.shape[1], max(2, int(len(sizes) - n_groups) // 2))):
            return None
        ratios = (_residuals(scores[:, :k], units) ** 2).sum(axis=0) / dof * (len(ids) - n_groups)
        are_together = np.count_nonzero(np.diff(units) == 0) >= MOSTLY * dof
        limit = SOMEWHAT_ALIKE if is_named else ALIKE if are_together else VERY_ALIKE
        if _are_alike(ratios, dof, limit, CHANCE) or (
            # The teeth or bones of one specimen may share only their size.
            is_named_as_catalogue(names[j]) and _are_alike(ratios[:1], dof, ALIKE, CATALOGUE_CHANCE)
        ):
            found.append((dof, j))
    return max(found)[1] if found else None  # of nested ids, the one that gathers most rows


def nested_batch(
    chunk: Chunk,
    candidates: Sequence[int],
    values: Callable[[], Floats],
    labels: Labels,
    most: float,
) -> int | None:
    """The candidate, such as a pond, whose levels lie in one group each and hold like rows.

    It has no more than `most` levels.
    """
    groups, found = labels.read(chunk).codes.astype(np.int64), []
    is_known, n_groups = groups >= 0, len(np.unique(groups[groups >= 0]))
    groups, scores = groups[is_known], None
    for j in candidates[:MOST_CANDIDATES]:
        ids = levels_of(chunk.columns[j])[is_known]
        _, batches, sizes = np.unique(ids + 1j * groups, return_inverse=True, return_counts=True)
        if not FEWEST_BATCHES * n_groups <= len(sizes) <= min(most, len(ids) / LEAST_BATCH):
            continue
        if len(sizes) > (1 + SLIPS) * len(np.unique(ids)):
            continue
        if scores is None:
            scores = _components(values()[is_known], groups)
        if not (k := scores.shape[1]):
            return None
        within, dof = (_residuals(scores, batches) ** 2).sum(), len(sizes) - n_groups
        # F is also the factor by which the batches inflate the variance of a group's mean.
        ratio = (k - within) / dof / max(within / (len(ids) - len(sizes)), TINY)
        if (
            ratio > INFLATION
            and special.fdtrc(k * dof, k * (len(ids) - len(sizes)), ratio) < CHANCE
        ):
            found.append((ratio, j))
    return max(found)[1] if found else None


def crossed_kind(
    chunk: Chunk, candidates: Sequence[int], values: Callable[[], Floats], labels: Labels
) -> tuple[float, int] | None:
    """The candidate, such as a tooth or a tissue, that splits the groups into unlike rows.

    It comes after its share of the variance within groups.
    """
    groups, found = labels.read(chunk).codes.astype(np.int64) + 1, []
    for j in candidates[:MOST_CANDIDATES]:
        kinds = ids_of(chunk.columns[j]).astype(np.int64)
        is_known = (groups > 0) & (kinds > 0)
        if not 1 < kinds.max() <= MOST_KINDS or is_known.sum() < (groups > 0).sum() / 2:
            continue
        cells = np.unique((kinds + 1j * groups)[is_known], return_inverse=True)[1]
        n_cells, n_groups = cells.max() + 1, len(np.unique(groups[is_known]))
        is_nested = n_cells == len(np.unique(kinds[is_known]))
        if is_nested or not n_groups < n_cells <= len(cells) / LEAST_BATCH:
            continue
        total, left = (
            (_residuals(values()[is_known], levels) ** 2).sum(axis=0) / (len(cells) - n)
            for levels, n in ((groups[is_known], n_groups), (cells, n_cells))
        )
        if not (varies := total > 0).any():
            continue
        unexplained = left[varies] / total[varies]
        share = 1 - float(unexplained.mean())
        between, within = n_cells - n_groups, len(cells) - n_cells
        ratio = 1 + share / max(1 - share, TINY) * (between + within) / between
        if share > MARKED and special.fdtrc(between, within, ratio) < CHANCE:
            found.append((share, j))
    return max(found, default=None)


def apart_from(chunk: Chunk, kind: int, values: Floats) -> Floats:
    """The values less the mean of their kind: a jaw's teeth are alike only for their places."""
    return np.where(np.isfinite(values), _residuals(values, ids_of(chunk.columns[kind])), np.nan)


def cycling_kind(
    chunk: Chunk, candidates: Sequence[int], values: Callable[[], Floats], labels: Labels
) -> tuple[int, int] | None:
    """A candidate that runs left, right, left, right over like rows, after its period.

    Each round is then one specimen, though no column names it.
    """
    groups = labels.read(chunk).codes.astype(np.int64) + 1
    for j in candidates[:MOST_CANDIDATES]:
        kinds = levels_of(chunk.columns[j])
        period = len(np.unique(kinds))
        if not 1 < period <= min(MOST_KINDS, len(kinds) / FEWEST_ROUNDS):
            continue
        rounds = np.cumsum(kinds == kinds[0])
        in_turn = (kinds[period:] == kinds[:-period]) & (np.diff(kinds)[period - 1 :] != 0)
        n_rounds = len(np.unique(rounds + 1j * groups))
        if in_turn.mean() < MOSTLY or n_rounds > len(kinds) / period / MOSTLY:
            continue
        cells = np.unique(kinds + 1j * groups, return_inverse=True)[1]
        size, dof = _components(values(), cells)[:, :1], len(kinds) - n_rounds
        ratios = (_residuals(size, rounds) ** 2).sum(axis=0) / dof * len(kinds)
        if not len(ratios) or not _are_alike(ratios, dof, ALIKE, CHANCE):
            continue
        lag = FEWEST_ROUNDS // 2 * period  # neighbours are alike in a table sorted by size too
        rises = (size[lag:] > size[:-lag])[groups[lag:] == groups[:-lag]]
        if len(rises) and 1 - SORTED < rises.mean() < SORTED:
            return period, j
    return None


def often_repeats(chunk: Chunk, position: int, labels: Labels, share: float = OFTEN) -> bool:
    """Whether many rows share their id with another of their group."""
    ids, groups = ids_of(chunk.columns[position]), labels.read(chunk).codes
    pairs = (ids + 1j * groups)[(ids > 0) & (groups >= 0)]
    return len(np.unique(pairs)) < (1 - share) * len(pairs)


def shared_id(
    names: Sequence[str], chunk: Chunk, candidates: Sequence[int], id: int | None, labels: Labels
) -> int | None:
    """The id, or else a plant's or a parent's, if it often repeats. 0 and 1 are no ids."""
    if id is not None and id in candidates and often_repeats(chunk, id, labels):
        return id
    for j in candidates:
        is_parent = names_a_parent(names[j])
        is_named = is_parent or (id is None and may_name_specimens(names[j]))
        if not is_named or ids_of(chunk.columns[j]).max() < FEWEST_PARENTS:
            continue
        if often_repeats(chunk, j, labels, OFTEN_A_PARENT if is_parent else OFTEN):
            return j
    return None
