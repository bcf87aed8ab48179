"""Counts that are sums over rows. A grown table has the earlier ones plus those of its new rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np

from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.labels import FindTwin
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import Counts, Partition
from roughgpu_kernels.table import COUNT, WEIGHT, Attributes, HostArray

MIN_VALUES = 4
"""Attributes with fewer values on average are tested by bit sets, far sooner than by counters."""
ROWS_A_COUNTER = 64
"""A test of agreement is worked out from counters only if each has about this many rows."""
MAX_COUNTERS = 1 << 20
"""The most counters that a batch of such tests may have."""

Stored: TypeAlias = dict[tuple[Hashable, int], HostArray]
"""For a question and an attribute, the counts of its values."""
Count: TypeAlias = Callable[[Counts, list[int]], Sequence[HostArray]]
"""Asks one question about each of some attributes."""


class Sums:
    """Answers from the counts of the earlier rows where it can, and stores those of all rows."""

    def __init__(self, max_bytes: int, earlier: Stored, new_rows: Callable[[], Counts]) -> None:
        self.stored: Stored = {}
        self.free_bytes, self._earlier, self._new_rows = max_bytes, earlier, new_rows

    def of(
        self, counts: Counts, question: Hashable, count: Count, attributes: Attributes
    ) -> list[HostArray]:
        """The answer for each attribute, on the whole table."""
        answers: dict[int, HostArray] = {}
        if known := [a for a in attributes if (question, a) in self._earlier]:
            for a, added in zip(known, count(self._new_rows(), known), strict=True):
                answers[a] = added + self._earlier[question, a]
        if unknown := [a for a in attributes if a not in answers]:
            answers.update(zip(unknown, count(counts, unknown), strict=True))
        for a, answer in answers.items():
            n_bytes = answer.size * WEIGHT().nbytes
            if (question, a) not in self.stored and n_bytes <= self.free_bytes:
                self.stored[question, a] = answer.astype(WEIGHT)
                self.free_bytes -= n_bytes
        return [answers[a] for a in attributes]


class SummedCounts(Counts):
    """A table's counts, of which those that are sums over rows go through ``Sums``."""

    def __init__(self, counts: Counts, sums: Sums) -> None:
        super().__init__(counts.table)
        self._counts, self._sums = counts, sums

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        def count(counts: Counts, chosen: list[int]) -> list[HostArray]:
            return counts.class_counts(chosen)

        return self._sums.of(self._counts, "classes", count, attributes)

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        def count(counts: Counts, chosen: list[int]) -> list[HostArray]:
            ends = np.cumsum([self.sizes[a] for a in chosen])
            return np.split(counts.leaf_counts(tree, chosen, by_class), ends[:-1])

        return np.concatenate(self._sums.of(self._counts, (tree.key, by_class), count, attributes))

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        """Agreement is no sum over rows, but within few blocks it follows from counts that are."""
        sizes = np.array(self.sizes, COUNT)
        n_counters = agreement.n_keys(tests, sizes) * self.n_classes
        if (
            not len(tests)
            or sizes[tests[:, -1]].mean() < MIN_VALUES
            or n_counters.max() * ROWS_A_COUNTER > self.n_rows
            or n_counters.sum() > min(MAX_COUNTERS, self._sums.free_bytes // WEIGHT().nbytes)
        ):
            return self._counts.agreement(tests, scale)
        terms = np.empty((len(tests), 3), COUNT)
        for given, run in agreement.runs(tests):
            counts = self.leaf_counts(Tree.of_blocks(given, self.sizes), tests[run, -1].tolist())
            terms[run] = agreement.of_counts(counts, sizes[tests[run, -1]], scale)
        return terms

    def partition(self, attributes: Attributes) -> Partition:
        return replace(self._counts.partition(attributes), backend=self)

    def collapse(self, attributes: Attributes) -> Self:
        return type(self)(self._counts.collapse(attributes), self._sums)

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return self._counts.pair_counts(subsets)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        return self._counts.witnesses(attributes, n_rows, n_windows)

    def labelled(self, preserve: str) -> tuple[list[Any], FindTwin]:
        return self._counts.labelled(preserve)
