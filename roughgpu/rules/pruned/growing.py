"""Grows one rule, a condition at a time, from the counts that a backend gives of its rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.rules.pruned.masks import Weigher, stacked
from roughgpu_kernels.host.steps import MAX_STEPS, CodeTest, Menu, best_step
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, WEIGHT, Array, HostArray

COMPILED_CELLS = 1 << 19
"""A rule with fewer cells left is finished on one thread, in one call."""
COMPILED_VALUES = 1 << 14
"""Among so many values, the best condition is worth compiling a kernel for."""
N_REMEMBERED = 32
"""The rows left in so many classes keep their counts, since a new rule takes away few of them."""


class Step(NamedTuple):
    """A condition, and the weight of the right and wrong rows that the rule has with it."""

    test: CodeTest
    right: int
    wrong: int


class _Counted(NamedTuple):
    mask: Array
    weight: int
    counts: HostArray


class Grower:
    """Each step asks the backend once, and so has one wait for a device."""

    def __init__(
        self,
        backend: Backend,
        menu: Menu,
        meeting: Callable[[CodeTest], Array],
        weigher: Weigher,
        compiled: bool,
    ) -> None:
        self._backend, self._menu, self._meeting, self._weigher = backend, menu, meeting, weigher
        self._is_compiled = compiled and not backend.table.on_device
        self._left: _Counted | None = None
        self._by_class: dict[int, _Counted] = {}

    def grow(self, masks: Array, number: int, max_length: int, min_right: int) -> list[Step]:
        """Add the best condition while wrong rows and enough right ones are left.

        ``masks`` has the rows left of the class ``number``, and the others. Neither is empty.
        """
        steps, is_used = list[Step](), np.zeros(len(self._menu.sizes), bool)
        sides: list[_Counted] = []
        while len(steps) < MAX_STEPS:
            if self._is_compiled and _n_rows(masks) * len(is_used) < COMPILED_CELLS:
                limits = MAX_STEPS - len(steps), max_length, min_right
                return steps + self._finish(masks, is_used, limits)
            if steps:
                sides = self._count(masks, [steps[-1].right, steps[-1].wrong], sides)
            else:
                sides = self._first_counts(masks, number)
            counts = np.array([side.counts for side in sides])
            if not (step := self._best(counts, is_used, bool(is_used.sum() < max_length))):
                break
            steps.append(step)
            if step.right < min_right or not step.wrong:
                break
            masks, is_used[step.test.attribute] = masks & self._meeting(step.test), True
        return steps

    def _best(self, counts: HostArray, is_used: HostArray, has_room: bool) -> Step | None:
        if not self._is_compiled or counts.shape[1] < COMPILED_VALUES:
            best = best_step(counts, self._menu, is_used | has_room)
            return best and Step(*best)
        from roughgpu_kernels.host.steps_jit import choose  # which imports Numba

        written = np.empty(6, COUNT)
        is_any = choose(counts, self._menu[:], is_used, has_room, written)
        return _step(written) if is_any else None

    def _first_counts(self, masks: Array, number: int) -> list[_Counted]:
        """The wrong rows are counted as all the rows left, less the right ones."""
        wanted = [masks[0] | masks[1], masks[0]]
        earlier = [self._left, self._by_class.pop(number, None)]
        gained = [m & ~old.mask if old else m for m, old in zip(wanted, earlier, strict=True)]
        weights = self._weigher.totals(stacked(wanted + gained)).tolist()
        supersets = [None if gain else old for old, gain in zip(earlier, weights[2:], strict=True)]
        left, right = self._count(wanted, weights[:2], supersets)
        self._left = left
        self._by_class = dict([*self._by_class.items(), (number, right)][-N_REMEMBERED:])
        return [right, _Counted(masks[1], left.weight - right.weight, left.counts - right.counts)]

    def _count(
        self, masks: Sequence[Array], weights: list[int], supersets: Sequence[_Counted | None]
    ) -> list[_Counted]:
        """Count each mask's rows, or else those that it has lost from a superset, if fewer."""
        bases = [
            superset if superset and superset.weight < 2 * weight else None
            for superset, weight in zip(supersets, weights, strict=True)
        ]
        due = [base.mask ^ mask if base else mask for base, mask in zip(bases, masks, strict=True)]
        counted = self._backend.mask_counts(stacked(due))
        return [
            _Counted(mask, weight, base.counts - counts if base else counts)
            for mask, weight, base, counts in zip(masks, weights, bases, counted, strict=True)
        ]

    def _finish(
        self, masks: HostArray, is_used: HostArray, limits: tuple[int, int, int]
    ) -> list[Step]:
        from roughgpu_kernels.host.steps_jit import grow  # which imports Numba

        table = self._backend.table
        weights = np.frombuffer(b"", WEIGHT) if table.weights is None else table.weights
        columns = table.codes, self._menu.sizes, table.classes, weights
        written = np.empty((MAX_STEPS, 6), COUNT)
        n_steps = grow(columns, masks, self._menu[:], is_used, limits, written)
        return [*map(_step, written[:n_steps])]


def _step(written: HostArray) -> Step:
    attribute, low, high, is_negated, right, wrong = written.tolist()
    return Step(CodeTest(attribute, low, high, is_negated), right, wrong)


def _n_rows(masks: HostArray) -> int:
    return int(np.bitwise_count(masks).sum())
