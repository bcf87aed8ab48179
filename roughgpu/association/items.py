"""The items of a table, or of baskets: what they are called, and which rows have them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from roughgpu.backends.costs import Work
from roughgpu.columns.domain import Interval
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import format_size
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import row_weights
from roughgpu.utils import limits
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.common.item_bits import CandidateItemsets, ItemBits, Supports
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, HostArray

SPARSE = 50
"""Items are sparse if the average one is in fewer than one row in so many."""
MERGING_PAYS = 20_000
"""The itemsets after which equal rows are merged, since that costs about as much as they do."""
MAX_FRACTION_LEFT = 0.95
"""If merging leaves more than this fraction of the rows, the table and its bits serve on."""


class Items(NamedTuple):
    """Some items of a source."""

    columns: HostArray
    """No row has two items of one column."""
    codes: HostArray
    counts: HostArray

    def at(self, positions: HostArray) -> "Items":
        return Items(*(field[positions] for field in self))

    def rarest_first(self) -> "Items":
        return self.at(np.argsort(self.counts, kind="stable"))


class ItemRows(NamedTuple):
    """The rows of some items, as lists."""

    holders: HostArray
    """(n_entries,) uint32: the rows of each item in turn, each once. None has the weight 0."""
    edges: HostArray
    """(n_items + 1,) int64: where the rows of each item start, and where the last end."""
    weights: HostArray
    """(n_rows,) int64."""

    @classmethod
    def of(cls, holders: HostArray, edges: HostArray, table: DecisionTable) -> "ItemRows":
        """Lists of some rows of a table, which has their weights."""
        holders, edges = holders.astype(np.uint32, copy=False), edges.astype(COUNT, copy=False)
        if (weights := row_weights(table)) is None:
            return cls(holders, edges, np.ones(table.n_rows, COUNT))
        present = np.flatnonzero(weights[holders])
        return cls(holders[present], present.searchsorted(edges), weights.astype(COUNT))

    def at(self, items: HostArray) -> "ItemRows":
        lengths = np.diff(self.edges)[items]
        edges = np.concatenate([[0], lengths.cumsum()])
        places = (self.edges[items] - edges[:-1]).repeat(lengths)
        places += np.arange(len(places))
        return ItemRows(self.holders.take(places), edges, self.weights)

    def counts(self) -> HostArray:
        if (self.weights == 1).all():
            return np.diff(self.edges)
        return np.diff(np.concatenate([[0], self.weights.take(self.holders).cumsum()])[self.edges])


def is_sparse(counts: HostArray, n_rows: int) -> bool:
    """Whether the rows of items with these counts are better held as lists than as bits."""
    return int(counts.sum()) * SPARSE < len(counts) * n_rows


class Transactions(Protocol):
    """Rows as sets of items."""

    @property
    def table(self) -> DecisionTable:
        """The table that a backend is to hold, which has the weights of the rows."""

    def work(self, min_count: int) -> Work:
        """About what mining takes if an item needs ``min_count`` rows, for choosing a backend."""

    def frequent(self, backend: Backend, min_count: int) -> Items:
        """The items that have ``min_count`` rows, in the order of columns and values."""

    def supports(self, backend: Backend, items: Items) -> Supports: ...

    def bits(self, backend: Backend, items: Items) -> ItemBits: ...

    def lists(self, items: Items) -> ItemRows: ...

    def labels(self, items: Items) -> list[Any]: ...

    def named(self, items: Items, names: Iterable[Any]) -> HostArray:
        """Whether each item, or its column, is among some names."""


def check_bits(n_items: int, n_rows: int) -> None:
    if (n_bytes := 8 * n_items * bitsets.n_words(n_rows)) > limits.MAX_BITSET_BYTES:
        raise InputError(
            f"A bit for each row and each of {n_items:,} frequent items takes "
            f"{format_size(n_bytes)}, and the limit is {format_size(limits.MAX_BITSET_BYTES)}. "
            "Raise min_support (--min-support)."
        )


def item_label(name: str, value: Any) -> str:
    """As ``odor=none``, ``age=[30, 45)`` or ``age<30``."""
    if isinstance(value, Interval) and (value.low is None) != (value.high is None):
        return name + str(value).replace(" ", "", 1)
    return f"{name}={value}"


@dataclass(frozen=True)
class TableItems:
    """An item is a value of an attribute or of the decision. A missing cell is no item."""

    table: DecisionTable

    @cached_property
    def _names(self) -> tuple[str, ...]:
        """The name of each ``EncodedTable.column``."""
        table = self.table
        return table.attributes if table.decision is None else (*table.attributes, table.decision)

    def work(self, min_count: int) -> Work:
        table, total = self.table.encoded, self.table.total_weight
        n_items = sum(min(n, total // max(min_count, 1)) for n in (*table.sizes, table.n_classes))
        bits = memory_bounds.item_bits(table, total, n_items)
        return Work(100, room=memory_bounds.copy(table, table.n_rows) + bits, is_open_ended=True)

    def frequent(self, backend: Backend, min_count: int) -> Items:
        by_column = [counts.sum(axis=1) for counts in _value_counts(backend)]
        by_column.append(np.array(backend.class_sizes))
        pieces = [np.empty((3, 0), COUNT)]
        for position, (name, counts) in enumerate(zip(self._names, by_column, strict=False)):
            domain = self.table.domains[name]
            codes = np.flatnonzero(counts[: domain.n_known] >= min_count)
            pieces.append(np.array([np.full_like(codes, position), codes, counts[codes]]))
        return Items(*np.concatenate(pieces, axis=1))

    def supports(self, backend: Backend, items: Items) -> Supports:
        check_bits(len(items.codes), backend.n_rows)
        return _MergingCounter(backend, items)

    def bits(self, backend: Backend, items: Items) -> ItemBits:
        check_bits(len(items.codes), backend.n_rows)
        return backend.item_bits(items.columns, items.codes)

    def lists(self, items: Items) -> ItemRows:
        holders = [np.empty(0, np.uint32)] * (len(items.codes) + 1)
        for column in np.unique(items.columns).tolist():
            codes = self.table.encoded.host_column(column)
            rows = np.argsort(codes, kind="stable").astype(np.uint32)
            chosen, codes = np.flatnonzero(items.columns == column), codes[rows]
            starts, stops = (codes.searchsorted(items.codes[chosen] + i) for i in (0, 1))
            for item, start, stop in zip(chosen, starts, stops, strict=True):
                holders[item + 1] = rows[start:stop]
        return ItemRows.of(np.concatenate(holders), np.cumsum([*map(len, holders)]), self.table)

    def labels(self, items: Items) -> list[Any]:
        names = [self._names[position] for position in items.columns.tolist()]
        domains, codes = self.table.domains, items.codes.tolist()
        pairs = [(a, domains[a].values[code]) for a, code in zip(names, codes, strict=True)]
        labels = [item_label(*pair) for pair in pairs]
        times = Counter(labels)  # the values 1 and "1" are two items, and need two labels
        return [
            label if times[label] == 1 else f"{name!r}={value!r}"
            for label, (name, value) in zip(labels, pairs, strict=True)
        ]

    def named(self, items: Items, names: Iterable[Any]) -> HostArray:
        positions = {name: position for position, name in enumerate(self._names)}
        chosen = np.zeros(len(items.codes), bool)
        for name in names:
            if not isinstance(name, tuple) and str(name) in positions:
                chosen |= items.columns == positions[str(name)]
                continue
            column, codes = self._item(name)
            chosen |= (items.columns == positions[column]) & np.isin(items.codes, codes)
        return chosen

    def _item(self, item: Any) -> tuple[str, list[int]]:
        """The column and the codes that a label, or a column and a value, stand for."""
        domains = self.table.domains
        is_pair = isinstance(item, tuple) and len(item) == 2
        values = domains[str(item[0])].values if is_pair and str(item[0]) in domains else ()
        codes = [c for c, value in enumerate(values) if value is not None and value == item[1]]
        if codes:
            return str(item[0]), codes
        label = item_label(str(item[0]), item[1]) if is_pair else str(item)
        known: dict[str, tuple[str, list[int]]] = {}
        for name in self._names:
            if label.startswith(name) and label[len(name) :].lstrip().startswith((*"=<>",)):
                for code, value in enumerate(domains[name].values):
                    if value is not None:
                        known.setdefault(item_label(name, value), (name, []))[1].append(code)
        if label not in known:
            raise unknown_name_error("item" if known else "column", label, known or self._names)
        return known[label]


class _MergingCounter:
    """Counts itemsets on a table, or on its collapsed copy once that pays."""

    def __init__(self, backend: Backend, items: Items) -> None:
        self._backend, self._items, self._n_counted = backend, items, 0
        self._count: Supports | None = None

    def __call__(self, itemsets: CandidateItemsets) -> HostArray:
        before, self._n_counted = self._n_counted, self._n_counted + int(itemsets.offsets()[-1])
        if before < MERGING_PAYS <= self._n_counted:
            self._merge()
        if self._count is None:
            bits = self._backend.item_bits(self._items.columns, self._items.codes)
            self._count = self._backend.supports(bits)
        return self._count(itemsets)

    def _merge(self) -> None:
        """Go on with the groups of equal rows, unless they are nearly as many as the rows."""
        backend = self._backend
        groups = backend.collapse(sorted({*self._items.columns.tolist()} - {len(backend.sizes)}))
        if groups.n_rows <= MAX_FRACTION_LEFT * backend.n_rows:
            self._backend, self._count = groups, None


def _value_counts(backend: Backend) -> list[HostArray]:
    """Rows by value for each attribute, split by class unless that takes much room."""
    if sum(backend.sizes) * backend.n_classes > 1 << 22:
        backend = backend.without_classes()
    return backend.class_counts(backend.all_attributes)
