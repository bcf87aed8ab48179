"""Measures how each of many attributes splits the mixed blocks of a sparse table.

Every measure is a sum over blocks. An attribute leaves a block whole unless it has an entry there,
so its measure is that of the whole blocks, corrected for the few that it splits.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.agreement import LIMB_BITS, LIMB_MASK, MIN_ROWS
from roughgpu_kernels.host.counting_jit import log2
from roughgpu_kernels.runtime.jit import inlined, lean_kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.runtime.threads import run_workers
from roughgpu_kernels.sparse.codes import SparseCodes
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray

BLOCK = np.dtype(
    [
        # Of the whole block: its rows, the sums of c and c², and that of n·log n over its groups.
        *((name, COUNT) for name in ("n", "c1", "c2_high", "c2_low", "group_logs")),
        ("whole", COUNT, 3),
        # Of the rows that have left the default so far, and of those of the item in hand.
        *((name, COUNT) for name in ("left", "in_item", "left_c1", "lost_pairs", "lost_logs")),
        *((name, COUNT) for name in ("v1", "v2_high", "v2_low", "b1", "vc_high", "vc_low")),
        *((name, COUNT) for name in ("boundary", "entropy")),
    ]
)
"""The sums of a mixed block. ``agreement.block_terms`` explains v, c and b."""
GROUP = np.dtype([(name, COUNT) for name in ("block", "n", "left", "in_item")])
"""A group's block and rows, those that have left the default, and those of the item in hand."""
DISORDER = 0.0
"""In place of a scale of agreement, this asks for the measures of a ``Disorder``."""
TASK_ENTRIES = 1 << 18
COUNTERS_A_ROW = 4
"""With more possible keys than this for each row, groups are found by sorting."""

_block_terms = subroutine(agreement.block_terms)


class MixedBlocks(NamedTuple):
    """The mixed blocks of some attributes. Each thread splits its own copy of them."""

    groups_of_rows: HostArray
    """(n_rows,) int32, with ``NO_ROW`` for a row that is absent or in a pure block."""
    groups: HostArray
    blocks: HostArray

    @classmethod
    def of(cls, firsts: HostArray, classes: HostArray, weights: HostArray) -> Self:
        """From the first row of each row's block, its class and its weight."""
        n_classes, keys = int(classes.max()) + 1, np.empty(len(firsts), COUNT)
        n_blocks = _group_keys(firsts, classes, n_classes, np.zeros(len(firsts), ROW), keys)
        keys, sizes, groups_of_rows = _numbered(keys, (n_blocks + 1) * n_classes, weights)
        groups, blocks = np.zeros(len(keys), GROUP), np.zeros(n_blocks, BLOCK)
        groups["block"], groups["n"] = keys // n_classes - 1, sizes
        _sum_groups(groups, blocks)
        return cls(groups_of_rows, groups, blocks)

    def measure(
        self, codes: SparseCodes, tested: HostArray, weights: HostArray, scale: float, threads: int
    ) -> HostArray:
        """(n_tested, 3) int64: the sums of ``agreement`` at a scale, or those of ``DISORDER``."""
        layout, tested = (codes.firsts, codes.starts, codes.rows), tested.astype(COUNT)

        def work(runs: Iterable[slice]) -> None:
            # NO_ROW indexes a spare last group. It seems to be listed already, so it never is.
            groups = np.concatenate([self.groups, np.ones(1, GROUP)])
            scratch = groups, self.blocks.copy(), np.empty(codes.n_rows + 1, ROW)
            for run in runs:
                part = np.zeros((len(tested[run]) + 1, 3), COUNT)
                _measure(*layout, tested[run], weights, self.groups_of_rows, *scratch, scale, part)
                sums[run] = part[:-1] + part[-1]

        sums = np.empty((len(tested), 3), COUNT)
        n_entries = codes.starts[codes.firsts[tested + 1]] - codes.starts[codes.firsts[tested]]
        run_workers(work, [*agreement.batches(n_entries, TASK_ENTRIES + len(self.blocks))], threads)
        return sums


@lean_kernel
def _group_keys(
    firsts: HostArray, classes: HostArray, n_classes: int, numbers: HostArray, keys: HostArray
) -> int:
    """Number the mixed blocks from 1, and return how many there are. ``numbers`` starts as zeros.

    A row's key has its block's number and its class as digits. Outside those blocks it is 0.
    """
    n_blocks = 0
    for row, first in enumerate(firsts):
        if first != NO_ROW and not numbers[first] and classes[row] != classes[first]:
            numbers[first] = n_blocks = n_blocks + 1
    for row, first in enumerate(firsts):
        is_mixed = first != NO_ROW and numbers[first]
        keys[row] = numbers[first] * n_classes + classes[row] if is_mixed else 0
    return n_blocks


def _numbered(
    keys: HostArray, n_keys: int, weights: HostArray
) -> tuple[HostArray, HostArray, HostArray]:
    """The distinct keys but 0, their weights, and each row's position among them or ``NO_ROW``."""
    distinct = np.arange(min(n_keys, COUNTERS_A_ROW * len(keys)))
    if len(distinct) < n_keys:
        distinct, keys = np.unique(keys, return_inverse=True)
    totals = np.bincount(keys, weights, len(distinct))
    is_group = (totals > 0) & (distinct > 0)
    positions = is_group.cumsum(dtype=ROW) - 1  # which is NO_ROW for the key 0
    return distinct[is_group], totals[is_group], positions.take(keys)


