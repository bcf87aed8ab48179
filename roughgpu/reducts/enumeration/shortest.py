"""Finds a shortest reduct, and proves that none is shorter."""

import math
import time
from contextlib import suppress
from fractions import Fraction

import numpy as np

from roughgpu.reducts.enumeration.search import Enumeration, OutOfTimeError
from roughgpu.reducts.greedy import MEASURES, best_first
from roughgpu.reducts.resemblance import resemblance
from roughgpu.reducts.search import Search
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Counts

IMPROVING_FRACTION = 0.4
"""The part of a time limit that goes to finding shorter reducts. The rest raises the bound."""


def first_guess(search: Search[Counts], deadline: float) -> list[int]:
    """The reduct of ``resemblance``; or, if a time limit allows it, a shorter greedy one."""
    best = resemblance(search, Fraction(0), ()).attributes
    added = []
    if time.monotonic() < deadline < math.inf:
        for a, _, _ in best_first(search, MEASURES["granularity"], ()):
            added.append(a)
            if time.monotonic() > deadline:
                return best
        return min(best, sorted(search.witnesses.needed(added[::-1])), key=len)
    return best


def shortest(enumeration: Enumeration, known: list[int], core: list[int]) -> tuple[list[int], int]:
    """From a known reduct, the best one by the enumeration's deadline, and a lower bound."""
    best, lower, deadline = known, len(core), enumeration.deadline

    def find(length: int, root: tuple[list[int], list[int]] | None = None) -> list[int] | None:
        for sets in enumeration.reducts(length, root):
            progress.report(f"The shortest reduct has {lower:,} to {len(best):,} attributes")
            if len(sets):
                members = bitsets.unpacked(bitsets.by_size(sets)[:1], n_attributes)
                return np.flatnonzero(members).tolist()
        return None

    n_attributes = enumeration.criterion.n_attributes
    if deadline < math.inf:
        enumeration.deadline = deadline - (1 - IMPROVING_FRACTION) * (deadline - time.monotonic())
        with suppress(OutOfTimeError):
            while len(best) > lower and (shorter := find(len(best) - 1)) is not None:
                best = shorter
            lower = len(best)
        enumeration.deadline = deadline

    with suppress(OutOfTimeError):
        while lower < len(best):
            if (reduct := find(lower)) is None:
                lower += 1
            else:
                best = reduct
        if best and best != core:
            find(lower - 1)  # so that the clauses themselves allow nothing shorter
            for i in range(len(best)):  # the earliest attribute for each place in turn
                for a in range(best[i - 1] + 1 if i else 0, best[i]):
                    if reduct := find(lower, ([*best[:i], a], list(range(a + 1, n_attributes)))):
                        best = reduct
                        break
    return best, lower
