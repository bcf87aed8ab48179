"""Splits lines that each have another number of cells, which pyarrow's reader of CSV refuses."""

import itertools
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.columns import arrow
from roughgpu.formatting import pluralize
from roughgpu.readers.baskets.entries import Entries, joined
from roughgpu.readers.text.delimited import Delimited
from roughgpu.readers.text.lines import Block, Lines
from roughgpu.utils import limits, progress
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import ROW, HostArray

PART_BYTES = 1 << 22
QUOTED = r'^ *"([^"\r\n]|"")*" *$'


class Words(NamedTuple):
    """The cells of some lines, without most of the empty ones."""

    texts: Any
    """An Arrow array of large strings."""
    codes: HostArray
    """The position of each cell among the texts."""
    lengths: HostArray
    """The number of cells in each line."""


def read_words(lines: Lines, first_line: int, separator: str, unused: Collection[int]) -> Entries:
    """The cells of the lines from one on, except those at the ``unused`` places in a line."""
    threads, parts, n_lines = choice.cpu_threads(get_config()), [], 0
    blocks = (part for block in lines.blocks(first_line) for part in block.parts(PART_BYTES))
    split = partial(_words, lines, Delimited(separator), unused)
    while wave := list(itertools.islice(blocks, 2 * threads)):
        parts += parallel_map(split, wave, threads)
        n_lines += sum(block.n_lines for block in wave)
        limits.check("lines or more", n_lines, limits.MAX_ROWS, "Split the file.")
        progress.report(f"Read {pluralize(n_lines, 'line')}")
    every_text = pa.concat_arrays([arrow.strings([]), *(part.texts for part in parts)])
    texts, positions = arrow.distinct(every_text)
    starts = itertools.accumulate((len(part.texts) for part in parts), initial=0)
    codes = joined(positions[i:].take(part.codes) for i, part in zip(starts, parts, strict=False))
    lengths = joined(part.lengths for part in parts)
    baskets = np.arange(len(lengths), dtype=ROW).repeat(lengths)
    return Entries(texts.to_pylist(), codes, baskets, len(lengths), is_text=True)


def _words(lines: Lines, dialect: Delimited, unused: Collection[int], block: Block) -> Words:
    return by_arrays(block.data, dialect.separator, unused) or by_dialect(
        dialect.records(lines.decoded(block), block.line), unused
    )


def by_dialect(records: Iterator[Any], unused: Collection[int]) -> Words:
    rows = [[cell for j, cell in enumerate(record.cells) if j not in unused] for record in records]
    texts, codes = arrow.distinct(arrow.strings([cell for row in rows for cell in row]))
    return Words(texts, codes, np.fromiter(map(len, rows), ROW, len(rows)))


def by_arrays(data: bytes, separator: str, unused: Collection[int]) -> Words | None:
    """What the dialect would give, unless the text is not valid or has quotes inside its cells."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if separator == " " and b"\t" in data:
        data = data.replace(b"\t", b" ")
    characters = np.frombuffer(data, np.uint8)
    is_gap = np.ones(len(data) + 1, bool)  # with one before the first character
    line_ends = np.flatnonzero(np.equal(characters, ord("\n"), out=is_gap[1:]))
    is_gap[1:] |= characters == ord(separator)
    if has_quotes := b'"' in data:
        is_gap[1:] &= ~np.logical_xor.accumulate(characters == ord('"'))
        if not is_gap[1:][line_ends].all():
            return None
    edges = np.flatnonzero(is_gap[1:] != is_gap[:-1])
    n_before = np.append(0, edges.searchsorted(line_ends, "right") // 2)
    texts, codes = _between(data, edges)
    if (texts := _tidied(texts, has_quotes)) is None:
        return None
    if unused:
        places = np.arange(len(codes))
        firsts = n_before[:-1]
        if separator != " ":  # each gap is one separator or line end, and so ends one cell
            gaps = np.flatnonzero(is_gap)
            places, firsts = gaps.searchsorted(edges[::2]), gaps.searchsorted(line_ends[:-1] + 1)
            firsts = np.append(0, firsts)
        kept = np.flatnonzero(~np.isin(places - firsts.repeat(np.diff(n_before)), [*unused]))
        in_use, codes = np.unique(codes[kept], return_inverse=True)
        texts, n_before = texts.take(arrow.from_numpy(in_use)), kept.searchsorted(n_before)
    return Words(texts, codes, np.diff(n_before).astype(ROW))


def _between(data: bytes, edges: HostArray) -> tuple[Any, HostArray]:
    """The different cells and each one's position, from where each starts and ends.

    Arrow is shown the bytes where they lie, as strings of which every other is null: the gaps.
    """
    if not len(edges):
        return arrow.strings([]), np.empty(0, ROW)
    is_cell = np.full(len(edges) // 8 + 1, 0b01010101, np.uint8)
    buffers = [pa.py_buffer(part) for part in (is_cell, edges.astype(np.int64, copy=False), data)]
    encoded = pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers).dictionary_encode()
    codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded))[::2]
    return encoded.dictionary, codes.astype(np.min_scalar_type(len(encoded.dictionary)))


def _tidied(texts: Any, has_quotes: bool) -> Any:
    """The cells without the quotes and spaces round them, or ``None`` if that takes the dialect."""
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if has_quotes:
        if (arrow.matches(texts, '"') != arrow.matches(texts, QUOTED)).any():
            return None
        texts = pc.replace_substring(
            pc.replace_substring_regex(texts, '^ *"(.*)" *$', r"\1"), '""', '"'
        )
    return arrow.trimmed(texts)
