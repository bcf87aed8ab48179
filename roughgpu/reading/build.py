"""Turns a source into the fields of a decision table."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu import limits
from roughgpu.errors import InputError
from roughgpu.reading import roles
from roughgpu.reading.decision import check_decision, without_empty_bins
from roughgpu.reading.domain import ColumnReading, Domain, Habits
from roughgpu.reading.encoder import Encoder
from roughgpu.reading.options import Options
from roughgpu.reading.roles import Roles
from roughgpu.reading.source import Source
from roughgpu.reading.weights import read_weights
from roughgpu.wording import counted, listed
from roughgpu_kernels.encoded import (
    CLASS,
    COUNT,
    ROW,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    array_module,
    beside,
    pad,
    padded,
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
    habits: Habits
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
    weights = read_weights(source, options, assigned.weights)
    readings = {j: ColumnReading(source.names[j], "unused", w) for j, w in assigned.unused.items()}
    if (j := assigned.weights) is not None:
        readings[j] = ColumnReading(source.names[j], "weights", "each row counts this many times")

    complete = None
    if options.on_missing == "drop":
        # A first encoding finds the rows. Those dropped then have weight 0, and no say in bins.
        encoder = Encoder(source, replace(options, discretize="quantile"), weights)
        complete = _complete_rows(encoder, assigned)
        readings |= encoder.readings
        kept = [j for j in assigned.attributes if readings[j].role == "attribute"]
        assigned, options = assigned._replace(attributes=kept), replace(options, identifiers="keep")
    counting = weights
    if complete is not None:
        counting = complete.astype(WEIGHT) if weights is None else complete * to_host(weights)

    encoder = Encoder(source, options, counting)
    table, domains, notes = _encoded(encoder, assigned, weights)
    readings |= encoder.readings
    if complete is not None:
        table = _only_rows(table, complete)
        dropped = counted(source.n_rows - table.n_rows, "row")
        notes.append(f"Dropped {dropped} with missing cells, which leaves {table.n_rows:,}.")
    columns = tuple(readings[j] for j in range(len(source.names)))
    return Fields(
        attributes=tuple(column.name for column in columns if column.role == "attribute"),
        decision=None if assigned.decision is None else source.names[assigned.decision],
        domains=domains,
        total_weight=_total_weight(table),
        columns=columns,
        habits=Habits(
            tuple(map(str, options.missing)), tuple(source.missing), options.letter_case == "keep"
        ),
        n_input_rows=source.n_rows,
        input_rows=None if complete is None else np.flatnonzero(complete).astype(ROW),
        notes=(*source.notes, *assigned.notes, *notes, *_notes(columns, domains, options)),
        encoded=table,
    )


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
        classes=pad(beside(codes, classes), CLASS),
        n_classes=n_classes,
        weights=None if weights is None else pad(beside(codes, weights), WEIGHT),
    )
    return table, domains | decided, notes + encoder.notes


def _complete_rows(encoder: Encoder, assigned: Roles) -> HostArray | None:
    """Which rows count and have no missing cell; ``None`` if none that counts has one."""
    n_rows = encoder.source.n_rows
    codes, domains = encoder.attributes(assigned.attributes, None)
    columns = [(domain, codes[line]) for line, domain in enumerate(domains.values())]
    if assigned.decision is not None:
        columns.append(encoder.decision(assigned.decision))
    gapped = [(domain, column) for domain, column in columns if domain.has_missing]
    if not gapped:
        return None
    complete = np.ones(n_rows, bool) if encoder.weights is None else to_host(encoder.weights) > 0
    for domain, column in gapped:
        complete &= to_host(column[:n_rows] != len(domain.values) - 1)
    if not complete.any():
        raise InputError(
            "Every row has a missing cell, so dropping them leaves none. Ignore the emptiest "
            "columns, which roughgpu info shows, or keep or fill missing cells."
        )
    return complete


def _total_weight(table: EncodedTable) -> int:
    return table.n_rows if table.weights is None else table.weights.sum(dtype=COUNT).item()


def _only_rows(table: EncodedTable, wanted: HostArray) -> EncodedTable:
    xp, n_rows = array_module(table.codes), int(np.count_nonzero(wanted))
    mask = beside(table.codes, wanted)
    codes = xp.zeros((len(table.sizes), padded(n_rows)), table.codes.dtype)
    for line in range(len(codes)):
        codes[line, :n_rows] = table.codes[line, : table.n_rows][mask]
    weights = None if table.weights is None else pad(table.weights[: table.n_rows][mask], WEIGHT)
    classes = pad(table.classes[: table.n_rows][mask], CLASS)
    return replace(table, n_rows=n_rows, codes=codes, classes=classes, weights=weights)


def _notes(
    columns: tuple[ColumnReading, ...], domains: Mapping[str, Domain], options: Options
) -> Iterator[str]:
    yield from identifier_notes(columns)
    if filled := [name for name, domain in domains.items() if domain.fill is not None]:
        yield f"Missing cells were filled with the commonest value in {listed(filled)}."
    uncut = [name for name, domain in domains.items() if domain.cuts == ()]
    if uncut and options.discretize == "mdl":
        yield f"mdl found no cut worth making in {listed(uncut)}, which leaves one bin."


def identifier_notes(columns: tuple[ColumnReading, ...]) -> Iterator[str]:
    identifiers = [column for column in columns if column.role == "identifier"]
    keep = "name it in nominal= (--nominal), or pass identifiers='keep' (--identifiers)"
    if len(identifiers) > MAX_IDENTIFIERS_NOTED:
        names = listed([column.name for column in identifiers])
        yield f"Set aside as identifiers: {names}. To keep one, {keep}."
    else:
        for name, _, why in identifiers:
            yield f"{name!r} was set aside as an identifier ({why}). To keep it, {keep}."
