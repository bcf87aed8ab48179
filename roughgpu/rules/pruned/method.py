"""The method ``pruned``, from a table to its named list."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.backends import choice, dispatch
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Work
from roughgpu.encoding.seen_classes import how_classes_were_seen
from roughgpu.rules.conditions import Condition
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.pruned import validation
from roughgpu.rules.pruned.criteria import Criteria, Limits, Style
from roughgpu.rules.pruned.grid import MAX_BINS, Grid, grid_of
from roughgpu.rules.pruned.revising import allowed, revised
from roughgpu.rules.pruned.search import STRICT, best_list
from roughgpu.rules.pruned.thresholds import joined, placed
from roughgpu.rules.pruned.training import CACHED_ON_DEVICE, ListedRule, RuleList, Training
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
NOT_HELD_OUT = "No row can be held out, since {}. Use evaluate for a fair accuracy."


class _Outcome(NamedTuple):
    grid: Grid
    rule_list: RuleList
    counts: list[list[int]]
    """The rows by class that each rule decides, and last the default."""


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
    chosen = table if names == table.attributes else table.select(selection)
    how_seen = how_classes_were_seen(table.domains, names) if holds_out else None
    compiled = choice.prefers_cpu(table.n_rows * len(names) * PASSES, config)
    prepare = partial(
        Training,
        class_weights=_steering_weights(limits, len(table.classes))
        if class_weights is None
        else class_weights,
        weights_are_counts=table.weights_are_counts,
    )
    # The grid of a table on a device is cut within the job, in memory that has been checked.
    host_grid = None if chosen.encoded.on_device else grid_of(chosen, chosen.encoded.dense())

    def job(loaded: Backend) -> tuple[_Outcome, HeldOut | None]:
        grid = host_grid or grid_of(chosen, loaded.table)
        if not host_grid and grid.table is not loaded.table:
            loaded = _loaded(grid.table, loaded, config, compiled)
        # Merged rows with fractional weights would look like fewer observations than they are.
        distinct = loaded.collapse(loaded.all_attributes) if table.weights_are_counts else loaded
        ready = partial(prepare, n_ordered=grid.n_ordered, compiled=compiled)
        rule_list, style = best_list(ready(distinct), limits)
        figures = None
        if holds_out and not how_seen:
            figures = validation.held_out(distinct, ready, limits, style, table.weights_are_counts)

        def training_on(grid: Grid) -> Training:
            return prepare(_loaded(grid.table, loaded, config), grid.n_ordered)

        return _finished(grid, rule_list, limits, training_on), figures

    encoded = host_grid.table if host_grid else chosen.encoded
    work = Work(PASSES, room=_room(encoded, chosen), is_serial=table.n_rows < GPU_ROWS)
    (outcome, figures), backend = dispatch.run(job, encoded, config, work)
    if how_seen:
        notes = (*outcome.grid.notes, NOT_HELD_OUT.format(how_seen))
        outcome = outcome._replace(grid=outcome.grid._replace(notes=notes))
    weights = None if class_weights is None else tuple(class_weights.tolist())
    return _named(table, outcome, backend=backend, class_weights=weights, held_out=figures)


def _loaded(table: EncodedTable, like: Backend, config: Config, compiled: bool = False) -> Backend:
    """A backend for another table of a job. One on a device shares the job's room."""
    if table.on_device:
        return type(like)(table)
    return dispatch.load("cpu" if compiled else "numpy", table, config)


def _finished(
    grid: Grid, rule_list: RuleList, limits: Limits, training_on: Callable[[Grid], Training]
) -> _Outcome:
    """Place the thresholds of a list, and count the rows that each of its rules decides."""
    rule_list = rule_list._replace(
        rules=[ListedRule(joined(tests), number) for tests, number in rule_list.rules]
    )
    training = training_on(grid)
    if any(test.attribute in grid.numbers for rule in rule_list.rules for test in rule.tests):
        grid, rule_list = placed(grid, training, rule_list)
        training = training_on(grid)
        rule_list = _settled(Criteria(training, limits, Style(STRICT, limits.classes)), rule_list)
    counts = [training.class_counts(rows).tolist() for rows in training.decided(rule_list.rules)]
    return _Outcome(grid, rule_list, counts)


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


def _room(encoded: EncodedTable, table: DecisionTable) -> int:
    """A copy without equal rows, the folds, the masks and their counts, and any grid."""
    n_rows, n_masks = encoded.n_rows, 7 * CACHED_ON_DEVICE
    masks = n_masks * (n_rows // 8 + 512) + 8 * n_masks * encoded.n_classes
    room = memory_bounds.copy(encoded, n_rows) + 40 * n_rows + masks + 8 * sum(encoded.sizes)
    if encoded.on_device and table.origin:  # two grids, their new columns, and the sort of one
        room += 2 * encoded.nbytes + (2 * len(table.origin.attributes) + 32) * n_rows
        room += 8 * (MAX_BINS + 1) * len(table.origin.attributes)
    return room


def _named(table: DecisionTable, outcome: _Outcome, **fields: Any) -> RuleSet:
    """The list in the user's names, with the rows that each rule decides."""
    grid, rule_list, counts = outcome
    names, n_ordered = list(grid.domains), grid.n_ordered
    used = sorted({test.attribute for rule in rule_list.rules for test in rule.tests})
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
    return ordered_list(schema, rules, (rule_list.default, counts[-1]), notes=grid.notes, **fields)
