"""Grows one rule, a condition at a time, from the counts that a backend gives of its rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roughgpu_kernels.host.steps import MAX_STEPS, CodeTest, Menu, best_step
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, WEIGHT, HostArray

COMPILED_CELLS = 1 << 19
"""A rule with fewer cells left is finished on one thread, in one call."""
N_REMEMBERED = 32
"""The rows left in so many classes keep their counts, since a new rule takes away few of them."""


class Step(NamedTuple):
    """A condition, and the weight of the right and wrong rows that the rule has with it."""

    test: CodeTest
    right: int
    wrong: int


class _Counted(NamedTuple):
    mask: HostArray
    counts: HostArray


class Grower:
    def __init__(
        self, backend: Backend, menu: Menu, meeting: Callable[[CodeTest], HostArray], compiled: bool
    ) -> None:
        self._backend, self._menu, self._meeting = backend, menu, meeting
        self._is_compiled = compiled and not backend.table.on_device
        self._left: _Counted | None = None
        self._by_class: dict[int, _Counted] = {}

    def grow(self, masks: HostArray, number: int, max_length: int, min_right: int) -> list[Step]:
        """Add the best condition while wrong rows and enough right ones are left.

        ``masks`` has the rows left of the class ``number``, and the others. Neither is empty.
        """
        steps, is_used = list[Step](), np.zeros(len(self._menu.sizes), bool)
        sides: list[_Counted] = []
        while len(steps) < MAX_STEPS:
            if self._is_compiled and _n_rows(masks) * len(is_used) < COMPILED_CELLS:
                limits = MAX_STEPS - len(steps), max_length, min_right
                return steps + self._finish(masks, is_used, limits)
            sides = list(map(self._count, masks, sides)) or self._first_counts(masks, number)
            is_allowed = is_used | (is_used.sum() < max_length)
            counts = np.array([side.counts for side in sides])
            if not (best := best_step(counts, self._menu, is_allowed)):
                break
            steps.append(step := Step(*best))
            if step.right < min_right or not step.wrong:
                break
            masks, is_used[step.test.attribute] = masks & self._meeting(step.test), True
        return steps

    def _first_counts(self, masks: HostArray, number: int) -> list[_Counted]:
        self._left = self._count(masks[0] | masks[1], self._left)
        right = self._count(masks[0], self._by_class.pop(number, None))
        self._by_class = dict([*self._by_class.items(), (number, right)][-N_REMEMBERED:])
        return [right, _Counted(masks[1], self._left.counts - right.counts)]

    def _count(self, mask: HostArray, earlier: _Counted | None) -> _Counted:
        """Count a mask's rows, or else those that it has lost since an earlier one, if fewer."""
        if earlier and not (mask & ~earlier.mask).any():
            if not (n_lost := _n_rows(lost := earlier.mask ^ mask)):
                return earlier
            if n_lost < _n_rows(mask):
                return _Counted(mask, earlier.counts - self._backend.mask_counts(lost[None])[0])
        return _Counted(mask, self._backend.mask_counts(mask[None])[0])

    def _finish(
        self, masks: HostArray, is_used: HostArray, limits: tuple[int, int, int]
    ) -> list[Step]:
        from roughgpu_kernels.host.steps_jit import grow  # which imports Numba

        table = self._backend.table
        weights = np.frombuffer(b"", WEIGHT) if table.weights is None else table.weights
        columns = table.codes, self._menu.sizes, table.classes, weights
        written = np.empty((MAX_STEPS, 6), COUNT)
        steps = written[: grow(columns, masks, self._menu[:], is_used, limits, written)].tolist()
        return [Step(CodeTest(a, low, high, no), p, n) for a, low, high, no, p, n in steps]


def _n_rows(masks: HostArray) -> int:
    return int(np.bitwise_count(masks).sum())
