"""Counts intersections of sets of rows, and grows rules on them, as ``growing`` defines it."""

from typing import Any

import numpy as np

from roughgpu_kernels.common.keys import HASH_FACTOR
from roughgpu_kernels.host.rule_growth import Conditions, Quality
from roughgpu_kernels.runtime.intrinsics import popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import COUNT, HostArray

UNIT = np.uint64(1)
GOAL, OTHERS = range(2)
MEMO_BYTES = 1 << 26
MEMO_WORK = 4
"""Counts are remembered if making them reads so many times the words that remembering does."""
LEM2 = 0, 0, 0
"""In the place of a quality."""


class CompiledGrower:
    """Remembers counted sets, since rules start alike and their goals differ by a few rows."""

    def __init__(self, conditions: Conditions, quality: Quality | None) -> None:
        (n_words, n_sets), self._conditions = conditions.sets.words.shape, conditions
        everything, totals = conditions.everything, np.zeros(n_sets, COUNT)
        _add_rows(*conditions.sets, everything, np.zeros_like(everything), 1, totals)
        self._sizes = conditions.added_up(totals)
        self._quality = (quality.bonus, quality.spread, quality.base) if quality else LEM2
        n_slots = 2 + min(MEMO_BYTES // (16 * (n_words + n_sets)), 4 * n_words)
        self._memo = np.zeros((n_slots, 2, n_words), np.uint64)
        self._memo_counts = np.zeros((n_slots, 2, n_sets), COUNT)

    def __call__(self, goal: HostArray, others: HostArray) -> tuple[list[int], HostArray]:
        (sets, lows, ends, running), matched = self._conditions, self._conditions.everything
        choice, memo = (self._sizes, self._quality), (self._memo, self._memo_counts)
        chosen, left = np.empty(len(lows), np.int64), np.array([goal, others])
        n_chosen = _grow(*sets, lows, ends, running, *choice, *memo, left, chosen)
        n_needed = _needed(lows, ends, running, chosen[:n_chosen], others, matched)
        return chosen[:n_needed].tolist(), matched


@kernel
def _add_rows(
    words: HostArray,
    weights: HostArray,
    shared: HostArray,
    ours: HostArray,
    theirs: HostArray,
    sign: int,
    counts: HostArray,
) -> None:
    """For each set, add or take the rows that one mask has and another lacks."""
    for first in range(0, len(ours), 64):
        places = np.uint64(0)
        for i in range(np.uint64(min(len(ours) - first, 64))):
            w = np.uint64(first) + i
            places |= np.uint64(ours[w] & ~theirs[w] != 0) << i
        while places:
            w, places = np.uint64(first) + _lowest(places), places & (places - UNIT)
            mask, weight = ours[w] & ~theirs[w], sign * np.int64(shared[w])
            for s in range(np.uint64(len(counts) if weight else 0)):
                counts[s] += np.int64(popcount(words[w, s] & mask)) * weight
            while mask and not shared[w]:
                bit, mask = _lowest(mask), mask & (mask - UNIT)
                weight = sign * np.int64(weights[w, bit])
                for s in range(np.uint64(len(counts))):
                    counts[s] += np.int64(words[w, s] >> bit & UNIT) * weight


@inlined
def _lowest(word: Any) -> Any:
    return popcount((word - UNIT) & ~word)


@kernel
def _narrow(rows: HostArray, low: HostArray, end: HostArray, kept: HostArray) -> tuple[int, int]:
    """Keep the rows that meet a condition. Returns how many words keep some, and lose some."""
    n_kept = n_changed = 0
    for w in range(len(rows)):
        kept[w] = rows[w] & (low[w] ^ end[w])
        n_kept, n_changed = n_kept + (kept[w] != 0), n_changed + (kept[w] != rows[w])
    return n_kept, n_changed


@kernel
def _n_unequal(ours: HostArray, theirs: HostArray) -> int:
    n = 0
    for w in range(len(ours)):
        n += ours[w] != theirs[w]
    return n


@inlined
def _copy(source: HostArray, target: HostArray) -> None:
    """Several times as fast as Numba's assignment to a slice."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _best(
    lows: HostArray,
    ends: HostArray,
    sizes: HostArray,
    quality: tuple[int, int, int],
    counts: HostArray,
    is_open: HostArray,
) -> int:
    bonus, spread, base = quality
    below = np.zeros((counts.shape[1] + 1, 2), COUNT)
    for s in range(counts.shape[1]):
        below[s + 1, GOAL] = below[s, GOAL] + counts[GOAL, s]
        below[s + 1, OTHERS] = below[s, OTHERS] + counts[OTHERS, s]
    best, best_above, best_below, best_right, best_wrong = -1, 0, 1, 0, 0
    for c in range(len(lows)):
        right = below[ends[c], GOAL] - below[lows[c], GOAL]
        wrong = below[ends[c], OTHERS] - below[lows[c], OTHERS]
        if quality != LEM2:
            is_useful = wrong < counts[OTHERS, -1]
            above, under = right + bonus, spread * (right + wrong) + base
        else:
            is_useful, above, under, wrong = is_open[c], right, 1, sizes[c]
        lead = above * best_below - best_above * under  # both products are below 2**63
        if right and is_useful and (lead, right, -wrong) > (0, best_right, -best_wrong):
            best, best_above, best_below, best_right, best_wrong = c, above, under, right, wrong
    return best


@kernel
def _grow(
    words: HostArray,
    weights: HostArray,
    shared: HostArray,
    lows: HostArray,
    ends: HostArray,
    running: HostArray,
    sizes: HostArray,
    quality: tuple[int, int, int],
    memo: HostArray,
    memo_counts: HostArray,
    left: HostArray,
    chosen: HostArray,
) -> int:
    """Add conditions to ``chosen`` until they exclude the others in ``left``. Returns how many.

    Each step's counts start from whatever differs in the fewest words: no rows, the step before,
    or the memo's slot for these conditions. Any slot would be right, so the hash is only a guess.
    """
    kept, nothing = np.empty_like(left), np.zeros_like(left[0])
    for side in range(2):
        _add_rows(words, weights, shared, left[side], memo[0, side], 1, memo_counts[0, side])
        _add_rows(words, weights, shared, memo[0, side], left[side], -1, memo_counts[0, side])
        _copy(left[side], memo[0, side])
    counts, is_open, hashed = memo_counts[0].copy(), np.ones(len(lows), np.bool_), np.uint64(0)
    n_chosen = 0
    while _n_unequal(left[OTHERS], nothing):
        c = _best(lows, ends, sizes, quality, counts, is_open)
        chosen[n_chosen], is_open[c], n_chosen = c, False, n_chosen + 1
        mixed = np.uint64(c + 1) * np.uint64(HASH_FACTOR)
        hashed += (mixed ^ mixed >> np.uint64(29)) * np.uint64(HASH_FACTOR)
        slot = 1 + np.int64(hashed >> np.uint64(32)) % (len(memo) - 1)
        for side in range(2):
            before, rows, own = left[side], kept[side], counts[side]
            n_kept, n_changed = _narrow(before, running[lows[c]], running[ends[c]], rows)
            if side == OTHERS and quality == LEM2:
                continue  # which does not ask how many others are left
            work, known = min(n_kept, n_changed), memo[slot, side]
            is_costly = work * len(own) > MEMO_WORK * len(rows)
            if is_costly and _n_unequal(rows, known) < work:
                _copy(memo_counts[slot, side], own)
                _add_rows(words, weights, shared, rows, known, 1, own)
                _add_rows(words, weights, shared, known, rows, -1, own)
            elif n_changed <= n_kept:
                _add_rows(words, weights, shared, before, rows, -1, own)
            else:
                own[:] = 0
                _add_rows(words, weights, shared, rows, nothing, 1, own)
            if is_costly:
                _copy(rows, known)
                _copy(own, memo_counts[slot, side])
        left, kept = kept, left
    return n_chosen


@kernel
def _needed(
    lows: HostArray,
    ends: HostArray,
    running: HostArray,
    chosen: HostArray,
    others: HostArray,
    matched: HostArray,
) -> int:
    """Move the conditions that the rest cannot do without to the front, and return how many.

    Narrows ``matched`` to their rows.
    """
    by_later, later = np.empty((len(chosen), len(others)), np.uint64), others
    for i in range(len(chosen) - 1, -1, -1):
        own, low, end = by_later[i], running[lows[chosen[i]]], running[ends[chosen[i]]]
        for w in range(len(own)):
            own[w] = later[w] & (low[w] ^ end[w])
        later = own
    n_kept = 0
    for i, c in enumerate(chosen):
        later, left = by_later[i + 1] if i + 1 < len(chosen) else others, np.uint64(0)
        for w in range(len(later)):
            left |= later[w] & matched[w]
        if left:
            chosen[n_kept], n_kept = c, n_kept + 1
            low, end = running[lows[c]], running[ends[c]]
            for w in range(len(matched)):
                matched[w] &= low[w] ^ end[w]
    return n_kept
