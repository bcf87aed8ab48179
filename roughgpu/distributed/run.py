"""Runs a job that needs only ``Counts``, and so works on a table in shards too."""

from collections.abc import Callable
from typing import TypeVar

from roughgpu.backends import dispatch
from roughgpu.backends.config import Config
from roughgpu.backends.costs import Work
from roughgpu.distributed.table import ShardedTable
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import EncodedTable

R = TypeVar("R")


def run_on_counts(
    job: Callable[[Counts], R], table: EncodedTable, config: Config, work: Work
) -> tuple[R, str]:
    """As ``dispatch.run_local``. The backend of a sharded table is named "dask"."""
    if not isinstance(table, ShardedTable):
        return dispatch.run_local(job, table, config, work)
    from roughgpu.distributed.backend import ShardedCounts
    from roughgpu.distributed.tasks import Executor

    return job(ShardedCounts(table, Executor.current(config))), "dask"
