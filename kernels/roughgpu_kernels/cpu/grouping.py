"""Kernels that read the codes: they pack rows into keys, then count or group the keys.

Unsigned indices in the inner loops spare Numba's check for negative ones.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import KEY, NO_ROW, ROW, HostArray

TILE = 2048  # rows whose keys stay in the first-level cache while each column is added
SLOTS_PER_KEY = 4
FIRST_SLOTS = 1 << 18

Digits: TypeAlias = tuple[HostArray, HostArray, HostArray]
"""What keys are made of: the table's codes, (n_digits,) uint32 attributes, and their sizes, which
have the type of the keys."""
Chains: TypeAlias = tuple[HostArray, HostArray, HostArray]
"""The blocks of a part as linked lists, in three int32 arrays: its rows, the position among them
where each block opens, and for each position the next one in its block, or ``NO_ROW``."""


class HashParts(NamedTuple):
    """Rows sorted into parts by the hash of their keys, chunk by chunk. No block spans parts."""

    keys: HostArray
    """(n_rows,) int64."""
    rows: HostArray
    """(n_rows,) int32."""
    edges: HostArray
    """(n_chunks, n_parts + 1) int32: where each part of each chunk starts."""
    factor: np.uint64

    @property
    def numbers(self) -> range:
        return range(self.edges.shape[1] - 1)

    def chains(self, part: int) -> Chains:
        length = int((self.edges[:, part + 1] - self.edges[:, part]).sum())
        rows, heads, following = np.empty((3, length), ROW)
        return rows, heads[: chain_part(self, part, (rows, heads, following))], following


@inlined
def _append_digits(keys: HostArray, digits: Digits, start: int, narrow: HostArray) -> None:
    """Append to the keys of a tile of rows, from row ``start`` on, the codes of those rows.

    Digits are first joined in (TILE,) uint16 ``narrow``, of which a vector holds more than of keys.
    """
    codes, attributes, sizes = digits
    j = 0
    while j < len(attributes):
        column, span = codes[attributes[j], start:], np.int64(sizes[j])
        j += 1
        if j == len(attributes) or span * sizes[j] >= 1 << 16:
            for i in range(len(keys)):
                keys[i] = keys[i] * span + column[i]
            continue
        for i in range(len(keys)):
            narrow[i] = column[i]
        while j < len(attributes) and span * sizes[j] < 1 << 16:
            column, size = codes[attributes[j], start:], np.uint16(sizes[j])
            for i in range(len(keys)):
                narrow[i] = narrow[i] * size + column[i]
            j, span = j + 1, span * size
        for i in range(len(keys)):
            keys[i] = keys[i] * span + narrow[i]


@inlined
def _hash(key: np.uint64, factor: np.uint64) -> np.uint64:
    return (key ^ (key >> np.uint64(32))) * factor


@inlined
def _scale(hashed: np.uint64, size: int) -> np.uint64:
    """Map a hash to a number below ``size``, by its high half."""
    return ((hashed >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)


@kernel
def count_bins(
    digits: Digits,
    classes: HostArray,
    weights: HostArray,
    chunk: tuple[int, int],
    counts: HostArray,
) -> None:
    """Add a range of rows to ``counts``, which is (n_classes, n_keys) uint32."""
    (start, stop), flat = chunk, counts.reshape(-1)
    tile, narrow = np.empty(TILE, np.uint32), np.empty(TILE, np.uint16)
    for first in range(start, stop, TILE):
        bins = tile[: min(TILE, stop - first)]
        tile_classes = classes[first:]
        for i in range(len(bins)):
            bins[i] = tile_classes[i]
        _append_digits(bins, digits, first, narrow)
        if len(weights):
            tile_weights = weights[first:]
            for i in range(len(bins)):
                flat[bins[i]] += tile_weights[i]
        else:
            for i in range(len(bins)):
                flat[bins[i]] += 1


@kernel
def claim_bins(
    digits: Digits,
    classes: HostArray,
    weights: HostArray,
    chunk: tuple[int, int],
    counts: HostArray,
    totals: HostArray,
) -> int:
    """Move each count of ``count_bins`` to the first row of its bin. Returns how many moved."""
    (start, stop), flat = chunk, counts.reshape(-1)
    tile, narrow, n_moved = np.empty(TILE, np.uint32), np.empty(TILE, np.uint16), 0
    for first in range(start, stop, TILE):
        bins, tile_totals = tile[: min(TILE, stop - first)], totals[first:]
        tile_classes = classes[first:]
        for i in range(len(bins)):
            bins[i] = tile_classes[i]
        _append_digits(bins, digits, first, narrow)
        for i in range(len(bins)):
            if not len(weights) or weights[first + i]:
                tile_totals[i], flat[bins[i]] = flat[bins[i]], 0
                n_moved += tile_totals[i] != 0
    return n_moved


@kernel
def scatter(
    digits: Digits,
    blocks: HostArray,
    weights: HostArray,
    chunk: tuple[int, int],
    parts: HashParts,
    edges: HostArray,
) -> None:
    """Sort the present rows of a chunk into parts by the hash of their keys, keeping their order.

    blocks : (n_rows,) int32, each key's leading digit, or empty for none
    parts : receives the chunk's keys and rows, within the chunk's range
    edges : (n_parts + 1,) int32, this chunk's row of ``parts.edges``, which is filled in
    """
    (start, stop), (keys, rows, _, factor) = chunk, parts
    n_parts = len(edges) - 1
    unsorted_keys = np.empty(stop - start, KEY)
    part_of, places = np.empty(stop - start, np.uint32), np.empty(stop - start, np.uint32)
    lengths, narrow = np.zeros(n_parts + 1, np.uint32), np.empty(TILE, np.uint16)
    for first in range(start, stop, TILE):
        tile = unsorted_keys[first - start : first - start + TILE]
        tile_parts = part_of[first - start :]
        for i in range(len(tile)):
            tile[i] = blocks[np.uint64(first + i)] if len(blocks) else 0
        _append_digits(tile, digits, first, narrow)
        for i in range(len(tile)):
            tile_parts[i] = _scale(_hash(np.uint64(tile[i]), factor), n_parts)
        if len(weights):
            for i in range(len(tile)):
                if weights[first + i] == 0:
                    tile_parts[i] = n_parts  # past the last edge
        tile_places = places[first - start :]
        for i in range(len(tile)):
            tile_places[i] = lengths[tile_parts[i]]
            lengths[tile_parts[i]] += 1

    edges[0] = start
    for part in range(n_parts):
        edges[part + 1] = edges[part] + lengths[part]
    # Sorted within the cache, so that main memory is written in one stream and not one per part.
    order = np.empty(stop - start, np.uint32)
    for i in range(stop - start):
        order[np.uint32(edges[part_of[i]] - start + places[i])] = i
    chunk_keys, chunk_rows = keys[start:stop], rows[start:stop]
    for i in range(stop - start):
        chunk_keys[i] = unsorted_keys[order[i]]
        chunk_rows[i] = start + order[i]


@inlined
def _chain(keys: HostArray, factor: np.uint64, n_slots: int, following: HostArray) -> bool:
    """Link equal int64 keys in int32 ``following``. Gives up once half the slots are taken."""
    slots = np.full(n_slots, NO_ROW, ROW)
    for j in range(len(keys)):  # each key's first slot, in a loop that vectorises
        following[j] = _scale(_hash(_hash(np.uint64(keys[j]), factor), factor), n_slots)
    room = n_slots // 2
    for back in range(len(keys)):
        i = np.uint64(len(keys) - 1 - back)
        slot = np.uint64(np.uint32(following[i]))
        while slots[slot] != NO_ROW and keys[np.uint32(slots[slot])] != keys[i]:
            slot = slot + np.uint64(1) if slot + np.uint64(1) < n_slots else np.uint64(0)
        later = slots[slot]
        slots[slot] = i
        following[i] = later
        room -= later == NO_ROW
        if room < 0:
            return False
    return True


@kernel
def chain_part(parts: HashParts, part: int, chains: Chains) -> int:
    """Gather a part from every chunk, and chain the rows of each of its blocks in order.

    Fills in ``chains``, whose arrays have the length of the part. Returns the number of blocks.
    """
    (keys, rows, edges, factor), (part_rows, heads, following) = parts, chains
    length, filled = len(part_rows), 0
    part_keys = np.empty(length, KEY)
    for chunk in range(len(edges)):
        for i in range(edges[chunk, part], edges[chunk, part + 1]):
            part_keys[np.uint64(filled)] = keys[np.uint64(i)]
            part_rows[np.uint64(filled)] = rows[np.uint64(i)]
            filled += 1

    # A long part is nearly always one large block, so its length says little about its keys.
    n_slots = min(SLOTS_PER_KEY * length + 2, FIRST_SLOTS)
    while not _chain(part_keys, factor, n_slots, following):
        n_slots *= 2

    opens = np.ones(length + 1, np.bool_)  # NO_ROW wraps round to the spare at the end
    for i in range(length):
        opens[following[i]] = False
    n_blocks = 0
    for i in range(length):
        heads[np.uint64(n_blocks)] = i
        n_blocks += opens[i]
    return n_blocks
