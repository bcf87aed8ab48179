"""Reads Parquet and Feather files, a column at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from roughgpu.columns.source import Source
from roughgpu.errors import InputError
from roughgpu.readers import parquet_folders, parquet_integers
from roughgpu.readers.arrow_columns import (
    arrow_column,
    as_type,
    data_columns,
    with_pandas_types,
    without_pandas_type,
)
from roughgpu.readers.parquet_integers import Run, runs_of
from roughgpu.readers.streams import File
from roughgpu.utils import limits
from roughgpu_kernels.table import HostArray

TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
INT96_UNIT = "us"
"""As in Spark. In nanoseconds, dates before 1677 and after 2262 would wrap round."""
FEATHER_READS = 32
"""Each read of a Feather file parses all its names, so a wide one is read in this many groups."""


def parquet_source(file: File) -> Source:
    data = file.seekable()
    with reading(file.label, "Parquet"):
        metadata = pyarrow.parquet.read_metadata(data)
        schema, n_rows = metadata.schema.to_arrow_schema(), metadata.num_rows
        reader = partial(
            pyarrow.parquet.ParquetFile,
            data,
            metadata=metadata,
            coerce_int96_timestamp_unit=INT96_UNIT,
        )
        # Else text that the file holds once would be copied for each row.
        indexed = reader(read_dictionary=[f.name for f in schema if f.type in TEXT_TYPES])
    plain = cache(reader)

    def read(position: int) -> Any:
        name = names[position]
        try:
            return indexed.read([name], use_threads=False).column(name)
        except (OSError, NotImplementedError):  # Arrow makes no dictionary of delta-encoded text
            return plain().read([name], use_threads=False).column(name)

    names = schema.names
    runs = partial(runs_of, pa.PythonFile(data, "r"), metadata, range(metadata.num_row_groups))
    return _source(file.label, "Parquet", schema, n_rows, read, runs)


def _parquet_files(folder: str) -> list[str]:
    """The Parquet files in a folder and below it, in the order of the numbers in their names."""
    try:
        files = parquet_folders.parts(folder)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not files:
        raise InputError(
            f"Cannot read {folder}: it is a folder without Parquet files. Name a file."
        )
    return files


def parquet_dataset(folder: str) -> Any:
    """A Parquet file or a folder of them as one table. Folders like ``year=2024`` add columns."""
    from pyarrow import dataset

    files = _parquet_files(folder) if os.path.isdir(folder) else [folder]

    parquet = dataset.ParquetFileFormat(coerce_int96_timestamp_unit=INT96_UNIT)
    with reading(folder, "Parquet"):
        parts = dataset.dataset(files, pa.schema([]), parquet).get_fragments()
        schemas = [with_pandas_types(part.physical_schema) for part in parts]
        keys = parquet_folders.partition_keys(files, folder, schemas)
        return dataset.dataset(
            files,
            pa.unify_schemas([*schemas, keys], promote_options="permissive"),
            parquet,
            partitioning=dataset.partitioning(keys, flavor="hive"),
            partition_base_dir=folder,
        )


def dataset_source(parts: Any, label: str) -> Source:
    with reading(label, "Parquet"):
        files = list(parts.get_fragments())
        # Arrow's count_rows gives those of a whole file for a part of it.
        n_rows = sum(group.num_rows for file in files for group in file.row_groups)

    def runs() -> Iterator[Run]:
        for file in files:
            yield from runs_of(file.path, file.metadata, [group.id for group in file.row_groups])

    schema, names = parts.schema, parts.schema.names
    return _source(label, "Parquet", schema, n_rows, lambda j: parts.to_table([names[j]])[0], runs)


def feather_source(file: File) -> Source:
    data = file.seekable()
    with reading(file.label, "Feather"):
        schema = pa.ipc.open_file(data).schema
    step = len(schema) // FEATHER_READS + 1

    @lru_cache(1)
    def group(number: int) -> Any:
        fields = list(range(len(schema))[number * step :][:step])
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        return pa.ipc.open_file(data, options=options).read_all()

    with reading(file.label, "Feather"):
        n_rows = group(0).num_rows
    return _source(file.label, "Feather", schema, n_rows, lambda j: group(j // step)[j % step])


def _source(
    label: str,
    kind: str,
    schema: Any,
    n_rows: int,
    read: Callable[[int], Any],
    runs: Callable[[], Iterable[Run]] = tuple,
) -> Source:
    with reading(label, kind):
        schema, positions = with_pandas_types(schema), data_columns(schema)
        every_name = schema.names  # which Arrow lists anew each time
        names = [every_name[j] for j in positions]
        long_runs = list(runs()) if n_rows >= parquet_integers.RUN_ROWS else []
    limits.check_memory(n_rows * len(names))

    def typed(j: int) -> Any:
        with reading(label, kind):
            cells = as_type(read(positions[j]), schema.field(positions[j]).type)
            cells.validate(full=True)
            if len(cells) != n_rows:
                raise ValueError(f"column {names[j]!r} has {len(cells):,} of {n_rows:,} rows")
        return cells

    def narrowed(j: int, indices: HostArray, threads: int) -> HostArray | None:
        field = schema.field(positions[j])
        with reading(label, kind):
            return parquet_integers.narrowed(long_runs, field, indices, threads)

    return Source(
        names,
        n_rows,
        lambda j: arrow_column(typed(j), names[j]),
        stored=lambda j: without_pandas_type(typed(j)),
        narrowed=narrowed if long_runs else None,
    )


@contextmanager
def reading(label: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        cause = (str(error).splitlines() or ["it is damaged"])[0].rstrip(".")
        raise InputError(f"Cannot read {label} as {kind}: {cause}.") from None
