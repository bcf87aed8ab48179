"""Further cuts round a rare class that is crowded into a small part of a quantile bin.

docs/tables.md has the definition. Here a *position* is a rank among a column's distinct values,
and a *window* is a run of positions inside one bin. Rows and values stay on the host or on their
device, and only a few counts for each bin are judged on the host.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from roughgpu.columns.indices import occurrences
from roughgpu.encoding.bins.quantiles import weight_below
from roughgpu_kernels.table import ROW, Array, HostArray, array_module, to_device_of, to_host

RARE = 4
"""A class is rare if it has under 1/RARE of the rows."""
PORTION = 5
"""A window must hold 1/PORTION of its class."""
STEPS = 32
"""A window's ends are among the values that divide its class's rows into so many equal steps."""
PENALTY = 3
"""A window's score is its fraction of the class, less PENALTY times that of the other rows."""
SCORE = 4
"""The score must reach 1/SCORE."""
ROWS_PER_HIT = 10
"""Where values are evenly spaced, ties are natural, and so many rows are one piece of evidence."""
LEVEL = 1e-6
"""A bound on the chance that a column which is independent of the classes gets a further cut."""
CUTS_PER_BIN = 2
"""A column gets at most so many further cuts for each bin that was asked for."""


Cells: TypeAlias = Callable[[Array], Array]
"""From row indices to an entry for each."""


class RareRows(NamedTuple):
    """The rows of a table's rare classes, sorted by class."""

    rows: Array
    labels: Array
    """The class of each of those rows, as uint16."""
    weights: Array | None
    n_classes: int
    """The number of all classes that have a row."""
    min_count: int
    """Fewer rows of a class may be chance, even if they lie side by side."""
    are_counts: bool
    """Whether the weights say how often a row recurs."""

    def may_hide(self, count: Any, bin_size: Any, class_size: Any) -> Any:
        """Whether a bin has enough of a class, which other rows outnumber there."""
        is_enough = (count >= self.min_count) & (PORTION * count >= class_size)
        return is_enough & (2 * count < bin_size)

    def beside(self, array: Array) -> "RareRows":
        rows, labels = to_device_of(array, self.rows), to_device_of(array, self.labels)
        weights = None if self.weights is None else to_device_of(array, self.weights)
        return self._replace(rows=rows, labels=labels, weights=weights)


def rare_rows(classes: Array, weights: Array | None, are_counts: bool) -> RareRows | None:
    """The rows that bins may hide, or ``None`` if no rare class has enough of them."""
    xp, sizes = array_module(classes), occurrences(classes, int(classes.max()) + 1, weights)
    n_rows, n_classes = int(sizes.sum()), int(np.count_nonzero(sizes))
    side_by_side = ((n, _log_chance(n, n, n, n, n_rows, n_classes)) for n in range(1, STEPS + 1))
    min_count = next((n for n, chance in side_by_side if chance <= math.log(LEVEL)), STEPS + 1)
    if not (is_rare := (sizes >= min_count) & (RARE * sizes < n_rows)).any():
        return None
    is_wanted = to_device_of(classes, is_rare)[classes]
    if weights is not None:
        is_wanted &= weights > 0
    labels, rows = classes[is_wanted].astype(np.uint16), xp.flatnonzero(is_wanted).astype(ROW)
    order = xp.argsort(labels, kind="stable")
    rows = rows[order]
    rare_weights = None if weights is None else weights[rows]
    return RareRows(rows, labels[order], rare_weights, n_classes, min_count, are_counts)


class _Suspect(NamedTuple):
    """The rows of one class in the bin of the positions from ``start`` up to ``stop``."""

    start: int
    stop: int
    values: Array
    """The value of each row, in order."""
    below: Array
    """The weight before each of those rows, and last that of all."""
    class_size: int
    """The weight of the class's known cells in the whole column."""


