"""What a worker is asked to do with one table, and what comes of it."""

from typing import Any, NamedTuple

from roughgpu.backends.config import Config
from roughgpu.batch.inputs import Entry


class Task(NamedTuple):
    number: int
    entry: Entry
    checksums: dict[str, str | None]
    """For each method that is still to do, that of the input of its stored result, if any."""
    config: Config
    rank: int = 0
    """The place of its process among those that see the same GPUs."""


class Outcome(NamedTuple):
    number: int
    method: str
    status: str
    """``done``, ``unchanged`` or ``failed``."""
    result: dict[str, Any] | None = None
    error: str = ""


def failed(task: Task, error: str) -> list[Outcome]:
    """For every method of the task."""
    return [Outcome(task.number, method, "failed", error=error) for method in task.checksums]


class Began(NamedTuple):
    """A worker's word that it has turned to reading a table, or to one of its methods."""

    number: int
    method: str | None


class Waiting(NamedTuple):
    """That it has read a table, and is busy with another."""

    number: int


class Broken(NamedTuple):
    """That a step met an error after which the process cannot be trusted, as one of CUDA's."""

    number: int
    error: str
