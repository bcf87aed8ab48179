"""Sequential covering and LEM2, which differ in how a rule grows and which spare rules go."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from roughgpu.approximations.definition import EXACT
from roughgpu.backends import choice, dispatch
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Work
from roughgpu.rules.conditions import Condition
from roughgpu.rules.groups import RuleGroups, Span
from roughgpu.rules.results import RuleSet
from roughgpu.rules.rule import Rule, Schema
from roughgpu.rules.schemas import schema_of
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import names_at
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.host.rule_growth import Conditions, Grow, Grower, Quality, Tolerance
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import HostArray

QUALITIES = {
    "coverage": Quality(bonus=0, spread=0, base=1),  # p
    "laplace": Quality(bonus=1, spread=1, base=2),  # (p + 1) / (p + n + 2)
    "precision": Quality(bonus=0, spread=1, base=0),  # p / (p + n)
}
PASSES = 300
"""A guess at the passes over the table that an induction is worth, for choosing a backend."""
MANY_VALUES = 32
"""In that guess, so many values of an attribute count as a further attribute."""


class CodedRule(NamedTuple):
    conditions: tuple[Span, ...]
    class_number: int
    matched: int
    correct: int


class _Grown(NamedTuple):
    rule: CodedRule
    conditions: list[int]
    first_to_match: HostArray
    """Targets that no earlier rule matches. The rule is needed while it alone matches one."""


def covering_rules(
    table: DecisionTable,
    positions: list[int],
    grower: str,
    kind: str,
    precision: Fraction,
    min_correct: Fraction | int,
    max_length: int | None,
    config: Config,
) -> RuleSet:
    """The rules of LEM2 if ``grower`` is ``"lem2"``, and else of covering by that quality."""
    width = sum(1 + len(table.domains[a].values) // MANY_VALUES for a in table.attributes)
    compiled = choice.prefers_cpu(table.n_rows * width * PASSES, config)
    options = grower, kind, precision, min_correct, max_length, compiled

    def job(loaded: Backend) -> tuple[list[CodedRule], list[int]]:
        return find_rules(loaded.collapse(positions), table, positions, *options)

    room = memory_bounds.copy(table.encoded, memory_bounds.max_groups(table.encoded, positions))
    work = Work(PASSES, room=room, is_serial=True)
    (coded, sizes), backend = dispatch.run(job, table.encoded, config, work)
    return RuleSet(
        *_decoded(table, positions, coded, sizes),
        method="lem2" if grower == "lem2" else "covering",
        kind=kind,
        backend=backend,
        notes=_notes(kind, precision),
        beta=float(precision),
    )


def _decoded(
    table: DecisionTable, positions: list[int], coded: list[CodedRule], class_sizes: list[int]
) -> tuple[Schema, tuple[Rule, ...]]:
    """The schema, and the rules with those that get most rows right first."""
    used = names_at(table, {span.attribute for rule in coded for span in rule.conditions})
    domains = {name: table.domains[name] for name in used}
    schema = schema_of(table, names_at(table, positions), domains, class_sizes)
    coded = sorted(coded, key=lambda rule: (-rule.correct, rule.class_number, rule.conditions))
    condition = cache(partial(_condition, table))
    return schema, tuple(
        Rule(schema, tuple(map(condition, spans)), class_number, matched, correct)
        for spans, class_number, matched, correct in coded
    )


def _notes(kind: str, precision: Fraction) -> tuple[str, ...]:
    """What a reader must know of rules of a precision below 1."""
    if precision == 1:
        return ()
    right = "have its class" if kind == "certain" else "lie in its class's upper approximation"
    return (
        f"The rules are {kind} at a precision of {float(precision):.9g}: at least that fraction of "
        f"the training rows that a rule matches {right}.",
    )


def _condition(table: DecisionTable, span: Span) -> Condition:
    """A span of codes as a condition of a ``Rule``."""
    name = table.attributes[span.attribute]
    is_range = span.low < span.high and table.domains[name].cuts is None
    return Condition(name, span.low, span.high, "range" if is_range else "=")


def find_rules(
    backend: Backend,
    table: DecisionTable,
    positions: list[int],
    grower: str,
    kind: str,
    precision: Fraction = EXACT,
    min_correct: Fraction | int = 0,
    max_length: int | None = None,
    compiled: bool = True,
) -> tuple[list[CodedRule], list[int]]:
    """The rules and the sizes of the classes, from the table's rows or their representatives."""

    def is_wanted(rule: CodedRule) -> bool:
        is_short = max_length is None or len(rule.conditions) <= max_length
        return is_short and rule.correct >= min_correct

    domains = [table.domains[name] for name in names_at(table, positions)]
    groups = RuleGroups(backend, positions, domains)
    grow = _grower(groups.conditions, QUALITIES.get(grower), compiled)
    rules: list[CodedRule] = []
    for number in range(len(table.classes)):
        rules += _cover(groups, number, kind, precision, grow, is_wanted, grower != "lem2")
    class_sizes = np.bincount(groups.classes, groups.weights, len(table.classes))
    return rules, class_sizes.astype(int).tolist()


