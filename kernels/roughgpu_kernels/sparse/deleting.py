"""Deletes the attributes of a sparse table one by one, in a time that goes with their entries.

One row stands for each block, and those rows are kept in a hash table. A row's hash is the sum of
a number for each of its entries, so deleting an attribute moves only the rows that have an entry
in it. A hash only chooses where to look: rows are equal only if their entries are.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughgpu_kernels.runtime.jit import inlined, lean_kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.sparse.codes import SparseCodes
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, Attributes, HostArray

NODE = np.dtype([("hash", COUNT), ("next", ROW), ("state", np.int32), ("label", COUNT)])
GONE, LISTED, MERGING = range(3)
"""The state of a row. A merging one has joined another block, unless the attribute must stay."""
MIXED = -1
"""The label of a mixed block. That of a pure one is its class."""
HASH_BITS = 63


def needed(
    codes: SparseCodes,
    order: Sequence[int],
    fixed: Attributes,
    firsts: HostArray,
    classes: HostArray,
) -> dict[int, tuple[int, int]]:
    """As ``Counts.needed``. ``firsts`` has the first rows of the blocks of all those attributes."""
    rows = np.flatnonzero(firsts != NO_ROW)
    dissenters = rows[classes[rows] != classes[firsts[rows]]]
    mixed, places = np.unique(firsts[dissenters], return_index=True)
    others = np.arange(codes.n_rows)
    others[mixed] = dissenters[places]
    nodes = np.zeros(codes.n_rows, NODE)
    nodes["label"], nodes["state"][firsts[rows]] = classes, LISTED
    nodes["label"][mixed] = MIXED

    is_kept = np.zeros(codes.firsts[-1], bool)
    is_kept[codes.items_of([*order, *fixed])] = True
    numbers = np.random.default_rng(0).integers(0, 1 << HASH_BITS, len(is_kept))
    heads = np.full(2 << codes.n_rows.bit_length(), NO_ROW, ROW)
    layout, pairs = (codes.firsts, codes.starts, codes.rows), np.full((len(order), 2), NO_ROW, ROW)
    _visit(*layout, *codes.by_row(), np.array(order, COUNT), is_kept, numbers, nodes, heads, pairs)

    stays = np.flatnonzero(pairs[:, 0] != NO_ROW)
    pairs = pairs[stays]
    for side in range(2):  # of blocks whose first rows are alike, one has a row of another class
        are_alike = classes[pairs[:, 0]] == classes[pairs[:, 1]]
        pairs[are_alike, side] = others[pairs[are_alike, side]]
    return {
        order[k]: (i, j) for k, (i, j) in zip(stays.tolist(), np.sort(pairs).tolist(), strict=True)
    }


@lean_kernel
def _visit(
    firsts: HostArray,
    starts: HostArray,
    rows: HostArray,
    row_starts: HostArray,
    row_items: HostArray,
    order: HostArray,
    is_kept: HostArray,
    numbers: HostArray,
    nodes: HostArray,
    heads: HostArray,
    pairs: HostArray,
) -> None:
    """Give ``pairs[k]`` the rows of two blocks that only ``order[k]`` keeps apart, if it stays.

    ``is_kept`` and ``numbers`` are by item, and ``heads`` has the first row of each chain of nodes.
    """
    for row in range(len(nodes)):
        if nodes[row].state == LISTED:
            for i in range(row_starts[row], row_starts[row + 1]):
                nodes[row].hash += numbers[row_items[i]] * is_kept[row_items[i]]
            _link(row, nodes, heads)
    for k in range(len(order)):
        first, last = firsts[order[k]], firsts[order[k] + 1]
        for item in range(first, last):
            is_kept[item] = False
        for item in range(first, last):
            for i in range(starts[item], starts[item + 1]):
                row = rows[i]
                if nodes[row].state == LISTED:
                    _unlink(row, nodes, heads)
                    nodes[row].hash -= numbers[item]
                    equal = _equal_row(row, row_starts, row_items, is_kept, nodes, heads)
                    if equal == NO_ROW:
                        _link(row, nodes, heads)
                        continue
                    nodes[row].state = MERGING
                    if nodes[row].label == MIXED or nodes[row].label != nodes[equal].label:
                        pairs[k, 0], pairs[k, 1] = row, equal
        for item in range(first, last):
            is_kept[item] = pairs[k, 0] != NO_ROW
            for i in range(starts[item], starts[item + 1]):
                _settle(rows[i], is_kept[item], numbers[item], nodes, heads)


@inlined
def _settle(row: int, stays: bool, number: int, nodes: HostArray, heads: HostArray) -> None:
    """Put a row back where it was if the attribute stays, or else complete any merging."""
    node = nodes[row]
    if stays and node.state != GONE:
        if node.state == LISTED:
            _unlink(row, nodes, heads)
        node.hash, node.state = node.hash + number, LISTED
        _link(row, nodes, heads)
    elif node.state == MERGING:
        node.state = GONE


@inlined
def _link(row: int, nodes: HostArray, heads: HostArray) -> None:
    chain = nodes[row].hash & len(heads) - 1
    nodes[row].next, heads[chain] = heads[chain], row


@subroutine
def _unlink(row: int, nodes: HostArray, heads: HostArray) -> None:
    chain = nodes[row].hash & len(heads) - 1
    other = heads[chain]
    if other == row:
        heads[chain] = nodes[row].next
        return
    while nodes[other].next != row:
        other = nodes[other].next
    nodes[other].next = nodes[row].next


@subroutine
def _equal_row(
    row: int,
    starts: HostArray,
    items: HostArray,
    is_kept: HostArray,
    nodes: HostArray,
    heads: HostArray,
) -> Any:
    """A listed row with this one's hash and kept items, or ``NO_ROW``."""
    other = heads[nodes[row].hash & len(heads) - 1]
    while other != NO_ROW:
        i, j = starts[row], starts[other]
        while nodes[other].hash == nodes[row].hash:
            while i < starts[row + 1] and not is_kept[items[i]]:
                i += 1
            while j < starts[other + 1] and not is_kept[items[j]]:
                j += 1
            if i == starts[row + 1] and j == starts[other + 1]:
                return other
            if i == starts[row + 1] or j == starts[other + 1] or items[i] != items[j]:
                break
            i, j = i + 1, j + 1
        other = nodes[other].next
    return other
