"""The client's view of a table whose codes are on the workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, cast

from roughgpu.backends.config import Config, get_config
from roughgpu.distributed import shards
from roughgpu.distributed.tasks import Executor, Remote, compute, persist
from roughgpu.errors import InputError
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import HostArray, RemoteTable


@dataclass(frozen=True, eq=False, kw_only=True)
class ShardedTable(RemoteTable):
    """Of its codes and classes, only single cells can be had, as a proof needs them."""

    shards: Sequence[Remote]
    n_bytes: int

    @classmethod
    def of(
        cls, crew: Executor, parts: Sequence[Remote], sizes: tuple[int, ...], n_classes: int
    ) -> "ShardedTable":
        parts = persist(parts)
        extents = compute(crew.each(shards.extent, parts))
        parts = [part for part, (n_rows, _) in zip(parts, extents, strict=True) if n_rows]
        n_rows, n_bytes = map(sum, zip(*extents, strict=True))

        @cache
        def row(number: int) -> HostArray:
            found = compute(Executor.current(get_config()).each(shards.row, parts, number=number))
            return next(own for own in found if own is not None)

        codes = [_Column(row, line) for line in range(len(sizes))]
        return cls(n_rows, codes, sizes, _Column(row, -1), n_classes, shards=parts, n_bytes=n_bytes)

    @property
    def nbytes(self) -> int:
        return self.n_bytes

    def backend(self, config: Config) -> Backend:
        from roughgpu.distributed.backend import ShardedBackend

        # It has the primitives of reductions alone, and ``table_of`` keeps other methods away.
        return cast(Backend, ShardedBackend(self, Executor.current(config)))

    def moved(self, move: Callable[[Any], Any]) -> NoReturn:
        raise InputError("A sharded table stays on its workers, and cannot be pickled or copied.")


@dataclass(frozen=True)
class _Column:
    row: Callable[[int], HostArray]
    line: int

    def __getitem__(self, number: int) -> Any:
        return self.row(number)[self.line]
