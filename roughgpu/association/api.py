"""``frequent_itemsets`` and ``association_rules``."""

import warnings
from typing import Any, Literal, TypeAlias, get_args

from roughgpu.association.arguments import (
    check_min_lift,
    given_itemsets,
    maximum_of,
    min_rows_of,
    transactions_of,
)
from roughgpu.association.constraints import Constraints, Side
from roughgpu.association.items import Items
from roughgpu.association.mining import mine
from roughgpu.association.results import AssociationRules, Itemsets
from roughgpu.association.search import Level
from roughgpu.association.sets import MiningTask
from roughgpu.association.splitting import Floors, KnownCounts, RuleBatch, Splitter
from roughgpu.association.top import TopSearch
from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.errors import IncompleteWarning, InputError, check_choice, check_integer
from roughgpu.tables.thresholds import check_min_confidence
from roughgpu.utils import limits
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common.item_bits import Supports
from roughgpu_kernels.interface import Backend

ItemsetKind: TypeAlias = Literal["all", "closed", "maximal"]
ADVICE = "Raise min_support (--min-support), or set max_length (--max-length)."
GRACE = 1
"""The most seconds for making rules, once the search for itemsets has been stopped."""


def frequent_itemsets(
    table: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top: int | None = None,
    kind: ItemsetKind = "all",
    max_length: int | None = None,
    weights: Any = None,
    time_limit: float | None = None,
    backend: BackendName | None = None,
) -> Itemsets:
    """Find the sets of items that occur together in many rows.

    Parameters
    ----------
    table : DecisionTable, Baskets, list of lists, or frame
        A table, whose items are like ``odor=none``; or baskets, from :func:`read_baskets`, as lists
        of items, or as a one-hot frame of truth values or quantities.
    min_support : float, optional
        The minimum fraction of the rows that have an itemset; 0.1 by default. 1 means all rows.
    min_count : int, optional
        The minimum number of rows, in place of ``min_support``.
    top : int, optional
        Find just this many itemsets, the most frequent ones. No support is needed then. Of those
        that tie for the last place, the shorter are taken, and then those that are listed first.
    kind : {"all", "closed", "maximal"}, default "all"
        An itemset is closed if any further item would lose it a row, and maximal if any further
        item would make it infrequent.
    max_length : int, optional
        The maximum number of items in a set.
    weights : array-like of int, optional
        For baskets, how many times each counts. A table has its weights already.
    time_limit : float, optional
        The seconds after which to stop, as Ctrl-C also does. The result then has what was found so
        far, and its ``complete`` is false. By default there is no limit.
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
    max_items = maximum_of("max_length", max_length)
    config, deadline = get_config(backend=backend), Deadline(time_limit, ADVICE)
    source = transactions_of(table, weights)
    if top is not None:
        top = check_integer("top", top, 1, limits.MAX_ITEMSETS)
        if kind == "maximal":
            raise InputError("What is maximal depends on a support. Give that, and leave out top.")
        min_count = 1 if min_support is None and min_count is None else min_count
    min_rows = min_rows_of(min_support, min_count, source)

    def job(loaded: Backend) -> tuple[MiningTask, list[Level]]:
        if top is not None:
            task = MiningTask(source, source.frequent(loaded, min_rows), kind, min_rows)
            return TopSearch(task, top, max_items, loaded, config, deadline).run()
        task = MiningTask(source, source.frequent(loaded, min_rows).rarest_first(), kind, min_rows)
        count = source.supports(loaded, task.items)
        return task, mine(task, loaded, count, max_items, config, deadline)

    findings, backend_used = dispatch.run(job, source.table.encoded, config, source.work(min_rows))
    deadline.warn_if_stopped("The result has only some of the itemsets.")
    return Itemsets(*findings, backend_used, deadline.is_complete)


def association_rules(
    table: Any,
    min_support: float | None = None,
    min_confidence: float = 0.8,
    *,
    min_count: int | None = None,
    min_lift: float | None = None,
    antecedent: Any = None,
    consequent: Any = None,
    max_antecedent: int | None = None,
    max_consequent: int | None = None,
    max_length: int | None = None,
    kind: ItemsetKind = "all",
    weights: Any = None,
    time_limit: float | None = None,
    backend: BackendName | None = None,
) -> AssociationRules:
    """Find rules that say that rows with some items often have some others.

    The constraints narrow the search itself, so they save time as well as output.

    Parameters
    ----------
    table : DecisionTable, Baskets, list of lists, frame or Itemsets
        The rows, as for :func:`frequent_itemsets`; or its result, to split just those itemsets.
    min_support : float, optional
        The minimum fraction of the rows that have both sides; 0.1 by default. 1 means all rows.
    min_confidence : float, default 0.8
        The minimum fraction of the rows with the antecedent that have the consequent too.
    min_count : int, optional
        The minimum number of rows, in place of ``min_support``.
    min_lift : float, optional
        The minimum ratio of the confidence to the support of the consequent, which is 1 for sides
        that are independent.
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
    time_limit : float, optional
        The seconds after which to stop, as Ctrl-C also does. The result then has what was found so
        far, and its ``complete`` is false. By default there is no limit.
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
    confidence, lift = check_min_confidence(min_confidence), check_min_lift(min_lift)
    max_items = maximum_of("max_length", max_length)
    config, deadline = get_config(backend=backend), Deadline(time_limit, ADVICE)
    sides = [
        ("antecedent", antecedent, maximum_of("max_antecedent", max_antecedent)),
        ("consequent", consequent, maximum_of("max_consequent", max_consequent)),
    ]
    if isinstance(table, Itemsets):
        task, mined_levels = given_itemsets(table, min_support, min_count, kind, weights)
        source, min_rows = task.source, task.min_count
    else:
        source = transactions_of(table, weights)
        min_rows = min_rows_of(min_support, min_count, source)
    floors = Floors(confidence, lift, source.table.total_weight)

    def constrained(items: Items) -> Constraints:
        return Constraints(*(Side.of(name, source, items, *side) for name, *side in sides))

    def split(count: Supports, levels: list[Level], constraints: Constraints) -> list[RuleBatch]:
        # After a stop, a moment is left for the rules of the itemsets that were found.
        clock = deadline if deadline.is_complete else Deadline(min(deadline.time_limit, GRACE))
        batches: list[RuleBatch] = []
        with clock.stopping():
            splitter = Splitter(KnownCounts(levels, count), constraints, floors, clock)
            for level in levels:
                if 2 <= level.sets.shape[1] <= max_items:
                    batches += splitter.rules(level)
        return batches

    def from_itemsets(loaded: Backend) -> tuple[MiningTask, list[RuleBatch]]:
        count = source.supports(loaded, task.items)
        return task, split(count, mined_levels, constrained(task.items))

    def from_rows(loaded: Backend) -> tuple[MiningTask, list[RuleBatch]]:
        items = source.frequent(loaded, min_rows).rarest_first()
        constraints, pruning = constrained(items), None
        if kind == "all" and not constraints.is_free():  # any item may show a set not to be closed
            order = constraints.search_order()
            items, constraints = items.at(order), constraints.at(order)
            pruning = constraints
        count, asked = source.supports(loaded, items), MiningTask(source, items, kind, min_rows)
        longest = min(max_items, constraints.max_length)
        levels = mine(asked, loaded, count, longest, config, deadline, pruning)
        return asked, split(count, levels, constraints)

    job, rarest = from_rows, min_rows
    if isinstance(table, Itemsets):  # whose items were chosen for their own support
        job, rarest = from_itemsets, int(task.items.counts.min(initial=min_rows))
    findings, backend_used = dispatch.run(job, source.table.encoded, config, source.work(rarest))
    deadline.warn_if_stopped("The result has only some of the rules.")
    if lacks_itemsets := isinstance(table, Itemsets) and not table.complete:
        message = "The itemsets are incomplete, so the result has only some of the rules."
        warnings.warn(message, IncompleteWarning, stacklevel=2)
    is_complete = deadline.is_complete and not lacks_itemsets
    return AssociationRules(*findings, floors, backend_used, is_complete)
