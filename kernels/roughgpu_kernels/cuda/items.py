"""Plans the primitives on items. The table's device must be the current one."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import cupy as cp
import numpy as np

from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.common.item_bits import CandidateItemsets, ItemBits
from roughgpu_kernels.cuda.launch import WARP, Launcher, upload
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.table import COUNT, Array, EncodedTable, HostArray, padded

WORDS_A_LANE = 8
MAX_PLANES = 31  # a weight is below 2**31


class _Planes(NamedTuple):
    """The layout of the rows' bits, as ``items.cu`` describes it, if there are weights."""

    members: Array = None
    offsets: Array = None
    starts: Array = None
    n_planes: int = 0


def item_bits(
    launcher: Launcher, table: EncodedTable, columns: HostArray, codes: HostArray
) -> ItemBits:
    n_tiles = bitsets.n_words(table.n_rows)
    if table.weights is None:
        planes, shifts = _Planes(), cp.zeros(n_tiles, np.uint8)
    else:
        planes, shifts = _laid_out(launcher, table.weights, table.n_rows)
    words = cp.zeros((len(columns), len(shifts)), np.uint64)
    source = table.codes, padded(table.n_rows), table.n_rows, len(table.sizes), table.classes
    wanted = upload(columns), upload(codes)
    launcher.run(
        "mark_items", len(columns) * n_tiles, *source, *wanted, *planes, *words.shape, words
    )
    return ItemBits(words, shifts)


def _laid_out(launcher: Launcher, weights: Array, n_rows: int) -> tuple[_Planes, Array]:
    """The planes of some weights, and the shift of each word."""
    n_tiles, sizes = bitsets.n_words(n_rows), cp.zeros(MAX_PLANES, np.uint32)
    members, offsets = (cp.empty((MAX_PLANES, n_tiles), dtype) for dtype in (np.uint64, np.uint32))
    source = weights, n_rows, n_tiles, MAX_PLANES
    launcher.run("lay_out_planes", n_tiles, *source, members, offsets, sizes)
    lengths = -(-np.trim_zeros(sizes.get().astype(COUNT), "b") // 64)
    starts, shifts = upload(np.cumsum([0, *lengths])), cp.empty(int(lengths.sum()), np.uint8)
    launcher.run("shift_words", len(shifts), starts, len(shifts), shifts)
    return _Planes(members, offsets, starts, len(lengths)), shifts


class SupportCounter:
    """Holds the bits of some items on the current device, and counts itemsets there."""

    def __init__(self, launcher: Launcher, bits: ItemBits) -> None:
        self._launcher, self._n_words, self._device = launcher, len(bits.shifts), cp.cuda.Device()
        self._words, self._shifts = map(to_device, bits)

    def __call__(self, itemsets: CandidateItemsets) -> HostArray:
        with self._device:
            counts = [np.empty(0, COUNT), *map(self._count, self._parts(itemsets))]
        return np.concatenate(counts, dtype=COUNT)

    def _parts(self, itemsets: CandidateItemsets) -> Iterator[CandidateItemsets]:
        """Runs of prefixes that each make a short launch, in little memory."""
        n_prefixes, depth = itemsets.prefixes.shape
        entries = itemsets.offsets() + np.arange(n_prefixes + 1) * (depth + 1)
        by_time = self._launcher.tuning.launch_words // max(self._n_words, 1) + 1
        step = min(by_time, memory_bounds.ITEMSET_ENTRIES)
        edges = entries.searchsorted(np.arange(step, entries[-1], step)).tolist()
        return itertools.starmap(itemsets.part, itertools.pairwise(sorted({0, *edges, n_prefixes})))

    def _count(self, itemsets: CandidateItemsets) -> HostArray:
        prefixes, starts, stops, items = itemsets
        offsets, n_slices = itemsets.offsets(), -(-self._n_words // (WARP * WORDS_A_LANE))
        counts, first = cp.zeros(int(offsets[-1]), np.uint32), starts.min()
        self._launcher.run(
            "count_itemsets",
            WARP * len(prefixes) * n_slices,
            *(self._words, self._n_words, self._shifts, upload(prefixes), *prefixes.shape),
            *(upload(starts - first, COUNT), upload(offsets, COUNT)),
            upload(items[first : stops.max()]),
            counts,
        )
        return counts.get()
