"""The test of S_d given the d largest roots (Glynn & Muirhead 1978).

Null roots are drawn, and weighted by how well they fit below the roots that are kept. A draw is
a tridiagonal matrix whose roots are ρ = f/(1 + f) (Edelman & Sutton 2008). Its statistic and
its weight are both determinants, so its roots are never computed.
"""

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.tolerances import TINY
from burnaby.core.wilks import Roots

LEAST_ROOT = 1e-100  # stands in for a zero root; its inverse squared is still finite


def null_matrices(
    rng: np.random.Generator, m: int, n1: int, n2: float, draws: int
) -> tuple[Floats, Floats]:
    """The diagonals, and the squared off-diagonals with a zero in front: each roots × draws."""
    k = np.arange(min(m, n1), 0, -1)[:, None]
    a, b = abs(m - n1), n2 - m
    outer = rng.beta((a + k) / 2, (b + k) / 2, (len(k), draws))
    inner = np.zeros_like(outer)
    inner[1:] = rng.beta(k[1:] / 2, (a + b + 1 + k[1:]) / 2, (len(k) - 1, draws))
    main = outer * (1 - inner)
    above = (1 - np.roll(outer, 1, axis=0)) * inner
    return main + above, np.roll(main, 1, axis=0) * above


def _log_determinants(diagonal: Floats, squares: Floats, ceilings: Floats) -> Floats:
    """log|I - T/c| for each ceiling c and draw T; -inf where a root of T is above c."""
    inverse = 1 / ceilings[..., None]
    pivot = total = np.zeros(1)
    with np.errstate(all="ignore"):
        for step, (entry, square) in enumerate(zip(diagonal, squares, strict=True)):
            pivot = 1 - inverse * (entry + inverse * square / pivot if step else entry)
            total = total + np.log(np.fmax(pivot, 0))
    return total


def calibrated_p(roots: Roots, d: int, rng: np.random.Generator, draws: int) -> Floats:
    """The p-value that only d roots are non-zero, for a sample or a stack that shares the draws.

    The sample counts as one of the draws, with its weight. That keeps the test valid
    however uneven the weights are (Harrison 2012).
    """
    if not d:
        return roots.p_values("rao")[..., 0]
    diagonal, squares = null_matrices(rng, roots.m - d, roots.n1 - d, roots.n2 - d, draws)
    shares = np.maximum(roots.values / (1 + roots.values), LEAST_ROOT)
    kept, rest = shares[..., :d], shares[..., d:]
    drawn = _log_determinants(diagonal, squares, kept).sum(axis=-2) / 2
    gaps = np.maximum(1 - rest[..., None, :] / kept[..., None], TINY)
    observed = np.log(gaps).sum(axis=(-2, -1)) / 2
    top = np.maximum(drawn.max(axis=-1), observed)
    drawn_logs, observed_logs = drawn - top[..., None], observed - top
    weights, observed = np.exp(drawn_logs), np.exp(observed_logs)
    beyond = -_log_determinants(diagonal, squares, np.ones(())) >= roots.tails[..., d, None]
    p = (observed + (weights * beyond).sum(axis=-1)) / (observed + weights.sum(axis=-1))
    return np.asarray(np.maximum(p, 1 / (1 + draws)))


def upper_bound(roots: Roots, d: int) -> Floats:
    """The p-value without the weights, which only ever favour smaller roots."""
    left = Roots(roots.values[..., d:], roots.m - d, roots.n1 - d, roots.n2 - d)
    return left.p_values("rao")[..., 0]
