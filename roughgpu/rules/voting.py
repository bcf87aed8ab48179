"""Applies rules to rows, a few at a time, so that memory does not grow with rows times rules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.encoding.new_rows import NewRows
from roughgpu.rules import matching
from roughgpu.rules.conditions import Condition
from roughgpu.rules.rule import Rule, Schema
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import rule_voting
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import COUNT, HostArray

ENTRIES_A_TASK = 1 << 18


class Votes(NamedTuple):
    winners: HostArray
    ways: HostArray
    """How each row got its class, as ``rule_voting`` numbers the ways."""
    scores: HostArray | None
    """Each class's votes, as (n_rows, n_classes), if they were asked for."""


def votes(schema: Schema, rules: Sequence[Rule], rows: NewRows, with_scores: bool = False) -> Votes:
    """Each row's class and how it came about; on request, each class's votes."""
    fits, tests, rows_of_values = _bits(schema, rules, rows)
    precedence = np.array(schema.by_precedence)
    ranks = np.argsort(precedence)[[rule.class_number for rule in rules]]
    weights = np.array([rule.vote for rule in rules], COUNT)
    n_digits = max((len(rule.codes) for rule in rules), default=0).bit_length()
    winners, ways = np.empty(rows.n_rows, np.uint16), np.empty(rows.n_rows, np.uint8)
    all_scores = np.empty((rows.n_rows, len(precedence)), COUNT) if with_scores else None

    def count(run: tuple[int, int]) -> None:
        batch = slice(*run)
        fit_rows = np.empty((run[1] - run[0], len(tests)), np.int32)
        for a, (_, indices) in enumerate(rows.columns.values()):
            fit_rows[:, a] = rows_of_values[a].take(indices[batch])
        scores = np.zeros((len(fit_rows), len(precedence)), COUNT)
        rule_voting.vote(fit_rows, fits, tests, ranks, weights, n_digits, scores, ways[batch])
        winners[batch] = precedence[scores.argmax(axis=1)]
        if all_scores is not None:
            all_scores[batch, precedence] = scores

    progress.report("Applying the rules")
    if rows.n_rows:
        length = ENTRIES_A_TASK // (len(tests) + len(precedence)) + 1
        parallel_map(count, chunks(rows.n_rows, length), dispatch.cpu_threads(get_config()))
    return Votes(winners, ways, all_scores)


def _bits(
    schema: Schema, rules: Sequence[Rule], rows: NewRows
) -> tuple[HostArray, HostArray, list[HostArray]]:
    """``fits`` and ``tests`` for ``rule_voting.vote``, and each new value's row in ``fits``.

    The values of an attribute that no condition tells apart share a row.
    """
    n_bits = 64 * (len(rules) // 64 + 1)
    askers: dict[str, dict[Condition, list[int]]] = {name: {} for name in rows.columns}
    for number, rule in enumerate(rules):
        for condition in rule.codes:
            askers[condition.attribute].setdefault(condition, []).append(number)
    fits, tests, fit_rows, n_fit_rows = [bitsets.empty(n_bits)], [bitsets.empty(n_bits)], [], 0
    for name, by_condition in askers.items():
        domain = schema.domains[name]
        spans = np.array([matching.span(c, domain) for c in by_condition], np.int64).reshape(-1, 2)
        places = matching.places(rows, name, domain)
        stretches = np.searchsorted(np.unique(spans + np.array([0, 1])), places, "right")
        _, examples, row_of_value = np.unique(stretches, return_index=True, return_inverse=True)
        asking = np.zeros((1, n_bits // 64), np.uint64)
        failing = np.zeros((len(examples), n_bits // 64), np.uint64)
        for condition, numbers in by_condition.items():
            bits = bitsets.packed(bitsets.members_of([numbers], n_bits))
            asking |= bits
            failing[~matching.meets(condition, domain, places[examples])] |= bits
        fit_rows.append((n_fit_rows + row_of_value).astype(np.int32))
        fits, tests, n_fit_rows = [*fits, ~failing], [*tests, asking], n_fit_rows + len(failing)
    return np.concatenate(fits), np.concatenate(tests), fit_rows
