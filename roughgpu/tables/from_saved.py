"""Makes a decision table of a saved one, under the options that can still apply."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.columns.domain import ColumnReading
from roughgpu.columns.inference import Reading
from roughgpu.columns.options import CUT_BY_CLASSES, Options, names
from roughgpu.columns.source import Source
from roughgpu.encoding import roles
from roughgpu.encoding.notes import identifier_notes
from roughgpu.encoding.subsets import assemble, split_columns
from roughgpu.encoding.table_encoder import FittedTable, TableEncoder
from roughgpu.errors import InputError
from roughgpu.formatting import format_names
from roughgpu.readers.saved.source import SavedSource
from roughgpu.tables.conventions import Conventions
from roughgpu.tables.decision_table import DecisionTable, table_from, table_of
from roughgpu.tables.growth.merged_domains import in_coarser_bins
from roughgpu.tables.origin import Origin
from roughgpu_kernels.table import CLASS, COUNT, Array, code_type, padded

WRITING = "spellings", "style", "unit"
"""The fields of a domain that say how its cells were written, which raw cells no longer show."""
AS_WRITTEN = {"identifiers": "keep", "letter_case": "keep", "discretize": "none"}
"""The options with which keys are sought. Without a decision, they are obeyed as far as can be."""


def opened_table(
    source: SavedSource, decision: str | int | None, options: Mapping[str, Any], takes_last: bool
) -> DecisionTable:
    """The saved table itself, unless columns are ignored or the decision is another.

    Without ``takes_last``, a decision that was only guessed is an attribute, as in the source.
    """
    _check_options(options, AS_WRITTEN if decision is None else {})
    table, binning = _as_saved(source), source.table.description.binning
    if decision == "auto" and table.conventions.guessed_decision and not takes_last:
        decision = None
    input_columns = replace(source, names=table.encoder.columns)
    ignored = {*roles.resolved(input_columns, Options(ignore=names(options.get("ignore")))).ignore}
    chosen = table.decision if decision == "auto" else _named(table, decision, ignored)
    for name, role, _ in table.columns:
        if name in ignored and (name == chosen or role == "weights"):
            raise InputError(
                f"Column {name!r} is the saved table's {'decision' if name == chosen else role}, "
                "so it cannot be ignored."
            )
    unbins = bool(options.get("discretize") and table.cuts.keys() - binning.cuts.keys())
    binning = replace(binning, discretize="none") if options.get("discretize") else binning
    is_changed = unbins or chosen != table.decision
    if is_changed and (chosen is not None or _can_be_cut_without_classes(source, binning)):
        table = _encoded_anew(table, source, chosen, ignored, binning)
    elif chosen != table.decision or ignored & {*table.attributes}:
        table = _in_same_bins(table, chosen, ignored)
    return replace(table, notes=(*table.notes, *_unmet_notes(table, options, binning)))


def _check_options(options: Mapping[str, Any], allowed: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if not (value is None or name == "ignore" or (name in allowed and value == allowed[name])):
            raise InputError(
                f"{name}= (--{name.replace('_', '-')}) cannot apply to a saved table, which is "
                "encoded already and takes only decision= and ignore=. Give it when the table is "
                "encoded."
            )


def _unmet_notes(table: DecisionTable, options: Mapping[str, Any], binning: Options) -> list[str]:
    """A note on the columns that were asked for as written, and were not saved so."""
    changed = {
        "identifiers": [column.name for column in table.columns if column.role == "identifier"],
        "letter_case": [name for name, domain in table.domains.items() if domain.spellings],
        "discretize": [name for name in table.cuts if name not in binning.cuts],
    }
    if unmet := [name for option in AS_WRITTEN if options.get(option) for name in changed[option]]:
        return [
            f"The saved table does not have {format_names(unmet)} as written. For that, encode the "
            "rows with --identifiers keep --letter-case keep --discretize none."
        ]
    return []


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
    conventions = conventions._replace(guessed_decision=saved.guessed_decision)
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
    if table.domains[name].has_missing or table.domains[name].fill is not None:
        raise InputError(
            f"{name!r} has missing cells, so it cannot become the saved table's decision. Encode "
            "the rows again with that decision, and missing_class='drop' (--missing-class drop)."
        )
    return name


def _can_be_cut_without_classes(source: SavedSource, binning: Options) -> bool:
    saved, _, _, cells = source.table
    needs_classes = binning.discretize in CUT_BY_CLASSES or binning.on_missing == "fill_by_class"
    return not needs_classes and cells.keys() >= {*saved.binned_or_filled}


def _in_same_bins(table: DecisionTable, decision: str | None, ignored: set[str]) -> DecisionTable:
    """The table without some columns, and with its decision or none. The codes are copied."""
    columns, n_rows = split_columns(table.encoded, table.domains), table.n_rows
    if table.decision and not decision and (column := columns[table.decision]).domain.cuts:
        columns[table.decision] = in_coarser_bins(table.decision, column, column.domain)
    left_out = {*ignored, decision}
    kept = [name for name in table.encoder.columns if name in columns and name not in left_out]
    domains = {name: columns[name].domain for name in [*kept, decision] if name is not None}
    max_size = max((len(domains[name].values) for name in kept), default=1)
    codes = np.zeros((len(kept), padded(n_rows)), code_type(max_size))
    for row, name in zip(codes, kept, strict=True):
        row[:n_rows] = columns[name].codes
    classes = np.zeros(n_rows, CLASS) if decision is None else columns[decision].codes
    stale = f"Using the column {table.decision!r} as the decision"
    notes = [note for note in table.notes if decision or not note.startswith(stale)]
    fitted = FittedTable(
        replace(table.encoder, attributes=(*kept,), domains=domains, decision=decision),
        assemble(n_rows, codes, classes, table.encoded.weights, domains),
        table.total_weight,
        _readings(table, decision, ignored),
        (*notes, *_dropping_notes(table)),
        table.n_input_rows,
        table.input_rows,
    )
    origin = table.full_origin and table.full_origin.select(domains)
    return table_of(fitted, origin, _conventions(table, decision))


def _encoded_anew(
    table: DecisionTable,
    source: SavedSource,
    decision: str | None,
    ignored: set[str],
    binning: Options,
) -> DecisionTable:
    """The table's cells encoded anew, since bins and fills depend on the decision."""
    weights = None if table.encoded.weights is None else table.encoded.host_weights()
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
    columns = _readings(table, decision, ignored)
    return replace(
        new,
        encoder=replace(
            table.encoder, attributes=new.attributes, domains=domains, decision=decision
        ),
        columns=columns,
        notes=(*new.notes, *identifier_notes(columns), *_dropping_notes(table)),
        n_input_rows=table.n_input_rows,
        input_rows=table.input_rows,
        conventions=_conventions(table, decision),
    )


def _conventions(table: DecisionTable, decision: str | None) -> Conventions:
    is_guessed = table.conventions.guessed_decision and decision == table.decision
    return table.conventions._replace(guessed_decision=is_guessed)


def _readings(
    table: DecisionTable, decision: str | None, ignored: set[str]
) -> tuple[ColumnReading, ...]:
    def reading(column: ColumnReading) -> ColumnReading:
        if column.name in ignored:
            return ColumnReading(column.name, "unused", "ignored on request")
        role = "decision" if column.name == decision else "attribute"
        return column._replace(role=role) if column.name in table.domains else column

    return tuple(map(reading, table.columns))


def _dropping_notes(table: DecisionTable) -> list[str]:
    note = "The rows that were dropped when the table was encoded stay dropped."
    return [] if table.input_rows is None else [note]
