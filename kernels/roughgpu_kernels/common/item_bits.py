"""Items as bitsets of their rows, for the primitive that counts the rows of itemsets.

A row of weight w has a bit for each power of two in w, and the bits of one word all weigh the
same. So a weighted count is a sum of shifted popcounts, and a row of weight 0 has no bit.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.common.bitsets import n_words
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, Array, HostArray, to_host


class BitLayout(NamedTuple):
    """Which row each bit stands for, on the host. A GPU orders the bits of one weight otherwise."""

    rows: HostArray | None
    """(64 * n_words,) int32: each bit's row, or ``NO_ROW``. It is ``None`` if bit r is row r."""
    shifts: HostArray
    """(n_words,) uint8, never falling: each bit of word w weighs 2 ** shifts[w]."""

    @classmethod
    def of(cls, n_rows: int, weights: Array | None) -> "BitLayout":
        if weights is None:
            return cls(None, np.zeros(n_words(n_rows), np.uint8))
        weights = to_host(weights)[:n_rows]
        powers = np.arange(max(int(weights.max()).bit_length(), 1), dtype=np.uint8)
        planes = [np.flatnonzero((weights & (1 << k)) > 0).astype(ROW) for k in powers.tolist()]
        planes = [np.pad(p, (0, -len(p) % 64), constant_values=NO_ROW) for p in planes]
        return cls(np.concatenate(planes), powers.repeat([len(p) // 64 for p in planes]))


class ItemBits(NamedTuple):
    """The rows of some items, on the host or where the table is."""

    words: Array
    """(n_items, n_words) uint64."""
    shifts: Array
    """(n_words,) uint8, as in ``BitLayout``."""


class CandidateItemsets(NamedTuple):
    """Itemsets, as prefix i with each of ``items[starts[i] : stops[i]]`` in turn.

    Work is shared among neighbouring prefixes that begin alike, and is least if the rarest item
    of each comes first.
    """

    prefixes: HostArray
    """(n_prefixes, depth) unsigned item numbers. The depth may be 0."""
    starts: HostArray
    stops: HostArray
    """``starts`` and ``stops`` are (n_prefixes,) int64."""
    items: HostArray
    """(n_last_items,) unsigned item numbers."""

    @classmethod
    def of(cls, itemsets: HostArray) -> "CandidateItemsets":
        """The itemsets that are the rows of an (n_itemsets, length) matrix."""
        starts = np.arange(len(itemsets))
        return cls(itemsets[:, :-1].copy(), starts, starts + 1, itemsets[:, -1].copy())

    def part(self, first: int, stop: int) -> "CandidateItemsets":
        """The itemsets whose prefixes are those from ``first`` up to ``stop``."""
        run = slice(first, stop)
        return CandidateItemsets(self.prefixes[run], self.starts[run], self.stops[run], self.items)

    def offsets(self) -> HostArray:
        """Where each prefix's itemsets start, and the last end, as (n_prefixes + 1,) int64."""
        offsets = np.zeros(len(self.starts) + 1, COUNT)
        np.cumsum(self.stops - self.starts, out=offsets[1:])
        return offsets

    def listed(self) -> tuple[HostArray, HostArray]:
        """Each itemset's prefix, and its last item's position in ``items``; both (n_itemsets,)."""
        owners = np.arange(len(self.starts)).repeat(self.stops - self.starts)
        return owners, np.arange(len(owners)) + (self.starts - self.offsets()[:-1]).take(owners)


Supports: TypeAlias = Callable[[CandidateItemsets], HostArray]
"""Gives the weight of the rows that have all items of each itemset, as (n_itemsets,) int64."""
