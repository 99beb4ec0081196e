"""Maximum-likelihood mixing proportions."""

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.rule import posteriors
from burnaby.errors import BurnabyError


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

    found = optimize.minimize(
        loss, np.full(g, 1 / g), jac=True, method="L-BFGS-B", bounds=[(0, None)] * g, tol=1e-13
    )
    if loss(found.x)[1].min() < -1e-3:
        raise BurnabyError("The search for the composition did not converge.")
    return np.asarray(found.x / found.x.sum())


def calibrating_power(log_densities: Floats, codes: Ints) -> tuple[float, float]:
    """The power, at most 1, that calibrates a rule's likelihoods; and its standard error.

    Estimated densities are too sure of themselves, which biases a composition as counting does.
    The power is that of greatest likelihood for the true groups of cross-validated rows.
    """
    counts = np.bincount(codes, minlength=len(log_densities))
    values = np.maximum(log_densities - log_densities.max(axis=0), -1e4)
    own, low, high = values[codes, np.arange(len(codes))].sum(), 0.0, 2.0
    for _ in range(12):
        power = (low + high) / 2
        chances = posteriors(power * values, counts / len(codes))
        expected = (chances * values).sum(axis=0)
        low, high = (power, high) if own >= expected.sum() else (low, power)
        if low == 1:
            break
    information = (chances * (values - expected) ** 2).sum()
    return power, float(max(information, 1) ** -0.5)
