"""``frequent_itemsets`` and ``association_rules``."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from roughgpu.association import search
from roughgpu.association.baskets import Baskets
from roughgpu.association.closed import closed
from roughgpu.association.constraints import Constraints, Side
from roughgpu.association.items import Items, TableItems, Transactions
from roughgpu.association.known import KnownCounts
from roughgpu.association.results import AssociationRules, Itemsets, Mined
from roughgpu.association.search import Level
from roughgpu.association.splitting import Rules, Splitter
from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_confidence, check_min_count
from roughgpu.tables.validation import check_table
from roughgpu.utils import limits
from roughgpu_kernels.common.item_bits import Supports
from roughgpu_kernels.interface import Backend

R = TypeVar("R")

KINDS = ("all", "closed", "maximal")
DEFAULT_SUPPORT = 0.1


def frequent_itemsets(
    table: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    kind: str = "all",
    max_length: int | None = None,
    weights: Any = None,
    backend: str | None = None,
) -> Itemsets:
    """The sets of items that occur together in many rows.

    Args:
        table: A ``DecisionTable``, whose items are as ``odor=none``; or baskets, as lists of items
            or as a one-hot frame.
        min_support: The least share of the rows; 0.1 by default.
        min_count: The least number of rows, in its place.
        kind: ``"all"``; ``"closed"`` for those that lose a row with any further item; or
            ``"maximal"`` for those that no further item leaves frequent.
        max_length: The most items.
        weights: For baskets, how many times each counts.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    kind, longest = _checked_kind(kind), _most("max_length", max_length)
    source = _transactions(table, weights)
    least = _least(min_support, min_count, source)

    def job(loaded: Backend) -> tuple[Mined, list[Level]]:
        mined = Mined(source, _rarest_first(source.frequent(loaded, least)), kind, least)
        return mined, _search(source.supports(loaded, mined.items), mined, longest)

    found, used = _run(job, source, least, backend)
    return Itemsets(*found, used)


