"""Makes an encoded table from chosen rows of encoded columns, on the host or on a device."""

import itertools
from collections.abc import Container, Mapping
from dataclasses import replace

from roughgpu.columns.domain import Domain
from roughgpu.encoding.column_encoder import Encoded
from roughgpu_kernels.table import (
    CLASS,
    WEIGHT,
    Array,
    EncodedTable,
    array_module,
    code_type,
    pad,
    padded,
    to_device_of,
    to_host,
)


def split_columns(table: EncodedTable, domains: Mapping[str, Domain]) -> dict[str, Encoded]:
    """Views of a table's columns by name. ``domains`` has the attributes, and then any decision."""
    pairs = zip(domains.items(), [*table.codes, table.classes], strict=False)
    return {name: Encoded(domain, codes[: table.n_rows]) for (name, domain), codes in pairs}


def take_rows(
    columns: Mapping[str, Encoded],
    decision: str | None,
    weights: Array | None,
    rows: Array,
    renumbered: Container[str | None] = (),
) -> tuple[EncodedTable, dict[str, Domain]]:
    """The table of the given rows, and its domains. All arrays are on the side of ``rows``.

    The decision, if any, is the last of ``columns``. The domains of the ``renumbered`` columns
    lose the values that no longer occur.
    """
    xp, n_rows = array_module(rows), len(rows)
    weights = None if weights is None else weights[rows]
    attributes = [name for name in columns if name != decision]
    max_size = max((len(columns[name].domain.values) for name in attributes), default=1)
    codes = xp.zeros((len(attributes), padded(n_rows)), code_type(max_size))
    classes, domains = xp.zeros(n_rows, CLASS), {}
    for target, (name, column) in zip([*codes, classes], columns.items(), strict=False):
        column = Encoded(column.domain, column.codes[rows])
        if name in renumbered:
            column = without_unused_codes(column, weights, keep_bins=name != decision)
        domains[name], target[:n_rows] = column
    return assemble(n_rows, codes, classes, weights, domains), domains


def assemble(
    n_rows: int, codes: Array, classes: Array, weights: Array | None, domains: Mapping[str, Domain]
) -> EncodedTable:
    """A table on the side of ``codes``. ``domains`` has the attributes, and then any decision."""
    sizes = [len(domain.values) for domain in domains.values()]
    return EncodedTable(
        n_rows=n_rows,
        codes=codes,
        sizes=tuple(sizes[: len(codes)]),
        classes=pad(to_device_of(codes, classes), CLASS),
        n_classes=sizes[-1] if len(sizes) > len(codes) else 1,
        weights=None if weights is None else pad(to_device_of(codes, weights), WEIGHT),
    )


def without_unused_codes(column: Encoded, weights: Array | None, keep_bins: bool) -> Encoded:
    """The column with only the values that a row of positive weight holds, renumbered."""
    domain, codes = column
    occurs = array_module(codes).zeros(len(domain.values), bool)
    occurs[codes if weights is None else codes[weights > 0]] = True
    occurs = to_host(occurs)
    if keep_bins and domain.cuts is not None:
        occurs[: domain.n_known] = True
    if occurs.all():
        return column
    values = tuple(itertools.compress(domain.values, occurs))
    kept = {*values, None}
    domain = replace(
        domain,
        values=values,
        fill=domain.fill if domain.fill in kept else None,
        spellings=tuple(pair for pair in domain.spellings if pair[1] in kept),
    )
    ranks = ((occurs.cumsum() - 1) * occurs).astype(codes.dtype)
    return Encoded(domain, to_device_of(codes, ranks)[codes])
