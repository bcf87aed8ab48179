"""Finds the values, the quantile bins and the codes of many short columns from one sort."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from roughgpu.columns.domain import Domain, intervals
from roughgpu.columns.identifiers import Tally, may_have_enough_values, verdict
from roughgpu.columns.source import FEW_VALUES
from roughgpu.encoding.bins.discretize import Binning, cuts_between
from roughgpu.encoding.bins.hidden_classes import RareRows
from roughgpu.encoding.bins.quantiles import starts_in_columns
from roughgpu.encoding.column_encoder import value_labels
from roughgpu_kernels.table import HostArray

MAX_BINS = 100
"""Each cell is compared with each cut, and the code must fit a byte."""

NewDomain: TypeAlias = Callable[..., Domain]
"""Makes the domain of one of a slab's columns from its values and any ``cuts``."""


class SortedSlab:
    """Columns with their distinct values laid end to end. A *position* is a place in that order.

    cells : (n_columns, n_rows), C-contiguous
    missing : (n_columns, n_rows) bool, or ``None``
    """

    def __init__(self, cells: HostArray, missing: HostArray | None, domain_of: NewDomain) -> None:
        self._domain_of = domain_of
        n_columns, n_rows = cells.shape
        self._cells = cells
        self._missing = missing if missing is not None and missing.any() else None
        self._n_known = np.full(n_columns, n_rows)
        ordered = cells.astype(np.int32 if cells.itemsize < 4 else cells.dtype)  # quicker to sort
        if self._missing is not None:
            self._n_known -= np.count_nonzero(self._missing, axis=1)
            greatest = np.inf if ordered.dtype.kind == "f" else np.iinfo(ordered.dtype).max
            np.copyto(ordered, greatest, where=self._missing)
        ordered.sort()
        self.has_missing = self._n_known < n_rows
        self._ordered = ordered = ordered.ravel()

        first_cells = np.arange(n_columns) * n_rows
        ends = np.array([first_cells, first_cells + self._n_known])
        is_new = np.ones(cells.size + 1, bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:-1])
        is_new[ends] = True
        self._below = np.flatnonzero(is_new)
        self._bounds = self._below.searchsorted(ends)
        self._n_values = self._bounds[1] - self._bounds[0]

    def may_be_identifiers(self, names: Sequence[str]) -> HostArray:
        """Which columns would be identifiers, if all their numbers were whole as a few are."""
        (firsts, stops), n_rows = self._bounds, self._cells.shape[1]
        probes = self._values(np.array([firsts, (firsts + stops) // 2, stops - 1]).clip(0))
        suspects = may_have_enough_values(self._n_values, self._n_known) & (probes.dtype != bool)
        if probes.dtype.kind == "f":
            suspects &= (np.isfinite(probes) & (probes == np.trunc(probes))).all(axis=0)
        n_known, n_values = self._n_known.tolist(), self._n_values.tolist()
        lows, _, highs = probes.tolist()
        for k in np.flatnonzero(suspects).tolist():
            tally = Tally(n_rows, n_known[k], n_values[k], (lows[k], highs[k]))
            suspects[k] = verdict(names[k], tally) is not None
        return suspects

    def encode(self, binning: Binning, wanted: HostArray) -> tuple[dict[int, Domain], HostArray]:
        """The domains of those wanted columns that can be settled, and a row of codes for all."""
        codes, domains = np.empty(self._cells.shape, np.uint8), dict[int, Domain]()
        has_many = self._n_values > FEW_VALUES
        if len(columns := np.flatnonzero(wanted & ~has_many & (self._n_values > 0))):
            domains |= self._by_value(columns, codes)
        is_by_quantiles = binning.method in ("auto", "quantile") and binning.bins <= MAX_BINS
        if is_by_quantiles and len(columns := np.flatnonzero(wanted & has_many)):
            domains |= self._in_bins(columns, binning, codes)
        return domains, codes

    def _by_value(self, columns: HostArray, codes: HostArray) -> dict[int, Domain]:
        (firsts, stops), n_values = self._bounds[:, columns, None], self._n_values[columns]
        bounds = np.minimum(firsts + np.arange(n_values.max() + 1), stops)
        codes[columns] = self._codes(columns, bounds, n_values)
        labels = value_labels(self._values(bounds[bounds < stops]))
        keys = [
            values + gap
            for values, gap in zip(_split(labels, n_values), self._gaps(columns), strict=True)
        ]
        domains = {values: self._domain_of(values) for values in set(keys)}
        return dict(zip(columns.tolist(), map(domains.__getitem__, keys), strict=True))

    def _in_bins(self, columns: HostArray, binning: Binning, codes: HostArray) -> dict[int, Domain]:
        firsts, stops = self._bounds[:, columns]
        starts = starts_in_columns(self._below, self._bounds[:, columns], binning.bins)
        n_cuts = starts.searchsorted(stops) - starts.searchsorted(firsts)
        bounds = stops[:, None].repeat(n_cuts.max() + 2, axis=1)
        bounds[:, 0] = firsts
        bounds[:, 1:][np.arange(n_cuts.max() + 1) < n_cuts[:, None]] = starts
        codes[columns] = bins = self._codes(columns, bounds, n_cuts + 1)

        all_cuts = cuts_between(self._values(starts - 1), self._values(starts))
        facts = zip(columns.tolist(), _split(all_cuts, n_cuts), self._gaps(columns), strict=True)
        domains = {k: self._domain_of(intervals(cuts) + gap, cuts=cuts) for k, cuts, gap in facts}
        if (rare := binning.rare()) is not None:
            for k in columns[_may_hide(rare, bins, np.diff(self._below[bounds]))].tolist():
                del domains[k]
        return domains

    def _codes(self, columns: HostArray, bounds: HostArray, n_codes: HostArray) -> HostArray:
        """The codes of columns, given the positions where each starts, padded with the last."""
        rows = slice(None) if len(columns) == len(self._cells) else columns
        cells, limits = self._cells[rows], n_codes.astype(np.uint8)[:, None]
        codes, is_reached = np.zeros(cells.shape, np.uint8), np.empty(cells.shape, bool)
        for edges in self._values(np.minimum(bounds[:, 1:-1], bounds[:, -1:] - 1)).T:
            codes += np.greater_equal(cells, edges[:, None], out=is_reached).view(np.uint8)
        if n_codes.min() < n_codes.max():
            np.minimum(codes, limits - 1, out=codes)
        if self._missing is not None:
            np.copyto(codes, limits, where=self._missing[rows])
        return codes

    def _values(self, positions: HostArray) -> HostArray:
        return self._ordered.take(self._below[positions], mode="clip").astype(self._cells.dtype)

    def _gaps(self, columns: HostArray) -> list[tuple[None, ...]]:
        """What each column's domain ends with."""
        return [(None,) if is_gapped else () for is_gapped in self.has_missing[columns].tolist()]


def _split(items: tuple[Any, ...], lengths: HostArray) -> list[tuple[Any, ...]]:
    return [items[i:j] for i, j in itertools.pairwise([0, *lengths.cumsum().tolist()])]


def _may_hide(rare: RareRows, codes: HostArray, bin_sizes: HostArray) -> HostArray:
    """Which columns have a bin whose counts do not rule out that it hides a rare class.

    ``bin_sizes`` is (n_columns, n_bins), and is 0 for a code that stands for missing cells.
    """
    labels = np.append(0, (np.diff(rare.labels) > 0).cumsum())
    shape = len(codes), int(labels[-1]) + 1, bin_sizes.shape[1] + 1
    keys = codes.take(rare.rows, axis=1) + labels * shape[2]
    keys += np.arange(shape[0])[:, None] * (shape[1] * shape[2])
    counts = np.bincount(keys.ravel(), minlength=np.prod(shape)).reshape(shape)[..., :-1]
    counts *= bin_sizes[:, None] > 0
    is_suspect = rare.may_hide(counts, bin_sizes[:, None], counts.sum(axis=2, keepdims=True))
    return np.asarray(is_suspect.any(axis=(1, 2)))
