"""Reads the rows that are to be appended to a table, and encodes them under its cuts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.inference import Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Finding, Source
from roughgpu.encoding import new_rows
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.missing.dropping import GAPS, NO_CLASS
from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.encoding.weights import read_weights
from roughgpu.errors import InputError, check_choice
from roughgpu.formatting import format_names, pluralize
from roughgpu.readers.array_columns import in_use
from roughgpu.readers.arrays import array_source
from roughgpu.readers.saved.source import encoded_source
from roughgpu.tables.conventions import Conventions
from roughgpu.tables.growth.merged_domains import Matching, Merged, in_coarser_bins, merged
from roughgpu.tables.origin import Origin, on_host, take_cells
from roughgpu.tables.raw_cells import raw_cells
from roughgpu_kernels.table import HostArray, to_host

OF_TABLE = "weights", "missing_class"
OPTIONS = (*new_rows.OPTIONS, *OF_TABLE)


class OtherTable(NamedTuple):
    """Rows that come as a table."""

    table: FittedTable
    origin: Origin | None


class AddedRows(NamedTuple):
    """Encoded rows, on the host and without those that were dropped."""

    n_input_rows: int
    input_rows: HostArray
    columns: dict[str, Merged]
    weights: HostArray | None
    raw: dict[str, Reading]
    """The cells of the columns that were asked for, unless the rows came in bins."""
    notes: list[str]


class _Cells(NamedTuple):
    """The new rows before any is dropped, in domains that are not yet merged with the table's."""

    source: Source
    columns: dict[str, Encoded]
    weights: HostArray | None
    raw: dict[str, Reading]
    weights_name: str | None = None


def added_rows(
    table: FittedTable,
    conventions: Conventions,
    rows: Any,
    y: Any,
    options: Mapping[str, Any],
    raw_names: Collection[str],
) -> AddedRows:
    """Rows as ``append`` takes them. The raw cells of the columns in ``raw_names`` are kept."""
    for name in options:
        check_choice("option", name, OPTIONS)
    options = {**conventions.layout, "missing_class": conventions.missing_class, **options}
    checked = Options.checked({name: options.pop(name, None) for name in OF_TABLE})
    conventions = conventions._replace(missing_class=checked.missing_class)
    if not isinstance(rows, OtherTable):
        with _explaining_kinds():
            cells = _read(table, _with_classes(table, rows, y), options, checked.weights, raw_names)
        return _in_merged_domains(table, conventions, cells)
    if y is not None:
        raise InputError("A table has its own classes, so give no y with it.")
    cells = _of_table(table, rows, options, checked.weights, raw_names)
    added, other = _in_merged_domains(table, conventions, cells), rows.table
    if other.input_rows is None:
        return added
    positions = other.input_rows[added.input_rows]
    return added._replace(n_input_rows=other.n_input_rows, input_rows=positions)


@contextmanager
def _explaining_kinds() -> Iterator[None]:
    """The readers' errors may suggest ``nominal=``, which appended rows do not take."""
    try:
        yield
    except InputError as error:
        if "nominal=" not in str(error):
            raise
        raise InputError(
            f"{error}\nTo make a column nominal, encode all the rows again, the earlier ones too."
        ) from None


def _with_classes(table: FittedTable, rows: Any, y: Any) -> Any:
    """The rows and any classes that were given beside them, as one input."""
    encoder = table.encoder
    if y is None and isinstance(rows, tuple) and len(rows) == 2 and np.ndim(rows[0]) == 2:
        rows, y = rows
    if y is None:
        return rows
    if encoder.decision is None:
        raise InputError("The table has no decision, so give no y.")
    source = array_source(rows, y)
    names: Sequence[str] = source.names[:-1]
    if not (hasattr(rows, "columns") or hasattr(rows, "schema")):
        others = [name for name in encoder.columns if name != encoder.decision]
        if len(names) not in (len(others), len(encoder.attributes)):
            raise InputError(
                f"The rows have {pluralize(len(names), 'column')} and no names, and the table has "
                f"{pluralize(len(encoder.attributes), 'attribute')}. Give the same columns."
            )
        names = others if len(names) == len(others) else encoder.attributes
    return replace(source, names=[*names, encoder.decision])


def _of_table(
    table: FittedTable,
    other: OtherTable,
    options: Mapping[str, Any],
    weights: Any,
    raw_names: Collection[str],
) -> _Cells:
    """The rows of another table, from its raw cells or, where those are gone, from its bins."""
    theirs, ours = other.table.encoder, table.encoder
    binned = [name for name, domain in theirs.domains.items() if domain.cuts is not None]
    encoded = other.table.encoded.moved(to_host)
    raw = raw_cells(replace(other.table, encoded=encoded), other.origin)
    positions = {name: a for a, name in enumerate(theirs.domains)}
    in_bins = {
        name: Encoded(theirs.domains[name], encoded.host_column(positions[name]))
        for name in binned
        if name in ours.domains and name not in raw
    }
    in_bins = {name: in_coarser_bins(name, c, ours.domains[name]) for name, c in in_bins.items()}
    if weights is None and encoded.weights is not None:
        weights = encoded.host_weights()
    source = encoded_source(other.table.columns, theirs.domains, encoded, raw)
    cells = _read(table, source, options, weights, raw_names, in_bins)
    columns = cells.columns | in_bins
    return cells._replace(columns={name: columns[name] for name in ours.domains})


