"""Measures how each of many candidates splits the *mixed* blocks, those of several classes.

A long block is counted in a histogram. In short ones that would mispredict a branch or two a row,
so there each row is compared with its neighbours, by vector instructions.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, TypeAlias

import numpy as np

from roughgpu_kernels.cpu import blocks, refining
from roughgpu_kernels.cpu.batches import SHARED_WORK
from roughgpu_kernels.cpu.blocks import LOGARITHMS
from roughgpu_kernels.cpu.passes import Parts, Passes
from roughgpu_kernels.interface import Disorder, Partition
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import WEIGHT, Attributes, EncodedTable, HostArray

TILE = 1024
SHORT = 24
"""The most rows of a short block."""


MixedBlocks: TypeAlias = tuple[HostArray, HostArray]
"""The rows of some mixed blocks, block by block, and the length of each block; both uint32."""


@dataclass(frozen=True, eq=False)
class CpuPartition(Partition):
    """Lists its mixed blocks when it is first measured, and hands them on as it is refined."""

    passes: Passes
    mixed: list[MixedBlocks] = field(default_factory=list)
    """One entry for each part of the rows. It is empty until the blocks are listed."""

    def refine(self, attribute: int) -> Self:
        table = self.passes.table

        def split(part: MixedBlocks) -> MixedBlocks:
            rows, lengths = np.empty((2, len(part[0])), np.uint32)
            column = table.codes[attribute], table.sizes[attribute]
            n_rows, n_blocks = refining.split_mixed(*column, table.classes, *part, rows, lengths)
            return rows[:n_rows], lengths[:n_blocks]

        mixed = parallel_map(split, self.mixed, self.passes.threads)
        return replace(self, attributes=(*self.attributes, attribute), mixed=mixed)

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        passes, table, tuning = self.passes, self.passes.table, self.passes.tuning
        widest = max((table.sizes[a] for a in candidates), default=0) * table.n_classes
        max_bins = min(tuning.histogram_cells, table.n_rows // 4)
        has_few_keys = passes.span(self.attributes) * widest <= max_bins
        is_too_wide = widest > 4 * tuning.histogram_cells
        if is_too_wide or (has_few_keys and table.n_rows > tuning.chunk_rows):
            return super().measure_splits(candidates)
        if not self.mixed:
            parts = passes.parts(self.attributes, table.n_rows)
            listing = partial(_list_mixed, parts, table.classes)
            self.mixed.extend(parallel_map(listing, parts.numbers, passes.threads))
        return _measure(table, self.mixed, candidates, passes.threads)


def _list_mixed(parts: Parts, classes: HostArray, part: int) -> MixedBlocks:
    chains = parts.chains(part)
    rows, lengths = np.empty((2, len(chains[0])), np.uint32)
    n_rows, n_blocks = refining.list_mixed(*chains, classes, rows, lengths)
    return rows[:n_rows], lengths[:n_blocks]


def _measure(
    table: EncodedTable, mixed: list[MixedBlocks], candidates: Attributes, threads: int
) -> list[Disorder]:
    rows, lengths = map(np.concatenate, zip(*mixed, strict=True))
    is_short = lengths <= (SHORT if table.weights is None else 0)
    in_short = is_short.repeat(lengths)
    short, long = rows[in_short], rows[~in_short]
    weights = np.empty(0, WEIGHT) if table.weights is None else table.weights[long]
    of_long = long, table.classes.take(long), table.n_classes, weights, lengths[~is_short]
    of_short = short, *_neighbours(short, lengths[is_short], table.classes)

    def measure(a: int) -> Disorder:
        terms = [_measure_short(table.codes[a], *of_short)]
        if len(long):
            terms.append(blocks.measure_split(table.codes[a], table.sizes[a], *of_long))
        return Disorder(*map(sum, zip(*terms, strict=True)))

    is_large = len(rows) * len(candidates) >= SHARED_WORK
    return parallel_map(measure, candidates, threads if is_large else 1)


def _neighbours(
    rows: HostArray, lengths: HostArray, classes: HostArray
) -> tuple[HostArray, HostArray, HostArray]:
    """For each row, how many follow it in its block, and which of those classes it has.

    Classes are numbered within the block, to fit a byte. Last come tiles of whole blocks: where
    each ends, and the length of its longest block.
    """
    ahead, kinds = np.zeros(len(rows) + TILE, np.uint8), np.zeros(len(rows) + 2 * TILE, np.uint8)
    tiles = np.zeros((len(rows) // (TILE - SHORT) + 2, 2), np.int64)
    n_tiles = _fill_neighbours(rows, lengths, classes, ahead, kinds, tiles)
    return ahead, kinds, tiles[: n_tiles + 1]


@kernel
def _fill_neighbours(
    rows: HostArray,
    lengths: HostArray,
    classes: HostArray,
    ahead: HostArray,
    kinds: HostArray,
    tiles: HostArray,
) -> int:
    """Fill the three arrays of ``_neighbours``, and return the number of tiles."""
    places, start, n_tiles = np.zeros(1 << 16, np.uint8), 0, 1
    for length in lengths:
        for i in range(length):
            places[classes[rows[start + i]]] = i
        for i in range(length):
            ahead[start + i], kinds[start + i] = length - 1 - i, places[classes[rows[start + i]]]
        start += length
        n_tiles += start - tiles[n_tiles - 1, 0] > TILE
        tiles[n_tiles, 0], tiles[n_tiles, 1] = start, max(tiles[n_tiles, 1], length)
    return n_tiles


@kernel
def _measure_short(
    column: HostArray, rows: HostArray, ahead: HostArray, kinds: HostArray, tiles: HostArray
) -> tuple[int, int, int]:
    """The ``Disorder`` of short blocks of unweighted rows, once a column has split them."""
    values = np.zeros(TILE + SHORT, column.dtype)
    sizes, counts = np.empty(TILE + SHORT, np.uint8), np.empty(TILE + SHORT, np.uint8)
    equal, alike = np.empty(TILE, np.uint8), np.empty(TILE, np.uint8)
    boundary = squares = entropy = 0
    for t in range(1, len(tiles)):
        start, stop = tiles[t - 1, 0], tiles[t, 0]
        own_rows, own_ahead, own_kinds = rows[start:stop], ahead[start:], kinds[start:]
        for i in range(len(own_rows)):
            values[i] = column[own_rows[i]]
        sizes[:], counts[:] = 1, 1  # of each row's new block, and of its class in that
        for step in range(1, tiles[t, 1]):
            later_values, later_kinds, reach = values[step:], own_kinds[step:], np.uint8(step)
            for i in range(TILE):  # past the tile's rows, which leaves no scalar remainder
                is_equal = (values[i] == later_values[i]) & (own_ahead[i] >= reach)
                equal[i], alike[i] = is_equal, is_equal & (own_kinds[i] == later_kinds[i])
            for shift in 0, step:
                their_sizes, their_counts = sizes[shift:], counts[shift:]
                for i in range(TILE):
                    their_sizes[i] += equal[i]
                    their_counts[i] += alike[i]
        for i in range(len(own_rows)):
            boundary += counts[i] < sizes[i]
            squares += int(np.int64(sizes[i]) - np.int64(counts[i]))
        for i in range(len(own_rows)):
            entropy += LOGARITHMS[sizes[i]] - LOGARITHMS[counts[i]]
    return boundary, squares // 2, entropy
