"""``induce_rules``: checks its arguments, covers each class, and names the rules."""

from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.rules import covering
from roughgpu.rules.covering import CodedRule
from roughgpu.rules.groups import RuleGroups
from roughgpu.rules.results import RuleSet
from roughgpu.rules.rule import Condition, Rule, Schema
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import (
    check_fraction,
    check_has_decision,
    check_max_length,
    chosen_attributes,
    names_at,
)
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.host.rule_growth import Conditions, Grow, Grower, Quality
from roughgpu_kernels.interface import Backend

METHODS = ("covering", "lem2")
KINDS = ("certain", "possible")
PASSES = 300


def induce_rules(
    table: DecisionTable,
    method: str = "covering",
    *,
    kind: str = "certain",
    attributes: Any = None,
    quality: str | None = None,
    min_support: float = 0,
    max_length: int | None = None,
    backend: str | None = None,
) -> RuleSet:
    """Rules that give the class of a row from its attributes.

    Args:
        table: A table with a decision.
        method: ``"covering"`` or ``"lem2"``.
        kind: ``"certain"`` rules cover each class's lower approximation, and are never wrong on
            the table. ``"possible"`` ones cover the upper.
        attributes: Names, or a reduct; all attributes by default.
        quality: For ``covering``, what makes a condition best: ``"coverage"`` (default),
            ``"precision"`` or ``"laplace"``.
        min_support: The least that a rule must get right: a whole number of rows, or a share.
        max_length: The most conditions of a rule.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    decision = check_has_decision(table, "induce_rules")
    positions = chosen_attributes(table, attributes)
    for what, given, known in ("method", method, METHODS), ("kind of rules", kind, KINDS):
        if given not in known:
            raise unknown_name_error(what, given, known)
    if quality is not None and method != "covering":
        raise InputError(f"quality is an option of method 'covering', not of {method!r}.")
    if quality is not None and quality not in tuple(covering.QUALITIES):
        raise unknown_name_error("quality", quality, covering.QUALITIES)
    grower = "lem2" if method == "lem2" else quality or next(iter(covering.QUALITIES))
    limits = _min_correct(min_support, table.total_weight), check_max_length(max_length)

    config = get_config(backend=backend)
    compiled = dispatch.prefers_cpu(table.n_rows * max(len(table.attributes), 1) * PASSES, config)

    def job(loaded: Backend) -> tuple[list[CodedRule], list[int]]:
        collapsed = loaded.collapse(positions)
        return find_rules(collapsed, table, positions, grower, kind, *limits, compiled)

    held = memory_bounds.copy(table.encoded, memory_bounds.max_groups(table.encoded, positions))
    (found, sizes), name = dispatch.run(
        job, table.encoded, config, PASSES, is_serial=True, room=held
    )
    used = names_at(table, {span.attribute for rule in found for span in rule.conditions})
    schema = Schema(
        attributes=names_at(table, positions),
        domains={name: table.domains[name] for name in used},
        columns=tuple(column.name for column in table.columns),
        parse_settings=table.encoder.parse_settings,
        decision=decision,
        classes=table.classes,
        class_sizes=tuple(sizes),
    )
    found.sort(key=lambda rule: (-rule.correct, rule.class_number, rule.conditions))
    rules = (
        Rule(schema, tuple(Condition(table.attributes[a], *codes) for a, *codes in spans), *rest)
        for spans, *rest in found
    )
    return RuleSet(schema, tuple(rules), method, kind, name)


def find_rules(
    backend: Backend,
    table: DecisionTable,
    positions: list[int],
    grower: str,
    kind: str,
    min_correct: Fraction | int = 0,
    max_length: int | None = None,
    compiled: bool = True,
) -> tuple[list[CodedRule], list[int]]:
    """The rules and the sizes of the classes, from the table's rows or their representatives."""

    def is_wanted(rule: CodedRule) -> bool:
        is_short = max_length is None or len(rule.conditions) <= max_length
        return is_short and rule.correct >= min_correct

    groups = RuleGroups(
        backend, positions, [table.domains[name] for name in names_at(table, positions)]
    )
    grow = _grower(groups.conditions, covering.QUALITIES.get(grower), compiled)
    rules: list[CodedRule] = []
    for number in range(len(table.classes)):
        targets = groups.approximation(number, upper=kind == "possible")
        rules += covering.cover(groups, number, targets, grow, is_wanted, grower != "lem2")
    return rules, np.bincount(groups.classes, groups.weights, len(table.classes)).astype(
        int
    ).tolist()


def _grower(conditions: Conditions, quality: Quality | None, compiled: bool) -> Grow:
    if not compiled:
        return Grower(conditions, quality)
    from roughgpu_kernels.host.rule_growth_jit import CompiledGrower  # which imports Numba

    return CompiledGrower(conditions, quality)


def _min_correct(min_support: Any, n_rows: int) -> Fraction:
    meaning = "a whole number of rows, or a share from 0 to 1"
    if isinstance(min_support, Integral):
        return check_fraction("min_support", min_support, meaning, float("inf"))
    return check_fraction("min_support", min_support, meaning, 1) * n_rows
