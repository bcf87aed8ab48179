"""Holds the cells of a text file, column by column, as they arrive in batches.

A column of few values takes a byte a cell. Once the others have used up a budget, cells wait in a
temporary file, so that only the columns being encoded are in memory as text. A short, wide
table is held in ``bands``, each like one long column.
"""

import bisect
import io
import itertools
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from roughgpu.columns import arrow
from roughgpu.columns.indices import take
from roughgpu.errors import RoughGPUError
from roughgpu.formatting import pluralize
from roughgpu.readers.streams import temporary_file
from roughgpu.utils import limits, progress
from roughgpu_kernels.table import HostArray, code_type

MEMORY_BUDGET = 160_000_000


class ColumnChunk(NamedTuple):
    """The cells of a column in one batch, or those of a band row by row."""

    values: Any
    indices: HostArray | None

    @classmethod
    def of(cls, array: Any) -> "ColumnChunk":
        is_indexed = pa.types.is_dictionary(array.type)
        return cls(*arrow.distinct(array)) if is_indexed else cls(array, None)

    @property
    def n_cells(self) -> int:
        return len(self.values if self.indices is None else self.indices)

    def sliced(self, start: int, step: int = 1) -> Any:
        """Some of the cells, as those of one row or one column of a band."""
        positions = (
            np.arange(start, self.n_cells, step)
            if self.indices is None
            else self.indices[start::step]
        )
        return self.values.take(arrow.from_numpy(positions))

    def cells(self) -> Any:
        if self.indices is None:
            return self.values
        return self.values.take(arrow.from_numpy(self.indices))

    def equals(self, text: str) -> HostArray | None:
        """Which cells hold a text, or ``None`` if none does."""
        is_equal = arrow.among(arrow.trimmed(self.values), {text})
        return take(is_equal, self.indices) if is_equal.any() else None

    def where(self, wanted: HostArray) -> "ColumnChunk":
        if self.indices is None:
            return ColumnChunk(arrow.where(self.values, wanted), None)
        indices, used = self.indices[wanted], np.zeros(len(self.values), bool)
        used[indices] = True
        ranks = (used.cumsum() - 1).astype(indices.dtype)
        return ColumnChunk(arrow.where(self.values, used), take(ranks, indices))


class _Stored(NamedTuple):
    start: int
    n_text_bytes: int
    schema: Any
    indices: tuple[int, np.dtype[Any]] | None
    """The number of indices and their dtype."""


