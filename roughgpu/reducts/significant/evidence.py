"""The evidence that an attribute says something about the class, given the kept attributes.

It is the largest from three tests: of agreement within the blocks of the kept attributes, of
agreement within the leaves of a tree on them, and of contrasts within those leaves. A small tree
leaves some of what the kept attributes say unsaid, and any attribute like them would repeat that.
So both tests in leaves discount what the kept attributes would show there.
"""

from functools import cached_property

import numpy as np

from roughgpu.reducts.significant.leaves import Leaves
from roughgpu.reducts.significant.regression import CrossTables, Regression
from roughgpu.reducts.significant.tails import agreement_evidence
from roughgpu.reducts.significant.trees import Grower
from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import Counts, Partition
from roughgpu_kernels.table import Attributes, HostArray

N_REMEMBERED = 3
"""An attribute that comes or goes often leaves the tree as it was, so the last ones are kept."""
MAX_ADJUSTED = 1 << 22
"""Candidates are regressed in batches whose sums have about this many entries."""
NARROWED_ROWS = 1 << 16
"""On fewer rows, a collapsed copy saves less than it takes to make."""


class Tester:
    """What the tests on one table share."""

    def __init__(self, counts: Counts, is_ordered: HostArray) -> None:
        self.counts, self.grower = counts, Grower(counts, is_ordered)
        self.sizes, self.n_rows = self.grower.sizes, sum(counts.class_sizes)
        self.crossed = CrossTables(self.grower)
        self._scale = agreement.fixed_point_scale(self.n_rows)
        self._leaves: dict[tuple[tuple[int, ...], bytes], Leaves] = {}
        self._partition: Partition = counts.partition([])

    def narrow(self, attributes: Attributes, n_groups: int) -> None:
        """From now on only these attributes are asked about, so count on their groups if fewer."""
        if len(attributes) > 1 and self.counts.n_rows >= max(2 * n_groups, NARROWED_ROWS):
            self.counts = self.grower.counts = self.counts.collapse(attributes)
            self._partition = self.counts.partition([])

    def in_blocks(self, tests: HostArray) -> HostArray:
        """The evidence of agreement, for tests as ``Counts.agreement`` takes them."""
        return agreement_evidence(self.counts.agreement(tests, self._scale), self._scale)

    def given(self, kept: Attributes, candidates: HostArray) -> HostArray:
        """The evidence of agreement for each candidate, within the kept attributes' blocks."""
        earlier = self._partition.attributes
        if tuple(kept[: len(earlier)]) == earlier:
            for a in kept[len(earlier) :]:
                self._partition = self._partition.refine(a)
        else:
            self._partition = self.counts.partition(kept)
        return agreement_evidence(self._partition.agreement(candidates, self._scale), self._scale)

    def leaves(self, tree: Tree) -> Leaves:
        leaves = self._leaves.pop(tree.key, None) or Leaves(self.grower, tree, self._scale)
        self._leaves = dict([*self._leaves.items(), (tree.key, leaves)][-N_REMEMBERED:])
        return leaves


class InLeaves:
    """Tests some candidates in a tree on the kept attributes, rooted in the blocks of partners."""

    def __init__(
        self, tester: Tester, kept: Attributes, candidates: HostArray, partners: Attributes = ()
    ) -> None:
        self._tester, self._kept, self._candidates = tester, np.array(kept, int), candidates
        self._leaves = tester.leaves(tester.grower.tree(kept, partners))
        self._leaves.measure(np.concatenate([self._kept, candidates]))
        self.entropy = self._leaves.classes.entropy

    def evidence(self, thresholds: HostArray) -> HostArray:
        """The better of the two tests. Only what passes its threshold is worth a regression."""
        leaves, candidates, grower = self._leaves, self._candidates, self._tester.grower
        pooled = leaves.pooled[candidates]
        passing = np.flatnonzero((pooled > thresholds) & bool(len(self._kept)))
        width = leaves.entries_per_value + int(grower.sizes[self._kept].sum())
        for batch in agreement.batches(grower.sizes[candidates[passing]] * width, MAX_ADJUSTED):
            axis = grower.axis(candidates[passing[batch]])
            adjusted = self.regression.adjusted(axis).evidence(axis, leaves.classes)
            pooled[passing[batch]] = np.minimum(pooled[passing[batch]], adjusted)
        left_by_kept = leaves.agreeing[self._kept].max(initial=0)
        return np.maximum(pooled, leaves.agreeing[candidates] - left_by_kept)

    @cached_property
    def regression(self) -> Regression:
        return Regression(self._tester.crossed, self._leaves, self._kept)
