"""Checks what the searches for itemsets and rules are given."""

import sys
from fractions import Fraction
from typing import Any

from roughgpu.association.baskets.item_rows import BasketItems
from roughgpu.association.baskets.results import Baskets
from roughgpu.association.items import TableItems, Transactions
from roughgpu.association.results import AssociationRules, Itemsets
from roughgpu.association.search import Level
from roughgpu.association.sets import MiningTask
from roughgpu.errors import InputError, check_integer
from roughgpu.readers.baskets.marks import SEEMS_BASKETS
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_count
from roughgpu.tables.validation import check_fraction, check_table
from roughgpu.utils import limits

DEFAULT_SUPPORT = 0.1


def transactions_of(rows: Any, weights: Any) -> Transactions:
    if isinstance(rows, DecisionTable):
        if weights is not None:
            raise InputError("A table has its own weights. Pass weights= when you make it.")
        for note in rows.notes:
            if note.startswith(SEEMS_BASKETS):
                raise InputError(
                    f"{note}\nIf it is a table, pass guess=False (--no-guess), with header= and "
                    "separator= if it needs them."
                )
        return TableItems(check_table(rows, "Mining itemsets"))
    if isinstance(rows, Itemsets | AssociationRules):
        raise InputError("Itemsets come from rows, not from a result. Pass the table or baskets.")
    if isinstance(rows, Baskets):
        return rows._transactions(weights)
    if isinstance(rows, BasketItems):
        return rows
    from roughgpu.association.baskets.forms import baskets_of  # which imports pandas

    return baskets_of(rows, weights)


def given_itemsets(
    itemsets: Itemsets, min_support: Any, min_count: Any, kind: str, weights: Any
) -> tuple[MiningTask, list[Level]]:
    """The itemsets of an earlier result that reach the minimum support, by their length."""
    if (task := itemsets._mined) is None:
        raise InputError(
            "Itemsets from a pickle have no rows to count the sides of rules in. Pass the table."
        )
    if weights is not None or kind not in ("all", task.kind):
        raise InputError("The itemsets have their own kind and weights. Leave those out.")
    min_rows = task.min_count
    if min_support is not None or min_count is not None:
        min_rows = min_rows_of(min_support, min_count, task.source)
    if min_rows < task.min_count or (min_rows > task.min_count and task.kind == "maximal"):
        raise InputError(
            f"The itemsets were found for {task.min_count:,} rows, so rules for {min_rows:,} "
            "would be missed. Pass the table, or leave out the support."
        )
    levels = [level.at(level.counts >= min_rows) for level in itemsets._levels()]
    return task._replace(min_count=min_rows), levels


def min_rows_of(min_support: Any, min_count: Any, source: Transactions) -> int:
    if min_support is None and min_count is None:
        min_support = DEFAULT_SUPPORT
    return check_min_count(min_support, min_count, source.table.total_weight)


def maximum_of(name: str, raw: Any) -> int:
    return limits.MAX_ROWS if raw is None else check_integer(name, raw, 1, limits.MAX_ROWS)


def check_min_lift(min_lift: Any) -> Fraction:
    if min_lift is None:
        return Fraction(0)
    return check_fraction("min_lift", min_lift, "a number from 0, as 1.5", sys.float_info.max)
