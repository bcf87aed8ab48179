"""Finds frequent itemsets, a length at a time, by joining those that differ in their last item.

This is Zaki's Eclat, breadth first so that the backend gets many itemsets at once. Items are
numbers, and each itemset is in rising order. The search is quickest if rare items come first.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.errors import InputError
from roughgpu.utils import limits, progress
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common.item_bits import CandidateItemsets, Supports
from roughgpu_kernels.table import ROW, HostArray

BATCH = 1 << 20


class Level(NamedTuple):
    """Itemsets of one length."""

    sets: HostArray
    """(n_itemsets, length) unsigned item numbers."""
    counts: HostArray

    def at(self, positions: HostArray | slice) -> "Level":
        """The itemsets at some positions or a mask. For short rows, ``take`` beats indexing."""
        if isinstance(positions, slice):
            return Level(self.sets[positions], self.counts[positions])
        rows = np.flatnonzero(positions) if positions.dtype == bool else positions
        return Level(self.sets.take(rows, axis=0), self.counts.take(rows))

    def in_order(self) -> "Level":
        return self.at(np.lexsort(self.sets.T[::-1]))


def singles(counts: HostArray) -> Level:
    kind = np.promote_types(np.min_scalar_type(len(counts)), np.uint16)
    return Level(np.arange(len(counts), dtype=kind)[:, None], counts.astype(ROW))


def frequent(
    count: Supports,
    counts: HostArray,
    n_rows: int,
    min_count: int,
    max_length: int,
    deadline: Deadline,
    first_allowed: Callable[[HostArray], HostArray] | None = None,
) -> Iterator[Level]:
    """The itemsets of each length in turn, in order.

    ``first_allowed`` constrains the search: for some itemsets, the first item that each may take.
    """
    level, n_frequent = singles(counts), len(counts)
    parents = np.zeros(len(counts), ROW)
    before = np.array([n_rows])
    while len(level.sets) and (length := level.sets.shape[1]) <= max_length:
        deadline.check()
        yield level
        if length == max_length:
            return
        if first_allowed is None:
            _check_certain(parents[level.counts == before[parents]], max_length - length + 1)
        progress.report(
            f"Finding itemsets of {length + 1} items, after {n_frequent:,} shorter ones"
        )
        last = level.sets[:, -1].copy()
        starts, stops = np.arange(1, len(last) + 1), np.bincount(parents).cumsum()[parents]
        if first_allowed is not None:
            families = parents.astype(np.int64) << 32
            allowed = (families + last).searchsorted(families + first_allowed(level.sets))
            starts = starts.clip(allowed)
        batches, candidates = [], CandidateItemsets(level.sets, starts, stops, last)
        for owners, places, supports in frequent_joins(count, candidates, min_count):
            check_count(n_frequent := n_frequent + len(owners))
            batches.append((owners, extended(level.sets, owners, last[places]), supports))
            deadline.check()
        before = level.counts
        parents, *longer = map(joined, zip(*batches, strict=True))
        level = Level(*longer)


def frequent_joins(
    count: Supports, itemsets: CandidateItemsets, min_count: int
) -> Iterator[tuple[HostArray, HostArray, HostArray]]:
    """Batch by batch, each frequent itemset's prefix, place in the items, and count."""
    offsets = itemsets.offsets()
    edges = offsets.searchsorted(range(BATCH, offsets[-1], BATCH)).tolist()
    for first, stop in itertools.pairwise(sorted({0, *edges, len(itemsets.starts)})):
        batch = itemsets.part(first, stop)
        counts = count(batch)
        kept = np.flatnonzero(counts >= min_count)
        lengths = np.diff(kept.searchsorted(offsets[first : stop + 1] - offsets[first]))
        owners = np.arange(first, stop, dtype=ROW).repeat(lengths)
        places = kept + (batch.starts - offsets[first:stop] + offsets[first]).repeat(lengths)
        yield owners, places, counts.take(kept).astype(ROW)


def extended(sets: HostArray, owners: HostArray, items: HostArray) -> HostArray:
    """Some of the sets, each with one more item."""
    longer = np.empty((len(sets), sets.shape[1] + 1), sets.dtype)
    longer[:, :-1] = sets
    longer = longer.take(owners, axis=0)
    longer[:, -1] = items
    return longer


def joined(arrays: tuple[HostArray, ...] | list[HostArray]) -> HostArray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def check_count(n_itemsets: int) -> None:
    if n_itemsets > limits.MAX_ITEMSETS:
        raise InputError(
            f"There are more than {limits.MAX_ITEMSETS:,} frequent itemsets, which is the limit.\n"
            "Raise min_support or min_count, set max_length (--max-length), or ask for "
            "kind='closed' (--kind)."
        )


def check_closed(n_itemsets: int, n_items: int) -> None:
    if n_itemsets > limits.MAX_ITEMSETS or n_items > limits.MAX_LISTED_ITEMS:
        raise InputError(
            f"The limit is passed: there are more than {limits.MAX_ITEMSETS:,} closed itemsets "
            f"to search, or {limits.MAX_LISTED_ITEMS:,} items in and beside them.\nRaise "
            "min_support or min_count, or set max_length (--max-length)."
        )


def _check_certain(parents: HostArray, room: int) -> None:
    """If all rows of an itemset have p other items, any choice of them makes a frequent one."""
    p = int(np.bincount(parents).max(initial=0))
    for total in itertools.accumulate(math.comb(p, k) for k in range(1, min(p, room) + 1)):
        check_count(total)
