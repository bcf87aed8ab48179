"""Reads the tables of a batch: the next ones on threads, while the present one is reduced.

Threads hand a table over without copying it. Arrow, NumPy and CUDA release the interpreter's lock
as they work or wait.
"""

import itertools
import math
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import roughgpu as rg
from roughgpu.backends.choice import cpu_threads
from roughgpu.batches import memory
from roughgpu.batches.checksums import checksum, is_unchanged
from roughgpu.batches.tasks import Task
from roughgpu.readers.files import is_remote

MIN_FILE_BYTES = 250_000
"""A smaller file is read mostly by Python itself, which a second thread does not speed up."""


class Loaded(NamedTuple):
    checksum: str
    changed: list[str]
    """The methods that have no result for this checksum."""
    table: "rg.DecisionTable | None" = None
    """It is read only if a method needs it."""
    seconds: float = 0.0
    """The time that reading took."""


def checked(task: Task) -> Loaded:
    """What is to be done for a task, with no table yet."""
    current = checksum(task.entry)
    changed = [m for m, stored in task.checksums.items() if not is_unchanged(stored, current)]
    return Loaded(current, changed)


def with_table(loaded: Loaded, task: Task) -> Loaded:
    start = perf_counter()
    table = rg.read_table(task.entry.input, **task.entry.reading)
    return loaded._replace(table=table, seconds=perf_counter() - start)


@dataclass
class _Slot:
    """The state of one table that is being read ahead."""

    task: Task
    reserved: float | None = None
    """Its part of the budget, once it has been let in."""
    is_due: bool = False
    loaded: Loaded | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class ReadAhead:
    """The tables that are being read ahead, which are let into the budget in their order."""

    def __init__(self) -> None:
        self._slots: dict[int, _Slot] = {}
        self._change = threading.Condition()

    def start(self, task: Task, backend: str, announce: Callable[[set[int]], None]) -> None:
        """Start on the tables after this one, if that can gain while ``backend`` works.

        Their numbers are announced first, since any of them may bring the process down.
        """
        upcoming = _worth_reading(task, backend)
        if new := [_Slot(other) for other in upcoming if other.number not in self._slots]:
            announce({slot.task.number for slot in new})
        for slot in new:
            with self._change:
                self._slots[slot.task.number] = slot
            threading.Thread(target=self._read, args=(slot, task.budget), daemon=True).start()

    def take(self, task: Task) -> Loaded | None:
        """Wait for a table whose turn has come. ``None`` means that it is yet to be read."""
        if (slot := self._slots.get(task.number)) is None:
            return None
        with self._change:
            slot.is_due = True
            self._change.notify_all()
        slot.ended.wait()
        with self._change:
            del self._slots[task.number]
            self._change.notify_all()
        loaded, slot.loaded = slot.loaded, None
        return loaded

    def _read(self, slot: _Slot, budget: float | None) -> None:
        # Whatever fails here is tried again in the table's turn, and reported then.
        with suppress(BaseException), rg.config_context(**slot.task.config._asdict()):
            loaded = checked(slot.task)
            self._reserve(slot, _needed_bytes(slot.task) if loaded.changed else 0, budget)
            slot.loaded = with_table(loaded, slot.task) if loaded.changed else loaded
        with self._change:
            slot.reserved = slot.reserved if slot.loaded else 0
            self._change.notify_all()
        slot.ended.set()

    def _reserve(self, slot: _Slot, n_bytes: float, budget: float | None) -> None:
        """Wait until a table fits beside those before it. One that never does waits for its turn.

        It then takes more than the budget, and so keeps the others out until it has been read.
        """

        def fits() -> bool:
            earlier = (other for n, other in self._slots.items() if n < slot.task.number)
            held = sum(math.inf if other.reserved is None else other.reserved for other in earlier)
            return held + n_bytes <= memory.budget_bytes(budget)

        with self._change:
            self._change.wait_for(lambda: slot.is_due or fits())
            slot.reserved = n_bytes
            self._change.notify_all()


def _needed_bytes(task: Task) -> float:
    try:
        return memory.reading_bytes(task.entry.input)
    except Exception:  # the reader will say what is wrong with the file
        return math.inf


def _worth_reading(task: Task, backend: str) -> Sequence[Task]:
    """As many of the next files as the backend leaves cores for, unless all of them are small."""
    threads = cpu_threads(task.config)
    spare = {"cuda": threads, "numpy": threads - 1}.get(backend, 0)
    files = list(itertools.takewhile(_is_local, task.upcoming[:spare]))
    return files if any(map(_is_large, files)) else []


def _is_local(task: Task) -> bool:
    return not is_remote(task.entry.input)


def _is_large(task: Task) -> bool:
    """A folder counts as large, and so does a table inside an archive."""
    try:
        return (
            os.path.isdir(task.entry.input) or os.stat(task.entry.input).st_size >= MIN_FILE_BYTES
        )
    except (OSError, ValueError) as error:
        return isinstance(error, NotADirectoryError)
