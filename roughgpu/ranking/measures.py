"""The rankers that need only each attribute's rows by value and class."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.tables.thresholds import reaches_fraction
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.entropy import n_log_n
from roughgpu_kernels.interface import LocalCounts
from roughgpu_kernels.table import COUNT, Attributes, EncodedTable, HostArray

DENSE_BINS = 1 << 22


class Contingency(NamedTuple):
    """The values of an attribute and the classes that occur together, in order, with their rows."""

    values: HostArray
    classes: HostArray
    counts: HostArray

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    @property
    def by_value(self) -> HostArray:
        return np.bincount(self.values, self.counts).astype(COUNT)

    @property
    def by_class(self) -> HostArray:
        return np.bincount(self.classes, self.counts).astype(COUNT)


def contingencies(backend: LocalCounts, attributes: Attributes) -> Iterator[Contingency]:
    """The contingency table of each of some attributes in turn."""
    dense = [a for a in attributes if backend.sizes[a] * backend.n_classes <= DENSE_BINS]
    step = DENSE_BINS // max((backend.sizes[a] * backend.n_classes for a in dense), default=1)
    matrices = (
        m for i in range(0, len(dense), step) for m in backend.class_counts(dense[i : i + step])
    )
    for a in attributes:
        if backend.sizes[a] * backend.n_classes <= DENSE_BINS:
            matrix = next(matrices)
            values, classes = np.nonzero(matrix)
            yield Contingency(values, classes, matrix[values, classes])
        else:
            yield _by_collapsing(backend, a)


def contingencies_room(table: EncodedTable) -> int:
    n_bins = max(table.sizes, default=0) * table.n_classes
    return memory_bounds.copy(table, min(n_bins, table.n_rows)) if n_bins > DENSE_BINS else 0


def _by_collapsing(backend: LocalCounts, attribute: int) -> Contingency:
    collapsed = backend.collapse([attribute])
    columns = collapsed.host_column(attribute), collapsed.host_classes(), collapsed.host_weights()
    values, classes, counts = (column.astype(COUNT) for column in columns)
    order = np.lexsort([classes, values])
    return Contingency(values[order], classes[order], counts[order])


class MeasureScore(NamedTuple):
    value: float
    exact: Fraction | int
    """What decides ties. For entropy, it comes from the sums in fixed point."""


def info_gain(table: Contingency) -> MeasureScore:
    """The entropy of the classes, less what is left within the attribute's values, in bits."""
    n, by_value, by_class = table.n_rows, table.by_value, table.by_class
    ratios = table.counts * n / (by_value[table.values] * by_class[table.classes])
    gain = math.fsum((table.counts * np.log2(ratios)).tolist()) / n
    terms = n_log_n(np.concatenate([[n], table.counts, by_value, by_class]))
    n_added = 1 + len(table.counts)
    return MeasureScore(max(gain, 0.0), int(terms[:n_added].sum()) - int(terms[n_added:].sum()))


def class_entropy(table: Contingency) -> int:
    """The entropy of the classes within the attribute's values, times the rows, in fixed point."""
    terms = n_log_n(np.concatenate([table.counts, table.by_value]))
    return int(terms[len(table.counts) :].sum() - terms[: len(table.counts)].sum())


def gain_ratio(table: Contingency) -> MeasureScore:
    """The information gain over the entropy of the attribute itself, or 0 if that is 0."""
    gain = info_gain(table)
    sizes = table.by_value[table.by_value > 0]
    entropy = math.fsum((sizes * np.log2(table.n_rows / sizes)).tolist()) / table.n_rows
    if not entropy:
        return MeasureScore(0.0, 0)
    return MeasureScore(min(gain.value / entropy, 1.0), Fraction(gain.exact, _bits(sizes)))


def gini(table: Contingency) -> MeasureScore:
    """The Gini impurity of the classes, less its mean within the attribute's values."""
    n, (sizes, groups) = table.n_rows, np.unique(table.by_value[table.values], return_inverse=True)
    squares = np.zeros(len(sizes), COUNT)
    np.add.at(squares, groups, table.counts**2)
    purity = sum(map(Fraction, squares.tolist(), sizes.tolist()))
    gain = (purity - Fraction(int((table.by_class**2).sum()), n)) / n
    return MeasureScore(float(gain), gain)


class BestRule(NamedTuple):
    """A class as antecedent, and a value as consequent."""

    leverage: Fraction
    confidence: Fraction
    class_number: int
    code: int
    rows: int
    lift: float


def best_rule(
    table: Contingency, n_items: int, min_count: int, confidence: Fraction
) -> BestRule | None:
    """The rule of most leverage, and then confidence, whose value's code is below ``n_items``."""
    n, both = table.n_rows, table.counts
    of_class, of_value = table.by_class[table.classes], table.by_value[table.values]
    is_strong = (both >= min_count) & reaches_fraction(both, of_class, confidence)
    rules = np.flatnonzero(is_strong & (table.values < n_items))
    if not len(rules):
        return None
    leverage = both * n - of_class * of_value
    rules = rules[leverage[rules] == leverage[rules].max()]
    i = max(rules.tolist(), key=lambda i: Fraction(int(both[i]), int(of_class[i])))
    return BestRule(
        Fraction(int(leverage[i]), n * n),
        Fraction(int(both[i]), int(of_class[i])),
        int(table.classes[i]),
        int(table.values[i]),
        int(both[i]),
        int(both[i]) * n / int(of_class[i] * of_value[i]),
    )


def _bits(counts: HostArray) -> int:
    """The entropy of some counts times their total, in fixed point."""
    counts = counts[counts > 0]
    return int(n_log_n(counts.sum(keepdims=True))[0] - n_log_n(counts).sum())
