"""Grows one rule: adds conditions until no other row is left, and drops those that are spare.

Sets of rows are lines of words, as in ``row_sets``.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from roughgpu_kernels.host.row_sets import Intersections, RowSets
from roughgpu_kernels.table import COUNT, HostArray

EXACT_FLOATS = 1 << 26
"""Unequal fractions with denominators below this are unequal as floats."""


class Conditions(NamedTuple):
    """Each is the union of a run of sets that share no row. The last set has all rows."""

    sets: RowSets
    lows: HostArray
    ends: HostArray
    running: HostArray
    """By set and word, the exclusive or of the sets before it. Two lines give any run."""

    @classmethod
    def of(cls, sets: RowSets, lows: HostArray, ends: HostArray) -> "Conditions":
        running = np.zeros((sets.words.shape[1] + 1, len(sets.words)), sets.words.dtype)
        running[1:] = sets.words.T
        return cls(sets, lows, ends, np.bitwise_xor.accumulate(running, out=running))

    @property
    def everything(self) -> HostArray:
        return self.running[-1] ^ self.running[-2]

    def rows(self, conditions: Sequence[int]) -> HostArray:
        """Those that meet all of some conditions."""
        rows = self.everything
        for condition in conditions:
            rows &= self.running[self.ends[condition]] ^ self.running[self.lows[condition]]
        return rows

    def added_up(self, counts: HostArray) -> HostArray:
        """Counts by condition, from counts by set."""
        below = np.zeros((len(counts), counts.shape[1] + 1), COUNT)
        counts.cumsum(axis=1, out=below[:, 1:])
        return below.take(self.ends, axis=1) - below.take(self.lows, axis=1)


class Quality(NamedTuple):
    """(p + bonus) / (spread × (p + n) + base), for p rows of the goal and n others.

    The best condition has the greatest quality of those that keep some of the goal and rule out
    some other row. Ties go to the larger p, the smaller n, and the first. Without a quality, as in
    LEM2, it is the unused one with the largest p. Ties go to the fewest rows in all, and the first.
    """

    bonus: int
    spread: int
    base: int


class Grow(Protocol):
    def __call__(self, goal: HostArray, others: HostArray) -> tuple[list[int], HostArray]:
        """Conditions that keep some of the goal and none of the others, and the rows they match."""


class Grower:
    """``Backend.grower`` as it is defined."""

    def __init__(
        self, intersect: Intersections, conditions: Conditions, quality: Quality | None
    ) -> None:
        self._intersect, self._conditions, self._quality = intersect, conditions, quality
        sizes = conditions.added_up(intersect(conditions.everything[None]))[0]
        self._by_size = np.argsort(sizes, kind="stable")

    def __call__(self, goal: HostArray, others: HostArray) -> tuple[list[int], HostArray]:
        left, chosen = np.array([goal, others]), list[int]()
        while left[1].any():
            is_lem2 = self._quality is None
            chosen.append(self._broadest(left, chosen) if is_lem2 else self._best(left))
            left &= self._conditions.rows(chosen[-1:])
        return self._needed(chosen, others)

    def _broadest(self, left: HostArray, used: list[int]) -> int:
        right = self._conditions.added_up(self._intersect(left[:1]))[0]
        right[used] = 0
        return int(self._by_size[right[self._by_size].argmax()])

    def _best(self, left: HostArray) -> int:
        assert self._quality
        (bonus, spread, base), counts = self._quality, self._intersect(left)
        right, wrong = self._conditions.added_up(counts)
        useful = np.flatnonzero((right > 0) & (wrong < counts[1, -1]))
        right, wrong = right[useful], wrong[useful]
        above, below = right + bonus, spread * (right + wrong) + base
        tied = np.flatnonzero(above / below == (above / below).max())
        if len(tied) > 1 and below[tied].max() >= EXACT_FLOATS:
            exact = list(map(Fraction, above[tied].tolist(), below[tied].tolist()))
            tied = tied[np.array(exact) == max(exact)]
        return int(useful[tied[np.lexsort([wrong[tied], -right[tied]])[0]]])

    def _needed(self, chosen: list[int], others: HostArray) -> tuple[list[int], HostArray]:
        """Drop, in order, each condition that the rest can do without."""
        sets = [self._conditions.rows([condition]) for condition in chosen]
        by_later = np.bitwise_and.accumulate([others, *sets[::-1]])[-2::-1]
        kept, matched = [], self._conditions.everything
        for condition, own, later in zip(chosen, sets, by_later, strict=False):
            if (matched & later).any():
                kept.append(condition)
                matched &= own
        return kept, matched
