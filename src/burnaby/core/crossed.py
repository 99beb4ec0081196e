"""Units, such as sites or studies, that hold several groups and so serve as blocks.

A unit with k groups gives k - 1 contrasts among them, from which its own effect cancels, and one
mean. These are uncorrelated. The mean carries the unit's effect too, so it is weighted down to
the noise of a contrast: that is generalised least squares, and it lets units of one group count.
"""

import numpy as np

from burnaby.core.arrays import Floats, Ints, project_off, row_basis, squared_norms
from burnaby.core.moments import Moments
from burnaby.core.sample import Sample
from burnaby.core.scatter import Scatter
from burnaby.core.tolerances import TINY

FEWEST_CONTRASTS = 3  # residual degrees of freedom within units, to judge their effect by
LARGEST_RATIO = 1e6  # of the variance between units to that within: a mean never quite vanishes
# Strata. The units of one group have one for each group.
CONTRAST, SHARED_UNIT, FIRST_GROUP = 0, 1, 2


def _rotated(values: Floats, places: Ints) -> tuple[Floats, Floats]:
    """Helmert's contrasts within each unit, and its sum over √k. Rows are in order of unit."""
    starts = np.flatnonzero(places == 0)
    totals = np.cumsum(values, axis=0) - values
    before = totals - totals[np.arange(len(places)) - places]
    later = places[places > 0, None]
    contrasts = (later * values[places > 0] - before[places > 0]) / np.sqrt(later * (later + 1))
    sizes = np.diff(starts, append=len(places))
    return contrasts, np.add.reduceat(values, starts) / np.sqrt(sizes)[:, None]


def _residual_variances(values: Floats, design: Floats) -> tuple[Floats, int]:
    basis = row_basis(design.T)
    dof = len(values) - len(basis)
    return squared_norms(project_off(values.T, basis)) / max(dof, 1), dof


def blocked_sample(
    means: Floats, codes: Ints, units: Ints, shapes: Floats, needs_means: bool
) -> Sample | None:
    """The sample, from one mean for each unit and group. None if too few units hold several.

    `shapes` holds the same rows without the nuisance. `needs_means` says that a nuisance is to be
    estimated, which may vary only between units.
    """
    order, g = np.lexsort([codes, units]), int(codes.max()) + 1
    codes, units = codes[order], units[order]
    starts = np.flatnonzero(np.diff(units, prepend=-1))
    sizes = np.diff(starts, append=len(units))
    places = np.arange(len(units)) - np.repeat(starts, sizes)
    centre, members = means.mean(axis=0), np.eye(g)[codes]
    design_within, design_between = _rotated(members, places)
    if not len(design_within):
        return None
    shapes_within, shapes_between = _rotated(shapes[order] - shapes.mean(axis=0), places)
    noise, dof = _residual_variances(shapes_within, design_within)
    if dof < FEWEST_CONTRASTS:
        return None

    weights: Floats
    if sizes.min() > 1 and len(design_within) - dof == g - 1 and not needs_means:
        # The contrasts compare every group, so the blocks are fixed. One row keeps the grand mean.
        weights, strata = np.sqrt(sizes / sizes.sum())[None], np.array([SHARED_UNIT])
    else:
        total = _residual_variances(shapes_between, design_between)[0]
        ratios = total / np.maximum(noise, total / LARGEST_RATIO + TINY)
        effect = max(ratios.mean() - 1, 0) / sizes.mean()
        weights = 1 / np.sqrt(1 + sizes * effect)
        strata = np.where(sizes > 1, SHARED_UNIT, FIRST_GROUP + codes[starts])

    def weighted(within: Floats, between: Floats) -> Floats:
        kept = weights @ between if weights.ndim == 2 else weights[:, None] * between
        return np.vstack([within, kept])

    design = weighted(design_within, design_between)
    rows = weighted(*_rotated(means[order] - centre, places))
    fitted = np.asarray(np.linalg.lstsq(design, rows)[0], float)
    counts = members.sum(axis=0) * len(rows) / len(members)
    moments = Moments(counts, fitted, Scatter.of_rows(rows - design @ fitted))
    return Sample(moments, rows, np.append(np.full(len(design_within), CONTRAST), strata), design)
