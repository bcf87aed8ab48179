"""Shares the tasks of a batch among Dask's workers. Each supervises a process of its own.

So a timeout or a crash never costs a worker, which on a user's cluster is not ours to restart.
"""

import itertools
import queue
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from roughgpu.batch.supervisor import Supervisor
from roughgpu.batch.tasks import Outcome, Task, failed
from roughgpu.distributed.dask_cluster import PATIENCE, Shares

_of_thread = threading.local()
_children = itertools.count()


def on_cluster(client: Any, tasks: Sequence[Task], timeout: float | None) -> Iterator[Outcome]:
    shares, ended = Shares.of(client), queue.SimpleQueue[Any]()
    left = {client.submit(partial(_do, task, timeout, shares), pure=False): task for task in tasks}
    for future in left:
        future.add_done_callback(ended.put)
    while left:
        try:
            future = ended.get(timeout=PATIENCE)
        except queue.Empty:
            if client.nthreads():
                continue
            for task in left.values():
                yield from failed(task, "The cluster has no worker left.")
            return
        task = left.pop(future)
        try:
            yield from future.result()
        except Exception as error:  # of Dask's, as when its workers keep dying
            yield from failed(task, f"{type(error).__name__}: {error}")


def _do(task: Task, timeout: float | None, shares: Shares) -> list[Outcome]:
    if not hasattr(_of_thread, "supervisor"):
        _of_thread.supervisor, _of_thread.child = Supervisor(), next(_children)
    task = task._replace(config=shares.config(task.config), rank=shares.rank(_of_thread.child))
    return list(_of_thread.supervisor.run([task], timeout))
