"""Reads the rows below a header: a block at a time by pyarrow, or else by the dialect itself."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from roughgpu.backends.config import get_config
from roughgpu.columns import arrow
from roughgpu.formatting import pluralize
from roughgpu.readers.text.column_store import ColumnChunk, ColumnStore
from roughgpu.readers.text.header import DamagedError, Dialect, Header, Record, UnfinishedError
from roughgpu.readers.text.lines import PART_BYTES, Block, Lines
from roughgpu.utils import limits
from roughgpu_kernels.runtime.threads import default_threads, parallel_map
from roughgpu_kernels.table import HostArray

TASK_BYTES = 1 << 19
TASK_BYTES_A_COLUMN = 1 << 11
WIDE_BLOCK_BYTES = 1 << 25
BATCH_CELLS = 1 << 20
MANY_VALUES = 200
"""A column with more values in a block, and few repeats, gains nothing by indices."""
DICTIONARY = pa.dictionary(pa.int32(), pa.string())

Batch: TypeAlias = tuple[list[ColumnChunk], HostArray | range]
"""The columns of some rows, and each row's line."""


class Rows(ColumnStore):
    """The cells under a header, without blank rows, comments and repeats of the header."""

    def __init__(self, header: Header, stack: ExitStack, unit: str = "line") -> None:
        limits.check_columns(len(header.names))
        super().__init__(len(header.names), stack, unit)
        self.header = header
        self.n_blanks = self.n_repeats = self.n_comments = 0

    def add_records(self, records: Iterable[Record]) -> None:
        fitted = (self._fitted(record) for record in records if self._is_row(record.cells))
        n_rows = BATCH_CELLS // max(len(self.header.names), 1) + 1
        while batch := list(itertools.islice(fitted, n_rows)):
            columns = zip(*(record.cells for record in batch), strict=True)
            self.add_batch(list(map(_chunk, columns)), np.array([record.line for record in batch]))

    def add_batch(self, chunks: list[ColumnChunk], lines: HostArray | range) -> None:
        header = self.header
        unwanted = None if header.has_blank_rows else _rows_like(chunks, itertools.repeat(""))
        if unwanted is not None:
            self.n_blanks += int(np.count_nonzero(unwanted))
        if header.has_repeats and (repeats := _rows_like(chunks, header.names)) is not None:
            self.n_repeats += int(np.count_nonzero(repeats))
            unwanted = repeats if unwanted is None else unwanted | repeats
        if unwanted is not None:
            chunks, lines = [chunk.where(~unwanted) for chunk in chunks], np.array(lines)[~unwanted]
        if len(lines):
            self.add(chunks, lines)

    def _is_row(self, cells: list[str]) -> bool:
        is_wide = len(cells) == len(self.header.names)
        if not any(cells):
            self.n_blanks += is_wide and not self.header.has_blank_rows
            return is_wide and self.header.has_blank_rows
        is_comment = not (is_wide or self.header.is_literal) and cells[0].startswith(("# ", "```"))
        self.n_comments += is_comment
        return not is_comment

    def _fitted(self, record: Record) -> Record:
        line, cells, width = record.line, record.cells, len(self.header.names)
        if len(cells) == width:
            return record
        is_allowed = self.header.short_rows or (self.header.loose_ends and len(cells) == width + 1)
        if not is_allowed or any(cells[width:]):
            raise wrong_width(line, len(cells), self.header)
        return Record(line, (cells + [""] * width)[:width])


def wrong_width(line: int, n_cells: int, header: Header) -> DamagedError:
    return DamagedError(
        line, f"has {pluralize(n_cells, 'cell')}, but {header.width_from} has {len(header.names):,}"
    )


