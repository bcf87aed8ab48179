"""A family of clauses, kept minimal: a superset of another clause says nothing new."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import hitting_sets
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import HostArray

SETS_A_TASK = 1 << 11


class Clauses:
    def __init__(self, n_attributes: int, threads: int = 1) -> None:
        self.n_attributes, self._threads = n_attributes, threads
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
        if len(sets) and len(parts):
            reach = bitsets.sizes(parts).searchsorted(bitsets.sizes(sets) + (not strictly))
            mark = partial(hitting_sets.mark_supersets, sets)
            levels, runs = tuple(_levels(parts)), chunks(len(sets), SETS_A_TASK)
            parallel_map(lambda run: mark(run, reach, levels, marks), runs, self._threads)
        return marks


def _levels(sets: HostArray) -> Iterator[HostArray]:
    """The sets, what their groups have in common, and so on, as ``mark_supersets`` takes them."""
    for _ in range(3):
        level = np.full((sets.shape[1], len(sets) + hitting_sets.GROUP), ~np.uint64(0))
        level[:, : len(sets)] = sets.T
        yield level
        sets = np.bitwise_and.reduceat(sets, np.arange(0, len(sets), hitting_sets.GROUP))
