"""The criterion of a key: to tell apart every two rows that all attributes tell apart.

Each distinct row is a class of its own. Witnesses only compare classes, so the backends find them
as they do for a decision. Pairs cannot be counted for every two of so many classes, so the measures
are taken here, from the sizes of the blocks.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.rates import RatedAttributes, attribute_rates
from roughgpu.reducts.search import Search
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.common.entropy import n_log_n
from roughgpu_kernels.common.labels import COUNTERS_A_ROW, digits
from roughgpu_kernels.common.measures import Disorder, PairCounts
from roughgpu_kernels.interface import Backend, Partition, RowOverrides
from roughgpu_kernels.table import COUNT, KEY, ROW, Attributes, HostArray, to_host

SAMPLE = 16
"""Most sets that are no key fail on the first sixteenth of the rows."""


def criterion_of(table: DecisionTable, loaded: Any, preserve: str) -> Criterion[Any]:
    """What a table's reducts preserve. Without a decision, all criteria are that of a key."""
    return KeyCriterion(loaded) if table.decision is None else Criterion(loaded, preserve)


def search_of(criterion: Criterion[Any], *arguments: Any) -> Search[Any]:
    """The ``Search`` that suits a criterion, with any further arguments."""
    return (KeySearch if isinstance(criterion, KeyCriterion) else Search)(criterion, *arguments)


class KeyCriterion(Criterion[Backend]):
    """The criterion of a table without a decision, whose rows ``backend`` holds as one class."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        firsts = to_host(backend.first_rows(backend.all_attributes))
        is_first = firsts == np.arange(len(firsts), dtype=ROW)
        self.distinct_rows = np.flatnonzero(is_first)
        """The first copy of each row."""
        self._labels = (is_first.cumsum(dtype=ROW) - 1).take(firsts)  # any, for an absent row
        self.views = [
            backend.view(RowOverrides(digit.of(self._labels), n_classes=digit.size))
            for digit in digits(len(self.distinct_rows))
        ]

    @cached_property
    def copies(self) -> HostArray:
        """How often each distinct row occurs, by weight."""
        return np.bincount(self._labels, self.backend.host_weights()).astype(COUNT)

    @cached_property
    def totals(self) -> PairCounts:
        return _counts(np.arange(len(self.copies)), self.copies)

    def counts(self, attributes: Attributes) -> PairCounts:
        return _counts(self._blocks(attributes), self.copies)

    def partition(self, attributes: Attributes) -> Partition:
        rows = _shared(self.distinct_rows, self._blocks(attributes), self.copies)
        return KeyPartition(self.backend, tuple(attributes), *rows)

    def suffice(self, members: HostArray) -> HostArray:
        """Where the labels have two digits, one count of the blocks does for both."""
        if len(self.views) == 1:
            return super().suffice(members)
        return np.array([self._is_key(np.flatnonzero(row).tolist()) for row in members], bool)

    def _is_key(self, attributes: Attributes) -> bool:
        n_distinct, sizes = len(self.distinct_rows), self.backend.sizes
        if math.prod(sizes[a] for a in attributes) < n_distinct:
            return False
        if len(self.views[0].witnesses(attributes, self.backend.n_rows // SAMPLE + 1, 1).rows):
            return False
        return self.backend.counts(attributes).n_groups == n_distinct

    def _blocks(self, attributes: Attributes) -> HostArray:
        """A number for the block of each distinct row."""
        return to_host(self.backend.first_rows(attributes)).take(self.distinct_rows)


@dataclass(frozen=True, eq=False)
class KeyPartition(Partition):
    """Keeps only the distinct rows that still share their block."""

    rows: HostArray
    blocks: HostArray
    copies: HostArray

    def refine(self, attribute: int) -> Self:
        rows, blocks, copies = _shared(self.rows, self._split(attribute), self.copies)
        return replace(super().refine(attribute), rows=rows, blocks=blocks, copies=copies)

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        return [_disorder(self._split(a), self.copies) for a in candidates]

    def _split(self, attribute: int) -> HostArray:
        """A number for the block of each row, once the attribute has been added."""
        codes = self.backend.table.entries(self.rows, attribute)
        keys = self.blocks * self.backend.sizes[attribute] + codes
        is_sparse = keys.max(initial=0) > COUNTERS_A_ROW * len(keys)
        return np.unique(keys, return_inverse=True)[1] if is_sparse else keys


class KeySearch(Search[Backend]):
    """A search for a key, which rates an attribute by how few pairs of rows agree on it."""

    @cached_property
    def attribute_rates(self) -> RatedAttributes:
        """Inter is the fraction of all pairs of rows that agree, and intra is 0."""
        if not (n_pairs := self.n_rows * (self.n_rows - 1)):
            return RatedAttributes({}, (1, 1))
        in_one_class = attribute_rates(self.backend, self.rates, self.backend.all_attributes)
        agreeing = {a: int(rates.intra * n_pairs) for a, rates in in_one_class.items()}
        varying = {a: (0, count) for a, count in agreeing.items() if count < n_pairs}
        return RatedAttributes(varying, (1, n_pairs))


def _shared(
    rows: HostArray, blocks: HostArray, copies: HostArray
) -> tuple[HostArray, HostArray, HostArray]:
    """The rows that are not alone in their block, with those blocks numbered from 0."""
    is_mixed = np.bincount(blocks) > 1
    kept, numbers = is_mixed.take(blocks), is_mixed.cumsum(dtype=KEY) - 1
    return rows[kept], numbers.take(blocks[kept]), copies[kept]


def _disorder(blocks: HostArray, copies: HostArray) -> Disorder:
    """What some blocks leave undecided, from the block and the copies of each distinct row."""
    sizes = np.bincount(blocks, copies).astype(COUNT)
    return Disorder(
        boundary=int(copies @ (sizes.take(blocks) > copies)),
        conflicts=int(sizes @ sizes - copies @ copies) // 2,
        entropy=int(n_log_n(sizes[sizes > 1]).sum() - n_log_n(copies[copies > 1]).sum()),
    )


def _counts(blocks: HostArray, copies: HostArray) -> PairCounts:
    """The measures that the exact methods use. ``pairs`` has only the two sums over classes."""
    boundary, conflicts, entropy = _disorder(blocks, copies)
    largest, total = np.zeros(blocks.max() + 1, COUNT), int(copies.sum())
    np.maximum.at(largest, blocks, copies)
    return PairCounts(
        pairs=np.array([[copies @ copies, conflicts], [0, 0]]),
        outvoted=np.zeros(1, COUNT),
        positive=total - boundary,
        errors=total - int(largest.sum()),
        alone=int(np.count_nonzero(np.bincount(blocks, copies) == 1)),
        n_groups=len(copies),
        entropy=entropy,
        impurity=0,
    )
