"""The fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from burnaby.core.arrays import Floats, squared_norms
from burnaby.core.rule import Rule, posteriors
from burnaby.errors import InputError
from burnaby.model.arrays import in_order, map_rows
from burnaby.model.decisions import cost_matrix
from burnaby.model.rows import Labels


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A rule that assigns specimens to groups, whatever their position along the nuisance.

    Methods that take `X` want complete rows: a frame, matched by column name, or an array in
    the order of `columns`.

    Attributes:
        columns: The names of the measurements.
        labels: The groups, sorted.
        log: Whether measurements are logged before use.
        priors: In the order of `labels`.
    """

    columns: tuple[str, ...]
    labels: Labels
    log: bool
    rule: Rule
    priors: Floats

    def __repr__(self) -> str:
        kind = "quadratic" if self.rule.own else "linear"
        return f"<burnaby.Model: {kind}, {len(self.labels)} groups, {len(self.columns)} columns>"

    def posteriors(self, X: Any) -> Floats:
        """Posterior probabilities, n × g."""
        return self._map(lambda rows: posteriors(self.rule.log_densities(rows), self.priors).T, X)

    def predict(self, X: Any, costs: Any = None) -> Labels:
        """The likeliest groups or, given costs, those of least expected cost.

        `costs` has the true group in rows and the decision in columns. A frame, or a mapping of
        mappings, is matched by label.
        """
        if costs is None:
            codes = self._map(lambda rows: self._log_joint(rows).argmax(axis=0), X)
        else:
            codes = (self.posteriors(X) @ cost_matrix(costs, self.labels.tolist())).argmin(axis=1)
        return np.asarray(self.labels[codes])

    def discriminants(self, X: Any) -> Floats:
        """Log posteriors, n × g, up to a constant in each row."""
        return self._map(lambda rows: self._log_joint(rows).T, X)

    def scores(self, X: Any) -> Floats:
        """Canonical scores, n × axes."""
        axes = self.rule.canonical.coefficients[:, : self.rule.form.n_components]
        return self._map(lambda rows: (rows - self.rule.moments.centre) @ axes, X)

    def distances(self) -> pd.DataFrame:
        """Mahalanobis distances D, not squared, between the means, with the pooled covariance."""
        points = self.rule.canonical.centroids
        values = np.sqrt([squared_norms(points - point) for point in points])
        return pd.DataFrame(values, pd.Index(self.labels, name="group"), self.labels)

    def error_rates(self, costs: Any = None) -> "pd.Series[float]":
        """Each group's chance of misclassification, for two groups under the linear rule.

        They are exact for normal groups with the model's parameters. For a model fitted to data
        they are optimistic, and cross-validation is the better guide.
        """
        if len(self.labels) != 2 or self.rule.own:
            raise InputError("Exact error rates exist only for two groups under the linear rule.")
        matrix = 1 - np.eye(2) if costs is None else cost_matrix(costs, self.labels.tolist())
        stakes = self.priors * (matrix[[0, 1], [1, 0]] - matrix.diagonal())
        if stakes.min() < 0 or not stakes.any():
            raise InputError("A wrong decision must cost more than the right one.")
        distance = max(self.distances().to_numpy()[0, 1], 1e-300)
        with np.errstate(divide="ignore"):
            lean = np.log(stakes[0] / stakes[1]) / distance
        rates = special.ndtr(np.array([-lean, lean]) - distance / 2)
        return pd.Series(rates, pd.Index(self.labels, name="group"), name="error rate")

    @property
    def constants(self) -> Floats:
        """The linear rule's discriminants at the origin, priors included."""
        constants: Floats = self._log_joint(np.zeros((1, len(self.columns))))[:, 0]
        return constants

    def _log_joint(self, rows: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return self.rule.log_densities(rows) + np.log(self.priors)[:, None]

    def _map(self, function: Callable[[Floats], NDArray[Any]], X: Any) -> NDArray[Any]:
        return map_rows(function, in_order(X, self.columns), self.columns, self.log)
