"""Runs the tasks of a batch on Dask's workers, each of which supervises a child process.

So a timeout or a crash never costs a worker, which on a user's cluster is not ours to restart.
"""

import itertools
import queue
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from roughgpu.batches import memory
from roughgpu.batches.supervisor import MAX_AHEAD, Supervisor
from roughgpu.batches.tasks import JobOutcome, Task, failed
from roughgpu.distributed.dask_cluster import PATIENCE, Allocation

_thread_state = threading.local()
_child_numbers = itertools.count()


class _Hands:
    """Deals tasks out to workers a few at a time, so that each knows which to read ahead."""

    def __init__(self, tasks: Sequence[Task], workers: Sequence[str]) -> None:
        self._undealt = deque(tasks)
        self._hands = {worker: deque[Task]() for worker in workers}

    def next_for(self, worker: str) -> Task | None:
        """Hands shrink towards the end, so that the workers finish together."""
        hand, undealt = self._hands[worker], self._undealt
        while undealt and len(hand) <= min(MAX_AHEAD, len(undealt) // len(self._hands)):
            hand.append(undealt.popleft())
        return hand.popleft()._replace(upcoming=tuple(hand)) if hand else None

    def left(self) -> list[Task]:
        return [*itertools.chain(*self._hands.values(), self._undealt)]


def on_cluster(
    client: Any, tasks: Sequence[Task], timeout: float | None, budget: float | None = 0
) -> Iterator[JobOutcome]:
    """The outcomes as they come. The tables that the workers read ahead share ``budget``."""
    allocation, ended = Allocation.of(client), queue.SimpleQueue[Any]()
    workers = list(allocation.rivals) if budget != 0 and _reads_ahead(client, tasks) else []
    hands, pending = _Hands(tasks if workers else [], workers), {}

    def submit(task: Task, worker: str | None = None) -> None:
        work = partial(_do, task._replace(budget=budget), timeout, allocation, worker)
        future = client.submit(work, workers=worker, allow_other_workers=bool(worker), pure=False)
        pending[future] = task, worker
        future.add_done_callback(ended.put)

    def feed(worker: str | None) -> None:
        if worker and (task := hands.next_for(worker)):
            submit(task, worker)

    for worker in workers:
        feed(worker)
    for task in [] if workers else tasks:
        submit(task)
    while pending:
        if (future := _next_to_end(client, ended)) is None:
            for task in [task for task, _ in pending.values()] + hands.left():
                yield from failed(task, "The cluster has no worker left.")
            return
        task, taker = pending.pop(future)
        feed(taker)
        try:
            yield from future.result()
        except Exception as error:  # raised by Dask, as when its workers keep dying
            yield from failed(task, f"{type(error).__name__}: {error}")


def _reads_ahead(client: Any, tasks: Sequence[Task]) -> bool:
    """Only a GPU leaves a worker's cores idle, and only our own cluster keeps its workers."""
    return client.cluster is not None and all(task.config.backend == "cuda" for task in tasks)


def _next_to_end(client: Any, ended: queue.SimpleQueue[Any]) -> Any:
    """A future that has ended, or ``None`` if there has long been none and no worker is left."""
    while True:
        try:
            return ended.get(timeout=PATIENCE)
        except queue.Empty:
            if not client.nthreads():
                return None


def _do(
    task: Task, timeout: float | None, allocation: Allocation, dealt_to: str | None = None
) -> list[JobOutcome]:
    """A worker that stands in for a lost one reads nothing ahead, since it may not get the rest."""
    from distributed import get_worker

    if not hasattr(_thread_state, "supervisor"):
        _thread_state.supervisor, _thread_state.child = Supervisor(), next(_child_numbers)
    config = allocation.config(task.config)
    upcoming = task.upcoming if dealt_to and dealt_to == get_worker().address else ()
    task = task._replace(
        config=config,
        rank=allocation.rank(_thread_state.child),
        upcoming=tuple(other._replace(config=config) for other in upcoming),
        budget=memory.budget_bytes(task.budget) / allocation.slots,
    )
    return list(_thread_state.supervisor.run(task, timeout))
