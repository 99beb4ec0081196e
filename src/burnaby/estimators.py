"""scikit-learn estimators: thin adapters over the one fitting path."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from burnaby.core.arrays import Floats
from burnaby.core.metric import Shrinkage
from burnaby.errors import BurnabyWarning, InputError, listing
from burnaby.model.arrays import map_rows, rows_of
from burnaby.model.components import Components, principal_components
from burnaby.model.fitted import Model
from burnaby.model.fitting import Training, train
from burnaby.model.ignore import Growth, Ignore, Slope
from burnaby.model.partitions import is_dask, over_partitions, stand_in, summed
from burnaby.model.rows import Labels, Layout, encode
from burnaby.model.settings import Priors, Settings, settings_of
from burnaby.model.summary import Summary, summarise


@dataclass(frozen=True)
class _Seen:
    """The rows so far. Results are found at first use, so a batch may be too small by itself."""

    summary: Summary
    settings: Settings

    @cached_property
    def training(self) -> Training:
        training = train(self.summary, self.settings)
        for notice in training.separators:
            warnings.warn(notice, BurnabyWarning, stacklevel=2)
        return training

    @cached_property
    def components(self) -> Components:
        return principal_components(self.summary, self.settings)


class _Invariant(BaseEstimator):  # type: ignore[misc]
    __metadata_request__fit: ClassVar = {"covariates": True}
    __metadata_request__partial_fit: ClassVar = {"covariates": True}
    _seen: _Seen

    def _settings(self) -> Settings:
        raise NotImplementedError

    @staticmethod
    def _groups(y: Any, n: int, settings: Settings) -> Any:
        raise NotImplementedError

    def _absorb(self, X: Any, y: Any, weights: Any, covariates: Any, reset: bool) -> _Seen:
        """What has been seen once these rows are added. A refused batch changes nothing."""
        settings, lazy = self._settings(), is_dask(X)
        values = validate_data(
            self, stand_in(X) if lazy else X, reset=reset, ensure_all_finite=False
        )
        groups, names = self._groups, getattr(self, "feature_names_in_", None)

        def work(X: Any, y: Any, covariates: Any, weights: Any) -> Summary:
            rows = rows_of(X, groups(y, len(X), settings), settings, covariates, weights, names)
            return summarise(rows, settings.form.quadratic)

        summary = summed(work, X if lazy else values, y, covariates, weights)
        return _Seen(summary if reset else self._seen.summary + summary, settings)

    def _values(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        values: NDArray[Any] = validate_data(self, X, reset=False, ensure_all_finite=False)
        return values

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_seen")

    @property
    def _fitted(self) -> _Seen:
        check_is_fitted(self)
        return self._seen


def _continuous(y: Any) -> bool:
    return bool(y.dtype.kind == "f" and not ((y == np.floor(y)) & np.isfinite(y)).all())


class _Discriminant(ClassifierMixin, _Invariant):  # type: ignore[misc]
    costs: Any

    @staticmethod
    def _groups(y: Any, n: int, settings: Settings) -> Any:
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        # A pandas column of text or categories is encoded quickest as it stands.
        y = y if hasattr(y, "iloc") and y.ndim == 1 else column_or_1d(y, warn=True)
        if _continuous(y):
            raise InputError("Unknown label type: y is continuous or has NaN. It must hold groups.")
        return y

    def fit(self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None) -> Self:
        """Fit the rule. Weights are frequencies; `covariates` serves `Covariate` and `Factor`."""
        self.__dict__.pop("_seen", None)
        seen = self._absorb(X, y, sample_weight, covariates, reset=True)
        _ = seen.training
        self._seen = seen
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, covariates: Any = None
    ) -> Self:
        """Add rows. The result equals one `fit` to all the rows so far. `classes` is optional."""
        seen = self._absorb(X, y, sample_weight, covariates, not self.__sklearn_is_fitted__())
        if classes is not None:
            layout = seen.summary.layout
            named = Layout(encode(classes, "classes")[1], layout.columns, layout.regressors)
            if len((wider := named | layout).labels) > len(named.labels):
                raise InputError(f"classes must hold every label of y: {listing(layout.labels)}.")
            seen = _Seen(seen.summary.recoded(wider), seen.settings)
        self._seen = seen
        return self

    @over_partitions
    def predict(self, X: Any) -> Labels:
        """The likeliest class or, with `costs`, that of least expected cost."""
        return self.model_.predict(self._values(X), self.costs)

    @over_partitions
    def predict_proba(self, X: Any) -> Floats:
        """Posterior probabilities, in the order of `classes_`."""
        return self.model_.posteriors(self._values(X))

    @over_partitions
    def predict_log_proba(self, X: Any) -> Floats:
        """Their logs, without underflow."""
        return np.asarray(special.log_softmax(self.model_.discriminants(self._values(X)), axis=1))

    @over_partitions
    def decision_function(self, X: Any) -> Floats:
        """Log posteriors up to a constant; for two classes, the log odds of the second."""
        values = self.model_.discriminants(self._values(X))
        return values[:, 1] - values[:, 0] if values.shape[1] == 2 else values

    @property
    def model_(self) -> Model:
        """The fitted `Model`."""
        return self._fitted.training.model

    @property
    def classes_(self) -> Labels:
        """The labels, sorted."""
        return self._fitted.summary.layout.labels

    @property
    def priors_(self) -> Floats:
        """The priors used."""
        return self.model_.priors

    @property
    def means_(self) -> Floats:
        """The class means, g × p, in logs if `log`."""
        return self.model_.rule.moments.means

    @property
    def shrinkage_(self) -> float:
        """The shrinkage used: under the quadratic rule, the largest of any class."""
        return self.model_.rule.shrinkage

    @property
    def notices_(self) -> list[str]:
        """Columns that were left out or that depend on others."""
        return self._fitted.training.notices


class InvariantLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Discriminant):  # type: ignore[misc]
    """Linear discriminant analysis that ignores a nuisance.

    Args:
        ignore: `Size`, `Growth`, `Covariate`, `Factor`, `Directions`, or a list of them.
        log: Take natural logs of X. It must be given with `Size`.
        priors: "proportional", "equal", a mapping by label, or a sequence in sorted order.
        shrinkage: From 0 to 1. "auto" shrinks only where rows are few for the columns.
        n_components: Classify on, and transform to, this many canonical axes at most.
        costs: Misclassification costs for `predict`, with true classes in rows.
    """

    def __init__(
        self,
        ignore: Ignore = None,
        *,
        log: bool | None = None,
        priors: Priors = "proportional",
        shrinkage: Shrinkage = "auto",
        n_components: int | None = None,
        costs: Any = None,
    ) -> None:
        self.ignore = ignore
        self.log = log
        self.priors = priors
        self.shrinkage = shrinkage
        self.n_components = n_components
        self.costs = costs

    def _settings(self) -> Settings:
        return settings_of(
            self.ignore, self.log, "linear", self.priors, self.shrinkage, self.n_components
        )

    @over_partitions
    def transform(self, X: Any) -> Floats:
        """Canonical scores, with unit pooled within-class variance."""
        return self.model_.scores(self._values(X))

    @property
    def coef_(self) -> Floats:
        """`decision_function` is X @ coef_.T + intercept_, with X in logs if `log`."""
        rows = self.model_.rule.linear[0].T
        return np.diff(rows, axis=0) if len(rows) == 2 else rows

    @property
    def intercept_(self) -> Floats:
        """The constants that go with `coef_`."""
        constants = self.model_.constants
        return np.diff(constants) if len(constants) == 2 else constants

    @property
    def scalings_(self) -> Floats:
        """Raw canonical coefficients, p × axes."""
        return self.model_.axes

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each axis's share of the sum of all eigenvalues."""
        roots = self.model_.rule.canonical.eigenvalues
        return roots[: self._n_features_out] / float(roots.sum() or 1)

    @property
    def _n_features_out(self) -> int:
        return int(self.scalings_.shape[1])


