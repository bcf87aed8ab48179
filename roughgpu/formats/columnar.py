"""Reads Parquet and Feather files, a column at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from roughgpu import limits
from roughgpu.errors import InputError
from roughgpu.formats.opening import File
from roughgpu.reading.arrow_columns import arrow_column, data_columns
from roughgpu.reading.source import Source


def parquet_source(file: File) -> Source:
    with _reading(file, "Parquet"):
        parquet = pyarrow.parquet.ParquetFile(file.seekable(), pre_buffer=False)
        schema, n_rows = parquet.schema_arrow, parquet.metadata.num_rows

    def read(position: int) -> Any:
        name = schema.names[position]
        return parquet.read([name], use_threads=False).column(name)

    return _source(file, "Parquet", schema, n_rows, read)


def feather_source(file: File) -> Source:
    data = file.seekable()

    def read(position: int) -> Any:
        options = pa.ipc.IpcReadOptions(included_fields=[position], use_threads=False)
        return pa.ipc.open_file(data, options=options).read_all().column(0)

    with _reading(file, "Feather"):
        schema = pa.ipc.open_file(data).schema
        n_rows = len(read(0)) if len(schema) else 0
    return _source(file, "Feather", schema, n_rows, read)


def _source(file: File, kind: str, schema: Any, n_rows: int, read: Callable[[int], Any]) -> Source:
    with _reading(file, kind):
        positions = data_columns(schema)
        names = (
            [schema.names[j] for j in positions] if len(positions) < len(schema) else schema.names
        )
    limits.check_memory(n_rows * len(names))

    def stored(j: int) -> Any:
        with _reading(file, kind):
            cells = read(positions[j])
            cells.validate(full=True)
            if len(cells) != n_rows:
                raise ValueError(f"column {names[j]!r} has {len(cells):,} of {n_rows:,} rows")
        return cells

    return Source(names, n_rows, lambda j: arrow_column(stored(j), names[j]), stored=stored)


@contextmanager
def _reading(file: File, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        cause = (str(error).splitlines() or ["it is damaged"])[0].rstrip(".")
        raise InputError(f"Cannot read {file.label} as {kind}: {cause}.") from None
