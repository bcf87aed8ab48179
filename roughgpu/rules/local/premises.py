"""The representatives that local rules are made from, and rules as matrices of items."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.errors import InputError
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.item_bits import CandidateItemsets, Supports
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, HostArray

MAX_WORDS = 1 << 22
"""About the most words of bits that are held at once."""
MAX_RULES = 10_000_000
"""The limit of an exhaustive search. So many rules take about three gigabytes."""
ADVICE = (
    "Set max_length= (--max-length) or time_limit= (--time-limit), use fewer rows or attributes, "
    "or leave out exhaustive."
)
"""How to narrow an exhaustive search."""


class Premises(NamedTuple):
    """Rules of one length."""

    items: HostArray
    """(n_rules, length) int64."""
    classes: HostArray
    """(n_rules,) integers."""

    def take(self, chosen: HostArray | slice) -> "Premises":
        return Premises(self.items[chosen], self.classes[chosen])


def check_count(n_rules: int) -> None:
    if n_rules > MAX_RULES:
        raise InputError(
            f"There are more than {MAX_RULES:,} rules. Ask for fewer with max_length= "
            "(--max-length) or min_count= (--min-count), or leave out exhaustive."
        )


def decoded(starts: HostArray, items: HostArray) -> tuple[HostArray, HostArray]:
    """The attribute and the code of each item. ``starts`` has the first item of each attribute."""
    attributes = starts.searchsorted(items, "right") - 1
    return attributes, items - starts[attributes]


def by_length(batches: Iterable[Premises]) -> Iterator[Premises]:
    """The rules of some batches, joined into one batch for each length."""
    parts: dict[int, list[Premises]] = defaultdict(list)
    for premises in batches:
        if len(premises.classes):
            parts[premises.items.shape[1]].append(premises)
    for length in sorted(parts):
        yield Premises(*map(np.concatenate, zip(*parts.pop(length), strict=True)))


def of_members(items: HostArray, members: HostArray, classes: HostArray) -> Iterator[Premises]:
    """Rules that have only some of their items. ``members`` is (n_rules, n_items) bool."""
    lengths = members.sum(axis=1)
    for length in np.unique(lengths).tolist():
        chosen = lengths == length
        kept = items[chosen][members[chosen]]
        yield Premises(kept.reshape(np.count_nonzero(chosen), length), classes[chosen])


class Representatives:
    """A table that has been collapsed on some attributes, with their codes on the host."""

    def __init__(self, backend: Backend, attributes: list[int]) -> None:
        self.backend, self.attributes = backend, attributes
        self.classes, self.weights = backend.host_classes(), backend.host_weights().astype(COUNT)
        columns = [backend.host_column(a) for a in attributes]
        self.codes = np.array(columns) if columns else np.empty((0, backend.n_rows), np.uint8)
        self.starts = np.cumsum([0, *backend.sizes])
        """The first item of each of the table's attributes, and last that of the classes."""

    def items(self, rows: HostArray) -> HostArray:
        """The items of some rows, as (n_rows, n_attributes) int64."""
        return self.codes.take(rows, axis=1).T + self.starts[self.attributes]

    def rows_with(self, items: HostArray) -> HostArray:
        """The rows of each item, as (n_items, n_words) uint64."""
        distinct, places = np.unique(items, return_inverse=True)
        attributes, codes = decoded(self.starts, distinct)
        columns = np.searchsorted(self.attributes, attributes)
        has = self.codes[columns] == codes.astype(self.codes.dtype)[:, None]
        return bitsets.packed(has).take(places, axis=0)

    def counted(self, premises: Premises) -> HostArray:
        """The rows that each rule matches and gets right, as (n_rules, 2) int64."""
        if not premises.items.shape[1]:
            sizes = np.array(self.backend.class_sizes)
            return np.column_stack(np.broadcast_arrays(sizes.sum(), sizes[premises.classes]))
        return np.concatenate([count(*batch) for batch in self.countable(premises)])

    def countable(self, premises: Premises) -> Iterator[tuple[Supports, Premises]]:
        """Runs of rules, with their items and classes renumbered for a count of supports."""
        n_words = bitsets.n_words(int(np.bitwise_count(self.weights).sum()))
        step, affordable = len(premises.classes), MAX_WORDS // n_words
        if self.starts[-1] + self.backend.n_classes > affordable:
            step = affordable // (premises.items.shape[1] + 1) + 1
        for start in range(0, len(premises.classes), step):
            items, classes = premises.take(slice(start, start + step))
            both = np.column_stack([items, classes + self.starts[-1]])
            is_used = np.bincount(both.ravel()) > 0
            both = (is_used.cumsum() - 1).astype(np.uint32).take(both)
            bits = self.backend.item_bits(*decoded(self.starts, np.flatnonzero(is_used)))
            yield self.backend.supports(bits), Premises(both[:, :-1], both[:, -1])


def count(supports: Supports, premises: Premises) -> HostArray:
    """As ``Representatives.counted``, for rules that ``countable`` has renumbered."""
    items, classes = premises
    starts, last_items = 2 * np.arange(len(items)), np.column_stack([items[:, -1], classes]).ravel()
    itemsets = CandidateItemsets(np.ascontiguousarray(items), starts, starts + 2, last_items)
    return supports(itemsets).reshape(-1, 2)
