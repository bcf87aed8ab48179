"""What a worker is asked to do with one table, and what comes of it."""

from typing import Any, NamedTuple

from roughgpu.backends.config import Config
from roughgpu.batches.inputs import Entry

READY = "ready"
"""What a child process sends once it has started, and once a table is ready for its methods."""
READ = "read"
"""What it sends between reading a table and evaluating the baselines, which restarts the clock."""
PAUSE, RESUME = "pause", "resume"
"""What it sends around work that is done only once, as compiling, and counts towards no timeout."""


class Task(NamedTuple):
    number: int
    entry: Entry
    checksums: dict[str, str | None]
    """For each label that is still to do, the input's checksum in its stored result, if any."""
    config: Config
    rank: int = 0
    """The position of the child process among the processes that see the same GPUs."""
    timeout: float | None = None
    """The seconds that reading may take, and each method."""
    upcoming: tuple["Task", ...] = ()
    """The next tasks of the same child process, whose tables it may read ahead."""
    budget: float | None = None
    """The bytes that those may take; ``None`` for a part of the free memory."""


class JobOutcome(NamedTuple):
    number: int
    method: str
    status: str
    """``done``, ``unchanged`` or ``failed``."""
    result: dict[str, Any] | None = None
    error: str = ""


def failed(task: Task, error: str) -> list[JobOutcome]:
    """A failed outcome for every method of the task."""
    return [JobOutcome(task.number, method, "failed", error=error) for method in task.checksums]


class StepError(Exception):
    """Reading a table or one of its methods has failed.

    After a fatal error, as one of CUDA's, the child process cannot be trusted and is replaced.
    Unless the blame is certain, a table that was being read ahead may be the cause.
    """

    def __init__(self, message: str, is_fatal: bool = True, is_certain: bool = False) -> None:
        super().__init__(message)
        self.is_fatal, self.is_certain = is_fatal, is_certain


def timed_out(timeout: float) -> StepError:
    return StepError(f"It took more than the {timeout:g} s of --timeout.")