def _read(
    table: FittedTable,
    rows: Any,
    options: Mapping[str, Any],
    weights: Any,
    raw_names: Collection[str],
    skipped: Collection[str] = (),
) -> _Cells:
    encoder = table.encoder
    domains = {name: domain for name, domain in encoder.domains.items() if name not in skipped}
    fitted = new_rows.FittedNames((*domains,), encoder.columns, encoder.decision)
    with new_rows.opened(rows, options, fitted, domains, encoder.parse_settings) as opened:
        like_table, by_domains, as_given = opened
        source = on_host(like_table)
        if not source.n_rows:
            empty = np.zeros(0, np.uint8)
            return _Cells(source, {n: Encoded(d, empty) for n, d in domains.items()}, None, {})
        weights_name = weights if isinstance(weights, str) else None
        weights = _weights(table, on_host(as_given), weights)
        any_count = weights is not None and weights.any()
        reader = SourceEncoder(source, by_domains, weights if any_count else None)
        positions = {name: j for j, name in enumerate(source.names) if name in domains}
        codes, new_domains = reader.attributes([*positions.values()])
        cut = [name for name in raw_names if name in domains and domains[name].cuts is not None]
        raw = {name: reader.read(positions[name]) for name in cut}
    pairs = zip(new_domains.items(), codes[:, : source.n_rows], strict=True)
    columns = {name: Encoded(domain, column) for (name, domain), column in pairs}
    return _Cells(source, {name: columns[name] for name in domains}, weights, raw, weights_name)


def _weights(table: FittedTable, source: Source, given: Any) -> HostArray | None:
    """The weights that were given, or else those in the table's column of weights."""
    if given is None:
        given = next((column.name for column in table.columns if column.role == "weights"), None)
    if not isinstance(given, str):
        weights = read_weights(source, Options(weights=given), None)
        return None if weights is None else to_host(weights)
    if given not in source.names:
        raise InputError(
            f"The rows lack {given!r}, the column of weights. Add it, or pass weights= (--weights)."
        )
    return read_weights(source, Options(), source.names.index(given))


def _in_merged_domains(table: FittedTable, conventions: Conventions, cells: _Cells) -> AddedRows:
    """The rows that are not dropped, in the domains that they share with the table's rows."""
    encoder, source, settings = table.encoder, cells.source, table.encoder.parse_settings
    rows, notes = _kept_rows(table, conventions, cells)
    weights = None if cells.weights is None else cells.weights[rows]
    is_text = bool(source.missing or settings.format_missing)
    matching = Matching(is_text, conventions.letter_case if not settings.keeps_case else "keep")
    chosen = slice(None) if len(rows) == source.n_rows else rows
    columns = {
        name: merged(name, encoder.domains[name], Encoded(domain, codes[chosen]), weights, matching)
        for name, (domain, codes) in cells.columns.items()
    }
    raw = {name: take_cells(reading, rows) for name, reading in cells.raw.items()}
    for name, column in columns.items():
        if column.domain.cuts is None and column.domain.fill is not None:
            raw[name] = _unfilled(column)
    if extra := sorted({*source.names} - {*encoder.columns, cells.weights_name}):
        notes.append(f"Left out {format_names(extra)}, which the table does not have.")
    return AddedRows(source.n_rows, rows, columns, weights, raw, [*source.notes, *notes])


def _unfilled(column: Merged) -> Reading:
    """The new cells of a column without bins, as the table spells them."""
    is_known = column.unfilled < column.domain.n_known
    cells = in_use(column.domain.values, np.where(is_known, column.unfilled.astype(int), -1))
    return Reading(cells, not column.domain.numeric, Finding("its type"))


def _kept_rows(
    table: FittedTable, conventions: Conventions, cells: _Cells
) -> tuple[HostArray, list[str]]:
    """The positions of the rows that are not dropped, and notes on the others."""
    decision, n_rows, notes = table.encoder.decision, cells.source.n_rows, list[str]()
    kept = np.ones(n_rows, bool) if cells.weights is None else cells.weights > 0
    gapped = {name: column for name, column in cells.columns.items() if column.domain.has_missing}
    dropping = {}
    if conventions.missing_class == "drop":
        dropping[NO_CLASS] = [name for name in gapped if name == decision]
    if conventions.on_missing == "drop":
        dropping[GAPS] = [*gapped]
    for reason, names in dropping.items():
        n_before = np.count_nonzero(kept)
        for name in names:
            kept &= gapped[name].codes != gapped[name].domain.n_known
        if n_dropped := n_before - np.count_nonzero(kept):
            notes.append(f"Dropped {pluralize(int(n_dropped), 'row')} {reason.rows}.")
    if decision in gapped:
        domain, codes = gapped[decision]
        if len(lacking := np.flatnonzero(kept & (codes == domain.n_known))):
            raise InputError(
                f"The decision {decision!r} is missing in {pluralize(len(lacking), 'row')}, first "
                f"in {cells.source.place(int(lacking[0]))}. Fill in the classes, or drop those "
                "rows with missing_class='drop' (--missing-class drop)."
            )
    # As in reading, rows of weight 0 stay, unless the table has lost rows for another reason.
    any_dropped = notes or table.input_rows is not None
    return np.flatnonzero(kept) if any_dropped else np.arange(n_rows), notes
