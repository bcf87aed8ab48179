"""One reduct, the core, and the test of a set of attributes.

Each function checks its arguments, runs on a backend, and names what it found. All reducts, the
shortest and the discernibility function are in ``enumeration``, and reducts of samples in
``dynamic``.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.columns.options import Names
from roughgpu.distributed.run import run_on_counts
from roughgpu.errors import InputError
from roughgpu.reducts.core import CoreResult, core_of
from roughgpu.reducts.criteria import Preserve, check_preserve
from roughgpu.reducts.fair_tests import fair_method
from roughgpu.reducts.incremental.earlier import Earlier
from roughgpu.reducts.keys.criterion import criterion_of
from roughgpu.reducts.keys.notes import key_notes
from roughgpu.reducts.keys.validation import check_searchable
from roughgpu.reducts.methods import (
    DEFAULT_METHOD,
    METHODS,
    MethodName,
    checked_options,
    method_for_keys,
)
from roughgpu.reducts.records import named_witness
from roughgpu.reducts.reduction import Reduction
from roughgpu.reducts.results import Reduct
from roughgpu.reducts.sparse_tables import warn_if_slow
from roughgpu.reducts.verdict import Verdict
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_table, chosen_attributes, names_at
from roughgpu_kernels.interface import Counts


def reduce(
    table: DecisionTable,
    method: MethodName = DEFAULT_METHOD,
    *,
    level: float | None = None,
    max_attributes: int | None = None,
    tolerance: float = 0,
    keep: Names = None,
    preserve: Preserve | None = None,
    start: Reduct | Mapping[str, Any] | None = None,
    backend: BackendName | None = None,
    **options: Any,
) -> Reduct:
    """Find the few attributes that decide the table's class.

    Without a decision, it finds a *minimal key*: attributes that tell apart all rows that differ,
    with none to spare. Each distinct row is then a class. ``"auto"`` takes ``"resemblance"``, and
    ``"significant"`` and ``"rrcb"`` do not apply. For the keys of the data as it is written, read
    it with ``identifiers="keep"`` and ``discretize="none"``.

    Parameters
    ----------
    table : DecisionTable
        To search among some attributes, pass ``table.select(names)``.
    method : str, default "auto"
        How to search. The result's ``method`` names the one that was taken.

        - ``"auto"`` takes ``"resemblance"`` if its reduct holds for new rows, if the table has
          under 50 rows, or if ``tolerance`` or ``preserve`` is given. Otherwise, and always with
          ``max_attributes``, it takes ``"significant"``.
        - ``"significant"`` keeps an attribute only if the rows show that it says something about
          the class which the other kept ones do not. It gives them in the order of their worth,
          and none if nothing is significant. They need not tell all classes apart.
        - ``"resemblance"`` deletes attributes, the least telling first. It is the quickest. Like
          the next four, it gives an exact reduct with its proof, and so keeps noise if that is
          what tells two rows apart.
        - ``"positive"``, ``"entropy"`` and ``"granularity"`` start from the core, and add the
          attribute that most improves the positive region, the conditional entropy of the
          decision, or the number of conflicting pairs of rows.
        - ``"discernibility"`` adds the attribute that is in the most unmet clauses of the
          discernibility function. It compares every pair of rows, and does not run on shards.
        - ``"rrcb"`` trades resemblance within classes against that between them [1]_, and may
          add conflicts. It takes neither ``tolerance`` nor ``keep``.
    level : float, optional
        For ``"auto"`` and ``"significant"``, the most that the chance may be of keeping anything
        when the class is independent of all attributes; 0.05 by default. A lower level asks for
        more evidence.
    max_attributes : int, optional
        For ``"auto"`` and ``"significant"``, the most attributes to keep, counting those in
        ``keep``. The result is the start of the full list.
    tolerance : float, default 0
        For the exact methods, the further fraction of the rows that may be misclassified, for a
        shorter result.
    keep : str, list of str or Reduct, optional
        The names of attributes that are never deleted.
    preserve : {"discernibility", "entropy", "decision", "positive"}, optional
        What the reduct preserves, as in :func:`core`. ``"resemblance"`` and ``"discernibility"``
        take any criterion. The methods ``"positive"`` and ``"entropy"`` preserve the criterion of
        their name, and otherwise the default is ``"discernibility"``.
    start : Reduct or dict, optional
        The result for this table before rows were appended to it, or its ``to_dict``. A long table
        is then reduced sooner. The result is that of a fresh search with the present options,
        whatever ``start`` is, except that its proof may name other rows.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.
    **options
        The options that only one method takes. For ``"rrcb"``:

        - ``lam`` (float) is the weight λ of resemblance between classes. By default, it is the
          first of ¼, 1, 4, 16, … that misclassifies few more rows than all attributes do.
        - ``case`` (1 to 4, default 1) is which of its paper's four scores the steps report.

    Returns
    -------
    Reduct
        The attributes and their measures. Under ``"significant"`` each has its evidence, and in
        an exact reduct each has two rows that show why it is needed.

    See Also
    --------
    shortest_reduct, all_reducts, core, is_reduct

    References
    ----------
    .. [1] "Attribute reduction algorithm based on combined distance in clustering".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> reduct = rg.reduce(table)
    >>> reduct.attributes, reduct.dependency
    (('x0', 'x1'), 1.0)
    >>> rg.reduce(table, "entropy", keep="x2").attributes
    ('x0', 'x2')

    Where the class follows two of ten columns, but a tenth of the labels are wrong, an exact
    reduct needs the other columns too. The default leaves them out.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.integers(0, 3, (2000, 10))
    >>> y = (X[:, 2] + 2 * X[:, 7] > 2) ^ (rng.random(2000) < 0.1)
    >>> table = rg.DecisionTable.from_arrays(X, y)
    >>> reduct = rg.reduce(table)
    >>> reduct.method, reduct.attributes
    ('significant', ('x7', 'x2'))
    >>> len(rg.reduce(table, "resemblance")), rg.reduce(table, max_attributes=1).attributes
    (10, ('x7',))
    """
    config = get_config(backend=backend)
    decision = check_searchable(table, "reduce", allow_shards=True)
    named = {"level": level, "max_attributes": max_attributes, "tolerance": tolerance, "keep": keep}
    values = checked_options(table, method, named | options)
    first = method_for_keys(method, named) if decision is None else method
    first = fair_method(table, first, named)
    entry, criterion = METHODS[first], _criterion(method, preserve)
    check_table(table, f"The {method} method", allow_shards=entry.interface is Counts)
    warn_if_slow(table, first, values)
    earlier = None if start is None else Earlier.of(start)
    return Reduction(table, values, criterion, preserve is not None, earlier, config).run(first)


def _criterion(method: str, preserve: str | None) -> str:
    criteria = METHODS[method].criteria
    if preserve is not None and check_preserve(preserve) not in criteria:
        raise InputError(
            f"Method {method!r} preserves {criteria[0]!r}, not {preserve!r}. Leave out preserve= "
            "(--preserve), or use method 'resemblance', which takes any criterion."
        )
    return preserve or criteria[0]


def core(
    table: DecisionTable,
    *,
    preserve: Preserve = "discernibility",
    backend: BackendName | None = None,
) -> tuple[str, ...]:
    """Find the core: the attributes that are in every reduct.

    Parameters
    ----------
    table : DecisionTable
        To search among some attributes, pass ``table.select(names)``. Without a decision, the
        reducts are the minimal keys.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves: every pair of rows of different classes that all attributes tell
        apart; the distribution of classes in each row's block; the set of those classes, which is
        the generalized decision; or the positive region. The criteria differ only where equal
        rows have different classes.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    tuple of str
        The names, in column order.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> rg.core(table)
    ('x0',)
    """
    check_searchable(table, "core", allow_shards=True)
    return find_core(table, preserve, backend).core


def find_core(table: DecisionTable, preserve: str, backend: str | None = None) -> CoreResult:
    """The core of a table that has passed ``check_searchable``, with its notes."""
    check_preserve(preserve)

    def job(loaded: Counts) -> tuple[tuple[str, ...], tuple[str, ...]]:
        criterion = criterion_of(table, loaded, preserve)
        names = names_at(table, core_of(criterion, WitnessSearch(criterion)))
        return names, key_notes(table, criterion)

    config = get_config(backend=backend)
    (names, remarks), used = run_on_counts(job, table.encoded, config, Work(passes=3))
    return CoreResult(names, used, table.decision, preserve, remarks)


def is_reduct(
    table: DecisionTable,
    attributes: Names,
    *,
    preserve: Preserve = "discernibility",
    backend: BackendName | None = None,
) -> Verdict:
    """Test whether a set of attributes is a reduct.

    Parameters
    ----------
    table : DecisionTable
        Without a decision, the reducts are the minimal keys.
    attributes : str, list of str, Reduct or None
        The names to test. ``None`` means all attributes, and ``[]`` the empty set.
    preserve : {"discernibility", "entropy", "decision", "positive"}, default "discernibility"
        What a reduct preserves, as in :func:`core`.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    Verdict
        It is true for a reduct. Otherwise it has two rows that the set fails to tell apart, or an
        attribute that the set can do without.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> bool(rg.is_reduct(table, ["x0", "x2"]))
    True
    >>> rg.is_reduct(table, None).redundant
    'x2'
    """
    decision = check_searchable(table, "is_reduct")
    chosen = chosen_attributes(table, attributes)
    names = names_at(table, chosen)

    def job(loaded: Counts) -> Verdict:
        criterion = criterion_of(table, loaded, check_preserve(preserve))
        verdict = partial(
            Verdict, names, of_key=decision is None, notes=key_notes(table, criterion, names)
        )
        rows, differences = criterion.witnesses(chosen, table.n_rows, 1)
        if len(rows):
            pair = criterion.with_unlike_classes(tuple(rows[0].tolist()))
            differing = np.flatnonzero(differences[:, 0]).tolist()
            witness = named_witness(table, differing[0], pair)
            classes = None if decision is None else witness.classes
            return verdict(witness.rows, classes, names_at(table, differing))
        needed = WitnessSearch(criterion).needed(chosen[::-1])
        spare = [a for a in chosen if a not in needed]
        return verdict(redundant=table.attributes[spare[-1]] if spare else None)

    return run_on_counts(job, table.encoded, get_config(backend=backend), Work(passes=2))[0]
