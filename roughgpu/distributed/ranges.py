"""Agrees the bins of a column with too many values to send, exactly, in a few rounds.

The summary has *ranges* of values, each as its least, which carries its weight, and its greatest.
Every range that lies at a cut or at an end is split, until those are single values. The cuts are
then those of the whole column, since no rule for them looks at the values between. Further cuts
for rare classes are settled likewise, from the weight of each class in each range.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers, missing_values
from roughgpu.distributed.parts import Coder, Part
from roughgpu.distributed.tasks import Executor, Remote, compute
from roughgpu.distributed.unify_domains import (
    Agreed,
    agreed,
    class_cells,
    fit_attribute,
    summary_encoder,
)
from roughgpu.encoding.hidden_classes import Search, rare_rows
from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu_kernels.table import HostArray

PIECES = 128
"""Into how many each part splits a range. Above ``FEW_VALUES``, so the summary is binned too."""


class _Held(NamedTuple):
    """The ranges in which one part has values, with its greatest value and its weight in each."""

    places: HostArray
    highs: HostArray
    weights: HostArray
    missing: int
    utc: bool


class _Cells(NamedTuple):
    """The weight of pairs of a range and a class. The place after the last is for missing cells."""

    places: HostArray
    classes: HostArray
    weights: HostArray


def by_ranges(
    executor: Executor,
    parts: Sequence[Remote],
    name: str,
    options: Options,
    decision: tuple[str, Agreed] | None,
) -> Agreed | None:
    """The column's domain and coders, or ``None`` if no row that counts has a value.

    The ``decision`` is given if it has a rare class, for which further cuts may be made.
    """
    lows, open_ranges, options = None, None, replace(options, missing=(), missing_by_column={})
    while True:
        new = compute(executor.each(_splits, parts, name=name, ranges=open_ranges))
        if not (new := [values for values in (lows, *new) if values is not None and len(values)]):
            return None
        lows = np.unique(np.concatenate(new))
        highs, weights = lows.copy(), np.zeros(len(lows), np.int64)
        held = compute(executor.each(_held, parts, name=name, lows=lows))
        for part in (part for part in held if len(part.places)):
            highs[part.places] = np.maximum(highs[part.places], part.highs)
            weights[part.places] += part.weights

        is_wide, n = highs > lows, len(lows)
        gaps = np.arange(2 * n + 1) == 2 * n  # the last entry stands for the missing cells
        ends = Numbers(np.concatenate([lows, highs, lows[:1]]), None, gaps, held[0].utc)
        counts = np.concatenate([weights - is_wide, is_wide, [sum(part.missing for part in held)]])
        encoder = summary_encoder(name, ends, counts, options)
        domain, codes = fit_attribute(encoder)
        of_lows, of_highs, of_missing = np.split(codes, [n, 2 * n])
        is_edge = (of_lows != of_highs) | np.append(of_highs[:-1] != of_lows[1:], True)
        is_edge[[0, min(1, n - 1), n - 2]] = True  # beside the ends, which may be infinite
        is_open, is_learnt = is_wide & is_edge, domain.cuts is not None and name not in options.cuts
        if decision and is_learnt and not is_open.any():
            by_part = class_cells(executor, parts, name, decision, Coder(np.arange(n + 1), lows))
            cells = _Cells(*map(np.concatenate, zip(*by_part, strict=True)))
            is_open = is_wide & _visited(lows, weights, of_lows, cells, options.bins)
            if not is_open.any():
                encoder, domain, codes = _with_further_cuts(name, ends, is_wide, cells, options)
                of_lows, _, of_missing = np.split(codes, [n, 2 * n])
        if not is_open.any():
            coder = Coder(np.append(of_lows, of_missing), lows)
            return agreed(encoder, domain, [coder] * len(parts))
        open_ranges = lows[is_open], highs[is_open]


def _visited(
    lows: HostArray, weights: HostArray, bins: HostArray, cells: _Cells, n_bins: int
) -> HostArray:
    """Which ranges the search for further cuts depends on, given the quantile bin of each."""
    rare = rare_rows(cells.classes, cells.weights, True)
    assert rare is not None
    values = lows.view(np.int64) if lows.dtype.kind in "mM" else lows
    search = Search(values, weights, np.flatnonzero(np.diff(bins)) + 1, rare)
    places, bins = cells.places, np.append(bins, int(bins[-1]) + 1)
    search.further_starts(bins[places].take, lambda rows: values[places[rows]], n_bins)
    return np.isin(np.arange(len(lows)), search.visited)


def _with_further_cuts(
    name: str, ends: Numbers, is_wide: HostArray, cells: _Cells, options: Options
) -> tuple[SourceEncoder, Domain, HostArray]:
    """Encode the summary by classes, and give the code of each of its ``ends``.

    A wide range again gives one row's weight to its greatest value, so the quantiles stay.
    """
    n, (places, classes, weights) = len(is_wide), (array[cells.weights > 0] for array in cells)
    givers = np.unique(places, return_index=True)[1][:n][is_wide]
    weights[givers] -= 1
    every_end = np.arange(2 * n + 1)  # with no weight, they only receive their codes
    indices = np.concatenate([every_end, np.where(places < n, places, 2 * n), n + places[givers]])
    weights = np.concatenate([0 * every_end, weights, np.ones_like(givers)])
    classes = np.concatenate([0 * every_end, classes, classes[givers]])
    encoder = summary_encoder(name, ends._replace(indices=indices), weights, options)
    domain, codes = fit_attribute(encoder, classes)
    return encoder, domain, codes[every_end]


def _known(part: Part, name: str) -> tuple[HostArray, HostArray, int]:
    """The sorted values that count, their weights, and that of the missing cells."""
    column, weights = part.columns[name], part.counts(name)
    assert isinstance(column, Numbers)
    missing = missing_values(column)
    counts = weights > 0 if missing is None else (weights > 0) & ~missing
    return column.values[counts], weights[counts], int(weights[~counts].sum())


def _splits(part: Part, name: str, ranges: tuple[HostArray, HostArray] | None) -> HostArray:
    """Evenly spaced values of the part's in each range, its least and greatest among them."""
    values, _, _ = _known(part, name)
    starts, stops = [0], [len(values)]
    if ranges is not None and len(values):
        starts = values.searchsorted(ranges[0]).tolist()
        stops = values.searchsorted(ranges[1], "right").tolist()
    bounds = zip(starts, stops, strict=True)
    places = [np.linspace(i, j - 1, min(j - i, PIECES), dtype=int) for i, j in bounds]
    return values[np.concatenate(places)]


def _held(part: Part, name: str, lows: HostArray) -> _Held:
    (values, weights, missing), utc = _known(part, name), getattr(part.columns[name], "utc", False)
    edges = np.append(values.searchsorted(lows) if len(values) else 0, len(values))
    places, below = np.flatnonzero(np.diff(edges)), np.append(0, weights.cumsum())
    return _Held(places, values[edges[places + 1] - 1], np.diff(below[edges])[places], missing, utc)
