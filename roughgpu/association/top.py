"""Finds the most frequent itemsets, with no support to guess.

They are the first of all itemsets in the order of ``Itemsets``: by falling count, then by length,
and then as the search meets them. So ties never make them more than were asked for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from roughgpu.association.mining import mine
from roughgpu.association.search import Level, extended, frequent_joins, singles
from roughgpu.association.sets import MiningTask
from roughgpu.backends.config import Config
from roughgpu.utils import progress
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import HostArray

FALL, GAP_GROWTH = 0.75, 1.25
"""For each new try, the count falls by the first factor, or the rows that an itemset may lack grow
by the second, whichever is the smaller step. Dense tables need the second."""


@dataclass(frozen=True)
class TopSearch:
    task: MiningTask
    """It has every item that reaches the count that the user asked for, in the source's order."""
    top: int
    max_length: int
    backend: Backend
    config: Config
    deadline: Deadline

    def run(self) -> tuple[MiningTask, list[Level]]:
        """The itemsets, and their task, whose ``min_count`` is the count of the last of them."""
        task, levels = self._all() if self.task.kind == "all" else self._closed()
        levels = [level for level in _first_of(levels, self.top) if len(level.counts)]
        lowest = min((int(level.counts.min()) for level in levels), default=task.min_count)
        return task._replace(min_count=lowest), levels

    def _task_for(self, min_count: int) -> MiningTask:
        items, min_count = self.task.items, max(min_count, self.task.min_count)
        frequent = items.at(np.flatnonzero(items.counts >= min_count))
        return self.task._replace(items=frequent.rarest_first(), min_count=min_count)

    def _all(self) -> tuple[MiningTask, list[Level]]:
        """The subsets of an itemset come before it, so only those in the lead are extended."""
        task = self._task_for(_count_of_rank(self.task.items.counts, self.top))
        levels = _first_of([singles(task.items.counts)], self.top)
        with self.deadline.stopping():
            while len(sets := levels[-1].sets) > 1 and (length := sets.shape[1]) < self.max_length:
                self.deadline.check()
                progress.report(f"Finding the most frequent itemsets of {length + 1} items")
                counts = np.concatenate([level.counts for level in levels])
                floor = max(_count_of_rank(counts, self.top) + 1, task.min_count)
                levels = [*levels, Level(np.empty((0, length + 1), sets.dtype), counts[:0])]
                for more in self._extensions(task, sets, floor):
                    longest = Level(*map(np.concatenate, zip(levels[-1], more, strict=True)))
                    levels = _first_of([*levels[:-1], longest], self.top)
                    self.deadline.check()
        return task, levels

    def _extensions(self, task: MiningTask, sets: HostArray, floor: int) -> Iterator[Level]:
        """Batch by batch, the joins that reach a count. Only the items in use get their bits."""
        is_used = np.bincount(sets.ravel()) > 0
        count = task.source.supports(self.backend, task.items.at(np.flatnonzero(is_used)))
        joins = _joins((is_used.cumsum() - 1).astype(sets.dtype).take(sets))
        for owners, places, supports in frequent_joins(count, joins, floor):
            yield Level(extended(sets, owners, sets[places, -1]), supports)

    def _closed(self) -> tuple[MiningTask, list[Level]]:
        """Search again with ever lower counts, until there are enough."""
        task = self._task_for(int(self.task.items.counts.max(initial=0)))
        best: tuple[MiningTask, list[Level]] = task, []
        while True:
            count, floor = task.source.supports(self.backend, task.items), task.min_count
            levels = mine(task, self.backend, count, self.max_length, self.config, self.deadline)
            if _size(levels) >= _size(best[1]):  # a search that was stopped may have fewer
                best = task, levels
            is_last = floor == self.task.min_count or not self.deadline.is_complete
            if is_last or _size(levels) >= self.top:
                return best
            lower = max(FALL * floor, task.n_rows - GAP_GROWTH * (task.n_rows - floor))
            task = self._task_for(min(int(lower), floor - 1))


def _first_of(levels: Sequence[Level], top: int) -> list[Level]:
    """The levels with only the ``top`` most frequent itemsets. Of equal ones, the earlier stay."""
    if _size(levels) <= top:
        return list(levels)
    counts = np.concatenate([level.counts for level in levels])
    is_kept = counts > (lowest := _count_of_rank(counts, top))
    is_kept[np.flatnonzero(counts == lowest)[: top - np.count_nonzero(is_kept)]] = True
    masks = np.split(is_kept, np.cumsum([len(level.counts) for level in levels[:-1]], dtype=int))
    return [level if m.all() else level.at(m) for level, m in zip(levels, masks, strict=True)]


def _count_of_rank(counts: HostArray, rank: int) -> int:
    """The count that is so many from the top, counting from 1, or 0 if there are fewer."""
    return int(np.partition(counts, -rank)[-rank]) if len(counts) >= rank else 0


def _joins(sets: HostArray) -> CandidateItemsets:
    """Each of some itemsets in order, with the last item of each later one that starts alike."""
    families = np.append(0, (sets[1:, :-1] != sets[:-1, :-1]).any(axis=1).cumsum())
    stops = np.bincount(families).cumsum()[families]
    return CandidateItemsets(sets, np.arange(1, len(sets) + 1), stops, sets[:, -1].copy())


def _size(levels: Sequence[Level]) -> int:
    return sum(len(level.counts) for level in levels)
