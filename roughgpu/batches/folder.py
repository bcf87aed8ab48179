"""The folder of a batch: its lock, and its results, of which none is lost to other options."""

import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roughgpu.batches.checksums import is_unchanged
from roughgpu.batches.inputs import LOCK, Entry
from roughgpu.batches.naming import moved_inputs, named, result_files
from roughgpu.batches.results import StoredResult, options_of, stored, summary_row
from roughgpu.batches.tasks import JobOutcome
from roughgpu.errors import InputError, RoughGPUError
from roughgpu.utils.files import DRAFTS, InputGuard, atomic_write

EARLIER = r"\.earlier-\d+\.json$"
"""The names of results that have made way for one with other options."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lock the folder against other batches, and delete the drafts that a killed batch left."""
    import filelock

    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(path / LOCK, preserve_lock_file=True).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another batch is running in {path}. Wait, or use another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use {path} as a folder for results: {error}.") from None
    with lock:
        for draft in path.iterdir():
            if re.fullmatch(DRAFTS, draft.name):
                draft.unlink()
        yield


@dataclass
class Job:
    """One table and method of this run."""

    entry: Entry
    method: str
    file: str
    result: StoredResult | None
    """Until the job is finished, the latest stored result with the same options, if any."""
    status: str = "pending"
    error: str = ""

    @property
    def is_finished(self) -> bool:
        return self.status in ("done", "unchanged")

    def summary_row(self) -> dict[str, Any]:
        if self.is_finished and self.result:
            return summary_row(self.result, "done", self.file)
        asked = {
            "table": self.entry.name,
            "input": self.entry.input,
            "options": options_of(self.entry, self.method),
        }
        return summary_row(asked, self.status, None, self.error)


class Folder:
    """The results in a locked folder, and the jobs of the run that adds to them."""

    def __init__(self, path: Path, entries: Sequence[Entry], guard: InputGuard) -> None:
        self.path = path
        on_disk = {file.name: stored(file) for file in sorted(path.glob("*.json"))}
        self._damaged = {file for file, result in on_disk.items() if result is None}
        self._results = {file: result for file, result in on_disk.items() if result}
        self._files_of = defaultdict[str, set[str]](set)
        """For each table, the files that have held a result of it."""
        moves = moved_inputs(entries, list(self._results.values()))
        for file, result in self._results.items():
            self._files_of[result["table"]].add(file)
            if result["input"] in moves:
                self._write(file, result | {"input": moves[result["input"]]})
        others = {file: result for file, result in on_disk.items() if result == {}}
        self.entries = named(entries, others | self._results)
        self.jobs: dict[tuple[int, str], Job] = {}
        for number, entry in enumerate(self.entries):
            for method, file in result_files(entry).items():
                guard.check(path / file)
                same = self._files_holding(entry.name, entry.input, options_of(entry, method))
                results = [self._results[name] for name in sorted(same, key=file.__ne__)]
                latest = max(results, key=lambda result: result["finished"], default=None)
                self.jobs[number, method] = Job(entry, method, file, latest)
        self._claimed = {job.file.casefold() for job in self.jobs.values()}

    def record(self, outcome: JobOutcome) -> Job:
        job = self.jobs[outcome.number, outcome.method]
        if outcome.status != "failed":
            result = outcome.result or job.result
            assert result
            try:
                self._make_latest(job.file, result)
                job.result = result
            except RoughGPUError as error:
                outcome = outcome._replace(status="failed", error=str(error))
        job.status, job.error = outcome.status, outcome.error
        return job

    def summary_rows(self) -> list[dict[str, Any]]:
        """A row for each job of this run, and then for every other result in the folder."""
        finished = {job.file for job in self.jobs.values() if job.is_finished}
        by_age = sorted(self._results, key=lambda f: (f in finished, self._results[f]["finished"]))
        latest = {_source(self._results[file]): self._results[file]["checksum"] for file in by_age}
        rows = [job.summary_row() for job in self.jobs.values()]
        for file in sorted(self._results.keys() - finished):
            result = self._results[file]
            is_current = is_unchanged(result["checksum"], latest[_source(result)])
            rows.append(summary_row(result, "done" if is_current else "outdated", file))
        return rows

    def _make_latest(self, file: str, result: StoredResult) -> None:
        """Put a result in its file. Each step copies before it replaces, so a kill loses none."""
        if file in self._damaged:  # it may be no result of ours at all
            _set_aside(self.path / file)
        elif (previous := self._results.get(file)) and _request(previous) != _request(result):
            copies = (self._results[name] for name in self._files_holding(*_request(previous)))
            if sum(copy == previous for copy in copies) == 1:
                self._write(self._free_name(file), previous)
        if self._results.get(file) != result:
            self._write(file, result)
        for name in self._files_holding(*_request(result)):
            if re.search(EARLIER, name) and name.casefold() not in self._claimed:
                with suppress(OSError):
                    (self.path / name).unlink()
                    del self._results[name]

    def _files_holding(self, table: str, source: str, options: dict[str, Any]) -> list[str]:
        """The files with a result of a table, from this input and with these options."""
        files = sorted(file for file in self._files_of[table] if file in self._results)
        return [file for file in files if _request(self._results[file]) == (table, source, options)]

    def _free_name(self, file: str) -> str:
        names = (f"{file.removesuffix('.json')}.earlier-{n}.json" for n in itertools.count(1))
        return next(
            name
            for name in names
            if not (os.path.lexists(self.path / name) or name.casefold() in self._claimed)
        )

    def _write(self, file: str, result: StoredResult) -> None:
        with atomic_write(self.path / file) as opened:
            opened.write(json.dumps(result, indent=2).encode() + b"\n")
        self._results[file] = result
        self._files_of[result["table"]].add(file)


def _request(result: StoredResult) -> tuple[str, str, dict[str, Any]]:
    """The table, input and options. A result is replaced only by one of the same request."""
    return result["table"], result["input"], result["options"]


def _source(result: StoredResult) -> tuple[str, str]:
    """The input and the ``.names`` file, which a result's checksum covers."""
    return result["input"], str(result["options"].get("names"))


def _set_aside(path: Path) -> None:
    others = (path.with_name(f"{path.name}.damaged-{n}") for n in itertools.count(1))
    with suppress(OSError):  # then it cannot be replaced either
        path.rename(next(other for other in others if not other.exists()))
