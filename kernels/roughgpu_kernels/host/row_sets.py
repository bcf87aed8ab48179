"""Sets of rows as bits, for the primitive that counts their intersections."""

from typing import NamedTuple, Protocol

import numpy as np

from roughgpu_kernels.common.bitsets import WORD, n_words
from roughgpu_kernels.table import WEIGHT, HostArray


class RowSets(NamedTuple):
    words: HostArray
    """By word and set: row r is bit r % 64 of word r // 64. So one word of all sets is one run."""
    weights: HostArray
    """By word and bit."""
    shared: HostArray
    """For each word, the weight that all its rows have, or else 0. Sort rows by weight for it."""

    @classmethod
    def of(cls, words: HostArray, weights: HostArray) -> "RowSets":
        by_bit = np.pad(weights, (0, 64 * n_words(len(weights)) - len(weights)), "edge")
        by_bit = by_bit.astype(WEIGHT).reshape(-1, 64)
        shared = by_bit[:, 0] * (by_bit == by_bit[:, :1]).all(axis=1)
        return cls(np.ascontiguousarray(words, WORD), by_bit, shared)


class Intersections(Protocol):
    def __call__(self, masks: HostArray) -> HostArray:
        """By mask and set, the weight of the rows in both. ``masks`` is by mask and word."""
