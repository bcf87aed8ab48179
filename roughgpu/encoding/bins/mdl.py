"""The cuts of Fayyad and Irani's "Multi-interval discretization of continuous-valued attributes
for classification learning".

A run of values is cut where that leaves the least entropy of the classes, if the gain pays for
describing the cut, and then each side is cut likewise.
"""

import math
from functools import cache

import numpy as np

from roughgpu.backends.choice import why_not_cpu
from roughgpu.columns.indices import occurrences, take
from roughgpu.columns.source import Numbers, missing_values
from roughgpu_kernels.table import CLASS, COUNT, WEIGHT, HostArray, code_type

ONE = 1 << 26
"""One bit in fixed point: the finest unit in which n·log₂n fits 63 bits for 2³¹ rows."""
PASSES = 10
"""The search in NumPy takes about as long as so many passes of a backend over the cells."""
MAX_READ, RUN_COST = 4_000_000, 2_000
"""It gives way to the compiled one after reading so many entries, with so many for each run."""
N_LISTED = 1 << 14
"""The compiled search looks up n·log₂n below this n."""


def mdl_values(
    column: Numbers, classes: HostArray, weights: HostArray | None, is_compiled: bool
) -> HostArray:
    """The values of a column on the host at which a new bin starts, sorted."""
    n_classes = int(classes.max()) + 1
    values, classes, counts = _entries(column, classes, weights, n_classes)
    is_first = np.append(True, values[1:] != values[:-1])
    cuts = None if is_compiled else _Runs(classes, counts, is_first, n_classes).cuts()
    if cuts is None:
        from roughgpu_kernels.host.mdl_cuts import Entries, cut_entries

        cuts = cut_entries(Entries(classes, counts, is_first), n_classes, _listed_bits(), ONE)
    return values[np.sort(cuts)]


def _entries(
    column: Numbers, classes: HostArray, weights: HostArray | None, n_classes: int
) -> tuple[HostArray, HostArray, HostArray]:
    """The value, class and weight of the known cells that count, sorted by value.

    Equal cells of one class are made one entry where that is quick.
    """
    values, indices, missing = column.values, column.indices, missing_values(column)
    if indices is not None and (n_keys := len(values) * n_classes) <= len(indices):
        keys = indices.astype(code_type(n_keys + 1)) * n_classes + classes
        weights = occurrences(keys, n_keys, weights)
        indices, classes = np.divmod(np.arange(n_keys), n_classes)
    values, is_absent = take(values, indices), None if missing is None else take(missing, indices)
    if weights is not None:
        is_absent = weights == 0 if is_absent is None else is_absent | (weights == 0)
    if is_absent is not None and is_absent.any():
        rows = np.flatnonzero(~is_absent)
        values, classes = values[rows], classes[rows]
        weights = None if weights is None else weights[rows]
    order = values.argsort()
    counts = np.ones(len(order), WEIGHT) if weights is None else weights.take(order).astype(WEIGHT)
    return values.take(order), classes.take(order).astype(CLASS), counts


class _Runs:
    """Cuts entries that are sorted by value. The work on a run of them is linear."""

    def __init__(
        self, classes: HostArray, counts: HostArray, is_first: HostArray, n_classes: int
    ) -> None:
        self.classes, self.counts, self.is_first = classes, counts.astype(COUNT), is_first
        self.n_classes = n_classes

    def cuts(self) -> HostArray | None:
        """The entries that start a new bin, or ``None`` if the compiled search would be quicker."""
        cuts, runs, n_read = [], [(0, len(self.counts))], 0
        while runs:
            start, stop = runs.pop()
            n_read += stop - start + RUN_COST
            if n_read > MAX_READ and not why_not_cpu():
                return None
            if (cut := self.accepted_cut(start, stop)) is not None:
                cuts.append(cut)
                runs += [(start, cut), (cut, stop)]
        return np.array(cuts, np.intp)

    def accepted_cut(self, start: int, stop: int) -> int | None:
        """The first entry after the best cut of a run, if the cut is worth its description."""
        counts, classes = self.counts[start:stop], self.classes[start:stop]
        candidates = np.flatnonzero(self.is_first[start + 1 : stop])
        totals = self._totals(classes, counts)
        if not len(candidates) or np.count_nonzero(totals) < 2:
            return None

        order = np.argsort(classes, kind="stable")
        earlier = np.empty_like(counts)  # the rows of an entry's class in the entries before it
        earlier[order] = counts[order].cumsum() - counts[order]
        earlier -= (totals.cumsum() - totals)[classes]
        later = totals[classes] - earlier
        # What each entry changes in the sum of n·log₂n over both sides, as it moves to the left.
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


@cache
def _listed_bits() -> HostArray:
    return _bits(np.arange(N_LISTED))


def _pays(whole: HostArray, left: HostArray, right: HostArray) -> bool:
    def entropy(counts: HostArray) -> float:
        fractions = counts[counts > 0] / counts.sum()
        return float(-(fractions * np.log2(fractions)).sum())

    signed = (whole, 1), (left, -1), (right, -1)
    gained = sum(sign * int(counts.sum()) * entropy(counts) for counts, sign in signed)
    saved = sum(sign * np.count_nonzero(counts) * entropy(counts) for counts, sign in signed)
    cost = math.log2(int(whole.sum()) - 1) + math.log2(3 ** int(np.count_nonzero(whole)) - 2)
    return bool(gained > cost - saved)
