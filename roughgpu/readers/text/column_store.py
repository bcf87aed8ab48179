"""Holds the cells of a text file, column by column, as they arrive in batches.

A column of few values takes a byte a cell. Once the others have used up a budget, cells wait in a
temporary file, so that only the columns being encoded are in memory as text. A short, wide
table is held in bands of columns, each like one long column.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from roughgpu.columns import arrow
from roughgpu.columns.indices import take
from roughgpu.formatting import pluralize
from roughgpu.readers.text.spilling import Spilled, SpilledStrings, SpillFile, joined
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
        positions = np.arange(start, self.n_cells, step)
        if self.indices is not None:
            positions = self.indices[positions]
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
    """A chunk in the temporary file."""

    values: SpilledStrings
    indices: Spilled | None


class ColumnStore:
    def __init__(self, width: int, stack: ExitStack, unit: str, band_width: int) -> None:
        self.n_rows, self.band_width = 0, band_width
        self.widths = [min(band_width, width - start) for start in range(0, width, band_width)]
        """The number of columns in each band, which is 1 unless the table is short and wide."""
        self._chunks: list[list[ColumnChunk | _Stored]] = [[] for _ in self.widths]
        self._file, self._unit = SpillFile(stack), unit
        self._budget = MEMORY_BUDGET
        self._run_rows: list[int] = []
        self._run_lines: list[int] = []

    def add(self, chunks: Sequence[ColumnChunk], lines: HostArray | range) -> None:
        """Add a batch of rows, which are on these lines."""
        self.spill()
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
            values, indices = _load(held[0])
        elif any(chunk.indices is None for chunk in held):
            parts = [c.values if c.indices is None else _load(c).cells() for c in held]
            values, indices = joined(parts), None
        else:
            values, indices = _merged(list(map(_load, held)))
        bare = arrow.trimmed(values)
        if indices is None or bare is values:
            return ColumnChunk(bare, indices)
        values, positions = arrow.distinct(bare)
        return ColumnChunk(values, take(positions, indices))

    def last_row(self) -> list[str]:
        cells = []
        for held, width in zip(self._chunks, self.widths, strict=True):
            chunk = _load(held[-1])
            cells += chunk.sliced(chunk.n_cells - width).to_pylist()
        return [cell.strip() for cell in cells]

    def drop_last_row(self) -> None:
        self.n_rows -= 1
        for held, width in zip(self._chunks, self.widths, strict=True):
            chunk = _load(held.pop())
            if chunk.n_cells > width:
                held.append(chunk.where(np.arange(chunk.n_cells) < chunk.n_cells - width))

    def spill(self) -> None:
        """Move the cells in memory to the temporary file, if the budget is used up."""
        if self._budget < 0:
            for held in self._chunks:
                first = -1 if len(held) > 1 and isinstance(held[-2], _Stored) else 0
                held[first:] = map(self._store, held[first:])

    def _store(self, chunk: ColumnChunk | _Stored) -> _Stored:
        if isinstance(chunk, _Stored):
            return chunk
        indices = None if chunk.indices is None else self._file.put(chunk.indices)
        return _Stored(SpilledStrings(*map(self._file.put, arrow.layout(chunk.values))), indices)


def _load(chunk: ColumnChunk | _Stored) -> ColumnChunk:
    if isinstance(chunk, ColumnChunk):
        return chunk
    indices = None if chunk.indices is None else chunk.indices.read()
    return ColumnChunk(joined([chunk.values]), indices)


def _merged(chunks: list[Any]) -> tuple[Any, HostArray]:
    values, positions = arrow.distinct(joined([chunk.values for chunk in chunks]))
    indices = np.empty(sum(len(chunk.indices) for chunk in chunks), code_type(len(values)))
    starts = itertools.accumulate((len(chunk.values) for chunk in chunks), initial=0)
    row = 0
    for chunk, (start, stop) in zip(chunks, itertools.pairwise(starts), strict=True):
        indices[row : row + len(chunk.indices)] = take(positions[start:stop], chunk.indices)
        row += len(chunk.indices)
    return values, indices
