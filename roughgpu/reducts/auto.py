"""The default method: the exact reduct where it holds for new rows, or else the significant one."""

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction

import numpy as np

from roughgpu.errors import InputError
from roughgpu.reducts.observations import thinning_room
from roughgpu.reducts.resemblance import resemblance
from roughgpu.reducts.search import Search, SearchResult
from roughgpu.reducts.significant.evidence import Tester
from roughgpu.reducts.significant.judge import significance_threshold
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import EncodedTable, array_module

MIN_ROWS = 50
"""Fewer rows show little that is significant, and are mostly examples that are meant exactly."""
MAX_ALONE = Fraction(1, 3)
"""The fraction of rows alone in their block is the chance that a new row's block is unseen."""
BATCH_TESTS = 32
"""One attribute that fails decides, so those of a long reduct are tested a few at a time."""


def auto(
    search: Search[Counts],
    tolerance: Fraction,
    keep: Collection[int],
    level: float,
    max_attributes: int | None,
) -> SearchResult | None:
    """The outcome of ``resemblance``, or ``None`` if ``significant`` is to be taken."""
    asks_exact = tolerance or search.is_criterion_given
    if asks_exact and max_attributes is not None:
        raise InputError(
            "tolerance and preserve are options of method 'resemblance', and max_attributes is one "
            "of 'significant'. Leave out one or the other."
        )
    if max_attributes is None:
        exact = resemblance(search, tolerance, keep)
        if (
            asks_exact
            or _n_rows(search) < MIN_ROWS
            or _holds_for_new_rows(search, exact, keep, level)
        ):
            return replace(exact, method="resemblance")
    return None


def _n_rows(search: Search[Counts]) -> int:
    """The rows by weight or, if the weights are fractions, the rows that have one."""
    if search.observations is search.backend:
        return search.n_rows
    weights = search.backend.table.weights
    return int(array_module(weights).count_nonzero(weights))


def auto_room(table: EncodedTable) -> int:
    """A collapsed copy and the counters of its blocks, or else the thinning of weights."""
    room = memory_bounds.copy(table, table.n_rows / 2) + memory_bounds.agreement(table)
    return max(room, thinning_room(table))


def _holds_for_new_rows(
    search: Search[Counts], exact: SearchResult, keep: Collection[int], level: float
) -> bool:
    """Whether few rows are alone in their block, and each attribute adds significantly."""
    observations, kept = search.observations, exact.attributes
    blocks = exact.after if observations is search.backend else observations.counts(kept)
    if blocks.alone > MAX_ALONE * sum(observations.class_sizes):
        return False
    if not (tested := [a for a in kept if a not in keep]):
        return True
    tester = Tester(observations.collapse_if_halved(kept, blocks.n_groups), search.is_ordered)
    threshold = significance_threshold(tester.sizes, level)
    for start in range(0, len(tested), BATCH_TESTS):
        tests = [[*(b for b in kept if b != a), a] for a in tested[start : start + BATCH_TESTS]]
        if not tester.in_blocks(np.array(tests, np.int64)).min() > threshold:
            return False
    return True
