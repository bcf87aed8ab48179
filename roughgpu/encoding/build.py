"""Turns a source into the fields of a decision table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.columns.domain import ColumnReading, Domain, ParseSettings
from roughgpu.columns.missing_marks import check_marks, holds
from roughgpu.columns.objects import QUESTION_MARK, stray_word
from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.encoding import roles
from roughgpu.encoding.decision import check_decision, without_empty_bins
from roughgpu.encoding.dropping import GAPS, NO_CLASS, only_rows, without_gaps
from roughgpu.encoding.roles import Roles
from roughgpu.encoding.source_encoder import Encoder
from roughgpu.encoding.weights import read_weights
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt, format_names
from roughgpu.utils import limits
from roughgpu_kernels.table import (
    CLASS,
    COUNT,
    ROW,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    pad,
    to_device_of,
    to_host,
)

MAX_IDENTIFIERS_NOTED = 5


class Fields(NamedTuple):
    """Those of a ``DecisionTable``, which says what they mean."""

    attributes: tuple[str, ...]
    decision: str | None
    domains: dict[str, Domain]
    total_weight: int
    columns: tuple[ColumnReading, ...]
    habits: ParseSettings
    n_input_rows: int
    input_rows: HostArray | None
    notes: tuple[str, ...]
    encoded: EncodedTable


def build(source: Source, decision: str | int | None, options: Options) -> Fields:
    if not source.n_rows:
        raise InputError("The table has no rows. Give it at least one.")
    limits.check("rows", source.n_rows, limits.MAX_ROWS, "Merge equal rows, or split the table.")
    options = roles.resolved(source, options)
    assigned = roles.assign(source, decision, options)
    in_use = [j for j in (assigned.decision, *assigned.attributes) if j is not None]
    check_marks(
        options.missing, source.names, lambda m: any(holds(source.column(j), m) for j in in_use)
    )
    weights = read_weights(source, options, assigned.weights)
    readings = {j: ColumnReading(source.names[j], "unused", w) for j, w in assigned.unused.items()}
    if (j := assigned.weights) is not None:
        readings[j] = ColumnReading(source.names[j], "weights", "each row counts this many times")

    # A first encoding finds the rows to drop. They then have weight 0, and no say in bins.
    counting, dropped = weights, list[str]()
    if options.missing_class == "drop" and assigned.decision is not None:
        encoder = Encoder(source, options, counting)
        counting, dropped = without_gaps(encoder, [], assigned.decision, NO_CLASS)
    if options.on_missing == "drop":
        encoder = Encoder(source, replace(options, discretize="quantile"), counting)
        counting, more = without_gaps(encoder, assigned.attributes, assigned.decision, GAPS)
        dropped += more
        readings |= encoder.readings
        kept = [j for j in assigned.attributes if readings[j].role == "attribute"]
        assigned, options = assigned._replace(attributes=kept), replace(options, identifiers="keep")

    encoder = Encoder(source, options, counting)
    table, domains, notes = _encoded(encoder, assigned, weights)
    readings |= encoder.readings
    complete = to_host(counting) > 0 if dropped else None
    if complete is not None:
        table, notes = only_rows(table, complete), notes + dropped
    columns = tuple(readings[j] for j in range(len(source.names)))
    return Fields(
        attributes=tuple(column.name for column in columns if column.role == "attribute"),
        decision=None if assigned.decision is None else source.names[assigned.decision],
        domains=domains,
        total_weight=_total_weight(table),
        columns=columns,
        habits=habits_of(options, source.missing),
        n_input_rows=source.n_rows,
        input_rows=None if complete is None else np.flatnonzero(complete).astype(ROW),
        notes=(
            *source.notes,
            *assigned.notes,
            *notes,
            *_notes(columns, domains, options),
            *_mark_notes(source, domains, options),
        ),
        encoded=table,
    )


def habits_of(options: Options, typed_missing: Sequence[str] = ()) -> ParseSettings:
    by_column = {name: tuple(map(str, marks)) for name, marks in options.missing_by_column.items()}
    marks, keeps_case = tuple(map(str, options.missing)), options.letter_case == "keep"
    return ParseSettings(marks, tuple(typed_missing), keeps_case, by_column)


def _encoded(
    encoder: Encoder, assigned: Roles, weights: Array | None
) -> tuple[EncodedTable, dict[str, Domain], list[str]]:
    source, notes, decided = encoder.source, [], {}
    if assigned.decision is None:
        classes, n_classes = encoder.xp.zeros(source.n_rows, CLASS), 1
    else:
        name, decision = source.names[assigned.decision], encoder.decision(assigned.decision)
        beside_it = encoder.weights_for(decision.codes)
        decision = without_empty_bins(decision, beside_it)
        notes = check_decision(name, decision, beside_it, source.place, assigned.guessed)
        decided[name], classes = decision
        n_classes = len(decision.domain.values)
    codes, domains = encoder.attributes(assigned.attributes, classes)
    table = EncodedTable(
        n_rows=source.n_rows,
        codes=codes,
        sizes=tuple(len(domain.values) for domain in domains.values()),
        classes=pad(to_device_of(codes, classes), CLASS),
        n_classes=n_classes,
        weights=None if weights is None else pad(to_device_of(codes, weights), WEIGHT),
    )
    return table, domains | decided, notes + encoder.notes


def _total_weight(table: EncodedTable) -> int:
    return table.n_rows if table.weights is None else table.weights.sum(dtype=COUNT).item()


def _notes(
    columns: tuple[ColumnReading, ...], domains: Mapping[str, Domain], options: Options
) -> Iterator[str]:
    yield from identifier_notes(columns)
    if filled := [name for name, domain in domains.items() if domain.fill is not None]:
        yield f"Missing cells were filled with the commonest value in {format_names(filled)}."
    uncut = [name for name, domain in domains.items() if domain.cuts == ()]
    if uncut and options.discretize == "mdl":
        yield f"mdl found no cut worth making in {format_names(uncut)}, which leaves one bin."


def _mark_notes(source: Source, domains: Mapping[str, Domain], options: Options) -> Iterator[str]:
    """On values that may mark gaps. In typed text, those were settled when it was read."""
    words = [name for name, domain in domains.items() if not (domain.numeric or source.missing)]
    for name in words:
        if name not in options.nominal and (stray := stray_word(domains[name].values)) is not None:
            yield (
                f"{name!r} has {excerpt(stray)} among its numbers, so it is text and has no bins. "
                "If that marks a gap, name it in missing= (--missing)."
            )
    if found := [name for name in words if QUESTION_MARK in domains[name].values]:
        yield (
            f"'?' is a value in {format_names(found)}. If it marks a gap, pass missing='?' "
            "(--missing)."
        )


def identifier_notes(columns: tuple[ColumnReading, ...]) -> Iterator[str]:
    identifiers = [column for column in columns if column.role == "identifier"]
    keep = "name it in nominal= (--nominal), or pass identifiers='keep' (--identifiers)"
    if len(identifiers) > MAX_IDENTIFIERS_NOTED:
        names = format_names([column.name for column in identifiers])
        yield f"Set aside as identifiers: {names}. To keep one, {keep}."
    else:
        for name, _, why in identifiers:
            yield f"{name!r} was set aside as an identifier ({why}). To keep it, {keep}."
