"""Grows rules with Numba, exactly as ``rule_growth`` defines it. Sets of rows are as there."""

from typing import TypeAlias

import numpy as np

from roughgpu_kernels.common.keys import HASH_FACTOR
from roughgpu_kernels.host.rule_growth import PEEL, Conditions, Quality, Tolerance
from roughgpu_kernels.host.rule_rows import (
    add_rows,
    common_weight,
    copy,
    keep,
    n_unequal,
    narrow,
    overlap,
)
from roughgpu_kernels.runtime.intrinsics import UNIT
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import COUNT, HostArray

GOAL, OTHERS = range(2)
MEMO_BYTES = 1 << 26
MEMO_WORK = 4
"""Counts are remembered if making them reads so many times the words that remembering does."""
LEM2 = 0, 0, 0
"""Stands in for a quality, since a kernel's argument has one type."""
Arrays: TypeAlias = tuple[HostArray, ...]
"""A plain tuple, which Numba takes faster than a named one. ``sets`` has the fields of ``RowSets``,
and ``spans`` the other fields of ``Conditions``."""
Ranking: TypeAlias = tuple[HostArray, tuple[int, int, int]]
"""The (n_conditions,) int64 rows of each condition, and the fields of a ``Quality``."""
Demand: TypeAlias = tuple[HostArray, HostArray, HostArray, int, int, int]
"""The other rows and the fields of a ``Tolerance``, whose precision is its two terms. Without a
tolerance, there are no scopes."""


