"""Counts the rows of a mask by the values of every attribute."""

from collections.abc import Iterable

import numpy as np

from roughgpu_kernels.cpu.leaves import Columns
from roughgpu_kernels.cpu.passes import Passes, add_up
from roughgpu_kernels.runtime.intrinsics import UNIT, lowest_bit, popcount
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import chunks, run_workers
from roughgpu_kernels.table import COUNT, HostArray


def mask_counts(passes: Passes, masks: HostArray) -> HostArray:
    """Threads take runs of words, whose rows are listed once and stay in the cache."""
    shape = len(masks), int(passes.sizes.sum())

    def count(runs: Iterable[tuple[int, int]]) -> HostArray:
        counts = np.zeros(shape, np.uint32)
        for start, stop in runs:
            for mask, total in zip(masks, counts, strict=True):
                count_rows(passes.columns, rows_of(mask, start, stop), total)
        return counts

    runs = chunks(masks.shape[1], -(-passes.tuning.part_rows // 64))
    threads = passes.affordable(passes.threads, 4 * shape[0] * shape[1] + 1)
    return add_up(run_workers(count, runs, threads)).astype(COUNT)


@kernel
def rows_of(mask: HostArray, start: int, stop: int) -> HostArray:
    """The rows in a range of the words of an (n_words,) uint64 mask, as uint32."""
    n_rows = 0
    for word in mask[start:stop]:
        n_rows += int(np.int64(popcount(word)))
    rows, n_rows = np.empty(n_rows, np.uint32), 0
    for place in range(start, stop):
        word = mask[place]
        while word:
            rows[np.uint64(n_rows)] = np.uint64(64 * place) + lowest_bit(word)
            word, n_rows = word & (word - UNIT), n_rows + 1
    return rows


@kernel
def count_rows(columns: Columns, rows: HostArray, counts: HostArray) -> None:
    """Add (n_listed,) uint32 rows to (n_values,) uint32 ``counts``, attribute after attribute.

    Four attributes are counted together, so that an increment seldom waits for the one before it.
    """
    codes, sizes, _, weights = columns
    amounts = weights[rows] if len(weights) else np.ones(len(rows), np.uint32)
    start, n_together = np.uint64(0), len(sizes) - len(sizes) % 4
    for a in range(0, n_together, 4):
        second = start + np.uint64(sizes[a])
        third = second + np.uint64(sizes[a + 1])
        fourth = third + np.uint64(sizes[a + 2])
        for i in range(len(rows)):
            row, amount = rows[i], amounts[i]
            counts[start + codes[a, row]] += amount
            counts[second + codes[a + 1, row]] += amount
            counts[third + codes[a + 2, row]] += amount
            counts[fourth + codes[a + 3, row]] += amount
        start = fourth + np.uint64(sizes[a + 3])
    for a in range(n_together, len(sizes)):
        for i in range(len(rows)):
            counts[start + codes[a, rows[i]]] += amounts[i]
        start += np.uint64(sizes[a])
