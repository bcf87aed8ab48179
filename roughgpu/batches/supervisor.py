"""Gives tasks to a child process, and replaces that process when it dies or takes too long.

The child is a ``subprocess``, since a ``multiprocessing.Process`` cannot be started by a daemon,
as Dask's workers are. It would also run the user's main script again, and import from the current
folder.
"""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from multiprocessing.connection import Connection
from time import monotonic
from typing import Any

from roughgpu.batches.tasks import (
    PAUSE,
    READ,
    READY,
    RESUME,
    JobOutcome,
    StepError,
    Task,
    failed,
    timed_out,
)

COMMAND = [sys.executable, "-P", "-m", "roughgpu.batches.child"]
MAX_AHEAD = 4
"""The most tables that are read ahead at once."""

_start_lock = threading.Lock()
"""Keeps a child from inheriting the socket that another thread has made for its child."""


class Supervisor:
    """The owner of one child process, which lives on between tasks and so keeps its kernels.

    What fails while tables are read ahead may be the fault of any of them. It is done again in a
    new child, and those tables are then read in their turn, so that each can only fail by itself.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ahead: set[int] = set()
        """The numbers of the tasks that the child is reading ahead."""
        self._suspects: set[int] = set()
        self._n_pauses = 0
        """How many pauses the child has begun and not ended."""

    def run_all(
        self, tasks: Sequence[Task], timeout: float | None, budget: float | None
    ) -> Iterator[JobOutcome]:
        """The outcomes of tasks in their order. Those that are read ahead share ``budget``."""
        for after, task in enumerate(tasks, 1):
            upcoming = () if budget == 0 else tuple(tasks[after : after + MAX_AHEAD])
            yield from self.run(task._replace(upcoming=upcoming, budget=budget), timeout)

    def run(self, task: Task, timeout: float | None) -> Iterator[JobOutcome]:
        """An outcome for each method of a task. Each of its steps may take ``timeout``."""
        task = task._replace(checksums=dict(task.checksums), timeout=timeout)
        while task.checksums:
            yield from self._attempt(task)
        self._ahead.discard(task.number)

    def _attempt(self, task: Task) -> Iterator[JobOutcome]:
        """The outcomes up to the first failure. Their methods are taken out of the task."""
        pending, is_read = task.checksums, False
        upcoming = takewhile(lambda other: other.number not in self._suspects, task.upcoming)
        try:
            self._send(task._replace(upcoming=tuple(upcoming)))
            while pending:
                if (message := self._receive(task.timeout)) == READY:
                    is_read = True
                    self._ahead.discard(task.number)
                elif isinstance(message, set):
                    self._ahead |= message
                elif message != READ:
                    del pending[message.method]
                    yield message
        except StepError as error:
            if self._ahead and not error.is_certain:
                self._suspects |= self._ahead
                self.end()
                return
            if error.is_fatal:
                self.end()
            # A method fails alone, and the table is read again for those after it.
            for outcome in failed(task, str(error))[: 1 if is_read else None]:
                del pending[outcome.method]
                yield outcome

    def end(self) -> int:
        """End the child process, and return its exit status."""
        process, self._process = self._process, None
        if process is None:
            return 0
        with process, self._connection:
            process.kill()
        return process.returncode

    def _send(self, task: Task) -> None:
        if self._process is None or self._process.poll() is not None:
            self.end()
            self._start()
        with suppress(OSError):  # the child has died, which receiving will report
            self._connection.send(task)

    def _start(self) -> None:
        self._ahead.clear()
        self._n_pauses = 0
        parent_end, child_end = socket.socketpair()
        self._connection = Connection(parent_end.detach())
        with _start_lock, child_end:
            child_end.set_inheritable(True)
            self._process = subprocess.Popen(
                [*COMMAND, str(child_end.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                close_fds=False,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        self._receive(None)  # its imports do not count towards the timeout

    def _receive(self, timeout: float | None) -> Any:
        try:
            message = self._next_message(timeout)
        except (EOFError, OSError):
            status = self.end()
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise StepError(f"Its process {how}. It may have run out of memory.") from None
        if isinstance(message, StepError):
            raise message
        return message

    def _next_message(self, timeout: float | None) -> Any:
        """The next message that is not about a pause. The clock stands still during those."""
        seconds_left = timeout or 0
        while True:
            if timeout and not self._n_pauses:
                start = monotonic()
                if not self._connection.poll(max(seconds_left, 0)):
                    raise timed_out(timeout)
                seconds_left -= monotonic() - start
            if (message := self._connection.recv()) not in (PAUSE, RESUME):
                return message
            self._n_pauses += 1 if message == PAUSE else -1
