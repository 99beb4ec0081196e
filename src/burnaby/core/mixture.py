"""Maximum-likelihood mixing proportions."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.rule import posteriors
from burnaby.errors import InputError


def mixing_proportions(blocks: list[Floats], weights: list[Floats] | None = None) -> Floats:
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
            mixed = shares @ block + 1e-12
            value -= (each * np.log(mixed)).sum() / total
            slope -= block @ (each / mixed) / total
        return float(value), slope

    shares = np.full(g, 1 / g)
    for _ in range(10):  # the search can stop early near a bound; a fresh start carries it on
        bounds = [(0, None)] * g
        found = optimize.minimize(
            loss, shares, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-13
        )
        shares = found.x / found.x.sum()
        if loss(shares)[1].min() > -1e-4:
            return np.asarray(shares)
        shares = 0.99 * shares + 0.01 / g
    raise InputError("The groups are too alike in these specimens to estimate their shares.")


@dataclass(frozen=True)
class Correction:
    """Makes a rule's likelihoods as sure, and as even-handed, as cross-validation shows them to be.

    Estimated densities are too sure of themselves, and a pooled covariance slights a group that
    is spread widely. Either biases a composition as badly as counting does.
    """

    values: Floats  # a factor for the log densities, then an offset for each group
    errors: Floats

    @staticmethod
    def none(n_groups: int) -> "Correction":
        return Correction(np.eye(1, n_groups + 1)[0], np.zeros(n_groups + 1))

    @staticmethod
    def fitted(log_densities: Floats, codes: Ints) -> "Correction":
        """Logistic regression of rows' true groups on their cross-validated log densities.

        A standard normal prior about no correction keeps it finite where groups do not overlap.
        """
        (g, n), rows = log_densities.shape, np.arange(len(codes))
        x = np.maximum(log_densities - log_densities.max(axis=0), -1e3)
        counts, prior = np.bincount(codes, minlength=g), Correction.none(g).values
        values = np.zeros(g + 1)
        for _ in range(40):
            chances = posteriors(values[0] * x + values[1:, None], counts / max(n, 1) + 1e-300)
            gaps, totals = x - (chances * x).sum(axis=0), chances.sum(axis=1)
            information = np.diag(np.append((chances * gaps**2).sum(), totals) + 1)
            information[0, 1:] = information[1:, 0] = (chances * gaps).sum(axis=1)
            information[1:, 1:] -= chances @ chances.T
            slope = np.append(gaps[codes, rows].sum(), counts - totals) + prior - values
            step = np.linalg.solve(information, slope)
            values += step / max(np.abs(step).max(), 1)
            if step @ slope < 1e-14:
                break
        variances = np.linalg.inv(information).diagonal() - np.append(0, np.full(g, 1 / g))
        values[0] = np.clip(values[0], 1e-3, 1)
        return Correction(values, np.sqrt(np.maximum(variances, 0)))

    def redrawn(self, rng: np.random.Generator) -> "Correction":
        noise = rng.normal(0, self.errors)
        factor = self.values[0] * np.exp(np.clip(noise[0] / self.values[0], -2, 2))
        return Correction(np.append(factor, self.values[1:] + noise[1:]), self.errors)

    def likelihoods(self, log_densities: Floats) -> Floats:
        """g × n, each row's scaled to sum to one."""
        return posteriors(self.values[0] * log_densities, np.exp(self.values[1:]))
