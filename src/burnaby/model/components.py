"""Principal components under the restriction BL = 0 (Rao 1966, Lemma 1c, part i)."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, row_basis, signed
from burnaby.data.moments import GroupMoments
from burnaby.errors import InputError, counted
from burnaby.model.fitting import estimate_nuisance, require_varying_covariates
from burnaby.spec.model_spec import ModelSpec


@dataclass(frozen=True)
class Components:
    centre: Floats
    axes: Floats  # orthonormal rows
    variances: Floats
    shares: Floats  # of the variance that the nuisance leaves


def principal_components(summary: GroupMoments, spec: ModelSpec) -> Components:
    """The components of all rows together. Groups serve only to estimate the nuisance."""
    moments, p = summary.moments, len(summary.layout.columns)
    if moments.total <= 1:
        raise InputError(
            "There is one sample or every weight is zero.", "Components need two rows."
        )
    require_varying_covariates(summary, spec)
    known = spec.known(summary.layout.columns)
    nuisance = estimate_nuisance(moments, spec, known, *summary.varying(spec.transform))
    removed = row_basis(nuisance.directions)
    total = moments.overall.subset(slice(p))
    roots, axes = total.spectrum(np.ones(p), removed, tolerance=0)
    count = spec.n_components or max(len(roots), 1)
    if count > len(roots):
        raise InputError(
            f"Cannot find {counted(count, 'component')}: the rows vary in "
            f"{counted(len(roots), 'dimension')} once "
            f"{counted(len(removed), 'direction is', 'directions are')} ignored."
        )
    variances, shares = roots[:count] / (moments.total - 1), roots[:count] / roots.sum()
    return Components(moments.centre[:p], signed(axes[:count]), variances, shares)
