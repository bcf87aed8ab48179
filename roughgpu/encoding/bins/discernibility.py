"""The MD heuristic of Nguyen and Skowron's "Quantization of real value attributes".

It takes the cut, of any column, that discerns the most pairs of rows that differ in class and still
share a block, until no cut discerns any. A *group* is the rows of one class in one block.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.errors import InputError
from roughgpu.utils import limits, progress
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import COUNT, KEY, HostArray

PASSES = 100
"""The search in NumPy takes about as long as so many passes of a backend over the cells."""
MAX_PLAIN_CUTS = 200
"""After so many cuts, it gives way to the compiled one, however short the table is."""
BATCH_CELLS = 1 << 16
"""Short columns are searched together, up to so many cells."""
MAX_ROWS_READ = 2_000_000_000
"""The limit on the rows in mixed blocks, summed over the cuts."""
TOO_MANY_CUTS = (
    "discernibility has made {:,} cuts, and {:,} rows are still in blocks of several classes. "
    "Noisy classes need a cut for nearly every row, unless there are many attributes. Use "
    "discretize='mdl' (--discretize), which stops at noise, or fewer rows."
)


class SortedColumns(NamedTuple):
    """Two arrays of (n_columns, n_rows or more) uint32, whose rows are filled from the front."""

    order: HostArray
    """The rows by rising value."""
    ranks: HostArray
    """The position of each of their values among the column's distinct ones."""


class MixedBlocks(NamedTuple):
    """The blocks with several classes. Group 0 and block 0 take the rows of all the others."""

    rows: HostArray
    """(n_rows, 2) int32: each row's group and weight."""
    groups: HostArray
    """(n_groups, 2) int32: each group's block and weight."""
    blocks: HostArray
    """(n_blocks,) int32: each block's weight."""

    @classmethod
    def of(cls, groups: HostArray, blocks: HostArray, weights: HostArray) -> "MixedBlocks":
        """From each row's group and weight, and each group's block. Groups may be empty."""
        sizes = np.bincount(groups, weights, len(blocks))
        block_sizes = np.bincount(blocks, sizes)
        is_kept = (sizes > 0) & (sizes < block_sizes[blocks])
        kept, is_mixed = np.flatnonzero(is_kept), np.zeros(len(block_sizes), bool)
        is_mixed[blocks[kept]] = True
        by_row = np.empty((len(groups), 2), np.int32)
        by_row[:, 0], by_row[:, 1] = (is_kept.cumsum() * is_kept)[groups], weights
        by_group = np.zeros((len(kept) + 1, 2), np.int32)
        by_group[1:, 0], by_group[1:, 1] = is_mixed.cumsum()[blocks[kept]], sizes[kept]
        return cls(by_row, by_group, np.append(0, block_sizes[is_mixed]).astype(np.int32))

    def split(self, above: HostArray) -> "MixedBlocks":
        """The blocks that are still mixed once a cut has parted the given rows from the others."""
        halves = 2 * self.rows[:, 0].astype(KEY)
        halves[above] += 1
        blocks = (2 * self.groups[:, :1].astype(KEY) + [0, 1]).ravel()
        return self.of(halves, blocks, self.rows[:, 1])


