"""``local_reducts``: checks its arguments, and names what it found."""

from collections.abc import Iterator

import numpy as np

from roughgpu.backends import choice, dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import InputError, check_integer
from roughgpu.formatting import pluralize
from roughgpu.reducts.enumeration.api import ADVICE
from roughgpu.reducts.enumeration.collector import Collector
from roughgpu.reducts.local.results import LocalReducts
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import chosen_rows
from roughgpu.tables.validation import check_has_decision, check_max_length
from roughgpu.utils import limits
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import HostArray, to_host

TOO_MANY = (
    "The row has more than {} local reducts. Narrow the search with max_length= (--max-length) or "
    "by ignoring columns,\nor ask for some with limit= (--limit)."
)


def local_reducts(
    table: DecisionTable,
    row: int,
    *,
    max_length: int | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    backend: BackendName | None = None,
) -> LocalReducts:
    """List the minimal sets of attributes that tell one row from the rows of other classes.

    With the row's values, each is a minimal reason for its class, and so a minimal rule [1]_. A
    row of another class that equals it on all attributes cannot be told apart, and is passed over.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision. To search among some attributes, pass ``table.select(names)``.
    row : int
        The position of the row in the input, from 0.
    max_length : int, optional
        Search only for reducts of at most this many attributes.
    limit : int, optional
        Stop after this many reducts, which need not be the shortest. The result's ``complete``
        says whether they are all. Without a limit, more than a million reducts are an error.
    time_limit : float, optional
        After this many seconds, or on Ctrl-C, return the reducts found so far, with ``complete``
        false and an :class:`IncompleteWarning`.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured. The listing itself runs on the CPU.

    Returns
    -------
    LocalReducts
        A sequence of tuples of names, the shortest first.

    See Also
    --------
    induce_rules, all_reducts

    References
    ----------
    .. [1] Jan Bazan, Hung Son Nguyen, Sinh Hoa Nguyen, Piotr Synak and Jakub Wróblewski, "Rough
       set algorithms in classification problem".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> list(rg.local_reducts(table, 3))
    [('x0',), ('x1',), ('x2',)]
    """
    decision, config = check_has_decision(table, "local_reducts"), get_config(backend=backend)
    row = check_integer("row", row, 0, table.n_input_rows - 1)
    position, names = _position(table, row), table.attributes
    max_length = check_max_length(max_length)
    limit = None if limit is None else check_integer("limit", limit, 1, limits.MAX_ROWS)
    deadline, threads = Deadline(time_limit, ADVICE), choice.cpu_threads(config)
    from roughgpu.reducts.local import search  # which imports Numba

    def job(loaded: Backend) -> tuple[HostArray, HostArray, HostArray]:
        codes = to_host(loaded.table.codes)[:, : loaded.n_rows]
        classes, weights = loaded.host_classes(), loaded.host_weights()
        is_other = (classes != classes[position]) & (weights > 0)
        values = np.append(codes[:, position], classes[position])
        return search.differences(codes, codes[:, position])[is_other], weights[is_other], values

    (entries, weights, codes), backend_used = dispatch.run(job, table.encoded, config, Work())
    collector = Collector(len(names), TOO_MANY, deadline)
    with deadline.stopping():
        clauses = search.minimal_clauses(entries, len(names), threads, deadline.check)
        batches = search.hitting_sets(clauses, max_length, 1 if limit else threads)
        collector.gather(_in_time(batches, deadline), limit)
    sets = collector.take()
    listed = sets[:limit]
    deadline.warn_if_stopped("There may be more local reducts than those that it found.")
    return LocalReducts(
        *(names, listed[bitsets.reading_order(listed)]),
        decision=decision,
        preserve="discernibility",
        backend=backend_used,
        notes=_notes(int(weights[~entries.any(axis=1)].sum())),
        max_length=max_length,
        complete=deadline.is_complete and len(listed) == len(sets),
        stopped_early=not deadline.is_complete,
        row=row,
        label=table.classes[codes[-1]],
        values={name: table.domains[name].values[c] for name, c in zip(names, codes, strict=False)},
    )


def _position(table: DecisionTable, row: int) -> int:
    """Where a row of the input is in the table."""
    positions = np.flatnonzero(chosen_rows(table, [row], "row"))
    if not (len(positions) and table.encoded.host_weights()[positions[0]]):
        raise InputError(f"Row {row} was dropped in reading, or has weight 0. Choose another.")
    return int(positions[0])


def _in_time(batches: Iterator[HostArray], deadline: Deadline) -> Iterator[HostArray]:
    for sets in batches:
        deadline.check()
        yield sets


def _notes(n_equal: int) -> tuple[str, ...]:
    if not n_equal:
        return ()
    return (
        f"No attribute tells this row from {pluralize(n_equal, 'row')} of another class, so its "
        "class is not certain. The local reducts tell it from the other rows.",
    )
