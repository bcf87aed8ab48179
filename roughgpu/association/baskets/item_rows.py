"""Baskets, held as the rows of each item: in lists, or in bits if they came as truth values."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from roughgpu.association.items import ItemRows, Items, check_bits, is_sparse
from roughgpu.backends.costs import Work
from roughgpu.columns.indices import take
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.tables.decision_table import DecisionTable, weights_alone
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.common.item_bits import BitLayout, CandidateItemsets, ItemBits, Supports
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray

FEW_ITEMS, SHALLOW_SUPPORT = 6, 0.001
"""With so few frequent items in a basket, and at least this support, few itemsets are long."""
ITEMSETS_A_PASS = 500
"""The itemsets whose bits are counted in the time of one pass over the rows."""


class PackedRows(NamedTuple):
    """The rows of some items, as bits. Every row has the weight 1."""

    words: HostArray
    """(n_items, n_words) uint64."""
    n_rows: int

    @classmethod
    def of(cls, matrix: HostArray) -> "PackedRows":
        """From (n_rows, n_items) truth values, which are read in the order that they lie in."""
        n_rows, n_items = matrix.shape
        shape = n_items, 8 * bitsets.n_words(n_rows)
        if matrix.flags.f_contiguous:
            packed = np.zeros(shape, np.uint8)
            packed[:, : (n_rows + 7) // 8] = np.packbits(matrix.T, axis=1, bitorder="little")
        else:
            packed = np.zeros(shape, np.uint8, order="F")
            for bit in range(8):
                rows = matrix[bit::8]
                packed.T[: len(rows)] |= rows * np.uint8(1 << bit)
        return cls(np.ascontiguousarray(packed).view(bitsets.WORD), n_rows)

    def at(self, items: HostArray) -> ItemRows:
        has = (np.unpackbits(self.words[i].view(np.uint8), bitorder="little") for i in items)
        holders = [np.flatnonzero(cells.view(bool)).astype(np.uint32) for cells in has]
        return ItemRows(*end_to_end(holders), np.ones(self.n_rows, COUNT))

    def counts(self) -> HostArray:
        return bitsets.sizes(self.words)


def end_to_end(holders: list[HostArray]) -> tuple[HostArray, HostArray]:
    """The holders and edges of ``ItemRows``, from the rows of each item."""
    entries = np.concatenate([np.empty(0, np.uint32), *holders], dtype=np.uint32, casting="unsafe")
    return entries, np.cumsum([0, *map(len, holders)], dtype=COUNT)


def by_item(
    numbers: HostArray, codes: HostArray, rows: HostArray, n_rows: int, n_items: int
) -> tuple[HostArray, HostArray]:
    """The holders and edges of ``ItemRows``, from the code and the row of each entry.

    The item of an entry is ``numbers[code]``, where ``n_items`` stands for none.
    """
    row_bits = n_rows.bit_length()
    key = np.promote_types(np.min_scalar_type((n_items + 1) << row_bits), np.uint32)
    keys = take((numbers << row_bits).astype(key), codes)
    np.bitwise_or(keys, rows, out=keys, dtype=key, casting="unsafe")
    keys.sort()
    if (is_repeat := keys[1:] == keys[:-1]).any():
        keys = keys[np.append(True, ~is_repeat)]
    edges = keys.searchsorted(np.arange(n_items + 1, dtype=key) << row_bits)
    keys &= (1 << row_bits) - 1
    return keys[: edges[-1]].astype(np.uint32, copy=False), edges


@dataclass(frozen=True, eq=False)
class BasketItems:
    """Baskets as ``Transactions``."""

    names: Sequence[Any]
    rows: ItemRows | PackedRows
    table: DecisionTable
    """The baskets' weights, as a table without columns."""

    @classmethod
    def of(
        cls, names: Sequence[Any], holders: HostArray, edges: HostArray, n_rows: int, weights: Any
    ) -> "BasketItems":
        if not n_rows:
            raise InputError("There are no baskets. Give at least one.")
        table = weights_alone(n_rows, weights)
        return cls(names, ItemRows.of(holders, edges, table), table)

    @cached_property
    def _counts(self) -> HostArray:
        return self.rows.counts()

    def work(self, min_count: int) -> Work:
        """Sparse baskets are searched as lists, in steps that are too short for a GPU."""
        counts, total = self._counts[self._counts >= min_count], self.table.total_weight
        return Work(
            passes=min(100 * min(len(self.names), 100), _shallow_passes(counts, total, min_count)),
            room=memory_bounds.item_bits(self.table.encoded, total, len(counts)),
            is_serial=is_sparse(counts, total),
            is_open_ended=True,
        )

    def frequent(self, backend: Backend, min_count: int) -> Items:
        frequent = np.flatnonzero(self._counts >= min_count)
        return Items(frequent, np.zeros_like(frequent), self._counts[frequent])

    def supports(self, backend: Backend, items: Items) -> Supports:
        """Each way of counting is prepared at its first use, since a job may need neither."""
        by_bits = cache(lambda: backend.supports(self.bits(backend, items)))
        by_lists = cache(lambda: _pair_counter(self.lists(items)))
        few_pairs_occur = is_sparse(items.counts, self.table.total_weight)

        def count(itemsets: CandidateItemsets) -> HostArray:
            are_pairs = itemsets.prefixes.shape[1] == 1
            return (by_lists if few_pairs_occur and are_pairs else by_bits)()(itemsets)

        return count

    def bits(self, backend: Backend, items: Items) -> ItemBits:
        rows, shifts = BitLayout.of(self.table.n_rows, self.table.encoded.weights)
        check_bits(len(items.columns), 64 * len(shifts))
        if isinstance(self.rows, PackedRows):
            return ItemBits(self.rows.words[items.columns], shifts)
        words = np.zeros((len(items.columns), len(shifts)), bitsets.WORD)
        has = np.zeros(max(64 * len(shifts), self.table.n_rows + 1), bool)
        for item_words, item in zip(words, items.columns.tolist(), strict=True):
            holders = self.rows.holders[slice(*self.rows.edges[item : item + 2])].astype(np.intp)
            has[holders] = True
            bits = has[: 64 * len(shifts)] if rows is None else has[rows] & (rows != NO_ROW)
            item_words[:] = np.packbits(bits, bitorder="little").view(bitsets.WORD)
            has[:] = False
        return ItemBits(words, shifts)

    def lists(self, items: Items) -> ItemRows:
        return self.rows.at(items.columns)

    def labels(self, items: Items) -> list[Any]:
        return [self.names[item] for item in items.columns.tolist()]

    def named(self, items: Items, names: Iterable[Any]) -> HostArray:
        positions, chosen = {name: item for item, name in enumerate(self.names)}, []
        for name in names:
            if not isinstance(name, Hashable) or name not in positions:
                words = [known for known in self.names if isinstance(known, str)]
                absent = InputError(f"Unknown item {name!r}. Give it as the baskets have it.")
                raise unknown_name_error("item", name, words) if words else absent
            chosen.append(positions[name])
        return np.isin(items.columns, chosen)


