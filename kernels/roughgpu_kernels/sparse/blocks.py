"""Finds the blocks of a sparse table, and counts its rows by value, from the entries alone."""

from typing import NamedTuple, Self

import numpy as np

from roughgpu_kernels.runtime.jit import lean_kernel
from roughgpu_kernels.sparse.codes import SparseCodes
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, Attributes, HostArray


class Keys(NamedTuple):
    """A number for each row, by which rows are counted."""

    by_row: HostArray
    """(n_rows,) int32."""
    totals: HostArray
    """(n_keys,) int64: the weight of the rows of each key."""

    @classmethod
    def of(cls, by_row: HostArray, n_keys: int, weights: HostArray) -> Self:
        return cls(by_row.astype(np.int32), np.bincount(by_row, weights, n_keys).astype(COUNT))


def first_rows(codes: SparseCodes, attributes: Attributes, weights: HostArray) -> HostArray:
    """As ``Backend.first_rows``. ``weights`` is (n_rows,) int64."""
    blocks, sizes, moved, successors = np.zeros((4, codes.n_rows), ROW)
    sizes[0] = codes.n_rows
    _split(codes.starts, codes.rows, codes.items_of(attributes), blocks, sizes, moved, successors)
    _name_by_first_rows(blocks, weights, np.full(codes.n_rows, NO_ROW, ROW))
    return blocks


def counts_by_key(
    codes: SparseCodes, attributes: Attributes, keys: Keys, weights: HostArray
) -> HostArray:
    """The rows by item and key, as (n_items, n_keys) int64, for the items of some attributes."""
    positions = np.asarray(attributes, COUNT)
    sizes = codes.sizes[positions]
    counts = np.zeros((sizes.sum(), len(keys.totals)), COUNT)
    defaults = sizes.cumsum() - sizes + codes.defaults[positions]
    counts[defaults] = keys.totals
    items, defaults = codes.items_of(positions), defaults.repeat(sizes)
    _move_entries(codes.starts, codes.rows, items, defaults, keys.by_row, weights, counts)
    return counts


@lean_kernel
def _split(
    starts: HostArray,
    rows: HostArray,
    items: HostArray,
    blocks: HostArray,
    sizes: HostArray,
    moved: HostArray,
    successors: HostArray,
) -> None:
    """Part the rows of each item in turn from the other rows of their blocks.

    The last four are (n_rows,) int32: each row's block, each block's rows, and two of scratch. A
    block that lies wholly within an item keeps its number, so the numbers stay below n_rows.
    """
    n_blocks = 1
    for item in items:
        for i in range(starts[item], starts[item + 1]):
            moved[blocks[rows[i]]] += 1
        for i in range(starts[item], starts[item + 1]):
            block = blocks[rows[i]]
            if moved[block]:
                successors[block] = block
                if moved[block] < sizes[block]:
                    successors[block], sizes[n_blocks] = n_blocks, moved[block]
                    sizes[block] -= moved[block]
                    n_blocks += 1
                moved[block] = 0
            blocks[rows[i]] = successors[block]


@lean_kernel
def _name_by_first_rows(blocks: HostArray, weights: HostArray, firsts: HostArray) -> None:
    """Replace each row's block by its first present row. ``firsts`` starts as ``NO_ROW``."""
    for row in range(len(blocks)):
        if weights[row] and firsts[blocks[row]] == NO_ROW:
            firsts[blocks[row]] = row
        blocks[row] = firsts[blocks[row]] if weights[row] else NO_ROW


@lean_kernel
def _move_entries(
    starts: HostArray,
    rows: HostArray,
    items: HostArray,
    defaults: HostArray,
    keys: HostArray,
    weights: HostArray,
    counts: HostArray,
) -> None:
    """Move each entry of ``items[j]`` from ``counts[defaults[j]]`` to ``counts[j]``."""
    for j in range(len(items)):
        for i in range(starts[items[j]], starts[items[j] + 1]):
            row = np.uint32(rows[np.uint64(i)])  # unsigned, so that no index is checked
            key, weight = np.uint32(keys[row]), weights[row]
            counts[j, key] += weight
            counts[defaults[j], key] -= weight
