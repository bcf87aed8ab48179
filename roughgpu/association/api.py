"""``frequent_itemsets`` and ``association_rules``."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np

from roughgpu.association import search
from roughgpu.association.baskets import Baskets
from roughgpu.association.closed import closed
from roughgpu.association.collection import MiningTask
from roughgpu.association.constraints import Constraints, Side
from roughgpu.association.items import Items, TableItems, Transactions
from roughgpu.association.results import AssociationRules, Itemsets
from roughgpu.association.search import Level
from roughgpu.association.splitting import KnownCounts, RuleBatch, Splitter
from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_confidence, check_min_count
from roughgpu.tables.validation import check_table
from roughgpu.utils import limits
from roughgpu_kernels.common.item_bits import Supports
from roughgpu_kernels.interface import Backend

R = TypeVar("R")

ItemsetKind: TypeAlias = Literal["all", "closed", "maximal"]
DEFAULT_SUPPORT = 0.1


def frequent_itemsets(
    table: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    kind: ItemsetKind = "all",
    max_length: int | None = None,
    weights: Any = None,
    backend: BackendName | None = None,
) -> Itemsets:
    """Find the sets of items that occur together in many rows.

    Parameters
    ----------
    table : DecisionTable, list of lists, or frame
        A table, whose items are like ``odor=none``; or baskets, as lists of items or as a one-hot
        frame.
    min_support : float, optional
        The minimum fraction of the rows that have an itemset; 0.1 by default. 1 means all rows.
    min_count : int, optional
        The minimum number of rows, in place of ``min_support``.
    kind : {"all", "closed", "maximal"}, default "all"
        An itemset is closed if any further item would lose it a row, and maximal if any further
        item would make it infrequent.
    max_length : int, optional
        The maximum number of items in a set.
    weights : array-like of int, optional
        For baskets, how many times each counts. A table has its weights already.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    Itemsets
        The itemsets, each with its count and support.

    Examples
    --------
    >>> import roughgpu as rg
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["bread"]]
    >>> sorted(sorted(itemset.items) for itemset in rg.frequent_itemsets(baskets, 0.5))
    [['milk'], ['milk', 'tea'], ['tea']]
    """
    check_choice("kind of itemsets", kind, get_args(ItemsetKind))
    max_items = _maximum("max_length", max_length)
    source = _transactions(table, weights)
    min_rows = _min_rows(min_support, min_count, source)

    def job(loaded: Backend) -> tuple[MiningTask, list[Level]]:
        task = MiningTask(source, _rarest_first(source.frequent(loaded, min_rows)), kind, min_rows)
        return task, _search(source.supports(loaded, task.items), task, max_items)

    findings, backend_used = _run(job, source, min_rows, backend)
    return Itemsets(*findings, backend_used)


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
    kind: ItemsetKind = "all",
    weights: Any = None,
    backend: BackendName | None = None,
) -> AssociationRules:
    """Find rules that say that rows with some items often have some others.

    The constraints narrow the search itself, so they save time as well as output.

    Parameters
    ----------
    table : DecisionTable, list of lists, frame or Itemsets
        The rows, as for :func:`frequent_itemsets`; or its result, to split just those itemsets.
    min_support : float, optional
        The minimum fraction of the rows that have both sides; 0.1 by default. 1 means all rows.
    min_confidence : float, default 0.8
        The minimum fraction of the rows with the antecedent that have the consequent too.
    min_count : int, optional
        The minimum number of rows, in place of ``min_support``.
    antecedent : str or list of str, optional
        The columns or items that may stand after IF; by default all.
    consequent : str or list of str, optional
        The columns or items that may stand after THEN; by default all.
    max_antecedent : int, optional
        The maximum number of items after IF.
    max_consequent : int, optional
        The maximum number of items after THEN.
    max_length : int, optional
        The maximum number of items on both sides together.
    kind : {"all", "closed", "maximal"}, default "all"
        Which itemsets to split into rules, as in :func:`frequent_itemsets`.
    weights : array-like of int, optional
        For baskets, how many times each counts. A table has its weights already.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    AssociationRules
        The rules, with their support, confidence, lift and other measures.

    References
    ----------
    Rakesh Agrawal and Ramakrishnan Srikant, "Fast algorithms for mining association rules".

    Examples
    --------
    >>> import roughgpu as rg
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["bread"]]
    >>> (rule,) = rg.association_rules(baskets, min_support=0.5, min_confidence=0.9)
    >>> list(rule.antecedent), list(rule.consequent), rule.confidence
    (['milk'], ['tea'], 1.0)
    """
    check_choice("kind of itemsets", kind, get_args(ItemsetKind))
    confidence = check_min_confidence(min_confidence)
    max_items = _maximum("max_length", max_length)
    sides = [
        ("antecedent", antecedent, _maximum("max_antecedent", max_antecedent)),
        ("consequent", consequent, _maximum("max_consequent", max_consequent)),
    ]
    if isinstance(table, Itemsets):
        task, mined_levels = _given_itemsets(table, min_support, min_count, kind, weights)
        source, min_rows = task.source, task.min_count
    else:
        source = _transactions(table, weights)
        min_rows = _min_rows(min_support, min_count, source)

    def constrained(items: Items) -> Constraints:
        return Constraints(*(Side.of(name, source, items, *side) for name, *side in sides))

    def split(count: Supports, levels: list[Level], constraints: Constraints) -> list[RuleBatch]:
        splitter = Splitter(KnownCounts(levels, count), constraints, confidence)
        fitting = (level for level in levels if 2 <= level.sets.shape[1] <= max_items)
        return [rules for level in fitting for rules in splitter.rules(level)]

    def from_itemsets(loaded: Backend) -> tuple[MiningTask, list[RuleBatch]]:
        count = source.supports(loaded, task.items)
        return task, split(count, mined_levels, constrained(task.items))

    def from_rows(loaded: Backend) -> tuple[MiningTask, list[RuleBatch]]:
        items = _rarest_first(source.frequent(loaded, min_rows))
        constraints, pruning = constrained(items), None
        if kind == "all" and not constraints.is_free():  # any item may show a set not to be closed
            order = constraints.search_order()
            items, constraints = items.at(order), constraints.at(order)
            pruning = constraints
        count, asked = source.supports(loaded, items), MiningTask(source, items, kind, min_rows)
        levels = _search(count, asked, min(max_items, constraints.max_length), pruning)
        return asked, split(count, levels, constraints)

    if isinstance(table, Itemsets):  # whose items were chosen for their own support
        rarest = int(task.items.counts.min(initial=min_rows))
        findings, backend_used = _run(from_itemsets, source, rarest, backend)
    else:
        findings, backend_used = _run(from_rows, source, min_rows, backend)
    return AssociationRules(*findings, confidence, backend_used)


def _run(
    job: Callable[[Backend], R], source: Transactions, min_rows: int, backend: str | None
) -> tuple[R, str]:
    work = Work(source.passes, room=source.room(min_rows), is_open_ended=True)
    return dispatch.run(job, source.table.encoded, get_config(backend=backend), work)


def _search(
    count: Supports, task: MiningTask, max_items: int, constraints: Constraints | None = None
) -> list[Level]:
    question = count, task.items.counts, task.n_rows, task.min_count, max_items
    if task.kind == "all":
        return list(search.frequent(*question, constraints.first_allowed if constraints else None))
    return closed(*question, maximal=task.kind == "maximal")


def _rarest_first(items: Items) -> Items:
    return items.at(np.argsort(items.counts, kind="stable"))


def _transactions(rows: Any, weights: Any) -> Transactions:
    if isinstance(rows, DecisionTable):
        if weights is not None:
            raise InputError("A table has its own weights. Pass weights= when you make it.")
        return TableItems(check_table(rows, "Mining itemsets"))
    if isinstance(rows, Itemsets | AssociationRules):
        raise InputError("Itemsets come from rows, not from a result. Pass the table or baskets.")
    from roughgpu.association.forms import baskets_of

    return rows if isinstance(rows, Baskets) else baskets_of(rows, weights)


def _given_itemsets(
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
        min_rows = _min_rows(min_support, min_count, task.source)
    if min_rows < task.min_count or (min_rows > task.min_count and task.kind == "maximal"):
        raise InputError(
            f"The itemsets were found for {task.min_count:,} rows, so rules for {min_rows:,} "
            "would be missed. Pass the table, or leave out the support."
        )
    levels = [level.at(level.counts >= min_rows) for level in itemsets._levels()]
    return task._replace(min_count=min_rows), levels


def _min_rows(min_support: Any, min_count: Any, source: Transactions) -> int:
    if min_support is None and min_count is None:
        min_support = DEFAULT_SUPPORT
    return check_min_count(min_support, min_count, source.table.total_weight)


def _maximum(name: str, raw: Any) -> int:
    return limits.MAX_ROWS if raw is None else check_integer(name, raw, 1, limits.MAX_ROWS)
