"""The coordinates that the figures show."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.arrays import Floats, Ints, project_off, row_basis, signed, squared_norms
from burnaby.core.fit import Fit
from burnaby.core.scatter import Scatter
from burnaby.data.table import Collection, Part
from burnaby.model.model import Model
from burnaby.validation.accuracy import Validation
from burnaby.validation.folds import FOLDS, fold_fits, take_turns

MOST_POINTS = 3_000
MOST_POINT_CELLS = 4_000_000
ROWS_PER_VARIABLE = 10  # with fewer, training scores overstate the separation


@dataclass(frozen=True)
class Views:
    """Some or all of the training rows."""

    ids: list[str]
    codes: Ints
    scores: Floats  # canonical
    cross_validated: bool
    arrows: Floats  # correlations with the scores, of each used variable without the nuisance
    before: Floats  # two principal components
    after: Floats  # the same without the nuisance


def _aligned_scores(fold: Fit, whole: Fit, values: Floats) -> Floats:
    """Scores on a fold's axes, turned so that its centroids best match those of the whole."""
    own, target = fold.rule.canonical, whole.rule.canonical.centroids
    left, _, right = np.linalg.svd((own.centroids.T * fold.moments.weights) @ target, False)
    return np.asarray((values - fold.rule.moments.centre) @ own.coefficients @ left @ right)


def _components(rows: Floats) -> Floats:
    axes = Scatter.of_rows(rows).spectrum(np.ones(rows.shape[1]), rows[:0], tolerance=0)[1][:2]
    return rows @ signed(axes).T


def views(fit: Fit, model: Model, collection: Collection) -> Views:
    sizes, p = fit.moments.weights, len(model.columns)
    most = min(MOST_POINTS, MOST_POINT_CELLS // p + 200)
    strides = np.ceil(sizes * len(sizes) / most) if sizes.sum() > most else np.ones(len(sizes))
    seen, ids, kept = np.zeros(len(sizes), int), list[str](), []

    def keep(part: Part, index: Ints, fold: Fit) -> None:
        codes = part.rows.codes[index]
        rows = part.rows.take(index := index[take_turns(seen, codes) % strides[codes] == 0])
        values = rows.read(slice(None))[:, :p]
        ids.extend(part.ids.take(index).to_pylist())
        kept.append((values, rows.codes, _aligned_scores(fold, fit, values)))

    if fit.moments.dof < ROWS_PER_VARIABLE * len(fit.columns):
        for part, folds in fold_fits(fit, collection, FOLDS):
            for fold, index in folds:
                if fold is not None:
                    keep(part, index, fold)
    if not (cross_validated := bool(kept)):
        for part in collection.parts():
            keep(part, np.arange(len(part.rows)), fit)
    values, codes, scores = (np.concatenate(each) for each in zip(*kept, strict=True))

    # Logs share one scale. Other measurements may be in any units, so they are standardised.
    scale = np.sqrt(fit.moments.within.diagonal()[fit.columns] / fit.moments.dof) ** (not model.log)
    rows = (values - values.mean(axis=0))[:, fit.columns] / scale
    directions = fit.nuisance.directions[:, fit.columns]
    free = project_off(rows, row_basis(directions / scale))
    used, centred = free[:, np.isin(fit.columns, fit.rule.space.columns)], scores - scores.mean(0)
    lengths = np.sqrt(np.outer(squared_norms(used.T), squared_norms(centred.T)))
    arrows = used.T @ centred / np.maximum(lengths, 1e-9 * lengths.max() + 1e-300)
    return Views(ids, codes, scores, cross_validated, arrows, _components(rows), _components(free))


def distance_quantiles(validation: Validation, model: Model) -> tuple[Floats, Floats]:
    """Expected and observed cross-validated squared distances, ascending.

    Observed values are put on the chi-square scale. A shrunk rule has no such scale, so its
    distances stand beside a gamma distribution with their own mean and variance.
    """
    held = validation.sample
    tails = 1 - (np.arange(len(held.distances)) + 0.5) / len(held.distances)
    if model.rule.shrinkage:
        mean, variance = held.distances.mean(), max(held.distances.var(), 1e-12)
        expected = special.gammainccinv(mean**2 / variance, tails) * variance / max(mean, 1e-12)
        return expected, np.sort(held.distances)
    observed = special.chdtri(model.rule.space.rank, np.maximum(held.typicalities(), 1e-300))
    return special.chdtri(model.rule.space.rank, tails), np.sort(observed)


def group_tree(squared_distances: Floats) -> tuple[list[int], Floats, Floats]:
    """Average linkage of the pairs' distances: the leaves, and each link's places and heights."""
    from scipy.cluster import hierarchy  # slow to import

    links = hierarchy.linkage(np.sqrt(np.maximum(squared_distances, 0)), "average")
    tree = hierarchy.dendrogram(links, no_plot=True)
    return tree["leaves"] or [], (np.array(tree["icoord"]) - 5) / 10, np.array(tree["dcoord"])
