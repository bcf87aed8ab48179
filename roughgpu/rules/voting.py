"""Applies rules to rows, a few at a time, so that memory does not grow with rows times rules."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.encoding.new_rows import NewRows
from roughgpu.rules import matching
from roughgpu.rules.conditions import Condition
from roughgpu.rules.rule import Rule, Schema
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host import rule_voting
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import COUNT, HostArray, code_type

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
        parallel_map(count, chunks(rows.n_rows, length), choice.cpu_threads(get_config()))
    return Votes(winners, ways, all_scores)


def _bits(
    schema: Schema, rules: Sequence[Rule], rows: NewRows
) -> tuple[HostArray, HostArray, list[HostArray]]:
    """``fits`` and ``tests`` for ``rule_voting.vote``, and each new value's row in ``fits``.

    The values of an attribute that no condition tells apart share a row.
    """
    n_words = len(rules) // 64 + 1
    no_rows = np.empty((0, n_words), np.uint64)
    fits, tests, fit_rows, n_fit_rows = [no_rows], [no_rows], [], 0
    for name, numbers, (starts, ends, is_plain) in _asked(schema, rules, list(rows.columns)):
        repeats = np.arange(len(numbers)) - numbers.searchsorted(numbers)
        places = matching.places(rows, name, schema.domains[name])
        stretches = np.searchsorted(np.unique([starts, ends]), places, "right")
        _, examples, row_of_value = np.unique(stretches, return_index=True, return_inverse=True)
        spans = np.array([numbers, is_plain, *places[examples].searchsorted([starts, ends])])
        meeting = ~np.zeros((len(examples), n_words), np.uint64)
        for repeat in np.unique(repeats):
            meeting &= ~_failing(spans[:, repeats == repeat], meeting.shape)
        fits.append(meeting)
        tests.append(bitsets.packed(bitsets.members_of([numbers], 64 * n_words)))
        fit_rows.append((n_fit_rows + row_of_value).astype(np.int32))
        n_fit_rows += len(meeting)
    return np.concatenate(fits), np.concatenate(tests), fit_rows


def _asked(
    schema: Schema, rules: Sequence[Rule], names: list[str]
) -> Iterator[tuple[str, HostArray, HostArray]]:
    """Each attribute, with the rule of each condition on it, rising, and what the conditions take.

    The last is (3, n_conditions): where a run of places starts and ends, and whether it is taken.
    """
    distinct: dict[Condition, int] = defaultdict(itertools.count().__next__)
    codes = [rule.codes for rule in rules]
    kinds = np.fromiter(map(distinct.__getitem__, itertools.chain.from_iterable(codes)), np.int32)
    owners = np.arange(len(codes), dtype=np.int32).repeat([*map(len, codes)])
    runs = np.empty((3, len(distinct)), np.int64)
    for kind, condition in enumerate(distinct):
        first, last = matching.span(condition, schema.domains[condition.attribute])
        runs[:, kind] = first, last + 1, condition.operator != "!="
    positions = {name: a for a, name in enumerate(names)}
    attributes = np.array([positions[c.attribute] for c in distinct], code_type(len(names)))[kinds]
    by_attribute = np.split(
        attributes.argsort(kind="stable"), np.bincount(attributes, minlength=len(names)).cumsum()
    )
    for name, chosen in zip(names, by_attribute, strict=False):
        yield name, owners[chosen].astype(np.int64), runs[:, kinds[chosen]]


def _failing(spans: HostArray, shape: tuple[int, ...]) -> HostArray:
    """The rules that each value fails, as (n_values, n_words) uint64, for one condition a rule.

    ``spans`` is (4, n_conditions): the rule; whether it takes a run of the values, or else excludes
    it; and where that run starts and ends.
    """
    numbers, is_plain, starts, ends = spans
    words, bits = numbers // 64, np.uint64(1) << (numbers % 64).astype(np.uint64)
    changes = np.zeros((shape[0] + 1, shape[1]), np.uint64)
    np.bitwise_xor.at(changes[0], words, bits * is_plain.astype(np.uint64))
    np.bitwise_xor.at(changes, (starts, words), bits)
    np.bitwise_xor.at(changes, (ends, words), bits)
    return np.bitwise_xor.accumulate(changes, out=changes)[:-1]
