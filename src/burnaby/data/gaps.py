"""The expected moments of a dataset with gaps, which stand in for its moments from then on."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from burnaby.core.arrays import Floats, Mask
from burnaby.core.em import Em, Expect, NotConvergedError
from burnaby.core.filling import IncompleteRows, Normals
from burnaby.core.moments import Moments
from burnaby.data.dataset import Dataset
from burnaby.data.layout import Layout
from burnaby.data.limits import check_shape
from burnaby.data.moments import Gaps, GroupMoments, summarise
from burnaby.data.rows import Rows
from burnaby.errors import InputError, Message, Option, counted, listing

SMALL_GROUP = 5  # rows. A group with fewer is not worth leaving out a column for
FEW_GROUPS = 0.05  # of many. Nor are these
MOST_NAMED = 8  # groups, in an option to type
LEAST_SHARE = 0.1  # of the rows that the fullest column has
SPARE_ROWS = 5  # beyond the groups and the other columns, for a column that most rows lack
NOTABLE_SHARE = 0.25  # of the columns
LACKING, SPARSE = "not measured in a whole group", "too seldom measured"


def completed(dataset: Dataset, is_quadratic: bool) -> Dataset:
    """The same dataset, if it has no gaps."""
    summary = dataset.summary
    if not summary.lacks_rows:
        return dataset
    weights, seen, sums = _observed(dataset)
    left_out = _left_out(summary.layout, weights, seen)
    is_used = np.ones(summary.layout.width, bool)
    is_used[[j for columns in left_out.values() for j in columns]] = False
    check_shape(int(weights.sum()), len(is_used), 1)
    expect = expectation(dataset, is_used)
    overall = sums.sum(axis=0) / np.where(seen.any(axis=0), seen.sum(axis=0), 1)
    means = np.where(seen > 0, sums / np.where(seen, seen, 1), overall) * is_used
    is_wide = bool(weights.sum() < len(is_used))
    flat = expect(Em.first(means, np.zeros(len(is_used)), is_wide, False).normals)
    squares = flat.within.diagonal()
    is_constant = flat.is_constant(squares, summary.resolution, dataset.rows.transform.takes_logs)
    dofs = np.maximum(seen.sum(axis=0) - np.count_nonzero(seen, axis=0), 1)
    scale = np.sqrt(np.where(is_constant, 0, squares) / dofs)
    # A broken shape is aligned on other landmarks, so its position is no guide to those it lacks.
    alignment = dataset.rows.transform.alignment
    free = alignment.similarities(len(scale)) if alignment else None
    first = Em.first(means, scale, is_wide, is_quadratic, free)
    gaps = Gaps(first, summary.moments, left_out, is_used)

    def search(expect: Expect) -> tuple[Em, Moments]:
        em, moments = first.fitted(expect)
        if seen[:, is_used].all():
            return em, moments
        return replace(em, normals=_guessed(em.normals, moments, seen)).converged(expect)

    return replace(dataset, summary=_estimated(summary, gaps, search, expect, seen))


def moments_alone(whole: GroupMoments, rows: Rows, by_group: bool) -> Moments:
    """Of some of a dataset's rows, as if there were no others. EM starts from the whole's end."""
    summary = summarise(rows, by_group)
    if whole.gaps is None:
        return summary.moments
    dataset, em = Dataset(summary, rows, len(rows)), whole.gaps.em
    seen, expect = _observed(dataset)[1], expectation(dataset, whole.gaps.is_used)
    em = replace(em, normals=_guessed(em.normals, whole.moments, seen))
    return _estimated(summary, whole.gaps, em.converged, expect, seen).moments


def moments_within(whole: GroupMoments, rows: Rows, by_group: bool) -> Moments:
    """The part of a dataset's moments that some of its rows account for."""
    summary = summarise(rows, by_group)
    if whole.gaps is None:
        return summary.moments
    expect = expectation(Dataset(summary, rows, len(rows)), whole.gaps.is_used)
    return with_whole_levels(expect(whole.gaps.em.normals), rows.layout)


def filled_without_groups(
    summary: GroupMoments, rows: Floats, free: Floats | None = None
) -> Floats:
    """Measurements, with each gap filled from the covariance of all the dataset's rows together."""
    moments = summary.moments.subset(slice(rows.shape[1]))
    together = Moments(np.array([moments.total]), moments.centre[None], moments.overall)
    scale = together.sds
    em = Em.first(together.means, scale, summary.is_wide, False, free).with_prior_from(together)
    return em.normals.filled(rows, np.zeros(len(rows), int))


def expectation(dataset: Dataset, is_used: Mask) -> Expect:
    """The E step. Complete rows are summed once, and the others sorted once if they are held."""
    complete, by_group = dataset.summary.moments, bool(dataset.summary.moments.by_group)
    if not is_used.all():
        complete = complete.mapped(lambda values: values * is_used)
    if (rows := dataset.held_incomplete) is not None:
        held = _incomplete(rows, is_used)
        return lambda normals: complete + held.expected(normals, by_group)

    def expect(normals: Normals) -> Moments:
        return complete + dataset.total(partial(_expected, normals, is_used, by_group))

    return expect


def _incomplete(rows: Rows, is_used: Mask) -> IncompleteRows:
    rows = rows.take(np.flatnonzero(rows.is_incomplete))
    return IncompleteRows(np.where(is_used, rows.read(), 0.0), rows.codes, rows.weights)


