"""Sequential covering and LEM2, which differ in how a rule grows and which spare rules go."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.rules.groups import Cells, Span
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.rule_growth import Grow, Quality
from roughgpu_kernels.table import HostArray

QUALITIES = {
    "coverage": Quality(bonus=0, spread=0, base=1),  # p
    "laplace": Quality(bonus=1, spread=1, base=2),  # (p + 1) / (p + n + 2)
    "precision": Quality(bonus=0, spread=1, base=0),  # p / (p + n)
}


class Found(NamedTuple):
    conditions: tuple[Span, ...]
    class_number: int
    matched: int
    correct: int


class _Grown(NamedTuple):
    rule: Found
    conditions: list[int]
    first_to_match: HostArray
    """Cells that no earlier rule matches. While one of them has no other, the rule is needed."""


def cover(
    cells: Cells,
    number: int,
    targets: HostArray,
    grow: Grow,
    is_wanted: Callable[[Found], bool],
    weakest_first: bool,
) -> Iterator[Found]:
    """The rules of one class. What an unwanted rule matches is left to no other."""
    others, uncovered = cells.conditions.everything ^ targets, targets.copy()
    own_weights = cells.weights * (cells.classes == number)
    rules, n_rules = list[_Grown](), np.zeros(len(own_weights), np.int32)  # that match each cell
    while uncovered.any():
        progress.report(f"Class {number + 1}: {len(rules):,} rules")
        conditions, words = grow(uncovered, others)
        uncovered &= ~words
        matched = bitsets.positions(words)
        counts = int(cells.weights[matched].sum()), int(own_weights[matched].sum())
        if is_wanted(rule := Found(_merged(cells, conditions), number, *counts)):
            rules.append(_Grown(rule, conditions, matched[n_rules[matched] == 0]))
            n_rules[matched] += 1

    for own in sorted(rules, key=lambda own: own.rule.matched) if weakest_first else rules:
        if n_rules[own.first_to_match].min() > 1:
            matched = bitsets.positions(cells.conditions.rows(own.conditions))
            if n_rules[matched].min() > 1:
                n_rules[matched] -= 1
                continue
        yield own.rule


def _merged(cells: Cells, conditions: list[int]) -> tuple[Span, ...]:
    """One condition for each attribute, in column order."""
    spans: dict[int, Span] = {}
    for span in sorted([cells.spans[condition] for condition in conditions]):
        a, low, high = span
        spans[a] = Span(a, low, min(high, spans[a].high)) if a in spans else span
    return tuple(spans.values())
