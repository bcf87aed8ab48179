"""Counts rows by value, class and leaf of a tree.

Increments are what costs, so several narrow attributes are counted in one joint histogram, which
is then folded into theirs.
"""

from collections.abc import Iterable

import numpy as np

from roughgpu_kernels.common.agreement import batches
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.cpu.grouping import TILE
from roughgpu_kernels.cpu.passes import Passes, add_up
from roughgpu_kernels.host.counting_jit import Columns
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.runtime.threads import parallel_map, run_workers
from roughgpu_kernels.table import COUNT, KEY, Attributes, HostArray

ROWS_PER_BIN = 8
"""With fewer rows than this to a bin, folding a joint histogram costs more than it saves."""
SHARED_CELLS = 1 << 18
"""Fewer cells than this are counted before another thread has woken."""


def leaf_counts(passes: Passes, tree: Tree, attributes: Attributes, by_class: bool) -> HostArray:
    """Threads share the rows of a long table, and the attributes of a short one."""
    table, columns = passes.table, passes.columns
    roots, positions = np.array(tree.roots, KEY), np.array(attributes, KEY)
    nodes = np.ascontiguousarray(tree.nodes)  # another layout would be compiled for again
    sizes, shape = passes.sizes[positions], (table.n_classes if by_class else 1, tree.n_leaves)
    n_keys, joint_bins = shape[0] * shape[1], passes.tuning.joint_bins

    def count(chunks: Iterable[tuple[int, int]], batch: slice = slice(None)) -> HostArray:
        counts = np.zeros(sizes[batch].sum() * n_keys, np.uint32)
        for run in chunks:
            _count_run(columns, (roots, nodes, shape), positions[batch], run, joint_bins, counts)
        return counts

    chunks, threads = passes.chunks(table.n_rows), passes.threads
    if len(chunks) > 1:
        threads = passes.affordable(threads, 4 * int(sizes.sum()) * n_keys)
        counts = add_up(run_workers(count, chunks, threads))
    else:
        threads = min(threads, table.n_rows * len(sizes) // SHARED_CELLS + 1)
        shares = list(batches(np.ones_like(sizes), -(-len(sizes) // threads)))
        counts = np.concatenate(parallel_map(lambda batch: count(chunks, batch), shares, threads))
    return counts.astype(COUNT).reshape(-1, *shape)


@kernel
def _count_run(
    columns: Columns,
    tree: tuple[HostArray, HostArray, tuple[int, int]],
    attributes: HostArray,
    run: tuple[int, int],
    joint_bins: int,
    counts: HostArray,
) -> None:
    """``route`` and then ``count_values``, for a run of rows."""
    (roots, nodes, shape), (start, stop) = tree, run
    keys = np.empty(stop - start, np.uint32)
    route(columns, roots, nodes, shape, start, keys)
    count_values(columns, attributes, start, keys, shape[0] * shape[1], joint_bins, counts)


@subroutine
def route(
    columns: Columns,
    roots: HostArray,
    nodes: HostArray,
    shape: tuple[int, int],
    start: int,
    keys: HostArray,
) -> None:
    """Write class × n_leaves + leaf to uint32 ``keys``, for the rows from ``start`` on.

    roots, nodes : those of the tree, the first as (n_roots,) int64
    shape : the number of classes, which is 1 to ignore them, and the number of leaves
    """
    codes, sizes, classes, _ = columns
    class_step, n_inner = np.uint32(shape[1] if shape[0] > 1 else 0), np.uint32(len(nodes))
    small = np.empty(TILE, np.uint8)
    for first in range(0, len(keys), TILE):
        tile, row = keys[first : first + TILE], start + first
        tile[:] = 0
        for a in roots:
            column, size = codes[a, row:], np.uint32(sizes[a])
            for i in range(len(tile)):
                tile[i] = tile[i] * size + column[i]
        if n_inner:
            tile_nodes = small[: len(tile)]
            for i in range(len(tile)):
                tile_nodes[i] = tile[i]
            for node in range(n_inner):
                _step(codes[nodes[node, 0], row:], np.uint8(node), nodes[node], tile_nodes)
            for i in range(len(tile)):
                tile[i] = tile_nodes[i]
        tile_classes = classes[row:]
        for i in range(len(tile)):
            tile[i] = tile_classes[i] * class_step + tile[i] - n_inner


@subroutine
def _step(column: HostArray, node: np.uint8, split: HostArray, nodes: HostArray) -> None:
    """Send the rows at one node to its children. Vectors make it quick to look at all rows."""
    child, code = np.uint8(split[3]), column.dtype.type
    low, high = code(split[1]), code(split[2])
    for i in range(len(nodes)):
        following = np.uint8(child + np.uint8((low <= column[i]) & (column[i] <= high)))
        nodes[i] = following if nodes[i] == node else nodes[i]


@subroutine
def count_values(
    columns: Columns,
    attributes: HostArray,
    start: int,
    keys: HostArray,
    n_keys: int,
    joint_bins: int,
    counts: HostArray,
) -> None:
    """Add the rows from ``start`` on to (n_values × n_keys,) uint32 ``counts``, by value and key.

    attributes : (n_counted,) int64, whose values follow one another in ``counts``
    keys : (n_run,) uint32, each below ``n_keys``
    """
    codes, sizes, _, weights = columns
    max_bins = min(joint_bins, len(keys) // ROWS_PER_BIN)
    spare, tile = np.empty(max_bins, np.uint32), np.empty(TILE, np.uint32)
    done = place = 0
    while done < len(attributes):
        end, n_bins = done + 1, sizes[attributes[done]] * n_keys
        while end < len(attributes) and n_bins * sizes[attributes[end]] <= max_bins:
            end, n_bins = end + 1, n_bins * sizes[attributes[end]]
        is_joint = end > done + 1
        joint = spare[:n_bins] if is_joint else counts[place:]
        if is_joint:
            joint[:] = 0
        for first in range(0, len(keys), TILE):
            tile_keys = keys[first : first + TILE]
            bins, step = tile[: len(tile_keys)], np.uint32(n_bins)
            for j in range(done, end):
                column = codes[attributes[j], start + first :]
                step = np.uint32(step // sizes[attributes[j]])
                if j == done:
                    for i in range(len(bins)):
                        bins[i] = tile_keys[i] + column[i] * step
                else:
                    for i in range(len(bins)):
                        bins[i] += column[i] * step
            if len(weights):
                tile_weights = weights[start + first :]
                for i in range(len(bins)):
                    joint[bins[i]] += tile_weights[i]
            else:
                for i in range(len(bins)):
                    joint[bins[i]] += 1
        for j in range(done, end):
            size = sizes[attributes[j]]
            if is_joint:
                _fold(joint[:n_bins], size, counts[place : place + size * n_keys])
            place, n_bins = place + size * n_keys, n_bins // size
        done = end


@subroutine
def _fold(joint: HostArray, size: int, margin: HostArray) -> None:
    """Add the counts of a joint histogram's first attribute to its margin, and sum it out.

    joint : (size × n_others × n_keys,) uint32, whose first n_others × n_keys receive the sum
    margin : (size × n_keys,) uint32
    """
    length, n_keys = np.uint64(len(joint) // size), np.uint64(len(margin) // size)
    for value in range(np.uint64(size)):
        for other in range(value * length, value * length + length, n_keys):
            for key in range(n_keys):
                margin[value * n_keys + key] += joint[np.uint64(other) + key]
    for value in range(1, size):
        part = joint[value * np.int64(length) :]
        for i in range(length):
            joint[i] += part[i]
