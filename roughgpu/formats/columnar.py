"""Reads Parquet and Feather files, a column at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from roughgpu import limits
from roughgpu.errors import InputError
from roughgpu.formats.opening import File
from roughgpu.reading.arrow_columns import arrow_column, data_columns
from roughgpu.reading.source import Source

TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
FEATHER_READS = 32
"""Each read of a Feather file parses all its names, so a wide one is read in this many groups."""


def parquet_source(file: File) -> Source:
    data = file.seekable()
    with reading(file.label, "Parquet"):
        metadata = pyarrow.parquet.read_metadata(data)
        schema, n_rows = metadata.schema.to_arrow_schema(), metadata.num_rows
        # Else text that the file holds once would be copied for each row.
        texts = [field.name for field in schema if field.type in TEXT_TYPES]
        parquet = pyarrow.parquet.ParquetFile(data, metadata=metadata, read_dictionary=texts)

    def read(position: int) -> Any:
        name = names[position]
        return parquet.read([name], use_threads=False).column(name)

    names = schema.names
    return _source(file.label, "Parquet", schema, n_rows, read)


def parquet_files(folder: str) -> list[str]:
    """Those in a folder and below it, in the order of the numbers in their names."""
    paths = (path for path in Path(folder).rglob("*") if path.suffix.lower() in (".parquet", ".pq"))
    files = [str(path) for path in paths if path.is_file() and not _is_leftover(path, folder)]
    if not files:
        raise InputError(
            f"Cannot read {folder}: it is a folder without Parquet files. Name a file."
        )
    return sorted(files, key=lambda name: re.sub(r"\d+", lambda own: own[0].zfill(20), name))


def _is_leftover(path: Path, folder: str) -> bool:
    """As Spark's ``_temporary``. A folder named as ``_year=2024`` holds data."""
    return any(name[0] in "._" and "=" not in name for name in path.relative_to(folder).parts)


def parquet_dataset(files: list[str], folder: str) -> Any:
    """Some files as one table. Folders named as ``year=2024`` add a column."""
    from pyarrow import dataset

    with reading(folder, "Parquet"):
        layout = {"format": "parquet", "partitioning": "hive", "partition_base_dir": folder}
        found = dataset.dataset(files, **layout)
        schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
        return dataset.dataset(
            files, pa.unify_schemas(schemas, promote_options="permissive"), **layout
        )


def parquet_folder_source(folder: str) -> Source:
    return dataset_source(parquet_dataset(parquet_files(folder), folder), folder)


def dataset_source(parts: Any, label: str) -> Source:
    with reading(label, "Parquet"):
        # Arrow's count_rows gives those of a whole file for a part of it.
        n_rows = sum(group.num_rows for part in parts.get_fragments() for group in part.row_groups)
    names = parts.schema.names
    return _source(label, "Parquet", parts.schema, n_rows, lambda j: parts.to_table([names[j]])[0])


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
    return _source(
        file.label, "Feather", schema, n_rows, lambda j: group(j // step).column(j % step)
    )


def _source(label: str, kind: str, schema: Any, n_rows: int, read: Callable[[int], Any]) -> Source:
    with reading(label, kind):
        positions = data_columns(schema)
        names = (
            [schema.names[j] for j in positions] if len(positions) < len(schema) else schema.names
        )
    limits.check_memory(n_rows * len(names))

    def stored(j: int) -> Any:
        with reading(label, kind):
            cells = read(positions[j])
            cells.validate(full=True)
            if len(cells) != n_rows:
                raise ValueError(f"column {names[j]!r} has {len(cells):,} of {n_rows:,} rows")
        return cells

    return Source(names, n_rows, lambda j: arrow_column(stored(j), names[j]), stored=stored)


@contextmanager
def reading(label: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        cause = (str(error).splitlines() or ["it is damaged"])[0].rstrip(".")
        raise InputError(f"Cannot read {label} as {kind}: {cause}.") from None
