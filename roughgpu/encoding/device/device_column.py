"""What the host knows of a column that is on a device: its ranges of values, and their weights."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.identifiers import Tally, verdict
from roughgpu.columns.inference import marked, numeric_marks
from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers
from roughgpu.encoding import ranges
from roughgpu.encoding.bins import discretize
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.column_encoder import Encoded
from roughgpu_kernels.common.order_keys import MAX_KEY, KeyCodes, KeyRanges, from_keys, to_keys
from roughgpu_kernels.table import COUNT, HostArray

FIRST_RANGES = 128
"""About so many ranges are counted first. They are chosen to hold equal parts of a sample."""
MAX_CODES = 256
MAX_MARKS = 64


class NeedsRows(Exception):
    """Ranges cannot settle a column, which must therefore be sorted."""


class Plan(NamedTuple):
    """How the columns are to be encoded."""

    options: Options
    binning: Binning
    """With quantiles in place of the methods that depend on the classes."""
    by_classes: str | None = None
    """``counted`` if further cuts may be made, or ``rows`` if the cuts need each row's class."""
    identify: bool = False


class DeviceColumn:
    """Takes in counts of a column's ranges until it knows the domain, and the code of each key.

    ``encode`` is the host's encoding of this column, which is given a stand-in and its weights.
    """

    def __init__(
        self,
        name: str,
        dtype: np.dtype[Any],
        plan: Plan,
        encode: Callable[[Numbers, HostArray, Binning], Encoded],
    ) -> None:
        self._name, self._dtype, self._plan, self._encode = name, dtype, plan, encode
        self._marks = _marked_keys(plan.options.marks(name), dtype)
        self._ranges: KeyRanges | None = None
        self._open = np.zeros(0, np.intp)
        self.settled: tuple[Domain, KeyCodes] | None = None

    def first_ranges(self, sample: HostArray) -> tuple[HostArray, HostArray]:
        """Ranges that cover all keys. Marks and common values have one to themselves."""
        starts, alone = np.unique(sample), self._marks
        if len(starts) > FIRST_RANGES // 2:
            starts = np.sort(sample)[:: len(sample) // FIRST_RANGES]
            alone = np.concatenate([alone, starts[1:][starts[1:] == starts[:-1]]])
        starts = _starts(starts[1:], alone)
        return starts, np.append(starts[1:] - 1, MAX_KEY)

    def open_ranges(self) -> tuple[HostArray, HostArray]:
        assert self._ranges is not None
        return self._ranges.lows[self._open], self._ranges.highs[self._open]

    def take_in(self, counted: KeyRanges, max_open: int) -> None:
        """Add the first ranges, or the pieces of the open ones, and see which are open now."""
        if self._ranges is None:
            self._ranges = _without_marks(counted, self._marks)
        else:
            self._ranges = _with_pieces(self._ranges, self._open, counted)
        self._open = np.flatnonzero(self._judge(self._ranges))[:max_open]

    def _judge(self, counted: KeyRanges) -> HostArray:
        """Which ranges are open. If none is, the column is settled."""
        plan, is_wide = self._plan, counted.highs > counted.lows
        lows, highs = (from_keys(keys, self._dtype) for keys in counted[:2])
        weights = counted.weights.sum(axis=1, dtype=COUNT)
        column, counts = ranges.stand_in(lows, highs, weights, int(counted.missing.sum()))
        domain, codes = self._encode(column, counts, plan.binning)

        is_given = self._name in plan.options.cuts
        is_learnt = domain.cuts is not None and not is_given
        needs_commonest = domain.fill is not None and domain.cuts is not None and is_wide.any()
        _require(not (needs_commonest or (is_learnt and plan.by_classes == "rows")))
        _require(len(domain.values) <= MAX_CODES)
        is_open = np.zeros(len(lows), bool)
        if is_wide.any() and not is_given:
            is_open = is_wide & ranges.lie_at_edges(codes)
        if is_learnt and plan.by_classes == "counted" and not is_open.any():
            further, is_visited = self._further_cuts(counted, lows, weights, codes[: len(lows)])
            if not (is_open := is_wide & is_visited).any() and further:
                cuts = sorted((domain.cuts or ()) + further)
                domain, codes = self._encode(column, counts, Binning("given", cuts=cuts))
                domain = replace(domain, further_cuts=further)
                _require(len(domain.values) <= MAX_CODES)
        if not is_open.any():
            _require(not self._may_identify(lows, highs, weights, int(counts.sum())))
            self.settled = domain, self._key_codes(domain, counted.lows, int(codes[-1]))
        return is_open

    def _further_cuts(
        self, counted: KeyRanges, lows: HostArray, weights: HostArray, bins: HostArray
    ) -> tuple[tuple[Any, ...], HostArray]:
        by_class, options = np.vstack([counted.weights, counted.missing]), self._plan.options
        places, classes = by_class.nonzero()
        cells = ranges.ClassCells(places, classes, by_class[places, classes])
        starts, is_visited = ranges.search_further(
            lows, weights, bins, cells, options.bins, options.weights_are_counts
        )
        return discretize.cuts_before(lows, np.array(starts, np.intp)), is_visited

    def _may_identify(
        self, lows: HostArray, highs: HostArray, weights: HostArray, n_rows: int
    ) -> bool:
        """Whether the column would be an identifier if its ranges were full of whole numbers."""
        options = self._plan.options
        if not (self._plan.identify and len(lows)) or self._name in options.asked_kinds:
            return False
        if lows.dtype.kind == "b" or not (np.isfinite(highs) & (lows == np.trunc(lows))).all():
            return False
        ends = lows[0].item(), highs[-1].item()
        n_values = int(np.where(highs > lows, weights, 1).sum())
        tally = Tally(n_rows, int(weights.sum()), n_values, ends)
        return not options.weights_are_counts or verdict(self._name, tally) is not None

    def _key_codes(self, domain: Domain, lows: HostArray, missing: int) -> KeyCodes:
        edges = lows[1:]
        if domain.cuts is not None:
            edges = to_keys(discretize.thresholds(domain.cuts, self._dtype))
        starts = _starts(edges, self._marks)
        codes = edges.searchsorted(starts, "right")
        codes[starts.searchsorted(self._marks)] = missing
        return KeyCodes(starts, codes, missing)


def _require(condition: bool) -> None:
    if not condition:
        raise NeedsRows


def _starts(edges: HostArray, alone: HostArray) -> HostArray:
    """The least keys of ranges that meet at the edges, in which some keys are alone."""
    return np.unique(np.concatenate([np.zeros(1, np.uint64), edges, alone, alone + 1]))


def _marked_keys(marks: tuple[Any, ...], dtype: np.dtype[Any]) -> HostArray:
    """The keys of the values of a type that stand for a missing cell."""
    if not marks:
        return np.zeros(0, np.uint64)
    values = [np.zeros(0, dtype)]
    for mark in numeric_marks(marks):
        # A huge float equals several integers.
        _require(dtype.kind == "f" or isinstance(mark, int) or not 2**53 <= abs(mark) <= 2**64)
        with suppress(OverflowError, ValueError), np.errstate(all="ignore"):
            values.append(np.array([mark], dtype))
    _require(len(values) <= MAX_MARKS)
    column = marked(Numbers(np.concatenate(values)), marks)
    return to_keys(values[0] if column.missing is None else column.values[column.missing])


def _without_marks(counted: KeyRanges, marks: HostArray) -> KeyRanges:
    if not len(marks):
        return counted
    is_mark = np.isin(counted.lows, marks)
    missing = counted.missing + counted.weights[is_mark].sum(axis=0, dtype=np.uint32)
    lows, highs, weights = (array[~is_mark] for array in counted[:3])
    return KeyRanges(lows, highs, weights, missing)


def _with_pieces(counted: KeyRanges, split: HostArray, pieces: KeyRanges) -> KeyRanges:
    pairs = zip(counted[:3], pieces[:3], strict=True)
    lows, highs, weights = (np.concatenate([np.delete(a, split, 0), new]) for a, new in pairs)
    order = lows.argsort(kind="stable")
    return KeyRanges(lows[order], highs[order], weights[order], counted.missing)