class CompiledGrower:
    """Remembers counted sets, since rules start alike and their goals differ by a few rows."""

    def __init__(self, conditions: Conditions, quality: Quality | None) -> None:
        n_words, n_sets = len(conditions.sets.weights), conditions.sets.words.shape[1]
        self._conditions = conditions
        everything, totals = conditions.everything, np.zeros(n_sets, COUNT)
        _add_all(tuple(conditions.sets), everything, np.zeros_like(everything), totals)
        fields = (quality.bonus, quality.spread, quality.base) if quality else LEM2
        self._ranking = conditions.added_up(totals), fields
        n_slots = 2 + min(MEMO_BYTES // (16 * (n_words + n_sets)), 4 * n_words)
        rows = np.zeros((n_slots, 2, n_words), np.uint64)
        self._memory = rows, np.zeros((n_slots, 2, n_sets), COUNT)
        self._no_scopes = np.zeros((0, n_words), np.uint64)

    def __call__(
        self, goal: HostArray, others: HostArray, tolerance: Tolerance | None = None
    ) -> tuple[list[int], HostArray]:
        sets, spans = tuple(self._conditions.sets), self._conditions[1:]
        chosen, matched = np.empty(len(spans[0]), np.int64), self._conditions.everything
        left, demand = np.array([goal, others]), (others, others, self._no_scopes, 1, 1, 0)
        if tolerance is not None:
            right, scopes, precision, max_others = tolerance
            demand = others, right, scopes, precision.numerator, precision.denominator, max_others
        n_kept = _rule(sets, spans, self._ranking, self._memory, demand, left, chosen, matched)
        return chosen[:n_kept].tolist(), matched


@kernel
def _add_all(sets: Arrays, inside: HostArray, outside: HostArray, counts: HostArray) -> None:
    """``add_rows``, for Python to call."""
    add_rows(sets[0], sets[1], sets[2], sets[3], inside, outside, 1, counts)


@subroutine
def _mark(spans: Arrays, condition: int, meeting: HostArray) -> None:
    """Put in (n_words,) ``meeting`` the rows that meet a condition."""
    lows, ends, running, lists, offsets, _ = spans
    if len(running):
        low, end = running[lows[condition]], running[ends[condition]]
        for w in range(len(meeting)):
            meeting[w] = low[w] ^ end[w]
        return
    for w in range(len(meeting)):
        meeting[w] = 0
    for i in range(offsets[lows[condition]], offsets[ends[condition]]):
        row = np.uint64(lists[i])
        meeting[row >> np.uint64(6)] |= UNIT << (row & np.uint64(63))


@subroutine
def _is_precise(sets: Arrays, demand: Demand, matched: HostArray) -> bool:
    """Whether a rule that matches an (n_words,) set of rows is precise enough."""
    weights, shared = sets[1], sets[2]
    others, right, scopes, numerator, denominator, max_others = demand
    if common_weight(weights, shared, matched, others) > max_others:
        return False
    matched_right = np.empty(len(matched), np.uint64)
    narrow(matched, right, matched_right)
    for scope in scopes:
        n_right = common_weight(weights, shared, matched_right, scope)
        if n_right * denominator < common_weight(weights, shared, matched, scope) * numerator:
            return False
    return True


@subroutine
def _best(spans: Arrays, ranking: Ranking, counts: HostArray, is_open: HostArray) -> int:
    """The condition to add next.

    counts : (2, n_sets) int64, each set's rows of the goal and of the others that still match
    is_open : (n_conditions,) bool, whether each condition is still unused
    """
    (lows, ends, _, _, _, is_fine), (sizes, quality) = spans, ranking
    bonus, spread, base = quality
    below = np.zeros((counts.shape[1] + 1, 2), COUNT)
    for s in range(counts.shape[1]):
        below[s + 1, GOAL] = below[s, GOAL] + counts[GOAL, s]
        below[s + 1, OTHERS] = below[s, OTHERS] + counts[OTHERS, s]
    best, best_above, best_below, best_right, best_wrong = -1, 0, 1, 0, 0
    n_others = counts[OTHERS, -1]
    for c in range(len(lows)):
        right = below[ends[c], GOAL] - below[lows[c], GOAL]
        if not spread and right < best_right:
            continue  # since the quality is then the rows of the goal
        wrong = below[ends[c], OTHERS] - below[lows[c], OTHERS]
        if is_fine[c] and PEEL * (n_others - wrong) < n_others:
            continue
        if quality != LEM2:
            is_useful = wrong < n_others
            above, under = right + bonus, spread * (right + wrong) + base
        else:
            is_useful, above, under, wrong = is_open[c], right, 1, sizes[c]
        lead = above * best_below - best_above * under  # both products are below 2**63
        if right and is_useful and (lead, right, -wrong) > (0, best_right, -best_wrong):
            best, best_above, best_below, best_right, best_wrong = c, above, under, right, wrong
    return best


@subroutine
def _grow(
    sets: Arrays,
    spans: Arrays,
    ranking: Ranking,
    memory: Arrays,
    demand: Demand,
    left: HostArray,
    chosen: HostArray,
    matched: HostArray,
) -> int:
    """Add conditions to ``chosen`` until they are precise enough. Returns how many.

    Each step's counts start from whatever differs in the fewest words: no rows, the step before,
    or the memo's slot for these conditions. Any slot would be right, so the hash is only a guess.

    memory : the (n_slots, 2, n_words) uint64 rows of each slot, and their (n_slots, 2, n_sets)
        int64 counts. Slot 0 has the start of the last rule.
    left : (2, n_words) uint64, the goal and the other rows; overwritten
    chosen : (n_conditions,) int64, filled from the front
    matched : (n_words,) uint64, all rows at first; overwritten
    """
    (memo, memo_counts), is_fine = memory, spans[5]
    words, weights, shared, members = sets
    counts_others = ranking[1] != LEM2 or is_fine.any()
    # The cost of counting one word of rows, and of filling a slot.
    n_read, n_remembered = memo_counts.shape[2], left.shape[1]
    if len(members) and n_read > 64 * members.shape[1]:
        n_read, n_remembered = 64 * members.shape[1], left.shape[1] + memo_counts.shape[2]
    kept, nothing = np.empty(left.shape, np.uint64), np.zeros(len(matched), np.uint64)
    counts = np.empty((2, memo_counts.shape[2]), COUNT)
    for side in range(2):
        add_rows(
            words, weights, shared, members, left[side], memo[0, side], 1, memo_counts[0, side]
        )
        add_rows(
            words, weights, shared, members, memo[0, side], left[side], -1, memo_counts[0, side]
        )
        copy(left[side], memo[0, side])
        copy(memo_counts[0, side], counts[side])
    is_open, hashed = np.ones(len(is_fine), np.bool_), np.uint64(0)
    n_chosen, is_tolerant, meeting = 0, len(demand[2]) > 0, np.empty(len(matched), np.uint64)
    while overlap(left[OTHERS], left[OTHERS]):
        if is_tolerant and _is_precise(sets, demand, matched):
            break
        c = _best(spans, ranking, counts, is_open)
        chosen[n_chosen], is_open[c], n_chosen = c, False, n_chosen + 1
        _mark(spans, c, meeting)
        if is_tolerant:
            keep(matched, meeting)
        mixed = np.uint64(c + 1) * np.uint64(HASH_FACTOR)
        hashed += (mixed ^ mixed >> np.uint64(29)) * np.uint64(HASH_FACTOR)
        slot = 1 + np.int64(hashed >> np.uint64(32)) % (len(memo) - 1)
        for side in range(2):
            before, rows, side_counts = left[side], kept[side], counts[side]
            n_kept, n_changed = narrow(before, meeting, rows)
            if side == OTHERS and not counts_others:
                continue
            work, known = min(n_kept, n_changed), memo[slot, side]
            is_costly = work * n_read > MEMO_WORK * n_remembered
            if is_costly and n_unequal(rows, known) < work:
                copy(memo_counts[slot, side], side_counts)
                add_rows(words, weights, shared, members, rows, known, 1, side_counts)
                add_rows(words, weights, shared, members, known, rows, -1, side_counts)
            elif n_changed <= n_kept:
                add_rows(words, weights, shared, members, before, rows, -1, side_counts)
            else:
                side_counts[:] = 0
                add_rows(words, weights, shared, members, rows, nothing, 1, side_counts)
            if is_costly:
                copy(rows, known)
                copy(side_counts, memo_counts[slot, side])
        left, kept = kept, left
    return n_chosen


@subroutine
def _needed(
    sets: Arrays, spans: Arrays, demand: Demand, chosen: HostArray, matched: HostArray
) -> int:
    """Move the conditions that the rest cannot do without to the front, and return how many.

    ``chosen`` is (n_chosen,) int64. ``matched`` starts as all rows, and is narrowed to the rule's.
    """
    others, is_tolerant = demand[0], len(demand[2]) > 0
    by_later = np.empty((len(chosen) + 1, len(others)), np.uint64)
    meeting = np.empty((len(chosen), len(others)), np.uint64)
    copy(matched if is_tolerant else others, by_later[-1])
    for i in range(len(chosen) - 1, -1, -1):
        _mark(spans, chosen[i], meeting[i])
        narrow(by_later[i + 1], meeting[i], by_later[i])
    n_kept = 0
    for i, c in enumerate(chosen):
        without = by_later[i + 1]
        if is_tolerant:
            keep(without, matched)
        if overlap(without, matched) and not (is_tolerant and _is_precise(sets, demand, without)):
            chosen[n_kept], n_kept = c, n_kept + 1
            keep(matched, meeting[i])
    return n_kept


@kernel
def _rule(
    sets: Arrays,
    spans: Arrays,
    ranking: Ranking,
    memory: Arrays,
    demand: Demand,
    left: HostArray,
    chosen: HostArray,
    matched: HostArray,
) -> int:
    """``_grow`` and then ``_needed``, in one call from Python. Returns the number of conditions."""
    everything = np.empty(len(matched), np.uint64)
    copy(matched, everything)
    n_chosen = _grow(sets, spans, ranking, memory, demand, left, chosen, matched)
    while True:
        copy(everything, matched)
        n_kept = _needed(sets, spans, demand, chosen[:n_chosen], matched)
        if n_kept == n_chosen or not len(demand[2]):
            return n_kept
        n_chosen = n_kept
