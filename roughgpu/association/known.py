"""The count of any itemset: looked up if it is known, and otherwise asked of the backend."""

from collections.abc import Iterable

import numpy as np

from roughgpu.association.search import Level
from roughgpu_kernels.common.item_bits import CandidateItemsets, Supports
from roughgpu_kernels.table import ROW, HostArray

MAX_REMEMBERED = 1 << 20
"""Itemsets of one length, past which no more are added, since each addition copies them."""


class KnownCounts:
    def __init__(self, levels: Iterable[Level], count: Supports) -> None:
        self._known = {level.sets.shape[1]: (_keys(level.sets), level.counts) for level in levels}
        self._count = count

    def __call__(self, sets: HostArray) -> HostArray:
        asked = _keys(sets)
        keys, counts = self._known.get(sets.shape[1], (asked[:0], np.empty(0, ROW)))
        places = keys.searchsorted(asked)
        is_known = places < len(keys)
        is_known[is_known] = keys[places[is_known]] == asked[is_known]
        supports = np.empty(len(sets), ROW)
        supports[is_known] = counts[places[is_known]]
        if len(lacking := np.flatnonzero(~is_known)):
            new, firsts, numbers = np.unique(asked[lacking], return_index=True, return_inverse=True)
            firsts = lacking[firsts]
            supports[lacking] = self._count(CandidateItemsets.of(sets[firsts]))[numbers]
            if len(keys) < MAX_REMEMBERED:
                at = places[firsts]
                keys, counts = np.insert(keys, at, new), np.insert(counts, at, supports[firsts])
                self._known[sets.shape[1]] = keys, counts
        return supports


def _keys(sets: HostArray) -> HostArray:
    """One value for each itemset, which sorts as they do."""
    big_endian = np.ascontiguousarray(sets, sets.dtype.newbyteorder(">"))
    return big_endian.view(f"S{sets.itemsize * sets.shape[1]}")[:, 0]
