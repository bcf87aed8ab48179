"""The representatives that rules are grown on, as bits, and the conditions that select them.

A *group* is the rows of one class that agree on the attributes, with their number as its weight. A
set of groups is (n_words,) uint64, with a bit for each.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.approximations.definition import approximations
from roughgpu.columns.domain import Domain, is_ordered
from roughgpu.utils import memory
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.rule_growth import Conditions, RowSets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, NO_ROW, HostArray, to_host

SORTED_BY = 16
"""The number of attributes by which the groups are sorted."""
COUNTED_BY_ROW = 6
"""Groups may be counted one by one, not as bits, if attributes have so many values on average."""
MAX_BYTES = 1 << 30
"""If two bits for each value and group take more, the groups of each value are listed instead."""


class Span(NamedTuple):
    """A condition: that an attribute's code lies from ``low`` to ``high``, both included."""

    attribute: int
    low: int
    high: int


class RuleGroups:
    def __init__(
        self, backend: Backend, attributes: Sequence[int], domains: Sequence[Domain]
    ) -> None:
        blocks = to_host(backend.first_rows(attributes))
        rows = np.flatnonzero(blocks != NO_ROW)
        sizes = [backend.sizes[a] for a in attributes]
        starts = np.cumsum([0, *sizes]).tolist()
        classes, weights = backend.host_classes()[rows], backend.host_weights()[rows]
        columns = [backend.host_column(a) for a in attributes]
        # With like groups in one word, a condition keeps or clears most words whole.
        narrowest = [columns[j][rows] for j in np.argsort(sizes, kind="stable")[:SORTED_BY]]
        order = np.lexsort([*narrowest[::-1], classes, weights])
        rows, self.classes, self.weights = rows[order], classes[order], weights[order].astype(COUNT)
        self._blocks = blocks[rows]
        self._block_sizes = np.bincount(self._blocks, self.weights)

        self.spans = [
            span for a, d in zip(attributes, domains, strict=True) for span in _spans(a, d)
        ]
        first_set = dict(zip(attributes, starts, strict=False))
        lows = np.array([first_set[a] + low for a, low, _ in self.spans], np.uint32)
        ends = np.array([first_set[a] + high + 1 for a, _, high in self.spans], np.uint32)
        unbinned = {a for a, domain in zip(attributes, domains, strict=True) if domain.cuts is None}
        is_fine = np.array([low < high and a in unbinned for a, low, high in self.spans], bool)
        sets = _row_sets([column[rows] for column in columns], starts, self.weights)
        self.conditions = Conditions.of(sets, lows, ends, is_fine)

    def approximation(self, number: int, upper: bool, precision: Fraction) -> HostArray:
        """The groups of a class's lower or upper approximation."""
        inside = np.bincount(self._blocks, self.weights * (self.classes == number))
        in_lower, in_upper = approximations(inside, self._block_sizes - inside, precision)
        return bitsets.packed((in_upper if upper else in_lower)[self._blocks][None])[0]


def _row_sets(columns: list[HostArray], starts: list[int], weights: HostArray) -> RowSets:
    """The groups of each value, as bits or members or both. ``starts`` has each column's first."""
    n_groups, n_sets, members = len(weights), starts[-1] + 1, None
    if starts[-1] > COUNTED_BY_ROW * len(columns):
        members = np.tile(np.array(starts, np.uint32), (n_groups, 1))
        for j, column in enumerate(columns):
            members[:, j] += column.astype(np.uint32)
        n_bytes = 16 * bitsets.n_words(n_groups) * n_sets
        if n_bytes > min(MAX_BYTES, memory.free_bytes() // 2):
            return RowSets.of(np.empty((0, n_sets), bitsets.WORD), weights, members)

    words = np.zeros((bitsets.n_words(n_groups), n_sets), bitsets.WORD)
    places, bits = np.divmod(np.arange(n_groups, dtype=np.uint64), np.uint64(64))
    places, bits = places.astype(np.intp) * n_sets, np.uint64(1) << bits
    for column, start in zip(columns, starts, strict=False):
        np.add.at(words.reshape(-1), places + start + column, bits)
    words[:, -1] = bitsets.packed(np.ones((1, n_groups), bool))[0]
    return RowSets.of(words, weights, members)


def _spans(attribute: int, domain: Domain) -> list[Span]:
    """Each value; and if they are ordered, all up to one and all from one on, which make ranges."""
    n_values = len(domain.values)
    spans = [Span(attribute, code, code) for code in range(n_values if n_values > 1 else 0)]
    if domain.cuts is not None or is_ordered(domain):
        last = domain.n_known - 1
        spans += [Span(attribute, 0, high) for high in range(1, last)]
        spans += [Span(attribute, low, last) for low in range(1, last)]
    return spans
