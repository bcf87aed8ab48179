"""An encoded table that lists only the cells which differ from their attribute's default."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

from roughgpu.errors import InputError
from roughgpu.formatting import format_size
from roughgpu.utils import memory
from roughgpu_kernels.sparse.codes import SparseCodes
from roughgpu_kernels.table import CLASS, WEIGHT, Array, EncodedTable, HostArray, pad

SMALL_BYTES = 1 << 22
MAX_GROWTH = 16
"""A table is held dense if it is then small, or at most so many times as large."""
COPIES = 4
"""Dense codes fit if the free memory holds them so many times, since methods make copies."""
SELECT = (
    "reduce, core and all rankers but ReliefF work on it as it is. So choose attributes first, and "
    "go on with table.select(reduce(table)), or put a ReductSelector first in the pipeline."
)


def check_fits(n_rows: int, n_columns: int, n_bytes: int, cure: str = SELECT) -> None:
    """Refuse to make a sparse table dense, if that would take too much of the memory."""
    if not _fits(n_bytes):
        raise InputError(
            f"This needs the sparse table dense. Its {n_rows:,} rows and {n_columns:,} columns "
            f"would take {format_size(n_bytes)}, which leaves too little of the "
            f"{format_size(memory.free_bytes())} of free memory to work in. {cure}"
        )


def _fits(n_bytes: int) -> bool:
    return n_bytes <= SMALL_BYTES or COPIES * n_bytes <= memory.free_bytes()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SparseTable(EncodedTable):
    """A sparse table on the host. Its dense ``codes`` are made when first used, if they fit."""

    codes: Array = field(init=False, default=property(attrgetter("_dense.codes")))
    sparse: SparseCodes

    @classmethod
    def of(
        cls, sparse: SparseCodes, classes: HostArray, n_classes: int, weights: HostArray | None
    ) -> "SparseTable":
        weights = None if weights is None else pad(weights[: sparse.n_rows], WEIGHT)
        sizes = tuple(sparse.sizes.tolist())
        return cls(sparse.n_rows, sizes, pad(classes, CLASS), n_classes, weights, sparse=sparse)

    @property
    def on_device(self) -> bool:
        return False

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.sparse.nbytes

    def dense(self) -> EncodedTable:
        return self._dense

    def dense_if_cheap(self) -> EncodedTable:
        """The form in which to keep the table. Unless it is very sparse, dense is quicker."""
        n_bytes = self.sparse.dense_bytes
        is_cheap = n_bytes <= max(SMALL_BYTES, MAX_GROWTH * self.sparse.nbytes)
        return self._with_codes() if is_cheap and _fits(n_bytes) else self

    def column(self, attribute: int) -> Array:
        return self.classes if attribute == len(self.sizes) else self.sparse.column(attribute)

    def entry(self, row: int, attribute: int) -> int:
        is_class = attribute == len(self.sizes)
        return int(self.classes[row]) if is_class else self.sparse.code(row, attribute)

    def sort_keys(self) -> tuple[list[Array], list[int]]:
        return [self.sparse.ranks()], [self.n_rows]

    def taken(
        self, rows: HostArray, weights: HostArray, run_map: Callable[..., Iterable[Any]] = map
    ) -> "SparseTable":
        return replace(self.at_rows(rows), weights=pad(weights, WEIGHT))

    def at_rows(self, rows: HostArray) -> "SparseTable":
        """Some rows with their weights. They may repeat, and come in any order."""
        weights = None if self.weights is None else self.weights[rows]
        return self.of(self.sparse.taken(rows), self.classes[rows], self.n_classes, weights)

    def selected(self, attributes: list[int]) -> "SparseTable":
        sizes = tuple(self.sizes[a] for a in attributes)
        return replace(self, sizes=sizes, sparse=self.sparse.selected(attributes))

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    @cached_property
    def _dense(self) -> EncodedTable:
        check_fits(self.n_rows, len(self.sizes), self.sparse.dense_bytes)
        return self._with_codes()

    def _with_codes(self) -> EncodedTable:
        rest = self.sizes, self.classes, self.n_classes, self.weights
        return EncodedTable(self.n_rows, self.sparse.dense(), *rest)

    def _arrays(self) -> dict[str, Array]:
        arrays = {"classes": self.classes, "weights": self.weights}
        return {name: array for name, array in arrays.items() if array is not None}
