"""Gives each cell of a column its code: the rank of its value or bin, with missing cells last.

Rows of weight 0 do not count, so a value that only they hold gets no code of its own.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns import datetimes
from roughgpu.columns.domain import Domain, intervals
from roughgpu.columns.indices import occurrences, take
from roughgpu.columns.options import CUT_BY_CLASSES
from roughgpu.columns.source import FEW_VALUES, Categories, Numbers, missing_values
from roughgpu.encoding.bins import discretize
from roughgpu.encoding.bins.cutting import binned, edges_reached, first_cuts, further_cuts
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.errors import InputError
from roughgpu_kernels.table import (
    COUNT,
    Array,
    HostArray,
    array_module,
    code_type,
    to_host,
)


class Encoded(NamedTuple):
    """A column's domain, and its codes as (n_rows,) unsigned integers."""

    domain: Domain
    codes: Array


def encode(
    column: Numbers | Categories, weights: Array | None, binning: Binning | None, fill: bool = False
) -> Encoded:
    """Encode a column, in bins if it has many numbers. ``weights`` is on the column's side.

    With ``fill``, missing cells take the code of the commonest value.
    """
    binning = None if binning and binning.method == "none" else binning
    if isinstance(column, Categories):
        domain, codes = _encode_categories(column, weights, fill)
    elif datetimes.is_temporal(column):
        domain, codes = _encode_dates(column, weights, binning, fill)
    else:
        domain, codes = _encode_numbers(column, weights, binning, fill)
    if column.indices is None:
        return Encoded(domain, codes)
    unchanged = len(codes) == len(domain.values) and (codes == np.arange(len(codes))).all()
    return Encoded(domain, column.indices if unchanged else take(codes, column.indices))


def encode_in_bins(
    name: str,
    column: Numbers | Categories,
    weights: Array | None,
    cuts: Sequence[Any],
    fill: bool = False,
) -> Encoded:
    """Encode a column in the bins between cuts that are known already."""
    if not isinstance(column, Numbers):
        raise InputError(f"{name!r} has cuts, so it must hold numbers or dates.")
    column = discretize.fitted_to_cuts(column, cuts)
    binning = Binning("given", cuts=discretize.checked_cuts(name, cuts, column))
    return encode(column, weights, binning, fill)


def value_counts(column: Numbers, weights: Array | None) -> tuple[Array, Array]:
    """A column's sorted distinct values that are known, and the weight of each."""
    if column.indices is not None:
        weights = occurrences(column.indices, len(column.values), weights)
    return _tally(column.values, missing_values(column), weights, True)[:2]


