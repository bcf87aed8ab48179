"""The tables of chosen attributes and of chosen rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from roughgpu.backends.gpu.arrays import device_number
from roughgpu.backends.sparse.table import SparseTable
from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.options import Names, names
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.source_encoder import encoding_on
from roughgpu.encoding.subsets import split_columns, take_rows, without_unused_codes
from roughgpu.encoding.table_encoder import FittedTable, TableEncoder
from roughgpu.encoding.weights import checked_total
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.utils import limits
from roughgpu_kernels.table import (
    COUNT,
    ROW,
    EncodedTable,
    HostArray,
    array_module,
    is_on_device,
    to_device_of,
    to_host,
)

KEEP_IDENTIFIER = "To make an identifier one, name it in nominal= (--nominal)."


def positions_of(table: FittedTable, attributes: Names) -> set[int]:
    """The positions of attributes, from their names or from a result such as a reduct."""
    positions = {name: a for a, name in enumerate(table.encoder.attributes)}
    wanted = names(attributes)
    for name in wanted:
        if name == table.encoder.decision:
            raise InputError(f"{name!r} is the decision. Name only attributes.")
        if name not in positions:
            if column := next((column for column in table.columns if column.name == name), None):
                cure = KEEP_IDENTIFIER if column.role == "identifier" else "Name only attributes."
                raise InputError(f"{name!r} is no attribute ({column.why}). {cure}")
            if name.lstrip("-").isdecimal():
                raise InputError(
                    f"No attribute is named {name!r}. Attributes are chosen by name; only the "
                    "options of reading, such as ignore=, take positions."
                )
            raise unknown_name_error("attribute", name, positions)
    return {positions[name] for name in wanted}


def select(table: FittedTable, attributes: Names) -> FittedTable:
    encoder, encoded = table.encoder, table.encoded
    positions = sorted(positions_of(table, attributes))
    kept = tuple(encoder.attributes[a] for a in positions)
    if not (kept or hasattr(attributes, "attributes")):  # a result may rightly be empty
        raise InputError("select was given no attribute. Name at least one.")
    left_out = {*encoder.attributes} - {*kept}
    if isinstance(encoded, SparseTable):
        encoded = encoded.selected(positions).dense_if_cheap()
        domains = {name: domain for name, domain in encoder.domains.items() if name not in left_out}
    else:
        with encoding_on(device_number(encoded.codes)):
            columns = split_columns(encoded, encoder.domains)
            columns = {name: column for name, column in columns.items() if name not in left_out}
            rows = array_module(encoded.codes).arange(encoded.n_rows)
            encoded, domains = take_rows(columns, encoder.decision, encoded.weights, rows)
    readings = tuple(
        ColumnReading(column.name, "unused", "not selected") if column.name in left_out else column
        for column in table.columns
    )
    encoder = replace(encoder, attributes=kept, domains=domains)
    return replace(table, encoder=encoder, encoded=encoded, columns=readings)


def take(table: FittedTable, rows: Any) -> tuple[FittedTable, HostArray]:
    """The table of rows that a user names, and the position of each in the present table."""
    encoder, encoded, input_rows = table.encoder, table.encoded, None
    positions = row_indices(table, rows, "rows", from_end=True)
    n_input_rows = len(positions)
    if table.input_rows is not None:
        is_left = np.isin(positions, table.input_rows)
        input_rows = None if is_left.all() else np.flatnonzero(is_left).astype(ROW)
        positions = table.input_rows.searchsorted(positions[is_left])
    if not len(positions):
        raise InputError("rows selects none of the table's rows. Take at least one.")
    limits.check("rows", n_input_rows, limits.MAX_ROWS, "Take fewer.")
    with encoding_on(device_number(encoded.classes)):
        rows, weights = to_device_of(encoded.classes, positions), encoded.weights
        total = len(rows) if weights is None else checked_total(weights[rows])
        if isinstance(encoded, SparseTable):
            encoded, domains = _renumbered(encoded.at_rows(rows), encoder)
        else:
            columns = split_columns(encoded, encoder.domains)
            encoded, domains = take_rows(columns, encoder.decision, weights, rows, columns)
    encoder = replace(encoder, domains=domains)
    taken = FittedTable(
        encoder, encoded, total, table.columns, table.notes, n_input_rows, input_rows
    )
    return taken, positions


def _renumbered(
    table: SparseTable, encoder: TableEncoder
) -> tuple[EncodedTable, dict[str, Domain]]:
    """A sparse table whose domains have lost the values that no longer occur, and those domains."""
    sparse, domains, weights = table.sparse, dict(encoder.domains), table.host_weights()
    counts, owners = sparse.item_weights(weights), sparse.owners()
    codes, made = np.arange(len(owners)) - sparse.firsts[owners], dict[Any, Encoded]()
    for a in np.unique(owners[counts == 0]).tolist():
        name, items = encoder.attributes[a], slice(*sparse.firsts[a : a + 2])
        occurs = counts[items] > 0
        if (key := (id(encoder.domains[name]), occurs.tobytes())) not in made:
            made[key] = without_unused_codes(
                Encoded(domains[name], codes[items].copy()), occurs, True
            )
        domains[name], codes[items] = made[key]
    classes, n_classes = table.host_classes(), 1
    if (name := encoder.decision) is not None:
        domains[name], classes = without_unused_codes(
            Encoded(domains[name], classes), weights, False
        )
        n_classes = len(domains[name].values)
    sizes = np.array([len(domains[name].values) for name in encoder.attributes], COUNT)
    renumbered = SparseTable.of(sparse.recoded(sizes, codes), classes, n_classes, table.weights)
    return renumbered.dense_if_cheap(), domains


def row_indices(table: FittedTable, rows: Any, name: str, from_end: bool = False) -> HostArray:
    """Positions in a table's input, from a user's indices, mask or slice.

    With ``from_end``, negative indices count from the end. ``name`` is the argument's, for errors.
    """
    n_rows = table.n_input_rows
    if isinstance(rows, slice):
        try:
            return np.arange(*rows.indices(n_rows))
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be {rows}: {error}.") from None
    rows = to_host(rows) if is_on_device(rows) else rows
    is_array = hasattr(rows, "__array__") or not isinstance(rows, Iterable)
    indices = np.asarray(rows) if is_array else np.array([*rows], object)
    whole = int | np.integer | np.bool_
    if indices.dtype == object and all(isinstance(index, whole) for index in indices.flat):
        indices = np.array(indices.tolist())
    if indices.dtype == bool and indices.shape == (n_rows,):
        return np.flatnonzero(indices)
    if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
        raise InputError(
            f"{name} must list whole row indices, or a truth value for each of the input's "
            f"{n_rows:,} rows, not {str(rows)[:60]}."
        )
    if (outside := indices[(indices < (-n_rows if from_end else 0)) | (indices >= n_rows)]).size:
        raise InputError(
            f"{name} has the row index {outside[0]}, but rows run from 0 to {n_rows - 1:,}."
        )
    return indices.astype(np.intp) % n_rows
