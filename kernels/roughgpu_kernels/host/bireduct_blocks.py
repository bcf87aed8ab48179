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

RECIPROCAL_BITS = np.uint64(40)
"""With so many bits, a reciprocal divides exactly if both numbers are below 2 ** 20."""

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
    keys: HostArray
    """(n_rows + 1,) uint32: the counters in ``by_key`` that a tally has used."""
    slots: HostArray
    """(n_rows + 1,) uint32: likewise in ``by_slot``."""
    groups: HostArray
    """(max_groups, 3) uint32."""
    cells: HostArray
    """(2, max_groups, 4) uint32: two *sides*, so that one tally can be kept during another."""
    parts: HostArray
    """(2, max_groups, 6) int64, likewise."""
    by_key: HostArray
    """uint32 counters, by group and code. They are zero between calls."""
    by_slot: HostArray
    """Pairs of int64 counters, by block and code. They too are zero between calls."""

    @classmethod
    def of(cls, table: EncodedTable, max_cells: int) -> Self:
        """No attribute may be used whose size times the number of groups exceeds ``max_cells``."""
        assert table.weights is not None
        assert max_cells < 1 << int(RECIPROCAL_BITS) // 2
        n_rows, n_classes = table.n_rows, table.n_classes
        n_keys = max(min(n_rows * max(table.sizes, default=1), max_cells), n_classes)
        max_groups = min(n_rows, n_keys) + n_classes
        blank = np.zeros(n_rows, table.codes.dtype)
        blank.flags.writeable = False  # as the codes are, so that Numba sees one type
        by_row, groups = np.empty((4, n_rows + 1), np.uint32), np.empty((max_groups, 3), np.uint32)
        cells, parts = np.empty((2, max_groups, 4), np.uint32), np.empty((2, max_groups, 6), COUNT)
        counters = np.zeros(n_keys, np.uint32), np.zeros(2 * n_keys, COUNT)
        arrays = blank, *by_row, groups, cells, parts, *counters
        return cls(table.classes, table.weights, *arrays)


@inlined
def _signed(count: np.uint64) -> int:
    """The loops count without a sign, which spares each index a test for being negative."""
    return int(np.int64(count))


@inlined
def _reciprocal(size: np.uint64) -> np.uint64:
    return (UNIT << RECIPROCAL_BITS) // size + UNIT


@inlined
def _quotient(key: np.uint64, reciprocal: np.uint64) -> np.uint64:
    """The group of a key, or the block of a slot, without the cost of a division."""
    return key * reciprocal >> RECIPROCAL_BITS


@inlined
def agreeing(squares: int, total: int) -> int:
    """The weight of a block less its Gini impurity, in fixed point."""
    return int(squares / total * ONE)


@subroutine
def begin(blocks: Blocks, totals: HostArray) -> Tally:
    """Make all rows one part, on side 0, and give what ``tally`` and then ``link`` would."""
    for row in range(np.uint64(len(blocks.blank))):
        blocks.rows[row], blocks.row_groups[row] = row, blocks.classes[row]
    cells, part, n_cells = blocks.cells[0], blocks.parts[0, 0], 0
    part[TOTAL] = part[SQUARES] = part[PARENT] = part[SLOT] = 0
    for c in range(len(totals)):
        cells[n_cells, CLASS] = cells[n_cells, KEY] = c
        cells[n_cells, WEIGHT], cells[n_cells, PART] = totals[c], 0
        part[TOTAL] += totals[c]
        part[SQUARES] += totals[c] * totals[c]
        n_cells += totals[c] > 0
    part[N_CLASSES] = n_cells
    return 0, n_cells, 1


@subroutine
def tally(blocks: Blocks, n_rows: int, column: HostArray, size: int, side: int) -> Tally:
    """List the cells and the parts that a column makes, on one side of their arrays.

    This is enough to score the column. Until ``link``, a cell names its part by the part's slot.
    """
    rows, row_groups, keys, by_key = blocks.rows, blocks.row_groups, blocks.keys, blocks.by_key
    weights, width, n_cells = blocks.weights, np.uint64(size), ZERO
    for i in range(np.uint64(n_rows)):
        key = row_groups[i] * width + column[rows[i]]
        before = by_key[key]
        by_key[key], keys[n_cells] = before + weights[rows[i]], key
        n_cells += np.uint64(before == 0)

    cells, groups, slots, by_slot = blocks.cells[side], blocks.groups, blocks.slots, blocks.by_slot
    reciprocal, n_parts = _reciprocal(width), ZERO
    for j in range(n_cells):
        key = np.uint64(keys[j])
        group, weight = _quotient(key, reciprocal), np.int64(by_key[key])
        slot = key + (groups[group, BLOCK] - group) * width
        total = by_slot[slot << UNIT]
        by_slot[slot << UNIT] = total + weight
        by_slot[slot << UNIT | UNIT] += weight * weight
        cells[j, WEIGHT], cells[j, PART], cells[j, KEY] = weight, slot, key
        by_key[key], slots[n_parts] = 0, slot
        n_parts += np.uint64(total == 0)

    parts = blocks.parts[side]
    for part in range(n_parts):
        slot = np.uint64(slots[part])
        parts[part, TOTAL] = by_slot[slot << UNIT]
        parts[part, SQUARES] = by_slot[slot << UNIT | UNIT]
        parts[part, PARENT], parts[part, SLOT] = _quotient(slot, reciprocal), slot
        by_slot[slot << UNIT] = by_slot[slot << UNIT | UNIT] = 0
    return side, _signed(n_cells), _signed(n_parts)


@subroutine
def link(blocks: Blocks, size: int, tallied: Tally) -> None:
    """Complete a tally with each cell's class and part, and each part's number of classes."""
    (side, n_cells, n_parts), groups, numbers = tallied, blocks.groups, blocks.by_key
    cells, parts = blocks.cells[side], blocks.parts[side]
    reciprocal = _reciprocal(np.uint64(size))
    for part in range(np.uint64(n_parts)):
        numbers[np.uint64(parts[part, SLOT])], parts[part, N_CLASSES] = part, 0
    for j in range(np.uint64(n_cells)):
        group, number = _quotient(cells[j, KEY], reciprocal), numbers[cells[j, PART]]
        cells[j, CLASS], cells[j, PART] = groups[group, CLASS], number
        parts[number, N_CLASSES] += 1
    for part in range(np.uint64(n_parts)):
        numbers[np.uint64(parts[part, SLOT])] = 0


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
    for part in range(np.uint64(n_parts)):
        is_mixed = parts[part, N_CLASSES] > 1
        n_blocks += is_mixed
        parts[part, SUCCESSOR] = is_mixed * n_blocks - 1
    for j in range(np.uint64(n_cells)):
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
    for j in range(np.uint64(n_cells)):
        by_key[cells[j, KEY]] = 0
    return _signed(n_left), _signed(n_groups), n_blocks
