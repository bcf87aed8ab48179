"""A table as integers: the one input of every backend."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy or a CuPy array."""

HostArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]

Attributes: TypeAlias = Sequence[int]
"""Positions of attributes in a table."""

ROW = np.int32
CLASS = np.uint16
WEIGHT = np.uint32
KEY = np.int64
COUNT = np.int64

NO_ROW = -1

RUN = 16
"""Columns are padded to a multiple of this many rows, so that a GPU thread can load them whole."""


def padded(n_rows: int) -> int:
    return -(-n_rows // RUN) * RUN


def code_type(n_values: int) -> np.dtype[Any]:
    """The narrowest unsigned type that numbers this many values."""
    return np.min_scalar_type(max(n_values - 1, 0))


def array_module(array: Array) -> ModuleType:
    """NumPy or CuPy, whichever holds the array."""
    if isinstance(array, np.ndarray):
        return np
    import cupy

    return cupy


def to_host(array: Array) -> HostArray:
    return array if isinstance(array, np.ndarray) else array.get()


def to_device_of(other: Array, array: Array) -> Array:
    """An array, moved if need be to where the other one is: the host, or the current device."""
    if isinstance(other, np.ndarray):
        return to_host(array)
    from roughgpu_kernels.cuda.memory import to_device

    return to_device(array)


def device_of(array: Any) -> AbstractContextManager[Any]:
    """A context for work on an array. CuPy uses the current device, which need not hold it."""
    return array.device if is_on_device(array) else nullcontext()


def is_on_device(array: Any) -> bool:
    """Whether something is a CuPy array. None can exist before CuPy is imported."""
    return isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ()))


def pad(column: Array, dtype: type[np.generic]) -> Array:
    """A padded copy of a column, on the same side as the column."""
    copy = array_module(column).zeros(padded(len(column)), dtype)
    copy[: len(column)] = column
    return copy


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """Codes, classes and weights, all on the host or all on one device.

    Rows and their total weight both stay below 2**31, so a count of rows fits 32 bits and a
    count of pairs fits 64. A row of weight 0 is absent for every primitive.
    """

    n_rows: int
    codes: Array
    """(n_attributes, n_padded) unsigned and C-contiguous; n_padded is ``padded(n_rows)``."""
    sizes: tuple[int, ...]
    """The codes of attribute ``a`` are below ``sizes[a]``."""
    classes: Array
    """(n_padded,) uint16, each below ``n_classes``."""
    n_classes: int
    weights: Array | None = None
    """(n_padded,) uint32, or ``None`` if every row counts once."""
    numbers: Array | None = None
    """(n_padded,) uint32: in a shard, each row's position in the whole table."""

    def __post_init__(self) -> None:
        if not self.on_device:
            for array in self._arrays().values():
                array.flags.writeable = False

    @property
    def on_device(self) -> bool:
        return not isinstance(self.codes, np.ndarray)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def dense(self) -> "EncodedTable":
        """The table as a backend takes it. A sparse one makes that form if it fits."""
        return self

    def sort_keys(self) -> tuple[list[Array], list[int]]:
        """Columns that order the rows as their codes do, from the first on, and their sizes."""
        return [*self.codes], [*self.sizes]

    def column(self, attribute: int) -> Array:
        """The padded codes of an attribute. The position after the last one gives the classes."""
        return self.classes if attribute == len(self.sizes) else self.codes[attribute]

    def entry(self, row: int, attribute: int) -> int:
        """One code of ``column(attribute)``, fetched without the rest of the column."""
        return self.column(attribute)[row].item()

    def entries(self, rows: HostArray, attribute: int) -> HostArray:
        """Some codes of ``column(attribute)``, in the shape of ``rows`` and on the host."""
        column = self.column(attribute)
        if 2 * rows.size >= self.n_rows:  # the column is then less to move than the rows
            return to_host(column).take(rows)
        with device_of(column):
            return to_host(column.take(to_device_of(column, rows)))

    def host_column(self, attribute: int) -> HostArray:
        """The codes of an attribute on the host, as (n_rows,) unsigned integers."""
        return to_host(self.column(attribute))[: self.n_rows]

    def host_classes(self) -> HostArray:
        """The decision classes on the host, as (n_rows,) uint16."""
        return to_host(self.classes)[: self.n_rows]

    def host_weights(self) -> HostArray:
        """The weights on the host, as (n_rows,) uint32. They are ones if the table has none."""
        if self.weights is None:
            return np.broadcast_to(WEIGHT(1), self.n_rows)
        return to_host(self.weights)[: self.n_rows]

    def present_rows(self, start: int, stop: int, dtype: type[np.generic] = ROW) -> HostArray:
        """The rows of a range whose weight is above 0. The table must be on the host."""
        rows: HostArray = np.arange(start, stop, dtype=dtype)
        return rows if self.weights is None else rows[self.weights[start:stop] > 0]

    def moved(self, move: Callable[[Array], Array]) -> "EncodedTable":
        """The same table with each array passed through ``move``."""
        return replace(self, **{name: move(array) for name, array in self._arrays().items()})

    def taken(
        self, rows: HostArray, weights: HostArray, run_map: Callable[..., Iterable[Any]] = map
    ) -> "EncodedTable":
        """Some rows of a host table, in order, with new weights. ``run_map`` acts as ``map``."""
        if len(rows) == self.n_rows:
            return replace(self, weights=pad(weights, WEIGHT))
        codes = np.zeros((len(self.sizes), padded(len(rows))), self.codes.dtype)
        columns = codes[:, : len(rows)]

        def take(a: int) -> None:
            self.codes[a].take(rows, out=columns[a], mode="clip")

        list(run_map(take, range(len(codes))))
        classes, weights = pad(self.classes[rows], CLASS), pad(weights, WEIGHT)
        numbers = None if self.numbers is None else pad(self.numbers[rows], np.uint32)
        return EncodedTable(len(rows), codes, self.sizes, classes, self.n_classes, weights, numbers)

    def __sizeof__(self) -> int:
        return self.nbytes

    def _arrays(self) -> dict[str, Array]:
        arrays = {name: getattr(self, name) for name in ("codes", "classes", "weights", "numbers")}
        return {name: array for name, array in arrays.items() if array is not None}
