"""Runs the compiled search for itemsets: on threads, in short steps, and within the limits.

It gives what ``search`` and ``closed`` give. Those ask a backend about many itemsets at once, which
suits a GPU and tall tables. This keeps the rows of each itemset, which suits long searches.
"""

import itertools
import threading
from collections.abc import Iterable

import numpy as np

from roughgpu.association import search
from roughgpu.association.items import ItemRows
from roughgpu.association.search import Level
from roughgpu.association.sets import MiningTask
from roughgpu.utils import progress
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common.item_bits import ItemBits
from roughgpu_kernels.host import itemset_search as kernels
from roughgpu_kernels.host import itemset_stack as s
from roughgpu_kernels.host.itemset_lists import list_items
from roughgpu_kernels.runtime.lines import LINE_WORDS, empty_lines
from roughgpu_kernels.runtime.threads import run_workers
from roughgpu_kernels.table import COUNT, ROW, HostArray

KINDS = {"all": s.ALL, "closed": s.CLOSED, "maximal": s.MAXIMAL}
STEP_WORDS, STEP_RECORDS = 1 << 28, 1 << 16
"""A step ends after about so many words are intersected, or so many itemsets are found."""
SPARE_ROOM = 1 << 16
"""The words and entries that a stack has at first beyond its first frame. They grow as needed."""
TASKS_A_THREAD = 32


def itemsets(
    rows: ItemBits | ItemRows, task: MiningTask, max_length: int, threads: int, deadline: Deadline
) -> list[Level]:
    """The itemsets by length and in order, or those that were found by the deadline."""
    miner = _Miner(rows, task, max_length, deadline)
    with deadline.stopping():
        run_workers(miner.work, miner.branches(threads), threads)
    miner.is_stopped = True  # Ctrl-C may have come while this thread waited for the others
    logs = [log for _, log in sorted(miner.logs, key=lambda step: step[0])]
    levels = _replayed([miner.root_log(), *logs], search.singles(task.items.counts).sets.dtype)
    if task.kind != "all":
        for level in levels:
            level.sets.sort(axis=1)
    return [level.in_order() for level in levels] if task.kind == "maximal" else levels


