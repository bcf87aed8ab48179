"""Puts the kept attributes in the order of their worth, with the gain of each prefix."""

from collections.abc import Iterator, Mapping

import numpy as np

from roughgpu.reducts.search import Entry
from roughgpu.reducts.significant.judge import DECADE, Judge
from roughgpu.reducts.significant.scans import Hit
from roughgpu.utils import progress
from roughgpu_kernels.common.entropy import ONE


def ranked(judge: Judge, kept: list[int], fixed: list[int], sets: Mapping[int, Hit]) -> list[Entry]:
    """Each attribute with its evidence given those before it or, failing that, with its set's."""
    order, entries = _order(judge, kept, fixed, sets), []
    for place, (a, gain) in enumerate(zip(order, _gains(judge, order), strict=True)):
        (evidence,), (threshold,) = judge.measure(order[:place], np.array([a]))
        partners: tuple[int, ...] = ()
        if evidence <= threshold and a in sets:
            evidence = sets[a].evidence
            partners = tuple(b for b in sets[a].members if b != a and b in kept)
        figures = float(evidence / DECADE), float(threshold / DECADE), gain
        entries.append(Entry(a, *figures, partners))
    return entries


def _order(judge: Judge, kept: list[int], fixed: list[int], sets: Mapping[int, Hit]) -> list[int]:
    """Add them afresh. Where none is significant, take the earliest, with the rest of its set."""
    order = list(fixed)
    while left := [a for a in kept if a not in order]:
        progress.report("Ranking the kept attributes", len(order), len(kept))
        if (passing := judge.passing(order, np.sort(left))).any():
            order.append(sorted(left)[passing.argmax()])
        else:
            members = sets[left[0]].members if left[0] in sets else left[:1]
            order += [a for a in left if a in members]
    return order


def _gains(judge: Judge, order: list[int]) -> Iterator[float]:
    """The most of the Gini impurity that the leaves or the blocks of a prefix have removed."""
    n_rows, n_alone = judge.tester.n_rows, 0
    least = whole = judge.impurity_in_leaves([])
    for prefix in (order[: n + 1] for n in range(len(order))):
        least = min(least, judge.impurity_in_leaves(prefix))
        if n_alone * whole < least * n_rows:  # a row that is alone counts as unexplained
            blocks = judge.blocks(prefix)
            n_alone = blocks.alone
            least = min(least, (blocks.impurity / ONE + n_alone * whole) / n_rows)
        yield 1 - max(least, 0) / whole if whole else 0.0
