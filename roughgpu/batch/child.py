"""The child process that does the work. It reads the next table while it reduces this one.

Tasks come pickled on standard input, and messages leave on standard output. It writes no result
itself, and ends as soon as its parent does, so a killed batch leaves no writer behind.
"""

import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import roughgpu as rg
from roughgpu.backends.gpu.sharing import as_worker
from roughgpu.batch.results import checksum, is_unchanged, stamped
from roughgpu.batch.tasks import Began, Broken, Outcome, Task, Waiting
from roughgpu.errors import GpuError


class _Read(NamedTuple):
    task: Task
    methods: list[str]
    table: rg.DecisionTable
    checksum: str
    seconds: float


class _Worker:
    def __init__(self) -> None:
        self._outbox, self._lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
        os.dup2(2, 1)  # what a library prints is no message
        self._tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
        self._tables: queue.SimpleQueue[_Read] = queue.SimpleQueue()

    def serve(self) -> None:
        def forever(step: Callable[[Any], None], source: queue.SimpleQueue[Any]) -> None:
            while True:
                step(source.get())

        for step, source in (self._read, self._tasks), (self._reduce, self._tables):
            threading.Thread(target=forever, args=(step, source), daemon=True).start()
        try:
            while True:
                self._tasks.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def _read(self, task: Task) -> None:
        left = list(task.checksums)
        self._send(Began(task.number, None))
        with self._step(task, left):
            current = checksum(task.entry)
            for method in [m for m in left if is_unchanged(task.checksums[m], current)]:
                left.remove(method)
                self._send(Outcome(task.number, method, "unchanged"))
            if left:
                options, start = dict(task.entry.reading), perf_counter()
                decision = options.pop("decision", "auto")
                table = rg.read_table(task.entry.input, decision, **options)
                self._send(Waiting(task.number))
                self._tables.put(_Read(task, left, table, current, perf_counter() - start))

    def _reduce(self, read: _Read) -> None:
        task = read.task
        for method in read.methods:
            self._send(Began(task.number, method))
            with self._step(task, [method]):
                start = perf_counter()
                reduct = rg.reduce(read.table, method, **task.entry.methods[method])
                seconds = {"read": read.seconds, "reduce": perf_counter() - start}
                result = stamped(reduct, task.entry, read.checksum, read.table.notes, seconds)
                self._send(Outcome(task.number, method, "done", result))

    @contextmanager
    def _step(self, task: Task, methods: list[str]) -> Iterator[None]:
        """Do some work under the task's settings. If it fails, so do the methods that are left."""
        try:
            with rg.config_context(**task.config._asdict()), as_worker(task.rank):
                yield
        except GpuError as error:
            self._send(Broken(task.number, str(error)))
        except (rg.RoughGPUError, MemoryError) as error:
            cause = "Out of memory." if isinstance(error, MemoryError) else str(error)
            for method in methods:
                self._send(Outcome(task.number, method, "failed", error=cause))
        except BaseException as error:  # a panic in a library's Rust code is no Exception
            self._send(Broken(task.number, f"{type(error).__name__}: {error}"))

    def _send(self, message: Any) -> None:
        with self._lock:
            try:
                self._outbox.write(pickle.dumps(message))
                self._outbox.flush()
            except BrokenPipeError:
                os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears of it, and ends this process
    _Worker().serve()