class Search:
    """Finds the further cuts of a column, from its sorted values, their weights and its bins.

    ``visited`` collects the positions on which the cuts depend. Any run of other positions can be
    merged into one without changing them, which lets shards work with ranges of values.
    """

    def __init__(self, distinct: Array, counts: Array, starts: HostArray, rare: RareRows) -> None:
        self._distinct, self._counts, self._starts = distinct, counts, starts
        self._xp, self._rare = array_module(distinct), rare.beside(distinct)
        self.visited: list[int] = []

    def further_starts(self, bins_of: Cells, values_of: Cells, bins: int) -> list[int]:
        """The positions where further bins start.

        ``bins_of`` gives the bins of some rows, with the number of bins for a missing cell, and
        ``values_of`` their values. ``bins`` is the number that was asked for.
        """
        suspects, starts = list(self._suspects(bins_of, values_of)), set[int]()
        while suspects:
            windows = [self._window(suspect, is_first_round=not starts) for suspect in suspects]
            for _, ends in sorted(filter(None, windows)):
                if len(starts.union(ends)) <= CUTS_PER_BIN * bins:
                    starts.update(ends)
            suspects = [piece for suspect in suspects for piece in self._pieces(suspect, starts)]
        return sorted(starts)

    def _suspects(self, bins_of: Cells, values_of: Cells) -> Iterator[_Suspect]:
        """The classes and bins whose counts alone do not rule a window out."""
        xp, rare, bounds = self._xp, self._rare, [0, *self._starts.tolist(), len(self._counts)]
        bin_sizes = to_host(xp.add.reduceat(self._counts, xp.array(bounds[:-1])))
        if bin_sizes.max() <= 2 * rare.min_count:
            return
        row_bins = bins_of(rare.rows)
        labels, bins, counts = _counts_by_bin(rare, row_bins, len(bin_sizes))
        class_sizes = np.bincount(labels, counts)[labels]
        for k in np.flatnonzero(rare.may_hide(counts, bin_sizes[bins], class_sizes)).tolist():
            b, label = int(bins[k]), int(labels[k])
            first, last = rare.labels.searchsorted(xp.array([label, label + 1], np.uint16)).tolist()
            chosen = first + xp.flatnonzero(row_bins[first:last] == b)
            values = values_of(rare.rows[chosen])
            if rare.weights is None:
                values, below = xp.sort(values), xp.arange(len(values) + 1)
            else:
                order = values.argsort()
                values = values[order]
                below = weight_below(rare.weights[chosen[order]])
            yield _Suspect(bounds[b], bounds[b + 1], values, below, int(class_sizes[k]))

    def _pieces(self, suspect: _Suspect, starts: set[int]) -> Iterator[_Suspect]:
        """The suspects in the bins into which new cuts have split a suspect's bin."""
        start, stop, values, below, class_size = suspect
        if not (inner := sorted(position for position in starts if start < position < stop)):
            return
        runs = itertools.pairwise([start, *inner, stop])
        firsts = values.searchsorted(self._distinct[self._xp.array(inner)]).tolist()
        rows = itertools.pairwise([0, *firsts, len(values)])
        for run, (i, j) in zip(runs, rows, strict=True):
            if self._rare.may_hide(int(below[j] - below[i]), self._weight(*run), class_size):
                yield _Suspect(*run, values[i:j], below[i : j + 1] - below[i], class_size)

    def _window(self, suspect: _Suspect, is_first_round: bool) -> tuple[float, list[int]] | None:
        """If the class is hidden, the log of the chance of its best window, and the new starts."""
        start, stop, values, class_below, class_size = suspect
        count, bin_size = int(class_below[-1]), self._weight(start, stop)
        xp, n_others = self._xp, bin_size - count
        ranks = xp.arange(STEPS + 1) * (count - 1) // STEPS
        end_values = xp.unique(values[class_below.searchsorted(ranks, "right") - 1])
        ends = self._distinct.searchsorted(end_values)
        self.visited += ends.tolist()

        rows = [values.searchsorted(end_values), values.searchsorted(end_values, "right")]
        of_class = to_host(
            class_below[xp.stack(rows)]
        )  # the weight before each end, and through it
        of_others = to_host(self._below[xp.stack([ends, ends + 1])] - self._below[start]) - of_class
        # Scores are in units of 1 / (count * n_others). With 2³¹ rows they stay under 2⁶².
        before, through = of_class * n_others - PENALTY * of_others * count
        scores = through - np.minimum.accumulate(before)
        last = int(scores.argmax())
        first = int(before[: last + 1].argmin())
        held = int(of_class[1, last] - of_class[0, first])
        if SCORE * int(scores[last]) < count * n_others or PORTION * held < class_size:
            return None

        low, high = int(ends[first]), int(ends[last]) + 1
        n_hits = max(last - first + 1, held // ROWS_PER_HIT if self._has_natural_ties else 0)
        # A later round looks inside a bin that was chosen for being full of a class.
        size, n_rows = (class_size, int(self._below[-1])) if is_first_round else (count, bin_size)
        chance = _log_chance(
            n_hits, held, size, self._weight(low, high), n_rows, self._rare.n_classes
        )
        if chance > math.log(LEVEL):
            return None
        self.visited += [max(low - 1, start), min(high, stop - 1)]
        return chance, sorted({low, high} - {start, stop})

    def _weight(self, start: int, stop: int) -> int:
        return int(self._below[stop] - self._below[start])

    @functools.cached_property
    def _below(self) -> Array:
        return weight_below(self._counts)

    @functools.cached_property
    def _has_natural_ties(self) -> bool:
        """Whether the values are evenly spaced, as counts and rounded numbers are.

        Otherwise rows that tie are taken for copies of one row, which are no further evidence.
        """
        starts = to_device_of(self._distinct, self._starts)
        lows, highs = self._distinct[starts - 1].tolist(), self._distinct[starts].tolist()
        gaps = sorted(high - low for low, high in zip(lows, highs, strict=True))
        n_equal = max((len(gaps) + 1) // 2, 4)
        runs = zip(gaps, gaps[n_equal - 1 :], strict=False)
        return self._rare.are_counts and any(1000 * (wide - gap) < gap for gap, wide in runs)


def _counts_by_bin(rare: RareRows, row_bins: Array, n_bins: int) -> tuple[HostArray, ...]:
    """The class, the bin and the weight of each pair of a rare class and a bin that has a row."""
    width = n_bins + 1
    keys = rare.labels.astype(np.int32) * width + row_bins
    if (n_keys := (int(rare.labels[-1]) + 1) * width) <= max(len(keys), 4096):
        counts = occurrences(keys, n_keys, rare.weights)
        counts = counts[keys := np.flatnonzero(counts)]
    else:
        keys, indices = array_module(keys).unique(keys, return_inverse=True)
        keys, counts = to_host(keys), occurrences(indices, len(keys), rare.weights)
    labels, bins = np.divmod(keys, width)
    is_known = bins < n_bins
    return labels[is_known], bins[is_known], counts[is_known]


def _log_chance(
    n_hits: int, held: int, class_size: int, n_inside: int, n_rows: int, n_classes: int
) -> float:
    """The log of a bound on the chance that any class has so many hits in so small a window.

    Some d of n random rows lie together in a fraction p of all rows with a chance of at most
    d · C(n, d) · pᵈ⁻¹. The class is scaled down as its ``held`` rows were to make ``n_hits``.
    """
    size = n_hits * class_size / held
    ways = math.lgamma(size + 1) - math.lgamma(n_hits) - math.lgamma(size - n_hits + 1)
    tries = n_classes * min(class_size, STEPS)
    return ways + (n_hits - 1) * math.log(n_inside / n_rows) + math.log(tries)
