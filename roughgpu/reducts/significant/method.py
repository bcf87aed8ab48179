"""The method ``significant``: its options, its costs, and its search from start to end."""

from collections.abc import Collection
from fractions import Fraction

import numpy as np

from roughgpu.errors import InputError, check_integer
from roughgpu.reducts.observations import thinning_room
from roughgpu.reducts.options import Option
from roughgpu.reducts.rates import attribute_rates
from roughgpu.reducts.search import Findings, Move, Search, SearchResult
from roughgpu.reducts.significant.evidence import Tester
from roughgpu.reducts.significant.judge import Judge
from roughgpu.reducts.significant.scans import BUDGETS, MAX_BLOCKS, planned_cost
from roughgpu.reducts.significant.selection import Selection
from roughgpu.reducts.significant.trees import BATCH_COUNTERS, MAX_COUNTERS, MAX_LEAVES
from roughgpu.reducts.significant.worth import ranked
from roughgpu.tables.validation import check_fraction
from roughgpu.utils import limits
from roughgpu.utils.blas import one_blas_thread
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import EncodedTable

MAX_COUNTED_COST = 1 << 28
"""Scans are worth starting compiled kernels for. But their budgets end before a GPU has started."""
LEVEL = Option(
    "level",
    float,
    "For significant: the most that the chance of keeping pure noise may be; 0.05 by default.",
    lambda _, raw: float(check_fraction("level", raw, "a chance above 0, such as 0.05", 1, 1e-300)),
    default=0.05,
)
MAX_ATTRIBUTES = Option(
    "max_attributes",
    int,
    "For significant: keep only so many of the best attributes.",
    lambda _, raw: (
        None if raw is None else check_integer("max_attributes", raw, 1, limits.MAX_ROWS)
    ),
)


def significant(
    search: Search[Counts], level: float, keep: Collection[int], max_attributes: int | None
) -> SearchResult:
    """Add attributes while any is significant, delete those that cease to be, and rank them."""
    fixed, backend, before = sorted(keep), search.backend, search.criterion.totals
    if max_attributes is not None and len(fixed) > max_attributes:
        raise InputError(
            f"keep names {len(fixed):,} attributes, but max_attributes is {max_attributes:,}. "
            "Raise the one, or shorten the other."
        )
    observations, n_distinct = search.observations, before.n_groups
    if observations is not backend:
        n_distinct = observations.counts(backend.all_attributes).n_groups
    observations = observations.collapse_if_halved(backend.all_attributes, n_distinct)
    with one_blas_thread():  # or its idle threads would spin between the short products
        judge = Judge(Tester(search.summed(observations), search.is_ordered), level)
        selection = Selection(judge, fixed, n_distinct)
        moves = [(a, "kept on request", 0.0) for a in fixed]
        moves += [(a, "added", evidence) for a, evidence in selection.add()]
        judge.tester.narrow(selection.kept, judge.blocks(selection.kept).n_groups)
        moves += [(a, "deleted", evidence) for a, evidence in selection.delete()]
        entries = ranked(judge, selection.kept, fixed, selection.sets)

    chosen = [entry.attribute for entry in entries[:max_attributes]]
    reasons = {a: "no effect" for a in backend.all_attributes if a not in chosen}
    reasons |= {a: "redundant" for a in reasons if selection.has_shown[a]}
    reasons |= {a: "over the limit" for a in selection.kept if a not in chosen}
    scanned = {
        scan.size: len(scan.pool) for scan in selection.scans if scan.size <= max(len(scan.pool), 2)
    }
    rates = attribute_rates(backend, search.rates, sorted({a for a, *_ in moves}))
    steps = [
        Move(a, action, *rates.get(a, (Fraction(1), Fraction(1))), Fraction(evidence))
        for a, action, evidence in moves
    ]
    after = (judge.tester.counts if search.observations is backend else backend).counts(chosen)
    findings = Findings(entries[:max_attributes], reasons, scanned)
    return SearchResult(chosen, before, after, steps, findings=findings)


def significant_passes(table: EncodedTable) -> int:
    """Its steps and, on a short table above all, its scans."""
    cost = min(planned_cost(table), MAX_COUNTED_COST)
    return 50 + cost // (max(len(table.sizes), 1) * table.n_rows)


def significant_room(table: EncodedTable) -> int:
    """Two collapsed copies and the counters of leaves or of blocks, or else the thinning."""
    sizes = np.array(table.sizes, int)
    narrow = sizes[sizes * table.n_classes <= MAX_COUNTERS] * table.n_classes
    n_leaves = max(MAX_LEAVES, min(MAX_BLOCKS, int(sizes.max(initial=1)) ** (max(BUDGETS) - 1)))
    n_entries = max(
        min(int(narrow.sum()) * n_leaves, BATCH_COUNTERS), int(narrow.max(initial=0)) * n_leaves
    )
    counters = memory_bounds.leaf_counts(n_entries, 8 * MAX_LEAVES), memory_bounds.agreement(table)
    copies = sum(memory_bounds.copy(table, table.n_rows / parts) for parts in (2, 4))
    return max(copies + max(counters), thinning_room(table))
