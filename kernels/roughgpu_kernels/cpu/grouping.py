"""Kernels that read the codes: they pack rows into keys, then count or group the keys.

Unsigned indices in the inner loops spare Numba's check for negative ones.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import KEY, HostArray

TILE = 2048  # rows whose keys stay in the first-level cache while each column is added
FEW_BINS = 6  # so few are counted one by one, since increments would wait for each other
SLOTS_PER_KEY = 4
MAX_SLOTS = 1 << 18

Digits: TypeAlias = tuple[HostArray, HostArray, HostArray]
"""What keys are made of: the table's codes, (n_digits,) uint32 attributes, and their sizes, which
have the type of the keys."""
Part: TypeAlias = tuple[HostArray, HostArray]
"""The blocks of a part, in two uint32 arrays: its rows in rising order, and for each the position
among them of the first row of its block."""


class HashParts(NamedTuple):
    """Rows sorted into parts by the hash of their keys, chunk by chunk. No block spans parts."""

    keys: HostArray
    """(n_rows,) int64."""
    rows: HostArray
    """(n_rows,) int32."""
    edges: HostArray
    """(n_chunks, n_parts + 1) int32: where each part of each chunk starts."""
    factor: np.uint64
    all_alone: bool = False
    """Whether each row is known to be its whole block."""

    @property
    def numbers(self) -> range:
        return range(self.edges.shape[1] - 1)

    def part(self, number: int) -> Part:
        length = int((self.edges[:, number + 1] - self.edges[:, number]).sum())
        rows, firsts = np.empty((2, length), np.uint32)
        group_part(self, number, (rows, firsts))
        return rows, firsts


@subroutine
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
        elif len(flat) <= FEW_BINS:
            for b in range(len(flat)):
                count = np.uint32(0)
                for i in range(len(bins)):
                    count = np.uint32(count + (bins[i] == np.uint32(b)))
                flat[b] += count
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
    (start, stop), (keys, rows, _, factor, _) = chunk, parts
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


@kernel
def group_part(parts: HashParts, number: int, part: Part) -> None:
    """Gather a part from every chunk, and find its blocks. The arrays have the part's length.

    Probing would mispredict branches. Instead, the first row that hashes to a slot takes it, the
    rows with that row's key join it, and the others try again under another hash.
    """
    (all_keys, all_rows, edges, factor, all_alone), (rows, firsts) = parts, part
    keys, n_waiting = np.empty(len(rows), KEY), 0
    waiting, places = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    for chunk in range(len(edges)):
        start, stop = edges[chunk, number], edges[chunk, number + 1]
        for i in range(stop - start):
            source, target = np.uint64(start + i), np.uint64(n_waiting + i)
            keys[target], rows[target] = all_keys[source], all_rows[source]
        n_waiting += stop - start
    for i in range(n_waiting):
        waiting[i] = firsts[i] = i

    # A long part is nearly always one large block, so its length says little about its keys.
    n_slots = MAX_SLOTS
    while n_waiting and not all_alone:
        slots = np.empty(min(SLOTS_PER_KEY * n_waiting, n_slots), np.uint32)
        for j in range(n_waiting):
            hashed = _hash(_hash(np.uint64(keys[j]), factor) + np.uint64(n_waiting), factor)
            places[j] = _scale(hashed, len(slots))
        for back in range(n_waiting):
            last = np.uint64(n_waiting - 1 - back)
            slots[places[last]] = last
        n_left = 0
        for j in range(n_waiting):
            winner = slots[places[j]]
            firsts[waiting[j]], places[np.uint64(n_left)] = waiting[winner], j
            n_left += keys[winner] != keys[j]
        for j in range(n_left):
            keys[j], waiting[j] = keys[places[j]], waiting[places[j]]
        n_waiting, n_slots = n_left, 4 * n_slots


@kernel
def find_repeats(
    digits: Digits,
    starts: HostArray,
    classes: HostArray,
    start: int,
    factor: np.uint64,
    outputs: tuple[HostArray, HostArray, HostArray],
) -> int:
    """Merge each row of a run with the last that hashed alike, if equal. Returns how many are left.

    starts : (n_words + 1,) int64, the first digit of each of a row's keys
    outputs : three arrays of the run's length. They get each row's int32 place among those that are
        left, and the int32 rows and uint32 weights of those. The weights are zero at first.
    """
    (codes, attributes, sizes), (places, rows, weights) = digits, outputs
    keys, narrow = np.zeros((len(starts) - 1, len(places)), KEY), np.empty(TILE, np.uint16)
    hashes, earlier = np.empty(TILE, np.uint64), np.empty(len(places), np.uint32)
    slots = np.zeros(len(places) // 2 + 1, np.uint32)
    for first in range(0, len(places), TILE):
        length, tile_classes = min(TILE, len(places) - first), classes[start + first :]
        for i in range(length):
            keys[0, np.uint64(first + i)], hashes[i] = tile_classes[i], 0
        for w in range(len(keys)):
            tile, word = keys[w, first : first + length], slice(starts[w], starts[w + 1])
            _append_digits(tile, (codes, attributes[word], sizes[word]), start + first, narrow)
            for i in range(length):
                hashes[i] = _hash(hashes[i] + np.uint64(tile[i]), factor)
        for i in range(length):
            slot = _scale(hashes[i], len(slots))
            earlier[np.uint64(first + i)], slots[slot] = slots[slot], first + i

    is_new = np.zeros(len(places), np.uint8)
    is_new[0], n_left = 1, 0
    for w in range(len(keys)):
        for i in range(len(places)):
            is_new[i] |= keys[w, i] != keys[w, earlier[i]]
    for i in range(len(places)):
        rows[np.uint64(n_left)], places[i] = start + i, n_left
        places[i] = places[np.uint64(earlier[i] + (i - earlier[i]) * is_new[i])]
        weights[np.uint32(places[i])] += 1
        n_left += is_new[i]
    return n_left
