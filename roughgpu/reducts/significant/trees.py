"""Grows the small trees whose leaves stand in for blocks, once those are too small to test in."""

from collections.abc import Iterable, Iterator

import numpy as np

from roughgpu.reducts.significant.values import ValueAxis
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.common.trees import NO_SPLIT, Tree
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import Attributes, HostArray

MAX_LEAVES = 64
MIN_LEAF_ROWS = 20
MAX_SPLITTING = 10
"""A tree splits on only the first kept attributes. Later ones would seldom win a split."""
MAX_COUNTERS = 1 << 16
"""An attribute with more values times classes is too wide to be counted in every leaf."""
BATCH_COUNTERS = 1 << 20


class Grower:
    """Grows trees on one table. Their upper levels are often alike, and are measured once."""

    def __init__(self, counts: Counts, is_ordered: HostArray) -> None:
        self.counts, self._is_ordered = counts, is_ordered
        self.sizes = np.array(counts.sizes, int)
        self.is_narrow = self.sizes * counts.n_classes <= MAX_COUNTERS
        ends = (self.sizes * self.is_narrow).cumsum()
        self._starts, self.n_places = ends - self.sizes, int(ends.max(initial=0))
        self._splits: dict[tuple[tuple[int, ...], bytes], dict[int, HostArray]] = {}

    def tree(self, attributes: Iterable[int], roots: Attributes = ()) -> Tree:
        """From the blocks of ``roots``, split every mixed leaf that can be, level by level.

        A leaf is split at the side that lowers the Gini impurity most, the first of equals, even
        if that is by nothing: the next split may then find an XOR.
        """
        tree = Tree.of_blocks(roots, self.counts.sizes)
        usable = sorted([a for a in attributes if self.is_narrow[a]][:MAX_SPLITTING])
        for _ in range((MAX_LEAVES // tree.n_leaves).bit_length() - 1 if usable else 0):
            known = self._splits.setdefault(tree.key, {})
            for axis in self.axes(tree, [a for a in usable if a not in known]):
                counts = self.counts.leaf_counts(tree, axis.attributes.tolist())
                known.update(zip(axis.attributes.tolist(), _best_splits(axis, counts), strict=True))
            options = np.array([known[a] for a in usable])
            purity, *split = options[options[:, 0].argmax(axis=0), :, np.arange(tree.n_leaves)].T
            if not purity.any():
                break
            tree = tree.grown(np.where(purity[:, None] > 0, np.transpose(split), NO_SPLIT))
        return tree

    def axis(self, attributes: Attributes | HostArray) -> ValueAxis:
        return ValueAxis(np.array(attributes, int), self.sizes, self._is_ordered)

    def places(self, axis: ValueAxis) -> HostArray:
        """Where the values of an axis lie among those of all narrow attributes."""
        return self._starts[axis.attributes][axis.owners] + axis.codes

    def axes(self, tree: Tree, attributes: Attributes | HostArray) -> Iterator[ValueAxis]:
        """Some narrow attributes, in batches whose ``leaf_counts`` have a bounded size."""
        max_values = BATCH_COUNTERS // (self.counts.n_classes * tree.n_leaves)
        for batch in batches(self.sizes[attributes], max_values):
            yield self.axis(attributes[batch])


def _best_splits(axis: ValueAxis, counts: HostArray) -> HostArray:
    """The (n_attributes, 4, n_leaves) purity of the best split, its attribute, and its range.

    The purity is Σ (rows of a class)² / rows over both children, or 0 if no split is allowed.
    """
    by_class, inside = counts[: axis.sizes[0]].sum(axis=0), axis.sides(counts)
    n, n_inside = by_class.sum(axis=0), np.einsum("vkl->vl", inside)
    squares = np.einsum("vkl,vkl->vl", inside, inside)
    shared = np.einsum("vkl,kl->vl", inside, by_class)
    other_squares = (by_class**2).sum(axis=0) - 2 * shared + squares
    purity = squares / np.maximum(n_inside, 1) + other_squares / np.maximum(n - n_inside, 1)
    purity *= (np.minimum(n_inside, n - n_inside) >= MIN_LEAF_ROWS) & (by_class.max(axis=0) < n)

    splits = np.empty((len(axis.sizes), 4, len(n)))
    splits[:, 0] = best = np.maximum.reduceat(purity, axis.starts)
    codes = np.where(purity == best[axis.owners], axis.codes[:, None], MAX_COUNTERS)
    splits[:, 1], splits[:, 3] = axis.attributes[:, None], np.minimum.reduceat(codes, axis.starts)
    splits[:, 2] = splits[:, 3] * ~axis.has_trend[:, None]
    return splits
