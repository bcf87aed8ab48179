"""Finds a shortest reduct, and proves that none is shorter."""

import math
from contextlib import suppress
from fractions import Fraction

import numpy as np

from roughgpu.reducts.core import indispensable
from roughgpu.reducts.enumeration.search import Enumeration, Root
from roughgpu.reducts.greedy import MEASURES, best_first
from roughgpu.reducts.resemblance import resemblance
from roughgpu.reducts.search import Search
from roughgpu.utils import progress
from roughgpu.utils.deadline import FRUITLESS_SECONDS, Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend

IMPROVING_FRACTION = 0.4
"""The part of a time limit that goes to finding shorter reducts. The rest raises the bound."""


class _TurnIsOverError(Exception):
    """The time for finding shorter reducts has been used."""


class ShortestSearch:
    """At every moment, ``best`` is a reduct, and none has fewer attributes than ``lower``."""

    def __init__(self, search: Search[Backend], deadline: Deadline) -> None:
        self._search, self._deadline = search, deadline
        self._enumeration = Enumeration(search.criterion, deadline)
        self.best, self.lower = resemblance(search, Fraction(0), ()).attributes, 0

    def run(self) -> None:
        has_limit = self._deadline.seconds_left < math.inf
        if has_limit:
            self._try_greedy()
        core = indispensable(self._search.criterion, self.best)
        self.lower = len(core)
        if has_limit:
            self._improve()
        while self.lower < len(self.best):
            if (reduct := self._find(self.lower)) is None:
                self.lower += 1
            else:
                self.best = reduct
        if self.best and self.best != core:
            self._prefer_early_attributes()

    def _try_greedy(self) -> None:
        """A greedy reduct takes longer than that of ``resemblance``, and is often shorter."""
        added: list[int] = []
        steps = best_first(self._search, MEASURES["granularity"], ())
        while self._deadline.seconds_left:
            if (step := next(steps, None)) is None:
                greedy = sorted(self._search.witnesses.needed(added[::-1]))
                self.best = min(self.best, greedy, key=len)
                return
            added.append(step[0])

    def _improve(self) -> None:
        reserve = (1 - IMPROVING_FRACTION) * self._deadline.seconds_left
        with suppress(_TurnIsOverError):
            while len(self.best) > self.lower:
                if (shorter := self._find(len(self.best) - 1, reserve=reserve)) is None:
                    self.lower = len(self.best)
                else:
                    self.best = shorter

    def _prefer_early_attributes(self) -> None:
        """Find the earliest attribute for each place in turn."""
        self._find(self.lower - 1)  # so that the clauses themselves allow nothing shorter
        for i in range(self.lower):
            for a in range(self.best[i - 1] + 1 if i else 0, self.best[i]):
                later = list(range(a + 1, self._search.criterion.n_attributes))
                if reduct := self._find(self.lower, ([*self.best[:i], a], later)):
                    self.best = reduct
                    break

    def _find(self, length: int, root: Root | None = None, reserve: float = 0) -> list[int] | None:
        """A reduct of at most some length. It gives up with ``reserve`` seconds left."""
        for sets in self._enumeration.reducts(length, root):
            if len(sets):
                members = bitsets.unpacked(
                    bitsets.by_size(sets)[:1], self._search.criterion.n_attributes
                )
                return np.flatnonzero(members).tolist()
            self._report()
            if self._deadline.seconds_left < reserve:
                raise _TurnIsOverError
        return None

    def _report(self) -> None:
        state = f"The shortest reduct has {self.lower:,} to {len(self.best):,} attributes"
        progress.report(state)
        is_slow = self._deadline.seconds_searching() > FRUITLESS_SECONDS
        if is_slow and self._deadline.seconds_left == math.inf:
            self._deadline.advise(f"{state}, and the proof may take very long.")
