"""The fitted model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from burnaby.core.arrays import Floats, squared_norms
from burnaby.core.mixture import Correction
from burnaby.core.rule import NormalRule, posteriors
from burnaby.core.typicality import Reference
from burnaby.data.arrays import in_order, map_rows
from burnaby.data.partitions import over_partitions
from burnaby.data.rows import Labels
from burnaby.errors import BurnabyWarning, InputError
from burnaby.io.writing import PathLike, whole_file
from burnaby.model import file_format
from burnaby.model.composition import composition
from burnaby.model.decisions import cost_matrix
from burnaby.model.identification import ATYPICAL, Classifier, open_unknowns
from burnaby.model.spec import Priors, priors_of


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
    rule: NormalRule
    priors: Floats
    correction: Correction  # for compositions
    reference: Reference | None = None  # for the typicalities of a shrunk rule
    id_column: str | None = None
    inputs: tuple[Path, ...] = ()  # files that `save` must not replace

    def __repr__(self) -> str:
        kind = "quadratic" if self.rule.is_quadratic else "linear"
        return f"<burnaby.Model: {kind}, {len(self.labels)} groups, {len(self.columns)} columns>"

    @property
    def used(self) -> list[str]:
        """The measurements that the rule needs."""
        return [self.columns[j] for j in self.rule.space.columns]

    @property
    def axes(self) -> Floats:
        """Raw canonical coefficients, p × axes."""
        return self.rule.canonical.coefficients[:, : self.rule.form.n_components]

    def classify(
        self, table: Any, *, id: str | None = None, atypical: float = ATYPICAL, **reading: Any
    ) -> pd.DataFrame:
        """Identify specimens, each on the measurements that it has.

        Args:
            table: A path or a frame, whose columns are matched by name.
            id: The column that names the specimens.
            atypical: A specimen is flagged if its typicality in every group is below this.
            **reading: `sheet`, `encoding`, `decimal` and `missing`, as in `analyze`; and
                `exclude`, for columns to treat as not measured.

        Returns:
            One row per specimen: `id`, `predicted`, `atypical`, `n_missing`, each group's
            `posterior_` and `typicality_`, and the canonical scores if nothing is missing.
        """
        specimens = open_unknowns(self, table, id, **reading)
        batches, classifier = specimens.batches(), Classifier(self, specimens.columns)
        found = pd.concat(classifier.frames(batches, atypical), ignore_index=True)
        for notice in classifier.notices:
            warnings.warn(notice, BurnabyWarning, stacklevel=2)
        return found.set_axis(table.index) if isinstance(table, pd.DataFrame) else found

    def composition(self, table: Any, **reading: Any) -> pd.DataFrame:
        """Each group's maximum-likelihood `share` of an unlabelled sample.

        `low` and `high` bound a 95% interval, which allows for the size of this sample and for
        the error in the rule. `assigned` counts the likeliest groups, for comparison.
        """
        specimens = open_unknowns(self, table, None, **reading)
        return composition(Classifier(self, specimens.columns), specimens.batches())

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `burnaby.load` reads."""
        with whole_file(path, self.inputs) as file:
            file.write(file_format.encode(self))

    def with_priors(self, priors: Priors) -> "Model":
        """The same model with other priors."""
        return replace(
            self, priors=priors_of(priors, self.labels.tolist(), self.rule.moments.weights)
        )

    def functions(self) -> pd.DataFrame:
        """The linear rule's classification functions: a specimen goes to the largest.

        The coefficients apply to natural logs if `log`. The constants include the priors.
        """
        if self.rule.is_quadratic:
            raise InputError("Only the linear rule has classification functions.")
        values = np.vstack([self.rule.linear[0][self.rule.space.columns], self.constants])
        return pd.DataFrame(
            values, pd.Index([*self.used, "(constant)"], name="variable"), self.labels
        )

    @over_partitions
    def posteriors(self, X: Any) -> Floats:
        """Posterior probabilities, n × g."""
        return self._map(lambda rows: posteriors(self.rule.log_densities(rows), self.priors).T, X)

    @over_partitions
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

    @over_partitions
    def discriminants(self, X: Any) -> Floats:
        """Log posteriors, n × g, up to a constant in each row."""
        return self._map(lambda rows: self._log_joint(rows).T, X)

    @over_partitions
    def scores(self, X: Any) -> Floats:
        """Canonical scores, n × axes."""
        return self._map(lambda rows: (rows - self.rule.moments.centre) @ self.axes, X)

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
        if len(self.labels) != 2 or self.rule.is_quadratic:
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


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `burnaby analyze --save` wrote."""
    return Model(**file_format.read(path))