def _expected(normals: Normals, is_used: Mask, by_group: bool, rows: Rows) -> Moments:
    return _incomplete(rows, is_used).expected(normals, by_group)


def _observed(dataset: Dataset) -> tuple[Floats, Floats, Floats]:
    """Each group's weight; and for each variable, the weight and the sum of the cells it has."""
    complete, held = dataset.summary.moments, dataset.held_incomplete
    found = dataset.total(_tallies) if held is None else _tallies(held)
    weights = complete.weights[:, None]
    return (
        found[0][:, 0] + complete.weights,
        found[1] + weights,
        found[2] + weights * complete.means,
    )


def _tallies(rows: Rows) -> Floats:
    rows = rows.take(np.flatnonzero(rows.is_incomplete))
    values, found = rows.read(), np.zeros((3, len(rows.layout.labels), rows.layout.width))
    weights = np.ones((len(rows), 1)) if rows.weights is None else rows.weights[:, None]
    cells = np.array([np.ones(values.shape), ~np.isnan(values), np.nan_to_num(values)])
    for total, terms in zip(found, cells, strict=True):
        np.add.at(total, rows.codes, weights * terms)
    return found


def _left_out(layout: Layout, weights: Floats, seen: Floats) -> dict[str, list[int]]:
    """The measurements that cannot be estimated, by the reason."""
    seen, is_large = seen[:, : len(layout.columns)], weights >= min(SMALL_GROUP, weights.max())
    is_lacking = (seen[is_large] == 0).mean(axis=0) > FEW_GROUPS
    counts = seen.sum(axis=0)
    if is_lacking.all():
        emptiest = layout.labels[np.where(is_large, (seen == 0).sum(axis=1), 0).argmax()]
        raise InputError(
            "No measurement was taken in every group.",
            f"Leave out the groups that have fewest, such as {emptiest} (",
            Option("where"),
            ").",
        )
    fullest, spare = counts[~is_lacking].max(), counts - np.count_nonzero(seen, axis=0)
    # A column's regression on those that are fuller must leave it some error to judge by.
    fuller = np.sort(counts[~is_lacking])
    n_fuller = len(fuller) - fuller.searchsorted(counts, "right")
    is_sparse = (counts < fullest / 2) & (spare < n_fuller + SPARE_ROWS)
    is_sparse |= counts < LEAST_SHARE * fullest
    reasons = {SPARSE: is_sparse, LACKING: is_lacking & ~is_sparse}
    return {reason: np.flatnonzero(mask).tolist() for reason, mask in reasons.items() if mask.any()}


def costly_groups(summary: GroupMoments, group: str) -> list[str]:
    """A caution, where a few groups have cost the others a good part of their measurements."""
    moments, labels = summary.moments, summary.layout.labels
    if summary.gaps is None or moments.seen is None:
        return []
    lost = summary.gaps.left_out.get(LACKING, [])
    lacks = (moments.seen[:, lost] == 0).any(axis=1) & (moments.weights >= SMALL_GROUP)
    if len(lost) < NOTABLE_SHARE * len(summary.layout.columns):
        return []
    if (~lacks).sum() < 2 or lacks.sum() > MOST_NAMED:
        names = listing((summary.layout.columns[j] for j in lost), 12)
        return [
            f"These measurements were left out, as each was never taken in some group: {names}. "
            "If some are one measurement under two names or units, join them in one column."
        ]
    text = (
        f"Left out {counted(len(lost), 'measurement that was', 'measurements that were')} never "
        f"taken in {listing(labels[lacks])}. To compare the other groups on what was left out, add "
    )
    return [Message(text, Option("where", f"{group}!={','.join(map(str, labels[lacks]))}"), ".")]


def _guessed(normals: Normals, moments: Moments, seen: Floats) -> Normals:
    """Where a group has no cell of a variable, EM cannot move its mean, so its others give it."""
    if seen.all():
        return normals
    centres = np.broadcast_to(moments.centre, normals.means.shape)
    means = np.where(seen > 0, normals.means, np.nan)
    guesses = replace(normals, means=centres).filled(means, np.arange(len(means)))
    return replace(normals, means=guesses)


def _estimated(
    summary: GroupMoments,
    gaps: Gaps,
    search: Callable[[Expect], tuple[Em, Moments]],
    expect: Expect,
    seen: Floats,
) -> GroupMoments:
    try:
        em, moments = search(expect)
    except NotConvergedError as error:
        counts = np.where(gaps.is_used, seen.sum(axis=0), np.inf)[: len(summary.layout.columns)]
        order = np.argsort(counts, kind="stable")[: (counts <= 1.5 * counts.min()).sum()]
        names = [summary.layout.columns[j] for j in order[: max(len(counts) // 2, 1)]]
        cause = f"{error.cause} These columns are measured least: {listing(names)}."
        raise InputError(cause, "Add ", Option("exclude", names), ".") from None
    moments = replace(with_whole_levels(moments, summary.layout), seen=seen)
    return replace(summary, moments=moments, lacks_rows=False, gaps=replace(gaps, em=em))


def with_whole_levels(moments: Moments, layout: Layout) -> Moments:
    """A factor's indicators sum to 1 in every row, and the prior must not blur that."""
    if not layout.factor_columns:
        return moments
    level = moments.mapped(partial(layout.levels_summing_to, 0))
    return replace(level, means=layout.levels_summing_to(1, moments.means))
