"""Reads a block of lines with pyarrow, if that gives what the dialect itself would."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from roughgpu.backends.config import get_config
from roughgpu.columns import arrow
from roughgpu.readers.text.column_store import ColumnChunk
from roughgpu.readers.text.header import Dialect, Header
from roughgpu.readers.text.lines import Block
from roughgpu_kernels.runtime.threads import default_threads, parallel_map
from roughgpu_kernels.table import HostArray

TASK_BYTES = 1 << 19
TASK_BYTES_A_COLUMN = 1 << 11
MAX_BLOCKS = 4
"""The most blocks that are split into bands at once."""
MANY_VALUES = 200
"""A column with more values in a block, and few repeats, gains nothing by indices."""
DICTIONARY = pa.dictionary(pa.int32(), pa.string())

Batch: TypeAlias = tuple[list[ColumnChunk], HostArray | range]
"""The columns or bands of some rows, and each row's line."""


class ColumnReader:
    """Reads each column of a block by itself, on all cores."""

    def __init__(self, header: Header, dialect: Dialect, meanwhile: Callable[[], None]) -> None:
        self._dialect, self._has_blank_rows = dialect, header.has_blank_rows
        self._meanwhile, self._threads = meanwhile, get_config().threads or default_threads()
        width = len(header.names)
        self._types = dict.fromkeys(map(str, range(width)), DICTIONARY)
        self._reading = pyarrow.csv.ReadOptions(
            column_names=list(self._types),
            block_size=max(TASK_BYTES, TASK_BYTES_A_COLUMN * width),
            use_threads=self._threads > 1,
        )

    def read_all(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, Batch | None]]:
        """Each block with its batch. While one is parsed, the next is unpacked and decoded."""
        block = next(blocks, None)
        while block is not None:
            tasks: list[Any] = [
                partial(self.read, block),
                partial(next, blocks, None),
                self._meanwhile,
            ]
            batch, following, _ = parallel_map(operator.call, tasks, self._threads_for(block.data))
            yield block, batch
            block = following

    def read(self, block: Block) -> Batch | None:
        """The block's rows, if every line that is not empty is one."""
        if block.data.isspace() and not self._has_blank_rows:
            return [], range(0)
        prepared = self._dialect.for_arrow(block.data)
        if prepared is None or not self._types:
            return None
        data, parsing = prepared
        if (table := _table(data, self._reading, parsing, self._types)) is None:
            return None
        lines: Any = range(block.line, block.line + block.n_lines)
        if table.num_rows != len(lines):
            # A line of spaces, which the dialect may have emptied, can be a blank row.
            lines = _filled_lines(block, block.data if self._has_blank_rows else data)
        if table.num_rows != len(lines) or not len(lines):
            return None
        columns = parallel_map(
            pa.ChunkedArray.combine_chunks, table.columns, self._threads_for(data)
        )
        if not self._dialect.is_sound(data, columns):
            return None
        for key, column in zip(self._types, columns, strict=True):
            if len(getattr(column, "dictionary", ())) > max(MANY_VALUES, len(lines) // 4):
                self._types[key] = pa.string()
        return list(map(ColumnChunk.of, columns)), lines

    def _threads_for(self, data: bytes) -> int:
        return self._threads if len(data) > self._reading.block_size else 1


class BandReader:
    """Reads all the cells of a block as one column, since pyarrow spends long on each column."""

    def __init__(self, header: Header, dialect: Dialect, widths: Sequence[int]) -> None:
        self._dialect, self._has_blank_rows = dialect, header.has_blank_rows
        self._widths, self._threads = widths, get_config().threads or default_threads()

    def read_all(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, Batch | None]]:
        """Each block with its batch. Each thread reads one."""
        while wave := list(itertools.islice(blocks, min(self._threads, MAX_BLOCKS))):
            yield from zip(wave, parallel_map(self.read, wave, self._threads), strict=True)

    def read(self, block: Block) -> Batch | None:
        """The block's rows, if every line that is not empty is one."""
        if (prepared := self._dialect.for_arrow(block.data)) is None:
            return None
        data, separator = prepared[0], prepared[1].delimiter.encode()
        rows = list(filter(None, data.splitlines()))
        lines = _filled_lines(block, block.data if self._has_blank_rows else data)
        width = sum(self._widths)
        if len(rows) != len(lines) or {row.count(separator) + 1 for row in rows} != {width}:
            return None
        cells = _one_column(b"\n".join([*rows, b""]).replace(separator, b"\n"), prepared[1])
        # There are fewer cells if a quote holds a separator or a line end.
        if cells is None or len(cells) != len(rows) * width:
            return None
        if not self._dialect.is_sound(data, [cells]):
            return None
        return in_bands(cells, self._widths), lines


def in_bands(cells: Any, widths: Sequence[int]) -> list[ColumnChunk]:
    """The bands of some rows, whose cells are in one array of strings, row by row."""
    row_starts, chunks = np.arange(0, len(cells), sum(widths))[:, None], []
    for width, stop in zip(widths, itertools.accumulate(widths), strict=True):
        positions = row_starts + np.arange(stop - width, stop)
        band = cells.take(arrow.from_numpy(positions.reshape(-1)))
        is_varied = len(band[: 2 * MANY_VALUES].unique()) > MANY_VALUES
        chunks.append(ColumnChunk(band, None) if is_varied else ColumnChunk(*arrow.distinct(band)))
    return chunks


def _one_column(data: bytes, parsing: Any) -> Any:
    """The cells of lines that hold one each, or ``None`` if they are not valid text."""
    # In one task, since the border between two might fall inside quotes.
    reading = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=len(data) + 1, column_names=["0"]
    )
    parsing.ignore_empty_lines = False
    table = _table(data, reading, parsing, {"0": pa.string()})
    return None if table is None else table[0].chunk(0)


def _table(data: bytes, reading: Any, parsing: Any, types: dict[str, Any]) -> Any:
    # The default null values would cost each column a lookup table.
    converting = pyarrow.csv.ConvertOptions(
        column_types=types, null_values=[], check_utf8=not data.isascii()
    )
    try:
        return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, converting)
    except pa.ArrowInvalid:
        return None


def _filled_lines(block: Block, data: bytes) -> HostArray:
    """The numbers of a block's lines that are not empty in ``data``."""
    return block.line + np.flatnonzero(list(map(len, data.splitlines())))
