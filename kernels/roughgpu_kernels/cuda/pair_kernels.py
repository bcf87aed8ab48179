"""The Numba CUDA kernels that compare rows by their bit planes. ``all_pairs.py`` launches them.

Planes are (n_panels, n_words, n_planes, PANEL) uint64. Bit a of ``planes[i // PANEL, w, p,
i % PANEL]`` is bit p of row i's code for attribute 64 w + a. So the set of attributes on which
two rows differ is the OR, over the planes, of the XOR of their words.

A warp compares a panel of *left* rows with a *strip* of SIDE *right* rows. Each lane has every
32nd row of the panel, and keeps its SIDE × SIDE pairs in registers. Left words are read side by
side, and right words are one read for the warp. Indices are unsigned, or Numba would wrap them.

Numba's cache does not see edits to another file, so these kernels use nothing from one.
"""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba import cuda

Array: TypeAlias = Any
Rows: TypeAlias = tuple[Array, Array, Array, int]
"""A table's planes, classes, weights and number of rows. Empty weights stand for ones."""
Walk: TypeAlias = tuple[int, int, int, int]
"""Takes strips 0, step, 2 × step and so on. It has the step, how many there are, how many a warp
takes, and whether to skip every GROWTH-th, which an earlier walk has taken."""

WARP, SIDE = 32, 4
PANEL, PAIRS = WARP * SIDE, SIDE * SIDE
GROWTH = 4
u32, u64 = np.uint32, np.uint64
ZERO, UNIT = u64(0), u64(1)

Function = TypeVar("Function")


def inlined(function: Function) -> Function:
    return cuda.jit(function, device=True, forceinline=True)


def pack_planes(codes: Array, rows: Array, n_rows: int, planes: Array) -> None:
    """Fill in the planes of some uint32 rows, or of the first if ``rows`` is empty.

    A thread makes one word, so that a warp reads a run of rows. The padding repeats the last row.
    """
    _, n_words, n_planes, _ = planes.shape
    rest, place = divmod(cuda.grid(1), PANEL)
    rest, p = divmod(rest, n_planes)
    panel, w = divmod(rest, n_words)
    i = min(panel * PANEL + place, n_rows - 1)
    row, word = u64(rows[i]) if len(rows) else u64(i), ZERO
    for a in range(u64(64 * w), u64(min(64 * w + 64, len(codes)))):
        word |= (u64(codes[a, row]) >> u64(p) & UNIT) << (a & u64(63))
    planes[panel, w, p, place] = word


