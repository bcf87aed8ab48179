"""Sets of items as matrices of numbers, and the task that says what the numbers stand for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from roughgpu.association.items import Items, Transactions
from roughgpu_kernels.table import HostArray


class Sets:
    """Sets of items, as matrices of item numbers that each hold sets of one length."""

    def __init__(
        self, matrices: Sequence[HostArray], labels: Sequence[Any], ranks: HostArray
    ) -> None:
        """``ranks`` gives the order in which items are written."""
        self.blocks, self._ranks = matrices, ranks  # pickles know the matrices by this name
        self._labels = np.fromiter(labels, object)[np.argsort(ranks)]
        self._edges = np.cumsum([0, *map(len, matrices)])

    def lengths(self, positions: HostArray) -> HostArray:
        by_matrix = np.array([matrix.shape[1] for matrix in self.blocks], int)
        return by_matrix[self._matrix_numbers(positions)]

    def at(self, positions: HostArray, make: Callable[[tuple[Any, ...]], Any]) -> HostArray:
        """An object for each of some sets, made from the tuple of its items."""
        made = np.empty(len(positions), object)
        for matrix, places, rows in self.by_matrix(positions):
            items = self._labels[np.sort(self._ranks[self.blocks[matrix][rows]], axis=1)]
            tuples = zip(*items.T.tolist(), strict=True)
            made[places] = np.fromiter(map(make, tuples), object, len(places))
        return made

    def have(self, label: Any, positions: HostArray) -> HostArray:
        """Whether each of some sets has an item, which may also be given as its text."""
        matches = [label in (known, str(known)) for known in self._labels]
        is_item = np.array(matches, bool)[self._ranks]
        has = np.zeros(len(positions), bool)
        for matrix, places, rows in self.by_matrix(positions):
            has[places] = is_item[self.blocks[matrix][rows]].any(axis=1)
        return has

    def by_matrix(self, positions: HostArray) -> Iterator[tuple[int, HostArray, HostArray]]:
        """Each matrix's number, the places in ``positions`` of its sets, and their rows in it."""
        matrices = self._matrix_numbers(positions)
        order = np.argsort(matrices, kind="stable")
        numbers, firsts = np.unique(matrices[order], return_index=True)
        for matrix, places in zip(numbers.tolist(), np.split(order, firsts)[1:], strict=True):
            yield matrix, places, positions[places] - self._edges[matrix]

    def _matrix_numbers(self, positions: HostArray) -> HostArray:
        return self._edges.searchsorted(positions, "right") - 1


class MiningTask(NamedTuple):
    """What a search for itemsets was asked, and the frequent items that it numbers."""

    source: Transactions
    items: Items
    kind: str
    min_count: int

    @property
    def n_rows(self) -> int:
        return self.source.table.total_weight

    def sets(self, matrices: Sequence[HostArray]) -> Sets:
        ranks = np.argsort(np.lexsort([self.items.codes, self.items.columns]))
        return Sets(matrices, self.source.labels(self.items), ranks)
