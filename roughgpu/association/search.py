"""Finds frequent itemsets, a length at a time, by joining those that differ in their last item.

This is Zaki's Eclat, breadth first so that the backend gets many itemsets at once. Items are
numbers, and each itemset is in rising order. The search is least if rare items come first.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.errors import InputError
from roughgpu.utils import limits, progress
from roughgpu_kernels.common.item_bits import CandidateItemsets, Supports
from roughgpu_kernels.table import ROW, HostArray

BATCH = 1 << 20


class Level(NamedTuple):
    """Itemsets of one length."""

    sets: HostArray
    """By itemset and place."""
    counts: HostArray

    def at(self, positions: HostArray | slice) -> "Level":
        return Level(self.sets[positions], self.counts[positions])


def singles(counts: HostArray) -> Level:
    kind = np.promote_types(np.min_scalar_type(len(counts)), np.uint16)
    return Level(np.arange(len(counts), dtype=kind)[:, None], counts.astype(ROW))


def frequent(
    count: Supports,
    counts: HostArray,
    n_rows: int,
    least: int,
    max_length: int,
    least_next: Callable[[HostArray], HostArray] | None = None,
) -> Iterator[Level]:
    """The itemsets of each length in turn, in order.

    ``least_next`` constrains the search: for some itemsets, the first item that each may take.
    """
    level, n_found = singles(counts), len(counts)
    parents = np.zeros(len(counts), ROW)
    before = np.array([n_rows])
    while len(level.sets) and (length := level.sets.shape[1]) <= max_length:
        yield level
        if length == max_length:
            return
        if least_next is None:
            _check_certain(parents[level.counts == before[parents]], max_length - length + 1)
        progress.report(f"Finding itemsets of {length + 1} items, after {n_found:,} shorter ones")
        last = level.sets[:, -1].copy()
        starts, stops = np.arange(1, len(last) + 1), np.bincount(parents).cumsum()[parents]
        if least_next is not None:
            families = parents.astype(np.int64) << 32
            starts = starts.clip((families + last).searchsorted(families + least_next(level.sets)))
        found = []
        for owners, places, own in frequent_joins(
            count, CandidateItemsets(level.sets, starts, stops, last), least
        ):
            check_count(n_found := n_found + len(owners))
            found.append((owners, extended(level.sets, owners, last[places]), own))
        before = level.counts
        parents, *longer = map(joined, zip(*found, strict=True))
        level = Level(*longer)


def frequent_joins(
    count: Supports, branches: CandidateItemsets, least: int
) -> Iterator[tuple[HostArray, HostArray, HostArray]]:
    """Batch by batch, the frequent ones: each one's prefix, place in the items, and count."""
    offsets = branches.offsets()
    edges = offsets.searchsorted(range(BATCH, offsets[-1], BATCH)).tolist()
    for first, stop in itertools.pairwise(sorted({0, *edges, len(branches.starts)})):
        batch = branches.part(first, stop)
        counts = count(batch)
        kept = np.flatnonzero(counts >= least)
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


def _check_certain(parents: HostArray, room: int) -> None:
    """If all rows of an itemset have p other items, any choice of them makes a frequent one."""
    p = int(np.bincount(parents).max(initial=0))
    for total in itertools.accumulate(math.comb(p, k) for k in range(1, min(p, room) + 1)):
        check_count(total)
