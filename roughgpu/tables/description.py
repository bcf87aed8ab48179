"""How each column of a table was read, as plain data."""

from typing import Any

from roughgpu.columns.domain import ColumnReading, condition
from roughgpu.formatting import escape, json_value
from roughgpu.tables.decision_table import DecisionTable


def table_facts(table: DecisionTable) -> dict[str, Any]:
    positions = {name: a for a, name in enumerate(table.attributes)}
    return {
        "rows": table.n_rows,
        "total_weight": table.total_weight,
        "attributes": list(table.attributes),
        "decision": table.decision,
        "classes": list(map(json_value, table.classes)),
        "bytes": table.encoded.nbytes,
        "columns": [_column_facts(table, column, positions) for column in table.columns],
    }


def _column_facts(
    table: DecisionTable, column: ColumnReading, positions: dict[str, int]
) -> dict[str, Any]:
    facts: dict[str, Any] = column._asdict()
    if (domain := table.domains.get(column.name)) is None:
        return facts
    n_values = len(domain.values) - domain.has_missing
    n_missing = 0
    if domain.has_missing:
        n_missing = int((table.encoded.host_column(positions[column.name]) == n_values).sum())
    if domain.fill is not None:
        facts["why"] += f"; missing cells filled as {condition(column.name, domain.fill)}"
    facts |= {"values": n_values, "missing": domain.has_missing, "missing_cells": n_missing}
    if domain.cuts is None:
        return facts | {"kind": "numeric" if domain.numeric else "nominal"}
    cuts, bins = list(map(json_value, domain.cuts)), table.conditions(column.name)[:n_values]
    return facts | {"kind": "binned", "cuts": cuts, "bins": list(bins)}


def column_cells(facts: dict[str, Any]) -> list[tuple[str, ...]]:
    """A header, and a row for each column."""
    display_rows: list[tuple[str, ...]] = [("column", "role", "kind", "values", "missing", "why")]
    for column in facts["columns"]:
        counts = (
            f"{column[key]:,}" if column.get(key) else "" for key in ("values", "missing_cells")
        )
        display_rows.append(
            (escape(column["name"]), column["role"], column.get("kind", ""), *counts, column["why"])
        )
    return display_rows
