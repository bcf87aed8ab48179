"""Sums the terms of ``common.agreement`` from histograms by value, class and block.

Few possible blocks are counted straight from the codes. Otherwise the mixed blocks are listed, and
counted a tile at a time. Either way the sums run along the blocks, by vector instructions.
"""

import numpy as np

from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.agreement import LIMB_BITS, LIMB_MASK, MIN_ROWS
from roughgpu_kernels.cpu.bit_scans import by_bits, suit_bits
from roughgpu_kernels.cpu.leaves import SHARED_CELLS, count_values, route
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.cpu.refining import MixedBlocks, mixed_blocks
from roughgpu_kernels.host.counting_jit import Columns
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import COUNT, HostArray

TILE_BINS = 1 << 15
"""The counters of a tile of blocks, which stay in the second-level cache."""
TILE_BLOCKS = 256
TASK_CELLS = 1 << 27
"""The most cells that a thread counts between two looks at Ctrl-C."""

_block_terms = inlined(agreement.block_terms)


def agreement_sums(passes: Passes, tests: HostArray, scale: float) -> HostArray:
    table, tuning, sums = passes.table, passes.tuning, np.zeros((len(tests), 3), COUNT)
    is_dense = suits_histogram(passes, np.prod(passes.sizes[tests], axis=1, dtype=float))
    for given, run in agreement.runs(listed := tests[~is_dense]):
        mixed = mixed_blocks(passes, given)
        sums[np.flatnonzero(~is_dense)[run]] = in_mixed_blocks(
            passes, mixed, listed[run, -1], scale
        )

    if (is_narrow := is_dense & suit_bits(passes, tests)).any():
        sums[is_narrow] = by_bits(passes, tests[is_narrow], scale)
        is_dense &= ~is_narrow

    if len(dense := tests[is_dense]):
        n_cells, plan = len(dense) * table.n_rows, (tuning.chunk_rows, tuning.joint_bins)
        n_tasks = passes.threads * (n_cells // TASK_CELLS + 1) if n_cells > SHARED_CELLS else 1
        shares = [dense[slice(*run)] for run in chunks(len(dense), -(-len(dense) // n_tasks))]

        def count(share: HostArray) -> HostArray:
            part = np.zeros((len(share), 3), COUNT)
            _by_histogram(passes.columns, (table.n_rows, table.n_classes), plan, scale, share, part)
            return part

        sums[is_dense] = np.concatenate(parallel_map(count, shares, passes.threads))
    return sums


def suits_histogram(passes: Passes, n_keys: HostArray) -> HostArray:
    """Whether each test with so many possible keys is best counted straight from the codes."""
    return n_keys * passes.table.n_classes <= min(
        passes.tuning.histogram_bins, 8 * passes.table.n_rows
    )


def in_mixed_blocks(
    passes: Passes, mixed: list[MixedBlocks], tested: HostArray, scale: float
) -> HostArray:
    """The (n_tested, 3) sums of some attributes, within the listed blocks."""
    table = passes.table

    def select(part: MixedBlocks) -> tuple[HostArray, HostArray, HostArray]:
        large = np.empty_like(part[0]), np.empty_like(part[1])
        n_rows, n_blocks = _large_enough(passes.weights, part, large)
        return large[0][:n_rows], table.classes.take(large[0][:n_rows]), large[1][:n_blocks]

    threads = passes.threads if sum(len(rows) for rows, _ in mixed) > SHARED_CELLS // 4 else 1
    rows, classes, lengths = map(
        np.concatenate, zip(*parallel_map(select, mixed, threads), strict=True)
    )
    if not len(rows):
        return np.zeros((len(tested), 3), COUNT)
    weights = passes.weights if table.weights is None else table.weights[rows]
    weights.flags.writeable = False

    def test(a: int) -> HostArray:
        column, shape = table.codes[a], (table.sizes[a], table.n_classes)
        if shape[0] * shape[1] <= TILE_BINS // 8:
            return np.array(_by_tiles(column, shape, (rows, classes, weights, lengths), scale))
        blocks = np.arange(len(lengths)).repeat(lengths)
        return agreement.of_rows(blocks, column[rows], classes, table.host_weights()[rows], scale)

    threads = passes.threads if len(rows) * len(tested) > SHARED_CELLS // 4 else 1
    return np.array(parallel_map(test, tested.tolist(), threads)).reshape(-1, 3)


@kernel
def _large_enough(weights: HostArray, mixed: MixedBlocks, large: MixedBlocks) -> tuple[int, int]:
    """List the blocks that add terms in ``large``. Returns how many rows and blocks."""
    (rows, lengths), (large_rows, large_lengths) = mixed, large
    start = n_rows = n_blocks = 0
    for length in lengths:
        weight = 0
        for i in range(length):
            row = rows[np.uint64(start + i)]
            large_rows[np.uint64(n_rows + i)] = row
            weight += weights[row] if len(weights) else 1
        large_lengths[n_blocks], start = length, start + length
        n_rows, n_blocks = n_rows + length * (weight >= MIN_ROWS), n_blocks + (weight >= MIN_ROWS)
    return n_rows, n_blocks


@kernel
def _by_tiles(
    column: HostArray, shape: tuple[int, int], blocks: tuple[HostArray, ...], scale: float
) -> tuple[int, int, int]:
    """The three sums of a column of ``shape[0]`` values, with ``shape[1]`` classes.

    blocks : the uint32 rows, uint16 classes, uint32 weights or an empty array, and uint32 lengths
    """
    (n_values, n_classes), (rows, classes, weights, lengths) = shape, blocks
    step = min(TILE_BINS // (n_values * n_classes), TILE_BLOCKS)
    spare, sums = np.empty(n_values * n_classes * step, np.uint32), np.zeros((1, 3), COUNT)
    values = np.empty(len(rows), column.dtype)
    for i in range(len(rows)):  # first, so that the cache misses overlap
        values[i] = column[rows[i]]
    start = np.uint64(0)
    for first in range(0, len(lengths), step):
        n_blocks = min(step, len(lengths) - first)
        counts = spare[: n_values * n_classes * n_blocks]
        counts[:] = 0
        stop, block, end = start, -1, start
        for length in lengths[first : first + n_blocks]:
            stop += length
        for i in range(start, stop):  # in one loop, whose end alone is mispredicted
            opens = i == end
            block += opens
            end += np.uint64(lengths[np.uint64(first + block)] * opens)
            place = (values[i] * n_classes + classes[i]) * n_blocks + block
            counts[np.uint64(place)] += weights[i] if len(weights) else 1
        _add_terms(counts.reshape(n_values, n_classes, n_blocks), scale, sums)
        start = stop
    return sums[0, 0], sums[0, 1], sums[0, 2]


@kernel
def _by_histogram(
    columns: Columns,
    shape: tuple[int, int],
    plan: tuple[int, int],
    scale: float,
    tests: HostArray,
    sums: HostArray,
) -> None:
    """Add the terms of each test to (n_tests, 3) int64 ``sums``.

    shape : the numbers of rows and of classes
    plan : the rows of a chunk, and the most joint bins
    """
    sizes, (n_rows, n_classes), (chunk_rows, joint_bins) = columns[1], shape, plan
    no_splits = np.empty((0, 4), np.uint32)
    spare_keys, done = np.empty(min(n_rows, chunk_rows), np.uint32), 0
    last = np.empty(len(tests), np.int64)
    for t in range(len(tests)):
        last[t] = tests[t, -1]
    while done < len(tests):
        given, n_blocks = tests[done][:-1], 1
        for a in given:
            n_blocks *= sizes[a]
        n_keys, end, n_values = n_classes * n_blocks, done + 1, sizes[last[done]]
        while end < len(tests) and n_values * n_keys < 8 * TILE_BINS and _is_like_last(tests, end):
            end, n_values = end + 1, n_values + sizes[last[end]]
        tested, counts = last[done:end], np.zeros(n_values * n_keys, np.uint32)
        for start in range(0, n_rows, chunk_rows):
            keys = spare_keys[: n_rows - start]
            route(columns, given, no_splits, (n_classes, n_blocks), start, keys)
            count_values(columns, tested, start, keys, n_keys, joint_bins, counts)
        _add_side_by_side(counts, sizes, tested, (n_classes, n_blocks), scale, sums[done:end])
        done = end


@subroutine
def _add_side_by_side(
    counts: HostArray,
    sizes: HostArray,
    tested: HostArray,
    shape: tuple[int, int],
    scale: float,
    sums: HostArray,
) -> None:
    """Add to (n_tested, 3) ``sums`` the terms of each attribute in the result of ``count_values``.

    The few blocks of several attributes are laid side by side, so that they fill the vectors.
    """
    (n_classes, n_blocks), start = shape, 0
    n_bins = _widest(sizes, tested) * n_classes * n_blocks
    step = max(min(TILE_BLOCKS // n_blocks, TILE_BINS // n_bins), 1)
    for first in range(0, len(tested), step):
        laid = tested[first : first + step]
        tile = np.zeros((_widest(sizes, laid), n_classes, len(laid) * n_blocks), np.uint32)
        for j in range(len(laid)):
            for value in range(sizes[laid[j]]):
                for q in range(n_classes):
                    for block in range(n_blocks):
                        count = counts[np.uint64(start + block)]
                        tile[value, q, np.uint64(j * n_blocks + block)] = count
                    start += n_blocks
        _add_terms(tile, scale, sums[first : first + step])


@subroutine
def _widest(sizes: HostArray, attributes: HostArray) -> int:
    widest = 0
    for a in attributes:
        widest = max(widest, sizes[a])
    return widest


@subroutine
def _is_like_last(tests: HostArray, t: int) -> bool:
    """Whether a test is within the same blocks as the one before it."""
    is_like = True
    for j in range(tests.shape[1] - 1):
        is_like &= tests[t, j] == tests[t - 1, j]
    return is_like


@inlined
def _joined(high: int, low: int) -> float:
    return (high + (low >> LIMB_BITS)) * float(1 << LIMB_BITS) + (low & LIMB_MASK)


@subroutine
def _add_terms(counts: HostArray, scale: float, sums: HostArray) -> None:
    """Add the terms of (n_values, n_classes, n_blocks) uint32 counts to (n_sums, 3) int64 ``sums``.

    Each row of those receives an equal run of the blocks.
    """
    n_values, n_classes, n_blocks = counts.shape
    work = np.empty((n_classes + 12, min(n_blocks, TILE_BLOCKS)), COUNT)
    n, v1, v_high, v_low, c1, c_high, c_low = (
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
        work[6],
    )
    b1, vc_high, vc_low, with_value, mates, by_class = (
        work[7],
        work[8],
        work[9],
        work[10],
        work[11],
        work[12:],
    )
    parts = np.empty((3, work.shape[1]), COUNT)
    excess, variance, tail = parts[0], parts[1], parts[2]
    blocks_each = n_blocks // len(sums)
    for first in range(0, n_blocks, TILE_BLOCKS):
        length = min(n_blocks - first, TILE_BLOCKS)
        work[:] = 0
        for q in range(n_classes):
            with_class = by_class[q]
            for value in range(n_values):
                cells = counts[value, q, first:]
                for i in range(length):
                    with_class[i] += cells[i]
            for i in range(length):
                pairs = with_class[i] * (with_class[i] - 1)
                n[i] += with_class[i]
                c1[i] += pairs
                c_high[i] += (pairs >> LIMB_BITS) * (with_class[i] - 1)
                c_low[i] += (pairs & LIMB_MASK) * (with_class[i] - 1)
        for value in range(n_values):
            for q in range(n_classes):
                cells, with_class = counts[value, q, first:], by_class[q]
                for i in range(length):
                    count = COUNT(cells[i])
                    with_value[i] += count
                    b1[i] += count * (count - 1)
                    mates[i] += count * (with_class[i] - 1)
            for i in range(length):
                others = with_value[i] - 1
                pairs = with_value[i] * others
                v1[i] += pairs
                v_high[i] += (pairs >> LIMB_BITS) * others
                v_low[i] += (pairs & LIMB_MASK) * others
                vc_high[i] += (mates[i] >> LIMB_BITS) * others
                vc_low[i] += (mates[i] & LIMB_MASK) * others
                with_value[i] = mates[i] = 0
        for i in range(length):
            is_tested = (n[i] >= MIN_ROWS) & (c1[i] < n[i] * (n[i] - 1))
            terms = _block_terms(
                float(max(n[i], MIN_ROWS)),
                (float(v1[i]), _joined(v_high[i], v_low[i])),
                (float(c1[i]), _joined(c_high[i], c_low[i])),
                (float(b1[i]), _joined(vc_high[i], vc_low[i])),
                scale if is_tested else 0.0,
            )
            excess[i], variance[i], tail[i] = int(terms[0]), int(terms[1]), int(terms[2])
        for j in range(first // blocks_each, (first + length - 1) // blocks_each + 1):
            for i in range(
                max(j * blocks_each - first, 0), min((j + 1) * blocks_each - first, length)
            ):
                sums[j, 0] += excess[i]
                sums[j, 1] += variance[i]
                sums[j, 2] += tail[i]
