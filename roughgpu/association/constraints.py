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
    most: int
    """The most items here: the dimension constraint."""

    @classmethod
    def of(cls, name: str, source: Transactions, items: Items, given: Any, most: int) -> "Side":
        allows = np.ones(len(items.codes), bool)
        if given is not None:
            if isinstance(given, Mapping):
                given = [
                    (column, value)
                    for column, own in given.items()
                    for value in (own if isinstance(own, list | set) else [own])
                ]
            is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
            if not (names := list(given) if is_several else [given]):
                raise InputError(f"{name} names nothing. To allow every item, leave it out.")
            allows = source.named(items, names)
        return cls(allows, min(most, len(np.unique(items.columns[allows]))))


class Constraints(NamedTuple):
    antecedent: Side
    consequent: Side

    @property
    def max_length(self) -> int:
        sides = self.antecedent.most, self.consequent.most
        return sum(sides) if all(sides) else 0

    def search_order(self) -> HostArray:
        """The items that are of use: those of the narrower side alone, of both, and of the wider.

        Every rule has an item of the narrower side, so only itemsets that start with one matter.
        """
        narrow, wide = (side.allows for side in self._by_width())
        return np.concatenate(
            [*map(np.flatnonzero, (narrow & ~wide, narrow & wide, wide & ~narrow))]
        )

    def at(self, positions: HostArray) -> "Constraints":
        return Constraints(*(Side(side.allows[positions], side.most) for side in self))

    def is_free(self) -> bool:
        """Whether every itemset of up to ``max_length`` items can be a rule."""
        return all(side.allows.all() for side in self)

    def least_next(self, sets: HostArray) -> HostArray:
        """For itemsets in ``search_order``, the first item that may be added to each."""
        narrow, wide = self._by_width()
        n_items, n_narrow_only = len(narrow.allows), np.count_nonzero(~wide.allows)
        is_done = ~narrow.allows[sets[:, 0]] | ((~narrow.allows[sets]).sum(axis=1) >= wide.most)
        is_full = (sets < n_narrow_only).sum(axis=1) >= narrow.most
        return np.where(is_done, n_items, is_full * n_narrow_only)

    def _by_width(self) -> list[Side]:
        return sorted(self, key=lambda side: np.count_nonzero(side.allows))
