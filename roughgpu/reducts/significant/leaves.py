"""The two tests within the leaves of a tree: of agreement, and of contrasts."""

import numpy as np

from roughgpu.reducts.significant.contrasts import Contrasts, LeafClasses
from roughgpu.reducts.significant.tails import agreement_evidence
from roughgpu.reducts.significant.trees import Grower
from roughgpu.reducts.significant.values import ValueAxis
from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.table import HostArray


class Leaves:
    """What the leaves of one tree show of each attribute that has been measured in them.

    Arrays by value have the values of all narrow attributes, where ``Grower.places`` puts them.
    """

    classes: LeafClasses

    def __init__(self, grower: Grower, tree: Tree, scale: float) -> None:
        self._grower, self._tree, self._scale = grower, tree, scale
        n_values, counts = grower.n_places, grower.counts
        self._is_due = grower.is_narrow.copy()
        self.agreeing, self.pooled = np.zeros((2, len(counts.sizes)))
        """The evidence of each attribute by the two tests, with no regard to the kept ones."""
        self.by_leaf = np.empty((n_values, tree.n_leaves))
        """The rows by value and leaf."""
        self.surplus = np.empty((n_values, counts.n_classes))
        """The observed less the expected rows, by value and class."""
        self._moments = np.empty((2, n_values, counts.n_classes))
        self._spread = np.empty(n_values)

    def measure(self, attributes: HostArray) -> None:
        for axis, counts in self._grower.counted(self._tree, attributes[self._is_due[attributes]]):
            if not hasattr(self, "classes"):
                self.classes = LeafClasses(counts[: axis.sizes[0]].sum(axis=0))
            by_leaf = np.einsum("vkl->vl", counts) * 1.0
            surplus = np.einsum("vkl->vk", counts) - by_leaf @ self.classes.fractions
            contrasts = Contrasts.of(axis, by_leaf, surplus, self.classes)
            sums = agreement.of_counts(counts, axis.sizes, self._scale)
            self.agreeing[axis.attributes] = agreement_evidence(sums, self._scale)
            self.pooled[axis.attributes] = contrasts.evidence(axis, self.classes)
            places = self._grower.places(axis)
            self.by_leaf[places], self.surplus[places] = by_leaf, surplus
            self._moments[0, places], self._moments[1, places] = contrasts.variance, contrasts.skew
            self._spread[places], self._is_due[axis.attributes] = contrasts.spread, False
        if not hasattr(self, "classes"):  # no attribute is narrow, so the tree has only its roots
            table, roots = self._grower.counts, self._tree.roots
            by_value = table.leaf_counts(self._tree, roots[:1]) if roots else None
            by_class = np.c_[table.class_sizes] if by_value is None else by_value.sum(axis=0)
            self.classes = LeafClasses(by_class)

    def contrasts(self, axis: ValueAxis) -> Contrasts:
        places = self._grower.places(axis)
        surplus = axis.contrasts(self.surplus[places])
        variance, skew = self._moments[:, places]
        return Contrasts(surplus, variance, skew, self._spread[places])