class _Miner:
    """The state that the threads of one search share."""

    def __init__(
        self, rows: ItemBits | ItemRows, task: MiningTask, max_length: int, deadline: Deadline
    ) -> None:
        self._rows, self._task, self._deadline = rows, task, deadline
        self._sparse = _sparse_rows(rows) if isinstance(rows, ItemRows) else None
        self._question = s.Question(KINDS[task.kind], task.min_count, max_length)
        counts = task.items.counts
        everywhere = (counts == task.n_rows) & (task.kind != "all")  # which are the last items
        self._root, self._n_branches = np.flatnonzero(everywhere), int((~everywhere).sum())
        self.logs: list[tuple[int, HostArray]] = []
        """The log of each step, after the first branch of its task."""
        self._sizes = np.zeros(len(counts) + 1, COUNT)
        self._lock, self.is_stopped = threading.Lock(), False

    def root_log(self) -> HostArray:
        """The items that all rows have are a closed itemset, on which all others build."""
        log = np.zeros((length := len(self._root), 3), ROW)
        log[:, 0], log[:, 1] = np.arange(1, length + 1), self._root
        is_wanted = self._task.kind == "closed" or not self._n_branches
        log[-1:, 2] = self._task.n_rows * (is_wanted and length <= self._question.max_length)
        return log

    def branches(self, threads: int) -> list[tuple[int, int]]:
        """Ranges of first items, as tasks."""
        n = self._n_branches * (len(self._root) < self._question.max_length)
        n_tasks = min(n, TASKS_A_THREAD * threads if threads > 1 else 1)
        return [(n * i // n_tasks, n * (i + 1) // n_tasks) for i in range(n_tasks)]

    def work(self, branches: Iterable[tuple[int, int]]) -> None:
        stack = self._new_stack()
        log = np.empty((STEP_RECORDS + len(stack.path), 3), ROW)
        try:
            for first, stop in branches:
                stack.frames[0, s.NEXT], stack.frames[0, s.STOP], depth = first, stop, 0
                while depth >= 0 and not self.is_stopped:
                    self._deadline.check(is_empty_handed=not self._sizes.any())
                    depth, n_records, needs_room = kernels.advance(
                        stack, depth, self._sparse, self._question, STEP_WORDS, log
                    )
                    self._keep(first, log[:n_records].copy())
                    stack = _doubled(stack) if needs_room else stack
        except BaseException:
            self.is_stopped = True  # another thread's task may be long
            raise

    def _keep(self, first: int, log: HostArray) -> None:
        if not len(log):
            return
        self.logs.append((first, log))
        sizes = np.zeros_like(self._sizes)
        kernels.count_lengths(log, sizes)
        with self._lock:
            sizes = self._sizes = self._sizes + sizes
        lengths, n_itemsets = np.flatnonzero(sizes), int(sizes.sum())
        if self._task.kind == "all":
            search.check_count(max(n_itemsets, 2 ** int(lengths[-1]) - 1))  # as its subsets are too
        else:
            search.check_closed(n_itemsets, int(lengths @ sizes[lengths]))
        progress.report(f"Finding itemsets, {n_itemsets:,} so far")

    def _new_stack(self) -> s.Stack:
        rows, counts, n = self._rows, self._task.items.counts, self._n_branches
        entries = np.empty((2 * len(counts) + SPARE_ROOM, 4), COUNT)
        entries[:n, s.ITEM], entries[:n, s.SUPPORT] = np.arange(n), counts[:n]
        if isinstance(rows, ItemRows):
            width, top, pool = 0, 1, np.empty(1 + SPARE_ROOM, np.uint64)
            entries[:n, s.PLACE], entries[:n, s.N_ROWS] = rows.edges[:n], np.diff(rows.edges)[:n]
        else:
            width = (len(rows.shifts) + s.BLOCK - 1) // s.BLOCK * s.BLOCK
            top = (n + 1) * width
            pool = empty_lines((4 * top + SPARE_ROOM) // LINE_WORDS + 1)
            runs, n_words = pool[:top].reshape(n + 1, width), len(rows.shifts)
            runs[0, :n_words], runs[1:, :n_words] = rows.shifts, rows.words[:n]
            runs[:, n_words:], entries[:n, s.PLACE] = 0, width * np.arange(1, n + 1)
        frames = np.zeros((len(counts) + 2, 9), COUNT)
        fields = [s.END, s.LENGTH, s.TOTAL, s.WIDTH, s.TOP]
        frames[0, fields] = n, len(self._root), self._task.n_rows, width, top
        path, positions = np.zeros((2, len(counts)), COUNT)
        path[: len(self._root)], positions[self._root] = self._root, np.arange(len(self._root))
        return s.Stack(frames, entries, pool, path, positions, np.zeros((3, len(path) + 1), COUNT))


def _doubled(stack: s.Stack) -> s.Stack:
    entries = np.empty((2 * len(stack.entries), 4), COUNT)
    pool = empty_lines(2 * len(stack.pool) // LINE_WORDS + 1)
    n_entries, n_words = stack.frames[:, [s.END, s.TOP]].max(axis=0)
    entries[:n_entries], pool[:n_words] = stack.entries[:n_entries], stack.pool[:n_words]
    return stack._replace(entries=entries, pool=pool)


def _sparse_rows(rows: ItemRows) -> s.SparseRows:
    starts = np.bincount(rows.holders, minlength=len(rows.weights) + 1).cumsum()
    items = np.empty_like(rows.holders)
    list_items(rows.holders, rows.edges, starts, items)
    return s.SparseRows(starts, items, rows.holders, rows.weights)


def _replayed(logs: list[HostArray], item_type: np.dtype[np.unsignedinteger]) -> list[Level]:
    sizes = np.zeros(1 + max(int(log[:, 0].max(initial=0)) for log in logs), COUNT)
    for log in logs:
        kernels.count_lengths(log, sizes)
    edges = np.zeros((len(sizes) + 1, 2), COUNT)
    edges[1:, 0], edges[1:, 1] = (sizes * np.arange(len(sizes))).cumsum(), sizes.cumsum()
    items, counts = np.empty(edges[-1, 0], item_type), np.empty(edges[-1, 1], ROW)
    cursors, path = edges.copy(), np.empty(len(sizes), item_type)
    for log in logs:
        kernels.replay(log, cursors, path, items, counts)
    return [
        Level(items[start:stop].reshape(-1, length), counts[first:last])
        for length, ((start, first), (stop, last)) in enumerate(itertools.pairwise(edges.tolist()))
        if last > first
    ]
