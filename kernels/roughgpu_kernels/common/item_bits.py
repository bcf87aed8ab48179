"""Items as bitsets of their rows, for the primitive that counts the rows of itemsets.

A row of weight w has a bit for each power of two in w, and the bits of one word all weigh the
same. So a weighted count is a sum of shifted popcounts, and a row of weight 0 has no bit.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.common.bitsets import n_words
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, Array, HostArray, to_host


class Layout(NamedTuple):
    """Which row each bit stands for."""

    rows: HostArray | None
    """For each bit its row, or ``NO_ROW``. ``None`` if bit r is row r."""
    shifts: HostArray
    """Each bit of word w weighs 2 ** shifts[w]. They never fall."""

    @classmethod
    def of(cls, n_rows: int, weights: Array | None) -> "Layout":
        if weights is None:
            return cls(None, np.zeros(n_words(n_rows), np.uint8))
        weights = to_host(weights)[:n_rows]
        powers = np.arange(max(int(weights.max()).bit_length(), 1), dtype=np.uint8)
        planes = [np.flatnonzero((weights & (1 << k)) > 0).astype(ROW) for k in powers.tolist()]
        planes = [np.pad(p, (0, -len(p) % 64), constant_values=NO_ROW) for p in planes]
        return cls(np.concatenate(planes), powers.repeat([len(p) // 64 for p in planes]))


class ItemBits(NamedTuple):
    words: Array
    """By item and word."""
    shifts: HostArray


class CandidateItemsets(NamedTuple):
    """Itemsets, as prefix i with each of ``items[starts[i] : stops[i]]`` in turn.

    Work is shared among neighbouring prefixes that begin alike, and is least if the rarest item
    of each comes first.
    """

    prefixes: HostArray
    """By prefix and place. They may have no items."""
    starts: HostArray
    stops: HostArray
    items: HostArray

    @classmethod
    def of(cls, itemsets: HostArray) -> "CandidateItemsets":
        """The lines of a matrix."""
        starts = np.arange(len(itemsets))
        return cls(itemsets[:, :-1].copy(), starts, starts + 1, itemsets[:, -1].copy())

    def part(self, first: int, stop: int) -> "CandidateItemsets":
        """Those of a run of prefixes."""
        some = slice(first, stop)
        return CandidateItemsets(
            self.prefixes[some], self.starts[some], self.stops[some], self.items
        )

    def offsets(self) -> HostArray:
        """The position of each prefix's first itemset, and last the number of itemsets."""
        offsets = np.zeros(len(self.starts) + 1, COUNT)
        np.cumsum(self.stops - self.starts, out=offsets[1:])
        return offsets

    def listed(self) -> tuple[HostArray, HostArray]:
        """For each itemset, its prefix and the position in ``items`` of its last item."""
        owners = np.arange(len(self.starts)).repeat(self.stops - self.starts)
        return owners, np.arange(len(owners)) + (self.starts - self.offsets()[:-1]).take(owners)


Supports: TypeAlias = Callable[[CandidateItemsets], HostArray]
"""Gives the weight of the rows that have all items of each itemset, as (n_itemsets,) int64."""
