"""A rule, applied to the user's own columns and labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from burnaby.core.arrays import Floats, row_basis, squared_norms
from burnaby.core.mixture import Correction
from burnaby.core.patterns import by_pattern, expected_scores
from burnaby.core.rule import NormalRule, posteriors
from burnaby.core.typicality import Reference
from burnaby.data.arrays import in_order, map_rows
from burnaby.data.layout import Labels
from burnaby.data.partitions import over_partitions
from burnaby.errors import InputError
from burnaby.spec.checks import Given, by_label
from burnaby.spec.model_spec import Priors, priors_of
from burnaby.spec.transform import Transform

SAME_MEANS = 1e-9  # a distance this short is rounding error


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """The part of a `Model` that works on arrays, and knows nothing of files."""

    columns: tuple[str, ...]
    labels: Labels
    transform: Transform
    rule: NormalRule
    priors: Floats
    correction: Correction  # for compositions
    reference: Reference | None = None  # for the typicalities of a shrunk rule

    @property
    def log(self) -> bool:
        """Whether measurements are logged before use."""
        return self.transform.takes_logs

    @property
    def counts(self) -> Floats:
        """The reference specimens in each group."""
        return self.rule.moments.weights

    @property
    def used(self) -> list[str]:
        """The measurements that the rule needs."""
        return [self.columns[j] for j in self.rule.space.columns]

    @property
    def needed(self) -> list[str]:
        """The columns to read. Every landmark plays a part in the alignment."""
        return list(self.columns) if self.transform.alignment else self.used

    @property
    def n_ignored(self) -> int:
        """The directions that the rule removes, beyond those of an alignment."""
        space, alignment = self.rule.space, self.transform.alignment
        if not alignment:
            return len(space.removed)
        return len(space.removed) - len(row_basis(space.scaled(alignment.directions(space.width))))

    @property
    def axes(self) -> Floats:
        """Raw canonical coefficients, p × axes."""
        return self.rule.canonical.coefficients[:, : self.rule.n_components]

    @property
    def cutoff(self) -> float | None:
        """The score above which the linear rule picks the second of two groups."""
        if len(self.labels) != 2 or self.rule.is_quadratic or not self.priors.all():
            return None
        low, high = self.rule.canonical.centroids[:, 0]
        if high - low < SAME_MEANS:
            return None
        odds = np.log(self.priors[0] / self.priors[1])
        return float((low + high) / 2 + odds / self.rule.power / (high - low))

    def with_priors(self, priors: Priors) -> Self:
        """The same model with other priors."""
        return replace(self, priors=priors_of(priors, self.labels.tolist(), self.counts))

    def functions(self) -> pd.DataFrame:
        """The linear rule's classification functions: a specimen goes to the largest.

        The coefficients apply to natural logs if `log`, and to landmarks once they are aligned.
        The constants include the priors.
        """
        if self.rule.is_quadratic:
            raise InputError("Only the linear rule has classification functions.")
        values = np.vstack([self.rule.linear[0][self.rule.space.columns], self.constants])
        return pd.DataFrame(
            values, pd.Index([*self.used, "(constant)"], name="variable"), self.labels
        )

    @over_partitions
    def posteriors(self, X: Given) -> Floats:
        """Posterior probabilities, n × g."""
        return self._map(
            lambda rule, rows: posteriors(rule.log_densities(rows), self.priors).T, X, self.priors
        )

    @over_partitions
    def predict(self, X: Given, costs: Given = None) -> Labels:
        """The likeliest groups or, given costs, those of least expected cost.

        `costs` has the true group in rows and the decision in columns. A frame, or a mapping of
        mappings, is matched by label.
        """
        if costs is None:
            codes = self._map(self._likeliest, X, float(self.priors.argmax())).astype(np.intp)
        else:
            codes = (self.posteriors(X) @ self._cost_matrix(costs)).argmin(axis=1)
        return np.asarray(self.labels[codes])

    @over_partitions
    def discriminants(self, X: Given) -> Floats:
        """Log posteriors, n × g, up to a constant in each row."""
        return self._map(lambda rule, rows: self._log_joint(rule, rows).T, X, self._log_priors)

    @over_partitions
    def scores(self, X: Given) -> Floats:
        """Canonical scores, n × axes."""
        return self._map(self._scores, X, np.zeros(self.axes.shape[1]))

    def distances(self) -> pd.DataFrame:
        """Mahalanobis distances D, not squared, between the means, with the pooled covariance."""
        points = self.rule.canonical.centroids
        values = np.sqrt([squared_norms(points - point) for point in points])
        return pd.DataFrame(values, pd.Index(self.labels, name="group"), self.labels)

    def error_rates(self, costs: Given = None) -> pd.Series[float]:
        """Each group's chance of misclassification, for two groups under the linear rule.

        They are exact for normal groups with the model's parameters. For a model fitted to data
        they are optimistic, and cross-validation is the better guide.
        """
        if len(self.labels) != 2 or self.rule.is_quadratic:
            raise InputError("Exact error rates exist only for two groups under the linear rule.")
        matrix = 1 - np.eye(2) if costs is None else self._cost_matrix(costs)
        stakes = self.priors * (matrix[[0, 1], [1, 0]] - matrix.diagonal())
        if stakes.min() < 0 or not stakes.any():
            raise InputError("A wrong decision must cost more than the right one.")
        distance = max(self.distances().to_numpy()[0, 1], SAME_MEANS)
        with np.errstate(divide="ignore"):
            lean = np.log(stakes[0] / stakes[1]) / self.rule.power / distance
        rates = special.ndtr(np.array([-lean, lean]) - distance / 2)
        return pd.Series(rates, pd.Index(self.labels, name="group"), name="error rate")

    @property
    def constants(self) -> Floats:
        """The linear rule's discriminants at the origin, priors included."""
        constants: Floats = self._log_joint(self.rule, np.zeros((1, len(self.columns))))[:, 0]
        return constants

    @property
    def _log_priors(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.priors)

    def _log_joint(self, rule: NormalRule, rows: Floats) -> Floats:
        joint = rule.log_densities(rows)
        joint += self._log_priors[:, None]
        return joint

    def _likeliest(self, rule: NormalRule, rows: Floats) -> Floats:
        """The first group of greatest density, or NaN. `argmax` is slow down short columns."""
        joint, g = self._log_joint(rule, rows), len(self.labels)
        greatest, countdown = joint.max(axis=0), np.arange(g, 0, -1, dtype=np.min_scalar_type(g))
        to_go = ((joint == greatest) * countdown[:, None]).max(axis=0)
        return np.where(np.isfinite(greatest), g - to_go, np.nan)

    def _scores(self, rule: NormalRule, rows: Floats) -> Floats:
        return expected_scores(self.rule, rule, rows, self.priors)[:, : self.rule.n_components]

    def _map(
        self, function: Callable[[NormalRule, Floats], Floats], X: Given, blank: Floats | float
    ) -> Floats:
        """A row with too little measured for any rule gets `blank`, which the priors alone give."""

        def with_gaps(rows: Floats) -> Floats:
            found = np.repeat(np.array([blank]), len(rows), axis=0)
            for index, values, rule in by_pattern(self.rule, rows):
                found[index] = function(rule, values)
            return found

        values, g = in_order(X, self.columns), len(self.labels)
        return map_rows(
            partial(function, self.rule), values, self.columns, self.transform, with_gaps, g
        )

    def _cost_matrix(self, costs: Given) -> Floats:
        labels, g = self.labels.tolist(), len(self.labels)
        if isinstance(costs, pd.DataFrame):
            costs = costs.to_dict("index")
        if hasattr(costs, "items"):
            costs = [by_label(row, labels, "costs") for row in by_label(costs, labels, "costs")]
        try:
            matrix = np.asarray(costs, dtype=float)
        except TypeError, ValueError:
            matrix = np.zeros(0)
        if matrix.shape != (g, g) or not np.isfinite(matrix).all():
            raise InputError(
                f"The costs must be {g} × {g} finite numbers, with true groups in rows."
            )
        return matrix


def axis_names(count: int) -> list[str]:
    return [f"CV{axis + 1}" for axis in range(count)]
