"""What calipers can measure in a table, and what the fit's nuisance does to it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints, descending_eigh, row_basis
from burnaby.core.key_characters import Influence, Measurements
from burnaby.core.tolerances import SLACK, TINY
from burnaby.data.rows import Rows
from burnaby.errors import InputError, Option
from burnaby.model.fitting import Fit
from burnaby.spec.alignment import Alignment
from burnaby.spec.ignore import Allometry, Growth, Size, Slope, Term

MOST_LANDMARKS = 100
MOST_DISTANCES = 12_000_000  # of all specimens together
RATIO_ERROR = 16  # times the input's precision: how far apart two equal ratios may come out


@dataclass(frozen=True)
class Calipers:
    names: list[str]
    data: Measurements
    slopes: Floats  # of the scaled measurements, on the variables of the analysis
    ends: tuple[Ints, Ints] | None = None  # the landmarks of each distance

    def influence(self, fit: Fit) -> Influence:
        """The nuisance of this fit, or of a fold's, carried over to what is measured."""
        return Influence(*(self._carried(rows) for rows in _influence(fit)))

    def _carried(self, rows: Floats) -> Floats:
        if self.ends is None:
            return rows * self.slopes
        d = self.slopes.shape[1]
        moves = rows[:, : (self.ends[1].max() + 1) * d]
        moves = moves.reshape(len(rows), moves.shape[1] // d, d)
        return np.asarray(((moves[:, self.ends[0]] - moves[:, self.ends[1]]) * self.slopes).sum(2))


def calipers_of(fit: Fit, rows: Rows, coded: Collection[str]) -> Calipers:
    """Columns that never vary within groups are kept, as no character could be better."""
    closest = max(SLACK, RATIO_ERROR * fit.summary.resolution)
    if alignment := fit.spec.transform.alignment:
        return _distances(alignment, rows, closest)
    names, values = list(rows.layout.columns), np.asarray(rows.values, float)
    takes_logs = fit.spec.transform.takes_logs
    are_logs = not takes_logs and bool(fit.spec.growth or fit.spec.terms(Size))
    is_used = fit.is_original  # the nuisance was not estimated for the others
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    is_graded = ((values > least) & (values < most)).any(axis=0) & ~np.isin(names, list(coded))
    is_logged = (least > 0) & (not are_logs)
    paired = np.flatnonzero(is_used & is_graded & (is_logged | are_logs))
    data = Measurements(values, is_logged, np.flatnonzero(is_used), paired, are_logs, closest)
    slopes = np.ones(len(names))
    if not takes_logs:
        slopes[is_logged] = 1 / np.nanmean(values[:, is_logged], axis=0)
    return Calipers(names, data, slopes)


def _distances(alignment: Alignment, rows: Rows, closest: float) -> Calipers:
    """Only their ratios are shape. A semilandmark is no place to put calipers."""
    fixed = np.setdiff1d(np.arange(len(alignment.mean)), alignment.sliders[:, 1])
    first, second = (fixed[places] for places in np.triu_indices(len(fixed), 1))
    if not 3 <= len(fixed) <= MOST_LANDMARKS or len(rows) * len(first) > MOST_DISTANCES:
        raise InputError(
            f"A key needs from 3 to {MOST_LANDMARKS} landmarks that do not slide, and at most "
            f"{MOST_DISTANCES:,} distances in all. There are {len(fixed):,} such landmarks, and "
            f"{len(rows) * len(first):,} distances.",
            "Make a table of the distances that you would measure, or leave out ",
            Option("key", True),
            ".",
        )
    shapes = alignment.shapes(rows.values)
    values = np.linalg.norm(shapes[:, first] - shapes[:, second], axis=2)
    is_positive = np.fmin.reduce(values) > 0
    data = Measurements(values, is_positive, first[:0], np.flatnonzero(is_positive), False, closest)
    spans = alignment.mean[first] - alignment.mean[second]
    slopes = spans / (np.square(spans).sum(axis=1, keepdims=True) + TINY)
    names = [f"d({a + 1},{b + 1})" for a, b in zip(first, second, strict=True)]
    return Calipers(names, data, slopes, (first, second))


def _influence(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """The parts of an `Influence`, on the scale of the analysis.

    Covariates account for what they can, then growth, then the known directions.
    """
    nuisance, moments, p = fit.nuisance, fit.moments, len(fit.summary.layout.columns)
    apart = moments.means - moments.centre
    shifts = apart[:, p:] @ nuisance.regressors.T @ nuisance.all_slopes
    shifts += (apart[:, :p] - shifts) @ nuisance.growth.scores @ nuisance.growth.directions

    known = nuisance.known * np.isin(np.arange(p), fit.columns)
    if alignment := fit.spec.transform.alignment:  # no ratio of distances depends on its rows
        known = known[: len(known) - len(alignment.directions(p))]
    scale = np.ones(p)
    scale[fit.columns] = fit.common_scale
    basis = row_basis(known / scale)
    scores, directions = (basis / scale).T, basis * scale
    shifts += (apart[:, :p] - shifts) @ scores @ directions
    explained = nuisance.all_slopes @ scores
    scatter = moments.within.subset(slice(p)).among(scores) - explained.T @ explained
    roots, vectors = descending_eigh(scatter)
    spread = np.sqrt(np.maximum(roots, 0))[:, None] * vectors @ directions
    effects = np.vstack([nuisance.all_slopes, nuisance.growth.directions, spread])
    return known, effects / np.sqrt(moments.dof), shifts


def nuisance_names(fit: Fit) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_name, fit.spec.ignore)))


def _name(term: Term) -> str:
    if isinstance(term, Growth | Allometry):
        return "growth"
    if isinstance(term, Slope):
        return str(term.name)
    return "size" if isinstance(term, Size) else "the ignored directions"
