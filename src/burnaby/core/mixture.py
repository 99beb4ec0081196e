"""Maximum-likelihood mixing proportions."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.rule import posteriors
from burnaby.core.tolerances import TINY
from burnaby.errors import InputError

PRECISION = 1e-13  # of the general search: close to the rounding error in its loss
SETTLED_SLOPE = 1e-4  # no other shares can gain more log likelihood a row than this
FLOOR = 1e-12  # under a row's mixed likelihood, so that a share of zero has a finite loss
RIDGE = 1e-9  # for groups whose likelihoods are all but the same
NEWTON_STEPS = 12  # from a nearby start it takes about four
SMALL_SHARE = 0.01  # below this, one step may take a share to zero
NEWTON_SLOPE = SETTLED_SLOPE / 2  # an error far below that of a quantile of a few hundred draws
LEAST_LOG_RATIO = -1e3  # past where exp gives 0, so it only keeps the products finite
LEAST_GAIN = 1e-14  # in log likelihood from one more step: its rounding error
LEAST_FACTOR = 1e-3  # on the log densities: at zero or below they would be lost or reversed


def mixing_proportions(
    blocks: list[Floats], weights: list[Floats] | None = None, slope_tolerance: float = PRECISION
) -> Floats:
    """The shares that make the rows likeliest, from blocks of g × n likelihoods.

    The maximum of mean(log(x @ L)) - sum(x) over x ≥ 0 sums to one by itself, so bounds are the
    only constraints.
    """
    from scipy import optimize  # slow to import, and seldom needed

    g, weights = len(blocks[0]), weights or [np.ones(1)] * len(blocks)
    total = sum(each.mean() * block.shape[1] for block, each in zip(blocks, weights, strict=True))

    def loss(shares: Floats) -> tuple[float, Floats]:
        value, slope = shares.sum(), np.ones(g)
        for block, each in zip(blocks, weights, strict=True):
            mixed = shares @ block + FLOOR
            value -= (each * np.log(mixed)).sum() / total
            slope -= block @ (each / mixed) / total
        return float(value), slope

    shares = np.full(g, 1 / g)
    search = partial(optimize.minimize, jac=True, method="L-BFGS-B", bounds=[(0, None)] * g)
    for _ in range(10):  # the search can stop early near a bound; a fresh start carries it on
        found = search(loss, shares, tol=PRECISION, options={"gtol": slope_tolerance})
        shares = found.x / found.x.sum()
        if loss(shares)[1].min() > -SETTLED_SLOPE:
            return np.asarray(shares)
        shares = 0.99 * shares + 0.01 / g
    raise InputError("The groups are too alike in these specimens to estimate their shares.")


def reweighted_proportions(likelihoods: Floats, weights: Floats, start: Floats) -> Floats:
    """`mixing_proportions` of one block, quickly, where the answer is near `start`.

    Newton's steps are taken in the shares that no bound holds. Where they do not reach the
    conditions for a maximum, the general search takes over.
    """
    shares, weights = start, weights / weights.sum()
    for _ in range(NEWTON_STEPS):
        mixed = shares @ likelihoods + FLOOR
        slope = likelihoods @ (weights / mixed) - 1
        free = (shares > 0) | (slope > 0)
        if np.abs(slope[free]).max() < NEWTON_SLOPE:
            return shares
        ratios = likelihoods * (np.sqrt(weights) / mixed)
        curvature = (ratios @ ratios.T)[free][:, free]
        curvature += np.diag(FLOOR + RIDGE * curvature.diagonal())
        step = np.zeros(len(shares))
        step[free] = np.linalg.solve(curvature, slope[free])
        # A share that falls to zero too soon is slow to recover, so a large one falls by stages.
        shares = np.maximum(shares + step, np.where(shares > SMALL_SHARE, shares / 4, 0))
        if not shares.any():
            break
        shares /= shares.sum()
    return mixing_proportions([likelihoods], [weights], NEWTON_SLOPE)


@dataclass(frozen=True)
class Correction:
    """Makes a rule's likelihoods as sure, and as even-handed, as cross-validation shows them to be.

    Estimated densities are too sure of themselves, and a pooled covariance slights a group that
    is spread widely. Either biases a composition as badly as counting does.
    """

    values: Floats  # a factor for the log densities, then an offset for each group
    errors: Floats

    @staticmethod
    def none(n_groups: int) -> Correction:
        return Correction(np.eye(1, n_groups + 1)[0], np.zeros(n_groups + 1))

    @staticmethod
    def fitted(log_densities: Floats, codes: Ints, is_calibrated: bool) -> Correction:
        """Logistic regression of rows' true groups on their cross-validated log densities.

        A standard normal prior about no correction keeps it finite where groups do not overlap.
        A rule that `is_calibrated` has its factor already, and gains only the offsets.
        """
        (g, n), rows = log_densities.shape, np.arange(len(codes))
        x = np.maximum(log_densities - log_densities.max(axis=0), LEAST_LOG_RATIO)
        counts, prior = np.bincount(codes, minlength=g), Correction.none(g).values
        values, free = prior * is_calibrated, slice(1 if is_calibrated else 0, None)
        for _ in range(40):
            chances = posteriors(values[0] * x + values[1:, None], counts / max(n, 1) + TINY)
            chances[chances < FLOOR] = 0  # their products would underflow, which is very slow
            gaps, totals = x - (chances * x).sum(axis=0), chances.sum(axis=1)
            information = np.diag(np.append((chances * gaps**2).sum(), totals) + 1)
            information[0, 1:] = information[1:, 0] = (chances * gaps).sum(axis=1)
            information[1:, 1:] -= chances @ chances.T
            slope = np.append(gaps[codes, rows].sum(), counts - totals) + prior - values
            step = np.linalg.solve(information[free, free], slope[free])
            values[free] += step / max(np.abs(step).max(), 1)
            if step @ slope[free] < LEAST_GAIN:
                break
        variances = np.linalg.inv(information).diagonal() - np.append(0, np.full(g, 1 / g))
        values[0] = np.clip(values[0], LEAST_FACTOR, 1)
        return Correction(values, np.sqrt(np.maximum(variances, 0)))

    def redrawn(self, rng: np.random.Generator) -> Correction:
        noise = rng.normal(0, self.errors)
        factor = self.values[0] * np.exp(np.clip(noise[0] / self.values[0], -2, 2))
        return Correction(np.append(factor, self.values[1:] + noise[1:]), self.errors)

    def likelihoods(self, log_densities: Floats) -> Floats:
        """g × n, each row's scaled to sum to one."""
        return posteriors(self.values[0] * log_densities, np.exp(self.values[1:]))
