"""What the selectors share: they hand back the chosen columns in the form that was given."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from roughgpu.estimators.base import TableEstimator
from roughgpu_kernels.table import HostArray, device_of

NOTHING_KEPT = (
    "No features were selected, since no column was found to say anything about the class. To keep "
    "some all the same, use RankSelector with n_attributes."
)


class TableSelector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    """A selector whose ``fit`` ends by passing the names of the chosen columns to ``_keep``."""

    support_: HostArray

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        array, sparse matrix or frame of shape (n_rows, n_kept)
            The columns as they were given, in that order and without bins. A frame stays a frame,
            and a sparse matrix stays sparse. If no column was chosen, it has none, and there is a
            warning.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> rg.ReductSelector().fit(X, y).transform([[7, 8]]).tolist()
        [[8]]
        """
        X, kept = self._new_rows(X), np.flatnonzero(self.support_).tolist()
        if not kept:
            warnings.warn(NOTHING_KEPT, stacklevel=3)  # past the wrapper of set_output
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
