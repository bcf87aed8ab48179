"""Reads cuDF frames and series, whose cells stay on the GPU. cuDF itself is never imported."""

import itertools
from typing import Any

from roughgpu.backends.gpu import arrays
from roughgpu.columns.indices import occurrences, take
from roughgpu.columns.objects import Levels
from roughgpu.columns.source import Categories, Column, Numbers
from roughgpu_kernels.table import Array, code_type

STRING_TYPES = ("object", "str", "large_string")
"""How the name of a type of strings starts."""


def is_cudf(data: Any) -> bool:
    return any(kind.__module__.partition(".")[0] == "cudf" for kind in type(data).__mro__)


def cudf_device() -> int | None:
    """The GPU that holds cuDF's data, which is the current one, or ``None`` if we cannot use it."""
    device = arrays.current_device()
    return device if arrays.is_usable(device) else None


def cudf_column(series: Any) -> Column | None:
    """A column of numbers, strings or categories, or ``None`` for a type that CuPy lacks."""
    dtype = series.dtype
    if str(dtype) == "category":
        indices = series.cat.codes.astype("int32").fillna(-1).to_cupy()
        return Levels(*_in_use(series.cat.categories, indices))
    if str(dtype).startswith(STRING_TYPES):
        indices, values = series.factorize()
        return _in_use(values, indices)
    if (kind := getattr(dtype, "kind", "O")) not in "biuf":
        return None
    if not series.null_count:
        return Numbers(series.to_cupy())
    values = series.fillna(False if kind == "b" else 0).to_cupy()
    return Numbers(values, missing=series.isna().to_cupy())


def _in_use(index: Any, indices: Array) -> Categories:
    """Categories with only those values of an index that occur, and ``None`` for -1."""
    values, indices = [None, *index.to_pandas().tolist()], indices.astype("int32") + 1
    occurs = occurrences(indices, len(values), None) > 0
    ranks = (occurs.cumsum() - occurs).astype(code_type(len(values)))
    return Categories(list(itertools.compress(values, occurs)), take(ranks, indices))
