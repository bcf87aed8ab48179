"""Makes a decision table of a saved one, under the options that can still apply."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from roughgpu.columns.domain import ColumnReading
from roughgpu.columns.inference import Reading
from roughgpu.columns.options import Options, names
from roughgpu.columns.source import Source
from roughgpu.encoding import roles
from roughgpu.encoding.table_encoder import FittedTable, TableEncoder
from roughgpu.errors import InputError
from roughgpu.readers.saved.source import SavedSource
from roughgpu.tables.conventions import Conventions
from roughgpu.tables.decision_table import DecisionTable, table_from, table_of
from roughgpu.tables.origin import Origin
from roughgpu_kernels.table import COUNT, Array

IGNORED = "ignored on request"
WRITING = "spellings", "style", "unit"
"""The fields of a domain that say how its cells were written, which raw cells no longer show."""


def opened_table(
    source: SavedSource, decision: str | int | None, options: Mapping[str, Any]
) -> DecisionTable:
    """The saved table itself, unless columns are ignored or the decision is another."""
    if refused := [n for n, value in options.items() if value is not None and n != "ignore"]:
        raise InputError(
            f"{refused[0]}= (--{refused[0].replace('_', '-')}) cannot apply to a saved table, "
            "which is encoded already and takes only decision= and ignore=. Give it when the "
            "table is encoded."
        )
    table = _as_saved(source)
    input_columns = replace(source, names=table.encoder.columns)
    ignored = {*roles.resolved(input_columns, Options(ignore=names(options.get("ignore")))).ignore}
    chosen = table.decision if decision == "auto" else _named(table, decision, ignored)
    for name, role, _ in table.columns:
        if name in ignored and (name == chosen or role == "weights"):
            raise InputError(
                f"Column {name!r} is the saved table's {'decision' if name == chosen else role}, "
                "so it cannot be ignored."
            )
    if chosen != table.decision:
        return _with_decision(table, source, chosen, ignored)
    return _without(table, ignored) if ignored & {*table.attributes} else table


def _as_saved(source: SavedSource) -> DecisionTable:
    saved, encoded, input_rows, cells = source.table
    attributes = tuple(name for name in saved.domains if name != saved.decision)
    columns = tuple(column.name for column in saved.columns)
    encoder = TableEncoder(attributes, saved.domains, columns, saved.parse_settings, saved.decision)
    total = encoded.n_rows if encoded.weights is None else int(encoded.weights.sum(dtype=COUNT))
    fitted = FittedTable(
        encoder, encoded, total, saved.columns, saved.notes, saved.n_input_rows, input_rows
    )

    def read(wanted: Sequence[str], _: Array) -> list[Reading]:
        if not cells.keys() >= {*wanted}:
            raise InputError("The raw cells were not saved.")
        return [cells[name]() for name in wanted]

    origin = Origin(read if cells else None, saved.binning, saved.binned_or_filled)
    conventions = Conventions.from_options(saved.conventions)
    return table_of(fitted, origin if origin.attributes else None, conventions)


def _named(table: DecisionTable, decision: str | int | None, ignored: set[str]) -> str | None:
    """The column that a user means by a name, a position or an end of the input."""
    if decision is None:
        return None
    unused = {name for name in table.encoder.columns if name not in table.domains}
    skipped = ignored | unused if decision in roles.ENDS else set()
    columns = Source(table.encoder.columns, table.n_rows, [].__getitem__)
    position = roles.assign(columns, decision, Options(ignore=(*skipped,))).decision
    name, _, why = table.columns[position or 0]
    if name in unused:
        raise InputError(f"The saved table lacks {name!r} ({why}). Choose another decision.")
    return name


def _without(table: DecisionTable, ignored: set[str]) -> DecisionTable:
    """The table without some attributes. The codes of the others are copied."""
    kept = [a for a, name in enumerate(table.attributes) if name not in ignored]
    sizes = tuple(table.encoded.sizes[a] for a in kept)
    domains = {name: domain for name, domain in table.domains.items() if name not in ignored}
    attributes = tuple(table.attributes[a] for a in kept)
    fitted = FittedTable(
        replace(table.encoder, attributes=attributes, domains=domains),
        replace(table.encoded, codes=table.encoded.codes[kept], sizes=sizes),
        table.total_weight,
        tuple(_unless_ignored(column, ignored) for column in table.columns),
        (*table.notes, *_dropping_notes(table)),
        table.n_input_rows,
        table.input_rows,
    )
    origin = table.full_origin and table.full_origin.select(domains)
    return table_of(fitted, origin, table.conventions)


def _with_decision(
    table: DecisionTable, source: SavedSource, decision: str | None, ignored: set[str]
) -> DecisionTable:
    """The table's cells encoded anew, since bins and fills depend on the decision."""
    weights = None if table.encoded.weights is None else table.encoded.host_weights()
    binning = source.table.description.binning
    options = replace(
        binning,
        ignore=tuple(name for name in source.names if name in ignored or name not in table.domains),
        weights=weights,
        nominal=tuple(n for n, d in table.domains.items() if not d.numeric and d.cuts is None),
        identifiers="keep",
        on_missing="keep" if binning.on_missing == "drop" else binning.on_missing,
    )
    new = table_from(source, decision, options, lambda: nullcontext(source))
    domains = {
        name: replace(domain, **{key: getattr(table.domains[name], key) for key in WRITING})
        for name, domain in new.domains.items()
    }
    role_of = {name: "decision" if name == decision else "attribute" for name in domains}
    columns = (
        column._replace(role=role_of.get(column.name, column.role)) for column in table.columns
    )
    return replace(
        new,
        encoder=replace(
            table.encoder, attributes=new.attributes, domains=domains, decision=decision
        ),
        columns=tuple(_unless_ignored(column, ignored) for column in columns),
        notes=(*new.notes, *_dropping_notes(table)),
        n_input_rows=table.n_input_rows,
        input_rows=table.input_rows,
        conventions=table.conventions,
    )


def _unless_ignored(column: ColumnReading, ignored: set[str]) -> ColumnReading:
    return ColumnReading(column.name, "unused", IGNORED) if column.name in ignored else column


def _dropping_notes(table: DecisionTable) -> list[str]:
    note = "The rows that were dropped when the table was encoded stay dropped."
    return [] if table.input_rows is None else [note]
