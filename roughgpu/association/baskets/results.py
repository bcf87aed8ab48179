"""The baskets that ``read_baskets`` gives."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from roughgpu.association.baskets.item_rows import BasketItems
from roughgpu.formatting import escape, format_fraction, json_value, pluralize
from roughgpu.results.base import Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

BATCH = 10_000


@public
class Baskets(Sequence[list[Any]], Result):
    """The baskets that :func:`read_baskets` read, in the order in which they first appear.

    It is a sequence of sorted lists of items, held as four bytes for each item of each basket.
    It prints the most frequent items, and ``to_frame`` has a row for each basket.

    Attributes
    ----------
    items : tuple
        The different items, sorted.
    notes : tuple of str
        Choices made in reading the input, which its user should check.

    Examples
    --------
    >>> import pandas as pd
    >>> import roughgpu as rg
    >>> baskets = rg.read_baskets(pd.DataFrame([["tea", "milk"], ["jam", None]]))
    >>> len(baskets), baskets.items, baskets[0]
    (2, ('jam', 'milk', 'tea'), ['milk', 'tea'])
    """

    _MAX_SHOWN = 10

    def __init__(
        self,
        items: Sequence[Any],
        holders: HostArray,
        edges: HostArray,
        n_baskets: int,
        notes: Sequence[str],
    ) -> None:
        """The holders and edges are those of ``ItemRows``."""
        self.items, self.notes = tuple(items), tuple(notes)
        self._holders, self._edges, self._length = holders, edges, n_baskets

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> list[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        (numbers, starts), i = self._by_basket, range(len(self))[index]
        return [self.items[number] for number in numbers[starts[i] : starts[i + 1]].tolist()]

    def __iter__(self) -> Iterator[list[Any]]:
        (numbers, starts), items = self._by_basket, np.fromiter(self.items, object)
        for first in range(0, len(self), BATCH):
            edges = starts[first : first + BATCH + 1]
            entries = items[numbers[edges[0] : edges[-1]]].tolist()
            yield from (entries[i:j] for i, j in itertools.pairwise((edges - edges[0]).tolist()))

    @cached_property
    def _by_basket(self) -> tuple[HostArray, HostArray]:
        """The item numbers of each basket in turn, and where each basket starts."""
        numbers = np.arange(len(self.items), dtype=np.uint32).repeat(np.diff(self._edges))
        starts = np.append(0, np.bincount(self._holders, minlength=len(self)).cumsum())
        return numbers[np.argsort(self._holders, kind="stable")], starts

    def _transactions(self, weights: Any = None) -> BasketItems:
        return BasketItems.of(self.items, self._holders, self._edges, len(self), weights)

    def to_dict(self) -> dict[str, Any]:
        baskets = [[*map(json_value, basket)] for basket in self]
        return {"count": len(self), "baskets": baskets, "notes": list(self.notes)}

    def _frame_data(self) -> dict[str, HostArray]:
        return {"items": np.fromiter(self, object)}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        counts = np.diff(self._edges)
        commonest = np.argsort(-counts, kind="stable")[:max_rows].tolist()
        rows = [
            (f"{counts[i]:,}", format_fraction(counts[i] / len(self)), escape(self.items[i]))
            for i in commonest
        ]
        title = f"{pluralize(len(self), 'basket')} of {pluralize(len(counts), 'item')}"
        yield Section(title, [("baskets", "support", "item"), *rows], ">><", len(counts))
        yield from note_sections(map(escape, self.notes))
