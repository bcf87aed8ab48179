"""Reads typed Arrow columns, from a frame or from a Parquet or Feather file."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.errors import InputError
from roughgpu.reading.arrays import in_use
from roughgpu.reading.source import Column, Numbers


def data_columns(schema: pa.Schema) -> list[int]:
    """The positions of the columns that are not a pandas index."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return [j for j, name in enumerate(schema.names) if name not in index]


def arrow_column(column: pa.ChunkedArray, name: str) -> Column:
    try:
        return _plain_column(column, name)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(
            f"Column {name!r} of type {column.type} cannot be read ({error}). "
            "Cast it to text or numbers, or ignore it."
        ) from None


def _plain_column(column: pa.ChunkedArray, name: str) -> Column:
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
        values = column.cast(pa.date32()) if pa.types.is_date(kind) else column
        return Numbers(values.to_numpy(), utc=getattr(kind, "tz", None) is not None)

    # Chunks may each have a dictionary of their own, with values that repeat or are not used.
    known: list[Any] = []
    indices = []
    chunks = pc.dictionary_encode(column).chunks
    for i, chunk in enumerate(chunks):
        if not i or not chunk.dictionary.equals(chunks[i - 1].dictionary):
            offset = len(known)
            known += chunk.dictionary.to_pylist()
        own = chunk.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        indices.append(np.where(own < 0, -1, own + offset))
    categories = in_use(
        [None if value != value else value for value in known], np.concatenate(indices)
    )
    return categories._replace(untyped=pa.types.is_decimal(kind) or pa.types.is_time(kind))
