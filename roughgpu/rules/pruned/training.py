"""The training rows as sets of bits, and the growing of one rule on them.

A *mask* is a set of rows as (n_words,) uint64, as ``Backend.mask_counts`` takes it.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.steps import MAX_STEPS, CodeTest, Menu, best_step
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import COUNT, WEIGHT, HostArray

CACHED_BYTES = 1 << 27
"""The masks of the conditions that were used last are kept, up to this size."""
COMPILED_CELLS = 1 << 20
"""A rule with fewer cells left is finished on one thread, in one call."""
MAX_TOTAL = 1 << 30
"""Rows that are weighted by class add up to about this, so that rounding loses little."""


class ListedRule(NamedTuple):
    tests: tuple[CodeTest, ...]
    class_number: int


class RuleList(NamedTuple):
    rules: list[ListedRule]
    default: int


class Step(NamedTuple):
    """A condition, and the weight of the right and wrong rows that the rule has with it."""

    test: CodeTest
    right: int
    wrong: int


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
        self._backend, self._menu = backend, Menu.of(np.array(backend.sizes), n_ordered, self.unit)
        self.sizes, self.n_ordered, self._weights = backend.sizes, n_ordered, weights
        planes = range(int(weights.max()).bit_length())
        self._planes = np.array([mask_of(weights & (1 << plane) > 0) for plane in planes])
        self._is_compiled = compiled and not backend.table.on_device
        cache = lru_cache(max(CACHED_BYTES // self.everything.nbytes, MAX_STEPS))
        column = lru_cache(1 if backend.table.on_device else None)(backend.host_column)
        classes = self.classes  # the caches do not refer to this object, so it is freed at once
        self.meeting = cache(lambda test: mask_of(meets(test, column(test.attribute))))
        self.of_class = cache(lambda number: mask_of(classes == number))

    def matching(self, tests: Iterable[CodeTest], among: HostArray) -> HostArray:
        for test in tests:
            among = among & self.meeting(test)
        return among

    def weigh(self, masks: HostArray) -> HostArray:
        """The observations in each of some masks, which lie within ``everything``."""
        if len(self._planes) == 1:
            return np.bitwise_count(masks).sum(axis=-1, dtype=COUNT) / self.unit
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

    def grow(self, masks: HostArray, max_length: int, min_right: float) -> list[Step]:
        """Add the best condition while wrong rows and enough right ones are left.

        ``masks`` has the right and the wrong rows, and neither is empty.
        """
        steps, is_used = list[Step](), np.zeros(len(self.sizes), bool)
        min_right = int(min_right * self.unit)
        while len(steps) < MAX_STEPS:
            if self._is_compiled and bitsets.sizes(masks).sum() * len(is_used) < COMPILED_CELLS:
                return steps + self._finish(
                    masks, is_used, (MAX_STEPS - len(steps), max_length, min_right)
                )
            is_allowed = is_used | (is_used.sum() < max_length)
            if not (best := best_step(self._backend.mask_counts(masks), self._menu, is_allowed)):
                break
            steps.append(step := Step(*best))
            if step.right < min_right or not step.wrong:
                break
            masks, is_used[step.test.attribute] = masks & self.meeting(step.test), True
        return steps

    def _finish(
        self, masks: HostArray, is_used: HostArray, limits: tuple[int, int, int]
    ) -> list[Step]:
        from roughgpu_kernels.host.steps_jit import grow  # which imports Numba

        table = self._backend.table
        weights = np.frombuffer(b"", WEIGHT) if table.weights is None else table.weights
        columns = table.codes, self._menu.sizes, table.classes, weights
        steps = grow(columns, masks, self._menu[:], is_used, limits).tolist()
        return [
            Step(CodeTest(a, low, high, no), right, wrong)
            for a, low, high, no, right, wrong in steps
        ]
