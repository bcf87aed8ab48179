"""Keeps a worker process at its tasks, and replaces it when it dies or takes too long."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any

from roughgpu.batch.tasks import Began, Broken, Outcome, Task, Waiting, failed

COMMAND = [sys.executable, "-P", "-m", "roughgpu.batch.child"]
AT_ONCE = 2
"""One table to reduce, and one to read."""


class _Child:
    def __init__(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.process = subprocess.Popen(
            COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        """Last comes ``None``."""
        threading.Thread(target=self._listen, daemon=True).start()

    def give(self, task: Task) -> None:
        assert self.process.stdin
        with suppress(OSError):  # its death is a message too
            self.process.stdin.write(pickle.dumps(task))
            self.process.stdin.flush()

    def end(self) -> int:
        self.process.kill()
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        return self.process.wait()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.messages.put(pickle.load(self.process.stdout))
        self.messages.put(None)


class Supervisor:
    """Its process lives on between runs, and so keeps its kernels compiled."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._given: dict[int, Task] = {}
        """By number, with the methods that are left."""
        self._busy: dict[int, tuple[str | None, float]] = {}
        """By number, the method at work, or ``None`` for reading, and since when."""

    def run(self, tasks: Iterable[Task], timeout: float | None) -> Iterator[Outcome]:
        """An outcome for each method of each task. Reading and each method may take ``timeout``."""
        waiting, suspects = deque(tasks), set[int]()
        if self._child and self._child.process.poll() is not None:
            self.end()
        while waiting or self._given:
            child = self._child = self._child or _Child()
            while waiting and self._has_room(waiting[0], suspects):
                child.give(task := waiting.popleft())
                self._given[task.number] = task
            match message := self._next(child, timeout):
                case Began(number, method):
                    self._busy[number] = method, monotonic()
                case Waiting(number):
                    del self._busy[number]
                case Outcome():
                    yield self._finished(message)
                case _:
                    yield from self._recover(message, suspects)
                    waiting.extendleft(reversed(self._given.values()))
                    self._given.clear()
                    self._busy.clear()

    def end(self) -> int:
        """End the process, and give its exit status."""
        child, self._child = self._child, None
        return child.end() if child else 0

    def _has_room(self, task: Task, suspects: set[int]) -> bool:
        is_shared = suspects.isdisjoint([task.number, *self._given])
        return len(self._given) < (AT_ONCE if is_shared else 1)

    def _next(self, child: _Child, timeout: float | None) -> Any:
        """The next message; a ``Broken`` one if a step runs out of time first."""
        if timeout is None or not self._busy:
            return child.messages.get()
        since, number = min((since, number) for number, (_, since) in self._busy.items())
        try:
            return child.messages.get(timeout=max(since + timeout - monotonic(), 0))
        except queue.Empty:
            return Broken(number, f"It took more than the {timeout:g} s of --timeout.")

    def _finished(self, outcome: Outcome) -> Outcome:
        task = self._given[outcome.number]
        left = {method: own for method, own in task.checksums.items() if method != outcome.method}
        self._given[task.number] = task._replace(checksums=left)
        if not left:
            del self._given[task.number]
            self._busy.pop(task.number, None)
        return outcome

    def _recover(self, message: Broken | None, suspects: set[int]) -> Iterator[Outcome]:
        """Fail the step that is to blame. If it may be either of two, each is tried again alone."""
        status = self.end()
        if message is None and len(self._given) > 1:
            suspects.update(self._given)
            return
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        death = f"Its process {how}. It may have run out of memory."
        number, error = message or Broken(min(self._given), death)
        method = self._busy.get(number, (None,))[0]
        for outcome in failed(self._given[number], error):
            if method in (None, outcome.method):
                yield self._finished(outcome)
