"""Reads typed Arrow columns, from a frame or from a Parquet or Feather file."""

import re
from datetime import datetime
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.columns.source import Categories, Column, Numbers
from roughgpu.errors import InputError
from roughgpu.readers.array_columns import array_column, in_use
from roughgpu_kernels.table import HostArray

INFINITIES = {np.dtype("M8[D]"): 2**31 - 1, np.dtype("M8[us]"): 2**63 - 1}
PANDAS_TYPES = r"pandas\.(period|interval)"


def data_columns(schema: pa.Schema) -> list[int]:
    """The positions of the columns that are not a pandas index."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return [j for j, name in enumerate(schema.names) if name not in index]


def with_pandas_types(schema: pa.Schema) -> pa.Schema:
    """The schema with pandas' periods and intervals as such, and not as the numbers inside them."""
    serialized = schema.serialize()
    if not re.search(PANDAS_TYPES.encode(), serialized):
        return schema
    import pandas as pd

    pa.array(pd.array([], "period[D]"))  # pandas tells Arrow of its types at their first use
    return pa.ipc.read_schema(serialized)


def as_type(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """A column that may have been read before ``with_pandas_types`` gave it this type."""
    return kind.wrap_array(column) if _is_of_pandas(kind) and column.type != kind else column


def without_pandas_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as other programs can read it, with periods and intervals as text."""
    if not _is_of_pandas(column.type):
        return column
    return pa.chunked_array([pa.array(column.to_pandas().astype("string"), pa.large_string())])


def _is_of_pandas(kind: pa.DataType) -> bool:
    return bool(re.fullmatch(PANDAS_TYPES, getattr(kind, "extension_name", "")))


def arrow_column(column: pa.ChunkedArray, name: str) -> Column:
    try:
        return _plain_column(column, name)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(
            f"Column {name!r} of type {column.type} cannot be read ({error}). "
            "Cast it to text or numbers, or ignore it."
        ) from None


def _plain_column(column: pa.ChunkedArray, name: str) -> Column:
    if isinstance(column.type, pa.BaseExtensionType):
        return _extension_column(column, name)
    if column.type == pa.time64("ns"):  # finer than Python's times
        column = column.cast(pa.int64()).cast(pa.duration("ns"))
    kind = column.type
    if pa.types.is_nested(kind):
        raise InputError(f"Column {name!r} has type {kind}. Use one plain value a cell.")
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        if pa.types.is_float16(kind):
            column = column.cast(pa.float32())
        if not column.null_count:
            return Numbers(column.to_numpy())
        filled = column.fill_null(pa.scalar(0).cast(column.type))
        return Numbers(filled.to_numpy(), missing=column.is_null().to_numpy())
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        values = (column.cast(pa.date32()) if pa.types.is_date(kind) else column).to_numpy()
        return Numbers(_finite(values), utc=getattr(kind, "tz", None) is not None)

    # Chunks may each have a different dictionary, with values that repeat or are not used.
    known: list[Any] = []
    indices = []
    chunks = pc.dictionary_encode(column).chunks
    for i, chunk in enumerate(chunks):
        if not i or not chunk.dictionary.equals(chunks[i - 1].dictionary):
            offset = len(known)
            known += chunk.dictionary.to_pylist()
        positions = chunk.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        indices.append(np.where(positions < 0, -1, positions + offset))
    known = [None if value != value else value for value in known]  # NaN is missing
    categories = in_use(known, np.concatenate(indices))
    return categories._replace(untyped=pa.types.is_decimal(kind) or pa.types.is_time(kind))


def _finite(moments: HostArray) -> HostArray:
    """The datetimes, with the infinities of DuckDB and PostgreSQL as Python's last and first."""
    if infinity := INFINITIES.get(moments.dtype):
        for ticks, end in (infinity, datetime.max), (-infinity, datetime.min):
            if (is_infinite := moments.view(np.int64) == ticks).any():
                moments = np.where(is_infinite, np.datetime64(end).astype(moments.dtype), moments)
    return moments


def _extension_column(column: pa.ChunkedArray, name: str) -> Column:
    kind = column.type
    if _is_of_pandas(kind):
        return array_column(column.to_pandas().to_numpy(), name)
    storage = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    if kind.extension_name == "arrow.bool8":
        return _plain_column(storage.cast(pa.bool_()), name)
    if kind.extension_name == "arrow.json":
        return _plain_column(storage, name)
    if kind.extension_name != "arrow.uuid":
        raise pa.ArrowNotImplementedError("its meaning is not known")
    categories = _plain_column(storage, name)
    assert isinstance(categories, Categories)
    return categories._replace(values=[value and UUID(bytes=value) for value in categories.values])
