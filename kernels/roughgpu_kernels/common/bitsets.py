"""Sets of attributes as rows of 64-bit words: attribute a is bit a % 64 of word a // 64.

Throughout, ``sets`` is (n_sets, n_words) uint64, and ``members`` is (n_sets, n_attributes) bool.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from roughgpu_kernels.table import Array, HostArray, array_module

WORD = np.dtype("<u8")
Lists: TypeAlias = tuple[HostArray, HostArray]
"""The uint32 attributes of some sets end to end, and the (n_sets + 1,) int64 offsets."""


def n_words(n_attributes: int) -> int:
    return max(-(-n_attributes // 64), 1)


def empty(n_attributes: int) -> HostArray:
    return np.zeros((0, n_words(n_attributes)), WORD)


def packed(members: HostArray) -> HostArray:
    """``members`` as ``sets``. ``unpacked`` is the inverse."""
    octets = np.zeros((len(members), 8 * n_words(members.shape[1])), np.uint8)
    octets[:, : -(-members.shape[1] // 8)] = np.packbits(members, axis=1, bitorder="little")
    return octets.view(WORD)


def unpacked(sets: HostArray, n_attributes: int) -> HostArray:
    octets = np.ascontiguousarray(sets).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=n_attributes, bitorder="little").view(bool)


def members_of(subsets: Sequence[Iterable[int]], n_attributes: int) -> HostArray:
    members = np.zeros((len(subsets), n_attributes), bool)
    for row, subset in zip(members, subsets, strict=True):
        row[list(subset)] = True
    return members


def listed(members: HostArray) -> Lists:
    rows, attributes = np.nonzero(members)
    return attributes.astype(np.uint32), np.searchsorted(rows, np.arange(len(members) + 1))


def positions(words: Array) -> Array:
    """The members of one (n_words,) set, on its side. They are found quickly if it is sparse."""
    xp, (places,) = array_module(words), (words != 0).nonzero()
    (bits,) = xp.unpackbits(words[places].view(np.uint8), bitorder="little").view(bool).nonzero()
    return places[bits >> 6] << 6 | bits & 63


def sizes(sets: HostArray) -> HostArray:
    return np.bitwise_count(sets).sum(axis=1, dtype=np.int64)


def counts(sets: HostArray, n_attributes: int) -> HostArray:
    """The number of sets that have each attribute, as (n_attributes,) int64."""
    total, step = np.zeros(n_attributes, np.int64), (1 << 16) // sets.shape[1] + 1
    for start in range(0, len(sets), step):
        total += unpacked(sets[start : start + step], n_attributes).sum(axis=0)
    return total


def holding(sets: HostArray, attribute: int) -> HostArray:
    return (sets[:, attribute // 64] >> np.uint64(attribute % 64) & np.uint64(1)).astype(bool)


def keys(sets: HostArray) -> list[bytes]:
    """A hashable key for each set."""
    return np.ascontiguousarray(sets).view(f"V{8 * sets.shape[1]}").ravel().tolist()


def distinct(sets: HostArray) -> HostArray:
    """The different sets, the smallest first, with similar sets near each other."""
    sets = np.sort(sets, axis=0) if sets.shape[1] == 1 else sets[np.lexsort(sets.T)]
    is_new = np.ones(len(sets), bool)
    is_new[1:] = (sets[1:] != sets[:-1]).any(axis=1)
    return by_size(sets[is_new])


def by_size(sets: HostArray) -> HostArray:
    counts = sizes(sets)
    return sets[np.argsort(counts.astype(np.min_scalar_type(counts.max(initial=0))), kind="stable")]


def reading_order(sets: HostArray) -> HostArray:
    """The order of sets by size, and then by their first attribute, their second, and so on."""
    mirrored = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little"))
    words = (~mirrored)[np.ascontiguousarray(sets).view(np.uint8)].view(">u8").astype(np.uint64)
    return np.lexsort([*words.T[::-1], sizes(sets)])
