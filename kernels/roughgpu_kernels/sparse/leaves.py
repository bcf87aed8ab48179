"""Takes the rows of a sparse table down a tree, and keeps what the counts in its leaves share."""

from functools import cached_property

import numpy as np

from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.sparse.blocks import Keys
from roughgpu_kernels.sparse.codes import SparseCodes
from roughgpu_kernels.sparse.splits import MixedBlocks
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray


class RowLeaves:
    """The leaf of each row. ``classes`` and ``weights`` are (n_rows,), and the latter int64."""

    def __init__(
        self, codes: SparseCodes, tree: Tree, classes: HostArray, n_classes: int, weights: HostArray
    ) -> None:
        self._leaves, self._n_leaves = _descend(codes, tree), tree.n_leaves
        self._classes, self._n_classes, self._weights = classes, n_classes, weights

    @cached_property
    def by_leaf(self) -> Keys:
        return Keys.of(self._leaves, self._n_leaves, self._weights)

    @cached_property
    def by_both(self) -> Keys:
        """Keys whose digits are the class and the leaf."""
        keys = self._classes.astype(COUNT) * self._n_leaves + self._leaves
        return Keys.of(keys, self._n_classes * self._n_leaves, self._weights)

    @cached_property
    def mixed(self) -> MixedBlocks:
        """The leaves that hold several classes, as blocks."""
        present, members = np.flatnonzero(self._weights), np.zeros(self._n_leaves, ROW)
        members[self._leaves[present]] = present  # any present row can stand for its leaf
        firsts = np.where(self._weights > 0, members[self._leaves], ROW(NO_ROW))
        return MixedBlocks.of(firsts, self._classes, self._weights)


def _descend(codes: SparseCodes, tree: Tree) -> HostArray:
    """The leaf of each row, as (n_rows,) int64."""
    nodes = np.zeros(codes.n_rows, COUNT)
    for a in tree.roots:
        nodes = nodes * codes.sizes[a] + codes.column(a)[: codes.n_rows]
    if not tree.depth:
        return nodes
    splitting, places = np.unique(tree.nodes[:, 0], return_inverse=True)
    columns, rows = codes.selected(splitting.tolist()).dense(), np.arange(codes.n_rows)
    for _ in range(tree.depth):
        _, low, high, child = tree.nodes.T.take(nodes, axis=1)
        cells = columns[places.take(nodes), rows]
        nodes[:] = child + ((low <= cells) & (cells <= high))
    return nodes - len(tree.nodes)
