"""The method ``pruned``, from a table to its named list."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import Config
from roughgpu.rules.conditions import Condition
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.pruned import validation
from roughgpu.rules.pruned.criteria import Criteria, Limits, Style
from roughgpu.rules.pruned.grid import Grid, grid_of
from roughgpu.rules.pruned.revising import allowed, revised
from roughgpu.rules.pruned.search import STRICT, best_list
from roughgpu.rules.pruned.thresholds import joined, placed
from roughgpu.rules.pruned.training import ListedRule, RuleList, Training
from roughgpu.rules.results import RuleSet, ordered_list
from roughgpu.rules.schemas import schema_of
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.host.steps import CodeTest
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import EncodedTable, HostArray

PASSES = 100
"""A guess at the passes over the table that a search makes, for choosing a backend."""
GPU_ROWS = 1 << 22
"""With fewer rows, a step is over before a GPU has answered."""


def pruned_rules(
    table: DecisionTable,
    names: tuple[str, ...],
    limits: Limits,
    class_weights: HostArray | None,
    holds_out: bool,
    config: Config,
) -> RuleSet:
    """The list over the named attributes. ``class_weights`` has a weight for each class."""
    selection: Any = SimpleNamespace(attributes=names)  # which, unlike a list, may be empty
    grid = grid_of(table if names == table.attributes else table.select(selection))
    compiled = dispatch.prefers_cpu(table.n_rows * len(names) * PASSES, config)
    prepare = partial(
        Training,
        class_weights=_steering_weights(limits, len(table.classes))
        if class_weights is None
        else class_weights,
        weights_are_counts=table.weights_are_counts,
    )

    def job(loaded: Backend) -> tuple[RuleList, HeldOut | None]:
        # Merged rows with fractional weights would look like fewer observations than they are.
        distinct = loaded.collapse(loaded.all_attributes) if table.weights_are_counts else loaded
        ready = partial(prepare, n_ordered=grid.n_ordered, compiled=compiled)
        rule_list, style = best_list(ready(distinct), limits)
        if not holds_out:
            return rule_list, None
        return rule_list, validation.held_out(
            distinct, ready, limits, style, table.weights_are_counts
        )

    is_serial, room = table.n_rows < GPU_ROWS, _room(grid.table)
    (rule_list, figures), backend = dispatch.run(job, grid.table, config, PASSES, is_serial, room)

    rule_list = rule_list._replace(
        rules=[ListedRule(joined(tests), number) for tests, number in rule_list.rules]
    )
    training = prepare(dispatch.load("numpy", grid.table, config), grid.n_ordered)
    if any(test.attribute in grid.numbers for rule in rule_list.rules for test in rule.tests):
        grid, rule_list = placed(grid, training, rule_list)
        training = prepare(dispatch.load("numpy", grid.table, config), grid.n_ordered)
        rule_list = _settled(Criteria(training, limits, Style(STRICT, limits.classes)), rule_list)
    weights = None if class_weights is None else tuple(class_weights.tolist())
    fields = {"backend": backend, "class_weights": weights, "held_out": figures}
    return _named(table, grid, training, rule_list, notes=grid.notes, **fields)


def _settled(criteria: Criteria, rule_list: RuleList) -> RuleList:
    """Drop what moved thresholds have made needless, and what no longer meets the limits."""
    rules, default = rule_list
    n_main = max((n for n, rule in enumerate(rules, 1) if rule.class_number != default), default=0)
    main, _ = revised(criteria, RuleList(rules[:n_main], default))
    sharpening = rules[n_main:] if main.default == default else []
    return RuleList(list(filter(None, allowed(criteria, main.rules + sharpening))), main.default)


def _steering_weights(limits: Limits, n_classes: int) -> HostArray | None:
    """Weights with which a rule for a chosen class pays from a confidence below a half."""
    if limits.classes is None or not 0 < 2 * limits.min_confidence < 1:
        return None
    odds = float(1 / limits.min_confidence - 1)
    return np.where(np.isin(np.arange(n_classes), limits.classes), odds, 1.0)


def _room(table: EncodedTable) -> int:
    """A copy without equal rows, three sets of weights, two masks, and their counts."""
    return memory_bounds.copy(table, table.n_rows) + 13 * table.n_rows + 8 * sum(table.sizes)


def _named(
    table: DecisionTable, grid: Grid, training: Training, rule_list: RuleList, **fields: Any
) -> RuleSet:
    """The list in the user's names, with the rows that each rule decides."""
    names, n_ordered = list(grid.domains), grid.n_ordered
    used = sorted({test.attribute for rule in rule_list.rules for test in rule.tests})
    counts = [training.class_counts(rows).tolist() for rows in training.decided(rule_list.rules)]
    domains = {names[a]: grid.domains[names[a]] for a in used}
    schema = schema_of(table, names, domains, np.sum(counts, axis=0).tolist())

    def condition(test: CodeTest) -> Condition:
        name = names[test.attribute]
        is_range = test.low < n_ordered[test.attribute] and domains[name].cuts is None
        return Condition(
            name, test.low, test.high, "!=" if test.is_negated else "range" if is_range else "="
        )

    rules = [
        (tuple(map(condition, tests)), number, by_class)
        for (tests, number), by_class in zip(rule_list.rules, counts, strict=False)
    ]
    return ordered_list(schema, rules, (rule_list.default, counts[-1]), **fields)
