"""The representatives that rules are grown on, as bits, and the conditions that select them.

A *cell* is the rows of one class that agree on the attributes, with their number as its weight. A
set of cells is a Python integer, and the backend counts its intersection with every value at once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from roughgpu import limits
from roughgpu.errors import InputError
from roughgpu.reading.domain import Domain
from roughgpu.wording import size
from roughgpu_kernels import bitsets
from roughgpu_kernels.encoded import NO_ROW, HostArray, to_host
from roughgpu_kernels.protocol import Backend
from roughgpu_kernels.row_sets import RowSets

CACHED_WORDS = 1 << 24


class Span(NamedTuple):
    """A condition: that an attribute's code lies from ``low`` to ``high``, both included."""

    attribute: int
    low: int
    high: int


class Cells:
    def __init__(
        self, backend: Backend, attributes: Sequence[int], domains: Sequence[Domain]
    ) -> None:
        table = backend.table
        blocks, classes = backend.partition(attributes), to_host(table.classes)[: table.n_rows]
        weights = (
            np.ones(table.n_rows, np.uint32) if table.weights is None else to_host(table.weights)
        )
        rows = np.flatnonzero(blocks != NO_ROW)
        rows = rows[np.lexsort([classes[rows], weights[rows]])]
        self._blocks, self._classes = blocks[rows], classes[rows]
        self.n_words, self.all = bitsets.n_words(len(rows)), (1 << len(rows)) - 1

        sizes = [*(table.sizes[a] for a in attributes), table.n_classes]
        starts = np.cumsum([0, *sizes]).tolist()
        if (n_bytes := 8 * self.n_words * starts[-1]) > limits.MAX_BITSET_BYTES:
            raise InputError(
                f"A bit for each value and different row takes {size(n_bytes)}, and the limit is "
                f"{size(limits.MAX_BITSET_BYTES)}. Use a reduct's attributes, or fewer values."
            )
        self._words = np.zeros((self.n_words, starts[-1]), bitsets.WORD)
        places, bits = np.divmod(np.arange(len(rows), dtype=np.uint64), np.uint64(64))
        places, bits = places.astype(np.intp) * starts[-1], np.uint64(1) << bits
        for a, start in zip([*attributes, None], starts, strict=False):
            codes = self._classes if a is None else to_host(table.codes[a])[rows]
            np.add.at(self._words.reshape(-1), places + start + codes, bits)
        self._intersect = backend.intersections(RowSets.of(self._words, weights[rows]))
        self._first_class = starts[-2]

        self.spans = [
            span for a, d in zip(attributes, domains, strict=True) for span in _spans(a, d)
        ]
        first_line = dict(zip(attributes, starts, strict=False))
        self._lows = np.array([first_line[a] + low for a, low, _ in self.spans], np.intp)
        self._ends = np.array([first_line[a] + high + 1 for a, _, high in self.spans], np.intp)
        self._has_ranges = bool((self._ends - self._lows > 1).any())
        self.selected = lru_cache(CACHED_WORDS // self.n_words + 1)(self._selected)

    def approximation(self, number: int, upper: bool) -> int:
        """The cells of a class's lower or upper approximation."""
        is_own = self._classes == number
        is_marked = np.zeros(int(self._blocks.max()) + 1, bool)
        is_marked[self._blocks[is_own if upper else ~is_own]] = True
        inside = is_marked[self._blocks] if upper else ~is_marked[self._blocks]
        return int.from_bytes(np.packbits(inside, bitorder="little"), "little")

    def by_condition(self, *sets: int) -> HostArray:
        """For each of some sets, its weight within each condition."""
        counts = self._counts(sets)
        if not self._has_ranges:
            return counts.take(self._lows, axis=1)
        below = np.zeros((len(sets), counts.shape[1] + 1), counts.dtype)
        counts.cumsum(axis=1, out=below[:, 1:])
        return below.take(self._ends, axis=1) - below.take(self._lows, axis=1)

    def by_class(self, cells: int) -> list[int]:
        return self._counts([cells])[0, self._first_class :].tolist()

    def _counts(self, sets: Sequence[int]) -> HostArray:
        data = b"".join([cells.to_bytes(8 * self.n_words, "little") for cells in sets])
        return self._intersect(np.ndarray((len(sets), self.n_words), bitsets.WORD, data))

    def _selected(self, condition: int) -> int:
        """The cells that meet a condition."""
        words = self._words[:, self._lows[condition] : self._ends[condition]]
        return int.from_bytes(np.bitwise_or.reduce(words, axis=1).tobytes(), "little")


def _spans(attribute: int, domain: Domain) -> list[Span]:
    """Each value; and for bins, all up to one and all from one on. Two of those make any range."""
    n_values = len(domain.values)
    spans = [Span(attribute, code, code) for code in range(n_values if n_values > 1 else 0)]
    if domain.cuts is not None:
        last = n_values - 1 - domain.has_missing
        spans += [Span(attribute, 0, high) for high in range(1, last)]
        spans += [Span(attribute, low, last) for low in range(1, last)]
    return spans
