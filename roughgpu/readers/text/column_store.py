"""Holds the cells of a text file, column by column, as they arrive in batches.

A column of few values takes a byte a cell. Once the others have used up a budget, cells wait in a
temporary file, so that only the columns being encoded are in memory as text.
"""

import bisect
import io
import itertools
import tempfile
from collections.abc import Iterable, Sequence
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


class Piece(NamedTuple):
    """A column's cells in one batch."""

    values: Any
    indices: HostArray | None

    @classmethod
    def of(cls, array: Any) -> "Piece":
        return (
            cls(*arrow.distinct(array)) if pa.types.is_dictionary(array.type) else cls(array, None)
        )

    def cells(self) -> Any:
        return (
            self.values
            if self.indices is None
            else self.values.take(arrow.from_numpy(self.indices))
        )

    def equals(self, text: str) -> HostArray | None:
        """Which cells hold a text, or ``None`` if none does."""
        found = arrow.among(arrow.trimmed(self.values), {text})
        return take(found, self.indices) if found.any() else None

    def where(self, wanted: HostArray) -> "Piece":
        if self.indices is None:
            return Piece(arrow.where(self.values, wanted), None)
        indices, used = self.indices[wanted], np.zeros(len(self.values), bool)
        used[indices] = True
        ranks = (used.cumsum() - 1).astype(indices.dtype)
        return Piece(arrow.where(self.values, used), take(ranks, indices))


class _Stored(NamedTuple):
    start: int
    n_text_bytes: int
    schema: Any
    indices: tuple[int, np.dtype[Any]] | None
    """Their number and type."""


class ColumnStore:
    def __init__(self, width: int, stack: ExitStack, unit: str = "line") -> None:
        self.n_rows = 0
        self._pieces: list[list[Piece | _Stored]] = [[] for _ in range(width)]
        self._stack, self._unit = stack, unit
        self._file: IO[bytes] | None = None
        self._budget = MEMORY_BUDGET
        self._run_rows: list[int] = []
        self._run_lines: list[int] = []

    def add(self, pieces: Sequence[Piece], lines: HostArray | range) -> None:
        """Add a batch of rows, which are on these lines."""
        jumps = (
            [] if isinstance(lines, range) else (np.flatnonzero(np.diff(lines) != 1) + 1).tolist()
        )
        self._run_rows += [self.n_rows + row for row in (0, *jumps)]
        self._run_lines += [int(lines[row]) for row in (0, *jumps)]
        self.n_rows += len(lines)
        limits.check("rows or more", self.n_rows, limits.MAX_ROWS, "Split the file.")
        for column, piece in zip(self._pieces, pieces, strict=True):
            if piece.indices is None or piece.indices.itemsize > 1:
                self._budget -= piece.values.nbytes + getattr(piece.indices, "nbytes", 0)
            column.append(piece)
        if self._budget < 0:
            first = -1 if self._file else 0
            for column in self._pieces:
                column[first:] = map(self._store, map(self._load, column[first:]))
        progress.report(f"Read {pluralize(self.n_rows, 'row')}")

    def line(self, row: int) -> int:
        run = bisect.bisect_right(self._run_rows, row) - 1
        return self._run_lines[run] + row - self._run_rows[run]

    def place(self, row: int) -> str:
        return f"{self._unit} {self.line(row):,}"

    def column(self, position: int) -> Piece:
        """A whole column, without spaces round its cells."""
        held = self._pieces[position]
        if len(held) == 1:
            values, indices = self._load(held[0])
        elif any(piece.indices is None for piece in held):
            values, indices = (
                _joined((self._load(piece).cells() for piece in held), self.n_rows),
                None,
            )
        else:
            values, indices = _merged(list(map(self._load, held)))
        bare = arrow.trimmed(values)
        if indices is None or bare is values:
            return Piece(bare, indices)
        values, positions = arrow.distinct(bare)
        return Piece(values, take(positions, indices))

    def last_cell(self, position: int) -> str:
        values, indices = self._load(self._pieces[position][-1])
        return values[-1 if indices is None else indices[-1]].as_py().strip()

    def drop_last_row(self) -> None:
        self.n_rows -= 1
        for column in self._pieces:
            piece = self._load(column.pop())
            if (n_rows := len(piece.values if piece.indices is None else piece.indices)) > 1:
                column.append(piece.where(np.arange(n_rows) < n_rows - 1))

    def _store(self, piece: Piece) -> _Stored:
        batch = pa.record_batch([piece.values], ["values"])
        try:
            self._file = self._file or temporary_file(self._stack)
            start = self._file.seek(0, io.SEEK_END)
            n_bytes = self._file.write(batch.serialize())
            self._file.write(b"" if piece.indices is None else piece.indices.data)
            self._file.flush()
        except OSError as error:
            raise RoughGPUError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder."
            ) from None
        indices = None if piece.indices is None else (len(piece.indices), piece.indices.dtype)
        return _Stored(start, n_bytes, batch.schema, indices)

    def _load(self, piece: Piece | _Stored) -> Piece:
        if isinstance(piece, Piece):
            return piece
        assert self._file is not None
        self._file.seek(piece.start)
        values = pa.ipc.read_record_batch(self._file.read(piece.n_text_bytes), piece.schema)[0]
        if piece.indices is None:
            return Piece(values, None)
        length, dtype = piece.indices
        return Piece(values, np.frombuffer(self._file.read(length * dtype.itemsize), dtype))


def _joined(arrays: Iterable[Any], length: int) -> Any:
    """One array of strings from several, of which only one need be in memory."""
    data, bounds, start = bytearray(), np.zeros(length + 1, np.int32), 1
    for array in arrays:
        own_data, own_bounds = arrow.layout(array)
        if len(data) + len(own_data) >= 2**31:
            bounds = bounds.astype(np.int64, copy=False)
        np.add(own_bounds[1:], len(data), bounds[start : start + len(array)], dtype=bounds.dtype)
        data += own_data.data
        start += len(array)
    kind = pa.string() if bounds.dtype == np.int32 else pa.large_string()
    return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(bounds), pa.py_buffer(data)])


def _merged(pieces: list[Any]) -> tuple[Any, HostArray]:
    arrays = [piece.values for piece in pieces]
    values, positions = arrow.distinct(_joined(arrays, sum(map(len, arrays))))
    indices = np.empty(sum(len(piece.indices) for piece in pieces), code_type(len(values)))
    starts = itertools.accumulate((len(piece.values) for piece in pieces), initial=0)
    row = 0
    for piece, (start, stop) in zip(pieces, itertools.pairwise(starts), strict=True):
        indices[row : row + len(piece.indices)] = take(positions[start:stop], piece.indices)
        row += len(piece.indices)
    return values, indices
