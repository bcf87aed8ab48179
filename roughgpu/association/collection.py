"""What itemsets and rules share: they are arrays, and become objects only when asked for."""

import copy
import itertools
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from operator import eq, ge, gt, le, lt, ne
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from roughgpu.association.sets import MiningTask, Sets
from roughgpu.errors import InputError
from roughgpu.formatting import escape, json_value
from roughgpu.results.collection import MeasuredSequence
from roughgpu.results.sections import Section
from roughgpu.results.streaming import evaluated
from roughgpu.utils.files import atomic_write, check_output_path
from roughgpu_kernels.table import ROW, HostArray

T = TypeVar("T")
BATCH = 10_000
COMPARISONS = {"<": lt, "<=": le, "=": eq, "==": eq, "!=": ne, ">=": ge, ">": gt}


class Collection(MeasuredSequence[T]):
    """Itemsets or association rules, as arrays that all their parts and orders share."""

    NOUN: ClassVar[str]
    """What one member is called."""
    _OPTIONS: ClassVar[tuple[str, ...]] = ("kind", "min_count")
    """The attributes that hold the options of the search, for ``to_dict``."""
    complete = True

    def __init__(
        self,
        task: MiningTask,
        sets: Mapping[str, Sets],
        counts: HostArray,
        backend: str,
        complete: bool,
    ) -> None:
        self._sets, self._counts, self._length = sets, counts, len(counts)
        self.n_rows, self.backend, self.complete = task.n_rows, backend, complete
        self.kind, self.min_count = task.kind, task.min_count

    @abstractmethod
    def _first_order(self) -> HostArray: ...

    @abstractmethod
    def _formula(self, name: str) -> HostArray: ...

    @abstractmethod
    def _objects(self) -> Iterable[T]: ...

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _display_rows(self) -> list[tuple[str, ...]]:
        """A header, and a row for each member."""

    @cached_property
    def _order(self) -> HostArray:
        """The positions of the members in the shared arrays. They are sorted at first use."""
        return self._first_order()

    def __len__(self) -> int:
        return self._length

    def filter(
        self, wanted: Callable[[T], Any] | str | None = None, *, containing: Any = None
    ) -> Self:
        """The members that meet a condition and have some items, in their present order.

        Parameters
        ----------
        wanted : callable or str, optional
            A function of one rule or itemset; or, far quicker, a comparison of a measure or the
            length with a number, as ``"leverage > 0.01"``.
        containing : item or list of items, optional
            Items that a member must all have, on either side. They are written as it prints them.

        Returns
        -------
        Self

        Examples
        --------
        >>> import roughgpu as rg
        >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
        >>> rg.frequent_itemsets(baskets).filter("count >= 2", containing="milk")
        2 itemsets in at least 1 of 4 rows
          rows  support  items
             2   0.5000  milk
             2   0.5000  milk AND tea
        """
        if isinstance(wanted, str):
            name, compare, number = self._comparison(wanted)
            part = self._take(compare(self.measure(name), number))
        else:
            part = self if wanted is None else super().filter(wanted)
        is_several = isinstance(containing, list | set | frozenset | np.ndarray)
        for item in containing if is_several else [containing] * (containing is not None):
            part = part._take(part._have(item))
        return part

    @classmethod
    def _comparison(cls, text: str) -> tuple[str, Callable[[Any, float], Any], float]:
        """The measure, the operator and the number in a text like ``lift >= 2``."""
        if parts := re.fullmatch(r"\s*(\w[\w ]*?)\s*([<>!=]=|[<>=])(.+)", text):
            cls.check_order(parts[1])
            with suppress(ValueError):
                return parts[1], COMPARISONS[parts[2]], float(parts[3])
        raise InputError(
            f"A filter compares a measure with a number, as 'support > 0.1', not {text!r}. For an "
            "item, use containing= (--containing)."
        )

    def _have(self, item: Any) -> HostArray:
        return np.logical_or.reduce([sets.have(item, self._order) for sets in self._sets.values()])

    def _take(self, index: Any) -> Self:
        part = copy.copy(self)
        is_numpy_index = isinstance(index, slice) or hasattr(index, "dtype")
        part._order = self._order[index if is_numpy_index else list(index)]
        part._length = len(part._order)
        return part

    def __iter__(self) -> Iterator[T]:
        for part in self._batches():
            yield from part._objects()

    def _batches(self) -> Iterator[Self]:
        return (self[start : start + BATCH] for start in range(0, len(self), BATCH))

    def _measure(self, name: str) -> HostArray:
        if name == "length":
            return np.add.reduce([sets.lengths(self._order) for sets in self._sets.values()])
        return self._formula(name)

    def _frame_data(self) -> dict[str, HostArray]:
        return self._columns(frozenset)

    def to_dict(self) -> dict[str, Any]:
        return evaluated(self._lazy_dict())

    def _lazy_dict(self) -> dict[str, Any]:
        records = itertools.chain.from_iterable(part._records() for part in self._batches())
        options = {name: getattr(self, name) for name in self._OPTIONS}
        about = {"rows": self.n_rows, "backend": self.backend, "complete": self.complete}
        return {"count": len(self), f"{self.NOUN}s": records} | options | about

    def _records(self) -> Iterator[dict[str, Any]]:
        named = self._columns(lambda items: [*map(json_value, items)])
        columns = ([None if v == np.inf else v for v in named[name].tolist()] for name in named)
        return (dict(zip(named, row, strict=True)) for row in zip(*columns, strict=True))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write every member, with its measures, as CSV.

        Parameters
        ----------
        path : str or path-like
            The file to write, ending in ``.csv``.

        Examples
        --------
        >>> import roughgpu as rg
        >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "itemsets.csv")
        >>> rg.frequent_itemsets(baskets, 0.5).export(path)
        >>> path.read_text().splitlines()[:2]
        ['itemsets,support,count', 'tea,0.75,3']
        >>> folder.cleanup()
        """
        from roughgpu.writers.delimited import write_columns

        with atomic_write(check_output_path(os.fspath(path), [".csv"])) as file:
            for start in range(0, max(len(self), 1), BATCH):
                named = self[start : start + BATCH]._columns(lambda s: " AND ".join(map(str, s)))
                columns = {name: (column.tolist(), None) for name, column in named.items()}
                write_columns(file, columns, with_header=not start)

    def _sections(self, max_rows: int) -> Iterator[Section]:
        rows = self[:max_rows]._display_rows()
        alignments = ">" * (len(rows[0]) - 1) + "<"
        title = self._title() + ("" if self.complete else "; incomplete, as the search was stopped")
        yield Section(title, rows, alignments, len(self), draw=self._draw)

    def _columns(self, make: Callable[[tuple[Any, ...]], Any]) -> dict[str, HostArray]:
        named = {name: sets.at(self._order, make) for name, sets in self._sets.items()}
        return named | {name: self._formula(name) for name in self._MEASURES}


def spelled(items: Iterable[Any]) -> str:
    return " AND ".join(escape(item) or "''" for item in items)


def joined_counts(counts: Iterable[HostArray]) -> HostArray:
    return np.concatenate([np.empty(0, ROW), *counts])
