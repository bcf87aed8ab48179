"""What lies behind the answer: its measures, settings, proof and steps."""

from collections.abc import Callable
from typing import Any

from roughgpu.formatting import (
    escape,
    format_fraction,
    pluralize,
)
from roughgpu.reducts.printout.layout import (
    Facts,
    is_key,
    is_significant,
)
from roughgpu.results.sections import Section


def measures_table(facts: Facts) -> Section:
    def pair(name: str, form: Callable[[Any], str] = _count) -> tuple[str, str]:
        return form(facts[f"{name}_before"]), form(facts[name])

    if is_key(facts):
        return Section(
            "",
            [
                ("on these rows", "all attributes", "kept"),
                ("rows to remove for an exact key", *pair("errors")),
                ("pairs of different rows that agree", *pair("conflicts")),
                ("fraction unlike any other row", "", format_fraction(facts["alone"])),
            ],
            "<>>",
        )
    rows = [
        ("on the training rows", "all attributes", "kept"),
        ("fraction decided (dependency)", *pair("dependency", format_fraction)),
        ("misclassified rows", *pair("errors")),
        ("conflicting pairs of rows", *pair("conflicts")),
        ("fraction unlike any other row", "", format_fraction(facts["alone"])),
    ]
    return Section("", rows, "<>>")


def settings_line(facts: Facts) -> str:
    rows, method = pluralize(facts["rows"], "row"), facts["method"]
    if facts["total_weight"] != facts["rows"]:
        rows += f" that count as {facts['total_weight']:,}"
    if facts["level"] is not None:
        method += f", level {facts['level']:g}"
    if facts["tolerance"]:
        method += f", tolerance {facts['tolerance']:g}"
    if facts["lam"] is not None:
        method += f", case {facts['case']}, lambda {facts['lam']:g}"
    return f"{rows}; method {method}; backend {facts['backend']}"


def proof_table(facts: Facts, max_rows: int) -> Section:
    columns = {"rows": "rows (from 0)", "values": "values", "classes": "classes"}
    if is_key(facts):
        del columns["classes"]
    rows = [
        (escape(name), *(" / ".join(map(escape, witness[key])) for key in columns))
        for name, witness in facts["proof"].items()
    ]
    title = "Proof: for each attribute, two rows that no other kept attribute tells apart"
    header = "attribute", *columns.values()
    return Section(title, [header, *rows[:max_rows]], "<<<<", len(rows))


def steps_table(facts: Facts, max_rows: int) -> Section:
    steps, title = facts["steps"], "Steps of the search"
    if start := max(len(steps) - max_rows, 0):
        title += f": the last {max_rows:,} of {len(steps):,} (.steps and --json have all)"
    columns, form = {name: name for name in ("intra", "inter", "score")}, "{:.4f}"
    if is_significant(facts):
        columns, form = {"score": "evidence"}, "{:,.1f}"
    elif is_key(facts):
        columns = {"inter": "pairs that agree", "score": "score"}
    rows = [("step", "attribute", "action", *columns.values())]
    for n, step in enumerate(steps[start:], start + 1):
        name = "" if step["attribute"] is None else escape(step["attribute"])
        rows.append((str(n), name, step["action"], *(form.format(step[key]) for key in columns)))
    return Section(title, rows, "><<>>>")


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{count:.6e}"
