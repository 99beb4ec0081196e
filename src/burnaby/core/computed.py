"""Columns that were computed from others: ratios, sums, percentages and aligned coordinates.

Once rounded, such a column adds a direction that holds only rounding error. Counted as a dimension
it gives huge coefficients, and it lets size leak past a nuisance that takes it for a length.
"""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints, row_basis, squared_norms
from burnaby.core.moments import Moments
from burnaby.core.scatter import rescaled
from burnaby.core.tolerances import ROUNDING

MOST_COLUMNS = 300  # wider tables are spectra or outlines, whose columns all but repeat by nature
MOST_COMPUTED = 30  # likewise
FEWEST_SPARE_ROWS = 10  # beyond the columns, or some fit would be close by chance
MOST_DECIMALS = 8
ROWS_SAMPLED = 64  # for the decimals: so many are never all round by chance
MOST_ROUNDINGS = 4.5  # residual over rounding variance. Computed columns reach 4, where curved
MOST_UNEXPLAINED = 0.01  # of a column's variance, as coarse but real ones are near rounding too
EXACT = 1e-9  # an unexplained share that is no more than the machine's rounding
UNLIKE_A_LENGTH = 0.5  # on size, a ratio's slope is near 0 and an area's near twice a length's
ALONG_THE_NUISANCE = 0.25  # squared cosine, past which a relation is what is being ignored
SUM_TOLERANCE = 0.05  # weights fitted to rounded parts come this near to 1


@dataclass(frozen=True)
class Computed:
    column: int
    parts: Ints
    is_constant_sum: bool


def rounding_steps(values: Floats, resolution: float) -> Floats:
    """Each column's last decimal place, such as 0.1; or 0 if it does not look rounded."""
    steps = np.zeros(values.shape[1])
    if len(steps) > MOST_COLUMNS:
        return steps
    sample = np.asarray(values[:: len(values) // ROWS_SAMPLED + 1], float)
    powers = 10.0 ** np.arange(MOST_DECIMALS + 1)
    scaled = sample * powers[:, None, None]
    is_round = ~(np.abs(scaled - np.rint(scaled)) > 4 * resolution * np.abs(scaled)).any(axis=1)
    return np.where(is_round.any(axis=0), 1 / powers[is_round.argmax(axis=0)], steps)


def computed_columns(
    moments: Moments, columns: Ints, steps: Floats, known: Floats, is_logged: bool
) -> list[Computed]:
    """Those that the columns before them predict to within rounding, over all the rows."""
    if len(columns) > min(MOST_COLUMNS, moments.total - 1 - FEWEST_SPARE_ROWS):
        return []
    within, total = moments.within.matrix(), moments.overall.matrix()
    rounding = steps**2 / 12
    if is_logged:  # times the mean of 1/x², were x log-normal
        variances = total.diagonal()[: len(steps)] / moments.total
        exponents = 2 * (np.minimum(variances, 1) - moments.centre[: len(steps)])
        rounding = rounding * np.exp(np.minimum(exponents, 600))
    if is_logged or len(known):  # so that a ratio is left out, and not one of its parts
        slopes = within[np.ix_(columns, columns)].sum(axis=1)
        usual = np.sort(slopes)[len(slopes) // 2]
        is_unlike = np.abs(slopes - usual) > UNLIKE_A_LENGTH * abs(usual)
        columns = columns[np.argsort(is_unlike, kind="stable")]

    found: list[Computed] = []
    while len(found) <= MOST_COMPUTED:
        sds = np.sqrt(total.diagonal()[columns])
        correlations = rescaled(total[np.ix_(columns, columns)], sds)
        try:
            factor = np.linalg.cholesky(correlations + ROUNDING * np.eye(len(columns)))
        except np.linalg.LinAlgError:  # so many exact relations that none is worth naming
            return []
        left = factor.diagonal() * sds  # the root sum of squares of each column's residuals
        is_close = left**2 <= MOST_UNEXPLAINED * within.diagonal()[columns]
        if not is_close.any():
            return found
        relations = np.linalg.inv(factor) * left[:, None] / sds
        dofs = moments.total - 1 - np.arange(len(columns))
        allowed = MOST_ROUNDINGS * dofs * (relations**2 @ rounding[columns]) + EXACT * sds**2
        along = squared_norms(relations @ row_basis(known[:, columns]).T) / squared_norms(relations)
        is_computed = is_close & (left**2 <= allowed) & (along < ALONG_THE_NUISANCE)
        if not is_computed.any():
            return found
        place = int(is_computed.argmax())
        # A part matters if the fit would be clearly worse without it.
        errors = np.sqrt(squared_norms((relations[:place] / left[:place, None]).T))[:place]
        is_part = np.abs(relations[place, :place]) > errors * np.sqrt(allowed[place]) / 2
        if not is_part.any():  # they stand in for one another
            is_part = np.abs(relations[place, :place]) * sds[:place] > MOST_UNEXPLAINED * sds[place]
        weights = relations[place, :place][is_part]
        is_sum = not is_logged and np.allclose(weights, 1, atol=SUM_TOLERANCE)
        found.append(Computed(int(columns[place]), np.sort(columns[:place][is_part]), is_sum))
        columns = np.delete(columns, place)
    return []
