"""Plans the primitives on items: marking their rows, and counting those of itemsets."""

import itertools
from collections.abc import Iterable

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.item_bits import CandidateItemsets, ItemBits, Layout
from roughgpu_kernels.cpu import itemsets
from roughgpu_kernels.cpu.passes import add_up
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, EncodedTable, HostArray


def item_bits(
    table: EncodedTable, lines: HostArray, codes: HostArray, threads: int, run_words: int
) -> ItemBits:
    rows, shifts = Layout.of(table.n_rows, table.weights)
    words = np.empty((len(lines), len(shifts)), bitsets.WORD)
    order = np.argsort(lines, kind="stable")
    distinct, firsts = np.unique(lines[order], return_index=True)
    groups = list(zip(distinct.tolist(), np.split(order, firsts)[1:], strict=True))

    def mark(run: tuple[int, int]) -> None:
        bits = slice(64 * run[0], 64 * run[1])
        own = None if rows is None else rows[bits]
        if own is None and bits.stop > table.n_rows:  # the kernel reads whole words
            own = np.arange(bits.start, bits.stop).astype(ROW)
            own[table.n_rows - bits.start :] = NO_ROW
        for line, items in groups:
            cells = table.column(line)
            cells = cells[bits] if own is None else cells.take(own)
            cells.flags.writeable = False  # so that one compiled kernel serves both cases
            itemsets.mark_items(cells, items, codes[items], *run, words)
        if own is not None:
            words[:, slice(*run)] &= bitsets.packed(own[None] != NO_ROW)

    parallel_map(mark, chunks(len(shifts), 4 * run_words), threads)
    return ItemBits(words, shifts)


def supports(
    bits: ItemBits, threads: int, run_words: int, task_words: int, branches: CandidateItemsets
) -> HostArray:
    """A task is a run of words for a run of prefixes, so that its words stay in the cache."""
    offsets, n_words = branches.offsets(), len(bits.shifts)
    size = min(max(offsets[-1] * n_words // (8 * threads), task_words), 32 * task_words)
    step = max(size // max(min(n_words, run_words), 16), 1)
    edges = np.unique(offsets.searchsorted([*range(0, offsets[-1], step), offsets[-1]])).tolist()
    runs = [(start, min(start + run_words, n_words)) for start in range(0, n_words, run_words)]
    tasks = list(itertools.product(runs, itertools.pairwise(edges)))

    def work(taken: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> HostArray:
        counts = np.zeros(offsets[-1], COUNT)
        for run, (first, last) in taken:
            own = branches.part(first, last)
            itemsets.count_branches(*bits, *run, *own, counts[offsets[first] :])
        return counts

    return add_up(run_workers(work, tasks, threads))
