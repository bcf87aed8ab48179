"""Sequential covering and LEM2, which differ in how a rule grows and which spare rules go."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate
from operator import and_
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu import progress
from roughgpu.rules.cells import Cells, Span
from roughgpu_kernels.encoded import HostArray

QUALITIES: dict[str, Callable[[HostArray, HostArray], tuple[HostArray, HostArray]]] = {
    "coverage": lambda right, wrong: (right, np.ones_like(right)),
    "laplace": lambda right, wrong: (right + 1, right + wrong + 2),
    "precision": lambda right, wrong: (right, right + wrong),
}
"""As numerator and denominator, from the uncovered targets and the other rows that it matches."""
EXACT_FLOATS = 1 << 26
"""Unequal fractions with denominators below this are unequal as floats."""

Grow: TypeAlias = Callable[[Cells, int, int], list[int]]
"""From the uncovered targets and the cells that are no targets, conditions that rule out those."""


class Found(NamedTuple):
    conditions: tuple[Span, ...]
    class_number: int
    matched: int
    correct: int


def by_quality(quality: str) -> Grow:
    """Add the best condition that rules out some other row. Ties: more targets, then the first."""
    measure = QUALITIES[quality]

    def grow(cells: Cells, goal: int, others: int) -> list[int]:
        chosen, n_others = [], sum(cells.by_class(others))
        while others:
            right, wrong = cells.by_condition(goal, others)
            useful = np.flatnonzero((right > 0) & (wrong < n_others))
            above, below = measure(right[useful], wrong[useful])
            scores = above / below
            tied = np.flatnonzero(scores == scores.max())
            if len(tied) > 1 and below[tied].max() >= EXACT_FLOATS:
                exact = list(map(Fraction, above[tied].tolist(), below[tied].tolist()))
                tied = tied[np.array(exact) == max(exact)]
            tied = useful[tied]
            if len(tied) > 1:
                tied = tied[np.lexsort([wrong[tied], -right[tied]])]
            chosen.append(best := int(tied[0]))
            goal, others, n_others = (
                goal & cells.selected(best),
                others & cells.selected(best),
                wrong[best],
            )
        return chosen

    return grow


def lem2(cells: Cells) -> Grow:
    """Add the condition with the most targets. Ties: the fewest rows of all, then the first."""
    order = np.argsort(cells.by_condition(cells.all)[0], kind="stable")

    def grow(cells: Cells, goal: int, others: int) -> list[int]:
        chosen: list[int] = []
        is_open = np.ones(len(order), np.int64)
        while others:
            right = cells.by_condition(goal)[0].take(order) * is_open
            # While the goal stays as it is, so do the counts, and the next tied condition is best.
            for rank in np.flatnonzero(right == right.max()).tolist():
                chosen.append(condition := int(order[rank]))
                is_open[rank], before, selected = 0, goal, cells.selected(condition)
                goal, others = goal & selected, others & selected
                if not others or goal != before:
                    break
        return chosen

    return grow


def cover(
    cells: Cells,
    number: int,
    targets: int,
    grow: Grow,
    is_wanted: Callable[[Found], bool],
    weakest_first: bool,
) -> Iterator[Found]:
    """The rules of one class. What an unwanted rule matches is left to no other."""
    others, uncovered = cells.all ^ targets, targets
    rules: list[tuple[Found, list[int]]] = []
    tally = _Tally()
    while uncovered:
        progress.report(f"Class {number + 1}: {len(rules):,} rules")
        conditions, matched = _needed(cells, grow(cells, uncovered, others), others)
        uncovered &= ~matched
        counts = cells.by_class(matched)
        rule = Found(_merged(cells, conditions), number, sum(counts), counts[number])
        if is_wanted(rule):
            rules.append((rule, conditions))
            tally.add(matched)

    for rule, conditions in sorted(rules, key=lambda r: r[0].matched) if weakest_first else rules:
        *_, matched = accumulate(map(cells.selected, conditions), and_, initial=cells.all)
        if matched & ~tally.twice():
            yield rule
        else:
            tally.remove(matched)


def _needed(cells: Cells, conditions: list[int], others: int) -> tuple[list[int], int]:
    """Drop, in order, each condition that the rest can do without. Returns what those match too."""
    sets = list(map(cells.selected, conditions))
    by_later = [*accumulate(reversed(sets), and_, initial=others)][-2::-1]
    kept, matched = [], cells.all
    for condition, own, later in zip(conditions, sets, by_later, strict=True):
        if matched & later:
            kept.append(condition)
            matched &= own
    return kept, matched


def _merged(cells: Cells, conditions: list[int]) -> tuple[Span, ...]:
    """One condition for each attribute, in column order."""
    spans: dict[int, Span] = {}
    for a, low, high in sorted(cells.spans[condition] for condition in conditions):
        spans[a] = Span(a, low, min(high, spans[a].high) if a in spans else high)
    return tuple(spans.values())


class _Tally:
    """How many rules match each cell, in binary: a set of cells for each digit."""

    def __init__(self) -> None:
        self._digits = [0] * 32

    def add(self, carry: int) -> None:
        for k, digit in enumerate(self._digits):
            self._digits[k], carry = digit ^ carry, digit & carry
            if not carry:
                break

    def remove(self, borrow: int) -> None:
        for k, digit in enumerate(self._digits):
            self._digits[k], borrow = digit ^ borrow, ~digit & borrow
            if not borrow:
                break

    def twice(self) -> int:
        """The cells that several rules match."""
        cells = 0
        for digit in filter(None, self._digits[1:]):
            cells |= digit
        return cells
