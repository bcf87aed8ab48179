"""Lets a table read its raw cells again, so that an evaluation can bin each fold by itself."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu.columns import source as sources
from roughgpu.columns.indices import take
from roughgpu.columns.inference import Reading
from roughgpu.columns.objects import exact_array
from roughgpu.columns.options import Options
from roughgpu.columns.source import Categories, Numbers, Source, missing_values
from roughgpu.encoding.column_encoder import encode
from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu.encoding.table_encoder import FittedTable, TableEncoder
from roughgpu.errors import InputError
from roughgpu.readers.saved.source import decoded
from roughgpu_kernels.table import WEIGHT, Array, HostArray, code_type, is_on_device, to_host

Reopen: TypeAlias = Callable[[], AbstractContextManager[Source] | None]
"""Opens a source again, or gives ``None`` if it cannot be read twice."""


class Origin(NamedTuple):
    """Where the cells of some binned or filled columns come from."""

    read: Callable[[Sequence[str], Array], list[Reading]] | None
    """From names and the rows' weights, gives those columns. Pickles have ``None``.

    Columns on a device stay there if the weights are there too, and no row has been dropped.
    """
    options: Options
    attributes: tuple[str, ...]

    def select(self, attributes: Collection[str]) -> "Origin | None":
        """The origin of the table that has only these attributes."""
        kept = tuple(name for name in self.attributes if name in attributes)
        return self._replace(attributes=kept) if kept else None

    def learnt(self, encoder: TableEncoder) -> "Origin | None":
        """The origin of the attributes whose cuts or fills were learnt, if there is a decision."""
        domains, given = encoder.domains, self.options.cuts
        names = {a for a in encoder.attributes if a not in given or domains[a].fill is not None}
        return None if encoder.decision is None else self.select(names)

    def take(self, rows: HostArray, weights: HostArray) -> "Origin":
        """The origin of chosen rows. Their cells are still parsed among all the present rows."""
        if (read := self.read) is None:
            return self
        return self._replace(
            read=lambda names, _: [take_cells(column, rows) for column in read(names, weights)]
        )

    def extended(self, n_rows: int, added: Mapping[str, Reading]) -> "Origin":
        """The origin of a table of ``n_rows`` after an append, which holds the added cells."""
        if (read := self.read) is None or not added.keys() >= {*self.attributes}:
            return self._replace(read=None)

        def read_all(names: Sequence[str], weights: Array) -> list[Reading]:
            pairs = zip(names, read(names, to_host(weights[:n_rows])), strict=True)
            return [_joined(earlier, added[name]) for name, earlier in pairs]

        return self._replace(read=read_all)


def origin_of(table: FittedTable, reopen: Reopen, options: Options) -> Origin | None:
    """The origin of a table, or ``None`` if no column is binned or filled."""
    domains, n_rows, rows = table.encoder.domains, table.n_input_rows, table.input_rows
    changed = tuple(n for n, d in domains.items() if d.fill is not None or d.cuts is not None)
    if not changed:
        return None
    options = replace(options, weights=None)

    def read(names: Sequence[str], weights: Array) -> list[Reading]:
        if (opening := reopen()) is None:
            raise InputError("A stream cannot be read twice.")
        with opening as source:
            positions = {name: j for j, name in enumerate(source.names)}
            if source.n_rows != n_rows or not positions.keys() >= {*names}:
                raise InputError("The input has changed.")
            if rows is None and is_on_device(weights):
                encoder = SourceEncoder(source, options, weights)
            else:
                input_weights = np.zeros(n_rows, WEIGHT)
                input_weights[slice(None) if rows is None else rows] = to_host(weights)
                encoder = SourceEncoder(on_host(source), options, input_weights)
            columns = [encoder.read(positions[name]) for name in names]
        return columns if rows is None else [take_cells(column, rows) for column in columns]

    return Origin(read, options, changed)


def on_host(source: Source) -> Source:
    """The source with each column copied from any device when it is fetched."""
    return replace(
        source, matrix=None, device=None, column=lambda j: sources.on_host(source.column(j))
    )


def take_cells(reading: Reading, rows: HostArray) -> Reading:
    """Rows of a column. Its values may then not all occur, so it must be encoded with weights."""
    column = reading.column
    if isinstance(column, Numbers) and column.indices is None:
        missing = None if column.missing is None else column.missing[rows]
        return reading._replace(column=column._replace(values=column.values[rows], missing=missing))
    assert column is not None
    assert column.indices is not None
    return reading._replace(column=column._replace(indices=column.indices[rows]))


def _joined(earlier: Reading, later: Reading) -> Reading:
    """The cells of a column's earlier rows, followed by those of its later ones."""
    first, second = earlier.column, later.column
    assert first is not None
    assert second is not None
    if isinstance(first, Numbers) and isinstance(second, Categories):
        second = decoded(second.values, second.indices)
    if isinstance(first, Numbers) and isinstance(second, Numbers):
        return earlier._replace(column=_joined_numbers(first, second))
    first, second = _as_categories(first), _as_categories(second)
    values = [*first.values, *second.values]
    dtype = code_type(len(values))
    indices = [first.indices.astype(dtype), second.indices.astype(dtype) + len(first.values)]
    return earlier._replace(column=first._replace(values=values, indices=np.concatenate(indices)))


def _as_categories(column: Numbers | Categories) -> Categories:
    if isinstance(column, Categories):
        return column
    domain, codes = encode(column, None, None)
    return Categories(domain.values, codes)


def _joined_numbers(first: Numbers, second: Numbers) -> Numbers:
    gaps = [missing_values(part) for part in (first, second)]
    if gaps[1] is not None and gaps[1].all():  # so it has no type of its own
        second = second._replace(values=np.zeros(len(second.values), first.values.dtype))
    parts = [take(part.values, part.indices) for part in (first, second)]
    values = np.concatenate(parts)
    if values.dtype.kind == "f" and any(part.dtype.kind in "iu" for part in parts):
        is_exact = np.nanmax(np.abs(values), initial=0) < 2**53
        values = values if is_exact else exact_array([*parts[0].tolist(), *parts[1].tolist()])
    missing = [
        np.zeros(len(cells), bool) if gap is None else take(gap, part.indices)
        for part, cells, gap in zip((first, second), parts, gaps, strict=True)
    ]
    return Numbers(values, None, np.concatenate(missing), first.utc)
