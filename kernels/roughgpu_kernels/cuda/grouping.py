"""Plans the passes that find each row's block, by a hash table that compares whole keys."""

import math

import cupy as cp
import numpy as np

from roughgpu_kernels.common.keys import stages
from roughgpu_kernels.common.pairing import window_rows
from roughgpu_kernels.cuda.launch import WARP, Launcher, upload
from roughgpu_kernels.table import COUNT, RUN, WEIGHT, Array, Attributes, EncodedTable, padded

NO_ROW = 0xFFFFFFFF  # rows are unsigned on the device; the same bits are -1 on the host


class Grouping:
    """Takes and gives device arrays, which are (n_rows,) uint32 unless their docstring says
    otherwise. The table's device must be the current one.
    """

    def __init__(self, table: EncodedTable, launcher: Launcher, sizes: Array) -> None:
        self.table, self.launcher, self._run = table, launcher, launcher.run
        self.codes, self.sizes = (table.codes, padded(table.n_rows)), sizes

    def blocks(self, attributes: Attributes, n_rows: int) -> Array:
        """For each of the first rows of the table, the first row of its block."""
        blocks = None
        for digits, span in stages(self.table, attributes, self.launcher.tuning.max_span):
            blocks = self._stage(blocks, digits, span, n_rows)
        return blocks

    def refined(self, blocks: Array, attribute: int) -> Array:
        """The first row of each row's block, once the blocks are split by one more attribute."""
        n_rows = len(blocks)
        return self._stage(blocks, [attribute], n_rows * self.table.sizes[attribute], n_rows)

    def mixed_blocks(self, attributes: Attributes) -> tuple[Array, int]:
        """Numbers the blocks of several classes: each row's, or ``NO_ROW``, and how many."""
        blocks = self.blocks(attributes, self.table.n_rows)
        numbers = self._dissenters(blocks)
        firsts = self.marked(numbers, NO_ROW)
        self._run("number_rows", len(firsts), firsts, len(firsts), numbers)
        self._run("read_slots", len(blocks), numbers, len(blocks), blocks)
        return blocks, len(firsts)

    def groups(self, blocks: Array) -> Array:
        """The first row of each row's group."""
        table, n_rows = self.table, self.table.n_rows
        keys = cp.empty(padded(n_rows), np.uint64)
        self._run("key_groups", n_rows, blocks, table.classes, table.n_classes, n_rows, keys)
        return self._first_equal(keys, n_rows * table.n_classes, n_rows)

    def group_weights(self, blocks: Array) -> Array:
        """The weight of each group at its first row, and 0 at the other rows."""
        return self._weights(self.groups(blocks))

    def weighed(self, firsts: Array) -> Array:
        """Replace the first row of each row's block or group by the weight of that, in place."""
        self._run("read_slots", len(firsts), self._weights(firsts), len(firsts), firsts)
        return firsts

    def find_witnesses(
        self, attributes: Attributes, n_rows: int, by_window: Array
    ) -> tuple[Array, ...]:
        """Fill in the rows of (n_windows, 2, 3) ``by_window``. Returns what gives the partners."""
        blocks = self.blocks(attributes, n_rows)
        partners = blocks, self._dissenters(blocks), self.table.classes
        others = upload(np.delete(np.arange(len(self.table.sizes)), list(attributes)))
        source = *self.codes, n_rows, others, len(others)
        length = window_rows(n_rows, len(by_window))
        self._run("find_witnesses", n_rows, *source, *partners, length, by_window)
        return partners

    def marked(self, marks: Array, blank: int) -> Array:
        """The rows whose mark is not blank, as (n_marked,) uint32."""
        n_rows = len(marks)
        n_warps = self.launcher.grid(n_rows) * self.launcher.tuning.threads // WARP
        segment = WARP * -(-n_rows // (WARP * n_warps))
        counts = cp.empty(n_warps, COUNT)
        self._run("count_marks", n_rows, marks, blank, n_rows, segment, counts)
        ends = cp.cumsum(counts)
        rows = cp.empty(ends[-1].item(), np.uint32)
        self._run("list_marks", n_rows, marks, blank, n_rows, segment, ends, rows)
        return rows

    def take(self, source: Array, rows: Array) -> Array:
        """Some rows of a column, or of each column of the codes, as a padded array."""
        *outer, pitch = source.shape
        taken = cp.empty((*outer, padded(len(rows))), source.dtype)
        arguments = pitch, math.prod(outer), rows, len(rows), padded(len(rows))
        self._run("take_rows", taken.size, source, *arguments, taken)
        return taken

    def _stage(self, blocks: Array, digits: Attributes, span: int, n_rows: int) -> Array:
        keys = cp.empty(padded(n_rows), np.uint64)
        source = *self.codes, n_rows, upload(digits), len(digits), self.sizes
        self._run("pack_keys", len(keys) // RUN, *source, blocks, keys)
        return self._first_equal(keys, span, n_rows)

    def _weights(self, firsts: Array) -> Array:
        n_rows, weights = len(firsts), cp.zeros(len(firsts), WEIGHT)
        self._run("weigh_groups", n_rows, firsts, self.table.weights, n_rows, weights)
        return weights

    def _dissenters(self, blocks: Array) -> Array:
        """At the first row of each block, its first of another class; ``NO_ROW`` elsewhere."""
        n_rows, dissenters = len(blocks), cp.full(len(blocks), NO_ROW, np.uint32)
        self._run("find_dissenters", n_rows, blocks, self.table.classes, n_rows, dissenters)
        return dissenters

    def _first_equal(self, keys: Array, span: int, n_rows: int) -> Array:
        """For each row, the first row with its key. The keys are below ``span``."""
        n_slots, factor = min(span, 2 * n_rows), self.launcher.tuning.hash_factor
        slots, places = cp.full(n_slots, NO_ROW, np.uint32), cp.empty(n_rows, np.uint32)
        arguments = self.table.weights, span == n_slots, factor, n_slots
        self._run("insert_keys", n_rows, keys, n_rows, *arguments, slots, places)
        self._run("read_slots", n_rows, slots, n_rows, places)
        return places