def association_rules(
    table: Any,
    min_support: float | None = None,
    min_confidence: float = 0.8,
    *,
    min_count: int | None = None,
    antecedent: Any = None,
    consequent: Any = None,
    max_antecedent: int | None = None,
    max_consequent: int | None = None,
    max_length: int | None = None,
    kind: str = "all",
    weights: Any = None,
    backend: str | None = None,
) -> AssociationRules:
    """Rules that rows with some items often have some others. Constraints narrow the search.

    Args:
        table: As for :func:`frequent_itemsets`; or its result, to split just those itemsets.
        min_support: The least share of the rows that have both sides; 0.1 by default.
        min_confidence: The least share of the antecedent's rows that have the consequent.
        min_count: The least number of rows, in place of ``min_support``.
        antecedent: The columns or items that may stand before the arrow; by default all.
        consequent: Those that may stand after it.
        max_antecedent: The most items before the arrow.
        max_consequent: The most items after it.
        max_length: The most items on both sides together.
        kind: The itemsets to split: ``"all"``, ``"closed"`` or ``"maximal"``.
        weights: For baskets, how many times each counts.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    kind, confidence = _checked_kind(kind), check_min_confidence(min_confidence)
    longest = _most("max_length", max_length)
    sides = [
        ("antecedent", antecedent, _most("max_antecedent", max_antecedent)),
        ("consequent", consequent, _most("max_consequent", max_consequent)),
    ]
    if isinstance(table, Itemsets):
        mined, given = _given_itemsets(table, min_support, min_count, kind, weights)
        source, least = mined.source, mined.least
    else:
        source = _transactions(table, weights)
        least = _least(min_support, min_count, source)

    def constrained(items: Items) -> Constraints:
        return Constraints(*(Side.of(name, source, items, *own) for name, *own in sides))

    def split(count: Supports, levels: list[Level], constraints: Constraints) -> list[Rules]:
        splitter = Splitter(KnownCounts(levels, count), constraints, confidence)
        fitting = (level for level in levels if 2 <= level.sets.shape[1] <= longest)
        return [rules for level in fitting for rules in splitter.rules(level)]

    def from_itemsets(loaded: Backend) -> tuple[Mined, list[Rules]]:
        return mined, split(source.supports(loaded, mined.items), given, constrained(mined.items))

    def from_rows(loaded: Backend) -> tuple[Mined, list[Rules]]:
        items = _rarest_first(source.frequent(loaded, least))
        constraints, pruning = constrained(items), None
        if kind == "all" and not constraints.is_free():  # any item may show a set not to be closed
            order = constraints.search_order()
            items, constraints = items.at(order), constraints.at(order)
            pruning = constraints
        count, asked = source.supports(loaded, items), Mined(source, items, kind, least)
        levels = _search(count, asked, min(longest, constraints.max_length), pruning)
        return asked, split(count, levels, constraints)

    if isinstance(table, Itemsets):  # whose items were chosen for their own support
        found, used = _run(
            from_itemsets, source, int(mined.items.counts.min(initial=least)), backend
        )
    else:
        found, used = _run(from_rows, source, least, backend)
    return AssociationRules(*found, confidence, used)


def _run(
    job: Callable[[Backend], R], source: Transactions, least: int, backend: str | None
) -> tuple[R, str]:
    config = get_config(backend=backend)
    return dispatch.run(job, source.encoded, config, source.passes, room=source.room(least))


def _search(
    count: Supports, mined: Mined, longest: int, constraints: Constraints | None = None
) -> list[Level]:
    question = count, mined.items.counts, mined.source.total_weight, mined.least, longest
    if mined.kind == "all":
        return list(search.frequent(*question, constraints.first_allowed if constraints else None))
    return closed(*question, maximal=mined.kind == "maximal")


def _rarest_first(items: Items) -> Items:
    return items.at(np.argsort(items.counts, kind="stable"))


def _transactions(given: Any, weights: Any) -> Transactions:
    if isinstance(given, DecisionTable):
        if weights is not None:
            raise InputError("A table has its own weights. Pass weights= when you make it.")
        return TableItems(check_table(given, "Mining itemsets"))
    if isinstance(given, Itemsets | AssociationRules):
        raise InputError("Itemsets come from rows, not from a result. Pass the table or baskets.")
    from roughgpu.association.forms import baskets_of

    return given if isinstance(given, Baskets) else baskets_of(given, weights)


def _given_itemsets(
    given: Itemsets, min_support: Any, min_count: Any, kind: str, weights: Any
) -> tuple[Mined, list[Level]]:
    """Those of them that are frequent enough."""
    if (mined := given._mined) is None:
        raise InputError(
            "Itemsets from a pickle have no rows to count the sides of rules in. Pass the table."
        )
    if weights is not None or kind not in ("all", mined.kind):
        raise InputError("The itemsets have their own kind and weights. Leave those out.")
    least = mined.least
    if min_support is not None or min_count is not None:
        least = _least(min_support, min_count, mined.source)
    if least < mined.least or (least > mined.least and mined.kind == "maximal"):
        raise InputError(
            f"The itemsets were found for {mined.least:,} rows, so rules for {least:,} would be "
            "missed. Pass the table, or leave out the support."
        )
    return mined._replace(least=least), [own.at(own.counts >= least) for own in given._levels()]


def _least(min_support: Any, min_count: Any, source: Transactions) -> int:
    if min_support is None and min_count is None:
        min_support = DEFAULT_SUPPORT
    return check_min_count(min_support, min_count, source.total_weight)


def _most(name: str, given: Any) -> int:
    return limits.MAX_ROWS if given is None else check_integer(name, given, 1, limits.MAX_ROWS)


def _checked_kind(kind: str) -> str:
    if kind not in KINDS:
        raise unknown_name_error("kind of itemsets", kind, KINDS)
    return kind