def bin_starts(
    columns: SortedColumns, blocks: HostArray, classes: HostArray, weights: HostArray
) -> list[list[int]]:
    """For each column, the ranks at which a new bin starts. ``columns`` is overwritten.

    Ties go to the first column, and then to the lowest cut. All weights are positive.
    """
    keys, groups = np.unique(blocks * limits.MAX_CLASSES + classes, return_inverse=True)
    mixed = MixedBlocks.of(groups, keys // limits.MAX_CLASSES, weights)
    config, n_cuts, n_read = get_config(), 0, 0
    is_compiled = choice.prefers_cpu(PASSES * columns.order.size, config)
    starts: list[list[int]] = [[] for _ in columns.order]
    bounds = np.full(len(starts), np.iinfo(COUNT).max)
    while n_mixed := int(np.count_nonzero(mixed.rows[:, 0])):
        progress.report(f"Cutting, with {n_mixed:,} rows left to discern")
        if 2 * n_mixed <= len(mixed.rows):
            mixed = _without_settled_rows(columns, mixed)
        is_compiled |= n_cuts == MAX_PLAIN_CUTS and not choice.why_not_cpu()
        n_threads = choice.cpu_threads(config) if len(mixed.rows) >= BATCH_CELLS else 1
        search = _compiled_cuts if is_compiled else _plain_cuts
        column, start = _best_cut(search, columns, mixed, bounds, n_threads)
        if not start:
            break
        n_cuts, n_read = n_cuts + 1, n_read + n_mixed
        if n_read > MAX_ROWS_READ or len(starts[column]) + 1 == limits.MAX_BINS:
            raise InputError(TOO_MANY_CUTS.format(n_cuts, n_mixed))
        starts[column].append(start)
        order, ranks = (array[column, : len(mixed.rows)] for array in columns)
        mixed = mixed.split(order[ranks.searchsorted(ranks.dtype.type(start)) :])
    return [*map(sorted, starts)]


def _best_cut(
    search: Callable[[HostArray, SortedColumns, MixedBlocks], HostArray],
    columns: SortedColumns,
    mixed: MixedBlocks,
    bounds: HostArray,
    n_threads: int,
) -> tuple[int, int]:
    """The column and the start of the best cut. The start is 0 if none discerns a pair.

    A cut never discerns more than it did before. So ``bounds`` keeps each column's last best, and
    a column is passed over while that is too low.
    """
    waiting, starts = np.argsort(-bounds, kind="stable"), np.zeros(len(bounds), COUNT)
    most, size = 1, n_threads * max(BATCH_CELLS // len(mixed.rows), 1)
    while len(waiting) and bounds[waiting[0]] >= most:
        batch, waiting = waiting[:size], waiting[size:]
        parts = np.array_split(batch, min(n_threads, len(batch)))
        best = parallel_map(lambda part: search(part, columns, mixed), parts, n_threads)
        bounds[batch], starts[batch] = np.concatenate(best).T
        most = max(most, bounds[batch].max())
    column = int(bounds.argmax())
    return column, int(starts[column])


def _compiled_cuts(asked: HostArray, columns: SortedColumns, mixed: MixedBlocks) -> HostArray:
    from roughgpu_kernels.host.discerning_cuts import best_cuts

    best = np.empty((len(asked), 2), COUNT)
    best_cuts(asked, (columns.order, columns.ranks), *mixed, best)
    return best


def _plain_cuts(asked: HostArray, columns: SortedColumns, mixed: MixedBlocks) -> HostArray:
    """The pairs and the start of each column's best cut, as (len(asked), 2) int64."""
    order, ranks = (array[asked, : len(mixed.rows)] for array in columns)
    groups, weights = mixed.rows[order, 0], mixed.rows[order, 1].astype(COUNT)
    blocks = mixed.groups[groups, 0]
    balances = _balances(blocks, mixed.blocks, weights)
    balances -= _balances(groups, mixed.groups[:, 1], weights)
    pairs = (weights * balances).cumsum(axis=1)[:, :-1] * (ranks[:, :-1] != ranks[:, 1:])
    most, last_below = pairs.max(axis=1), ranks[np.arange(len(asked)), pairs.argmax(axis=1)]
    return np.column_stack([most, (last_below + 1) * (most > 0)])


def _balances(sets: HostArray, sizes: HostArray, weights: HostArray) -> HostArray:
    """For each of the sorted rows, the weight of its set from it on, less that before it."""
    by_set, before = sets.argsort(axis=1, kind="stable"), np.empty_like(weights)
    in_order = np.take_along_axis(weights, by_set, 1)
    np.put_along_axis(before, by_set, in_order.cumsum(axis=1) - in_order, 1)
    earlier_sets = sizes.cumsum() - sizes + weights[0, sets[0] == 0].sum()
    return (sizes[sets] - 2 * (before - earlier_sets[sets])) * (sets > 0)


def _without_settled_rows(columns: SortedColumns, mixed: MixedBlocks) -> MixedBlocks:
    """Drop the rows of group 0 from the columns too, and number the others anew."""
    is_mixed = mixed.rows[:, 0] > 0
    numbers = (is_mixed.cumsum() - 1).astype(np.uint32)
    for order, ranks in zip(*columns, strict=True):
        kept = np.flatnonzero(is_mixed[order[: len(is_mixed)]])
        order[: len(kept)], ranks[: len(kept)] = numbers[order[kept]], ranks[kept]
    return mixed._replace(rows=mixed.rows[is_mixed])