class InvariantQDA(_Discriminant):
    """Quadratic discriminant analysis that ignores a nuisance. Arguments as in `InvariantLDA`."""

    def __init__(
        self,
        ignore: Ignore = None,
        *,
        log: bool | None = None,
        priors: Priors = "proportional",
        shrinkage: Shrinkage = "auto",
        costs: Any = None,
    ) -> None:
        self.ignore = ignore
        self.log = log
        self.priors = priors
        self.shrinkage = shrinkage
        self.costs = costs

    def _settings(self) -> Settings:
        return settings_of(self.ignore, self.log, "quadratic", self.priors, self.shrinkage)


class InvariantPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Invariant):  # type: ignore[misc]
    """Principal components orthogonal to a nuisance. Arguments as in `InvariantLDA`.

    Given class labels `y`, growth and slopes are estimated within the classes. The components
    are always those of all rows together.
    """

    def __init__(
        self, ignore: Ignore = None, *, log: bool | None = None, n_components: int | None = None
    ) -> None:
        self.ignore = ignore
        self.log = log
        self.n_components = n_components

    def _settings(self) -> Settings:
        return settings_of(self.ignore, self.log, n_components=self.n_components)

    @staticmethod
    def _groups(y: Any, n: int, settings: Settings) -> Any:
        estimated = any(isinstance(term, Growth | Slope) for term in settings.terms)
        if y is None or not estimated or _continuous(np.asarray(y)):
            return np.zeros(n, dtype=int)
        return y

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, covariates: Any = None) -> Self:
        """Find the components."""
        self.__dict__.pop("_seen", None)
        seen = self._absorb(X, y, sample_weight, covariates, reset=True)
        _ = seen.components
        self._seen = seen
        return self

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, covariates: Any = None
    ) -> Self:
        """Add rows. The result equals one `fit` to all the rows so far."""
        self._seen = self._absorb(X, y, sample_weight, covariates, not self.__sklearn_is_fitted__())
        return self

    @over_partitions
    def transform(self, X: Any) -> Floats:
        """Scores on the components."""
        values, seen = self._values(X), self._seen
        centre, axes, columns = self.mean_, self.components_, seen.summary.layout.columns
        return map_rows(lambda rows: (rows - centre) @ axes.T, values, columns, seen.settings.log)

    @property
    def components_(self) -> Floats:
        """Orthonormal rows, each orthogonal to the nuisance."""
        return self._fitted.components.axes

    @property
    def mean_(self) -> Floats:
        """The mean row, in logs if `log`."""
        return self._fitted.components.centre

    @property
    def explained_variance_(self) -> Floats:
        """The variance along each component."""
        return self._fitted.components.variances

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each component's share of the variance that the nuisance leaves."""
        return self._fitted.components.shares

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)