@inlined
def _located(planes: Array, row: int, w: int) -> tuple[Array, Any]:
    """The (n_planes, PANEL) words of a row's panel, and the row's place in it."""
    return planes[u64(row) // u64(PANEL), u64(w)], u64(row) % u64(PANEL)


@inlined
def _difference(left: Array, i: int, right: Array, j: int, w: int) -> Any:
    """One word of the set on which a left and a right row differ."""
    (ours, x), (theirs, y) = _located(left, i, w), _located(right, j, w)
    word = p = ZERO
    while p < u64(len(ours)):
        word, p = word | ours[p, x] ^ theirs[p, y], p + UNIT
    return word


@inlined
def _differences(left: Array, i: int, right: Array, j: int, w: int, words: Array) -> None:
    """``_difference`` for a lane's pairs, from rows i and j on, in (PAIRS,) ``words``."""
    (ours, x), (theirs, y) = _located(left, i, w), _located(right, j, w)
    for pair in range(PAIRS):
        words[pair] = ZERO
    p = ZERO
    while p < u64(len(ours)):  # over a range, each round would work out its addresses afresh
        for pair in range(PAIRS):
            words[pair] |= ours[p, x + u64(pair % SIDE * WARP)] ^ theirs[p, y + u64(pair // SIDE)]
        p += UNIT


@inlined
def _lowest_bit(word: Any) -> Any:
    return np.int64(cuda.popc((word - UNIT) & ~word))


@inlined
def _lowest_pair(pairs: Any, i: int, j: int) -> tuple[int, int]:
    """The rows of the first pair that has a bit, among those of a lane from rows i and j on."""
    pair = _lowest_bit(pairs)
    return i + pair % SIDE * WARP, j + pair // SIDE


@inlined
def _place(n_panels: int) -> tuple[Any, Any]:
    """A lane's first left row, and its warp's number among those of its panel."""
    warp, lane = u32(cuda.grid(1) // WARP), cuda.threadIdx.x % WARP
    return np.int64(warp % u32(n_panels)) * PANEL + lane, np.int64(warp // u32(n_panels))


@inlined
def _weight(weights: Array, row: int) -> Any:
    return np.int64(weights[u64(row)]) if len(weights) else 1


@inlined
def _near_pairs(table: Rows, queries: Array, i: int, j: int, reach: Array) -> Any:
    """A bit for each of a lane's pairs whose row is within the query's reach for its class."""
    planes, classes, _, _ = table
    words, slack = cuda.local.array(PAIRS, u64), cuda.local.array(PAIRS, np.int32)
    for pair in range(PAIRS):
        slack[pair] = reach[classes[u64(j + pair // SIDE)], u64(i + pair % SIDE * WARP)]
    for w in range(planes.shape[1]):
        _differences(queries, i, planes, j, w, words)
        for pair in range(PAIRS):
            slack[pair] -= cuda.popc(words[pair])
    near = ZERO
    for pair in range(PAIRS):
        near |= u64(slack[pair] >= 0) << u64(pair)
    return near


@inlined
def _distance(left: Array, i: int, right: Array, j: int) -> Any:
    distance = np.int64(0)
    for w in range(left.shape[1]):
        distance += np.int64(cuda.popc(_difference(left, i, right, j, w)))
    return distance


def count_distances(
    table: Rows, queries: Array, walk: Walk, reach: Array, rows: Array, histogram: Array
) -> None:
    """Count the other rows within reach of each query, by their class and distance.

    queries, rows : the planes of the queries, and their (n_queries,) uint32 rows
    reach : (n_classes, n_padded) int32, from ``find_reach``
    histogram : (n_classes, n_attributes + 1, n_padded) int32, which is added to
    """
    (planes, classes, weights, n_rows), (step, n_strips, run, skips) = table, walk
    first, warp = _place(len(queries))
    for strip in range(warp * run, min(warp * run + run, n_strips)):
        if skips and not u64(strip) % u64(GROWTH):
            continue
        start = strip * step * SIDE
        near = _near_pairs(table, queries, first, start, reach)
        while near:
            i, j = _lowest_pair(near, first, start)
            near &= near - UNIT
            if j < n_rows:
                counter = classes[u64(j)], u64(_distance(queries, i, planes, j)), u64(i)
                cuda.atomic.add(histogram, counter, _weight(weights, j) - (rows[u64(i)] == j))


def find_reach(histogram: Array, k: int, reach: Array, portions: Array, wholes: Array) -> None:
    """Find the distance within which k rows lie. A thread takes one class of one query.

    The reach never grows as rows are counted, so the histogram is complete within it.

    reach : the greatest distance if there are fewer rows, and -1 for the padding
    portions : (n_classes, 2, n_padded) int32, what a row adds within the reach, and at it
    wholes : (n_queries, n_classes) int64, the denominators of ``NeighbourDiffs``
    """
    c, i = divmod(cuda.grid(1), reach.shape[1])
    distance, within, tied = -1, 0, 0
    if i < len(wholes):
        while within < k and distance + 1 < histogram.shape[1]:
            distance += 1
            count = histogram[c, distance, i]
            within, tied = within + count, count or tied
        places = min(within, k)
        portions[c, 0, i], portions[c, 1, i] = tied, places - (within - tied)
        wholes[i, c] = places * tied
    reach[c, i] = distance


def weigh_neighbours(
    table: Rows, queries: Array, run: int, reach: Array, portions: Array, numerators: Array
) -> None:
    """Add each neighbour's portion to the attributes on which it differs from the query.

    A warp takes a ``run`` of strips. ``numerators`` is as in ``NeighbourDiffs``, and zero at first.
    """
    planes, classes, weights, n_rows = table
    first, warp = _place(len(queries))
    for strip in range(warp * run, min(warp * run + run, (n_rows + SIDE - 1) // SIDE)):
        near = _near_pairs(table, queries, first, strip * SIDE, reach)
        while near:
            i, j = _lowest_pair(near, first, strip * SIDE)
            near &= near - UNIT
            if j < n_rows:
                c = classes[u64(j)]
                is_last = _distance(queries, i, planes, j) == reach[c, u64(i)]
                amount = portions[c, u64(is_last), u64(i)] * _weight(weights, j)
                for w in range(planes.shape[1]):
                    word = _difference(queries, i, planes, j, w)
                    while word:
                        counter = u64(i), c, u64(64 * w + _lowest_bit(word))
                        cuda.atomic.add(numerators, counter, amount)
                        word &= word - UNIT


@inlined
def _class_within(table: Rows, row: int, start: int, stop: int) -> Any:
    """The class of a row, or -1 if it is absent or outside a range."""
    _, classes, weights, _ = table
    is_present = start <= row < stop and _weight(weights, row) > 0
    return np.int32(classes[u64(row)]) if is_present else np.int32(-1)


@inlined
def _holds_any(planes: Array, i: int, j: int, known: Array, first: int) -> bool:
    """Whether two rows differ on all of a known set, from the first on."""
    for c in range(first, len(known)):
        w = 0
        while w < known.shape[1] and not (
            known[c, w] and known[c, w] & ~_difference(planes, i, planes, j, w)
        ):
            w += 1
        if w == known.shape[1]:
            return True
    return False


def list_differences(
    table: Rows,
    tile: tuple[int, int, int, int],
    known: Array,
    starts: Array,
    sets: Array,
    n_sets: Array,
) -> None:
    """Append to ``sets`` the set on which each pair differs, unless it holds a known one.

    A warp takes one panel and one strip, among those that meet the tile.

    tile : the start and the stop of the earlier rows, and of the later ones
    known : (n_known, n_words) uint64, with those within word w from ``starts[w]`` on. Those that
        span several words come last, from ``starts[n_words]`` on.
    sets : (n_pairs, n_words) uint64, filled from the front in an unspecified order
    n_sets : (1,) int32, zero at first
    """
    planes, (top, bottom, low, high) = table[0], tile
    first, warp = _place((bottom - 1) // PANEL - top // PANEL + 1)
    first, start = first + top // PANEL * PANEL, (low // SIDE + warp) * SIDE
    words, classes = cuda.local.array(PAIRS, u64), cuda.local.array((2, SIDE), np.int32)
    for side in range(SIDE):
        classes[0, side] = _class_within(table, first + side * WARP, top, bottom)
        classes[1, side] = _class_within(table, start + side, low, high)
    pending, lead = ZERO, np.int32(start - first)
    for pair in range(PAIRS):
        ours, theirs = classes[0, pair % SIDE], classes[1, pair // SIDE]
        is_later = lead > pair % SIDE * WARP - pair // SIDE
        pending |= u64(is_later & (ours != theirs) & (ours | theirs >= 0)) << u64(pair)
    for w in range(planes.shape[1] if pending else 0):
        _differences(planes, first, planes, start, w, words)
        c, stop = starts[u64(w)], starts[u64(w + 1)]
        while pending and c < stop:
            clause, c = known[u64(c), u64(w)], c + 1
            for pair in range(PAIRS):
                if not clause & ~words[pair]:
                    pending &= ~(UNIT << u64(pair))
    while pending:
        i, j = _lowest_pair(pending, first, start)
        pending &= pending - UNIT
        if not _holds_any(planes, i, j, known, starts[-1]):
            place = cuda.atomic.add(n_sets, 0, 1)
            for w in range(sets.shape[1]):
                sets[place, w] = _difference(planes, i, planes, j, w)
