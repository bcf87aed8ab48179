"""All reducts, a shortest one, and the discernibility function whose clauses they meet."""

from collections.abc import Callable
from typing import TypeVar

from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import check_integer
from roughgpu.reducts.criteria import Criterion, Pair, Preserve, check_preserve
from roughgpu.reducts.discernibility import clauses_work, minimal_clauses
from roughgpu.reducts.enumeration.collector import Collector
from roughgpu.reducts.enumeration.results import DiscernibilityFunction, Reducts, ShortestReduct
from roughgpu.reducts.keys.criterion import criterion_of, search_of
from roughgpu.reducts.keys.notes import key_notes
from roughgpu.reducts.keys.validation import check_searchable
from roughgpu.reducts.records import named_witness
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_max_length, names_at
from roughgpu.utils import limits
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import EncodedTable, HostArray

R = TypeVar("R")

TOO_MANY = (
    "There are more than {} reducts. Narrow the search with max_length= (--max-length) or by "
    "ignoring columns,\nor ask for the shortest, or for some with limit= (--limit)."
)
ADVICE = (
    "Narrow it with max_length= (--max-length) or by ignoring columns, or set time_limit= "
    "(--time-limit). Ctrl-C gives what it has."
)
SHORTEST_ADVICE = (
    "Ignore some columns, or set time_limit= (--time-limit). Ctrl-C gives the best reduct so far."
)
RESTART_SECONDS = 1
"""A listing that finds no reduct for so long takes some from random orders."""
COLLAPSED_ROWS = 100_000
"""In a longer table, equal rows are merged before all reducts are listed."""


def search_work(table: EncodedTable, n_searches: int = 1) -> Work:
    """A guess at the work of some enumerations, with room for one to compare every two rows."""
    can_compare = len(table.sizes) <= 64 and table.n_rows <= limits.MAX_PAIRED_ROWS
    room = clauses_work(table).room if can_compare else 0
    return Work(passes=100 * n_searches, room=room, is_open_ended=True)


def all_reducts(
    table: DecisionTable,
    *,
    preserve: Preserve = "discernibility",
    max_length: int | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    backend: BackendName | None = None,
) -> Reducts:
    """List every reduct.

    The reducts are the minimal hitting sets of the discernibility function, and are listed by a
    form of MMCS [1]_. Their number can be exponential in that of the attributes.

    Parameters
    ----------
    table : DecisionTable
        To search among some attributes, pass ``table.select(names)``. Without a decision, the
        reducts are the minimal keys.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    max_length : int, optional
        Search only for reducts of at most this many attributes.
    limit : int, optional
        Stop after this many reducts, which need not be the shortest. The result's ``complete``
        says whether they are all. Without a limit, more than a million reducts are an error.
    time_limit : float, optional
        After this many seconds, or on Ctrl-C, return the reducts found so far, with ``complete``
        false and an :class:`IncompleteWarning`.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    Reducts
        A sequence of tuples of names, the shortest first.

    References
    ----------
    .. [1] Keisuke Murakami and Takeaki Uno, "Efficient algorithms for dualizing large-scale
       hypergraphs".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> list(rg.all_reducts(table))
    [('x0', 'x1'), ('x0', 'x2')]
    """
    decision, config = check_searchable(table, "all_reducts"), get_config(backend=backend)
    check_preserve(preserve)
    max_length = check_max_length(max_length)
    limit = None if limit is None else check_integer("limit", limit, 1, limits.MAX_ROWS)
    deadline = Deadline(time_limit, ADVICE)
    from roughgpu.reducts.enumeration.search import Enumeration  # which imports Numba

    def job(loaded: Backend) -> tuple[HostArray, tuple[str, ...]]:
        collector, notes = Collector(len(table.attributes), TOO_MANY, deadline), tuple[str, ...]()
        with deadline.stopping():
            if table.n_rows > COLLAPSED_ROWS:
                everything = loaded.all_attributes
                loaded = loaded.collapse_if_halved(everything, loaded.counts(everything).n_groups)
            criterion = criterion_of(table, loaded, preserve)
            notes = key_notes(table, criterion)
            enumeration = Enumeration(criterion, deadline, is_plain=bool(limit))
            delay = 0 if limit else RESTART_SECONDS
            collector.gather(enumeration.with_random_restarts(max_length, delay), limit)
        return collector.take(), notes

    work = search_work(table.encoded)
    room = work.room + memory_bounds.copy(table.encoded, table.n_rows / 2)
    (sets, notes), backend_used = dispatch.run(job, table.encoded, config, work._replace(room=room))
    listed = sets[:limit]
    deadline.warn_if_stopped("There may be more reducts than those that it found.")
    is_complete = deadline.is_complete and len(listed) == len(sets)
    about = decision, preserve, backend_used, max_length, is_complete, not deadline.is_complete
    return Reducts(table.attributes, listed[bitsets.reading_order(listed)], *about, notes=notes)


