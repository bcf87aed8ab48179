"""Plans the primitives on items. ``run`` launches a kernel whose threads stride over some work."""

from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda.launch import WARP, upload
from roughgpu_kernels.encoded import COUNT, EncodedTable, HostArray, padded
from roughgpu_kernels.item_bits import Branches, ItemBits, Layout, Supports

WORDS_A_LANE = 8


def item_bits(
    run: Callable[..., None], table: EncodedTable, lines: HostArray, codes: HostArray
) -> ItemBits:
    rows, shifts = Layout.of(table.n_rows, table.weights)
    words = cp.empty((len(lines), len(shifts)), np.uint64)
    source = table.codes, padded(table.n_rows), table.n_rows, len(table.sizes), table.classes
    wanted = None if rows is None else upload(rows.view(np.uint32)), upload(lines), upload(codes)
    run("mark_items", words.size, *source, *wanted, *words.shape, words)
    return ItemBits(words, shifts)


def supports(run: Callable[..., None], device: Any, bits: ItemBits) -> Supports:
    n_words = len(bits.shifts)
    with device:
        held = cp.asarray(bits.words), n_words, cp.asarray(bits.shifts)

    def count(branches: Branches) -> HostArray:
        prefixes, starts, _, items = branches
        offsets, n_slices = branches.offsets(), -(-n_words // (WARP * WORDS_A_LANE))
        with device:
            counts = cp.zeros(int(offsets[-1]), np.uint32)
            ranges = upload(starts, COUNT), upload(offsets, COUNT), upload(items)
            asked = upload(prefixes), *prefixes.shape, *ranges
            run("count_branches", WARP * len(prefixes) * n_slices, *held, *asked, counts)
            return counts.get().astype(COUNT)

    return count