@lean_kernel
def _sum_groups(groups: HostArray, blocks: HostArray) -> None:
    for g in range(len(groups)):
        block, n = blocks[groups[g].block], groups[g].n
        block.n += n
        block.c1 += n * (n - 1)
        block.c2_high += n * ((n - 1) * (n - 1) >> LIMB_BITS)
        block.c2_low += n * ((n - 1) * (n - 1) & LIMB_MASK)
        block.group_logs += n * log2(n)


@lean_kernel
def _measure(
    firsts: HostArray,
    starts: HostArray,
    rows: HostArray,
    tested: HostArray,
    weights: HostArray,
    groups_of_rows: HostArray,
    groups: HostArray,
    blocks: HostArray,
    listed: HostArray,
    scale: float,
    sums: HostArray,
) -> None:
    """Put the measures of the whole blocks in the last row of ``sums``, and corrections before.

    ``listed`` is scratch for the groups in which each item of one attribute has entries.
    """
    for b in range(len(blocks)):
        for k, term in enumerate(_closed(blocks[b], scale)):
            blocks[b].whole[k] = term
            sums[-1, k] += term
    for j in range(len(tested)):
        n_listed = 0
        for item in range(firsts[tested[j]], firsts[tested[j] + 1]):
            n_earlier = n_listed
            for i in range(starts[item], starts[item + 1]):
                row = np.uint32(rows[np.uint64(i)])  # unsigned, so that no index is checked
                listed[n_listed] = g = groups_of_rows[row]
                n_listed += groups[g].in_item == 0
                groups[g].in_item += weights[row]
            _add_item(listed[n_earlier:n_listed], groups, blocks, scale)
        for g in listed[:n_listed]:
            groups[g].left, block = 0, blocks[groups[g].block]
            if block.left:
                for k, term in enumerate(_closed(block, scale)):
                    sums[j, k] += term - block.whole[k]


@inlined
def _add_item(listed: HostArray, groups: HostArray, blocks: HostArray, scale: float) -> None:
    """Take the rows of one item from the default, and add their sums to those of their blocks."""
    for g in listed:
        blocks[groups[g].block].in_item += groups[g].in_item
    for g in listed:
        _add_group(groups[g], blocks[groups[g].block], scale)
    for g in listed:
        blocks[groups[g].block].in_item = 0


@subroutine
def _add_group(group: Any, block: Any, scale: float) -> None:
    """Add the rows of a group that have the item in hand."""
    n, v, c = group.in_item, block.in_item - 1, group.n - 1
    before, after = group.n - group.left, group.n - group.left - n
    group.left, group.in_item = group.left + n, 0
    block.left += n
    block.lost_pairs += before * (before - 1) - after * (after - 1)
    block.v1 += n * v
    block.b1 += n * (n - 1)
    if scale == DISORDER:
        block.lost_logs += before * log2(before) - after * log2(after)
        block.boundary += n if n <= v else 0
        block.entropy += n * (log2(v + 1) - log2(n))
    else:
        block.left_c1 += n * c
        block.v2_high += n * (v * v >> LIMB_BITS)
        block.v2_low += n * (v * v & LIMB_MASK)
        block.vc_high += n * (v * c >> LIMB_BITS)
        block.vc_low += n * (v * c & LIMB_MASK)


@subroutine
def _closed(block: Any, scale: float) -> tuple[int, int, int]:
    """A block's measures, with the rows that still have the default. It is then whole again."""
    measures = _disorder(block) if scale == DISORDER else _agreement(block, scale)
    block.left = block.left_c1 = block.lost_pairs = block.lost_logs = block.boundary = 0
    block.v1 = block.v2_high = block.v2_low = block.b1 = block.vc_high = block.vc_low = 0
    block.entropy = 0
    return measures


@subroutine
def _disorder(block: Any) -> tuple[int, int, int]:
    n, alike_pairs = block.n - block.left, block.c1 - block.lost_pairs
    boundary = block.boundary + (n if alike_pairs < n * (n - 1) else 0)
    conflicts = (block.v1 + n * (n - 1) - block.b1 - alike_pairs) // 2
    return boundary, conflicts, block.entropy + n * log2(n) - (block.group_logs - block.lost_logs)


@subroutine
def _agreement(block: Any, scale: float) -> tuple[int, int, int]:
    if block.n < MIN_ROWS:
        return 0, 0, 0
    n, c1, b1 = block.n - block.left, block.c1 - block.left_c1, block.c1 - block.lost_pairs
    v = n - 1
    v2 = _joined(block.v2_high + n * (v * v >> LIMB_BITS), block.v2_low + n * (v * v & LIMB_MASK))
    vc = _joined(block.vc_high + v * (c1 >> LIMB_BITS), block.vc_low + v * (c1 & LIMB_MASK))
    excess, variance, tail = _block_terms(
        float(block.n),
        (float(block.v1 + n * v), v2),
        (float(block.c1), _joined(block.c2_high, block.c2_low)),
        (float(block.b1 + b1), vc),
        scale,
    )
    return int(excess), int(variance), int(tail)


@inlined
def _joined(high: int, low: int) -> float:
    return (high + (low >> LIMB_BITS)) * float(1 << LIMB_BITS) + (low & LIMB_MASK)
