"""Reads the rows below a header: a block at a time by pyarrow, or else by the dialect itself."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from roughgpu.columns import arrow
from roughgpu.columns.source import Text
from roughgpu.formatting import pluralize
from roughgpu.readers.text.arrow_blocks import TASK_BYTES_A_COLUMN, BandReader, ColumnReader
from roughgpu.readers.text.bands import Band
from roughgpu.readers.text.column_store import ColumnChunk, ColumnStore
from roughgpu.readers.text.delimited import Delimited
from roughgpu.readers.text.header import DamagedError, Dialect, Header, Record, UnfinishedError
from roughgpu.readers.text.lines import PART_BYTES, Lines
from roughgpu.utils import limits
from roughgpu_kernels.table import HostArray

WIDE_BLOCK_BYTES = 1 << 25
BATCH_CELLS = 1 << 20
BAND_WIDTH, SHORT_LINES = 256, 2000
"""A table of at least so many columns, and fewer than so many lines, is held in bands that wide."""


class Rows(ColumnStore):
    """The cells under a header, without blank rows, comments and repeats of the header."""

    def __init__(
        self, header: Header, stack: ExitStack, unit: str = "line", band_width: int = 1
    ) -> None:
        limits.check_columns(len(header.names))
        super().__init__(len(header.names), stack, unit, band_width)
        self.header = header
        self.n_blanks = self.n_repeats = self.n_comments = 0
        self._last_band: tuple[tuple[int, int], Band] | None = None

    def column(self, position: int) -> ColumnChunk:
        """A whole column, without spaces round its cells."""
        if self.band_width == 1:
            return self.band(position)
        return ColumnChunk(*self.text(position)[:2])

    def text(self, position: int) -> Text:
        """A whole column with its missing cells marked, as yet without its decimal mark."""
        if self.band_width == 1:
            values, indices = self.band(position)
            return Text(values, indices, arrow.among(values, self.header.missing))
        number, j = divmod(position, self.band_width)
        if self._last_band is None or self._last_band[0] != (number, self.n_rows):
            texts, cells = self.band(number)
            if cells is None:
                texts, cells = arrow.distinct(texts)
            by_column = cells.reshape(self.n_rows, -1).T.astype(np.intp, order="C")
            self._last_band = (number, self.n_rows), Band(texts, by_column, self.header.missing)
        return self._last_band[1].column(j)

    def add_records(self, records: Iterable[Record]) -> None:
        fitted = (self._fitted(record) for record in records if self._is_row(record.cells))
        n_rows = BATCH_CELLS // max(len(self.header.names), 1) + 1
        while batch := list(itertools.islice(fitted, n_rows)):
            chunks = list(map(_chunk, self._by_band([record.cells for record in batch])))
            self.add_batch(chunks, np.array([record.line for record in batch]))

    def add_batch(self, chunks: list[ColumnChunk], lines: HostArray | range) -> None:
        header, blanks = self.header, itertools.repeat("")
        unwanted = None if header.has_blank_rows else _rows_like(self.columns_in(chunks), blanks)
        if unwanted is not None:
            self.n_blanks += int(np.count_nonzero(unwanted))
        repeats = _rows_like(self.columns_in(chunks), header.names) if header.has_repeats else None
        if repeats is not None:
            self.n_repeats += int(np.count_nonzero(repeats))
            unwanted = repeats if unwanted is None else unwanted | repeats
        if unwanted is not None:
            wanted, bands = ~unwanted, zip(chunks, self.widths, strict=True)
            chunks = [chunk.where(wanted.repeat(width)) for chunk, width in bands]
            lines = np.array(lines)[wanted]
        if len(lines):
            self.add(chunks, lines)

    def _by_band(self, rows: list[list[str]]) -> Iterable[Sequence[str]]:
        if self.band_width == 1:
            return zip(*rows, strict=True)
        starts = range(0, len(self.header.names), self.band_width)
        return ([cell for row in rows for cell in row[j : j + self.band_width]] for j in starts)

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
    reader: BandReader | ColumnReader
    if isinstance(dialect, Delimited) and _is_short_and_wide(lines, header):
        rows, n_bytes = Rows(header, stack, band_width=BAND_WIDTH), 0
        reader = BandReader(header, dialect, rows.widths)
    else:
        rows = Rows(header, stack)
        reader = ColumnReader(header, dialect, meanwhile=rows.spill)
        # Each column costs some time and memory in every block, so a wide table gets longer ones.
        n_bytes = min(TASK_BYTES_A_COLUMN * len(header.names), WIDE_BLOCK_BYTES)
    stopped: list[UnfinishedError] = []
    rest = None  # the lines of a record that has not ended yet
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


def _is_short_and_wide(lines: Lines, header: Header) -> bool:
    ends = (block.line + block.n_lines for block in lines.blocks())
    return len(header.names) >= BAND_WIDTH and all(end <= SHORT_LINES for end in ends)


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


def _rows_like(chunks: Iterable[ColumnChunk], texts: Iterable[str]) -> HostArray | None:
    """Which rows hold these texts, or ``None`` if none does."""
    rows = None
    for chunk, text in zip(chunks, texts, strict=False):
        equal = chunk.equals(text)
        rows = equal if rows is None or equal is None else rows & equal
        if rows is None or not rows.any():
            return None
    return rows
