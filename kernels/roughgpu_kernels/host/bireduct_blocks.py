"""The mixed blocks of a growing list of attributes, for the search for bireducts and their trees.

A *group* is the rows of one class in a block. An attribute cuts each block into *parts*, and each
group into *cells*. Rows are not sorted: each knows its group, and leaves once its block is pure.
All sums are integers, so nothing depends on the order of the rows.
"""

from typing import NamedTuple, Self, TypeAlias

import numpy as np

from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO
from roughgpu_kernels.runtime.jit import inlined
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray

ONE = 1 << 30
"""The unit of the fixed-point sums."""

CLASS, WEIGHT, BLOCK = range(3)
"""The columns of a group."""
PART, KEY = 2, 3
"""The columns of a cell, after its class and weight. Its key is its place in ``by_key``."""
TOTAL, SQUARES, N_CLASSES, PARENT, SLOT, SUCCESSOR = range(6)
"""The columns of a part: its weight, the sum of its cells' squared weights, their number, its
block, its block times the attribute's size plus its code, and the block that it becomes."""

Tally: TypeAlias = tuple[int, int, int]
"""The side that holds a tally, and its numbers of cells and parts."""


class Blocks(NamedTuple):
    """The memory in which one thread refines the blocks of a table without repeated rows."""

    classes: HostArray
    weights: HostArray
    blank: HostArray
    """A column of zeros, by which all rows are one block."""
    rows: HostArray
    """(n_rows,) uint32: first the rows of the mixed blocks."""
    row_groups: HostArray
    """(n_rows,) uint32: the group of each of those."""
    firsts: HostArray
    """(n_rows + 1,) uint32: for each cell, the place in ``rows`` of its first row."""
    groups: HostArray
    """(max_groups, 3) uint32."""
    cells: HostArray
    """(2, max_groups, 4) uint32: two *sides*, so that one tally can be kept during another."""
    parts: HostArray
    """(2, max_groups, 6) int64, likewise."""
    by_key: HostArray
    """uint32 counters, by group and code. They are zero between calls."""
    by_slot: HostArray
    """uint32 counters, by block and code. They too are zero between calls."""

    @classmethod
    def of(cls, table: EncodedTable, max_cells: int) -> Self:
        """No attribute may be used whose size times the number of groups exceeds ``max_cells``."""
        assert table.weights is not None
        n_rows, n_classes = table.n_rows, table.n_classes
        n_keys = max(min(n_rows * max(table.sizes, default=1), max_cells), n_classes)
        max_groups = min(n_rows, n_keys) + n_classes
        blank = np.zeros(n_rows, table.codes.dtype)
        blank.flags.writeable = False  # as the codes are, so that Numba sees one type
        rows, row_groups, firsts = np.empty((3, n_rows + 1), np.uint32)
        groups, counters = np.empty((max_groups, 3), np.uint32), np.zeros((2, n_keys), np.uint32)
        cells, parts = np.empty((2, max_groups, 4), np.uint32), np.empty((2, max_groups, 6), COUNT)
        arrays = blank, rows, row_groups, firsts, groups, cells, parts, *counters
        return cls(table.classes, table.weights, *arrays)


@inlined
def _signed(count: np.uint64) -> int:
    """The loops count without a sign, which spares each index a test for being negative."""
    return int(np.int64(count))


@inlined
def agreeing(squares: int, total: int) -> int:
    """The weight of a block less its Gini impurity, in fixed point."""
    return int(squares / total * ONE)


@subroutine
def begin(blocks: Blocks, n_classes: int) -> Tally:
    """Make all rows one part, on side 0, and give what ``tally`` does."""
    for row in range(len(blocks.blank)):
        blocks.rows[row], blocks.row_groups[row] = row, blocks.classes[row]
    for c in range(n_classes):
        blocks.groups[c, CLASS], blocks.groups[c, BLOCK] = c, 0
    return tally(blocks, len(blocks.blank), blocks.blank, 1, 0)


@subroutine
def tally(blocks: Blocks, n_rows: int, column: HostArray, size: int, side: int) -> Tally:
    """List the cells and the parts that a column makes, on one side of their arrays."""
    rows, row_groups, firsts, by_key = blocks.rows, blocks.row_groups, blocks.firsts, blocks.by_key
    weights, width, n_cells = blocks.weights, np.uint64(size), ZERO
    for i in range(np.uint64(n_rows)):
        key = row_groups[i] * width + column[rows[i]]
        before = by_key[key]
        by_key[key], firsts[n_cells] = before + weights[rows[i]], i
        n_cells += np.uint64(before == 0)

    cells, parts, n_parts = blocks.cells[side], blocks.parts[side], ZERO
    groups, by_slot = blocks.groups, blocks.by_slot
    for j in range(n_cells):
        group, code = row_groups[firsts[j]], column[rows[firsts[j]]]
        key, block = group * width + code, groups[group, BLOCK]
        slot, weight = block * width + code, np.int64(by_key[key])
        # The next part is made ready whether it is needed or not, which saves a branch.
        parts[n_parts, TOTAL] = parts[n_parts, SQUARES] = parts[n_parts, N_CLASSES] = 0
        parts[n_parts, PARENT], parts[n_parts, SLOT] = block, slot
        is_new = np.uint64(by_slot[slot] == 0)
        n_parts += is_new
        part = by_slot[slot] + is_new * n_parts - UNIT
        by_key[key], by_slot[slot] = 0, part + UNIT
        parts[part, TOTAL] += weight
        parts[part, SQUARES] += weight * weight
        parts[part, N_CLASSES] += 1
        cells[j, CLASS], cells[j, WEIGHT] = groups[group, CLASS], weight
        cells[j, PART], cells[j, KEY] = part, key
    for part in range(n_parts):
        by_slot[np.uint64(parts[part, SLOT])] = 0
    return side, _signed(n_cells), _signed(n_parts)


@subroutine
def split(
    blocks: Blocks, n_rows: int, column: HostArray, size: int, tallied: Tally
) -> tuple[int, int, int]:
    """Make blocks of the mixed parts of a tally. Gives the rows, groups and blocks left.

    The successor of a pure part is -1.
    """
    (side, n_cells, n_parts), groups, by_key = tallied, blocks.groups, blocks.by_key
    cells, parts = blocks.cells[side], blocks.parts[side]
    n_blocks, n_groups, n_left = 0, ZERO, ZERO
    for part in range(n_parts):
        is_mixed = parts[part, N_CLASSES] > 1
        n_blocks += is_mixed
        parts[part, SUCCESSOR] = is_mixed * n_blocks - 1
    for j in range(n_cells):
        block = parts[cells[j, PART], SUCCESSOR]
        groups[n_groups, CLASS], groups[n_groups, WEIGHT] = cells[j, CLASS], cells[j, WEIGHT]
        groups[n_groups, BLOCK] = block
        n_groups += np.uint64(block >= 0)
        by_key[cells[j, KEY]] = np.uint64(block >= 0) * n_groups

    rows, row_groups, width = blocks.rows, blocks.row_groups, np.uint64(size)
    for i in range(np.uint64(n_rows)):
        row = rows[i]
        number = by_key[row_groups[i] * width + column[row]]
        rows[n_left], row_groups[n_left] = row, number - UNIT
        n_left += np.uint64(number > 0)
    for j in range(n_cells):
        by_key[cells[j, KEY]] = 0
    return _signed(n_left), _signed(n_groups), n_blocks