def read_rows(lines: Lines, header: Header, dialect: Dialect, stack: ExitStack) -> Rows:
    rows, reader = Rows(header, stack), _ArrowReader(header, dialect)
    stopped: list[UnfinishedError] = []
    rest = None  # the lines of a record that has not ended yet
    # Each column costs some time and memory in every block, so a wide table gets longer ones.
    n_bytes = min(TASK_BYTES_A_COLUMN * len(header.names), WIDE_BLOCK_BYTES)
    for block, batch in reader.read_all(lines.blocks(header.first_line, n_bytes)):
        if rest is None and batch:
            rows.add_batch(*batch)
            continue
        for part in block.parts(max(PART_BYTES, n_bytes // 8)):
            if rest is None and len(part.data) < len(block.data) and (batch := reader.read(part)):
                rows.add_batch(*batch)
            elif rest is not None and b'"' not in part.data:
                rest = rest.followed_by(part)
            else:
                part, stopped = rest.followed_by(part) if rest else part, []
                records = dialect.records(lines.decoded(part), part.line)
                rows.add_records(_finished(records, stopped))
                rest = part.from_line(stopped[0].line) if stopped else None
            if rest is not None and len(rest.data) > limits.MAX_ROW_BYTES:
                raise stopped[0]
    if stopped:
        raise stopped[0]
    pa.default_memory_pool().release_unused()  # NumPy, which works next, has another allocator
    return rows


class _ArrowReader:
    """Reads blocks with pyarrow, on all cores."""

    def __init__(self, header: Header, dialect: Dialect) -> None:
        self._dialect, self._has_blank_rows = dialect, header.has_blank_rows
        width = len(header.names)
        self._types = dict.fromkeys(map(str, range(width)), DICTIONARY)
        self._reading = pyarrow.csv.ReadOptions(
            column_names=list(self._types),
            block_size=max(TASK_BYTES, TASK_BYTES_A_COLUMN * width),
            use_threads=(get_config().threads or default_threads()) > 1,
        )

    def read_all(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, Batch | None]]:
        """Each block with its batch. The next block is unpacked and decoded meanwhile."""
        block = next(blocks, None)
        while block is not None:
            tasks: list[Any] = [partial(self.read, block), partial(next, blocks, None)]
            is_parallel = self._reading.use_threads and len(block.data) > TASK_BYTES
            batch, following = parallel_map(operator.call, tasks, 2 if is_parallel else 1)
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
        # The default null values would cost each column a lookup table.
        converting = pyarrow.csv.ConvertOptions(
            column_types=self._types, null_values=[], check_utf8=not data.isascii()
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(data), self._reading, parsing, converting)
        except pa.ArrowInvalid:
            return None
        lines: Any = range(block.line, block.line + block.n_lines)
        if table.num_rows != len(lines):
            # A line of spaces, which the dialect may have emptied, can be a blank row.
            written = block.data if self._has_blank_rows else data
            lines = block.line + np.flatnonzero(list(map(len, written.splitlines())))
        if table.num_rows != len(lines) or not len(lines):
            return None
        columns = [column.combine_chunks() for column in table.columns]
        if not self._dialect.is_sound(data, columns):
            return None
        for key, column in zip(self._types, columns, strict=True):
            if len(getattr(column, "dictionary", ())) > max(MANY_VALUES, len(lines) // 4):
                self._types[key] = pa.string()
        return list(map(ColumnChunk.of, columns)), lines


def _finished(records: Iterator[Record], stopped: list[UnfinishedError]) -> Iterator[Record]:
    try:
        yield from records
    except UnfinishedError as error:
        stopped.append(error)


def _chunk(cells: Sequence[str]) -> ColumnChunk:
    positions = {text: position for position, text in enumerate(dict.fromkeys(cells))}
    kind = np.min_scalar_type(len(positions) - 1)
    indices = np.fromiter(map(positions.__getitem__, cells), kind, len(cells))
    return ColumnChunk(arrow.strings(list(positions)), indices)


def _rows_like(chunks: list[ColumnChunk], texts: Iterable[str]) -> HostArray | None:
    """Which rows hold these texts, or ``None`` if none does."""
    rows = None
    for chunk, text in zip(chunks, texts, strict=False):
        equal = chunk.equals(text)
        rows = equal if rows is None or equal is None else rows & equal
        if rows is None or not rows.any():
            return None
    return rows
