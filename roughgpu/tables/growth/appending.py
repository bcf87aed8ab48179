"""Joins a table and its added rows into a longer table, on the host or on a device."""

from dataclasses import replace

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.backends.gpu.arrays import device_number
from roughgpu.columns.domain import Domain
from roughgpu.columns.indices import occurrences, take
from roughgpu.columns.source import FEW_VALUES
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.source_encoder import MIN_PARALLEL_ROWS, encoding_on
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.formatting import format_names
from roughgpu.tables.growth.added_rows import AddedRows
from roughgpu.tables.growth.lineage import keeps_codes, record_growth
from roughgpu.tables.growth.merged_domains import Merged
from roughgpu.utils import limits
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import (
    CLASS,
    COUNT,
    ROW,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    array_module,
    code_type,
    padded,
    to_device_of,
)

NOTE_PREFIX = "In the appended rows: "
"""It starts the notes on the latest append, which replace those on the append before."""


def appended(table: FittedTable, added: AddedRows, fills: bool) -> FittedTable:
    """The longer table. With ``fills``, a column that had no gaps fills its new ones by mode."""
    encoder, n_added = table.encoder, len(added.input_rows)
    n_input_rows = table.n_input_rows + added.n_input_rows
    total = table.total_weight
    total += n_added if added.weights is None else int(added.weights.sum(dtype=COUNT))
    limits.check("rows", n_input_rows, limits.MAX_ROWS, "Merge equal rows, or split the table.")
    limits.check("rows by weight", total, limits.MAX_ROWS, "Scale the weights down.")
    with encoding_on(device_number(table.encoded.codes)):
        columns = [
            _filled(table.encoded, a, column, added.weights, fills)
            for a, column in enumerate(added.columns.values())
        ]
        domains = {name: c.domain for name, c in zip(added.columns, columns, strict=True)}
        if encoder.decision is not None:
            n_classes = len(domains[encoder.decision].values)
            limits.check("classes", n_classes, limits.MAX_CLASSES, "Check the new classes.")
        encoded = _joined(table.encoded, added, columns)
    notes = [*added.notes, *_value_notes(table, domains)]
    earlier_notes = (note for note in table.notes if not note.startswith(NOTE_PREFIX))
    return FittedTable(
        encoder=replace(encoder, domains=domains),
        encoded=encoded,
        total_weight=total,
        columns=table.columns,
        notes=(*earlier_notes, *(NOTE_PREFIX + note for note in notes)),
        n_input_rows=n_input_rows,
        input_rows=None if encoded.n_rows == n_input_rows else _input_rows(table, added),
        weights_are_counts=table.weights_are_counts,
    )


def _filled(
    table: EncodedTable, position: int, column: Merged, weights: HostArray | None, fills: bool
) -> Encoded:
    """The new rows of a column, with its fill value in their missing cells."""
    domain, renumbering, codes = column
    if fills and domain.has_missing and domain.n_known not in renumbering:
        counts = occurrences(codes, len(domain.values), weights)
        old_weights = None if table.weights is None else table.weights[: table.n_rows]
        old_codes = table.column(position)[: table.n_rows]
        np.add.at(counts, renumbering, occurrences(old_codes, len(renumbering), old_weights))
        known = domain.values[:-1]
        domain = replace(domain, values=known, fill=known[counts[:-1].argmax()])
    if domain.fill is None:
        return Encoded(domain, codes)
    fill = domain.values.index(domain.fill)
    return Encoded(domain, np.where(codes == domain.n_known, fill, codes))


def _joined(table: EncodedTable, added: AddedRows, columns: list[Encoded]) -> EncodedTable:
    """The table's codes, renumbered where need be, and then the new ones."""
    xp, n_old, n_attributes = array_module(table.codes), table.n_rows, len(table.sizes)
    n_rows = n_old + len(added.input_rows)
    sizes = [len(column.domain.values) for column in columns]
    dtype = code_type(max(sizes[:n_attributes], default=1))
    codes, classes = (
        xp.zeros((n_attributes, padded(n_rows)), dtype),
        xp.zeros(padded(n_rows), CLASS),
    )
    renumberings = [column.renumbering for column in added.columns.values()]

    def copy(a: int) -> None:
        target = codes[a] if a < n_attributes else classes
        target[:n_old] = _renumbered(table.column(a)[:n_old], renumberings[a])
        target[n_old:n_rows] = to_device_of(target, columns[a].codes)

    is_parallel = not table.on_device and n_rows >= MIN_PARALLEL_ROWS
    parallel_map(copy, range(len(columns)), choice.cpu_threads(get_config()) if is_parallel else 1)
    weights = None
    if table.weights is not None or added.weights is not None:
        weights = xp.zeros(padded(n_rows), WEIGHT)
        weights[:n_old] = 1 if table.weights is None else table.weights[:n_old]
        weights[n_old:n_rows] = 1 if added.weights is None else to_device_of(codes, added.weights)
    n_classes = sizes[-1] if len(sizes) > n_attributes else 1
    longer = EncodedTable(n_rows, codes, tuple(sizes[:n_attributes]), classes, n_classes, weights)
    record_growth(table, longer, renumberings)
    return longer


def _renumbered(codes: Array, renumbering: HostArray) -> Array:
    return codes if keeps_codes(renumbering) else take(renumbering, codes)


def _input_rows(table: FittedTable, added: AddedRows) -> HostArray:
    earlier = np.arange(table.n_input_rows) if table.input_rows is None else table.input_rows
    return np.concatenate([earlier, table.n_input_rows + added.input_rows], dtype=ROW)


def _value_notes(table: FittedTable, domains: dict[str, Domain]) -> list[str]:
    """Notes on new values and classes, since they may be slips."""
    old, decision = table.encoder.domains, table.encoder.decision
    grown = [name for name in domains if domains[name].n_known > old[name].n_known]
    notes = []
    if attributes := [name for name in grown if name != decision]:
        notes.append(f"There are new values in {format_names(attributes)}.")
    if worded := [name for name in grown if old[name].numeric and not domains[name].numeric]:
        notes.append(
            f"There are words among the numbers of {format_names(worded)}, which are now text. If "
            "those mark gaps, name them in missing= (--missing)."
        )
    numbers = (name for name in attributes if domains[name].numeric and domains[name].cuts is None)
    if many := [n for n in numbers if old[n].n_known <= FEW_VALUES < domains[n].n_known]:
        notes.append(
            f"There are now over {FEW_VALUES} numbers in {format_names(many)}, and still no bins. "
            "To have some, make the table again from all the rows."
        )
    if decision in grown:
        known = {*old[decision].values, *map(str, old[decision].values)}
        classes = [str(value) for value in domains[decision].values if value not in known]
        notes.append(f"The decision has new classes: {format_names(classes)}.")
    return notes
