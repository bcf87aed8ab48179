"""The method ``"local"`` of ``induce_rules``."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import numpy as np

from roughgpu.backends import choice, dispatch
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Work
from roughgpu.rules.conditions import Condition
from roughgpu.rules.local.greedy import short_premises
from roughgpu.rules.local.premises import MAX_WORDS, Premises, Representatives, check_count, decoded
from roughgpu.rules.results import RuleSet
from roughgpu.rules.rule import Rule, Schema
from roughgpu.rules.schemas import schema_of
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import names_at
from roughgpu.utils import collector
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import EncodedTable, HostArray

PASSES = 1000
"""A guess at the passes over the table that an induction is worth, for choosing a backend."""
UNCERTAIN = (
    "Some rows equal a row of another class on every attribute. Their rules match those rows too, "
    "and so have a confidence below 1."
)
INCOMPLETE = "The search ran out of time, so these are only some of the minimal rules."

_Counted: TypeAlias = tuple[Premises, HostArray]
"""Rules, and the rows that each matches and gets right."""


def local_rules(
    table: DecisionTable,
    positions: list[int],
    exhaustive: bool,
    min_correct: Fraction | int,
    max_length: int | None,
    deadline: Deadline,
    config: Config,
) -> RuleSet:
    """The rules of one short local reduct for each row, or of all that there is time for."""

    def job(loaded: Backend) -> tuple[list[_Counted], list[int]]:
        rows = Representatives(loaded.collapse(positions), positions)
        if exhaustive:
            from roughgpu.rules.local.exhaustive import all_premises  # which imports Numba

            premises = all_premises(rows, max_length, deadline, choice.cpu_threads(config))
        else:
            premises = short_premises(rows)
        wanted = _wanted(rows, premises, math.ceil(min_correct), max_length)
        return list(_within_limit(wanted) if exhaustive else wanted), rows.backend.class_sizes

    encoded = table.encoded
    work = Work(PASSES, room=_room(encoded, positions), is_serial=True)
    (batches, sizes), backend = dispatch.run(job, encoded, config, work)
    conditions = _conditions(table, batches)
    domains = {test.attribute: table.domains[test.attribute] for test in conditions.values()}
    schema = schema_of(table, names_at(table, positions), domains, sizes)
    with collector.making(sum(len(counts) for _, counts in batches)):
        rules = [rule for batch in batches for rule in _rules(schema, conditions, *batch)]
        rules = [rules[i] for i in _order(batches).tolist()]
    is_certain = all((counts[:, 0] == counts[:, 1]).all() for _, counts in batches)
    kind, notes = ("certain", []) if is_certain else ("possible", [UNCERTAIN])
    if not deadline.is_complete:
        notes.append(INCOMPLETE)
    return RuleSet(schema, tuple(rules), "local", kind, backend, notes=tuple(notes))


def _room(table: EncodedTable, positions: list[int]) -> int:
    """For the collapsed table, a batch of bits with its counts, and one rule's counts of values."""
    collapsed = memory_bounds.copy(table, memory_bounds.max_groups(table, positions))
    return collapsed + 16 * MAX_WORDS + 8 * sum(table.sizes)


def _wanted(
    rows: Representatives, batches: Iterator[Premises], min_correct: int, max_length: int | None
) -> Iterator[_Counted]:
    """The rules that are short and strong enough."""
    for premises in batches:
        if max_length is None or premises.items.shape[1] <= max_length:
            counts = rows.counted(premises)
            is_strong = counts[:, 1] >= min_correct
            yield premises.take(is_strong), counts[is_strong]


def _within_limit(batches: Iterator[_Counted]) -> Iterator[_Counted]:
    n_rules = 0
    for premises, counts in batches:
        check_count(n_rules := n_rules + len(counts))
        yield premises, counts


def _conditions(table: DecisionTable, batches: list[_Counted]) -> dict[int, Condition]:
    """The condition of each item that a rule has, in column order."""
    starts = np.cumsum([0, *table.encoded.sizes])
    is_used = np.zeros(starts[-1], bool)
    for premises, _ in batches:
        is_used[premises.items] = True
    items = np.flatnonzero(is_used)
    attributes, codes = decoded(starts, items)
    return {
        item: Condition(table.attributes[a], code, code)
        for item, a, code in zip(items.tolist(), attributes.tolist(), codes.tolist(), strict=True)
    }


def _rules(
    schema: Schema, conditions: dict[int, Condition], premises: Premises, counts: HostArray
) -> Iterator[Rule]:
    codes = (tuple(map(conditions.__getitem__, items)) for items in premises.items.tolist())
    return map(partial(Rule, schema), codes, premises.classes.tolist(), *counts.T.tolist())


def _order(batches: list[_Counted]) -> HostArray:
    """The rules that get most rows right come first. Ties go by class, and then by the items."""
    longest = max((premises.items.shape[1] for premises, _ in batches), default=0)
    keys = [np.empty((0, longest + 2), np.int32)]
    for (items, classes), counts in batches:
        padding = np.full((len(items), longest - items.shape[1]), -1)
        keys.append(np.column_stack([-counts[:, 1], classes, items, padding]).astype(np.int32))
    return np.lexsort(np.concatenate(keys).T[::-1])
