"""The classical searches: add attributes until the criterion holds, then drop those to spare."""

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from roughgpu.reducts.core import core_of
from roughgpu.reducts.discernibility import minimal_clauses
from roughgpu.reducts.search import Move, Search, SearchResult
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets, entropy, memory_bounds
from roughgpu_kernels.common.measures import Disorder
from roughgpu_kernels.interface import Backend, Counts
from roughgpu_kernels.table import EncodedTable


class Measure(NamedTuple):
    preserve: str
    """The criterion that a set meets exactly when its measure is that of all attributes."""
    field: str
    """The part of a ``Disorder`` to minimize."""
    score: Callable[[int, int], Fraction]
    """The measure as it is reported, from that part and the number of rows."""


MEASURES = {
    "positive": Measure("positive", "boundary", lambda part, n: 1 - Fraction(part, n)),
    "entropy": Measure("entropy", "entropy", lambda part, n: Fraction(part, n * entropy.ONE)),
    "granularity": Measure(
        "discernibility", "conflicts", lambda part, n: Fraction(2 * part, n * n)
    ),
}

Addition = tuple[int, str, Fraction]
"""An attribute, why it came in, and the score after it."""


def by_measure(
    search: Search[Counts], measure: Measure, tolerance: Fraction, keep: Collection[int]
) -> SearchResult:
    """From the core, add the attribute that improves the measure most."""
    return _pruned(search, list(best_first(search, measure, keep)), tolerance, keep)


def by_clauses(search: Search[Backend], tolerance: Fraction, keep: Collection[int]) -> SearchResult:
    """Add the attribute that is in the most clauses of the discernibility function not yet met."""
    clauses, n_attributes = minimal_clauses(search.criterion), search.criterion.n_attributes
    additions: list[Addition] = []
    requested = sorted(keep, reverse=True)
    while requested or len(clauses):
        progress.report(f"Meeting {len(clauses):,} clauses")
        why = "kept on request" if requested else "added"
        a = requested.pop() if requested else int(bitsets.counts(clauses, n_attributes).argmax())
        clauses = clauses[~bitsets.holding(clauses, a)]
        additions.append((a, why, Fraction(len(clauses))))
    return _pruned(search, additions, tolerance, keep)


def greedy_room(table: EncodedTable) -> int:
    """The bytes of the copy that ``best_first`` makes, if collapsing halves the table."""
    return memory_bounds.copy(table, table.n_rows / 2)


def best_first(
    search: Search[Counts], measure: Measure, keep: Collection[int]
) -> Iterator[Addition]:
    """The core and the kept attributes, and then the best addition until the criterion holds."""
    counts = search.criterion.totals
    goal = getattr(counts.disorder(search.n_rows), measure.field)
    # Rounding can part entropies that are equal, so near the goal the criterion decides.
    is_rounded = measure.field == "entropy" and counts.conflicts > 0
    slack = 4 * entropy.ERROR * search.n_rows

    def is_reached(part: int) -> bool:
        if not is_rounded:
            return part == goal
        return part <= goal + slack and search.criterion.holds(chosen)

    def rank(option: tuple[Disorder, int]) -> tuple[int, int, int]:
        return getattr(option[0], measure.field), option[0].conflicts, option[1]

    chosen = sorted({*core_of(search.criterion, search.witnesses), *keep})
    part = getattr(search.criterion.counts(chosen).disorder(search.n_rows), measure.field)
    for a in chosen:
        why = "kept on request" if a in keep else "in the core"
        yield a, why, measure.score(part, search.n_rows)
    if is_reached(part):
        return
    candidates = [a for a in search.attribute_rates if a not in chosen]
    partition = search.criterion.partition(chosen)
    while not is_reached(part):
        progress.report(f"Choosing attribute {len(chosen) + 1:,}")
        options = zip(partition.measure_splits(candidates), candidates, strict=True)
        part, _, a = min(map(rank, options))
        partition = partition.refine(a)
        chosen.append(a)
        candidates.remove(a)
        yield a, "added", measure.score(part, search.n_rows)


def _pruned(
    search: Search[Counts], additions: list[Addition], tolerance: Fraction, keep: Collection[int]
) -> SearchResult:
    """Visit the attributes, last added first, and delete each that the criterion can do without."""
    rates = search.attribute_rates
    moves = [Move(a, why, *rates[a], score) for a, why, score in additions if a in rates]
    order = [a for a, _, _ in reversed(additions) if a not in keep]
    needed = search.witnesses.needed(order, fixed=keep)
    moves += [Move(a, "deleted", *rates[a], moves[-1].score) for a in order if a not in needed]

    kept, before = sorted({*needed, *keep}), search.criterion.totals
    outcome = SearchResult(kept, before, search.counts(kept), moves, needed)
    for a in search.apply_tolerance(outcome, tolerance):
        moves.append(Move(a, "deleted within tolerance", *rates[a], moves[-1].score))
    return outcome