def middle_commonest(counts: HostArray) -> int:
    """Of a measurement whose values all tie, the middle one is more typical than the least."""
    tied = np.flatnonzero(counts == counts.max())
    return int(tied[(len(tied) - 1) // 2])


def value_labels(distinct: Array) -> tuple[Any, ...]:
    """Numbers as a domain lists them. Zero has no sign."""
    return tuple((distinct + 0 if distinct.dtype.kind == "f" else distinct).tolist())


def _encode_categories(column: Categories, weights: Array | None, fill: bool) -> Encoded:
    occurring = column.values
    if weights is not None or fill:
        counts = occurrences(column.indices, len(occurring), weights)
        occurring = list(itertools.compress(occurring, counts))
    distinct = set(occurring)
    values = (*sorted_values(distinct - {None}), *distinct & {None})
    ranks = {value: rank for rank, value in enumerate(values)}
    codes = np.array([ranks.get(value, 0) for value in column.values], code_type(len(values)))
    if not (fill and None in distinct and len(values) > 1):
        return Encoded(Domain(values, False, spellings=column.spellings), codes)
    commonest = np.bincount(codes, counts)[: len(values) - 1].argmax()
    codes[codes == len(values) - 1] = commonest
    return Encoded(Domain(values[:-1], False, None, values[commonest], column.spellings), codes)


def sorted_values(values: set[Any]) -> list[Any]:
    try:
        return sorted(values)
    except TypeError:  # types that do not compare, as words and numbers
        return sorted(values, key=lambda value: (type(value).__name__, str(value)))


def _encode_dates(
    column: Numbers, weights: Array | None, binning: Binning | None, fill: bool
) -> Encoded:
    """Dates and durations are encoded as counts of their unit."""
    values, dates = column.values, binning.cuts if binning else ()
    if np.datetime_data(values.dtype)[0] in "YM":  # whose lengths vary
        values = values.astype(f"{values.dtype.kind}8[D]")
    dtype = values.dtype
    if binning and dates:
        tick = datetimes.nanoseconds(np.int64(1).view(dtype))
        binning = binning._replace(cuts=[-(-datetimes.nanoseconds(cut) // tick) for cut in dates])
    ticks = Numbers(values.view(np.int64), column.indices, missing_values(column))
    domain, codes = _encode_numbers(ticks, weights, binning, fill)

    def objects(numbers: Sequence[Any]) -> tuple[Any, ...]:
        array = np.array([math.ceil(number) for number in numbers], np.int64).view(dtype)
        return tuple(datetimes.as_objects(array, column.utc))

    if dates:
        cuts: Any = tuple(datetimes.as_objects(np.array([cut]), column.utc)[0] for cut in dates)
    else:
        cuts = None if domain.cuts is None else objects(domain.cuts)
    known = domain.values[: domain.n_known]
    labels = objects(known) if cuts is None else intervals(cuts)
    filled = None if domain.fill is None else labels[known.index(domain.fill)]
    labels, further = (*labels, *domain.values[len(known) :]), objects(domain.further_cuts)
    dated = Domain(labels, False, cuts, filled, further_cuts=further, cut_by=domain.cut_by)
    return Encoded(dated, codes)


def _encode_numbers(
    column: Numbers, weights: Array | None, binning: Binning | None, fill: bool
) -> Encoded:
    """The domain, and a code for each of ``column.values``."""
    if not column.values.flags.c_contiguous:  # a matrix's column, which is read several times
        column = column._replace(values=column.values.copy())
    missing = missing_values(column)
    may_be_cut = binning is not None and len(column.values) > FEW_VALUES
    by_value = weights
    if column.indices is not None and (weights is not None or may_be_cut or fill):
        by_value = occurrences(column.indices, len(column.values), weights)
    has_cuts = binning is not None and binning.method == "given"
    distinct, counts, any_missing = _tally(column.values, missing, by_value, fill or not has_cuts)

    cuts, further = None, tuple[Any, ...]()
    if binning and (has_cuts or len(distinct) > FEW_VALUES):
        cuts = first_cuts(binning, column, weights, distinct, counts)
        edges, codes = binned(column.values, cuts, any_missing)
        if further := further_cuts(binning, column, distinct, counts, edges, codes, missing):
            cuts = tuple(sorted(cuts + further))
            edges, codes = binned(column.values, cuts, any_missing)
        labels = intervals(cuts)
    else:
        edges = distinct[1:]
        labels = value_labels(distinct)
        codes = edges_reached(column.values, edges, code_type(len(labels) + any_missing))

    cut_by = (
        binning.method
        if binning and cuts is not None and binning.method in CUT_BY_CLASSES
        else None
    )
    domain = Domain(labels, column.values.dtype != bool, cuts, further_cuts=further, cut_by=cut_by)
    if any_missing and fill and len(distinct):
        counts = to_host(counts)
        commonest = to_host(distinct)[counts.argmax() if cuts is None else middle_commonest(counts)]
        code = int(np.searchsorted(to_host(edges), commonest, side="right"))
        codes[missing] = code
        return Encoded(replace(domain, fill=labels[code]), codes)
    if missing is not None:
        codes[missing] = len(labels) + any_missing - 1
    return Encoded(replace(domain, values=(*labels, None)) if any_missing else domain, codes)


def _tally(
    values: Array, missing: Array | None, weights: Array | None, needs_counts: bool
) -> tuple[Array, Array, bool]:
    """The sorted distinct values, their counts, and whether a missing one counts too.

    Unless it ``needs_counts``, the first two are empty, which saves a sort.
    """
    xp = array_module(values)
    any_missing = False
    if missing is not None and missing.any().item():
        any_missing = weights is None or bool(weights[missing].any().item())
        values, weights = values[~missing], None if weights is None else weights[~missing]
    if not (needs_counts and len(values)):
        return values[:0], xp.zeros(0, COUNT), any_missing
    if weights is None:
        return *_runs(xp.sort(values)), any_missing
    distinct, positions = xp.unique(values, return_inverse=True)
    counts = xp.bincount(positions, weights=weights.astype(np.float64)).astype(COUNT)
    return distinct[counts > 0], counts[counts > 0], any_missing


def _runs(ordered: Array) -> tuple[Array, Array]:
    """The distinct values among sorted ones, and how often each occurs."""
    xp = array_module(ordered)
    is_edge = xp.ones(len(ordered) + 1, bool)
    is_edge[1:-1] = ordered[1:] != ordered[:-1]
    if xp is np and is_edge.all():  # as for most measurements
        return ordered, np.broadcast_to(COUNT(1), len(ordered))
    edges = xp.flatnonzero(is_edge)
    return ordered[edges[:-1]], edges[1:] - edges[:-1]
