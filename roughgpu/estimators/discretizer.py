"""A table's bins as a transformer."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from roughgpu.columns.domain import Domain, ParseSettings, intervals
from roughgpu.columns.options import Discretize
from roughgpu.columns.subnormals import has_subnormals
from roughgpu.encoding.table_encoder import TableEncoder
from roughgpu.estimators.base import TableEstimator, is_frame, whole_weights
from roughgpu.readers.arrays import as_array
from roughgpu.readers.cudf_frames import is_cudf
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray, device_of, is_on_device, to_device_of, to_host


@public
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that replaces numbers and dates by the number of their bin.

    It bins the columns with over 20 different values, as a decision table does. ``"mdl"`` needs
    ``y``, and ``"auto"`` uses any ``y`` for further cuts where a bin would hide a rare class.

    Parameters
    ----------
    discretize : {"auto", "quantile", "width", "mdl", "none"}, default "auto"
        How to bin columns of over 20 numbers or dates, as in :func:`read_table`.
    bins : int, default 10
        How many bins to aim for.
    nominal : column or list of columns, optional
        Columns whose values are categories, however many numbers they hold.

    Attributes
    ----------
    cuts_ : dict of str to tuple
        By name, where the bins of each binned column meet.
    notes_ : tuple of str
        Choices made in reading ``X``, which its user should check.

    References
    ----------
    U. M. Fayyad and K. B. Irani, "Multi-interval discretization of continuous-valued attributes
    for classification learning".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[n] for n in range(40)]
    >>> rg.Discretizer(bins=4).fit(X).cuts_
    {'x0': (9.5, 19.5, 29.5)}
    """

    def __init__(
        self, discretize: Discretize = "auto", bins: int = 10, *, nominal: Any = None
    ) -> None:
        self.discretize, self.bins, self.nominal = discretize, bins, nominal

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the cuts.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            The rows, which may hold text, categories and missing cells.
        y : array-like of shape (n_rows,), optional
            The class of each row, or a measurement, which is binned. Only mdl needs it.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts.

        Returns
        -------
        self

        Examples
        --------
        >>> import roughgpu as rg
        >>> X = [[n] for n in range(40)]
        >>> rg.Discretizer(bins=2).fit(X).cuts_
        {'x0': (19.5,)}
        """
        weights = whole_weights(sample_weight)
        y = y if self.discretize in ("auto", "mdl") else None
        try:
            self.cuts_ = self._table(X, y, weights).cuts
        except (TypeError, ValueError):
            if y is None or self.discretize == "mdl":
                raise
            # A pipeline passes on any target, such as one with several columns or with gaps.
            self.cuts_ = self._table(X, None, weights).cuts
            self.notes_ += ("y could not be read as classes, so it had no say in the cuts.",)
        return self

    def transform(self, X: Any) -> Any:
        """Replace the cells of the binned columns by the number of their bin, from 0.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        array or frame of shape (n_rows, n_columns)
            Missing cells stay missing, and the other columns pass unchanged.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X = [[n] for n in range(40)]
        >>> rg.Discretizer(bins=4).fit(X).transform([[3], [25]]).tolist()
        [[0.0], [2.0]]
        """
        X = self._new_rows(X)
        numbers = self._bin_numbers(X)
        if is_cudf(X):
            X = X.copy(deep=False)
            for j, column in numbers.items():
                X[X.columns[j]] = column
        elif hasattr(X, "iloc"):
            X = X.copy()
            for j, column in numbers.items():
                X.isetitem(j, column)
        elif hasattr(X, "set_column"):  # an Arrow table or batch
            for j, column in numbers.items():
                X = X.set_column(j, X.column_names[j], pa.array(column, from_pandas=True))
        elif is_frame(X):
            import polars as pl

            X = X.with_columns(
                pl.Series(X.columns[j], numbers[j], nan_to_null=True) for j in numbers
            )
        else:
            with device_of(X := as_array(X, "X")):
                cells = to_host(X) if is_on_device(X) and has_subnormals(X) else X
                X = to_device_of(X, cells.astype(float if X.dtype.kind in "biuf" else object))
                for j, column in numbers.items():
                    X[:, j] = to_device_of(X, column)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.discretize == "mdl"
        return tags

    def _bin_numbers(self, X: Any) -> dict[int, HostArray]:
        """The bin of each row, as (n_rows,) float64, by the position of each binned column."""
        if not (self.cuts_ and X.shape[0]):
            return {}
        domains = {name: Domain(intervals(cuts), False, cuts) for name, cuts in self.cuts_.items()}
        encoder = TableEncoder(tuple(domains), domains, self._names, ParseSettings(), None)
        columns = encoder.transform(self._named(X)).columns
        return {
            j: np.where(columns[name][1] > len(self.cuts_[name]), np.nan, columns[name][1])
            for j, name in enumerate(self._names)
            if name in columns
        }
