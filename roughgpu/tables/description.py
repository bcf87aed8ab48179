"""How each column of a table was read, as plain data and as a section."""

from typing import Any

from roughgpu.columns.domain import ColumnReading, condition
from roughgpu.distributed.table import ShardedTable
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.formatting import escape, json_value, pluralize
from roughgpu.results.sections import Section

FILLED_BY = {
    None: "as",
    "class": "by class, and in new rows as",
    "closest": "from the closest rows, and in new rows as",
}


def table_facts(table: FittedTable) -> dict[str, Any]:
    encoder = table.encoder
    positions = {name: a for a, name in enumerate(encoder.attributes)}
    classes = () if encoder.decision is None else encoder.domains[encoder.decision].values
    return {
        "rows": table.encoded.n_rows,
        "total_weight": table.total_weight,
        "attributes": list(encoder.attributes),
        "decision": encoder.decision,
        "classes": list(map(json_value, classes)),
        "bytes": table.encoded.nbytes,
        "columns": [_column_facts(table, column, positions) for column in table.columns],
    }


def _column_facts(
    table: FittedTable, column: ColumnReading, positions: dict[str, int]
) -> dict[str, Any]:
    facts: dict[str, Any] = column._asdict()
    if (domain := table.encoder.domains.get(column.name)) is None:
        return facts
    n_values, n_missing = domain.n_known, None if domain.has_missing else 0
    if domain.has_missing and not isinstance(table.encoded, ShardedTable):
        n_missing = int((table.encoded.host_column(positions[column.name]) == n_values).sum())
    if domain.fill is not None:
        how = f"{FILLED_BY[domain.filled_by]} {condition(column.name, domain.fill)}"
        facts["why"] += f"; missing cells filled {how}"
    facts |= {"values": n_values, "missing": domain.has_missing, "missing_cells": n_missing}
    if domain.cuts is None:
        return facts | {"kind": "numeric" if domain.numeric else "nominal"}
    bins = [condition(column.name, interval) for interval in domain.values[:n_values]]
    return facts | {"kind": "binned", "cuts": list(map(json_value, domain.cuts)), "bins": bins}


def column_display_rows(facts: dict[str, Any]) -> list[tuple[str, ...]]:
    """The rows to display: a header, and one for each column."""
    display_rows: list[tuple[str, ...]] = [("column", "role", "kind", "values", "missing", "why")]
    for column in facts["columns"]:
        n_values = f"{column['values']:,}" if column.get("values") else ""
        n_missing = column.get("missing_cells", 0)
        missing = "some" if n_missing is None else f"{n_missing:,}" if n_missing else ""
        name, kind = escape(column["name"]), column.get("kind", "")
        display_rows.append((name, column["role"], kind, n_values, missing, column["why"]))
    return display_rows


def columns_section(facts: dict[str, Any], max_rows: int) -> Section:
    cuts = ["cut at", *(", ".join(map(str, column.get("cuts", ()))) for column in facts["columns"])]
    rows = [(*row, text) for row, text in zip(column_display_rows(facts), cuts, strict=True)]
    n_rows, n_attributes = facts["rows"], len(facts["attributes"])
    size = f"{pluralize(n_rows, 'row')} and {pluralize(n_attributes, 'attribute')}."
    title = "How the columns were read"
    return Section(title, rows[: max_rows + 1], "<<<>><<", len(rows) - 1, paragraphs=[size])
