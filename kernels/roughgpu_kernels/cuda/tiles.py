"""Splits mixed blocks by many attributes in one launch, with their counters in shared memory.

The rows of the mixed blocks are listed block by block, so that a thread block needs the counters
of just a few at a time. The work grows with those rows, however many blocks they make.
"""

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda.grouping import Grouping, MixedBlocks
from roughgpu_kernels.cuda.launch import upload
from roughgpu_kernels.table import COUNT, Array, HostArray


def suit_tiles(grouping: Grouping, mixed: MixedBlocks, candidates: HostArray) -> HostArray:
    """Which candidates to split by in tiles, as (n_candidates,) bool.

    None is, while much of the table is mixed and its counters fit L2: a histogram then does better,
    since it reads the codes in order.
    """
    table, tuning = grouping.table, grouping.launcher.tuning
    widths = np.array(table.sizes, COUNT)[candidates] * table.n_classes
    max_width = tuning.tile_counters_a_row * mixed.n_rows // mixed.n_blocks
    fit: HostArray = widths <= min(max_width, tuning.shared_bytes // 4)
    n_bins = mixed.n_blocks * int(widths[fit].max(initial=0))
    quarter = table.n_rows // 4
    return fit & (mixed.n_rows < quarter or n_bins > min(tuning.histogram_bins, quarter))


def split_in_tiles(
    grouping: Grouping,
    mixed: MixedBlocks,
    candidates: HostArray,
    logarithms: Array = None,
    scale: float = 0,
) -> HostArray:
    """(n_candidates, 3) int64: each ``Disorder``, given ``logarithms``, or else ``agreement``."""
    if not len(candidates):
        return np.empty((0, 3), COUNT)
    table, launcher = grouping.table, grouping.launcher
    blocks = *_listed(grouping, mixed), mixed.n_blocks, table.n_classes, table.weights
    shared = launcher.tuning.shared_bytes // 4

    def split(batch: HostArray) -> HostArray:
        totals = cp.zeros((len(batch), 3), np.uint64)
        launcher.run_jobs(
            "split_blocks",
            len(batch),
            mixed.n_rows,
            *(*grouping.codes, grouping.sizes, upload(batch), *blocks),
            *(logarithms, scale, shared, totals),
            shared_bytes=4 * shared,
        )
        signed: HostArray = totals.get().view(COUNT)
        return signed

    step = max(launcher.tuning.launch_words // mixed.n_rows, 1)
    starts = range(0, len(candidates), step)
    return np.concatenate([split(candidates[start : start + step]) for start in starts])


def _listed(grouping: Grouping, mixed: MixedBlocks) -> tuple[Array, Array, Array]:
    """The rows block by block, the group of each, and where each block ends."""
    table, run = grouping.table, grouping.launcher.run
    source = mixed.numbers, table.n_rows, table.classes, table.n_classes
    lengths = cp.zeros(mixed.n_blocks + 1, np.uint64)
    run("list_blocks", table.n_rows, *source, lengths[1:], None, None)
    cursors = cp.cumsum(lengths.view(COUNT)).view(np.uint64)
    rows, groups = cp.empty(mixed.n_rows, np.uint32), cp.empty(mixed.n_rows, np.uint32)
    run("list_blocks", table.n_rows, *source, cursors, rows, groups)
    return rows, groups, cursors
