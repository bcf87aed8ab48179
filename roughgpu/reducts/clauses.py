"""A family of clauses, kept minimal: a superset of another clause says nothing new."""

from collections.abc import Callable, Iterator

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import hitting_sets, narrow_sets
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import HostArray

NARROW_SETS_A_TASK, WIDE_SETS_A_TASK = 1 << 13, 1 << 11


class Clauses:
    """``check`` is called between short tasks, and may raise to leave the family as it was."""

    def __init__(
        self, n_attributes: int, threads: int = 1, check: Callable[[], None] = lambda: None
    ) -> None:
        self.n_attributes, self._threads, self._check = n_attributes, threads, check
        self.is_narrow = n_attributes <= 64
        self.sets = bitsets.empty(n_attributes)
        """(n_clauses, n_words) uint64, the smallest first."""
        self._incidence: HostArray | None = None

    def __len__(self) -> int:
        return len(self.sets)

    def add(self, sets: HostArray) -> None:
        new = bitsets.distinct(sets[~self.supersets(sets, self.sets)])
        if len(new):
            new = new[~self.supersets(new, new, strictly=True)]
            old = self.sets[~self.supersets(self.sets, new)]
            self.sets, self._incidence = bitsets.distinct(np.concatenate([old, new])), None

    @property
    def incidence(self) -> HostArray:
        if self._incidence is None:
            self._incidence = np.zeros((self.n_attributes, len(self) // 64 + 1), bitsets.WORD)
            hitting_sets.transpose(self.sets, self._incidence)
        return self._incidence

    def screen(self, sets: HostArray) -> tuple[HostArray, HostArray]:
        """Whether each set hits every clause and, if so, its attributes that no clause needs."""
        hit_all, spare = np.empty(len(sets), bool), np.zeros_like(sets)
        hitting_sets.screen(sets, self.incidence, len(self), hit_all, spare)
        return hit_all, spare

    def supersets(self, sets: HostArray, parts: HostArray, strictly: bool = False) -> HostArray:
        """Which sets hold the whole of one of some parts, which come smallest first."""
        marks = np.zeros(len(sets), bool)
        if not (len(sets) and len(parts)):
            return marks
        reach = bitsets.sizes(parts).searchsorted(bitsets.sizes(sets) + (not strictly))
        levels = () if self.is_narrow else tuple(_levels(parts))

        def mark(run: tuple[int, int]) -> None:
            self._check()
            if self.is_narrow:
                taken, n_bytes = slice(*run), -(-self.n_attributes // 8)
                narrow = sets[taken].ravel(), reach[taken], parts.ravel(), n_bytes
                marks[taken] = narrow_sets.superset_marks(*narrow)
            else:
                hitting_sets.mark_supersets(sets, run, reach, levels, marks)

        length = NARROW_SETS_A_TASK if self.is_narrow else WIDE_SETS_A_TASK
        parallel_map(mark, chunks(len(sets), length), self._threads)
        return marks


def _levels(sets: HostArray) -> Iterator[HostArray]:
    """The sets, what their groups have in common, and so on, as ``mark_supersets`` takes them."""
    for _ in range(3):
        level = np.full((sets.shape[1], len(sets) + hitting_sets.GROUP), ~np.uint64(0))
        level[:, : len(sets)] = sets.T
        yield level
        sets = np.bitwise_and.reduceat(sets, np.arange(0, len(sets), hitting_sets.GROUP))