def shortest_reduct(
    table: DecisionTable,
    *,
    preserve: Preserve = "discernibility",
    time_limit: float | None = None,
    backend: BackendName | None = None,
) -> ShortestReduct:
    """Find a reduct with the fewest attributes.

    Of several, it is the first in column order. The problem is NP-hard, so set ``time_limit`` for
    a table with many attributes.

    Parameters
    ----------
    table : DecisionTable
        To search among some attributes, pass ``table.select(names)``. Without a decision, the
        reducts are the minimal keys.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    time_limit : float, optional
        After this many seconds, or on Ctrl-C, return the best reduct so far, with ``complete``
        false and an :class:`IncompleteWarning`. Even if that reduct is proven to be shortest, it
        may not be the first in column order.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    ShortestReduct
        The attributes, whether it is ``proven`` that no reduct is shorter, and a ``lower_bound``
        on the length of every reduct.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> shortest = rg.shortest_reduct(table, time_limit=60)
    >>> shortest.attributes, shortest.proven
    (('x0', 'x1'), True)
    """
    decision = check_searchable(table, "shortest_reduct")
    deadline = Deadline(time_limit, SHORTEST_ADVICE)
    from roughgpu.reducts.enumeration.shortest import ShortestSearch  # which imports Numba

    def job(criterion: Criterion[Backend]) -> tuple[int, dict[int, Pair], tuple[str, ...]]:
        shortest = ShortestSearch(search := search_of(criterion), deadline)
        with deadline.stopping():
            shortest.run()
        # Ctrl-C may have come while the search was recording some witnesses.
        witnesses = WitnessSearch(criterion) if deadline.is_interrupted else search.witnesses
        needed = witnesses.needed(shortest.best)
        pairs = {a: criterion.with_unlike_classes(needed[a]) for a in needed}
        return shortest.lower, pairs, key_notes(table, criterion, names_at(table, needed))

    work = search_work(table.encoded)
    (lower, pairs, notes), backend_used = _run_on_criterion(job, table, preserve, backend, work)
    proof = {table.attributes[a]: named_witness(table, a, pair) for a, pair in pairs.items()}
    is_proven = lower == len(proof)
    doubt = "first of the shortest" if is_proven else "shortest"
    deadline.warn_if_stopped(f"The reduct is the best so far, and may not be the {doubt}.")
    about = decision, preserve, backend_used, deadline.is_complete, notes
    return ShortestReduct(tuple(proof), is_proven, lower, proof, *about)


def discernibility_function(
    table: DecisionTable,
    *,
    preserve: Preserve = "discernibility",
    backend: BackendName | None = None,
) -> DiscernibilityFunction:
    """Find the minimal entries of the discernibility matrix.

    Each entry, or clause, is the set of attributes on which two rows differ that must be told
    apart. A reduct is a minimal set with an attribute of every clause [1]_. Every pair of different
    rows is compared, so the time grows with the square of their number.

    Parameters
    ----------
    table : DecisionTable
        To search among some attributes, pass ``table.select(names)``. Without a decision, the
        reducts are the minimal keys.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    DiscernibilityFunction
        A sequence of the clauses, each a tuple of names, the shortest first.

    References
    ----------
    .. [1] Andrzej Skowron and Cecylia Rauszer, "The discernibility matrices and functions in
       information systems".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> list(rg.discernibility_function(table))
    [('x0',), ('x1', 'x2')]
    """
    decision = check_searchable(table, "discernibility_function")

    def job(criterion: Criterion[Backend]) -> tuple[HostArray, tuple[str, ...]]:
        return minimal_clauses(criterion), key_notes(table, criterion)

    work = clauses_work(table.encoded)
    (sets, remarks), used = _run_on_criterion(job, table, preserve, backend, work)
    ordered = sets[bitsets.reading_order(sets)]
    return DiscernibilityFunction(
        table.attributes, ordered, decision, preserve, used, notes=remarks
    )


def _run_on_criterion(
    job: Callable[[Criterion[Backend]], R],
    table: DecisionTable,
    preserve: str,
    backend: str | None,
    work: Work,
) -> tuple[R, str]:
    """As ``dispatch.run``, for a job that takes the table under a criterion."""
    check_preserve(preserve)
    config = get_config(backend=backend)
    return dispatch.run(
        lambda loaded: job(criterion_of(table, loaded, preserve)), table.encoded, config, work
    )
