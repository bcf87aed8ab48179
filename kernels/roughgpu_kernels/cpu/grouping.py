"""Kernels that read the codes: they pack rows into keys, then count or group the keys.

Unsigned indices in the inner loops spare Numba's check for negative ones.
"""

import numpy as np

from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.table import KEY, NO_ROW, ROW, HostArray

TILE = 2048  # rows whose keys stay in the first-level cache while each column is added
SLOTS_PER_KEY = 4
FIRST_SLOTS = 1 << 18


@inlined
def _append_digits(
    keys: HostArray, codes: HostArray, attributes: HostArray, sizes: HostArray, start: int
) -> None:
    """Append to each key the codes of its row. ``sizes`` has the type of the keys."""
    for j in range(len(attributes)):
        column, size = codes[attributes[j], start : start + len(keys)], sizes[j]
        for i in range(len(keys)):
            keys[i] = keys[i] * size + column[i]


@inlined
def _hash(key: np.uint64, factor: np.uint64) -> np.uint64:
    return (key ^ (key >> np.uint64(32))) * factor


@inlined
def _scale(hashed: np.uint64, size: int) -> np.uint64:
    """Map a hash to a number below ``size``, by its high half."""
    return ((hashed >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)


@kernel
def count_cells(
    codes: HostArray,
    attributes: HostArray,
    sizes: HostArray,
    classes: HostArray,
    weights: HostArray,
    start: int,
    stop: int,
    counts: HostArray,
) -> None:
    """Add some rows to ``counts[class, key]``. Empty ``weights`` stand for ones."""
    flat = counts.reshape(-1)
    tile = np.empty(TILE, np.uint32)
    for first in range(start, stop, TILE):
        cells = tile[: min(TILE, stop - first)]
        tile_classes = classes[first:]
        for i in range(len(cells)):
            cells[i] = tile_classes[i]
        _append_digits(cells, codes, attributes, sizes, first)
        if len(weights):
            tile_weights = weights[first:]
            for i in range(len(cells)):
                flat[cells[i]] += tile_weights[i]
        else:
            for i in range(len(cells)):
                flat[cells[i]] += 1


@kernel
def scatter(
    codes: HostArray,
    attributes: HostArray,
    sizes: HostArray,
    blocks: HostArray,
    weights: HostArray,
    start: int,
    stop: int,
    factor: np.uint64,
    keys: HostArray,
    rows: HostArray,
    edges: HostArray,
) -> None:
    """Sort the present rows of a chunk into parts by the hash of their keys, keeping their order.

    Part ``p`` of the chunk ends up in ``keys`` and ``rows`` from ``edges[p]`` to ``edges[p + 1]``.
    ``blocks``, unless empty, is each key's leading digit.
    """
    n_parts = len(edges) - 1
    own_keys = np.empty(stop - start, KEY)
    parts, places = np.empty(stop - start, np.uint32), np.empty(stop - start, np.uint32)
    lengths = np.zeros(n_parts + 1, np.uint32)
    for first in range(start, stop, TILE):
        tile = own_keys[first - start : first - start + TILE]
        tile_parts = parts[first - start :]
        for i in range(len(tile)):
            tile[i] = blocks[np.uint64(first + i)] if len(blocks) else 0
        _append_digits(tile, codes, attributes, sizes, first)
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
        order[np.uint32(edges[parts[i]] - start + places[i])] = i
    chunk_keys, chunk_rows = keys[start:stop], rows[start:stop]
    for i in range(stop - start):
        chunk_keys[i] = own_keys[order[i]]
        chunk_rows[i] = start + order[i]


@inlined
def _chain(keys: HostArray, factor: np.uint64, n_slots: int, following: HostArray) -> bool:
    """Link equal keys, last to first. Gives up once half the slots are taken."""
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
def chain_part(
    keys: HostArray,
    rows: HostArray,
    starts: HostArray,
    stops: HostArray,
    factor: np.uint64,
    own_rows: HostArray,
    heads: HostArray,
    following: HostArray,
) -> int:
    """Gather a part from every chunk, and chain the rows of each of its blocks in order.

    Fills in the part's rows, the position among them where each block opens, and for each
    position the next one in its block, or ``NO_ROW``. Returns the number of blocks.
    """
    length, filled = len(own_rows), 0
    own_keys = np.empty(length, KEY)
    for chunk in range(len(starts)):
        for i in range(starts[chunk], stops[chunk]):
            own_keys[np.uint64(filled)] = keys[np.uint64(i)]
            own_rows[np.uint64(filled)] = rows[np.uint64(i)]
            filled += 1

    # A long part is nearly always one large block, so its length says little about its keys.
    n_slots = min(SLOTS_PER_KEY * length + 2, FIRST_SLOTS)
    while not _chain(own_keys, factor, n_slots, following):
        n_slots *= 2

    opens = np.ones(length + 1, np.bool_)  # NO_ROW wraps round to the spare at the end
    for i in range(length):
        opens[following[i]] = False
    n_blocks = 0
    for i in range(length):
        heads[np.uint64(n_blocks)] = i
        n_blocks += opens[i]
    return n_blocks
