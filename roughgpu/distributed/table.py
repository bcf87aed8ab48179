"""The client's handle on a table whose rows are on the workers. Importing it does not load Dask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING, Any, NoReturn

from roughgpu.backends.config import get_config
from roughgpu.distributed import shards
from roughgpu.errors import InputError
from roughgpu_kernels.table import EncodedTable, HostArray

if TYPE_CHECKING:
    from roughgpu.distributed.tasks import Executor, Remote


@dataclass(frozen=True, eq=False, kw_only=True)
class ShardedTable(EncodedTable):
    """The shape of the table. It has no arrays, and fetches single entries for a proof."""

    codes: None = None
    classes: None = None
    shards: Sequence["Remote"]
    n_bytes: int
    fetch_row: Callable[[int], HostArray]

    @classmethod
    def of(
        cls, executor: "Executor", parts: Sequence["Remote"], sizes: tuple[int, ...], n_classes: int
    ) -> "ShardedTable":
        from roughgpu.distributed.tasks import compute, persist

        parts = persist(parts)
        lengths, byte_counts, spans = zip(
            *compute(executor.each(shards.extent, parts)), strict=True
        )
        parts, spans = list(compress(parts, lengths)), tuple(compress(spans, lengths))
        n_rows, n_bytes = sum(lengths), sum(byte_counts)

        @cache
        def fetch_row(number: int) -> HostArray:
            holders = compress(parts, (int(number) in span for span in spans))
            rows = compute(executor.current(get_config()).each(shards.row, holders, number=number))
            return next(row for row in rows if row is not None)

        return cls(n_rows, sizes, n_classes, shards=parts, n_bytes=n_bytes, fetch_row=fetch_row)

    @property
    def nbytes(self) -> int:
        return self.n_bytes

    def entry(self, row: int, attribute: int) -> int:
        return int(self.fetch_row(row)[attribute])

    def moved(self, move: Callable[[Any], Any]) -> NoReturn:
        raise InputError("A sharded table stays on its workers, and cannot be pickled or copied.")
