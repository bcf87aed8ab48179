"""``reduce``: checks its arguments, runs a search on a backend, and puts the result in words."""

from collections.abc import Callable
from functools import partial

from roughgpu.backends.config import get_config
from roughgpu.columns.options import Names
from roughgpu.distributed.run import run_on_counts
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.reducts.criteria import Criterion, Pair
from roughgpu.reducts.greedy import MEASURES, by_clauses, by_measure, greedy_room
from roughgpu.reducts.notes import notes
from roughgpu.reducts.proof import cited, prove
from roughgpu.reducts.resemblance import resemblance
from roughgpu.reducts.results import Reduct, Step
from roughgpu.reducts.rrcb import rrcb, rrcb_room
from roughgpu.reducts.search import Search, SearchResult
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.tables.validation import check_fraction, check_has_decision, check_table
from roughgpu_kernels.interface import Counts

METHODS = ("resemblance", *MEASURES, "discernibility", "rrcb")
MAX_LAM = 10**300  # scores are reported as floats


def reduce(
    table: DecisionTable,
    method: str = "resemblance",
    *,
    tolerance: float = 0,
    keep: Names = None,
    lam: float | None = None,
    case: int | None = None,
    backend: str | None = None,
) -> Reduct:
    """Find a small set of attributes that tells the table's classes apart.

    Args:
        table: A table with a decision.
        method: ``"resemblance"`` deletes attributes, and ``"positive"``, ``"entropy"``,
            ``"granularity"`` and ``"discernibility"`` add them. Each gives a true reduct with its
            proof. ``"rrcb"`` trades resemblance within classes against that between them, and may
            add conflicts.
        tolerance: The further share of rows that may be misclassified. Not for ``rrcb``.
        keep: Attributes that are never deleted. Not for ``rrcb``.
        lam: For ``rrcb``, the weight λ of resemblance between classes. By default, the first of
            ¼, 1, 4, 16, … that misclassifies few more rows than all attributes do.
        case: For ``rrcb``, which of the paper's four scores the steps report; 1 by default.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    config, decision = (
        get_config(backend=backend),
        check_has_decision(table, "reduce", allow_shards=True),
    )
    kept = positions_of(table, keep)
    share = check_fraction(
        "tolerance", tolerance, "a share of the rows from 0 to 1, such as 0.01", 1
    )
    if method not in METHODS:
        raise unknown_name_error("method", method, METHODS)

    find: Callable[..., SearchResult]
    preserve = MEASURES[method].preserve if method in MEASURES else "discernibility"
    if method == "rrcb":
        _refuse(method, "resemblance", tolerance=bool(share), keep=bool(kept))
        case = check_integer("case", 1 if case is None else case, 1, 4)
        given = (
            None if lam is None else check_fraction("lam", lam, "a finite number from 0", MAX_LAM)
        )
        find, passes, room = partial(rrcb, lam=given, case=case), 30, rrcb_room(table.encoded)
    else:
        _refuse(method, "rrcb", lam=lam is not None, case=case is not None)
        find, passes, room = resemblance, 3 if share else 1, 0
        if method in MEASURES:
            find, passes = partial(by_measure, measure=MEASURES[method]), 100
            room = greedy_room(table.encoded)
        elif method == "discernibility":
            from roughgpu.reducts.discernibility import clauses_room  # which imports Numba

            check_table(table, "The discernibility method")
            find, passes, room = by_clauses, table.n_rows // 20, clauses_room(table.encoded)
        find = partial(find, tolerance=share, keep=kept)

    def job(backend: Counts) -> tuple[SearchResult, dict[int, Pair] | None, list[int], bool]:
        search = Search(Criterion(backend, preserve))
        outcome = find(search)
        return (
            outcome,
            prove(search, outcome, kept),
            search.class_sizes,
            bool(search.attribute_rates),
        )

    (outcome, proof, class_sizes, varies), backend = run_on_counts(
        job, table.encoded, config, passes, room=room
    )
    unneeded = [] if proof is None else [table.attributes[a] for a in sorted(kept - proof.keys())]
    before, after = outcome.before, outcome.after
    attributes = tuple(table.attributes[a] for a in outcome.attributes)
    return Reduct(
        attributes=attributes,
        attributes_before=len(table.attributes),
        cuts={name: cuts for name, cuts in table.cuts.items() if name in attributes},
        decision=decision,
        rows=table.n_rows,
        total_weight=table.total_weight,
        method=method,
        preserve=preserve,
        backend=backend,
        tolerance=float(share) if method != "rrcb" else None,
        lam=None if outcome.lam is None else float(outcome.lam),
        case=case,
        exact=proof is not None,
        positive=after.positive,
        positive_before=before.positive,
        conflicts=after.conflicts,
        conflicts_before=before.conflicts,
        errors=after.errors,
        errors_before=before.errors,
        alone=after.alone / table.total_weight,
        proof={table.attributes[a]: cited(table, a, rows) for a, rows in (proof or {}).items()},
        steps=tuple(
            Step(None if a is None else table.attributes[a], action, *map(float, rates))
            for a, action, *rates in outcome.moves
        ),
        notes=tuple(notes(table, outcome, class_sizes, unneeded, varies)),
    )


def _refuse(method: str, other_method: str, **given: bool) -> None:
    for option, is_given in given.items():
        if is_given:
            raise InputError(
                f"{option} is an option of method {other_method!r}, not of {method!r}."
            )
