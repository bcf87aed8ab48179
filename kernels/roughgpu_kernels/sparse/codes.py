"""The codes of a sparse table, as a list of rows for each value.

An *item* is one code of one attribute, and the items are numbered attribute after attribute. Each
attribute has a *default* code, whose rows are not listed. A listed row is an *entry*.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from roughgpu_kernels.table import COUNT, ROW, Attributes, HostArray, code_type, padded


def bounds_of(lengths: HostArray) -> HostArray:
    """Where each of some runs starts if they lie end to end, and last where they all stop."""
    return np.concatenate([[0], lengths.cumsum(dtype=COUNT)])


def ranges(starts: HostArray, lengths: HostArray) -> HostArray:
    """The numbers of some ranges, end to end."""
    bounds = bounds_of(lengths)
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(lengths)


@dataclass(frozen=True, eq=False)
class SparseCodes:
    """The entries of a table, item after item. A row of weight 0 is absent, and may have none."""

    n_rows: int
    firsts: HostArray
    """(n_attributes + 1,) int64: the first item of each attribute, and last the number of items."""
    defaults: HostArray
    """(n_attributes,) int64 codes."""
    starts: HostArray
    """(n_items + 1,) int64: where the entries of each item start, and last their number."""
    rows: HostArray
    """(n_entries,) int32."""

    @classmethod
    def of(
        cls, n_rows: int, sizes: HostArray, defaults: HostArray, items: HostArray, rows: HostArray
    ) -> Self:
        """From the item and the row of some cells, in any order. The others have the default."""
        from scipy.sparse import csc_array

        firsts = bounds_of(sizes)
        is_listed = np.ones(firsts[-1], bool)
        is_listed[firsts[:-1] + defaults] = False
        matrix = csc_array((is_listed[items], (rows, items)), shape=(n_rows, firsts[-1]))
        matrix.eliminate_zeros()
        return cls._of_matrix(matrix, firsts, defaults)

    @classmethod
    def _of_matrix(cls, matrix: Any, firsts: HostArray, defaults: HostArray) -> Self:
        starts, rows = matrix.indptr.astype(COUNT), matrix.indices.astype(ROW, copy=False)
        return cls(matrix.shape[0], firsts, defaults, starts, rows)

    @cached_property
    def sizes(self) -> HostArray:
        return np.diff(self.firsts)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.firsts, self.defaults, self.starts, self.rows))

    @property
    def dense_bytes(self) -> int:
        return len(self.sizes) * padded(self.n_rows) * self._code_type.itemsize

    def entry_items(self) -> HostArray:
        """The item of each entry, as (n_entries,) integers."""
        n_items = int(self.firsts[-1])
        return np.arange(n_items, dtype=code_type(n_items)).repeat(np.diff(self.starts))

    def items_of(self, attributes: Attributes | HostArray) -> HostArray:
        positions = np.asarray(attributes, COUNT)
        return ranges(self.firsts[positions], self.sizes[positions])

    def column(self, attribute: int) -> HostArray:
        """The codes of an attribute, padded as those of an ``EncodedTable`` are."""
        codes, bounds = np.zeros(padded(self.n_rows), self._code_type), self._bounds(attribute)
        codes[: self.n_rows] = self.defaults[attribute]
        rows, lengths = self.rows[bounds[0] : bounds[-1]], np.diff(bounds)
        codes[rows] = np.arange(len(lengths)).repeat(lengths)
        return codes

    def code(self, row: int, attribute: int) -> int:
        bounds = self._bounds(attribute)
        places = np.flatnonzero(self.rows[bounds[0] : bounds[-1]] == row) + bounds[0]
        if not len(places):
            return int(self.defaults[attribute])
        return int(bounds.searchsorted(places[0], "right")) - 1

    def dense(self) -> HostArray:
        """All the codes, as an ``EncodedTable`` holds them."""
        codes = np.zeros((len(self.sizes), padded(self.n_rows)), self._code_type)
        is_set = self.defaults > 0
        codes[is_set, : self.n_rows] = self.defaults[is_set, None]
        owners, items = self.owners(), self.entry_items()
        by_item = (np.arange(len(owners)) - self.firsts[owners]).astype(codes.dtype)
        codes[owners[items], self.rows] = by_item[items]
        return codes

    def selected(self, attributes: Attributes) -> Self:
        positions = np.asarray(attributes, COUNT)
        items = self.items_of(positions)
        lengths = self.starts[items + 1] - self.starts[items]
        firsts = bounds_of(self.sizes[positions])
        rows = self.rows[ranges(self.starts[items], lengths)]
        return type(self)(self.n_rows, firsts, self.defaults[positions], bounds_of(lengths), rows)

    def taken(self, rows: HostArray) -> Self:
        """The codes of some rows, which may repeat and come in any order."""
        return self._of_matrix(self._matrix()[rows], self.firsts, self.defaults)

    def recoded(self, sizes: HostArray, codes: HostArray) -> Self:
        """The same cells, where each item gets its entry of ``codes`` within the new ``sizes``."""
        items = (bounds_of(sizes)[self.owners()] + codes).astype(ROW)[self.entry_items()]
        return self.of(self.n_rows, sizes, codes[self._default_items()], items, self.rows)

    def item_weights(self, weights: HostArray) -> HostArray:
        """The weight of the rows of each item, as (n_items,) int64, from that of each row."""
        below = bounds_of(weights[self.rows])[self.starts]
        counts, listed = np.diff(below), np.diff(below[self.firsts])
        counts[self._default_items()] = weights.sum(dtype=COUNT) - listed
        return counts

    def owners(self) -> HostArray:
        """The attribute of each item, as (n_items,) int32."""
        return np.arange(len(self.sizes), dtype=np.int32).repeat(self.sizes)

    def by_row(self) -> tuple[HostArray, HostArray]:
        """Where each row's entries start, as int64, and their rising items, as int32."""
        matrix = self._matrix().tocsr()
        return matrix.indptr.astype(COUNT), matrix.indices.astype(np.int32, copy=False)

    def ranks(self) -> HostArray:
        """Each row's place when the rows are sorted by their codes, from the first attribute on."""
        owners, (starts, items) = self.owners(), self.by_row()
        # A row is spelt with a letter for each entry. An item below its default makes a row early,
        # and one above makes it late: the more so, the earlier its attribute. The end lies between.
        end, codes = len(owners), np.arange(len(owners)) - self.firsts[owners]
        late = 2 * end + 1 - self.firsts[owners + 1] + codes
        letters = np.where(codes < self.defaults[owners], np.arange(end), late).astype(">u4")
        text, stop = letters[items].tobytes(), end.to_bytes(4, "big")
        words = [text[i:j] + stop for i, j in pairwise((4 * starts).tolist())]
        return np.argsort(sorted(range(self.n_rows), key=words.__getitem__))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _code_type(self) -> np.dtype[Any]:
        return code_type(int(self.sizes.max(initial=1)))

    def _default_items(self) -> HostArray:
        return self.firsts[:-1] + self.defaults

    def _bounds(self, attribute: int) -> HostArray:
        """Where the entries of each of an attribute's codes start, and last where they all stop."""
        return self.starts[self.firsts[attribute] : self.firsts[attribute + 1] + 1]

    def _matrix(self) -> Any:
        """SciPy's array of rows by items."""
        from scipy.sparse import csc_array

        starts = self.starts.astype(ROW) if len(self.rows) < 2**31 else self.starts
        cells = np.ones(len(self.rows), bool), self.rows, starts
        return csc_array(cells, shape=(self.n_rows, self.firsts[-1]))
