"""``reduce``: checks its arguments, runs a search on a backend, and puts the result in words."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

from roughgpu import backends
from roughgpu.config import get_config
from roughgpu.errors import InputError, unknown, whole_number
from roughgpu.reading.options import Names, names
from roughgpu.reduction.notes import notes
from roughgpu.reduction.resemblance import resemblance
from roughgpu.reduction.result import Reduct, Step, Witness
from roughgpu.reduction.rrcb import rrcb
from roughgpu.reduction.search import Outcome, Search
from roughgpu.reduction.witnesses import Pair
from roughgpu.table import DecisionTable
from roughgpu_kernels.protocol import Backend

METHODS = ("resemblance", "rrcb")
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
        method: ``"resemblance"`` gives a true reduct with its proof. ``"rrcb"`` trades
            resemblance within classes against that between them, and may add conflicts.
        tolerance: For ``resemblance``, the further share of rows that may be misclassified.
        keep: For ``resemblance``, attributes that are never deleted.
        lam: For ``rrcb``, the weight λ of resemblance between classes. By default, the first of
            ¼, 1, 4, 16, … that misclassifies few more rows than all attributes do.
        case: For ``rrcb``, which of the paper's four scores the steps report; 1 by default.
        backend: ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``; by default, as configured.
    """
    config = get_config(backend=backend)
    if not isinstance(table, DecisionTable):
        raise InputError(
            f"reduce takes a DecisionTable, not a {type(table).__name__}. Make one with "
            "read_table, DecisionTable.from_frame or DecisionTable.from_arrays."
        )
    if table.decision is None:
        raise InputError("A reduct needs a decision. Name one with decision= (--decision).")
    kept = _positions(table, keep)
    share = _exact("tolerance", tolerance, 1, "a share of the rows from 0 to 1, such as 0.01")

    find: Callable[[Search], Outcome]
    if method == "resemblance":
        _refuse(method, "rrcb", lam=lam is not None, case=case is not None)
        find, passes = partial(resemblance, tolerance=share, keep=kept), 3 if share else 1
    elif method == "rrcb":
        _refuse(method, "resemblance", tolerance=bool(share), keep=bool(kept))
        case = whole_number("case", 1 if case is None else case, 1, 4)
        given = None if lam is None else _exact("lam", lam, MAX_LAM, "a finite number from 0")
        find, passes = partial(rrcb, lam=given, case=case), 30
    else:
        raise unknown("method", method, METHODS)

    def job(backend: Backend) -> tuple[Outcome, dict[int, Pair] | None, list[int]]:
        search = Search(backend)
        outcome = find(search)
        return outcome, _prove(search, outcome, kept), search.class_sizes

    (outcome, proof, class_sizes), backend = backends.run(job, table.encoded, config, passes)
    unneeded = [] if proof is None else [table.attributes[a] for a in sorted(kept - proof.keys())]
    before, after = outcome.before, outcome.after
    attributes = tuple(table.attributes[a] for a in outcome.attributes)
    return Reduct(
        attributes=attributes,
        attributes_before=len(table.attributes),
        cuts={name: cuts for name, cuts in table.cuts.items() if name in attributes},
        decision=table.decision,
        rows=table.n_rows,
        total_weight=table.total_weight,
        method=method,
        backend=backend,
        tolerance=float(share) if method == "resemblance" else None,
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
        proof={table.attributes[a]: _witness(table, a, rows) for a, rows in (proof or {}).items()},
        steps=tuple(
            Step(None if a is None else table.attributes[a], action, *map(float, rates))
            for a, action, *rates in outcome.moves
        ),
        notes=tuple(notes(table, outcome, class_sizes, unneeded, method)),
    )


def _prove(search: Search, outcome: Outcome, keep: set[int]) -> dict[int, Pair] | None:
    """Two rows for each attribute that is needed, or ``None`` if the outcome is no reduct."""
    if outcome.after.conflicts != outcome.before.conflicts:
        return None
    proof = {}
    for a in outcome.attributes:
        needed = outcome.needed
        if a not in needed:
            needed = search.witnesses.needed([a], fixed=set(outcome.attributes) - {a})
        if a in needed:
            proof[a] = needed[a]
        elif a not in keep:
            return None
    return proof


def _witness(table: DecisionTable, attribute: int, rows: Pair) -> Witness:
    first, second = rows
    values = table.domains[table.attributes[attribute]].values
    codes, classes = table.encoded.codes[attribute], table.encoded.classes
    return Witness(
        rows if table.input_rows is None else tuple(table.input_rows[list(rows)].tolist()),
        (values[codes[first].item()], values[codes[second].item()]),
        (table.classes[classes[first].item()], table.classes[classes[second].item()]),
    )


def _positions(table: DecisionTable, keep: Names) -> set[int]:
    positions = {name: a for a, name in enumerate(table.attributes)}
    wanted = names(keep)
    for name in wanted:
        if name == table.decision:
            raise InputError(f"{name!r} is the decision. Name only attributes in keep= (--keep).")
        if name not in positions:
            for column in table.columns:
                if column.name == name:
                    raise InputError(
                        f"{name!r} is no attribute ({column.why}). To make an identifier one, "
                        "name it in nominal= (--nominal)."
                    )
            raise unknown("attribute", name, positions)
    return {positions[name] for name in wanted}


def _exact(name: str, number: Any, most: int, meaning: str) -> Fraction:
    """A number as its decimal text says, so that 0.28 of 25 rows is 7 rows."""
    if isinstance(number, Real | Decimal) and not isinstance(number, bool):
        with suppress(ValueError):  # NaN and infinity
            if 0 <= (exact := Fraction(str(number))) <= most:
                return exact
    raise InputError(f"{name} must be {meaning}, not {number!r}.")


def _refuse(method: str, other_method: str, **given: bool) -> None:
    for option, is_given in given.items():
        if is_given:
            raise InputError(
                f"{option} is an option of method {other_method!r}, not of {method!r}."
            )
