"""``all_reducts`` and ``shortest_reduct``: each checks its arguments, and names what it found."""

import math
import time

from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import check_integer
from roughgpu.reducts.api import run_on_criterion
from roughgpu.reducts.core import indispensable
from roughgpu.reducts.criteria import Criterion, Pair, Preserve, check_preserve
from roughgpu.reducts.enumeration.results import Reducts, ShortestReduct
from roughgpu.reducts.results import named_witness
from roughgpu.reducts.search import Search
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_fraction, check_has_decision, check_max_length
from roughgpu.utils import limits
from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import HostArray

TOO_MANY = (
    "There are more than {} reducts. Narrow the search with max_length= (--max-length) or by "
    "ignoring columns,\nor ask for the shortest, or for some with limit= (--limit)."
)
COLLAPSED_ROWS = 100_000
"""In a longer table, equal rows are merged before all reducts are listed."""
SEARCH = Work(passes=100, is_open_ended=True)
"""A guess at the work of an enumeration, for choosing a backend."""


def all_reducts(
    table: DecisionTable,
    *,
    preserve: Preserve = "discernibility",
    max_length: int | None = None,
    limit: int | None = None,
    backend: BackendName | None = None,
) -> Reducts:
    """List every reduct.

    The reducts are the minimal hitting sets of the discernibility function, and are listed by a
    form of MMCS [1]_. Their number can be exponential in that of the attributes.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision. To search among some attributes, pass ``table.select(names)``.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    max_length : int, optional
        Search only for reducts of at most this many attributes.
    limit : int, optional
        Stop after this many reducts, which need not be the shortest. The result's ``complete``
        says whether they are all. Without a limit, more than a million reducts are an error.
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
    decision, config = check_has_decision(table, "all_reducts"), get_config(backend=backend)
    criterion, max_length = check_preserve(preserve), check_max_length(max_length)
    limit = None if limit is None else check_integer("limit", limit, 1, limits.MAX_ROWS)
    from roughgpu.reducts.enumeration.search import Enumeration, collected

    def job(loaded: Counts) -> HostArray:
        if table.n_rows > COLLAPSED_ROWS:
            everything = loaded.all_attributes
            loaded = loaded.collapse_if_halved(everything, loaded.counts(everything).n_groups)
        enumeration = Enumeration(Criterion(loaded, criterion))
        search = enumeration.reducts if limit is None else enumeration.with_random_restarts
        return collected(search(max_length), len(table.attributes), TOO_MANY, limit)

    room = memory_bounds.copy(table.encoded, table.n_rows / 2)
    sets, backend_used = dispatch.run(job, table.encoded, config, SEARCH._replace(room=room))
    listed = sets[:limit]
    about = decision, criterion, backend_used, max_length, len(listed) == len(sets)
    return Reducts(table.attributes, listed[bitsets.reading_order(listed)], *about)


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
        A table with a decision. To search among some attributes, pass ``table.select(names)``.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    time_limit : float, optional
        After this many seconds, return the best reduct so far. Even if that one is proven to be
        shortest, it may then not be the first in column order.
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
    decision, deadline = check_has_decision(table, "shortest_reduct"), math.inf
    if time_limit not in (None, math.inf):
        seconds = check_fraction("time_limit", time_limit, "a number of seconds from 0", 10**9)
        deadline = time.monotonic() + float(seconds)
    from roughgpu.reducts.enumeration.search import Enumeration
    from roughgpu.reducts.enumeration.shortest import first_guess, shortest

    def job(criterion: Criterion[Counts]) -> tuple[int, dict[int, Pair]]:
        search = Search(criterion)
        known = first_guess(search, deadline)
        enumeration = Enumeration(criterion, deadline)
        best, lower = shortest(enumeration, known, indispensable(criterion, known))
        needed = search.witnesses.needed(best)
        return lower, {a: criterion.with_unlike_classes(pair) for a, pair in needed.items()}

    (lower, pairs), backend_used = run_on_criterion(job, table, preserve, backend, SEARCH)
    proof = {table.attributes[a]: named_witness(table, a, pair) for a, pair in pairs.items()}
    is_proven = lower == len(proof)
    return ShortestReduct(tuple(proof), is_proven, lower, proof, decision, preserve, backend_used)
