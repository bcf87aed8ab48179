"""Runs the tasks of a batch on Dask's workers, each of which supervises a child process.

So a timeout or a crash never costs a worker, which on a user's cluster is not ours to restart.
"""

import itertools
import queue
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from roughgpu.batch.supervisor import Supervisor
from roughgpu.batch.tasks import JobOutcome, Task, failed
from roughgpu.distributed.dask_cluster import PATIENCE, Allocation

_thread_state = threading.local()
_child_numbers = itertools.count()


def on_cluster(client: Any, tasks: Sequence[Task], timeout: float | None) -> Iterator[JobOutcome]:
    allocation, ended = Allocation.of(client), queue.SimpleQueue[Any]()
    pending = {
        client.submit(partial(_do, task, timeout, allocation), pure=False): task for task in tasks
    }
    for future in pending:
        future.add_done_callback(ended.put)
    while pending:
        try:
            future = ended.get(timeout=PATIENCE)
        except queue.Empty:
            if client.nthreads():
                continue
            for task in pending.values():
                yield from failed(task, "The cluster has no worker left.")
            return
        task = pending.pop(future)
        try:
            yield from future.result()
        except Exception as error:  # raised by Dask, as when its workers keep dying
            yield from failed(task, f"{type(error).__name__}: {error}")


def _do(task: Task, timeout: float | None, allocation: Allocation) -> list[JobOutcome]:
    if not hasattr(_thread_state, "supervisor"):
        _thread_state.supervisor, _thread_state.child = Supervisor(), next(_child_numbers)
    task = task._replace(
        config=allocation.config(task.config), rank=allocation.rank(_thread_state.child)
    )
    return list(_thread_state.supervisor.run(task, timeout))
