"""What ``roughgpu info`` finds out, and how it prints it."""

import platform
from typing import Any

from roughgpu import __version__, backends
from roughgpu.config import BACKENDS, Config
from roughgpu.reading.domain import ColumnReading, condition
from roughgpu.table import DecisionTable
from roughgpu.wording import columns, counted, json_value, shown, size, wrapped

MAX_CLASSES_SHOWN = 10
MAX_BINS_SHOWN = 12


def machine_facts(config: Config) -> dict[str, Any]:
    problems = {name: backends.why_unavailable(name) for name in BACKENDS}
    devices = []
    if not problems["cuda"]:
        from roughgpu_kernels.cuda import device

        devices = [found._asdict() for found in device.devices()]
    return {
        "version": __version__,
        "python": platform.python_version(),
        "backend": config.backend,
        "backends": {
            name: {"available": problem is None, "reason": problem}
            for name, problem in problems.items()
        },
        "threads": None if problems["cpu"] else backends.cpu_threads(config),
        "devices": devices,
    }


def table_facts(table: DecisionTable) -> dict[str, Any]:
    lines = {name: line for line, name in enumerate(table.attributes)}
    return {
        "rows": table.n_rows,
        "total_weight": table.total_weight,
        "attributes": list(table.attributes),
        "decision": table.decision,
        "classes": list(map(json_value, table.classes)),
        "bytes": table.encoded.nbytes,
        "columns": [
            _column_facts(table, column, lines.get(column.name)) for column in table.columns
        ],
    }


def _column_facts(table: DecisionTable, column: ColumnReading, line: int | None) -> dict[str, Any]:
    facts: dict[str, Any] = column._asdict()
    if (domain := table.domains.get(column.name)) is None:
        return facts
    n_values = len(domain.values) - domain.has_missing
    n_missing = 0
    if domain.has_missing:
        n_missing = int((table.encoded.codes[line, : table.n_rows] == n_values).sum())
    if domain.fill is not None:
        facts["why"] += f"; missing cells filled as {condition(column.name, domain.fill)}"
    facts |= {"values": n_values, "missing": domain.has_missing, "missing_cells": n_missing}
    if domain.cuts is None:
        return facts | {"kind": "numeric" if domain.numeric else "nominal"}
    cuts, bins = list(map(json_value, domain.cuts)), table.conditions(column.name)[:n_values]
    return facts | {"kind": "binned", "cuts": cuts, "bins": list(bins)}


def printout(facts: dict[str, Any]) -> str:
    lines = _machine_lines(facts)
    if "table" in facts:
        lines += ["", *_table_lines(facts["table"])]
    return "\n".join(lines)


def _machine_lines(facts: dict[str, Any]) -> list[str]:
    rows = []
    for name, backend in facts["backends"].items():
        if not backend["available"]:
            cause, *cure = backend["reason"].splitlines()
            rows += [(name, f"unavailable: {cause}"), *(("", line) for line in cure)]
        elif name == "cpu":
            rows.append((name, f"available, with {counted(facts['threads'], 'thread')}"))
        else:
            rows.append((name, "available"))
    rows += [
        (
            "",
            f"{gpu['name']}, compute capability {gpu['capability']}, {size(gpu['memory'])}",
        )
        for gpu in facts["devices"]
    ]
    return [
        f"roughgpu {facts['version']} on Python {facts['python']}",
        f"Backends (set to {facts['backend']})",
        *columns(rows, "<<"),
    ]


def _table_lines(facts: dict[str, Any]) -> list[str]:
    rows = counted(facts["rows"], "row")
    if facts["total_weight"] != facts["rows"]:
        rows += f" that count as {facts['total_weight']:,}"
    lines = [f"{rows}, {counted(len(facts['attributes']), 'attribute')}, {size(facts['bytes'])}"]
    if facts["decision"] is None:
        lines.append("No decision")
    else:
        classes = facts["classes"]
        listed = ", ".join(map(shown, classes[:MAX_CLASSES_SHOWN]))
        more = ", ..." if len(classes) > MAX_CLASSES_SHOWN else ""
        lines.append(
            f"Decision {facts['decision']!r}, {counted(len(classes), 'class')}: {listed}{more}"
        )
    cells: list[tuple[str, ...]] = [("column", "role", "kind", "values", "missing", "why")]
    for column in facts["columns"]:
        counts = (
            f"{column[key]:,}" if column.get(key) else "" for key in ("values", "missing_cells")
        )
        cells.append(
            (shown(column["name"]), column["role"], column.get("kind", ""), *counts, column["why"])
        )
    lines += columns(cells, "<<<>><")
    for column in facts["columns"]:
        if bins := column.get("bins"):
            more = (
                f"; and {len(bins) - MAX_BINS_SHOWN:,} more" if len(bins) > MAX_BINS_SHOWN else ""
            )
            lines += ["", *wrapped("; ".join(bins[:MAX_BINS_SHOWN]) + more, "  ")]
    return lines
