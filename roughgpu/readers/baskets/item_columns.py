"""Recognises a table that has a row for each item of each basket, and names those two columns."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from roughgpu.readers.baskets.layout import (
    BASKET_NAME,
    CODE,
    ITEM_NAME,
    NUMBER,
    ORDER_NAME,
    are_lists,
    cells_at,
)
from roughgpu.readers.text.header import Record

MAX_ABOVE_NAMES = 5
MAX_UNRELATED = 4
"""With more columns that are not about a purchase, a list of sales is a table in its own right."""
MIN_BASKETS = 10
"""The shape of a file shows something only if the sample has so many baskets."""
LONG_SAMPLE = 150
"""A sample of so many rows is likely to be only the start of its file."""
DETAIL_NAME = re.compile(
    r"(?i).*(quantity|qty|price|amount|date|time|count|unit|description|rating|store).*|n|"
)


class ItemColumns(NamedTuple):
    basket: str
    item: str
    is_plain: bool
    """Whether the file cannot well be an ordinary table."""

    def advice(self) -> str:
        return (
            f"Read it with read_baskets(..., basket={self.basket!r}, item={self.item!r}) "
            f"(--baskets --basket {self.basket!r} --item {self.item!r})."
        )


def find_item_columns(sample: Sequence[Record]) -> ItemColumns | None:
    """The columns of basket and item, by a header like ``order,item`` or else by their shape."""
    for i, (_, names, _) in enumerate(sample[:MAX_ABOVE_NAMES]):
        if any(map(BASKET_NAME.fullmatch, names)) and any(map(ITEM_NAME.fullmatch, names)):
            return _by_names(
                names, [row for row in sample[i + 1 :] if len(row.cells) == len(names)]
            )
    return _by_shape(sample) if all(len(row.cells) == 2 for row in sample) else None


def are_about_sales(names: Sequence[str]) -> bool:
    """Whether all the columns are about a purchase, or one is an order and all but a few are."""
    return _n_unrelated(names) <= (MAX_UNRELATED if any(map(ORDER_NAME.fullmatch, names)) else 0)


def _n_unrelated(names: Sequence[str]) -> int:
    """How many of the names are not those of a basket, an item or a detail of its purchase."""
    kinds = BASKET_NAME, ITEM_NAME, DETAIL_NAME
    return sum(not any(kind.fullmatch(name) for kind in kinds) for name in names)


def _by_names(names: Sequence[str], rows: Sequence[Record]) -> ItemColumns | None:
    """An order tells the baskets apart better than a customer does."""
    orders = [*filter(ORDER_NAME.fullmatch, names)]
    basket = (orders or [*filter(BASKET_NAME.fullmatch, names)])[0]
    item = next(filter(ITEM_NAME.fullmatch, names))
    labels, items = (cells_at(rows, names.index(name)) for name in (basket, item))
    if are_lists(items):
        return None
    n_baskets, is_all_of_sales = len({*labels}), not _n_unrelated(names)
    if n_baskets < len(labels):
        recur_often = n_baskets >= MIN_BASKETS and 5 * n_baskets <= 4 * len(labels)
        return ItemColumns(
            basket, item, is_all_of_sales or (recur_often and are_about_sales(names))
        )
    if len(labels) < LONG_SAMPLE or item.lower().endswith("s"):
        return None
    # If the lines are shuffled or sorted by item, the first of them may all be of other baskets.
    is_key = _rise(labels) and len(_runs(items)) > len({*items})
    return ItemColumns(basket, item, is_all_of_sales and not is_key)


def _by_shape(sample: Sequence[Record]) -> ItemColumns | None:
    """Whether runs of one label, of several lengths, each list different items that recur.

    No two rows of such a file are equal, so as a table it could give no rule.
    """
    labels, items = cells_at(sample[1:], 0), cells_at(sample[1:], 1)
    lengths = _runs(labels)
    if len(lengths) != len({*labels}) or not MIN_BASKETS <= len(lengths) <= 0.8 * len(labels):
        return None
    n_pairs = len({*zip(labels, items, strict=True)})
    if len({*lengths[1:-1]}) < 2 or n_pairs < 0.95 * len(items) or len({*items}) > 0.95 * n_pairs:
        return None
    if any(NUMBER.fullmatch(cell) and not CODE.fullmatch(cell) for cell in (*labels, *items)):
        return None
    first = sample[0].cells
    has_header = all(map(CODE.fullmatch, labels)) and not CODE.fullmatch(first[0])
    if has_header and all(map(CODE.fullmatch, items)) and not BASKET_NAME.fullmatch(first[0]):
        return None  # two measurements, which are sorted by the first
    return (
        ItemColumns(first[0], first[1], True) if has_header else ItemColumns("first", "last", True)
    )


def _runs(cells: Sequence[str]) -> list[int]:
    return [len(list(run)) for _, run in itertools.groupby(cells)]


def _rise(labels: Sequence[str]) -> bool:
    return list(labels) == sorted(labels, key=lambda label: (len(label), label))
