"""Finds the first row with each row's key, by a hash table that compares whole keys.

Most rows of a long table need no place in it. A sieve of a few bits a key shows them to be alone,
or in a pure block, and such *settled* rows take no part in any later stage.
"""

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda.launch import Launcher, no_rows
from roughgpu_kernels.table import Array, EncodedTable

SIFTED = 8
"""The rows that a thread of ``sift_rows`` takes at a time."""
MAX_SIEVE_CLASSES = 16
"""More would take so many bits a cell that most cells were shared."""


class FirstRows:
    """One search, in one or more stages. Keys are (n_rows,) uint64, and below their ``span``."""

    def __init__(
        self, table: EncodedTable, launcher: Launcher, firsts: Array, mixed_only: bool = False
    ) -> None:
        """``firsts`` is (n_rows,) uint32, and stays as it is for rows that have no key.

        If ``mixed_only``, the rows of a pure block may all get ``NO_ROW``.
        """
        self._table, self._run, self._tuning = table, launcher.run, launcher.tuning
        self.firsts, self._mixed_only = firsts, mixed_only
        self.rows: Array = None
        """The rows that are not settled, as (n_open,) uint32, or ``None`` for all."""
        self.n_open = len(firsts)

    def settle(self, keys: Array, span: int) -> None:
        """Drop the rows that the sieve can settle, unless it would cost more than it saves."""
        n_rows, n_classes = self.n_open, self._table.n_classes
        by_class = self._mixed_only and n_classes <= MAX_SIEVE_CLASSES
        if n_rows < self._tuning.sifted_rows or (span <= 2 * n_rows and not by_class):
            return
        half = 1 if not by_class or n_classes <= 2 else 2 if n_classes <= 4 else 4
        words_for_all = -(-span * 2 * half // 32)
        cells = cp.zeros(min(words_for_all, n_rows), np.uint32)
        sieve = half, len(cells) == words_for_all, self._tuning.hash_factor, len(cells), cells
        classes = self._table.classes if by_class else None
        self._run("mark_cells", n_rows, keys, self.rows, n_rows, classes, *sieve)
        self._sift(keys, *sieve)

    def drop_keyless(self, keys: Array) -> None:
        """List the rows that have a key, so that the hash table is sized for just those."""
        if self.n_open >= self._tuning.sifted_rows:
            self._sift(keys, 1, True, 0, 0, None)

    def insert(self, keys: Array, span: int) -> None:
        """Give each row that is not settled the first row with its key."""
        n_rows, listed = self.n_open, (keys, self.rows, self.n_open)
        if n_rows:
            slots = no_rows(min(span, 2 * n_rows))
            layout = span == len(slots), self._tuning.hash_factor, len(slots)
            self._run("insert_keys", n_rows, *listed, *layout, slots, self.firsts)
            self._run("read_firsts", n_rows, *listed, slots, self.firsts)

    def _sift(self, keys: Array, *sieve: Array) -> None:
        kept, n_kept = cp.empty(self.n_open, np.uint32), cp.zeros(1, np.uint32)
        self._run(
            "sift_rows",
            -(-self.n_open // SIFTED),
            *(keys, self.rows, self.n_open, *sieve, self._mixed_only, self.firsts, kept, n_kept),
        )
        self.n_open = n_kept.item()
        self.rows = kept[: self.n_open]
