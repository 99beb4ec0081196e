"""Roots of H against E for simulated samples, drawn without their rows."""

import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.wilks import Roots


def draw_roots(
    rng: np.random.Generator, noncentrality: Floats, m: int, n1: int, n2: float, count: int
) -> Roots:
    """H is noncentral Wishart on n1, with these non-zero roots of Ω; E is Wishart on n2.

    The roots for (m, n1, n2) are those for (n1, m, n2 + n1 - m), so the smaller side is used.
    E is drawn as Bartlett's triangular factor L, and H as a root A. Samples lie along the last
    axis, so that each step of solving L⁻¹A is one operation on long vectors.
    """
    s, wide, k = min(m, n1), max(m, n1), np.arange(len(noncentrality))
    dof = n2 + s - m
    rows = rng.standard_normal((s, wide, count))
    rows[k, k] += np.sqrt(noncentrality)[:, None]
    gram = np.empty((s, s, count))
    for i in range(s):
        rows[i] -= np.einsum("jn,jkn->kn", rng.standard_normal((i, count)), rows[:i])
        rows[i] /= np.sqrt(rng.chisquare(dof - i, count))
        gram[i, : i + 1] = np.einsum("kn,jkn->jn", rows[i], rows[: i + 1])
    values = np.linalg.eigvalsh(gram.transpose(2, 0, 1), "L")
    return Roots(np.maximum(values[:, ::-1], 0), m, n1, n2)
