"""A table's bins as a transformer."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from roughgpu.backends.sparse.table import check_fits
from roughgpu.columns.domain import Domain, ParseSettings, intervals
from roughgpu.columns.options import CUT_BY_CLASSES, Discretize
from roughgpu.columns.subnormals import has_subnormals
from roughgpu.encoding.bins.discretize import thresholds
from roughgpu.encoding.table_encoder import TableEncoder
from roughgpu.estimators.base import TableEstimator, is_frame, whole_weights
from roughgpu.readers.arrays import as_array
from roughgpu.readers.cudf_frames import is_cudf
from roughgpu.readers.sparse import by_column, is_sparse
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray, device_of, is_on_device, to_device_of, to_host

ENTRY_BYTES = 12
"""A stored cell of a sparse matrix has a double and an index."""


@public
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that replaces numbers and dates by the number of their bin.

    It bins the columns with over 20 different values, as a decision table does. ``"mdl"`` and
    ``"discernibility"`` need ``y``, and ``"auto"`` uses any ``y`` for further cuts where a bin
    would hide a rare class.

    Parameters
    ----------
    discretize : {"auto", "quantile", "width", "mdl", "discernibility", "none"}, default "auto"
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
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            The rows, which may hold text, categories and missing cells.
        y : array-like of shape (n_rows,), optional
            The class of each row, or a measurement, which is binned.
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
        y = y if self.discretize in ("auto", *CUT_BY_CLASSES) else None
        try:
            self.cuts_ = self._table(X, y, weights).cuts
        except (TypeError, ValueError):
            if y is None or self.discretize in CUT_BY_CLASSES:
                raise
            # A pipeline passes on any target, such as one with several columns or with gaps.
            self.cuts_ = self._table(X, None, weights).cuts
            self.notes_ += ("y could not be read as classes, so it had no say in the cuts.",)
        return self

    def transform(self, X: Any) -> Any:
        """Replace the cells of the binned columns by the number of their bin, from 0.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        array, sparse matrix or frame of shape (n_rows, n_columns)
            Missing cells stay missing, and the other columns pass unchanged. A sparse matrix
            stays sparse.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X = [[n] for n in range(40)]
        >>> rg.Discretizer(bins=4).fit(X).transform([[3], [25]]).tolist()
        [[0.0], [2.0]]
        """
        if is_sparse(X := self._new_rows(X)):
            return self._sparse_bins(X)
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
        tags.target_tags.required = self.discretize in CUT_BY_CLASSES
        return tags

    def _sparse_bins(self, X: Any) -> Any:
        """A column stays as sparse as it was if 0 is in its first bin. Otherwise it fills up."""
        from scipy import sparse

        entries, n_rows = by_column(X), X.shape[0]
        binned, zero_bins = entries.astype(float), np.zeros(X.shape[1])
        for j, name in enumerate(self._names):
            if name in self.cuts_:
                stored = slice(*entries.indptr[j : j + 2])
                cells, edges = entries.data[stored], thresholds(self.cuts_[name], entries.dtype)
                zero_bins[j] = edges.searchsorted(0, "right")
                bins = edges.searchsorted(cells, "right") - zero_bins[j]
                binned.data[stored] = np.where(np.isnan(cells), np.nan, bins)
        n_full = int(np.count_nonzero(zero_bins))
        cure = "Each has a bin below that of 0. Choose columns first, or make none negative."
        check_fits(n_rows, n_full, ENTRY_BYTES * n_rows * n_full, cure)
        zeros = sparse.csc_array(np.ones((n_rows, 1))) @ sparse.csc_array(zero_bins[None])
        return type(X)(binned + zeros)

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
