"""The training rows as masks, which stay where the table is."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from roughgpu.rules.pruned.growing import Grower
from roughgpu.rules.pruned.masks import mask_of, weigher_of
from roughgpu_kernels.host.steps import MAX_STEPS, CodeTest, Menu
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import (
    COUNT,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    array_module,
    to_device_of,
)

CACHED_BYTES = 1 << 27
"""On the host, the masks of the conditions that were used last are kept, up to this size."""
CACHED_ON_DEVICE = 64
"""A device keeps so many. It makes one anew without a wait."""
MAX_TOTAL = 1 << 30
"""Rows that are weighted by class add up to about this, so that rounding loses little."""


class ListedRule(NamedTuple):
    tests: tuple[CodeTest, ...]
    class_number: int


class RuleList(NamedTuple):
    rules: list[ListedRule]
    default: int


def row_weights(table: EncodedTable) -> Array:
    """The (n_rows,) uint32 weights, where the table is. They are ones if it has none."""
    if not table.on_device:
        return table.host_weights()
    if table.weights is None:
        return array_module(table.codes).ones(table.n_rows, WEIGHT)
    return table.weights[: table.n_rows]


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
        self._by_rows = self._weigher = weigher_of(backend, compiled)
        if class_weights is not None:
            scaled = class_weights * MAX_TOTAL / (class_weights @ backend.class_sizes)
            backend = _weighted_by_class(backend, scaled)
            self._weigher = weigher_of(backend, compiled)
        self.table = table = backend.table
        self.sizes, self.n_ordered, weights = table.sizes, n_ordered, row_weights(table)
        self.everything = mask_of(weights > 0)
        class_totals = self._weigher.by_class(self.everything)
        self.unit = 1.0
        """The weight of one observation, such that weights never add evidence."""
        if not weights_are_counts:
            self.unit = int((weights.astype(COUNT) ** 2).sum()) / int(class_totals.sum())
        elif class_weights is not None:
            self.unit = float(scaled @ class_totals / class_totals.sum())
        self.class_sizes = class_totals / self.unit
        """The observations of each class."""
        n_on_host = max(CACHED_BYTES // self.everything.nbytes, MAX_STEPS)
        # The caches do not refer to this object, so it is freed at once.
        cache = lru_cache(CACHED_ON_DEVICE if table.on_device else n_on_host)
        self.meeting = cache(partial(_meeting, table))
        self.of_class = cache(lambda number: mask_of(table.classes[: table.n_rows] == number))
        menu = Menu.of(np.array(backend.sizes), n_ordered, self.unit)
        self.grower = Grower(backend, menu, self.meeting, self._weigher, compiled)

    def matching(self, tests: Iterable[CodeTest], among: Array) -> Array:
        for test in tests:
            among = among & self.meeting(test)
        return among

    def weigh(self, masks: Array) -> HostArray:
        """The observations in each of some masks, which lie within ``everything``."""
        return self._weigher.totals(masks) / self.unit

    def class_observations(self, mask: Array) -> HostArray:
        return self._weigher.by_class(mask) / self.unit

    def class_counts(self, mask: Array) -> HostArray:
        """The rows of a mask by class, by their own weights alone."""
        return self._by_rows.by_class(mask)

    def decided(self, rules: Iterable[ListedRule]) -> Iterator[Array]:
        """The rows that each rule decides, and last those that none does."""
        left = self.everything
        for rule in rules:
            yield (decided := self.matching(rule.tests, left))
            left = left ^ decided
        yield left


def _weighted_by_class(backend: Backend, factors: HostArray) -> Backend:
    table = backend.table
    each = to_device_of(table.classes, factors)[table.classes[: table.n_rows]]
    return backend.view(RowOverrides(weights=array_module(each).ceil(each * row_weights(table))))


def _meeting(table: EncodedTable, test: CodeTest) -> Array:
    """The mask of the rows that meet a test. Codes below its range wrap round, and lie above."""
    places, last = table.codes[test.attribute, : table.n_rows] - test.low, test.high - test.low
    return mask_of(places > last if test.is_negated else places <= last)
