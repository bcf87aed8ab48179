"""Cuts a table's numbers finely from their raw cells, so that rules can choose thresholds."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain, is_ordered
from roughgpu.columns.source import Numbers
from roughgpu.encoding.bins import discretize
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins, value_counts
from roughgpu.encoding.source_encoder import encoding_threads
from roughgpu.errors import InputError
from roughgpu.formatting import format_names
from roughgpu.rules.pruned.training import row_weights
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import (
    COUNT,
    Array,
    EncodedTable,
    HostArray,
    code_type,
    to_device_of,
    to_host,
)

MAX_BINS = 255
"""With no more different numbers than this, each has a bin. A missing cell then fits a byte too."""
BY_ROWS, BY_VALUES = 160, 32
"""Otherwise, so many bins share the rows evenly, and so many the numbers, to reach the tails."""


class Grid(NamedTuple):
    """The chosen attributes as the search sees them."""

    table: EncodedTable
    domains: dict[str, Domain]
    numbers: dict[int, Numbers]
    """The raw numbers of each attribute that was cut anew, among which thresholds may move."""
    coarse: set[int]
    """Those of them that have more numbers than bins."""
    notes: tuple[str, ...] = ()

    @property
    def n_ordered(self) -> HostArray:
        """How many codes of each attribute take ranges. Two plain values need only ``=``."""
        return np.array(
            [
                domain.n_known * (is_ordered(domain) and (domain.n_known > 2 or bool(domain.cuts)))
                for domain in self.domains.values()
            ],
            COUNT,
        )

    def with_columns(self, columns: dict[int, Encoded]) -> "Grid":
        """The grid with some columns replaced, on the side of its table."""
        if not columns:
            return self
        table, names = self.table, list(self.domains)
        domains = self.domains | {names[a]: column.domain for a, column in columns.items()}
        dtype = code_type(max(len(domain.values) for domain in domains.values()))
        codes = table.codes.astype(dtype)
        for a, column in columns.items():
            codes[a, : table.n_rows] = to_device_of(codes, column.codes)
        sizes = tuple(len(domain.values) for domain in domains.values())
        return self._replace(table=replace(table, codes=codes, sizes=sizes), domains=domains)

    def weights_beside(self, column: Numbers) -> Array | None:
        """The table's weights, if it has any, on the side of a raw column."""
        table = self.table
        return None if table.weights is None else to_device_of(column.values, row_weights(table))


def grid_of(table: DecisionTable, encoded: EncodedTable) -> Grid:
    """The grid, on the side of ``encoded``, which is the table's codes or a copy of them.

    Bins that the user chose are left as they are, and so are those of a filled column.
    """
    grid = Grid(encoded, {name: table.domains[name] for name in table.attributes}, {}, set())
    origin = table.origin
    if origin is None or origin.options.discretize != "auto" or origin.options.decision_bins:
        return grid
    if not (names := [name for name in origin.attributes if table.domains[name].fill is None]):
        return grid
    readings, weights = [], row_weights(encoded)
    with suppress(InputError):
        readings = origin.read(names, weights) if origin.read else []
    places = {name: a for a, name in enumerate(table.attributes)}
    raw = {name: reading.column for name, reading in zip(names, readings, strict=False)}

    def cut(name: str) -> Encoded | None:
        column, domain = raw.get(name), table.domains[name]
        if not isinstance(column, Numbers) or domain.cuts is None:
            return None
        beside = grid.weights_beside(column)
        codes = to_device_of(weights, encode_in_bins(name, column, beside, domain.cuts).codes)
        if ((codes != encoded.codes[places[name], : encoded.n_rows]) & (weights > 0)).any():
            return None
        fine, is_coarse = _finely_cut(column, beside, domain)
        grid.coarse.update([places[name]] if is_coarse else [])
        cuts, values = fine.domain.cuts, fine.domain.values
        return Encoded(replace(domain, values=values, cuts=cuts, further_cuts=()), fine.codes)

    n_threads = 1 if encoded.on_device else encoding_threads(encoded.n_rows)
    columns = dict(zip(names, parallel_map(cut, names, n_threads), strict=True))
    grid = grid.with_columns({places[name]: new for name, new in columns.items() if new})
    for name, column in raw.items():
        if columns[name] and isinstance(column, Numbers) and column.values.dtype.kind in "iuf":
            grid.numbers[places[name]] = column
    if gone := [name for name in names if columns[name] is None]:
        note = (
            f"Thresholds in {format_names(gone)} lie on the table's cuts, since its raw cells have "
            "changed or are gone, as after pickling or reading from a pipe."
        )
        return grid._replace(notes=(note,))
    return grid


def _finely_cut(column: Numbers, weights: Array | None, domain: Domain) -> tuple[Encoded, bool]:
    """The column in fine bins, and whether it has too many numbers for a bin each."""
    if column.values.dtype.kind not in "iuf":
        return encode(column, weights, discretize.Binning("quantile", BY_ROWS)), True
    distinct, counts = value_counts(column, weights)
    if len(distinct) > MAX_BINS:
        by_values = np.arange(1, BY_VALUES) * len(distinct) // BY_VALUES
        further = to_host(
            distinct.searchsorted(to_device_of(distinct, np.array(domain.further_cuts)))
        )
        by_rows = discretize.quantile_starts(counts, BY_ROWS)
        starts = np.unique(np.r_[by_rows, by_values, further.clip(1, len(distinct) - 1)])
    else:
        starts = np.arange(1, len(distinct))
    cuts = discretize.cuts_before(distinct, starts)
    return encode(column, weights, discretize.Binning("given", cuts=cuts)), len(distinct) > MAX_BINS
