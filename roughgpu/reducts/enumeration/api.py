"""The public functions: each checks its arguments, runs on a backend, and names what it found."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.columns.options import Names
from roughgpu.distributed.run import run_on_counts
from roughgpu.errors import check_integer
from roughgpu.reducts import criteria
from roughgpu.reducts.core import core_of, indispensable
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.enumeration.results import (
    DiscernibilityFunction,
    Reducts,
    ShortestReduct,
    Verdict,
)
from roughgpu.reducts.proof import cited
from roughgpu.reducts.search import Search
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.tables.validation import (
    check_fraction,
    check_has_decision,
    check_max_length,
    names_at,
)
from roughgpu.utils import limits
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.interface import Backend, Counts
from roughgpu_kernels.table import HostArray

R = TypeVar("R")

TOO_MANY = (
    "There are more than {} reducts. Narrow the search with max_length= (--max-length) or by "
    "ignoring columns,\nor ask for the shortest, or for some with limit= (--limit)."
)
COLLAPSED_ROWS = 100_000
SEARCH_PASSES = 100
"""A guess at the passes over the table that an enumeration makes, for choosing a backend."""


def core(
    table: DecisionTable, *, preserve: str = "discernibility", backend: str | None = None
) -> tuple[str, ...]:
    """The attributes that are in every reduct.

    ``preserve`` is ``"discernibility"``, ``"entropy"``, ``"decision"`` or ``"positive"``, which
    differ only where equal rows have different classes.
    """
    check_has_decision(table, "core", allow_shards=True)
    criteria.checked(preserve)

    def job(loaded: Counts) -> list[int]:
        criterion = Criterion(loaded, preserve)
        return core_of(criterion, WitnessSearch(criterion))

    return names_at(table, run_on_counts(job, table.encoded, get_config(backend=backend), 3)[0])


def is_reduct(
    table: DecisionTable,
    attributes: Names,
    *,
    preserve: str = "discernibility",
    backend: str | None = None,
) -> Verdict:
    """Whether some attributes are a reduct: true, or false with two rows or a spare attribute."""
    check_has_decision(table, "is_reduct")
    chosen = sorted(positions_of(table, getattr(attributes, "attributes", attributes)))
    names = names_at(table, chosen)

    def job(criterion: Criterion[Counts]) -> Verdict:
        rows, differences = criterion.witnesses(chosen, table.n_rows, 1)
        if len(rows):
            pair = criterion.with_unlike_classes(tuple(rows[0].tolist()))
            differing = np.flatnonzero(differences[:, 0]).tolist()
            witness = cited(table, differing[0], pair)
            return Verdict(names, witness.rows, witness.classes, names_at(table, differing))
        needed = WitnessSearch(criterion).needed(chosen[::-1])
        spare = [a for a in chosen if a not in needed]
        return Verdict(names, redundant=table.attributes[spare[-1]] if spare else None)

    return _run(job, table, preserve, backend, passes=2)[0]


def all_reducts(
    table: DecisionTable,
    *,
    preserve: str = "discernibility",
    max_length: int | None = None,
    limit: int | None = None,
    backend: str | None = None,
) -> Reducts:
    """Every reduct, the shortest first.

    Args:
        table: A table with a decision.
        preserve: As in :func:`core`.
        max_length: Search[Counts] only for reducts of at most this many attributes.
        limit: Stop after this many, which need not be the shortest; ``.complete`` says whether
            there are more. Without it, more than a million reducts are an error.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    decision = check_has_decision(table, "all_reducts")
    max_length = check_max_length(max_length)
    limit = None if limit is None else check_integer("limit", limit, 1, limits.MAX_ROWS)
    from roughgpu.reducts.enumeration.search import Enumeration, collected

    def job(criterion: Criterion[Counts]) -> HostArray:
        enumeration = Enumeration(criterion)
        batches = (enumeration.reducts if limit is None else enumeration.with_random_restarts)(
            max_length
        )
        return collected(batches, criterion.n_attributes, TOO_MANY, limit)

    sets, name = _run(job, table, preserve, backend, SEARCH_PASSES, collapse=True)
    some = sets[:limit]
    about = decision, preserve, name, max_length, len(some) == len(sets)
    return Reducts(table.attributes, some[bitsets.reading_order(some)], *about)


def shortest_reduct(
    table: DecisionTable,
    *,
    preserve: str = "discernibility",
    time_limit: float | None = None,
    backend: str | None = None,
) -> ShortestReduct:
    """A reduct with the fewest attributes: of several, the first in column order.

    After ``time_limit`` seconds it gives the best so far, with ``proven`` false and a lower bound.
    If only the search for the first is cut short, it is proven, but may be a later one.
    """
    decision = check_has_decision(table, "shortest_reduct")
    seconds = math.inf
    if time_limit not in (None, math.inf):
        seconds = float(
            check_fraction("time_limit", time_limit, "a number of seconds from 0", 10**9)
        )
    deadline = time.monotonic() + seconds
    from roughgpu.reducts.enumeration.search import Enumeration
    from roughgpu.reducts.enumeration.shortest import first_guess, shortest

    def job(criterion: Criterion[Counts]) -> tuple[int, dict[int, Any]]:
        search = Search(criterion)
        known = first_guess(search, deadline)
        best, lower = shortest(
            Enumeration(criterion, deadline), known, indispensable(criterion, known)
        )
        needed = search.witnesses.needed(best)
        return lower, {a: criterion.with_unlike_classes(pair) for a, pair in needed.items()}

    (lower, pairs), name = _run(job, table, preserve, backend, SEARCH_PASSES)
    proof = {table.attributes[a]: cited(table, a, pair) for a, pair in pairs.items()}
    return ShortestReduct(tuple(proof), lower == len(proof), lower, proof, decision, preserve, name)


def discernibility_function(
    table: DecisionTable, *, preserve: str = "discernibility", backend: str | None = None
) -> DiscernibilityFunction:
    """The minimal sets of attributes on which two rows differ that must be told apart.

    It compares every pair of different rows, so its time grows with the square of their number.
    """
    decision = check_has_decision(table, "discernibility_function")
    from roughgpu.reducts.discernibility import clauses_room, minimal_clauses

    passes, held = table.n_rows // 20, clauses_room(table.encoded)
    sets, name = _run(minimal_clauses, table, preserve, backend, passes, held=held)
    ordered = sets[bitsets.reading_order(sets)]
    return DiscernibilityFunction(table.attributes, ordered, decision, preserve, name)


def _run(
    job: Callable[[Criterion[Backend]], R],
    table: DecisionTable,
    preserve: str,
    backend: str | None,
    passes: int,
    collapse: bool = False,
    held: int = 0,
) -> tuple[R, str]:
    """``collapse`` merges equal rows first, for a job that cites none. ``held`` is its room."""
    criteria.checked(preserve)

    def on(loaded: Backend) -> R:
        if collapse and table.n_rows > COLLAPSED_ROWS:
            everything = loaded.all_attributes
            loaded = loaded.collapse_if_halved(everything, loaded.counts(everything).n_groups)
        return job(Criterion(loaded, preserve))

    held += memory_bounds.copy(table.encoded, table.n_rows / 2) if collapse else 0
    return dispatch.run(on, table.encoded, get_config(backend=backend), passes, room=held)
