"""A table's bins as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from roughgpu.columns.subnormals import has_subnormals
from roughgpu.estimators.base import TableEstimator, is_frame, whole_weights
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray, device_of, is_on_device, to_device_of, to_host


@public
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Gives the cells of columns with over 20 numbers or dates the number of their bin, from 0.

    Missing cells become NaN there, and other columns pass unchanged. The parameters are those of
    a table. Only ``discretize="mdl"`` looks at ``y``.

    Attributes:
        cuts_: By name, where the bins of each binned column meet.
    """

    def __init__(
        self, discretize: str = "quantile", bins: int = 10, *, nominal: Any = None
    ) -> None:
        self.discretize, self.bins, self.nominal = discretize, bins, nominal

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.cuts_ = self._table(X, y, whole_weights(sample_weight)).cuts
        return self

    def transform(self, X: Any) -> Any:
        X = self._new_rows(X)
        numbers = self._bin_numbers(X)
        if hasattr(X, "iloc"):
            X = X.copy()
            for j, column in numbers.items():
                X.isetitem(j, column)
        elif is_frame(X):
            import narwhals as nw

            frame = nw.from_native(X, eager_only=True)
            new = (
                nw.new_series(frame.columns[j], own, backend=frame.implementation)
                for j, own in numbers.items()
            )
            X = frame.with_columns(own.fill_nan(None) for own in new).to_native()
        else:
            with device_of(X):
                given = to_host(X) if is_on_device(X) and has_subnormals(X) else X
                X = to_device_of(X, given.astype(float if X.dtype.kind in "biuf" else object))
                for j, column in numbers.items():
                    X[:, j] = to_device_of(X, column)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.discretize == "mdl"
        return tags

    def _bin_numbers(self, X: Any) -> dict[int, HostArray]:
        """By the position of each binned column."""
        if not (self.cuts_ and X.shape[0]):
            return {}
        others = [name for name in self._names if name not in self.cuts_]
        table = DecisionTable.from_arrays(self._named(X), ignore=others, cuts=self.cuts_)
        lines = dict(
            zip(table.attributes, to_host(table.encoded.codes)[:, : table.n_rows], strict=True)
        )
        return {
            j: np.where(lines[name] > len(self.cuts_[name]), np.nan, lines[name])
            for j, name in enumerate(self._names)
            if name in lines
        }
