"""Measures how each of many candidates splits the *mixed* blocks, those of several classes.

A long block is counted in a histogram. In short ones that would mispredict a branch or two a row,
so there each row is compared with its neighbours, by vector instructions. A search that is under
way measures all candidates at once instead, by ``one_hot``, where that is quicker.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from roughgpu_kernels.common.bitsets import n_words
from roughgpu_kernels.common.entropy import n_log_n
from roughgpu_kernels.common.keys import MAX_SPAN
from roughgpu_kernels.common.measures import Disorder
from roughgpu_kernels.cpu import blocks, refining
from roughgpu_kernels.cpu.agreement import in_mixed_blocks, suits_histogram
from roughgpu_kernels.cpu.one_hot import OneHot, sorted_by_class
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.cpu.refining import SHARED_WORK, MixedBlocks
from roughgpu_kernels.host.counting_jit import LOGARITHMS
from roughgpu_kernels.interface import Partition
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import WEIGHT, Attributes, EncodedTable, HostArray

TILE = 1024
SHORT = 24
"""The most rows of a short block."""
ROW_TIME, CALL_TIME = 2, 2000
"""About the nanoseconds that one candidate takes for each listed row, and in any case."""


@dataclass(frozen=True, eq=False)
class CpuPartition(Partition):
    """Lists its mixed blocks when it is first measured, and hands them on as it is refined."""

    passes: Passes
    mixed: list[MixedBlocks] = field(default_factory=list)
    """One entry for each part of the rows. It is empty until the blocks are listed."""
    one_hot: list[OneHot] = field(default_factory=list)
    """Empty, or the one-hot rows of some candidates. The listed rows are then sorted by class."""
    is_refined: bool = False
    """Whether it comes from another partition, so that more steps of a search are likely."""

    def refine(self, attribute: int) -> Self:
        table = self.passes.table

        def split(part: MixedBlocks) -> MixedBlocks:
            rows, lengths = np.empty((2, len(part[0])), np.uint32)
            column = table.codes[attribute], table.sizes[attribute]
            n_rows, n_blocks = refining.split_mixed(*column, table.classes, part, (rows, lengths))
            return rows[:n_rows], lengths[:n_blocks]

        parts = parallel_map(split, self.mixed, self._threads())
        return replace(
            self,
            attributes=(*self.attributes, attribute),
            mixed=_evened(parts, self.passes.tuning.part_rows // 2),
            one_hot=list(self.one_hot),
            is_refined=True,
        )

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        passes, table, tuning = self.passes, self.passes.table, self.passes.tuning
        widest = max((table.sizes[a] for a in candidates), default=0) * table.n_classes
        max_bins = min(tuning.histogram_bins, table.n_rows // 4)
        has_few_keys = passes.span(self.attributes) * widest <= max_bins
        is_too_wide = widest > 4 * tuning.histogram_bins
        if not self.attributes and 0 < widest * len(candidates) <= tuning.histogram_bins:
            return _of_class_counts(self.backend.class_counts(candidates))
        if self._suits_one_hot(candidates):
            return self._one_hot(candidates).measure_splits(passes, self.mixed, candidates)
        if is_too_wide or (has_few_keys and table.n_rows > tuning.chunk_rows):
            return super().measure_splits(candidates)
        return _measure(table, self._listed(), candidates, passes.threads)

    def agreement(self, candidates: HostArray, scale: float) -> HostArray:
        passes = self.passes
        n_blocks = float(min(passes.span(self.attributes), MAX_SPAN))
        if not self.mixed and suits_histogram(passes, n_blocks * passes.sizes[candidates]).all():
            return super().agreement(candidates, scale)
        return in_mixed_blocks(passes, self._listed(), candidates, scale)

    def _listed(self) -> list[MixedBlocks]:
        if not self.mixed:
            self.mixed.extend(refining.mixed_blocks(self.passes, self.attributes))
        return self.mixed

    def _threads(self) -> int:
        n_rows = sum(len(rows) for rows, _ in self.mixed)
        return self.passes.threads if n_rows > self.passes.tuning.part_rows // 2 else 1

    def _suits_one_hot(self, candidates: Attributes) -> bool:
        """Whether one-hot rows measure these candidates sooner, by rough times in nanoseconds."""
        table, tuning = self.passes.table, self.passes.tuning
        if not (self.is_refined and candidates):
            return False
        if self.one_hot:
            if not self.one_hot[0].places.keys() >= set(candidates):
                return False
            width, making = self.one_hot[0].words.shape[1], 0
        else:
            width = n_words(sum(table.sizes[a] for a in candidates))
            making = table.n_rows * (len(candidates) // 4 + width) + tuning.one_hot_start
            n_bytes = 8 * width * table.n_rows
            if n_bytes > 2 * table.nbytes or not self.passes.has_room_for(n_bytes):
                return False
            if making > ROW_TIME * table.n_rows * len(candidates):
                return False
        n_rows = sum(len(rows) for rows, _ in self._listed())
        n_blocks = sum(len(lengths) for _, lengths in self.mixed)
        n_groups = min(n_blocks * table.n_classes, n_blocks + n_rows / 2)
        counting = width * (n_rows + tuning.word_time * (n_blocks + n_groups))
        return making + counting < len(candidates) * (ROW_TIME * n_rows + CALL_TIME)

    def _one_hot(self, candidates: Attributes) -> OneHot:
        if not self.one_hot:
            by_class = partial(sorted_by_class, classes=self.passes.table.classes)
            parts = parallel_map(by_class, self.mixed, self._threads())
            self.mixed[:] = _evened(parts, self.passes.tuning.part_rows // 2)
            self.one_hot.append(OneHot.of(self.passes, candidates))
        return self.one_hot[0]


def _of_class_counts(batch: list[HostArray]) -> list[Disorder]:
    """The disorder that each of some attributes leaves on its own."""
    counts, starts = np.concatenate(batch), np.cumsum([0, *map(len, batch[:-1])])
    sizes = counts.sum(axis=1)
    by_value = (
        sizes * (counts.max(axis=1) < sizes),
        (sizes * sizes - (counts * counts).sum(axis=1)) // 2,
        n_log_n(sizes) - n_log_n(counts).sum(axis=1),
    )
    return [Disorder(*sums) for sums in np.add.reduceat(by_value, starts, axis=1).T.tolist()]


def _evened(parts: list[MixedBlocks], part_rows: int) -> list[MixedBlocks]:
    """The same blocks, in at least one part. Long parts are cut up, and empty ones dropped."""
    evened: list[MixedBlocks] = []
    for rows, lengths in parts:
        if len(rows) > 2 * part_rows:
            ends = lengths.cumsum(dtype=np.int64)
            cuts = np.unique(ends.searchsorted(np.arange(part_rows, len(rows), part_rows)))
            evened += zip(np.split(rows, ends[cuts]), np.split(lengths, cuts + 1), strict=True)
        else:
            evened.append((rows, lengths))
    return [part for part in evened if len(part[0])] or parts[:1]


def _measure(
    table: EncodedTable, mixed: list[MixedBlocks], candidates: Attributes, threads: int
) -> list[Disorder]:
    rows, lengths = refining.joined(mixed)
    is_short = lengths <= (SHORT if table.weights is None else 0)
    in_short = is_short.repeat(lengths)
    short, long = rows[in_short], rows[~in_short]
    weights = np.empty(0, WEIGHT) if table.weights is None else table.weights[long]
    of_long = long, table.classes.take(long), weights, lengths[~is_short]
    ahead, kinds = np.zeros((2, len(short) + 2 * TILE), np.uint8)
    tiles = np.zeros((len(short) // (TILE - SHORT) + 2, 2), np.int64)
    n_tiles = _tile_short(short, lengths[is_short], table.classes, (ahead, kinds, tiles))
    of_short = short, ahead, kinds, tiles[: n_tiles + 1]

    def measure(a: int) -> Disorder:
        terms = [_measure_short(table.codes[a], *of_short)]
        if len(long):
            terms.append(
                blocks.measure_split(table.codes[a], table.sizes[a], table.n_classes, of_long)
            )
        return Disorder(*map(sum, zip(*terms, strict=True)))

    is_large = len(rows) * len(candidates) >= SHARED_WORK
    return parallel_map(measure, candidates, threads if is_large else 1)


@kernel
def _tile_short(
    rows: HostArray, lengths: HostArray, classes: HostArray, outputs: tuple[HostArray, ...]
) -> int:
    """Lay out short mixed blocks for ``_measure_short``. Returns the number of tiles.

    rows, lengths : the blocks, as in ``MixedBlocks``
    outputs : ``ahead``, ``kinds`` and ``tiles``, as ``_measure_short`` takes them, zero at first
    """
    ahead, kinds, tiles = outputs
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
    """The ``Disorder`` of short blocks of unweighted rows, once a column has split them.

    rows : (n_short,) uint32, block by block
    ahead : (n_short + 2 * TILE,) uint8, how many rows follow each in its block
    kinds : (n_short + 2 * TILE,) uint8, each row's class, numbered within its block
    tiles : (n_tiles + 1, 2) int64, where each run of whole blocks ends, and its longest block
    """
    values = np.zeros(TILE + SHORT, column.dtype)
    sizes, counts = np.empty(TILE + SHORT, np.uint8), np.empty(TILE + SHORT, np.uint8)
    equal, alike = np.empty(TILE, np.uint8), np.empty(TILE, np.uint8)
    boundary = squares = entropy = 0
    for t in range(1, len(tiles)):
        start, stop = tiles[t - 1, 0], tiles[t, 0]
        tile_rows, tile_ahead, tile_kinds = rows[start:stop], ahead[start:], kinds[start:]
        for i in range(len(tile_rows)):
            values[i] = column[tile_rows[i]]
        sizes[:], counts[:] = 1, 1  # of each row's new block, and of its class in that
        for step in range(1, tiles[t, 1]):
            later_values, later_kinds, reach = values[step:], tile_kinds[step:], np.uint8(step)
            for i in range(TILE):  # past the tile's rows, which leaves no scalar remainder
                is_equal = (values[i] == later_values[i]) & (tile_ahead[i] >= reach)
                equal[i], alike[i] = is_equal, is_equal & (tile_kinds[i] == later_kinds[i])
            for shift in 0, step:
                shifted_sizes, shifted_counts = sizes[shift:], counts[shift:]
                for i in range(TILE):
                    shifted_sizes[i] += equal[i]
                    shifted_counts[i] += alike[i]
        for i in range(len(tile_rows)):
            boundary += counts[i] < sizes[i]
            squares += int(np.int64(sizes[i]) - np.int64(counts[i]))
        for i in range(len(tile_rows)):
            entropy += LOGARITHMS[sizes[i]] - LOGARITHMS[counts[i]]
    return boundary, squares // 2, entropy
