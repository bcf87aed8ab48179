"""The evidence that an attribute says something about the class, given the kept attributes.

It is the largest from three tests: of agreement within the blocks of the kept attributes, of
agreement within the leaves of a tree on them, and of contrasts within those leaves. A small tree
leaves some of what the kept attributes say unsaid, and any attribute like them would repeat that.
So both tests in leaves discount what the kept attributes would show there.
"""

from functools import cached_property

import numpy as np

from roughgpu.reducts.significant.contrasts import Contrasts, LeafClasses, Tallies
from roughgpu.reducts.significant.tails import agreement_evidence
from roughgpu.reducts.significant.trees import BATCH_COUNTERS, Grower
from roughgpu.reducts.significant.values import ValueAxis
from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import Attributes, HostArray

MAX_REGRESSORS = 1024
"""Contrasts are regressed on the values of the first kept attributes, up to this many."""
MIN_UNEXPLAINED = 0.02
"""The least fraction of a contrast's variance that the regression is taken to leave."""


class Tester:
    """What the tests on one table share."""

    def __init__(self, counts: Counts, is_ordered: HostArray) -> None:
        self.counts, self.grower = counts, Grower(counts, is_ordered)
        self.sizes, self.n_rows = self.grower.sizes, sum(counts.class_sizes)
        self.scale = agreement.fixed_point_scale(self.n_rows)
        self._crossed: dict[int, dict[int, HostArray]] = {}

    def in_blocks(self, tests: HostArray) -> HostArray:
        """The evidence of agreement, for tests as ``Counts.agreement`` takes them."""
        return agreement_evidence(self.counts.agreement(tests, self.scale), self.scale)

    def given(self, kept: Attributes, candidates: Attributes | HostArray) -> HostArray:
        """The evidence of agreement for each candidate, within the kept attributes' blocks."""
        tests = np.empty((len(candidates), len(kept) + 1), np.int64)
        tests[:, :-1], tests[:, -1] = kept, candidates
        return self.in_blocks(tests)

    def crossed(self, attributes: HostArray, others: HostArray) -> HostArray:
        """The rows by a value of any of some attributes and a value of any of the others."""
        rows, columns = attributes.tolist(), others.tolist()
        for b in columns:
            known = self._crossed.setdefault(b, {})
            for a in (a for a in rows if a not in known and b in self._crossed.get(a, ())):
                known[a] = self._crossed[a][b].T
            missing = np.array([a for a in rows if a not in known], int)
            for batch in agreement.batches(self.sizes[missing] * self.sizes[b], BATCH_COUNTERS):
                tree, counted = Tree.of_blocks([b], self.counts.sizes), missing[batch].tolist()
                counts = self.counts.leaf_counts(tree, counted, by_class=False)[:, 0] * 1.0
                ends = self.sizes[counted].cumsum()[:-1]
                known.update(zip(counted, np.split(counts, ends), strict=True))
        return np.hstack([np.concatenate([self._crossed[b][a] for a in rows]) for b in columns])


