"""Selectors of columns, by a reduct or by a ranking."""

from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from roughgpu.backends.config import config_context
from roughgpu.errors import InputError
from roughgpu.estimators.base import TableEstimator, whole_weights
from roughgpu.evaluation.selections import how_many
from roughgpu.ranking.api import rank_attributes
from roughgpu.reducts.api import reduce
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray, device_of


class _Selector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    support_: HostArray

    def transform(self, X: Any) -> Any:
        """The chosen columns as they were given: not binned, and of a frame as a frame."""
        X, kept = self._new_rows(X), np.flatnonzero(self.support_).tolist()
        if hasattr(X, "iloc"):
            return X.iloc[:, kept]
        with device_of(X):
            return X.select(kept) if hasattr(X, "column_names") else X[:, kept]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _keep(self, attributes: set[str]) -> Self:
        self.support_ = np.array([name in attributes for name in self._names])
        return self

    def _get_support_mask(self) -> HostArray:
        check_is_fitted(self)
        return self.support_


@public
class ReductSelector(_Selector):
    """Keeps the columns of a reduct. The parameters are those of ``reduce`` and of a table.

    Attributes:
        reduct_: The ``Reduct``, with its proof.
        support_: For each column, whether it is kept.
    """

    def __init__(
        self,
        method: str = "resemblance",
        *,
        tolerance: float = 0,
        keep: Any = None,
        lam: float | None = None,
        discretize: str = "quantile",
        bins: int = 10,
        nominal: Any = None,
        identifiers: str = "drop",
        backend: str | None = None,
    ) -> None:
        self.method, self.tolerance, self.keep, self.lam = method, tolerance, keep, lam
        self.discretize, self.bins, self.nominal = discretize, bins, nominal
        self.identifiers, self.backend = identifiers, backend

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with config_context(backend=self.backend):
            table = self._table(X, y, whole_weights(sample_weight), self.identifiers)
            self.reduct_ = reduce(
                table, self.method, tolerance=self.tolerance, keep=self.keep, lam=self.lam
            )
        return self._keep({*self.reduct_.attributes})


@public
class RankSelector(_Selector):
    """Keeps the best ``n_attributes`` columns: by default, as many as the default reduct has.

    The other parameters are those of ``rank_attributes`` and of a table.

    Attributes:
        ranking_: The scores by name, the best first.
        scores_: The score of each column, which is NaN for an identifier.
        support_: For each column, whether it is kept.
    """

    def __init__(
        self,
        method: str = "association",
        n_attributes: int | None = None,
        *,
        neighbours: int | None = None,
        sample: int | None = None,
        random_state: Any = 0,
        discretize: str = "quantile",
        bins: int = 10,
        nominal: Any = None,
        identifiers: str = "drop",
        backend: str | None = None,
    ) -> None:
        self.method, self.n_attributes = method, n_attributes
        self.neighbours, self.sample, self.random_state = neighbours, sample, random_state
        self.discretize, self.bins, self.nominal = discretize, bins, nominal
        self.identifiers, self.backend = identifiers, backend

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = whole_weights(sample_weight)
        if weights.scale != 1 and self.method == "relieff":
            raise InputError("ReliefF counts a row's copies as neighbours. Give it whole weights.")
        with config_context(backend=self.backend):
            table = self._table(X, y, weights, self.identifiers)
            count = how_many(table, self.n_attributes)
            self.ranking_ = rank_attributes(
                table,
                self.method,
                neighbours=self.neighbours,
                sample=self.sample,
                rng=self.random_state,
            )
        self.scores_ = self.ranking_.reindex(self._names).to_numpy()
        return self._keep({*self.ranking_.index[:count]})
