"""Shares short tasks among threads.

Numba's own ``parallel=True`` is not used: depending on the threading layer that it finds, it
aborts after a fork or when two Python threads call it, and it cannot be interrupted. Nor is
``ThreadPoolExecutor``: a Ctrl-C can leave one of its locks held, and the process then never exits.
"""

import itertools
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeVar

from roughgpu_kernels.runtime.cores import usable_cores

T = TypeVar("T")
R = TypeVar("R")


def default_threads() -> int:
    """``NUMBA_NUM_THREADS``, or else the cores that this process may use."""
    with suppress(KeyError, ValueError):  # Numba is not asked, since reading a file needs none
        return max(int(os.environ["NUMBA_NUM_THREADS"]), 1)
    return usable_cores()


def run_workers(work: Callable[[Iterable[T]], R], tasks: Sequence[T], threads: int) -> list[R]:
    """Call ``work`` once per thread, on the tasks that the thread manages to take.

    The calling thread works too, so Ctrl-C reaches it after one task and stops the others.
    """
    n_helpers = min(threads, len(tasks)) - 1
    if n_helpers < 1:
        return [work(tasks)]
    waiting, tickets = _queue(tasks), _queue(range(n_helpers))
    results: queue.SimpleQueue[R | Exception] = queue.SimpleQueue()

    def take_part() -> None:
        try:
            results.put(work(_drain(waiting)))
        except Exception as error:
            results.put(error)
        finally:  # after a failure or an interruption, leave the others nothing to do
            list(_drain(waiting))

    def help_if_needed() -> None:
        for _ in itertools.islice(_drain(tickets), 1):
            take_part()

    _helpers(os.getpid()).call(help_if_needed, n_helpers)
    try:
        take_part()
    finally:
        # Helpers that have not begun may be busy with another caller, and are not waited for.
        outcomes = [results.get() for _ in range(n_helpers - len(list(_drain(tickets))))]
    return [_raised(outcome) for outcome in (*outcomes, results.get())]


def parallel_map(work: Callable[[T], R], tasks: Sequence[T], threads: int) -> list[R]:
    """``[work(task) for task in tasks]``, on threads."""
    done: dict[int, R] = {}
    run_workers(
        lambda taken: done.update((i, work(tasks[i])) for i in taken), range(len(tasks)), threads
    )
    return [done[i] for i in range(len(tasks))]


def chunks(n_rows: int, length: int) -> list[tuple[int, int]]:
    """The starts and stops of even runs of at most ``length`` rows."""
    count = -(-n_rows // length)
    return [(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]


def _drain(waiting: queue.SimpleQueue[T]) -> Iterator[T]:
    while True:
        try:
            yield waiting.get_nowait()
        except queue.Empty:
            return


def _raised(outcome: R | Exception) -> R:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _queue(items: Iterable[T]) -> queue.SimpleQueue[T]:
    filled: queue.SimpleQueue[T] = queue.SimpleQueue()
    for item in items:
        filled.put(item)
    return filled


class _Helpers:
    """Threads that wait for jobs; as many as were ever needed at once by one caller."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._count = 0

    def call(self, job: Callable[[], None], times: int) -> None:
        while self._count < times:
            self._count += 1
            threading.Thread(target=self._serve, name="roughgpu", daemon=True).start()
        for _ in range(times):
            self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


@cache
def _helpers(process: int) -> _Helpers:
    """One set per process, since a forked child has none of its parent's threads."""
    return _Helpers()
