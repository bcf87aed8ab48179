"""The two tests within the leaves of a tree: of agreement, and of contrasts."""

from typing import NamedTuple

import numpy as np

from roughgpu.reducts.significant.contrasts import Contrasts, LeafClasses
from roughgpu.reducts.significant.tails import agreement_evidence
from roughgpu.reducts.significant.trees import Grower
from roughgpu.reducts.significant.values import ValueAxis
from roughgpu_kernels.common.measures import LeafSums
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.table import HostArray

MAX_STORED = 1 << 22
"""If the sums of all values have more entries than this, they are counted again when needed."""


class ValueSums(NamedTuple):
    """What a regression needs to know of some attributes, as doubles with a row for each value."""

    by_leaf: HostArray
    """The rows by value and leaf."""
    surplus: HostArray
    """The observed less the expected rows, by value and class."""
    variance: HostArray
    skew: HostArray
    spread: HostArray
    """The last three are those of ``Contrasts``."""


class Leaves:
    """What the leaves of one tree show of each attribute that has been measured in them."""

    classes: LeafClasses

    def __init__(self, grower: Grower, tree: Tree, scale: float) -> None:
        self._grower, self._tree, self._scale = grower, tree, scale
        self._is_due = grower.is_narrow.copy()
        self.agreeing, self.pooled = np.zeros((2, len(grower.sizes)))
        """The evidence of each attribute by the two tests, with no regard to the kept ones."""
        self.entries_per_value = tree.n_leaves + 3 * grower.counts.n_classes + 1
        fits = grower.n_places * self.entries_per_value <= MAX_STORED
        self._stored = self._empty(grower.n_places) if fits else None
        """The sums of all narrow attributes, where ``Grower.places`` puts them."""

    def measure(self, attributes: HostArray) -> None:
        for axis in self._grower.axes(self._tree, attributes[self._is_due[attributes]]):
            self._measure_batch(axis)
        if not hasattr(self, "classes"):  # no attribute is narrow, so the tree has only its roots
            table, roots = self._grower.counts, self._tree.roots
            by_value = table.leaf_counts(self._tree, roots[:1]) if roots else None
            by_class = np.c_[table.class_sizes] if by_value is None else by_value.sum(axis=0)
            self.classes = LeafClasses(by_class)

    def sums(self, axis: ValueAxis) -> ValueSums:
        """The sums of some attributes that have been measured."""
        if self._stored is not None:
            places = self._grower.places(axis)
            return ValueSums(*(stored[places] for stored in self._stored))
        batches = self._grower.axes(self._tree, axis.attributes)
        parts = [self._empty(0), *(self._summed(each, self._counted(each))[0] for each in batches)]
        return ValueSums(*map(np.concatenate, zip(*parts, strict=True)))

    def _measure_batch(self, axis: ValueAxis) -> None:
        counts = self._counted(axis)
        if not hasattr(self, "classes"):
            self.classes = LeafClasses(counts.leaf_classes)
        sums, contrasts = self._summed(axis, counts)
        terms = counts.agreement(self._scale)
        self.agreeing[axis.attributes] = agreement_evidence(terms, self._scale)
        self.pooled[axis.attributes] = contrasts.evidence(axis, self.classes)
        self._is_due[axis.attributes] = False
        if self._stored is not None:
            places = self._grower.places(axis)
            for stored, part in zip(self._stored, sums, strict=True):
                stored[places] = part

    def _counted(self, axis: ValueAxis) -> LeafSums:
        return self._grower.counts.leaf_sums(self._tree, axis.attributes.tolist())

    def _summed(self, axis: ValueAxis, counts: LeafSums) -> tuple[ValueSums, Contrasts]:
        by_leaf = counts.by_leaf
        surplus = counts.by_class - by_leaf @ self.classes.fractions
        contrasts = Contrasts.of(axis, by_leaf, surplus, self.classes)
        return ValueSums(by_leaf, surplus, *contrasts[1:]), contrasts

    def _empty(self, n_values: int) -> ValueSums:
        surplus, variance, skew = np.empty((3, n_values, self._grower.counts.n_classes))
        by_leaf = np.empty((n_values, self._tree.n_leaves))
        return ValueSums(by_leaf, surplus, variance, skew, np.empty(n_values))
