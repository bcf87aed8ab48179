"""Applies rules to rows, a few at a time, so that memory does not grow with rows times rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.rules.recoding import NewRows
from roughgpu.rules.rule import Rule, Schema
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import rule_voting
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import COUNT, HostArray

CELLS_A_TASK = 1 << 18


class Votes(NamedTuple):
    winners: HostArray
    ways: HostArray
    """How each row got its class, as ``matching`` numbers the ways."""
    shares: HostArray | None


def votes(schema: Schema, rules: Sequence[Rule], rows: NewRows, with_shares: bool) -> Votes:
    fits, tests, lines_of_values = _bits(rules, rows)
    precedence = np.array(schema.by_precedence)
    ranks = np.argsort(precedence)[[rule.class_number for rule in rules]]
    weights = np.array([rule.vote for rule in rules], COUNT)
    n_digits = max((len(rule.codes) for rule in rules), default=0).bit_length()
    winners, ways = np.empty(rows.n_rows, np.uint16), np.empty(rows.n_rows, np.uint8)
    shares = np.empty((rows.n_rows, len(precedence))) if with_shares else None

    def count(run: tuple[int, int]) -> None:
        some = slice(*run)
        lines = np.empty((run[1] - run[0], len(tests)), np.int32)
        for a, (_, indices) in enumerate(rows.columns.values()):
            lines[:, a] = lines_of_values[a].take(indices[some])
        scores = np.zeros((len(lines), len(precedence)), COUNT)
        rule_voting.vote(lines, fits, tests, ranks, weights, n_digits, scores, ways[some])
        winners[some] = precedence[scores.argmax(axis=1)]
        if shares is not None:
            scores[ways[some] == rule_voting.UNMATCHED] = np.array(schema.class_sizes)[precedence]
            shares[some, precedence] = scores / scores.sum(axis=1, keepdims=True)

    progress.report("Applying the rules")
    if rows.n_rows:
        length = CELLS_A_TASK // (len(tests) + len(precedence)) + 1
        parallel_map(count, chunks(rows.n_rows, length), dispatch.cpu_threads(get_config()))
    return Votes(winners, ways, shares)


def _bits(rules: Sequence[Rule], rows: NewRows) -> tuple[HostArray, HostArray, list[HostArray]]:
    """``fits`` and ``tests`` for ``matching.vote``, and each new value's line in the former.

    An attribute has a line for each code that a rule accepts, and one for all other values.
    """
    n_bits = 64 * (len(rules) // 64 + 1)
    spans: dict[str, list[tuple[int, int, int]]] = {name: [] for name in rows.columns}
    for number, rule in enumerate(rules):
        for name, low, high in rule.codes:
            spans[name].append((number, low, high))
    fits, tests, lines, n_lines = [bitsets.empty(n_bits)], [bitsets.empty(n_bits)], [], 0
    for name, (codes, _) in rows.columns.items():
        line_of = {code: line for line, code in enumerate(_accepted(spans[name], codes), 1)}
        asking = bitsets.packed(bitsets.members_of([[n for n, _, _ in spans[name]]], n_bits))
        own = np.repeat(~asking, len(line_of) + 1, axis=0)
        for number, low, high in spans[name]:
            for line in filter(None, map(line_of.get, range(low, high + 1))):
                own[line, number >> 6] |= np.uint64(1 << (number & 63))
        lines.append(
            np.array([n_lines + line_of.get(code, 0) for code in codes.tolist()], np.int32)
        )
        fits, tests, n_lines = [*fits, own], [*tests, asking], n_lines + len(own)
    return np.concatenate(fits), np.concatenate(tests), lines


def _accepted(spans: Sequence[tuple[int, int, int]], codes: HostArray) -> Iterator[int]:
    accepted = {code for _, low, high in spans for code in range(low, high + 1)}
    return filter(accepted.__contains__, np.unique(codes).tolist())
