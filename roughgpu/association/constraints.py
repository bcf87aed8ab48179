"""What may stand on each side of a rule, and how that narrows the search for itemsets."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from roughgpu.association.items import Items, Transactions
from roughgpu.errors import InputError
from roughgpu_kernels.table import HostArray


class Side(NamedTuple):
    allows: HostArray
    """For each item, whether it may stand here: the syntax constraint."""
    max_items: int
    """The most items here: the dimension constraint."""

    @classmethod
    def of(
        cls, name: str, source: Transactions, items: Items, allowed: Any, max_items: int
    ) -> "Side":
        allows = np.ones(len(items.codes), bool)
        if allowed is not None:
            if isinstance(allowed, Mapping):
                allowed = [
                    (column, value)
                    for column, values in allowed.items()
                    for value in (values if isinstance(values, list | set) else [values])
                ]
            is_several = isinstance(allowed, Iterable) and not isinstance(allowed, str | bytes)
            if not (names := list(allowed) if is_several else [allowed]):
                raise InputError(f"{name} names nothing. To allow every item, leave it out.")
            allows = source.named(items, names)
        return cls(allows, min(max_items, len(np.unique(items.columns[allows]))))


class Constraints(NamedTuple):
    antecedent: Side
    consequent: Side

    @property
    def max_length(self) -> int:
        sides = self.antecedent.max_items, self.consequent.max_items
        return sum(sides) if all(sides) else 0

    def search_order(self) -> HostArray:
        """The items that are of use: those of the narrower side alone, of both, and of the wider.

        Every rule has an item of the narrower side, so only itemsets that start with one matter.
        """
        narrow, wide = (side.allows for side in self._by_width())
        parts = narrow & ~wide, narrow & wide, wide & ~narrow
        return np.concatenate([np.flatnonzero(part) for part in parts])

    def at(self, positions: HostArray) -> "Constraints":
        return Constraints(*(Side(side.allows[positions], side.max_items) for side in self))

    def is_free(self) -> bool:
        """Whether every itemset of up to ``max_length`` items can be a rule."""
        return all(side.allows.all() for side in self)

    def first_allowed(self, sets: HostArray) -> HostArray:
        """For itemsets in ``search_order``, the first item that may be added to each."""
        narrow, wide = self._by_width()
        n_items, n_narrow_only = len(narrow.allows), np.count_nonzero(~wide.allows)
        n_wide_only = (~narrow.allows[sets]).sum(axis=1)
        is_done = ~narrow.allows[sets[:, 0]] | (n_wide_only >= wide.max_items)
        is_full = (sets < n_narrow_only).sum(axis=1) >= narrow.max_items
        return np.where(is_done, n_items, np.where(is_full, n_narrow_only, 0))

    def _by_width(self) -> list[Side]:
        return sorted(self, key=lambda side: np.count_nonzero(side.allows))
