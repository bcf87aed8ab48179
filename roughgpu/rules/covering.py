"""Sequential covering and LEM2, which differ in how a rule grows and which spare rules go."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.rules.groups import RuleGroups, Span
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.rule_growth import Grow, Quality
from roughgpu_kernels.table import HostArray

QUALITIES = {
    "coverage": Quality(bonus=0, spread=0, base=1),  # p
    "laplace": Quality(bonus=1, spread=1, base=2),  # (p + 1) / (p + n + 2)
    "precision": Quality(bonus=0, spread=1, base=0),  # p / (p + n)
}


class CodedRule(NamedTuple):
    conditions: tuple[Span, ...]
    class_number: int
    matched: int
    correct: int


class _Grown(NamedTuple):
    rule: CodedRule
    conditions: list[int]
    first_to_match: HostArray
    """Groups that no earlier rule matches. The rule is needed while it alone matches one."""


def cover(
    groups: RuleGroups,
    number: int,
    targets: HostArray,
    grow: Grow,
    is_wanted: Callable[[CodedRule], bool],
    weakest_first: bool,
) -> Iterator[CodedRule]:
    """The rules of one decision class. No other rule is grown for what an unwanted one matches."""
    others, uncovered = groups.conditions.everything ^ targets, targets.copy()
    class_weights = groups.weights * (groups.classes == number)
    rules, n_rules = list[_Grown](), np.zeros(len(class_weights), np.int32)  # that match each group
    while uncovered.any():
        progress.report(f"Class {number + 1}: {len(rules):,} rules")
        conditions, words = grow(uncovered, others)
        uncovered &= ~words
        matched = bitsets.positions(words)
        counts = int(groups.weights[matched].sum()), int(class_weights[matched].sum())
        if is_wanted(rule := CodedRule(_merged(groups, conditions), number, *counts)):
            rules.append(_Grown(rule, conditions, matched[n_rules[matched] == 0]))
            n_rules[matched] += 1

    for grown in sorted(rules, key=lambda grown: grown.rule.matched) if weakest_first else rules:
        if n_rules[grown.first_to_match].min() > 1:
            matched = bitsets.positions(groups.conditions.rows(grown.conditions))
            if n_rules[matched].min() > 1:
                n_rules[matched] -= 1
                continue
        yield grown.rule


def _merged(groups: RuleGroups, conditions: list[int]) -> tuple[Span, ...]:
    """One condition for each attribute, in column order."""
    spans: dict[int, Span] = {}
    for span in sorted([groups.spans[condition] for condition in conditions]):
        a, low, high = span
        spans[a] = Span(a, low, min(high, spans[a].high)) if a in spans else span
    return tuple(spans.values())
