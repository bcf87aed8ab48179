"""Reads a long Parquet column of small integers as a byte a row, some row groups at a time.

So the column is never in memory at its full width, and all cores take part in one column.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from roughgpu.columns.indices import take
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray

RUN_ROWS = 1 << 19
"""Shorter row groups are read together, and a shorter table is better read in one go."""


class Run(NamedTuple):
    """Some row groups of one file, which one thread reads."""

    file: Any
    """A path, or an open file."""
    metadata: Any
    positions: Mapping[str, int]
    """Where the file has each column."""
    groups: list[int]
    n_rows: int

    def cells(self, field: pa.Field) -> HostArray | None:
        """A column, unless it is plainly unfit, or the file lacks it or has it in another type."""
        if field.name not in self.positions or self._is_ruled_out(self.positions[field.name]):
            return None
        reader = pyarrow.parquet.ParquetReader()  # ParquetFile would list every column each time
        reader.open(self.file, metadata=self.metadata)
        table = reader.read_row_groups(self.groups, [self.positions[field.name]], use_threads=False)
        if table.schema.types != [field.type] or table[0].null_count or len(table) != self.n_rows:
            return None
        cells: HostArray = table[0].to_numpy()
        return cells

    def _is_ruled_out(self, position: int) -> bool:
        """Whether the file's statistics already show that a column holds no small integers."""
        known = self.metadata.row_group(self.groups[0]).column(position).statistics
        if known is None or not known.has_min_max or not isinstance(known.min, int | float):
            return False
        return bool(
            known.null_count or known.min % 1 or known.max % 1 or known.max - known.min >= 256
        )


def runs_of(file: Any, metadata: Any, groups: Iterable[int]) -> list[Run]:
    """Some row groups of a file, in order, as runs that are not empty."""
    positions = {metadata.schema.column(j).path: j for j in range(metadata.num_columns)}
    runs, run = [], Run(file, metadata, positions, [], 0)
    for group in groups:
        n_rows = run.n_rows + metadata.row_group(group).num_rows
        run = run._replace(groups=[*run.groups, group], n_rows=n_rows)
        if n_rows >= RUN_ROWS:
            runs.append(run)
            run = run._replace(groups=[], n_rows=0)
    return [*runs, run] if run.n_rows else runs


def narrowed(
    runs: Sequence[Run], field: pa.Field, indices: HostArray, threads: int
) -> HostArray | None:
    """The sorted values of a column, with each row's position among them put in ``indices``.

    It is ``None`` unless the column holds whole numbers less than 256 apart, and no nulls.
    """
    if not (pa.types.is_integer(field.type) or field.type in (pa.float32(), pa.float64())):
        return None
    from roughgpu_kernels.host.encode_integers import narrow

    *starts, n_rows = itertools.accumulate(run.n_rows for run in runs)
    if n_rows != len(indices):
        return None
    by_run, has_failed = np.split(indices, starts), False

    def values_in(i: int) -> HostArray | None:
        nonlocal has_failed
        cells = None if has_failed else runs[i].cells(field)
        values = None if cells is None else narrow(cells[:, None], [0], by_run[i][None], 1)[0]
        has_failed = has_failed or values is None
        return values

    run_values: list[Any] = parallel_map(values_in, range(len(runs)), threads)
    if any(values is None for values in run_values):
        return None
    values = np.unique(np.concatenate(run_values))
    if values[-1].item() - values[0].item() >= 256:
        return None

    def renumber(i: int) -> None:
        if len(run_values[i]) < len(values):
            by_run[i][:] = take(values.searchsorted(run_values[i]).astype(np.uint8), by_run[i])

    parallel_map(renumber, range(len(runs)), threads)
    return values
