"""What itemsets and rules share: they are arrays, and become objects only when asked for."""

import copy
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

import numpy as np

from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import escape, format_table, json_value, truncation_note
from roughgpu.results.base import Result
from roughgpu.utils.files import atomic_write, check_output_path
from roughgpu_kernels.table import HostArray

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
MAX_SHOWN = 10
BATCH = 10_000


class Sets:
    """Sets of items, as matrices of item numbers that each hold sets of one length."""

    def __init__(
        self, blocks: Sequence[HostArray], labels: Sequence[Any], ranks: HostArray
    ) -> None:
        """``ranks`` gives the order in which items are written."""
        self.blocks, self._ranks = blocks, ranks
        self._labels = np.fromiter(labels, object)[np.argsort(ranks)]
        self._edges = np.cumsum([0, *map(len, blocks)])

    def lengths(self, positions: HostArray) -> HostArray:
        return np.array([block.shape[1] for block in self.blocks], int)[self._blocks(positions)]

    def at(self, positions: HostArray, make: Callable[[tuple[Any, ...]], Any]) -> HostArray:
        """An object for each of some sets, made from the tuple of its items."""
        made = np.empty(len(positions), object)
        for block, own, rows in self.by_block(positions):
            items = self._labels[np.sort(self._ranks[self.blocks[block][rows]], axis=1)]
            made[own] = np.fromiter(
                map(make, zip(*items.T.tolist(), strict=True)), object, len(own)
            )
        return made

    def by_block(self, positions: HostArray) -> Iterator[tuple[int, HostArray, HostArray]]:
        """Each block that has some of the positions: which they are, and their rows in it."""
        blocks = self._blocks(positions)
        order = np.argsort(blocks, kind="stable")
        numbers, firsts = np.unique(blocks[order], return_index=True)
        for block, own in zip(numbers.tolist(), np.split(order, firsts)[1:], strict=True):
            yield block, own, positions[own] - self._edges[block]

    def _blocks(self, positions: HostArray) -> HostArray:
        return self._edges.searchsorted(positions, "right") - 1


class Collection(Sequence[T], Result):
    """Itemsets or rules. Any part of it, or another order, is a collection too."""

    NOUN: ClassVar[str]
    MEASURES: ClassVar[tuple[str, ...]]

    def __init__(
        self, sets: Mapping[str, Sets], counts: HostArray, n_rows: int, backend: str
    ) -> None:
        self._sets, self._counts, self._length = sets, counts, len(counts)
        self.n_rows = n_rows
        """The rows that supports are shares of, by weight."""
        self.backend = backend

    @abstractmethod
    def _first_order(self) -> HostArray: ...

    @abstractmethod
    def _measure(self, name: str, positions: HostArray) -> HostArray: ...

    @abstractmethod
    def _objects(self) -> Iterable[T]: ...

    @abstractmethod
    def _summary(self) -> dict[str, Any]:
        """What was asked for."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def cells(self) -> list[tuple[str, ...]]:
        """A header, and a row for each."""

    @cached_property
    def _order(self) -> HostArray:
        return self._first_order()

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice | Iterable[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        """One; or those of a slice, of some positions, or of a truth value for each."""
        if isinstance(index, str):
            raise InputError(f"For a column, use .to_frame()[{index!r}] or .measure({index!r}).")
        if not isinstance(index, slice | Iterable):
            return next(iter(self[[index]]))
        if hasattr(index, "sort_index") and getattr(index, "dtype", None) == np.bool_:
            index = index.sort_index()  # from a frame of them that has been sorted
        part = copy.copy(self)
        part._order = self._order[
            index if isinstance(index, slice) or hasattr(index, "dtype") else list(index)
        ]
        part._length = len(part._order)
        return part

    def __iter__(self) -> Iterator[T]:
        for start in range(0, len(self), BATCH):
            yield from self[start : start + BATCH]._objects()

    def measure(self, name: str) -> HostArray:
        """A measure of each, or its ``length``, without the cost of a frame."""
        self.check_order(name)
        if name == "length":
            return np.add.reduce([sets.lengths(self._order) for sets in self._sets.values()])
        return self._measure(name, self._order)

    def sort(self, by: str, descending: bool = True) -> Self:
        """In the order of a measure, or of their ``length``."""
        keys = self.measure(by)
        return self[np.argsort(-keys if descending else keys, kind="stable")]

    @classmethod
    def check_order(cls, by: str) -> None:
        if by not in (*cls.MEASURES, "length"):
            raise unknown_name_error("measure", by, (*cls.MEASURES, "length"))

    def to_frame(self) -> "pd.DataFrame":
        """A line for each, with mlxtend's column names."""
        import pandas as pd

        return pd.DataFrame(self._columns(frozenset), copy=False)

    def to_dict(self) -> dict[str, Any]:
        named = self._columns(lambda items: [*map(json_value, items)])
        lines = zip(*(column.tolist() for column in named.values()), strict=True)
        records = [
            {name: None if cell == np.inf else cell for name, cell in zip(named, line, strict=True)}
            for line in lines
        ]
        about = {"rows": self.n_rows, "backend": self.backend}
        return {"count": len(self), f"{self.NOUN}s": records} | self._summary() | about

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write them all to a ``.csv`` file."""
        from roughgpu.writers.delimited import write_columns

        with atomic_write(check_output_path(os.fspath(path), [".csv"])) as file:
            for start in range(0, max(len(self), 1), BATCH):
                named = self[start : start + BATCH]._columns(
                    lambda own: " AND ".join(map(str, own))
                )
                cells = {name: (own.tolist(), None) for name, own in named.items()}
                write_columns(file, cells, with_header=not start)

    def to_text(self, most: int | None = None) -> str:
        """The printout, with all of them or the first few."""
        title, rows = self.title + truncation_note(len(self), most), self[:most].cells()
        table = format_table(rows, ">" * (len(rows[0]) - 1) + "<") if len(rows) > 1 else []
        return "\n".join([title, *table])

    def __repr__(self) -> str:
        return self.to_text(MAX_SHOWN)

    def _columns(self, make: Callable[[tuple[Any, ...]], Any]) -> dict[str, HostArray]:
        named = {name: sets.at(self._order, make) for name, sets in self._sets.items()}
        return named | {name: self._measure(name, self._order) for name in self.MEASURES}


def spelled(items: Iterable[Any]) -> str:
    return " AND ".join(escape(item) or "''" for item in items)
