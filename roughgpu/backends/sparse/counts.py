"""The counts over a sparse table, in time and memory that go with its rows and its entries.

Once the blocks of some attributes are known, they act as one attribute. So most questions go to
the ``numpy`` backend, on a narrow table whose codes are blocks.
"""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import final

import numpy as np

from roughgpu.backends.sparse.table import SparseTable
from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.measures import Disorder, LeafSums, PairCounts
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import LocalCounts, Partition, RowOverrides
from roughgpu_kernels.reference import NumpyBackend
from roughgpu_kernels.sparse import blocks, deleting
from roughgpu_kernels.sparse.codes import bounds_of
from roughgpu_kernels.sparse.leaves import RowLeaves
from roughgpu_kernels.sparse.splits import DISORDER, MixedBlocks
from roughgpu_kernels.table import COUNT, Attributes, EncodedTable, HostArray, pad


@dataclass(frozen=True, eq=False)
class SparsePartition(Partition):
    backend: "SparseCounts"

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        sums = self.backend.splits(self.attributes, np.asarray(candidates), DISORDER)
        return list(map(Disorder._make, sums.tolist()))

    def agreement(self, candidates: HostArray, scale: float) -> HostArray:
        return self.backend.splits(self.attributes, candidates, scale)


@final
class SparseCounts(LocalCounts):
    table: SparseTable

    def __init__(self, table: SparseTable, threads: int) -> None:
        super().__init__(table)
        self._threads = threads
        self._codes, self._weights = table.sparse, table.host_weights().astype(COUNT)
        self._last_blocks: dict[tuple[int, ...], MixedBlocks] = {}
        self._last_leaves: dict[Hashable, RowLeaves] = {}

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        counts = self._counts(attributes, self._by_class)
        bounds = bounds_of(self._codes.sizes[np.asarray(attributes, COUNT)])
        return [counts[start:stop] for start, stop in pairwise(bounds.tolist())]

    def first_rows(self, attributes: Attributes) -> HostArray:
        return blocks.first_rows(self._codes, attributes, self._weights)

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        return [self._narrow(self.first_rows(subset)).counts([0]) for subset in subsets]

    def partition(self, attributes: Attributes) -> Partition:
        return SparsePartition(self, tuple(attributes))

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        leaves = self._leaves(tree)
        keys = leaves.by_both if by_class else leaves.by_leaf
        return self._counts(attributes, keys).reshape(
            -1, len(keys.totals) // tree.n_leaves, tree.n_leaves
        )

    def leaf_sums(self, tree: Tree, attributes: Attributes) -> LeafSums:
        leaves, tested = self._leaves(tree), np.asarray(attributes)
        return LeafSums(
            leaves.by_both.totals.reshape(self.n_classes, tree.n_leaves),
            self._counts(attributes, leaves.by_leaf) * 1.0,
            self._counts(attributes, self._by_class),
            partial(self._measure, leaves.mixed, tested),
        )

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        sums = np.empty((len(tests), 3), COUNT)
        for given, run in agreement.runs(tests):
            sums[run] = self.partition(given).agreement(tests[run, -1], scale)
        return sums

    def splits(self, given: tuple[int, ...], tested: HostArray, scale: float) -> HostArray:
        """As ``MixedBlocks.measure``, within the blocks of some attributes."""
        if given not in self._last_blocks:
            mixed = MixedBlocks.of(self.first_rows(given), self.host_classes(), self._weights)
            self._last_blocks = {given: mixed}
        return self._measure(self._last_blocks[given], tested, scale)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        narrow = self._narrow(self.first_rows(attributes), self._equal_rows)
        pairs = narrow.witnesses([0], n_rows, n_windows).rows
        if not len(pairs):
            return Witnesses(pairs, np.empty((len(self.sizes), 0), bool))
        left, right = (self._codes.taken(side).dense()[:, : len(pairs)] for side in pairs.T)
        return Witnesses(pairs, left != right)

    def needed(
        self, order: Sequence[int], fixed: Collection[int], views: Sequence["SparseCounts"]
    ) -> dict[int, tuple[int, int]]:
        firsts = self.first_rows([*order, *fixed])
        labels = np.ravel_multi_index(
            [view.host_classes() for view in views], [view.n_classes for view in views]
        )
        return deleting.needed(self._codes, order, [*fixed], firsts, labels)

    def collapse(self, attributes: Attributes) -> "SparseCounts":
        narrow = self._narrow(self.first_rows(attributes), np.arange(self.n_rows)).collapse([0])
        table = self.table.taken(narrow.host_column(1), narrow.host_weights())
        return SparseCounts(table, self._threads)

    def view(self, rows: RowOverrides) -> "SparseCounts":
        table = rows.applied(self.table, np.asarray)
        assert isinstance(table, SparseTable)
        return SparseCounts(table, self._threads)

    @cached_property
    def _by_class(self) -> blocks.Keys:
        return blocks.Keys.of(self.host_classes(), self.n_classes, self._weights)

    @cached_property
    def _equal_rows(self) -> HostArray:
        return self.first_rows(self.all_attributes)

    def _narrow(self, *columns: HostArray) -> NumpyBackend:
        """The table with other attributes, each of whose codes is the number of a row."""
        codes = np.array([pad(column.clip(0), np.uint32) for column in columns])
        table, sizes = self.table, (self.n_rows,) * len(columns)
        rest = table.classes, table.n_classes, table.weights
        return NumpyBackend(EncodedTable(self.n_rows, codes, sizes, *rest))

    def _leaves(self, tree: Tree) -> RowLeaves:
        if tree.key not in self._last_leaves:
            rows = self.host_classes(), self.n_classes, self._weights
            self._last_leaves = {tree.key: RowLeaves(self._codes, tree, *rows)}
        return self._last_leaves[tree.key]

    def _counts(self, attributes: Attributes, keys: blocks.Keys) -> HostArray:
        return blocks.counts_by_key(self._codes, attributes, keys, self._weights)

    def _measure(self, mixed: MixedBlocks, tested: HostArray, scale: float) -> HostArray:
        return mixed.measure(self._codes, tested, self._weights, scale, self._threads)
