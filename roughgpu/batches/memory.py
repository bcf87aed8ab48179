"""Judges, without reading a table, how much memory that will take."""

import math
import os
import re
import zipfile
from contextlib import ExitStack
from pathlib import Path

from roughgpu.encoding.source_encoder import MAX_PARALLEL_CELLS
from roughgpu.readers.files import FEATHER, OLD_EXCEL, PARQUET, ZIP
from roughgpu.readers.saved.marks import is_saved
from roughgpu.readers.streams import PACKINGS, File
from roughgpu.utils.memory import free_bytes

CELL_BYTES, ENCODING_BYTES = 4, 60
"""What a cell takes from being read to the end, and what it takes while it is being encoded."""
BUFFER_BYTES = 400_000_000
"""The most that the text of a file takes while it is parsed. What is more waits on disk."""
BYTE_GROWTH = 4
"""The memory for each byte of text that is parsed, and for each byte of Parquet or Feather."""
HEAD_BYTES, SAMPLE_BYTES = 1 << 18, 1 << 22
"""How much of a file is looked at to count its cells, and to see how it unpacks."""
FREE_FRACTION = 0.5
"""The default budget, as a fraction of the memory that is free at the time."""


def reading_bytes(path: str) -> float:
    """An estimate of the peak memory of reading a table. It is infinite if that cannot be told.

    So it is for workbooks, sparse ARFF, and Parquet or Feather files that are packed once more.
    """
    if os.path.isdir(path):
        return _parquet_bytes(path)
    with ExitStack() as stack:
        file = File(path, stack)
        if is_saved(file):  # it is mapped, unless it is packed
            return _unpacked_size(file.path or Path(path))
        start, location = file.start(HEAD_BYTES), file.path or Path(path)
    if start.startswith((PARQUET, FEATHER)):
        with location.open("rb") as raw:
            if raw.read(4) != start[:4]:
                return math.inf
        return _parquet_bytes(path) if start.startswith(PARQUET) else _feather_bytes(path)
    if start.startswith((OLD_EXCEL, ZIP)) or _may_be_sparse(start):
        return math.inf
    return _text_bytes(start, len(start) if len(start) < HEAD_BYTES else _unpacked_size(location))


def budget_bytes(asked: float | None) -> float:
    """The memory for the tables that are read ahead."""
    return FREE_FRACTION * free_bytes() if asked is None else asked


def _table_bytes(n_rows: float, n_cells: float) -> float:
    encoded_at_once = min(n_cells, max(n_rows, MAX_PARALLEL_CELLS))
    return CELL_BYTES * n_cells + ENCODING_BYTES * encoded_at_once


def _text_bytes(start: bytes, size: float) -> float:
    """The file is taken to go on as it starts. Whatever may separate cells is counted."""
    scale = size / max(len(start), 1)
    n_lines = max(start.count(b"\n"), start.count(b"\r"))
    n_cells = n_lines + sum(map(start.count, b",;\t| "))
    return _table_bytes(scale * n_lines, scale * n_cells) + min(BYTE_GROWTH * size, BUFFER_BYTES)


def _may_be_sparse(start: bytes) -> bool:
    is_arff = re.search(rb"(?im)^@attribute", start)
    return bool(is_arff and not re.search(rb"(?im)^@data\s+(%.*\n\s*)*[^\s%{]", start))


def _unpacked_size(path: Path) -> float:
    """A zip file declares its size. That of another packed file is judged by how it starts."""
    size = path.stat().st_size
    with path.open("rb") as raw:
        magic = raw.read(10)
        raw.seek(0)
        if magic.startswith(ZIP):
            return max(member.file_size for member in zipfile.ZipFile(raw).infolist())
        for pattern, unpack in PACKINGS.items():
            if re.match(pattern, magic):
                return size * len(unpack(raw).read(SAMPLE_BYTES)) / raw.tell()
    return size


def _parquet_bytes(path: str) -> float:
    from pyarrow.parquet import read_metadata

    from roughgpu.readers.parquet_folders import parts

    n_rows = n_cells = size = 0
    for footer in map(read_metadata, parts(path) if os.path.isdir(path) else [path]):
        n_rows += footer.num_rows
        n_cells += footer.num_rows * footer.num_columns
        size += sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups))
    return _table_bytes(n_rows, n_cells) + min(BYTE_GROWTH * size, size + BUFFER_BYTES)


def _feather_bytes(path: str) -> float:
    from pyarrow import dataset

    table, size = dataset.dataset(path, format="feather"), os.path.getsize(path)
    n_rows = table.count_rows()
    return _table_bytes(n_rows, n_rows * len(table.schema)) + BYTE_GROWTH * size
