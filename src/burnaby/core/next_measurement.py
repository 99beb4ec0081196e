"""Which missing measurement would do most to settle a specimen's group.

The chance of confusing two groups is at most √(p₁p₂)·exp(-δ²/8) (Bhattacharyya's bound), for
posteriors p and a measurement that adds δ² to the squared distance between them. The best one
takes most off that bound, summed over the rivals of the likeliest group.
"""

import numpy as np

from burnaby.core.arrays import Floats, Ints, squared_norms
from burnaby.core.blocks import block_rows, in_blocks
from burnaby.core.rule import NormalRule
from burnaby.core.tolerances import NEGLIGIBLE, TINY

SETTLED = 0.999  # a posterior that leaves nothing worth measuring
LEAST_GAIN = 1e-4  # off the bound, to be worth naming


def added_means(whole: NormalRule, rule: NormalRule, missing: Ints) -> Floats:
    """The groups' means, g × missing, in what each column adds to `rule`, in pooled SDs."""
    moments, space, metric = whole.moments, rule.space, rule.pooled
    contrasts = np.zeros((space.width, len(missing)))
    contrasts[missing, np.arange(len(missing))] = 1
    squares, is_useful = moments.within.diagonal(), np.ones(len(missing), dtype=bool)
    if len(B := np.vstack([rule.known, rule.estimated])):
        scaled = B / np.sqrt(np.maximum(squares, TINY))
        B = B / np.maximum(np.linalg.norm(scaled[:, whole.space.columns], axis=1), TINY)[:, None]
        slopes = np.linalg.pinv(space.scaled(B), rtol=NEGLIGIBLE) @ B[:, missing]
        contrasts -= space.coefficients(slopes.T)
        # A column that is the first to show some ignored direction is spent on it.
        is_useful = squared_norms((B @ contrasts).T) < NEGLIGIBLE * squares[missing]
    target = metric.shrinkage * space.roots.sum() / space.rank
    covariances = (1 - metric.shrinkage) * moments.within.times(contrasts)
    covariances = (covariances + target * squares[:, None] * contrasts) / moments.dof
    explained, totals = metric.whiten(covariances.T), (contrasts * covariances).sum(axis=0)
    variances = totals - squared_norms(explained)
    is_useful &= variances > NEGLIGIBLE * totals
    means = (moments.means - moments.centre) @ contrasts - rule.whitened_means @ explained.T
    return np.asarray(means / np.sqrt(np.where(is_useful, variances, np.inf)))


def next_columns(whole: NormalRule, rule: NormalRule, chances: Floats) -> Ints:
    """For posteriors, g × n, under `rule`: a column of the model, or -1 if none would help."""
    chosen, is_open = np.full(chances.shape[1], -1), chances.max(axis=0) < SETTLED
    if rule is whole or not is_open.any():
        return chosen
    missing = whole.space.among(rule.space.columns, invert=True)
    blocks, leaders = in_blocks(missing, block_rows(rule.space.width)), chances.argmax(axis=0)
    means = np.hstack([added_means(whole, rule, block) for block in blocks])
    seen = whole.moments.seen  # a column that the reference often lacked differs more by chance
    noise = 1 / np.maximum(rule.sizes[:, None] if seen is None else seen[:, missing], 1)
    for leader in set(leaders[is_open].tolist()):
        rows = np.flatnonzero(is_open & (leaders == leader))
        added = np.maximum((means - means[leader]) ** 2 - noise - noise[leader], 0)
        gains = np.sqrt(chances[:, rows] * chances[leader, rows]).T @ -np.expm1(added / -8)
        chosen[rows] = np.where(gains.max(axis=1) > LEAST_GAIN, missing[gains.argmax(axis=1)], -1)
    return chosen