def _shallow_passes(counts: HostArray, n_rows: int, min_count: int) -> float:
    """The passes that pairs and triples take if items are independent, and no more is likely."""
    if counts.sum() > FEW_ITEMS * n_rows or min_count < SHALLOW_SUPPORT * n_rows:
        return np.inf
    n_pairs = (
        int((len(counts) - np.sort(counts).searchsorted(min_count / counts * n_rows)).sum()) / 2
    )
    return float(1 + (len(counts) ** 2 + n_pairs**1.5) / 2 / ITEMSETS_A_PASS)


def _pair_counter(rows: ItemRows) -> Supports:
    """Counts pairs of items basket by basket, as a product of sparse matrices."""
    from scipy.sparse import csr_array

    shape = len(rows.edges) - 1, len(rows.weights)
    by_item = csr_array((np.ones(len(rows.holders), ROW), rows.holders, rows.edges), shape)
    by_basket = by_item.T.tocsr()
    by_basket.data *= rows.weights.astype(ROW).repeat(np.diff(by_basket.indptr))

    def count(itemsets: CandidateItemsets) -> HostArray:
        shared, counts = by_item[itemsets.prefixes[:, 0]] @ by_basket, [np.empty(0, ROW)]
        dense = np.zeros(shape[0], ROW)
        for i, (start, stop) in enumerate(zip(itemsets.starts, itemsets.stops, strict=True)):
            span = slice(*shared.indptr[i : i + 2])
            dense[shared.indices[span]] = shared.data[span]
            counts.append(dense.take(itemsets.items[start:stop]))
            dense[shared.indices[span]] = 0
        return np.concatenate(counts)

    return count
