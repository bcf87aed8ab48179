"""Finds the values, the quantile bins and the codes of many sparse columns from one sort."""

from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from roughgpu.columns.domain import Domain, intervals
from roughgpu.columns.inference import marked
from roughgpu.columns.options import Options
from roughgpu.columns.source import FEW_VALUES, Numbers, missing_values
from roughgpu.encoding.bins.discretize import Binning, cuts_between
from roughgpu.encoding.bins.hidden_classes import PORTION, RareRows
from roughgpu.encoding.bins.quantiles import starts_in_columns, weight_below
from roughgpu.encoding.column_encoder import value_labels
from roughgpu.encoding.wide.sorted_slab import MAX_BINS
from roughgpu_kernels.sparse.codes import bounds_of, ranges
from roughgpu_kernels.table import COUNT, NO_ROW, ROW, HostArray

MAX_COLUMNS = (1 << 15) - 1
"""Twice as many fit 16 bits, which NumPy sorts in linear time."""


class CodedCells(NamedTuple):
    """The column, row and code of some cells. ``NO_ROW`` stands for all of a column's others."""

    columns: HostArray
    rows: HostArray
    codes: HostArray

    @classmethod
    def of_column(cls, column: int, default: Any, rows: HostArray, codes: HostArray) -> Self:
        rows, codes = np.append(NO_ROW, rows).astype(ROW), np.append(default, codes).astype(ROW)
        return cls(np.full(len(rows), column, ROW), rows, codes)


class SparseSlab:
    """Columns with their distinct values laid end to end. A *position* is a place in that order.

    The cells that a column does not store are one cell, a 0 with the weight of them all. The
    column's missing cells are one value, after the others.

    entries : SciPy's CSC array
    weights : (n_rows,) int64
    """

    def __init__(self, entries: Any, weights: HostArray, options: Options) -> None:
        self._entries, self._weights, self._options = entries, weights, options
        n_columns = entries.shape[1]
        columns = np.arange(n_columns, dtype=np.uint16).repeat(np.diff(entries.indptr))
        stored = weights.take(entries.indices)
        unstored = weights.sum() - np.bincount(columns, stored, n_columns).astype(COUNT)
        columns = np.append(columns, np.arange(n_columns, dtype=np.uint16))
        rows = np.append(entries.indices, np.full(n_columns, NO_ROW))
        weights = np.append(stored, unstored)
        values = np.append(entries.data, np.zeros(n_columns, entries.dtype))
        keys = 2 * columns
        if (missing := missing_values(marked(Numbers(values), options.missing))) is not None:
            keys, values[missing] = keys + missing, 0

        order = np.flatnonzero(weights)
        order = order[values[order].argsort()]
        order = order[keys[order].argsort(kind="stable")]
        keys, values, self._rows = keys[order], values[order], rows[order].astype(ROW)
        is_new = np.ones(len(order) + 1, bool)
        is_new[1:-1] = (keys[1:] != keys[:-1]) | (values[1:] != values[:-1])
        self._cells = np.flatnonzero(is_new)
        """Where the cells of each position start, and last where they all stop."""
        self._values, keys = values[self._cells[:-1]], keys[self._cells[:-1]]
        self._columns, self._below = keys // 2, weight_below(weights[order])[self._cells]
        edges = keys.searchsorted(np.arange(2 * n_columns + 1))
        self._bounds, self._has_missing = edges[:-1].reshape(-1, 2).T, edges[2::2] > edges[1::2]

    def encode(self, binning: Binning) -> tuple[dict[int, Domain], CodedCells]:
        """The domains and the cells of those columns that can be settled."""
        firsts, stops = self._bounds
        is_left = firsts == stops
        # A table's description counts the gaps in rows of weight 0 too, which a slab leaves out.
        if self._options.on_missing == "fill" or not self._weights.all():
            is_left |= self._has_missing
        is_cut = (stops - firsts > FEW_VALUES) & (binning.method != "none")
        if binning.method not in ("auto", "quantile") or binning.bins > MAX_BINS:
            is_left |= is_cut
        elif is_cut.any() and (rare := binning.rare()) is not None:
            is_left |= is_cut & self._may_hide(rare, binning.bins)

        domains = self._by_value(np.flatnonzero(~is_left & ~is_cut))
        opens_code = ~is_cut[self._columns]
        if len(cut := np.flatnonzero(~is_left & is_cut)):
            starts = starts_in_columns(self._below, self._bounds[:, cut], binning.bins)
            domains |= self._in_bins(cut, starts)
            opens_code[starts] = opens_code[stops[self._has_missing]] = True
        codes = opens_code.cumsum(dtype=ROW)
        codes -= codes[firsts][self._columns]
        columns, codes = (part.repeat(np.diff(self._cells)) for part in (self._columns, codes))
        is_settled = ~is_left[columns]
        return domains, CodedCells(columns[is_settled], self._rows[is_settled], codes[is_settled])

    def _by_value(self, columns: HostArray) -> dict[int, Domain]:
        """Equal domains are made once."""
        firsts, stops = self._bounds[:, columns]
        labels = value_labels(self._values[ranges(firsts, stops - firsts)])
        runs = zip(pairwise(bounds_of(stops - firsts).tolist()), self._gaps(columns), strict=True)
        domain_of = cache(partial(Domain, numeric=self._values.dtype != bool))
        domains = [domain_of(labels[start:stop] + gap) for (start, stop), gap in runs]
        return dict(zip(columns.tolist(), domains, strict=True))

    def _in_bins(self, columns: HostArray, starts: HostArray) -> dict[int, Domain]:
        all_cuts = cuts_between(self._values[starts - 1], self._values[starts])
        ends = starts.searchsorted(self._bounds[1, columns]).tolist()
        by_column = (all_cuts[i:j] for i, j in pairwise([0, *ends]))
        facts = zip(columns.tolist(), by_column, self._gaps(columns), strict=True)
        return {k: Domain(intervals(cuts) + gap, True, cuts) for k, cuts, gap in facts}

    def _gaps(self, columns: HostArray) -> list[tuple[None, ...]]:
        """What each column's domain ends with."""
        return [(None,) if is_gapped else () for is_gapped in self._has_missing[columns].tolist()]

    def _may_hide(self, rare: RareRows, bins: int) -> HostArray:
        """Which columns may have a bin that hides a rare class.

        If most cells are not stored, then 0 has a bin to itself, which cannot be cut. Any other bin
        has enough of a class only if the stored cells have.
        """
        from scipy.sparse import csr_array

        is_stored, weights = self._entries.copy(), self._weights
        is_stored.data = np.ones(is_stored.nnz, COUNT)
        shape = int(rare.labels[-1]) + 1, len(weights)
        members = csr_array((weights[rare.rows], (rare.labels, rare.rows)), shape)
        stored, class_sizes = (members @ is_stored).tocoo(), members.sum(axis=1)
        may_hide = bins * (weights.sum() - weights @ is_stored) < weights.sum()
        may_hide |= self._has_missing & bool(self._options.missing)  # since 0 may be a mark
        may_hide[stored.col[PORTION * stored.data >= class_sizes[stored.row]]] = True
        return np.asarray(may_hide)
