"""Splits itemsets into rules, by moving one item at a time to one side."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.association.constraints import Constraints
from roughgpu.association.search import Level
from roughgpu.errors import InputError
from roughgpu.tables.thresholds import reaches_fraction
from roughgpu.utils import limits, progress
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common.item_bits import CandidateItemsets, Supports
from roughgpu_kernels.table import COUNT, ROW, HostArray

BATCH_ENTRIES = 1 << 20
TRIES_A_RULE = 4
"""So many rules that fail count towards the limit as one that is kept."""
MAX_REMEMBERED = 1 << 20
"""Itemsets of one length, past which no more are added, since each addition copies them."""


class RuleBatch(NamedTuple):
    """Rules whose antecedents have one length, and whose consequents have one length."""

    antecedents: Level
    consequents: Level
    counts: HostArray


class Floors(NamedTuple):
    """The confidence and the lift that a rule needs, in a table of ``n_rows`` by weight."""

    confidence: Fraction
    lift: Fraction
    n_rows: int

    def with_enough_lift(self, rules: RuleBatch) -> RuleBatch:
        """Floats decide, except where they are too near for that. There, Python's integers do."""
        if not self.lift:
            return rules
        observed = rules.counts.astype(COUNT) * self.n_rows
        expected = rules.antecedents.counts.astype(COUNT) * rules.consequents.counts
        excess = observed / expected / float(self.lift) - 1
        is_kept, near = excess > 0, np.flatnonzero(abs(excess) < 1e-12)
        left, right = (products[near].astype(object) for products in (observed, expected))
        is_kept[near] = left * self.lift.denominator >= right * self.lift.numerator
        sides = rules.antecedents.at(is_kept), rules.consequents.at(is_kept)
        return RuleBatch(*sides, rules.counts[is_kept])


class KnownCounts:
    """The count of any itemset: looked up if it is known, and otherwise asked of the backend."""

    def __init__(self, levels: Iterable[Level], count: Supports) -> None:
        self._known = {
            level.sets.shape[1]: (sort_keys(level.sets), level.counts) for level in levels
        }
        self._count = count

    def __call__(self, sets: HostArray) -> HostArray:
        asked = sort_keys(sets)
        keys, counts = self._known.get(sets.shape[1], (asked[:0], np.empty(0, ROW)))
        places = keys.searchsorted(asked)
        is_known = places < len(keys)
        is_known[is_known] = keys[places[is_known]] == asked[is_known]
        supports = np.empty(len(sets), ROW)
        supports[is_known] = counts[places[is_known]]
        if len(lacking := np.flatnonzero(~is_known)):
            new, firsts, numbers = np.unique(asked[lacking], return_index=True, return_inverse=True)
            firsts = lacking[firsts]
            supports[lacking] = self._count(CandidateItemsets.of(sets[firsts]))[numbers]
            if len(keys) < MAX_REMEMBERED:
                at = places[firsts]
                keys, counts = np.insert(keys, at, new), np.insert(counts, at, supports[firsts])
                self._known[sets.shape[1]] = keys, counts
        return supports


class Splitter:
    """Grows consequents, and leaves a rule once it is too weak: a shorter antecedent is no better.

    Where antecedents must be short, it grows those instead.
    """

    def __init__(
        self, known: KnownCounts, constraints: Constraints, floors: Floors, deadline: Deadline
    ) -> None:
        self._known, self._constraints, self._floors = known, constraints, floors
        self._deadline, self._n_rules, self._n_items = deadline, 0, 0

    def rules(self, level: Level) -> Iterator[RuleBatch]:
        length, (antecedent, consequent) = level.sets.shape[1], self._constraints
        max_before, max_after = antecedent.max_items, consequent.max_items
        is_downward = 2 * max_before >= length or max_after <= max_before
        grown, rest = (consequent, antecedent) if is_downward else (antecedent, consequent)
        level = level.at(np.flatnonzero((grown.allows | rest.allows)[level.sets].all(axis=1)))
        forced, movable = ~rest.allows[level.sets], (grown.allows & rest.allows)[level.sets]
        max_moved, step = min(grown.max_items, length - 1), BATCH_ENTRIES // length + 1

        def visit(
            rows: HostArray, moved: HostArray, after: HostArray, size: int
        ) -> Iterator[RuleBatch]:
            """Each row's rule has ``size`` items moved, and may move those after a place."""
            fits = length - size <= rest.max_items
            if size and (fits or is_downward):
                tried, in_antecedent = level.at(rows), ~moved if is_downward else moved
                antecedents = self._side(tried, in_antecedent)
                is_strong = reaches_fraction(
                    tried.counts, antecedents.counts, self._floors.confidence
                )
                strong = np.flatnonzero(is_strong)
                n_kept = 0
                if fits and len(strong):
                    consequents = self._side(tried.at(strong), ~in_antecedent[strong])
                    rules = RuleBatch(antecedents.at(strong), consequents, tried.counts[strong])
                    rules = self._floors.with_enough_lift(rules)
                    n_kept = len(rules.counts)
                self._count(len(rows), n_kept, length)
                if n_kept:
                    yield rules
                if is_downward:
                    rows, moved, after = rows[strong], moved[strong], after[strong]
            if size == max_moved or not len(rows):
                return
            _check_count(2 ** (size - int(forced[rows[0]].sum())))  # each subset was visited too
            owners, places = np.nonzero(movable[rows] & (np.arange(length) > after[:, None]))
            for start in range(0, len(owners), step):
                batch, place = owners[start : start + step], places[start : start + step]
                more = moved[batch]
                more[np.arange(len(batch)), place] = True
                yield from visit(rows[batch], more, place, size + 1)  # noqa: F821

        sizes = forced.sum(axis=1)
        for size in np.unique(sizes[sizes <= max_moved]).tolist():
            rows = np.flatnonzero(sizes == size)
            for batch in np.split(rows, range(step, len(rows), step)):
                yield from visit(batch, forced[batch], np.full(len(batch), -1), size)
        del visit  # which refers to itself, and would keep the items' bits until a collection

    def _side(self, level: Level, members: HostArray) -> Level:
        sets = level.sets[members].reshape(len(members), -1)
        return Level(sets, self._known(sets))

    def _count(self, n_tried: int, n_kept: int, length: int) -> None:
        self._deadline.check(is_empty_handed=not self._n_rules)
        self._n_rules += n_kept
        self._n_items += max(n_kept, n_tried // TRIES_A_RULE) * length
        _check_count(self._n_rules, self._n_items)
        progress.report(f"Making rules, {self._n_rules:,} so far")


def _check_count(n_rules: int, n_items: int = 0) -> None:
    if n_rules > limits.MAX_ITEMSETS or n_items > limits.MAX_LISTED_ITEMS:
        raise InputError(
            f"The limit is passed: there are more than {limits.MAX_ITEMSETS:,} rules to keep or "
            f"try, or {limits.MAX_LISTED_ITEMS:,} items in them.\nRaise min_support or "
            "min_confidence, set max_length or max_consequent=1 (--max-consequent), or name the "
            "antecedent or consequent."
        )


def sort_keys(sets: HostArray) -> HostArray:
    """One value for each itemset, which sorts as they do."""
    big_endian = np.ascontiguousarray(sets, sets.dtype.newbyteorder(">"))
    return big_endian.view(f"S{sets.itemsize * sets.shape[1]}")[:, 0]
