"""Plans the labels of ``common/labels.py``. Only their number comes back to the host."""

from dataclasses import replace
from functools import partial

import cupy as cp

from roughgpu_kernels.common.labels import FindTwin, digits
from roughgpu_kernels.cuda.grouping import Grouping
from roughgpu_kernels.cuda.launch import Launcher, no_rows
from roughgpu_kernels.table import CLASS, Array, EncodedTable, padded

BLANK = 0xFFFFFFFF
"""The kernels' ``NO_ROW``, since rows are unsigned on the device."""


def labelled(grouping: Grouping, preserve: str) -> tuple[list[EncodedTable], FindTwin]:
    """The table with each digit of the labels as its classes, and a finder of twins.

    The table's device must be the current one.
    """
    table, n_rows, tables = grouping.table, grouping.table.n_rows, []
    if preserve == "positive":
        mixed = grouping.mixed_blocks(range(len(table.sizes)))
        numbers, n_signatures = mixed.numbers, min(mixed.n_blocks, 1)
    else:
        numbers, n_signatures = _numbered_signatures(grouping, with_shares=preserve == "entropy")
    n_labels = table.n_classes + n_signatures
    for digit in digits(n_labels):
        classes = cp.zeros(padded(n_rows), CLASS)
        source = table.classes, numbers, n_rows, table.n_classes, n_labels - 1
        grouping.launcher.run("label_rows", n_rows, *source, *digit, classes)
        tables.append(replace(table, classes=classes, n_classes=digit.size))
    return tables, partial(_twin, grouping.launcher, table)


def _numbered_signatures(grouping: Grouping, with_shares: bool) -> tuple[Array, int]:
    """Numbers the signatures of mixed blocks: each row's, or ``NO_ROW``, and how many."""
    table, n_rows, run = grouping.table, grouping.table.n_rows, grouping.launcher.run
    blocks = grouping.blocks(range(len(table.sizes)), n_rows, mixed_only=True)
    chains = _chains(grouping, blocks, with_shares)
    slots, places, factor = no_rows(n_rows), no_rows(n_rows), grouping.launcher.tuning.hash_factor
    run("insert_signatures", n_rows, table.classes, *chains, n_rows, factor, n_rows, slots, places)
    del chains

    numbers = no_rows(n_rows)
    run("mark_holders", n_rows, slots, n_rows, numbers)
    firsts = grouping.marked(numbers, BLANK)
    run("number_rows", len(firsts), firsts, len(firsts), numbers)
    for known, wanted in (numbers, slots), (slots, places), (places, blocks):
        run("read_slots", n_rows, known, n_rows, wanted)  # each slot's number, block's and row's
    return blocks, len(firsts)


def _chains(grouping: Grouping, blocks: Array, with_shares: bool) -> list[Array]:
    """The ``heads``, ``nexts`` and ``shares`` of the kernel ``order_groups``."""
    n_rows, run = len(blocks), grouping.launcher.run
    weights, links = grouping.group_weights(blocks), no_rows(n_rows)
    run("chain_groups", n_rows, blocks, weights, n_rows, links)
    chains = [no_rows(n_rows) for _ in range(3)]
    source = blocks, grouping.table.classes, weights, links, n_rows
    run("order_groups", n_rows, *source, with_shares, *chains)
    return chains


def _twin(launcher: Launcher, table: EncodedTable, row: int) -> int | None:
    source = table.codes, padded(table.n_rows), len(table.sizes), table.classes, table.weights
    with table.codes.device:
        twin = no_rows(1)
        launcher.run("find_twin", table.n_rows, *source, table.n_rows, row, twin)
        first: int = twin.item()
    return None if first == BLANK else first
