"""Distances and canonical correlations as they hold for specimens that the rule has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from burnaby.core.accuracy import UPPER
from burnaby.core.arrays import Floats, Ints
from burnaby.core.patterns import by_pattern, expected_scores
from burnaby.core.rule import NormalRule
from burnaby.data.dataset import Dataset
from burnaby.data.rows import Rows
from burnaby.model.fitting import Fit
from burnaby.validation.folds import Folds, k_fold


@dataclass(frozen=True)
class HeldOutSeparation:
    distances: Floats  # g × g. Noise makes one negative as often as positive
    correlations: Floats  # of the scores on each axis with their groups' centroids

    def squared(self, replicates: Floats) -> tuple[Floats, Floats, Floats]:
        """Each pair's D², with a 95% interval, given each group's number of independent rows."""
        first, second = np.triu_indices(len(replicates), 1)
        distances, n = self.distances[first, second], replicates[[first, second]]
        dof = np.maximum(n.sum(axis=0) - 2, 1)
        # Each row serves both to fit and to judge, which at worst doubles the variance of a mean.
        errors = np.sqrt(2 * (1 / n).sum(axis=0) + distances**2 / dof)
        reach = special.stdtrit(dof, UPPER) * errors
        low, high = (np.maximum(distances + sign * reach, 0) ** 2 for sign in (-1, 1))
        return distances * np.abs(distances), low, high


def _patterns(folds: Folds, rows: Rows) -> Iterator[tuple[NormalRule, Ints, NormalRule, Floats]]:
    """Each fold's rule, with the places, rule and values of each pattern of gaps in the fold."""
    for fold, index in folds.fits(rows):
        for places, values, rule in by_pattern(fold.rule, rows.take(index).measurements()):
            yield fold.rule, index[places], rule, values


def held_out_separation(fit: Fit, dataset: Dataset) -> HeldOutSeparation:
    """A pair's distance is the gap between its held-out discriminant scores, over their SD."""
    whole = fit.rule.moments
    g, n_axes = len(whole.means), len(fit.rule.canonical.eigenvalues)
    means = whole.means - whole.centre
    counts, sums, squares = np.zeros((3, g, g))
    products, score_squares, centroid_squares = np.zeros((3, n_axes))
    folds = Folds(fit, k_fold(fit, dataset))
    for rows in dataset.parts():
        for fold, index, rule, values in _patterns(folds, rows):
            codes, uncentred, values = rows.codes[index], values, values - whole.centre
            coefficients = rule.pooled.coefficients(rule.whitened_means)
            scores, centres = values @ coefficients, means @ coefficients
            midpoints = (centres.diagonal()[:, None] - centres + centres.T - centres.diagonal()) / 2
            leads = scores[np.arange(len(codes)), codes, None] - scores - midpoints[codes]
            is_fitted = np.outer(rule.moments.weights[codes], rule.moments.weights) > 0
            for total, terms in (counts, 1), (sums, leads), (squares, leads**2):
                np.add.at(total, codes, terms * is_fitted)

            axes = slice(min(n_axes, len(fold.canonical.eigenvalues)))
            shift = (fold.moments.centre - whole.centre) @ fold.canonical.coefficients
            scores = (expected_scores(fold, rule, uncentred, fit.priors) + shift)[:, axes]
            centroids = fold.canonical.centroids[codes, axes]
            products[axes] += (scores * centroids).sum(axis=0)
            score_squares[axes] += (scores**2).sum(axis=0)
            centroid_squares[axes] += (centroids**2).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # NaN for a group of one
        leads, scatter = sums / counts, squares - sums**2 / counts
        distances = (leads + leads.T) / np.sqrt((scatter + scatter.T) / (counts + counts.T - 2))
        correlations = products / np.sqrt(score_squares * centroid_squares)
    distances[~np.isfinite(distances)] = np.nan
    np.fill_diagonal(distances, 0)
    return HeldOutSeparation(distances, correlations)
