"""Applies rules to rows, a few at a time, so that memory does not grow with rows times rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.encoding.new_rows import NewRows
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
    fractions: HostArray | None


def votes(
    schema: Schema, rules: Sequence[Rule], rows: NewRows, with_fractions: bool = False
) -> Votes:
    """Each row's class and how it came about; on request, each class's fraction of the votes."""
    fits, tests, rows_of_values = _bits(rules, rows)
    precedence = np.array(schema.by_precedence)
    ranks = np.argsort(precedence)[[rule.class_number for rule in rules]]
    weights = np.array([rule.vote for rule in rules], COUNT)
    n_digits = max((len(rule.codes) for rule in rules), default=0).bit_length()
    winners, ways = np.empty(rows.n_rows, np.uint16), np.empty(rows.n_rows, np.uint8)
    fractions = np.empty((rows.n_rows, len(precedence))) if with_fractions else None

    def count(run: tuple[int, int]) -> None:
        batch = slice(*run)
        fit_rows = np.empty((run[1] - run[0], len(tests)), np.int32)
        for a, (_, indices) in enumerate(rows.columns.values()):
            fit_rows[:, a] = rows_of_values[a].take(indices[batch])
        scores = np.zeros((len(fit_rows), len(precedence)), COUNT)
        rule_voting.vote(fit_rows, fits, tests, ranks, weights, n_digits, scores, ways[batch])
        winners[batch] = precedence[scores.argmax(axis=1)]
        if fractions is not None:
            scores[ways[batch] == rule_voting.UNMATCHED] = np.array(schema.class_sizes)[precedence]
            fractions[batch, precedence] = scores / scores.sum(axis=1, keepdims=True)

    progress.report("Applying the rules")
    if rows.n_rows:
        length = ENTRIES_A_TASK // (len(tests) + len(precedence)) + 1
        parallel_map(count, chunks(rows.n_rows, length), dispatch.cpu_threads(get_config()))
    return Votes(winners, ways, fractions)


def _bits(rules: Sequence[Rule], rows: NewRows) -> tuple[HostArray, HostArray, list[HostArray]]:
    """``fits`` and ``tests`` for ``rule_voting.vote``, and each new value's row in ``fits``.

    An attribute has a row for each code that a rule accepts, and one for all other values.
    """
    n_bits = 64 * (len(rules) // 64 + 1)
    spans: dict[str, list[tuple[int, int, int]]] = {name: [] for name in rows.columns}
    for number, rule in enumerate(rules):
        for name, low, high in rule.codes:
            spans[name].append((number, low, high))
    fits, tests, fit_rows, n_fit_rows = [bitsets.empty(n_bits)], [bitsets.empty(n_bits)], [], 0
    for name, (codes, _) in rows.columns.items():
        row_of = {code: fit_row for fit_row, code in enumerate(_accepted(spans[name], codes), 1)}
        asking = bitsets.packed(bitsets.members_of([[n for n, _, _ in spans[name]]], n_bits))
        fitting = np.repeat(~asking, len(row_of) + 1, axis=0)
        for number, low, high in spans[name]:
            for fit_row in filter(None, map(row_of.get, range(low, high + 1))):
                fitting[fit_row, number >> 6] |= np.uint64(1 << (number & 63))
        places = [n_fit_rows + row_of.get(code, 0) for code in codes.tolist()]
        fit_rows.append(np.array(places, np.int32))
        fits, tests, n_fit_rows = [*fits, fitting], [*tests, asking], n_fit_rows + len(fitting)
    return np.concatenate(fits), np.concatenate(tests), fit_rows


def _accepted(spans: Sequence[tuple[int, int, int]], codes: HostArray) -> Iterator[int]:
    accepted = {code for _, low, high in spans for code in range(low, high + 1)}
    return filter(accepted.__contains__, np.unique(codes).tolist())
