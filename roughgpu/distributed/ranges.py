"""Agrees the bins of a column with too many values to send, exactly, in a few rounds.

The summary has *ranges* of values, which are split and judged as ``encoding/ranges.py`` describes.
Further cuts for rare classes are settled likewise, from the weight of each class in each range.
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
from roughgpu.encoding.ranges import ClassCells, lie_at_edges, search_further, stand_in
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
        ends, counts = stand_in(lows, highs, weights, sum(part.missing for part in held))
        ends = ends._replace(utc=held[0].utc)
        encoder = summary_encoder(name, ends, counts, options)
        domain, codes = fit_attribute(encoder)
        of_lows, _, of_missing = np.split(codes, [n, 2 * n])
        is_open = is_wide & lie_at_edges(codes)
        is_learnt = domain.cuts is not None and name not in options.cuts
        if decision and is_learnt and not is_open.any():
            by_part = class_cells(executor, parts, name, decision, Coder(np.arange(n + 1), lows))
            cells = ClassCells(*map(np.concatenate, zip(*by_part, strict=True)))
            is_open = is_wide & search_further(lows, weights, of_lows, cells, options.bins)[1]
            if not is_open.any():
                encoder, domain, codes = _with_further_cuts(name, ends, is_wide, cells, options)
                of_lows, _, of_missing = np.split(codes, [n, 2 * n])
        if not is_open.any():
            coder = Coder(np.append(of_lows, of_missing), lows)
            return agreed(encoder, domain, [coder] * len(parts))
        open_ranges = lows[is_open], highs[is_open]


def _with_further_cuts(
    name: str, ends: Numbers, is_wide: HostArray, cells: ClassCells, options: Options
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
