"""A reduct as text."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from roughgpu.formatting import escape, format_fraction, format_table, pluralize, wrap

if TYPE_CHECKING:
    from roughgpu.reducts.results import Reduct, Step

MAX_STEPS = 30


def printout(reduct: "Reduct") -> str:
    sections = [headline(reduct), format_table(measures(reduct), "<>>")]
    if reduct.proof:
        title = "Proof: for each attribute, two rows that no other kept attribute tells apart"
        sections.append([title, *format_table(proof(reduct), "<<<<")])
    if reduct.steps:
        title = "Steps"
        if len(reduct.steps) > MAX_STEPS:
            title += f": the last {MAX_STEPS} of {len(reduct.steps):,} (.steps and --json have all)"
        sections.append([title, *format_table(steps(reduct.steps[-MAX_STEPS:]), "<<>>>")])
    sections += [wrap(f"Note: {note}") for note in reduct.notes]
    return "\n\n".join(map("\n".join, sections))


def headline(reduct: "Reduct") -> list[str]:
    rows = pluralize(reduct.rows, "row")
    if reduct.total_weight != reduct.rows:
        rows += f" that count as {reduct.total_weight:,}"
    method = reduct.method
    if reduct.tolerance:
        method += f", tolerance {reduct.tolerance:g}"
    if reduct.lam is not None:
        method += f", case {reduct.case}, lambda {reduct.lam:g}"
    return [
        f"{'Exact' if reduct.exact else 'Approximate'} reduct for {reduct.decision!r}: "
        f"{len(reduct.attributes):,} of {pluralize(reduct.attributes_before, 'attribute')}",
        *(f"  {escape(name)}" for name in reduct.attributes),
        "",
        f"{rows}; method {method}; backend {reduct.backend}",
    ]


def measures(reduct: "Reduct") -> list[tuple[str, ...]]:
    return [
        ("", "before", "after"),
        (
            "dependency",
            format_fraction(reduct.dependency_before),
            format_fraction(reduct.dependency),
        ),
        ("conflicting pairs of rows", f"{reduct.conflicts_before:,}", f"{reduct.conflicts:,}"),
        ("misclassified rows", f"{reduct.errors_before:,}", f"{reduct.errors:,}"),
        ("share of rows alone in their block", "", format_fraction(reduct.alone)),
    ]


def proof(reduct: "Reduct") -> list[tuple[str, ...]]:
    rows = [
        (escape(name), *(" / ".join(map(escape, pair)) for pair in witness))
        for name, witness in reduct.proof.items()
    ]
    return [("attribute", "rows (from 0)", "values", "classes"), *rows]


def steps(some: "Iterable[Step]") -> list[tuple[str, ...]]:
    rows = [
        ("" if name is None else escape(name), action, *(f"{rate:.4f}" for rate in rates))
        for name, action, *rates in some
    ]
    return [("attribute", "action", "intra", "inter", "score"), *rows]
