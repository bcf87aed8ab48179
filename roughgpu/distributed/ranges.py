"""Agrees the bins of a column with too many values to send, exactly, in a few rounds.

The summary has *ranges* of values, each as its least, which carries its weight, and its greatest.
Every range that lies at a cut or at an end is split, until those are single values. The cuts are
then those of the whole column, since no rule for them looks at the values between.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers, missing_values
from roughgpu.distributed.parts import Coder, Part
from roughgpu.distributed.tasks import Executor, Remote, compute
from roughgpu.distributed.unify_domains import Agreed, agreed, fit_attribute, summary_encoder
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
    executor: Executor, parts: Sequence[Remote], name: str, options: Options
) -> Agreed | None:
    """The column's domain and coders, or ``None`` if no row that counts has a value."""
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
        if not (is_open := is_wide & is_edge).any():
            coder = Coder(np.append(of_lows, of_missing), lows)
            return agreed(encoder, domain, [coder] * len(parts))
        open_ranges = lows[is_open], highs[is_open]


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
