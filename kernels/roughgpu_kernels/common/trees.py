"""A small tree that sends each row to a leaf, as ``Counts.leaf_counts`` takes it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from roughgpu_kernels.table import Attributes, HostArray

NO_SPLIT = (0, 1, 0)
"""An attribute, and a range of codes that is empty."""


class Tree(NamedTuple):
    """Its roots are the keys of some attributes, and each level parts some nodes in two.

    A row starts at the node whose number is its key: its codes in ``roots``, read as digits. It
    then takes ``depth`` steps, each to its node's first child or, if its code is in the node's
    range, to the node after that. Nodes are numbered level by level, and the leaves come last.
    A tree with a split has at most 256 nodes, and its ranges lie within the attributes' codes.
    """

    roots: tuple[int, ...]
    nodes: HostArray
    """(n_inner, 4) uint32: an attribute, the least and greatest code, and the first child."""
    depth: int
    n_leaves: int

    @property
    def key(self) -> tuple[tuple[int, ...], bytes]:
        """Equal for equal trees on one table, and hashable."""
        return self.roots, self.nodes.tobytes()

    @classmethod
    def of_blocks(cls, attributes: Attributes, sizes: Sequence[int]) -> Self:
        """The tree without a split, whose leaves are the keys of some attributes."""
        n_keys = math.prod(sizes[a] for a in attributes)
        return cls(tuple(attributes), np.empty((0, 4), np.uint32), 0, n_keys)

    def grown(self, splits: HostArray) -> Self:
        """With one more level. ``splits`` is (n_leaves, 3): an attribute and a range of codes."""
        n_children = 1 + (splits[:, 1] <= splits[:, 2])
        firsts = len(self.nodes) + self.n_leaves + n_children.cumsum() - n_children
        nodes = np.vstack([self.nodes, np.column_stack([splits, firsts])]).astype(np.uint32)
        return type(self)(self.roots, nodes, self.depth + 1, int(n_children.sum()))
