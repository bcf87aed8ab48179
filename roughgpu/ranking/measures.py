"""The rankers that need only each attribute's rows by value and class."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.tables.thresholds import reach
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.entropy import n_log_n
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray

DENSE_CELLS = 1 << 22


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


def contingencies(backend: Backend) -> Iterator[Contingency]:
    """That of each attribute in turn."""
    dense = [a for a, size in enumerate(backend.sizes) if size * backend.n_classes <= DENSE_CELLS]
    step = DENSE_CELLS // max((backend.sizes[a] * backend.n_classes for a in dense), default=1)
    matrices = (
        m for i in range(0, len(dense), step) for m in backend.class_counts(dense[i : i + step])
    )
    for a, size in enumerate(backend.sizes):
        if size * backend.n_classes <= DENSE_CELLS:
            matrix = next(matrices)
            values, classes = np.nonzero(matrix)
            yield Contingency(values, classes, matrix[values, classes])
        else:
            yield _by_collapsing(backend, a)


def contingencies_room(table: EncodedTable) -> int:
    n_cells = max(table.sizes, default=0) * table.n_classes
    return memory_bounds.copy(table, min(n_cells, table.n_rows)) if n_cells > DENSE_CELLS else 0


def _by_collapsing(backend: Backend, attribute: int) -> Contingency:
    cells = backend.collapse([attribute])
    columns = cells.host_column(attribute), cells.host_classes(), cells.host_weights()
    values, classes, counts = (column.astype(COUNT) for column in columns)
    order = np.lexsort([classes, values])
    return Contingency(values[order], classes[order], counts[order])


class Score(NamedTuple):
    value: float
    exact: Fraction | int
    """What decides ties. For entropy, it comes from the sums in fixed point."""


def info_gain(cells: Contingency) -> Score:
    """The entropy of the classes, less what is left within the attribute's values, in bits."""
    n, by_value, by_class = cells.n_rows, cells.by_value, cells.by_class
    ratios = cells.counts * n / (by_value[cells.values] * by_class[cells.classes])
    gain = math.fsum((cells.counts * np.log2(ratios)).tolist()) / n
    return Score(max(gain, 0.0), _bits(by_value) + _bits(by_class) - _bits(cells.counts))


def gain_ratio(cells: Contingency) -> Score:
    """The information gain over the entropy of the attribute itself, or 0 if that is 0."""
    gain = info_gain(cells)
    sizes = cells.by_value[cells.by_value > 0]
    entropy = math.fsum((sizes * np.log2(cells.n_rows / sizes)).tolist()) / cells.n_rows
    if not entropy:
        return Score(0.0, 0)
    return Score(min(gain.value / entropy, 1.0), Fraction(gain.exact, _bits(sizes)))


def gini(cells: Contingency) -> Score:
    """The Gini impurity of the classes, less its mean within the attribute's values."""
    n, (sizes, groups) = cells.n_rows, np.unique(cells.by_value[cells.values], return_inverse=True)
    squares = np.zeros(len(sizes), COUNT)
    np.add.at(squares, groups, cells.counts**2)
    purity = sum(map(Fraction, squares.tolist(), sizes.tolist()))
    gain = (purity - Fraction(int((cells.by_class**2).sum()), n)) / n
    return Score(float(gain), gain)


class BestRule(NamedTuple):
    """A class as antecedent, and a value as consequent."""

    leverage: Fraction
    confidence: Fraction
    class_number: int
    code: int
    rows: int
    lift: float


def best_rule(
    cells: Contingency, n_items: int, least: int, confidence: Fraction
) -> BestRule | None:
    """The rule of most leverage, and then confidence, whose value is one of the first few."""
    n, both = cells.n_rows, cells.counts
    of_class, of_value = cells.by_class[cells.classes], cells.by_value[cells.values]
    rules = np.flatnonzero(
        (cells.values < n_items) & (both >= least) & reach(both, of_class, confidence)
    )
    if not len(rules):
        return None
    leverage = both * n - of_class * of_value
    rules = rules[leverage[rules] == leverage[rules].max()]
    i = max(rules.tolist(), key=lambda i: Fraction(int(both[i]), int(of_class[i])))
    return BestRule(
        Fraction(int(leverage[i]), n * n),
        Fraction(int(both[i]), int(of_class[i])),
        int(cells.classes[i]),
        int(cells.values[i]),
        int(both[i]),
        int(both[i]) * n / int(of_class[i] * of_value[i]),
    )


def _bits(counts: HostArray) -> int:
    """The entropy of some counts times their total, in fixed point."""
    counts = counts[counts > 0]
    return int(n_log_n(counts.sum(keepdims=True))[0] - n_log_n(counts).sum())
