"""The cuts of Fayyad and Irani's "Multi-interval discretization of continuous-valued attributes
for classification learning".

A run of values is cut where that leaves the least entropy of the classes, if the gain pays for
describing the cut, and then each side is cut likewise.
"""

import math

import numpy as np

from roughgpu_kernels.table import COUNT, HostArray

ONE = 1 << 26
"""One bit in fixed point: the finest unit in which n·log₂n fits 63 bits for 2³¹ rows."""


def mdl_starts(ranks: HostArray, classes: HostArray, weights: HostArray | None) -> HostArray:
    """The ranks, among the distinct values of the rows, where a new bin starts."""
    groups = _Groups(ranks, classes, weights)
    starts, runs = [], [(0, len(groups.ranks))]
    while runs:
        start, stop = runs.pop()
        if (cut := groups.accepted_cut(start, stop)) is not None:
            starts.append(groups.ranks[cut])
            runs += [(start, cut), (cut, stop)]
    return np.sort(np.array(starts, np.int64))


class _Groups:
    """The row counts of each value and class, sorted by value. Work on a run of them is linear."""

    def __init__(self, ranks: HostArray, classes: HostArray, weights: HostArray | None) -> None:
        self.n_classes = int(classes.max()) + 1
        keys = ranks.astype(np.int64) * self.n_classes + classes
        if weights is None:
            keys, self.counts = np.unique(keys, return_counts=True)
        else:
            keys, positions = np.unique(keys[weights > 0], return_inverse=True)
            self.counts = np.bincount(positions, weights[weights > 0]).astype(COUNT)
        self.ranks, self.classes = np.divmod(keys, self.n_classes)

    def accepted_cut(self, start: int, stop: int) -> int | None:
        """The first group after the best cut of a run, if the cut is worth its description."""
        counts, classes = self.counts[start:stop], self.classes[start:stop]
        candidates = np.flatnonzero(np.diff(self.ranks[start:stop]))
        totals = self._totals(classes, counts)
        if not len(candidates) or np.count_nonzero(totals) < 2:
            return None

        order = np.argsort(classes.astype(np.uint16), kind="stable")
        earlier = np.empty_like(counts)  # the rows of a group's class in the groups before it
        earlier[order] = counts[order].cumsum() - counts[order]
        earlier -= (totals.cumsum() - totals)[classes]
        later = totals[classes] - earlier
        # What each group changes in the sum of n·log₂n over both sides, as it moves to the left.
        moved = _bits(earlier + counts) - _bits(earlier) + _bits(later - counts) - _bits(later)
        n_left = counts.cumsum()[candidates]
        bits = _bits(n_left) + _bits(totals.sum() - n_left) - moved.cumsum()[candidates]
        cut = int(candidates[bits.argmin()]) + 1

        left = self._totals(classes[:cut], counts[:cut])
        return start + cut if _pays(totals, left, totals - left) else None

    def _totals(self, classes: HostArray, counts: HostArray) -> HostArray:
        return np.bincount(classes, counts, self.n_classes).astype(COUNT)


def _bits(n: HostArray) -> HostArray:
    """n·log₂n in fixed point, so that sums are exact and ties are ties.

    The kernels' ``n_log_n`` interpolates the logarithm, so its error grows with n. That is enough
    to move the best cut of a table with millions of rows, where neighbouring cuts nearly tie.
    """
    return np.rint(n * np.log2(np.maximum(n, 1)) * ONE).astype(np.int64)


def _pays(whole: HostArray, left: HostArray, right: HostArray) -> bool:
    def entropy(counts: HostArray) -> float:
        fractions = counts[counts > 0] / counts.sum()
        return float(-(fractions * np.log2(fractions)).sum())

    signed = (whole, 1), (left, -1), (right, -1)
    gained = sum(sign * int(counts.sum()) * entropy(counts) for counts, sign in signed)
    saved = sum(sign * np.count_nonzero(counts) * entropy(counts) for counts, sign in signed)
    cost = math.log2(int(whole.sum()) - 1) + math.log2(3 ** int(np.count_nonzero(whole)) - 2)
    return bool(gained > cost - saved)
