"""Makes a ``DecisionTable`` from input that follows scikit-learn's conventions."""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from roughgpu.backends.gpu.arrays import is_gpu_array
from roughgpu.columns.options import Options, names
from roughgpu.errors import InputError
from roughgpu.readers.arrays import array_source, as_array
from roughgpu.readers.cudf_frames import is_cudf
from roughgpu.readers.sparse import is_sparse, sparse_source
from roughgpu.tables.decision_table import DecisionTable, table_from
from roughgpu.utils import limits
from roughgpu_kernels.table import device_of, to_host


class Weights(NamedTuple):
    counts: Any
    scale: float = 1
    """The power of two by which fractions were multiplied to make them whole."""


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes arrays, sparse matrices and frames, with text, categories and missing cells."""

    discretize: str
    bins: int
    nominal: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.target_tags.required = True, True
        tags.input_tags.sparse = True
        return tags

    def _table(self, X: Any, y: Any, weights: Weights, identifiers: str = "keep") -> DecisionTable:
        """The table to fit. Only a frame's columns can be identifiers."""
        if weights.scale != 1 and self.discretize == "mdl":
            raise InputError("mdl stops cutting by the number of rows. Give it whole weights.")
        X = _checked(X)
        is_needed = self.__sklearn_tags__().target_tags.required
        validate_data(self, _header(X), y if is_needed else "no_validation", skip_check_array=True)
        y = None if y is None else _target(y, is_classifier(self))
        source = array_source(X, y)
        self._names, self._was_frame = tuple(source.names[: X.shape[1]]), is_frame(X)
        decision = None if y is None else source.names[-1]
        may_be_binned = y is not None and _holds_numbers(y) and not is_classifier(self)
        parameters = {
            "discretize": self.discretize,
            "bins": self.bins,
            "weights": weights.counts,
            "nominal": (*names(self.nominal), *names(None if may_be_binned else decision)),
            "identifiers": identifiers if is_frame(X) else "keep",
        }
        options = Options.checked(parameters)  # whose bins are meant for X alone
        options = replace(options, weights_are_counts=weights.scale == 1, decision_bins=None)
        # Pruned rules take their thresholds from the raw cells, unless bins were chosen.
        reads_again = is_classifier(self) and self.bins == Options().bins
        reopen = (lambda: nullcontext(source)) if reads_again else None
        table = table_from(source, decision, options, reopen)
        self.notes_ = table.notes
        return table

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        validate_data(self, _header(X := _checked(X)), reset=False, skip_check_array=True)
        if self._was_frame or not is_frame(X):
            return X
        return X.to_cupy() if is_cudf(X) else np.asarray(X)

    def _named(self, X: Any) -> Any:
        """New rows, whose columns have the names that they had in ``fit``."""
        if is_sparse(X):
            return replace(sparse_source(X), names=self._names)
        if tuple(array_source(X, None).names) == self._names:
            return X
        if is_cudf(X):
            X = X.copy(deep=False)
            X.columns = list(self._names)
            return X
        if is_gpu_array(X):
            X = to_host(as_array(X, "X"))
        is_arrow = is_frame(X) and not hasattr(X, "iloc")
        frame = pd.DataFrame.from_arrow(X) if is_arrow else pd.DataFrame(X)
        return frame.set_axis(self._names, axis=1)


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def whole_weights(sample_weight: Any) -> Weights:
    if sample_weight is None:
        return Weights(None)
    if is_cudf(sample_weight) or is_gpu_array(sample_weight):
        cells = sample_weight.to_cupy() if is_cudf(sample_weight) else sample_weight
        cells = as_array(cells, "sample_weight")
        with device_of(cells):
            if cells.any() and (cells.dtype.kind != "f" or (cells == np.floor(cells)).all()):
                return Weights(cells)
        sample_weight = to_host(cells)  # whose sum, unlike a device's, has one order
    weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some a weight above 0.")
    if weights.dtype.kind != "f" or weights.min() < 0 or (weights == np.floor(weights)).all():
        return Weights(weights)
    weights = weights.astype(float)
    if not 1e-290 < (total := weights.sum()) < math.inf:
        raise InputError(f"The sample weights add up to {total:g}. Scale them to a usual size.")
    scale = 2.0 ** math.floor(math.log2(limits.MAX_ROWS / 2 / total))
    return Weights(np.ceil(weights * scale), scale)


def _checked(X: Any) -> Any:
    if is_frame(X) or is_gpu_array(X) or np.ma.isMaskedArray(X):
        return X
    if is_sparse(X):
        return check_array(X, ["csr", "csc"], dtype=None, ensure_all_finite=False)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, object)  # or the numbers among words would become words
    return check_array(X, dtype=None, ensure_all_finite=False)


def _header(X: Any) -> Any:
    """What scikit-learn reads the columns from. It does not know a cuDF frame for a frame."""
    return pd.DataFrame(columns=list(X.columns)) if is_cudf(X) and is_frame(X) else X


def _target(y: Any, must_be_classes: bool) -> Any:
    is_text = isinstance(y, pd.Series) and y.dtype.kind == "O"  # or categories: quick as they are
    if is_text or is_cudf(y):
        return y
    if is_gpu_array(y):
        return as_array(y, "y")
    y = column_or_1d(y, warn=True)
    if y.dtype.kind == "f":
        assert_all_finite(y, input_name="y")
        if must_be_classes:
            check_classification_targets(y)
    return y


def _holds_numbers(y: Any) -> bool:
    """Whether a checked target has a numeric type, on the host or on a device."""
    return getattr(getattr(y, "dtype", None), "kind", "O") in "iuf"
