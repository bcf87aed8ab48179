"""Counts the rows of each block inside and outside a concept, where the backend has the table."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.approximations.definition import REGIONS, approximations, region_numbers
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.tallies import fetched_narrow, weigh
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import (
    COUNT,
    ROW,
    Attributes,
    EncodedTable,
    HostArray,
    array_module,
    to_device_of,
    to_host,
)

NO_REGION = len(REGIONS)
"""The region of a row of weight 0."""
FIRST = 4
"""The bit, above the number of its region, that marks the first row of a block."""
BYTES_PER_ROW = 16
"""What the arrays here take beyond a primitive's scratch, at the most: when all rows differ."""


class RegionCounts(NamedTuple):
    """The regions of the rows, and the blocks in the order of their first rows."""

    by_row: HostArray
    """(n_rows,) uint8: each row's position in ``REGIONS``, or ``NO_REGION``."""
    codes: list[HostArray]
    inside: HostArray
    outside: HostArray


def count_regions(
    backend: Backend,
    original: EncodedTable,
    attributes: Attributes,
    concept: int | HostArray,
    precision: Fraction,
) -> RegionCounts:
    """The regions of a class, by its number, or of the rows that are true in a mask.

    ``original`` is the table that the backend was given. If it is on the host, no code is fetched.
    """
    table, n_rows = backend.table, backend.n_rows
    firsts = backend.first_rows(attributes)
    xp = array_module(firsts)
    heads = xp.flatnonzero(firsts == xp.arange(n_rows, dtype=ROW))

    # The arrays that go by first rows have a spare last entry, which is where NO_ROW points.
    groups = firsts.astype(COUNT)
    groups *= 2
    if isinstance(concept, int):
        groups += table.classes[:n_rows] == concept
    else:
        groups += to_device_of(firsts, concept)
    counts = weigh(groups, table.weights, 2 * n_rows + 2).reshape(-1, 2).take(heads, axis=0)
    del groups

    numbers = region_numbers(counts[:, 1], counts[:, 0], precision)
    marks = xp.full(n_rows + 1, NO_REGION, np.uint8)
    marks[heads] = numbers
    marks = marks.take(firsts)
    marks[heads] = numbers + np.uint8(FIRST)
    marks = to_host(marks)

    outside, inside = fetched_narrow(counts).T.astype(COUNT, order="C")
    if table.on_device and not original.on_device:
        table, heads = original, np.flatnonzero(marks >= FIRST)
    columns = (table.codes[a, :n_rows] for a in attributes)
    codes = [to_host(column.take(heads) if len(heads) < n_rows else column) for column in columns]
    return RegionCounts(marks & (FIRST - 1), codes, inside, outside)


def count_sizes(
    backend: Backend, attributes: Attributes, precision: Fraction
) -> list[tuple[int, int, int]]:
    """For each class, the weighted rows in it, in its lower approximation and in its upper one."""
    groups = backend.collapse(attributes)  # a row for each class of each block
    table, blocks = groups.table, groups.first_rows(attributes)
    assert table.weights is not None
    classes, inside = table.classes[: table.n_rows], table.weights[: table.n_rows]
    in_block = weigh(blocks, inside, table.n_rows).take(blocks)
    in_lower, in_upper = approximations(inside, in_block - inside, precision)
    parts = inside, in_block * in_lower, in_block * in_upper
    sizes = (weigh(classes, part, table.n_classes).tolist() for part in parts)
    return list(zip(*sizes, strict=True))


def regions_room(table: EncodedTable) -> int:
    return BYTES_PER_ROW * table.n_rows


def sizes_room(table: EncodedTable, attributes: Attributes) -> int:
    return memory_bounds.copy(table, memory_bounds.max_groups(table, attributes))
