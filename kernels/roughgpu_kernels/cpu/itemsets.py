"""The primitives on items: marking each item's rows as bits, and counting the rows of itemsets."""

import itertools
from collections.abc import Iterable

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.item_bits import BitLayout, CandidateItemsets, ItemBits
from roughgpu_kernels.cpu.passes import Passes, add_up
from roughgpu_kernels.runtime.intrinsics import ZERO, equal, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray

TILE = 256  # words of each prefix that stay in the first-level cache
SPARSE = 12  # below one word in this many, visiting only those that have bits beats vectors


def item_bits(passes: Passes, columns: HostArray, codes: HostArray) -> ItemBits:
    table = passes.table
    rows, shifts = BitLayout.of(table.n_rows, table.weights)
    words = np.empty((len(columns), len(shifts)), bitsets.WORD)
    order = np.argsort(columns, kind="stable")
    distinct, firsts = np.unique(columns[order], return_index=True)
    by_column = list(zip(distinct.tolist(), np.split(order, firsts)[1:], strict=True))

    def mark(run: tuple[int, int]) -> None:
        bits = slice(64 * run[0], 64 * run[1])
        run_rows = None if rows is None else rows[bits]
        if run_rows is None and bits.stop > table.n_rows:  # the kernel reads whole words
            run_rows = np.arange(bits.start, bits.stop).astype(ROW)
            run_rows[table.n_rows - bits.start :] = NO_ROW
        for column, items in by_column:
            entries = table.column(column)
            entries = entries[bits] if run_rows is None else entries.take(run_rows)
            entries.flags.writeable = False  # so that one compiled kernel serves both cases
            _mark_items(entries, items, codes[items], *run, words)
        if run_rows is not None:
            words[:, slice(*run)] &= bitsets.packed(run_rows[None] != NO_ROW)

    parallel_map(mark, chunks(len(shifts), 4 * passes.tuning.run_words), passes.threads)
    return ItemBits(words, shifts)


def supports(passes: Passes, bits: ItemBits, itemsets: CandidateItemsets) -> HostArray:
    """A task is a run of words for a run of prefixes, so that its words stay in the cache."""
    tuning = passes.tuning
    threads, run_words, task_words = passes.threads, tuning.run_words, tuning.task_words
    offsets, n_words = itemsets.offsets(), len(bits.shifts)
    size = min(max(offsets[-1] * n_words // (8 * threads), task_words), 32 * task_words)
    step = max(size // max(min(n_words, run_words), 16), 1)
    edges = np.unique(offsets.searchsorted([*range(0, offsets[-1], step), offsets[-1]])).tolist()
    runs = [(start, min(start + run_words, n_words)) for start in range(0, n_words, run_words)]
    tasks = list(itertools.product(runs, itertools.pairwise(edges)))

    def work(taken: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> HostArray:
        counts = np.zeros(offsets[-1], COUNT)
        for run, (first, last) in taken:
            _count_itemsets(bits, run, itemsets.part(first, last), counts[offsets[first] :])
        return counts

    return add_up(run_workers(work, tasks, threads))


@kernel
def _mark_items(
    column: HostArray, items: HostArray, codes: HostArray, start: int, stop: int, words: HostArray
) -> None:
    """Set the words from ``start`` up to ``stop`` of each item to the rows that have its code.

    column : (64 * (stop - start),) unsigned, the codes of just those words' rows
    items, codes : (n_marked,) integers, the items of this column and their codes
    words : (n_items, n_words) uint64
    """
    for first in range(start, stop, TILE):
        for i in range(len(items)):
            item_words, code = words[items[i]], codes[i]
            for w in range(first, min(first + TILE, stop)):
                item_words[np.uint64(w)] = equal(column, 64 * (w - start), code)


@inlined
def _weigh(prefix_rows: HostArray, item_rows: HostArray, shifts: HostArray) -> np.uint64:
    """The weight of the rows that are in both of two runs of uint64 words."""
    total = ZERO
    if shifts[0] == shifts[-1]:  # they rise, so all are equal
        for w in range(len(prefix_rows)):
            total += popcount(prefix_rows[w] & item_rows[w])
        return total << np.uint64(shifts[0])
    for w in range(len(prefix_rows)):
        total += popcount(prefix_rows[w] & item_rows[w]) << np.uint64(shifts[w])
    return total


@kernel
def _count_itemsets(
    bits: ItemBits, run: tuple[int, int], itemsets: CandidateItemsets, counts: HostArray
) -> None:
    """Add a range of words to the (n_itemsets,) int64 support counts.

    Row d of the stack is the rows of a prefix's first d items, which the next prefix may share.
    Where its first item is sparse, the stack has only the words that are listed in ``places``.
    """
    (words, shifts), (start, stop), (prefixes, starts, stops, items) = bits, run, itemsets
    depth = prefixes.shape[1]
    stack, places = np.empty((depth + 1, TILE), np.uint64), np.empty(TILE, np.uint64)
    stack[0] = ~ZERO
    for low in range(start, stop, TILE):
        high = min(low + TILE, stop)
        n, is_sparse, previous, position = high - low, False, -1, 0
        for p in range(len(prefixes)):
            if starts[p] == stops[p]:
                continue
            shared = 0
            while previous >= 0 and shared < depth:
                if prefixes[p, shared] != prefixes[previous, shared]:
                    break
                shared += 1
            previous = p
            if depth and not shared:
                n = 0
                for w in range(low, high):
                    places[n] = w
                    n += words[prefixes[p, 0], np.uint64(w)] != 0
                is_sparse = n * SPARSE < high - low
                n = n if is_sparse else high - low
            for d in range(shared, depth):
                item = prefixes[p, d]
                if is_sparse:
                    for w in range(n):
                        stack[d + 1, w] = stack[d, w] & words[item, places[w]]
                else:
                    above, below, item_rows = stack[d], stack[d + 1], words[item, low:high]
                    for w in range(n):
                        below[w] = above[w] & item_rows[w]
            prefix_rows = stack[depth, :n]
            for i in range(starts[p], stops[p] if n else 0):
                total = ZERO
                if is_sparse:
                    for w in range(n):
                        both = prefix_rows[w] & words[items[i], places[w]]
                        total += popcount(both) << np.uint64(shifts[places[w]])
                else:
                    total = _weigh(prefix_rows, words[items[i], low:high], shifts[low:high])
                counts[position + i - starts[p]] += np.int64(total)
            position += stops[p] - starts[p]
