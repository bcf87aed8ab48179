"""Baskets, held as the rows of each item."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughgpu.association.items import Items, check_bits
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.common.item_bits import BitLayout, CandidateItemsets, ItemBits, Supports
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray


@dataclass(frozen=True, eq=False)
class Baskets:
    names: Sequence[Any]
    holders: Sequence[HostArray]
    """For each item, the baskets that have it, each once."""
    table: DecisionTable
    """The baskets' weights, as a table without columns."""

    @property
    def passes(self) -> int:
        return 100 * min(len(self.names), 100)

    @cached_property
    def _counts(self) -> HostArray:
        weights = row_weights(self.table)
        sizes = (len(rows) if weights is None else weights[rows].sum() for rows in self.holders)
        return np.fromiter(sizes, COUNT)

    def room(self, min_count: int) -> int:
        n_items = int((self._counts >= min_count).sum())
        return memory_bounds.item_bits(self.table.encoded, self.table.total_weight, n_items)

    def frequent(self, backend: Backend, min_count: int) -> Items:
        frequent = np.flatnonzero(self._counts >= min_count)
        return Items(frequent, np.zeros_like(frequent), self._counts[frequent])

    def supports(self, backend: Backend, items: Items) -> Supports:
        rows, shifts = BitLayout.of(self.table.n_rows, self.table.encoded.weights)
        check_bits(len(items.columns), 64 * len(shifts))
        words = np.zeros((len(items.columns), len(shifts)), bitsets.WORD)
        has = np.zeros(max(64 * len(shifts), self.table.n_rows + 1), bool)
        for item_words, item in zip(words, items.columns.tolist(), strict=True):
            has[self.holders[item]] = True
            bits = has[: 64 * len(shifts)] if rows is None else has[rows] & (rows != NO_ROW)
            item_words[:] = np.packbits(bits, bitorder="little").view(bitsets.WORD)
            has[self.holders[item]] = False
        count = backend.supports(ItemBits(words, shifts))
        holders = [self.holders[i] for i in items.columns]
        if sum(map(len, holders)) >= words.size:
            return count
        pairs = _pair_counter(holders, self.table)  # most words are 0, and most pairs never occur
        return lambda itemsets: (pairs if itemsets.prefixes.shape[1] == 1 else count)(itemsets)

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


def _pair_counter(holders: Sequence[HostArray], table: DecisionTable) -> Supports:
    """Counts pairs of items basket by basket, as a product of sparse matrices."""
    from scipy.sparse import csr_array

    rows, starts = np.concatenate(holders), np.cumsum([0, *map(len, holders)])
    by_item = csr_array((np.ones(len(rows), ROW), rows, starts), (len(holders), table.n_rows))
    by_basket = by_item.T.tocsr()
    if (weights := row_weights(table)) is not None:
        by_basket.data *= weights.astype(ROW).repeat(np.diff(by_basket.indptr))

    def count(itemsets: CandidateItemsets) -> HostArray:
        shared, counts = by_item[itemsets.prefixes[:, 0]] @ by_basket, [np.empty(0, ROW)]
        dense = np.zeros(len(holders), ROW)
        for i, (start, stop) in enumerate(zip(itemsets.starts, itemsets.stops, strict=True)):
            span = slice(*shared.indptr[i : i + 2])
            dense[shared.indices[span]] = shared.data[span]
            counts.append(dense.take(itemsets.items[start:stop]))
            dense[shared.indices[span]] = 0
        return np.concatenate(counts)

    return count
