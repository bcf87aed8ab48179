"""Reads SciPy's sparse matrices and arrays, in which a cell that is not stored is 0."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughgpu.columns.source import Column, Numbers, Source
from roughgpu.errors import InputError
from roughgpu.utils import limits
from roughgpu_kernels.table import code_type

FEWER_COLUMNS = (
    "Leave some out: give a HashingVectorizer n_features=2**17, or another vectorizer min_df=2 or "
    "max_features."
)


@dataclass(frozen=True, kw_only=True)
class SparseSource(Source):
    """A source most of whose columns are sparse. ``column`` makes one dense."""

    entries: Any
    """SciPy's CSC array, with the source's positions and at most one entry for each cell."""
    dense: Collection[int] = ()
    """The positions of the attributes that are not sparse. They have no entries."""


def is_sparse(data: Any) -> bool:
    """Whether something is a sparse matrix or array. None can exist before SciPy is imported."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def by_column(X: Any) -> Any:
    """A CSC array in which the repeated entries of a cell are added up. ``X`` is not changed."""
    from scipy.sparse import csc_array

    matrix = csc_array(X)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def sparse_source(X: Any) -> SparseSource:
    if X.ndim != 2:
        raise InputError(f"X has shape {X.shape}. Give rows of equal length, as a 2-D array.")
    if X.dtype.kind not in "biuf":
        raise InputError(f"X has type {X.dtype}. Use real numbers.")
    n_rows, n_columns = X.shape
    limits.check("columns", n_columns, limits.MAX_ATTRIBUTES, FEWER_COLUMNS)
    entries = by_column(X)

    def column(j: int) -> Column:
        stored = slice(*entries.indptr[j : j + 2])
        rows, cells = entries.indices[stored], entries.data[stored]
        zero = np.zeros(int(len(rows) < n_rows), entries.dtype)
        values, places = np.unique(np.append(cells, zero), return_inverse=True)
        indices = np.full(n_rows, places[-1], code_type(len(values)))
        indices[rows] = places[: len(rows)]
        return Numbers(values, indices)

    return SparseSource([f"x{j}" for j in range(n_columns)], n_rows, column, entries=entries)
