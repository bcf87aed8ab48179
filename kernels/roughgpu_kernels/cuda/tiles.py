"""Splits mixed blocks by many attributes in one launch, with their counters in shared memory.

The rows of the mixed blocks are listed block by block, so that a thread block needs the counters
of just a few at a time. The work grows with those rows, and is shared out evenly, whatever blocks
they make.
"""

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda.grouping import Grouping, MixedBlocks
from roughgpu_kernels.cuda.launch import MAX_GRID, WARP, fetched_sums, launch, upload
from roughgpu_kernels.table import COUNT, Array, EncodedTable, HostArray


def suit_tiles(grouping: Grouping, mixed: MixedBlocks, candidates: HostArray) -> HostArray:
    """Which candidates to split by in tiles, as (n_candidates,) bool.

    None is, while much of the table is mixed and its counters fit L2: a histogram then does better,
    since it reads the codes in order.
    """
    table, tuning = grouping.table, grouping.launcher.tuning
    widths = _widths(table, candidates)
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
    listed, shared = _listed(grouping, mixed), launcher.tuning.shared_bytes // 4
    threads, wave = launcher.plan("split_blocks", table.codes, 4 * shared)
    width = int(_widths(table, candidates).max())

    def split(batch: HostArray) -> HostArray:
        # The counters of the blocks that the shares cut must not outnumber the rows.
        most_shares = max(min(wave, MAX_GRID[1], table.n_rows // (len(batch) * width)), 1)
        share = max(-(-mixed.n_rows // most_shares), launcher.tuning.share_rows)
        grid = len(batch), -(-mixed.n_rows // share)
        cut_counts = cp.zeros((*grid, width), np.uint32) if grid[1] > 1 else None
        totals = cp.zeros((len(batch), 3), np.uint64)
        rows = *grouping.codes, *listed, mixed.n_blocks, share, table.weights, shared
        measures = grouping.sizes, upload(batch), table.n_classes, logarithms, scale
        results = width, cut_counts, totals
        launch("split_blocks", grid, threads, *rows, *measures, *results, shared_bytes=4 * shared)
        if cut_counts is not None:
            launch("split_cut_blocks", grid, WARP, *measures, *results)
        return fetched_sums(totals)

    step = max(launcher.tuning.launch_words // mixed.n_rows, 1)
    starts = range(0, len(candidates), step)
    return np.concatenate([split(candidates[start : start + step]) for start in starts])


def _widths(table: EncodedTable, candidates: HostArray) -> HostArray:
    """How many counters a block has for each candidate."""
    return np.array(table.sizes, COUNT)[candidates] * table.n_classes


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
