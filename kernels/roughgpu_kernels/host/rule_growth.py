"""Grows one rule: adds conditions until it is precise enough, and drops those that are spare.

A set of rows is (n_words,) uint64: row r is bit r % 64 of word r // 64.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from roughgpu_kernels.common import bitsets
from roughgpu_kernels.table import COUNT, WEIGHT, HostArray

EXACT_FLOATS = 1 << 26
"""Unequal fractions with denominators below this are unequal as floats."""
PEEL = 8
"""A fine condition may be added only if it rules out one in so many of the other rows left."""


class RowSets(NamedTuple):
    words: HostArray
    """(n_words, n_sets) uint64, so that one word of all the sets is contiguous. If that would take
    too much memory, its shape is (0, n_sets), and there are ``members``."""
    weights: HostArray
    """(n_words, 64) uint32: the weight of each bit's row."""
    shared: HostArray
    """(n_words,) uint32: the weight that all rows of a word have, or else 0."""
    members: HostArray
    """(n_rows, n_sets_of_a_row) uint32: the sets that hold each row, by which many sets are
    counted more quickly. Otherwise its shape is (0, 0)."""

    @classmethod
    def of(
        cls, words: HostArray, weights: HostArray, members: HostArray | None = None
    ) -> "RowSets":
        """``weights`` is (n_rows,). Counting is quickest if the rows are sorted by weight."""
        by_bit = np.pad(weights, (0, 64 * bitsets.n_words(len(weights)) - len(weights)), "edge")
        by_bit = by_bit.astype(WEIGHT).reshape(-1, 64)
        shared = np.where((by_bit == by_bit[:, :1]).all(axis=1), by_bit[:, 0], 0)
        members = np.zeros((0, 0), np.uint32) if members is None else members
        return cls(np.ascontiguousarray(words, bitsets.WORD), by_bit, shared, members)

    def weigh(self, mask: HostArray) -> HostArray:
        """The weight of each set's rows within an (n_words,) uint64 mask, as (n_sets,) int64."""
        if len(self.members):
            rows = bitsets.positions(mask)
            weights = self.weights.ravel()[rows].repeat(self.members.shape[1])
            return np.bincount(self.members[rows].ravel(), weights, self.words.shape[1]).astype(
                COUNT
            )
        words = np.flatnonzero(mask)
        both, shared = self.words[words] & mask[words, None], self.shared[words].astype(COUNT)
        counts = shared @ np.bitwise_count(both)
        for word, bits in zip(words[shared == 0], both[shared == 0], strict=True):
            counts += bitsets.unpacked(bits[:, None], 64) @ self.weights[word].astype(COUNT)
        return counts

    def total(self, mask: HostArray) -> int:
        """The weight of the rows of an (n_words,) uint64 mask."""
        return int(self.weights.ravel()[bitsets.positions(mask)].sum(dtype=COUNT))


class Conditions(NamedTuple):
    """Each condition is the union of a run of disjoint sets. The last set has all rows."""

    sets: RowSets
    lows: HostArray
    ends: HostArray
    """``lows`` and ``ends`` are (n_conditions,) uint32: the range of each condition's sets."""
    running: HostArray
    """(n_sets + 1, n_words) uint64: the exclusive or of the sets before each. Two give a run.
    If the sets have no ``words``, it has no rows."""
    lists: HostArray
    offsets: HostArray
    """In that case, the uint32 rows of the sets end to end, and the (n_sets + 1,) int64 offsets."""
    is_fine: HostArray
    """(n_conditions,) bool: the ranges of attributes without bins. Without ``PEEL``, a rule
    would take a step for each value."""

    @classmethod
    def of(
        cls, sets: RowSets, lows: HostArray, ends: HostArray, is_fine: HostArray
    ) -> "Conditions":
        n_words, n_sets, is_listed = len(sets.weights), sets.words.shape[1], not len(sets.words)
        running = np.zeros((0 if is_listed else n_sets + 1, n_words), bitsets.WORD)
        lists, offsets = np.empty(0, np.uint32), np.zeros(n_sets + 1, COUNT)
        if is_listed:
            lists = np.concatenate([np.argsort(s).astype(np.uint32) for s in sets.members.T])
            np.cumsum(
                sum(np.bincount(s, minlength=n_sets) for s in sets.members.T), out=offsets[1:]
            )
        else:
            running[1:] = sets.words.T
            np.bitwise_xor.accumulate(running, out=running)
        return cls(sets, lows, ends, running, lists, offsets, is_fine)

    @property
    def everything(self) -> HostArray:
        if len(self.running):
            return self.running[-1] ^ self.running[-2]
        n_rows, rows = len(self.sets.members), ~np.zeros(self.running.shape[1], bitsets.WORD)
        rows[-1] >>= np.uint64(-n_rows % 64)
        return rows

    def rows(self, conditions: Sequence[int]) -> HostArray:
        """The rows that meet all of some conditions."""
        rows = self.everything
        for condition in conditions:
            rows &= self._union(self.lows[condition], self.ends[condition])
        return rows

    def _union(self, low: int, end: int) -> HostArray:
        if len(self.running):
            return self.running[end] ^ self.running[low]
        is_member = np.zeros((1, len(self.sets.members)), bool)
        is_member[0, self.lists[self.offsets[low] : self.offsets[end]]] = True
        return bitsets.packed(is_member)[0]

    def added_up(self, counts: HostArray) -> HostArray:
        """Counts by condition, as (n_conditions,) int64, from (n_sets,) int64 counts by set."""
        below = np.zeros(len(counts) + 1, COUNT)
        counts.cumsum(out=below[1:])
        return below.take(self.ends) - below.take(self.lows)


