"""Plans the passes that find each row's block and group."""

import math
from typing import NamedTuple

import cupy as cp
import numpy as np

from roughgpu_kernels.common.keys import stages
from roughgpu_kernels.common.pairing import window_rows
from roughgpu_kernels.cuda.hashing import FirstRows
from roughgpu_kernels.cuda.launch import WARP, Launcher, launch, no_rows, upload
from roughgpu_kernels.table import (
    COUNT,
    NO_ROW,
    ROW,
    RUN,
    WEIGHT,
    Array,
    Attributes,
    EncodedTable,
    HostArray,
    padded,
)


class MixedBlocks(NamedTuple):
    """The blocks of some attributes that have several classes."""

    attributes: tuple[int, ...]
    numbers: Array
    """(n_rows,) uint32: the number of each row's block, or ``NO_ROW`` if that is not mixed."""
    n_blocks: int
    n_rows: int
    """How many rows have a number."""


class Grouping:
    """Takes and gives device arrays, which are (n_rows,) uint32 unless their docstring says
    otherwise. The table's device must be the current one.
    """

    def __init__(self, table: EncodedTable, launcher: Launcher, sizes: Array) -> None:
        self.table, self.launcher, self._run = table, launcher, launcher.run
        self.codes, self.sizes = (table.codes, padded(table.n_rows)), sizes

    def blocks(
        self,
        attributes: Attributes,
        n_rows: int,
        within: MixedBlocks | None = None,
        mixed_only: bool = False,
    ) -> Array:
        """For each of the first rows of the table, the first row of its block.

        The blocks are parts of those ``within``, and a row that is in none of those has ``NO_ROW``.
        If ``mixed_only``, the rows of a pure block may have that too.
        """
        return self._search(attributes, n_rows, within, mixed_only).firsts

    def mixed_blocks(
        self, attributes: Attributes, within: MixedBlocks | None = None
    ) -> MixedBlocks:
        """Number the mixed blocks. ``within`` has those of the first attributes, if they are known.

        Nothing is hashed while there is room for a slot for every key.
        """
        table, n_rows, digits = self.table, self.table.n_rows, attributes
        leading, span = None, 1
        if within:
            if not within.n_blocks:
                return within._replace(attributes=tuple(attributes))
            leading, span = within.numbers, within.n_blocks
            digits = attributes[len(within.attributes) :]
        span *= math.prod(table.sizes[a] for a in digits)
        if span > self.launcher.tuning.counters_a_row * n_rows // 2:  # the keys take room too
            leading, span, digits = self.blocks(digits, n_rows, within, True), n_rows, []
        keys = cp.empty(padded(n_rows), np.uint64)
        self._pack(digits, leading, None, n_rows, keys)
        slots, numbers, totals = no_rows(span), cp.empty(n_rows, np.uint32), cp.zeros(2, np.uint64)
        self._run("find_mixed", n_rows, keys, n_rows, table.classes, slots, totals)
        self._run("read_mixed", n_rows, keys, n_rows, slots, numbers, totals)
        return MixedBlocks(tuple(attributes), numbers, *totals.get().tolist())

    def groups(self, blocks: Array) -> Array:
        """The first row of each row's group. Only rows that dissent from their block are hashed."""
        table, n_rows = self.table, self.table.n_rows
        keys, groups = cp.empty(n_rows, np.uint64), cp.empty(n_rows, np.uint32)
        classes = table.classes, table.n_classes
        self._run("key_groups", n_rows, blocks, *classes, n_rows, keys, groups)
        search = FirstRows(table, self.launcher, groups)
        search.drop_keyless(keys)
        search.insert(keys, n_rows * table.n_classes)
        return groups

    def group_weights(self, blocks: Array) -> Array:
        """The weight of each group at its first row, and 0 at the other rows."""
        return self._weights(self.groups(blocks))

    def weighed(self, firsts: Array) -> Array:
        """Replace the first row of each row's block or group by the weight of that, in place."""
        self._run("read_slots", len(firsts), self._weights(firsts), len(firsts), firsts)
        return firsts

    def witness_rows(self, attributes: Attributes, n_rows: int, n_windows: int) -> HostArray:
        """The (n_windows, 2, 3) int32 rows that ``pairs_of`` takes, on the host."""
        search = self._search(attributes, n_rows, None, mixed_only=True)
        if not search.n_open:
            return np.full((n_windows, 2, 3), NO_ROW, ROW)
        partners = search.firsts, self._dissenters(search.firsts), self.table.classes
        others = upload(np.delete(np.arange(len(self.table.sizes)), list(attributes)))
        source = *self.codes, n_rows, others, len(others)
        length, by_window = window_rows(n_rows, n_windows), no_rows(n_windows, 2, 3)
        self._run("find_witnesses", n_rows, *source, *partners, length, by_window)
        self._run("describe_witnesses", 2 * n_windows, *partners, 2 * n_windows, by_window)
        on_host: HostArray = by_window.get().view(ROW)
        return on_host

    def differences(self, pairs: HostArray) -> HostArray:
        """Whether each pair of rows differs on each attribute: (n_attributes, n_pairs) bool."""
        n_attributes = len(self.table.sizes)
        if not len(pairs):
            return np.empty((n_attributes, 0), bool)
        octets = cp.empty((-(-n_attributes // 8), len(pairs)), np.uint8)
        source = *self.codes, n_attributes, upload(pairs), len(pairs)
        self._run("compare_rows", octets.size, *source, octets)
        return np.unpackbits(octets.get(), 0, n_attributes, "little").view(bool)

    def marked(self, marks: Array, blank: int) -> Array:
        """The rows whose mark is not blank, as (n_marked,) uint32."""
        n_rows = len(marks)
        threads, wave = self.launcher.plan("list_marks", marks)
        grid = min(-(-n_rows // threads), wave), 1
        counts = cp.empty(grid[0] * threads // WARP, COUNT)
        segments = marks, blank, n_rows, WARP * -(-n_rows // (WARP * len(counts)))
        launch("count_marks", grid, threads, *segments, counts)
        ends = cp.cumsum(counts)
        rows = cp.empty(ends[-1].item(), np.uint32)
        launch("list_marks", grid, threads, *segments, ends, rows)
        return rows

    def take(self, source: Array, rows: Array) -> Array:
        """Some rows of a column, or of each column of the codes, as a padded array."""
        *outer, pitch = source.shape
        taken = cp.empty((*outer, padded(len(rows))), source.dtype)
        arguments = source, pitch, rows, len(rows), padded(len(rows)), taken
        self.launcher.run_jobs("take_rows", math.prod(outer), padded(len(rows)), *arguments)
        return taken

    def _search(
        self, attributes: Attributes, n_rows: int, within: MixedBlocks | None, mixed_only: bool
    ) -> FirstRows:
        search = FirstRows(self.table, self.launcher, no_rows(n_rows), mixed_only)
        leading, n_leading = (within.numbers, within.n_blocks) if within else (None, 1)
        keys = cp.empty(padded(n_rows), np.uint64)
        max_span = self.launcher.tuning.max_span
        for digits, span in stages(self.table, attributes, max_span, n_leading):
            self._pack(digits, leading, search.rows, search.n_open, keys)
            search.settle(keys, span)
            if not search.n_open:
                break
            search.insert(keys, span)
            leading = search.firsts
        return search

    def _pack(
        self, digits: Attributes, leading: Array, rows: Array, n_rows: int, keys: Array
    ) -> None:
        n_threads = padded(n_rows) // RUN if rows is None else n_rows
        source = *self.codes, rows, n_rows, upload(digits), len(digits), self.sizes
        self._run("pack_keys", n_threads, *source, leading, self.table.weights, keys)

    def _weights(self, firsts: Array) -> Array:
        n_rows, weights = len(firsts), cp.zeros(len(firsts), WEIGHT)
        self._run("weigh_groups", n_rows, firsts, self.table.weights, n_rows, weights)
        return weights

    def _dissenters(self, blocks: Array) -> Array:
        """At the first row of each block, its first of another class; ``NO_ROW`` elsewhere."""
        n_rows, dissenters = len(blocks), no_rows(len(blocks))
        self._run("find_dissenters", n_rows, blocks, self.table.classes, n_rows, dissenters)
        return dissenters