def _grower(conditions: Conditions, quality: Quality | None, compiled: bool) -> Grow:
    if not compiled:
        return Grower(conditions, quality)
    from roughgpu_kernels.host.rule_growth_jit import CompiledGrower  # which imports Numba

    return CompiledGrower(conditions, quality)


def _cover(
    groups: RuleGroups,
    number: int,
    kind: str,
    precision: Fraction,
    grow: Grow,
    is_wanted: Callable[[CodedRule], bool],
    weakest_first: bool,
) -> Iterator[CodedRule]:
    """The rules of one decision class. No other rule is grown for what an unwanted one matches."""
    targets = groups.approximation(number, kind == "possible", precision)
    others, uncovered = groups.conditions.everything ^ targets, targets.copy()
    tolerance = None
    if precision < 1:
        in_class = bitsets.packed((groups.classes == number)[None])[0]
        # The scopes are all rows, and those that no earlier rule matches. Without the second, a
        # rule could pay for its errors with rows that are covered already.
        scopes = np.array([groups.conditions.everything] * 2)
        # Without this limit, a large class would get the rule "always", which outvotes the rest.
        max_others = groups.conditions.sets.total(others) // 2
        right = targets if kind == "possible" else in_class
        tolerance = Tolerance(right, scopes, precision, max_others)
    class_weights = groups.weights * (groups.classes == number)
    rules, n_rules = list[_Grown](), np.zeros(len(class_weights), np.int32)  # that match each group
    while uncovered.any():
        progress.report(f"Class {number + 1}: {len(rules):,} rules")
        conditions, words = grow(uncovered, others, tolerance)
        uncovered &= ~words
        if tolerance is not None:
            tolerance.scopes[1] &= ~words
        matched = bitsets.positions(words)
        counts = int(groups.weights[matched].sum()), int(class_weights[matched].sum())
        if is_wanted(rule := CodedRule(_merged(groups, conditions), number, *counts)):
            covered = matched if tolerance is None else bitsets.positions(words & targets)
            rules.append(_Grown(rule, conditions, covered[n_rules[covered] == 0]))
            n_rules[covered] += 1

    for grown in sorted(rules, key=lambda grown: grown.rule.matched) if weakest_first else rules:
        if n_rules[grown.first_to_match].min() > 1:
            covered = bitsets.positions(groups.conditions.rows(grown.conditions) & targets)
            if n_rules[covered].min() > 1:
                n_rules[covered] -= 1
                continue
        yield grown.rule


def _merged(groups: RuleGroups, conditions: list[int]) -> tuple[Span, ...]:
    """One condition for each attribute, in column order."""
    spans: dict[int, Span] = {}
    for span in sorted([groups.spans[condition] for condition in conditions]):
        a, low, high = span
        spans[a] = Span(a, low, min(high, spans[a].high)) if a in spans else span
    return tuple(spans.values())
