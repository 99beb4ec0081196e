"""What the estimators share: checking rows, and adding them to what has been seen."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from burnaby.data.arrays import rows_of
from burnaby.data.moments import GroupMoments, summarise
from burnaby.data.partitions import is_dask, stand_in, summed
from burnaby.errors import BurnabyWarning
from burnaby.model.components import Components, principal_components
from burnaby.model.fitting import Training, train
from burnaby.model.spec import Settings


@dataclass(frozen=True)
class Seen:
    """The rows so far. Results are found at first use, so a batch may be too small by itself."""

    summary: GroupMoments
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


class Invariant(BaseEstimator):  # type: ignore[misc]
    __metadata_request__fit: ClassVar = {"covariates": True}
    __metadata_request__partial_fit: ClassVar = {"covariates": True}
    _seen: Seen

    def _settings(self) -> Settings:
        raise NotImplementedError

    @staticmethod
    def _groups(y: Any, n: int, settings: Settings) -> Any:
        raise NotImplementedError

    def _absorb(self, X: Any, y: Any, weights: Any, covariates: Any, reset: bool) -> Seen:
        """What has been seen once these rows are added. A refused batch changes nothing."""
        settings, lazy = self._settings(), is_dask(X)
        values = validate_data(
            self, stand_in(X) if lazy else X, reset=reset, ensure_all_finite=False
        )
        groups, names = self._groups, getattr(self, "feature_names_in_", None)

        def work(X: Any, y: Any, covariates: Any, weights: Any) -> GroupMoments:
            rows = rows_of(X, groups(y, len(X), settings), settings, covariates, weights, names)
            return summarise(rows, settings.form.quadratic)

        summary = summed(work, X if lazy else values, y, covariates, weights)
        return Seen(summary if reset else self._seen.summary + summary, settings)

    def _fit(self, X: Any, y: Any, weights: Any, covariates: Any, result: str) -> Self:
        """Start afresh, and find that result of `Seen` now, so that `fit` raises its errors."""
        self.__dict__.pop("_seen", None)
        seen = self._absorb(X, y, weights, covariates, reset=True)
        getattr(seen, result)
        self._seen = seen
        return self

    def _values(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        values: NDArray[Any] = validate_data(self, X, reset=False, ensure_all_finite=False)
        return values

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_seen")

    @property
    def _fitted(self) -> Seen:
        check_is_fitted(self)
        return self._seen


def continuous(y: Any) -> bool:
    return bool(y.dtype.kind == "f" and not ((y == np.floor(y)) & np.isfinite(y)).all())
