"""Reads NumPy, SciPy and CuPy arrays, the tensors of other libraries, and plain lists."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.backends.gpu.arrays import adopted, device_number, is_gpu_array
from roughgpu.columns.source import Column, Source
from roughgpu.errors import InputError, RoughGPUError
from roughgpu.readers.array_columns import array_column
from roughgpu.readers.cudf_frames import is_cudf
from roughgpu.readers.sparse import is_sparse, sparse_source
from roughgpu.utils import limits
from roughgpu_kernels.table import Array, is_on_device

SERIES_MARKS = ("iloc", "categories", "__arrow_c_stream__", "__arrow_c_array__")


def array_source(X: Any, y: Any) -> Source:
    """The columns of ``X``, and last ``y`` if there is one."""
    if hasattr(X, "columns") or hasattr(X, "schema"):
        from roughgpu.readers.frames import frame_source

        source = frame_source(X)
    else:
        source = sparse_source(X) if is_sparse(X) else _matrix_source(X)
    if y is None:
        return source
    names = set(source.names)
    decision = next(name for n in itertools.count() if (name := "y" + "_" * n) not in names)

    def column(position: int) -> Column:
        if position < len(source.names):
            return source.column(position)
        return vector_column(y, "y", source)

    return replace(source, names=[*source.names, decision], column=column)


def vector_column(vector: Any, name: str, source: Source) -> Column:
    """A column from a series, an array or a list, with one value for each row of a source."""
    is_series, n_rows = (
        is_cudf(vector) or any(hasattr(vector, mark) for mark in SERIES_MARKS),
        source.n_rows,
    )
    if not is_series:
        vector = as_array(vector, name)
    if is_on_device(vector) and vector.device.id != source.device:
        vector = vector.get()  # a kernel cannot count on reading another device's memory
    shape = tuple(vector.shape if hasattr(vector, "shape") else [len(vector)])
    if shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"{name} has shape {shape}. Give one value for each of {n_rows:,} rows.")
    if not is_series:
        return array_column(vector.reshape(-1), name)
    from roughgpu.readers.frames import series_column

    return series_column(vector, name, source.device)


def _matrix_source(X: Any) -> Source:
    matrix = as_array(X, "X")
    if matrix.ndim != 2:
        raise InputError(f"X has shape {matrix.shape}. Give rows of equal length, as a 2-D array.")
    n_rows, n_columns = matrix.shape
    limits.check("columns", n_columns, limits.MAX_ATTRIBUTES, "Leave some out.")
    is_plain = matrix.dtype.kind in "biuf" and not isinstance(matrix, np.ma.MaskedArray)
    return Source(
        names=[f"x{j}" for j in range(n_columns)],
        n_rows=n_rows,
        column=lambda j: array_column(matrix[:, j], f"x{j}"),
        matrix=matrix if is_plain else None,
        device=device_number(matrix),
    )


def as_array(data: Any, name: str) -> Array:
    """A NumPy or CuPy array, without a copy if ``data`` is an array of any kind."""
    if isinstance(data, np.ndarray):
        return data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if hasattr(data, "toarray"):
        raise InputError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    try:
        if is_gpu_array(data):
            return adopted(_exportable(data))
        if hasattr(data, "__dlpack__"):
            return np.from_dlpack(_exportable(data))
        # As objects, since NumPy would turn the numbers among words into words.
        return np.asarray(data) if hasattr(data, "__array__") else np.array(data, object)
    except RoughGPUError:
        raise
    except (TypeError, ValueError, BufferError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from None


def _exportable(tensor: Any) -> Any:
    """A tensor without gradients, whose type NumPy has. Single precision holds all short floats."""
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    if any(short in str(getattr(tensor, "dtype", "")) for short in ("bfloat16", "float8")):
        return tensor.float() if hasattr(tensor, "float") else tensor.astype("float32")
    return tensor
