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
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from roughgpu.batch.tasks import READY, JobOutcome, StepError, Task, failed

COMMAND = [sys.executable, "-P", "-m", "roughgpu.batch.child"]

_start_lock = threading.Lock()
"""Keeps a child from inheriting the socket that another thread has made for its child."""


class Supervisor:
    """The owner of one child process, which lives on between tasks and so keeps its kernels."""

    _process: subprocess.Popen[bytes] | None = None

    def run(self, task: Task, timeout: float | None) -> Iterator[JobOutcome]:
        """An outcome for each method of a task. Reading and each method may take ``timeout``."""
        pending = dict(task.checksums)
        while pending:
            is_read = False
            try:
                self._send(task._replace(checksums=pending))
                while pending:
                    if (message := self._receive(timeout)) == READY:
                        is_read = True
                    else:
                        del pending[message.method]
                        yield message
            except StepError as error:
                if error.is_fatal:
                    self.end()
                outcomes = failed(task._replace(checksums=pending), str(error))
                # A method fails alone, and the table is read again for those after it.
                for outcome in outcomes[:1] if is_read else outcomes:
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
            if not self._connection.poll(timeout):
                raise StepError(f"It took more than the {timeout:g} s of --timeout.")
            message = self._connection.recv()
        except (EOFError, OSError):
            status = self.end()
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise StepError(f"Its process {how}. It may have run out of memory.") from None
        if isinstance(message, StepError):
            raise message
        return message
