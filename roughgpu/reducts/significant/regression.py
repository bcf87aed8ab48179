"""Takes from an attribute's contrasts what the kept attributes explain of them, within leaves."""

import numpy as np

from roughgpu.reducts.significant.contrasts import Contrasts
from roughgpu.reducts.significant.leaves import Leaves
from roughgpu.reducts.significant.trees import BATCH_COUNTERS, Grower
from roughgpu.reducts.significant.values import ValueAxis
from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.table import HostArray

MAX_REGRESSORS = 1024
"""The regression is on the values of the first kept attributes, up to this many."""
MIN_UNEXPLAINED = 0.02
"""The least fraction of a contrast's variance that the regression is taken to leave."""


class CrossTables:
    """The rows by the values of two attributes. Each pair is counted once in a search."""

    def __init__(self, grower: Grower) -> None:
        self.grower = grower
        self._listed, self._starts = np.empty(0, int), np.full(len(grower.sizes), -1)
        """The attributes that have been asked for, and where the values of each start."""
        self._tables: dict[int, tuple[int, HostArray]] = {}
        """By attribute: how many listed ones it has been crossed with, and its values by theirs."""

    def of(self, axis: ValueAxis, others: ValueAxis) -> HostArray:
        """The rows by a value on one axis, and by one on the other."""
        if len(new := axis.attributes[self._starts[axis.attributes] < 0]):
            self._listed = np.append(self._listed, new)
            sizes = self.grower.sizes[self._listed]
            self._starts[self._listed] = sizes.cumsum() - sizes
        tables = np.concatenate([self._with_listed(b) for b in others.attributes.tolist()])
        return tables[:, self._starts[axis.attributes][axis.owners] + axis.codes].T

    def _with_listed(self, attribute: int) -> HostArray:
        counts, sizes = self.grower.counts, self.grower.sizes
        n_done, table = self._tables.get(attribute) or (0, np.empty((sizes[attribute], 0)))
        if n_done < len(self._listed):
            tree, due = Tree.of_blocks([attribute], counts.sizes), self._listed[n_done:]
            parts = [
                counts.leaf_counts(tree, due[batch].tolist(), by_class=False)[:, 0].T
                for batch in batches(sizes[due] * sizes[attribute], BATCH_COUNTERS)
            ]
            self._tables[attribute] = len(self._listed), (table := np.hstack([table, *parts]))
        return table


class Regression:
    """Least squares on the leaves and on the values of some attributes, once measured there."""

    def __init__(self, crossed: CrossTables, leaves: Leaves, attributes: HostArray) -> None:
        self._crossed, self._leaves, grower = crossed, leaves, crossed.grower
        sizes = grower.sizes[attributes]
        is_used = grower.is_narrow[attributes] & (sizes <= MAX_REGRESSORS)
        self._axis = grower.axis(
            attributes[is_used & ((sizes * is_used).cumsum() <= MAX_REGRESSORS)]
        )
        by_leaf, self._surplus, *_ = leaves.sums(self._axis)
        self._means = by_leaf * leaves.classes.per_row
        # The values of an attribute add up to 1, so the matrix needs a ridge: one row's worth.
        self._inverse = np.linalg.inv(self._covariance(self._axis, by_leaf) + np.eye(len(by_leaf)))

    def adjusted(self, axis: ValueAxis) -> Contrasts:
        """What is left of the contrasts of some other attributes."""
        by_leaf, surplus, variance, skew, spread = self._leaves.sums(axis)
        covariance = axis.contrasts(self._covariance(axis, by_leaf))
        slopes = covariance @ self._inverse
        explained = np.einsum("vr,vr->v", slopes, covariance) / np.maximum(spread, 1e-9)
        left = np.clip(1 - explained, MIN_UNEXPLAINED, 1)[:, None]
        residual = axis.contrasts(surplus) - slopes @ self._surplus
        return Contrasts(residual, variance * left, skew * left, spread)

    def impurity(self) -> float:
        """The Gini impurity that it leaves of the classes, allowing for its degrees of freedom."""
        classes = self._leaves.classes
        explained = (self._surplus * (self._inverse @ self._surplus)).sum()
        n_fitted = np.count_nonzero(classes.rows) + len(self._inverse) - self._inverse.trace()
        return float((classes.impurity - explained) / max(classes.rows.sum() - n_fitted, 1))

    def _covariance(self, axis: ValueAxis, by_leaf: HostArray) -> HostArray:
        """The sums of products within the leaves, by value on an axis and by regressor."""
        between = by_leaf @ self._means.T
        return self._crossed.of(axis, self._axis) - between if between.size else between
