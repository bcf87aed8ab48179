"""A table as integers: the one input of every backend."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy or a CuPy array."""

HostArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]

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
    """One C-contiguous line per attribute, ``padded(n_rows)`` long."""
    sizes: tuple[int, ...]
    """The codes of attribute ``a`` are below ``sizes[a]``."""
    classes: Array
    n_classes: int
    weights: Array | None = None
    numbers: Array | None = None
    """In a shard, each row's position in the whole table. A collapsed row has that of its first."""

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

    def moved(self, move: Callable[[Array], Array]) -> "EncodedTable":
        """The same table with each array passed through ``move``."""
        return replace(self, **{name: move(array) for name, array in self._arrays().items()})

    def taken(
        self, rows: HostArray, weights: HostArray, each: Callable[..., Iterable[Any]] = map
    ) -> "EncodedTable":
        """Some rows of a table on the host, in order, with new weights. ``each`` is a map."""
        if len(rows) == self.n_rows:
            return replace(self, weights=pad(weights, WEIGHT))
        codes = np.zeros((len(self.sizes), padded(len(rows))), self.codes.dtype)
        lines = codes[:, : len(rows)]
        list(each(lambda a: self.codes[a].take(rows, None, lines[a], "clip"), range(len(codes))))
        classes, weights = pad(self.classes[rows], CLASS), pad(weights, WEIGHT)
        numbers = None if self.numbers is None else pad(self.numbers[rows], np.uint32)
        return EncodedTable(len(rows), codes, self.sizes, classes, self.n_classes, weights, numbers)

    def __sizeof__(self) -> int:
        return self.nbytes

    def _arrays(self) -> dict[str, Array]:
        arrays = {name: getattr(self, name) for name in ("codes", "classes", "weights", "numbers")}
        return {name: array for name, array in arrays.items() if array is not None}


class RemoteTable(EncodedTable):
    """A table whose rows are in other processes, and which brings its own backend."""

    def backend(self, config: Any) -> Any:
        raise NotImplementedError
