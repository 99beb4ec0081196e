"""Each group's covariance, mixed with the pooled one (Friedman 1989)."""

from collections.abc import Iterator

import numpy as np

from burnaby.core.arrays import Floats, descending_eigh
from burnaby.core.complement import Complement
from burnaby.core.moments import Moments


def own_scatters(space: Complement, moments: Moments) -> list[Floats]:
    """Each group's scatter on the pooled one's principal axes, which span every group's."""
    axes = space.coefficients(space.vectors)
    return [scatter.among(axes) for scatter in moments.by_group]


def lent_share(moments: Moments, blend: float) -> float:
    """The share of the pooled scatter that each group adds to `blend` times its own."""
    return (1 - blend) / int(np.count_nonzero(moments.weights))


def blended_dof(moments: Moments, blend: float, group: int) -> float:
    """The degrees of freedom of that sum."""
    own = blend * max(moments.weights[group] - 1, 0)
    return float(own + lent_share(moments, blend) * moments.dof)


def blended_spectra(
    space: Complement, moments: Moments, scatters: list[Floats], blend: float
) -> Iterator[tuple[Floats, Floats, float]]:
    """Each group's roots, its vectors on the pooled axes, and its degrees of freedom.

    `blend` is the weight of its own covariance in a group of average size. As in Friedman's form,
    of which this is a rescaling, a smaller group leans more on the pooled one.
    """
    lent = lent_share(moments, blend)
    for group, scatter in enumerate(scatters):
        roots, vectors = descending_eigh(blend * scatter + np.diag(lent * space.roots))
        yield np.maximum(roots, lent * space.roots[-1]), vectors, blended_dof(moments, blend, group)
