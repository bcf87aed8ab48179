"""How the values of each attribute overlap those of the others. It is all that the scores need."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from roughgpu.errors import InputError
from roughgpu.utils import limits
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.item_bits import CandidateItemsets
from roughgpu_kernels.common.tallies import fetched_narrow, weigh
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import (
    CLASS,
    COUNT,
    EncodedTable,
    HostArray,
    array_module,
    to_device_of,
    to_host,
)

FEW_VALUES = 20
"""Between attributes with more values, counting pairs of codes beats intersecting bitsets."""
MATRIX_ENTRIES = 1 << 22

Intersections: TypeAlias = tuple[HostArray, HostArray, HostArray, HostArray]
"""As in ``Overlaps``: X, the attribute of Y, and the sizes of X ∩ Y and of Y."""
NO_INTERSECTIONS: Intersections = (np.empty(0, COUNT),) * 4


class Overlaps(NamedTuple):
    """Each value X of one attribute with each value Y of another that shares rows with it."""

    attribute: int
    codes: HostArray
    """The attribute's values that have rows."""
    n_others: int
    x: HostArray
    """The position of X in ``codes``."""
    other: HostArray
    """The position of Y's attribute among the others."""
    shared: HostArray
    """The size of X ∩ Y."""
    sizes: HostArray
    """The size of Y."""


class SoftSets:
    """The values of the attributes that vary, on a backend whose rows are all of one class."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        counts = backend.class_counts(backend.all_attributes)
        self._sizes = {a: n[:, 0] for a, n in enumerate(counts) if np.count_nonzero(n) > 1}
        self._codes = {a: np.flatnonzero(sizes) for a, sizes in self._sizes.items()}
        self.attributes = list(self._codes)

    def sizes_with_and_without(self, attribute: int, code: int) -> tuple[int, int]:
        """The rows that have a value of an attribute that varies, and the other rows."""
        sizes = self._sizes[attribute]
        return int(sizes[code]), int(sizes.sum() - sizes[code])

    def overlaps(self) -> Iterator[Overlaps]:
        """The overlaps of each attribute in turn."""
        limits.check("attributes that vary", len(self._codes), limits.MAX_CROSSED, "Ignore some.")
        few = [a for a, codes in self._codes.items() if len(codes) <= FEW_VALUES]
        many = [a for a, codes in self._codes.items() if len(codes) > FEW_VALUES]
        by_bits, attributes = self._by_bits(few), np.array(self.attributes)
        for a, codes in self._codes.items():
            is_few = len(codes) <= FEW_VALUES
            pieces = [next(by_bits) if is_few else NO_INTERSECTIONS]
            others, n_intersections = many if is_few else [b for b in self._codes if b != a], 0
            for intersections in self._by_codes(a, others):
                pieces.append(intersections)
                n_intersections += len(intersections[0])
                if n_intersections > limits.MAX_OVERLAPS:
                    raise InputError(
                        "The values of one attribute overlap those of the others in over "
                        f"{limits.MAX_OVERLAPS:,} ways, which is the limit. Bin or ignore the "
                        "attributes with most values, which roughgpu info shows."
                    )
            x, b, shared, sizes = map(np.concatenate, zip(*pieces, strict=True))
            other = attributes.searchsorted(b) - (b > a)
            yield Overlaps(a, codes, len(attributes) - 1, x, other, shared, sizes)

    def _by_bits(self, attributes: Sequence[int]) -> Iterator[Intersections]:
        """The intersections of each of some attributes with the rest of them."""
        lengths = [len(self._codes[a]) for a in attributes]
        edges, columns = np.cumsum([0, *lengths]), np.repeat(attributes, lengths)
        sizes = np.concatenate([self._sizes[a][self._codes[a]] for a in attributes])
        codes = np.concatenate([self._codes[a] for a in attributes])
        count = self._backend.supports(self._backend.item_bits(columns, codes))
        step = max(MATRIX_ENTRIES // (len(columns) * max(lengths)), 1)
        for first in range(0, len(attributes), step):
            # Each value meets those of later attributes, and then those before this band.
            band = edges[first : first + step + 1]
            in_band = np.arange(band[0], band[-1], dtype=np.uint32)
            items = np.arange(len(columns) + band[0], dtype=np.uint32) % len(columns)
            starts = band[1:].repeat(np.diff(band))
            stops = np.full(len(in_band), len(items))
            itemsets = CandidateItemsets(in_band[:, None], starts, stops, items)
            owners, places = itemsets.listed()
            matrix = np.zeros((len(in_band), len(columns)), COUNT)
            matrix[owners, items[places]] = count(itemsets)
            matrix[:, band[0] : band[-1]] += matrix[:, band[0] : band[-1]].T
            for shared in np.split(matrix, band[1:-1] - band[0]):
                x, y = np.nonzero(shared)
                yield x, columns[y], shared[x, y], sizes[y]

    def _by_codes(self, a: int, others: Sequence[int]) -> Iterator[Intersections]:
        """The intersections of one attribute with each of some others."""
        if not others:
            return
        backend = self._backend
        ranks = (self._sizes[a] > 0).cumsum() - 1
        column, n_values = backend.table.codes[a, : backend.n_rows], len(self._codes[a])
        max_bins = min(MATRIX_ENTRIES, 4 * backend.n_rows)
        as_classes = None
        for b in others:
            if n_values * backend.sizes[b] <= max_bins and n_values <= np.iinfo(CLASS).max:
                if as_classes is None:
                    lookup = to_device_of(column, ranks.clip(0).astype(CLASS))
                    as_classes = backend.view(RowOverrides(lookup.take(column)))
                (matrix,) = as_classes.class_counts([b])
                y, x = np.nonzero(matrix)
                shared = matrix[y, x]
            else:
                codes, y, shared = self._blocks(a, b)
                x = ranks[codes]
                order = np.argsort(y.astype(COUNT) * n_values + x)
                x, y, shared = x[order], y[order], shared[order]
            yield x, np.full(len(x), b), shared, self._sizes[b][y]

    def _blocks(self, a: int, b: int) -> tuple[HostArray, HostArray, HostArray]:
        """The two codes and the size of each block of two attributes."""
        table, firsts = self._backend.table, self._backend.first_rows([a, b])
        sizes = weigh(firsts, table.weights, table.n_rows)  # an absent row adds 0 to the last
        heads = array_module(sizes).flatnonzero(sizes > 0)
        x, y = (to_host(table.codes[attribute].take(heads)) for attribute in (a, b))
        return x, y, fetched_narrow(sizes.take(heads)).astype(COUNT)


def soft_sets_room(table: EncodedTable, total_weight: int) -> int:
    """The room for the bits of values. Within a cluster, any attribute may have few values."""
    n_items = sum(min(n, FEW_VALUES) for n in table.sizes)
    return memory_bounds.item_bits(table, total_weight, n_items)