class ColumnStore:
    def __init__(self, width: int, stack: ExitStack, unit: str, band_width: int) -> None:
        self.n_rows, self.band_width = 0, band_width
        self.widths = [min(band_width, width - start) for start in range(0, width, band_width)]
        """The number of columns in each band, which is 1 unless the table is short and wide."""
        self._chunks: list[list[ColumnChunk | _Stored]] = [[] for _ in self.widths]
        self._stack, self._unit = stack, unit
        self._file: IO[bytes] | None = None
        self._budget = MEMORY_BUDGET
        self._run_rows: list[int] = []
        self._run_lines: list[int] = []

    def add(self, chunks: Sequence[ColumnChunk], lines: HostArray | range) -> None:
        """Add a batch of rows, which are on these lines."""
        starts = [0]  # of the runs of rows on consecutive lines
        if not isinstance(lines, range):
            starts += (np.flatnonzero(np.diff(lines) != 1) + 1).tolist()
        self._run_rows += [self.n_rows + row for row in starts]
        self._run_lines += [int(lines[row]) for row in starts]
        self.n_rows += len(lines)
        limits.check("rows or more", self.n_rows, limits.MAX_ROWS, "Split the file.")
        for column, chunk in zip(self._chunks, chunks, strict=True):
            if chunk.indices is None or chunk.indices.itemsize > 1:
                self._budget -= chunk.values.nbytes + getattr(chunk.indices, "nbytes", 0)
            column.append(chunk)
        if self._budget < 0:
            first = -1 if self._file else 0
            for column in self._chunks:
                column[first:] = map(self._store, map(self._load, column[first:]))
        progress.report(f"Read {pluralize(self.n_rows, 'row')}")

    def line(self, row: int) -> int:
        run = bisect.bisect_right(self._run_rows, row) - 1
        return self._run_lines[run] + row - self._run_rows[run]

    def place(self, row: int) -> str:
        return f"{self._unit} {self.line(row):,}"

    def columns_in(self, chunks: Sequence[ColumnChunk]) -> Iterator[ColumnChunk]:
        """The single columns of a batch."""
        for chunk, width in zip(chunks, self.widths, strict=False):
            for j in range(width):
                yield chunk if width == 1 else ColumnChunk(chunk.sliced(j, width), None)

    def band(self, number: int) -> ColumnChunk:
        """A whole band, without spaces round its cells."""
        held = self._chunks[number]
        if len(held) == 1:
            values, indices = self._load(held[0])
        elif any(chunk.indices is None for chunk in held):
            arrays = (self._load(chunk).cells() for chunk in held)
            values, indices = _joined(arrays, self.n_rows * self.widths[number]), None
        else:
            values, indices = _merged(list(map(self._load, held)))
        bare = arrow.trimmed(values)
        if indices is None or bare is values:
            return ColumnChunk(bare, indices)
        values, positions = arrow.distinct(bare)
        return ColumnChunk(values, take(positions, indices))

    def last_row(self) -> list[str]:
        cells = []
        for held, width in zip(self._chunks, self.widths, strict=True):
            chunk = self._load(held[-1])
            cells += chunk.sliced(chunk.n_cells - width).to_pylist()
        return [cell.strip() for cell in cells]

    def drop_last_row(self) -> None:
        self.n_rows -= 1
        for held, width in zip(self._chunks, self.widths, strict=True):
            chunk = self._load(held.pop())
            if chunk.n_cells > width:
                held.append(chunk.where(np.arange(chunk.n_cells) < chunk.n_cells - width))

    def _store(self, chunk: ColumnChunk) -> _Stored:
        batch = pa.record_batch([chunk.values], ["values"])
        try:
            self._file = self._file or temporary_file(self._stack)
            start = self._file.seek(0, io.SEEK_END)
            n_bytes = self._file.write(batch.serialize())
            self._file.write(b"" if chunk.indices is None else chunk.indices.data)
            self._file.flush()
        except OSError as error:
            raise RoughGPUError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder."
            ) from None
        indices = None if chunk.indices is None else (len(chunk.indices), chunk.indices.dtype)
        return _Stored(start, n_bytes, batch.schema, indices)

    def _load(self, chunk: ColumnChunk | _Stored) -> ColumnChunk:
        if isinstance(chunk, ColumnChunk):
            return chunk
        assert self._file is not None
        self._file.seek(chunk.start)
        values = pa.ipc.read_record_batch(self._file.read(chunk.n_text_bytes), chunk.schema)[0]
        if chunk.indices is None:
            return ColumnChunk(values, None)
        length, dtype = chunk.indices
        return ColumnChunk(values, np.frombuffer(self._file.read(length * dtype.itemsize), dtype))


def _joined(arrays: Iterable[Any], length: int) -> Any:
    """One array of strings from several, of which only one need be in memory."""
    data, bounds, start = bytearray(), np.zeros(length + 1, np.int32), 1
    for array in arrays:
        array_data, array_bounds = arrow.layout(array)
        if len(data) + len(array_data) >= 2**31:
            bounds = bounds.astype(np.int64, copy=False)
        np.add(array_bounds[1:], len(data), bounds[start : start + len(array)], dtype=bounds.dtype)
        data += array_data.data
        start += len(array)
    kind = pa.string() if bounds.dtype == np.int32 else pa.large_string()
    return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(bounds), pa.py_buffer(data)])


def _merged(chunks: list[Any]) -> tuple[Any, HostArray]:
    arrays = [chunk.values for chunk in chunks]
    values, positions = arrow.distinct(_joined(arrays, sum(map(len, arrays))))
    indices = np.empty(sum(len(chunk.indices) for chunk in chunks), code_type(len(values)))
    starts = itertools.accumulate((len(chunk.values) for chunk in chunks), initial=0)
    row = 0
    for chunk, (start, stop) in zip(chunks, itertools.pairwise(starts), strict=True):
        indices[row : row + len(chunk.indices)] = take(positions[start:stop], chunk.indices)
        row += len(chunk.indices)
    return values, indices