class Quality(NamedTuple):
    """(p + bonus) / (spread × (p + n) + base), for p rows of the goal and n others.

    The best condition has the greatest quality of those that keep some of the goal and rule out
    some other row. Ties go to the larger p, the smaller n, and the first. Without a quality, as in
    LEM2, it is the unused one with the largest p. Ties go to the fewest rows in all, and the first.
    """

    bonus: int
    spread: int
    base: int


class Tolerance(NamedTuple):
    """A rule is precise enough if it matches at most ``max_others`` of the other rows, and if in
    each scope the fraction ``precision`` of the rows that it matches are ``right``.

    Any rule that matches none of the other rows must be so.
    """

    right: HostArray
    """(n_words,) uint64."""
    scopes: HostArray
    """(n_scopes, n_words) uint64."""
    precision: Fraction
    """Its denominator is below 2**31."""
    max_others: int


class Grow(Protocol):
    def __call__(
        self, goal: HostArray, others: HostArray, tolerance: Tolerance | None = None
    ) -> tuple[list[int], HostArray]:
        """Conditions that keep some of the goal and are precise enough, and the rows they match.

        Without a tolerance, they match none of the others.
        """


class Grower:
    """A ``Grow`` in plain NumPy: the definition, and the quickest to start."""

    def __init__(self, conditions: Conditions, quality: Quality | None) -> None:
        self._weigh, self._conditions, self._quality = conditions.sets.weigh, conditions, quality
        sizes = conditions.added_up(self._weigh(conditions.everything))
        self._by_size = np.argsort(sizes, kind="stable")
        self._has_fine = bool(conditions.is_fine.any())

    def __call__(
        self, goal: HostArray, others: HostArray, tolerance: Tolerance | None = None
    ) -> tuple[list[int], HostArray]:
        def suffices(matched: HostArray) -> bool:
            if tolerance is None:
                return not (matched & others).any()
            total, precision = self._conditions.sets.total, tolerance.precision
            return total(matched & others) <= tolerance.max_others and all(
                total(rows & tolerance.right) >= precision * total(rows)
                for rows in tolerance.scopes & matched
            )

        left, chosen = np.array([goal, others, self._conditions.everything]), list[int]()
        while not suffices(left[2]):
            is_lem2 = self._quality is None
            chosen.append(self._broadest(left[:2], chosen) if is_lem2 else self._best(left[:2]))
            left &= self._conditions.rows(chosen[-1:])
        kept, matched = self._needed(chosen, suffices)
        while tolerance is not None and kept != chosen:  # a broader rule may be more precise
            chosen, (kept, matched) = kept, self._needed(kept, suffices)
        return kept, matched

    def _broadest(self, left: HostArray, used: list[int]) -> int:
        """LEM2's choice. ``left`` is (2, n_words): the goal and the other rows that still match."""
        right = self._conditions.added_up(self._weigh(left[0]))
        right[used] = 0
        if self._has_fine:
            others = self._weigh(left[1])
            right[self._is_too_fine(self._conditions.added_up(others), others[-1])] = 0
        return int(self._by_size[right[self._by_size].argmax()])

    def _best(self, left: HostArray) -> int:
        """The condition of the greatest quality, with ``left`` as in ``_broadest``."""
        assert self._quality
        (bonus, spread, base), counts = self._quality, list(map(self._weigh, left))
        right, wrong = map(self._conditions.added_up, counts)
        if self._has_fine:
            right[self._is_too_fine(wrong, counts[1][-1])] = 0
        useful = np.flatnonzero((right > 0) & (wrong < counts[1][-1]))
        right, wrong = right[useful], wrong[useful]
        above, below = right + bonus, spread * (right + wrong) + base
        tied = np.flatnonzero(above / below == (above / below).max())
        if len(tied) > 1 and below[tied].max() >= EXACT_FLOATS:
            exact = list(map(Fraction, above[tied].tolist(), below[tied].tolist()))
            tied = tied[np.array(exact) == max(exact)]
        return int(useful[tied[np.lexsort([wrong[tied], -right[tied]])[0]]])

    def _is_too_fine(self, wrong: HostArray, n_others: int) -> HostArray:
        return self._conditions.is_fine & (PEEL * (n_others - wrong) < n_others)

    def _needed(
        self, chosen: list[int], suffices: Callable[[HostArray], bool]
    ) -> tuple[list[int], HostArray]:
        """Drop, in order, each condition that the rest can do without."""
        sets = [self._conditions.rows([condition]) for condition in chosen]
        kept, matched = [], self._conditions.everything
        by_later = np.bitwise_and.accumulate([matched, *sets[::-1]])[-2::-1]
        for condition, meeting, later in zip(chosen, sets, by_later, strict=False):
            if not suffices(matched & later):
                kept.append(condition)
                matched &= meeting
        return kept, matched