class Leaves:
    """The leaves of a tree on the kept attributes, which starts from the blocks of ``partners``."""

    def __init__(self, tester: Tester, kept: Attributes, partners: Attributes = ()) -> None:
        self._tester, self._grower = tester, tester.grower
        self._tree = tester.grower.tree(kept, partners)
        self._kept = np.array([a for a in kept if tester.grower.is_narrow[a]], int)
        self._batches = list(self._grower.counted(self._tree, self._kept))
        if self._batches:
            axis, counts = self._batches[0]
            by_class = counts[: axis.sizes[0]].sum(axis=0)
        elif partners:
            by_class = tester.counts.leaf_counts(self._tree, partners[:1]).sum(axis=0)
        else:
            by_class = np.array(tester.counts.class_sizes)[:, None]
        self.classes = LeafClasses(by_class)

    def evidence(self, candidates: HostArray, thresholds: HostArray) -> HostArray:
        """The better of the two tests in leaves. Below its threshold, one may be too high."""
        evidence = np.zeros(len(candidates))
        places = np.flatnonzero(self._grower.is_narrow[candidates])
        for axis, counts in self._grower.counted(self._tree, candidates[places]):
            batch, places = places[: len(axis.sizes)], places[len(axis.sizes) :]
            tallies = Tallies.of(counts, self.classes)
            contrasts = Contrasts.of(axis, tallies, self.classes)
            pooled = contrasts.evidence(axis, self.classes)
            passes = pooled > thresholds[batch]
            if passes.any() and len(self._regression[0].sizes):
                values, passing = passes[axis.owners], self._grower.axis(axis.attributes[passes])
                contrasts = Contrasts(*(field[values] for field in contrasts))
                adjusted = self._adjusted(passing, tallies.by_leaf[values], contrasts)
                pooled[passes] = np.minimum(
                    pooled[passes], adjusted.evidence(passing, self.classes)
                )
            agreeing = self._agreement(axis, counts)
            if (agreeing > np.maximum(pooled, thresholds[batch])).any():
                evidence[batch] = np.maximum(pooled, agreeing - self._left_by_kept)
            else:
                evidence[batch] = pooled
        return evidence

    def impurity(self) -> float:
        """The Gini impurity that the leaves and the regression leave, allowing for their size."""
        axis, tallies, inverse = self._regression
        explained = (tallies.surplus * (inverse @ tallies.surplus)).sum()
        n_fitted = np.count_nonzero(self.classes.rows) + len(axis.codes) - inverse.trace()
        return float((self.classes.impurity - explained) / max(self._tester.n_rows - n_fitted, 1))

    def _agreement(self, axis: ValueAxis, counts: HostArray) -> HostArray:
        scale = self._tester.scale
        return agreement_evidence(agreement.of_counts(counts, axis.sizes, scale), scale)

    @cached_property
    def _left_by_kept(self) -> float:
        """The most evidence of agreement that a kept attribute still has within the leaves."""
        return max((self._agreement(*batch).max() for batch in self._batches), default=0)

    @cached_property
    def _regression(self) -> tuple[ValueAxis, Tallies, HostArray]:
        """The regressors, their tallies, and the inverse of their covariance within the leaves."""
        sizes = self._tester.sizes[self._kept]
        is_used = sizes <= MAX_REGRESSORS
        is_used &= (sizes * is_used).cumsum() <= MAX_REGRESSORS
        axis, n_classes = self._grower.axis(self._kept[is_used]), len(self.classes.fractions.T)
        parts = [Tallies(np.empty((0, self._tree.n_leaves)), np.empty((0, n_classes)))]
        parts += [Tallies.of(counts, self.classes) for _, counts in self._batches]
        fields = map(np.concatenate, zip(*parts, strict=True))
        tallies = Tallies(*(field[is_used.repeat(sizes)] for field in fields))
        ridge = np.eye(len(axis.codes))  # one row's worth, since an attribute's values add up to 1
        if len(ridge):
            ridge += self._covariance(axis, tallies.by_leaf, axis, tallies.by_leaf)
        return axis, tallies, np.linalg.inv(ridge)

    def _adjusted(self, axis: ValueAxis, by_leaf: HostArray, contrasts: Contrasts) -> Contrasts:
        """What is left of each contrast after a regression on the values of the kept attributes."""
        regressors, tallies, inverse = self._regression
        covariance = axis.contrasts(self._covariance(axis, by_leaf, regressors, tallies.by_leaf))
        slopes = covariance @ inverse
        explained = np.einsum("vr,vr->v", slopes, covariance) / np.maximum(contrasts.spread, 1e-9)
        left = np.clip(1 - explained, MIN_UNEXPLAINED, 1)[:, None]
        surplus = contrasts.surplus - slopes @ tallies.surplus
        return Contrasts(
            surplus, contrasts.variance * left, contrasts.skew * left, contrasts.spread
        )

    def _covariance(
        self, axis: ValueAxis, by_leaf: HostArray, other: ValueAxis, other_by_leaf: HostArray
    ) -> HostArray:
        """The sums of products within the leaves, for the values of one axis by another's."""
        between = by_leaf @ (other_by_leaf * self.classes.per_row).T
        return self._tester.crossed(axis.attributes, other.attributes) - between
