"""The training rows as sets of bits.

A *mask* is a set of rows as (n_words,) uint64, as ``Backend.mask_counts`` takes it.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from roughgpu.rules.pruned.growing import Grower
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.steps import MAX_STEPS, CodeTest, Menu
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import COUNT, WEIGHT, HostArray

CACHED_BYTES = 1 << 27
"""The masks of the conditions that were used last are kept, up to this size."""
MAX_TOTAL = 1 << 30
"""Rows that are weighted by class add up to about this, so that rounding loses little."""


class ListedRule(NamedTuple):
    tests: tuple[CodeTest, ...]
    class_number: int


class RuleList(NamedTuple):
    rules: list[ListedRule]
    default: int


def mask_of(members: HostArray) -> HostArray:
    return bitsets.packed(members[None])[0]


def meets(test: CodeTest, codes: HostArray) -> HostArray:
    return ((test.low <= codes) & (codes <= test.high)) != bool(test.is_negated)


class Training:
    """The rows of a table, weighted by class if that is asked for."""

    def __init__(
        self,
        backend: Backend,
        n_ordered: HostArray,
        class_weights: HostArray | None = None,
        weights_are_counts: bool = True,
        compiled: bool = False,
    ) -> None:
        self.classes, self.row_weights = backend.host_classes(), backend.host_weights()
        self.n_classes, scaled = backend.n_classes, np.ones(backend.n_classes)
        weights, self.unit = self.row_weights, 1.0
        """``unit`` is the weight of one observation, such that weights never add evidence."""
        if class_weights is not None:
            scaled = class_weights * MAX_TOTAL / (class_weights @ backend.class_sizes)
            weights = np.ceil(scaled[self.classes] * weights).astype(WEIGHT)
            backend = backend.view(RowOverrides(weights=weights))
        if class_weights is not None or not weights_are_counts:
            each = scaled[self.classes] if weights_are_counts else weights * 1.0
            self.unit = float(each @ weights / weights.sum(dtype=COUNT))
        self.everything = mask_of(weights > 0)
        self.class_sizes = np.bincount(self.classes, weights, self.n_classes) / self.unit
        """The observations of each class."""
        self.sizes, self.n_ordered, self._weights = backend.sizes, n_ordered, weights
        planes = range(int(weights.max()).bit_length())
        self._planes = np.array([mask_of(weights & (1 << plane) > 0) for plane in planes])
        self.is_compiled = compiled
        cache = lru_cache(max(CACHED_BYTES // self.everything.nbytes, MAX_STEPS))
        column = lru_cache(1 if backend.table.on_device else None)(backend.host_column)
        classes = self.classes  # the caches do not refer to this object, so it is freed at once
        self.meeting = cache(lambda test: mask_of(meets(test, column(test.attribute))))
        self.of_class = cache(lambda number: mask_of(classes == number))
        menu = Menu.of(np.array(backend.sizes), n_ordered, self.unit)
        self.grower = Grower(backend, menu, self.meeting, compiled)

    def matching(self, tests: Iterable[CodeTest], among: HostArray) -> HostArray:
        for test in tests:
            among = among & self.meeting(test)
        return among

    def weigh(self, masks: HostArray) -> HostArray:
        """The observations in each of some masks, which lie within ``everything``."""
        if len(self._planes) == 1:
            return np.bitwise_count(masks).sum(axis=-1, dtype=COUNT) / self.unit
        if self.is_compiled:
            from roughgpu_kernels.host.counting_jit import weigh  # which imports Numba

            totals = np.zeros(masks.shape[:-1], COUNT)
            weigh(masks.reshape(-1, masks.shape[-1]), self._planes, totals.reshape(-1))
            return totals / self.unit
        sums = (np.bitwise_count(masks & plane).sum(axis=-1, dtype=COUNT) for plane in self._planes)
        return np.divide(sum(total << power for power, total in enumerate(sums)), self.unit)

    def observations(self, rows: HostArray) -> HostArray:
        """What each of some listed rows weighs."""
        return self._weights[rows] / self.unit

    def class_observations(self, mask: HostArray) -> HostArray:
        rows = bitsets.positions(mask)
        return np.bincount(self.classes[rows], self._weights[rows], self.n_classes) / self.unit

    def class_counts(self, mask: HostArray) -> HostArray:
        """The rows of a mask by class, by their own weights alone."""
        rows = bitsets.positions(mask)
        return np.bincount(self.classes[rows], self.row_weights[rows], self.n_classes).astype(COUNT)

    def decided(self, rules: Iterable[ListedRule]) -> Iterator[HostArray]:
        """The rows that each rule decides, and last those that none does."""
        left = self.everything
        for rule in rules:
            yield (decided := self.matching(rule.tests, left))
            left = left ^ decided
        yield left
