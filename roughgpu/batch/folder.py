"""The folder of a batch: its lock, the names of its results, and its summary."""

import itertools
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roughgpu.batch.inputs import LOCK, SUMMARY, Entry
from roughgpu.batch.results import options_of, stored
from roughgpu.batch.tasks import Outcome
from roughgpu.errors import InputError, RoughGPUError
from roughgpu.saving import DRAFTS, replacing


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the folder against other batches, and clear away what a killed one left.

    SQLite's lock is the standard library's only portable one, and dies with its process.
    """
    try:
        path.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(path / LOCK, timeout=0, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot use {path} as a folder for results: {error}.") from None
    with closing(connection):
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise RoughGPUError(f"Cannot lock {path}: {error}.") from None
            raise InputError(
                f"Another batch is running in {path}. Wait, or use another folder."
            ) from None
        for draft in path.iterdir():
            if re.fullmatch(DRAFTS, draft.name):
                draft.unlink()
        yield


@dataclass
class Line:
    """One table and method."""

    entry: Entry
    method: str
    file: str
    result: dict[str, Any] | None
    """Until its turn, the one that is stored for these options."""
    status: str = "pending"
    error: str = ""

    def cells(self) -> dict[str, Any]:
        result = self.result if self.status in ("done", "unchanged") and self.result else {}
        seconds, kept = result.get("seconds", {}), result.get("attributes")
        return {
            "table": self.entry.name,
            "method": self.method,
            "status": "done" if result else self.status,
            "rows": result.get("rows"),
            "attributes_before": result.get("attributes_before"),
            "attributes_kept": None if kept is None else len(kept),
            "dependency": result.get("dependency"),
            "attributes": "; ".join(kept or ()),
            "backend": result.get("backend"),
            "read_seconds": round(seconds["read"], 3) if result else None,
            "reduce_seconds": round(seconds["reduce"], 3) if result else None,
            "input": self.entry.input,
            "result": self.file if result else None,
            "error": " ".join(self.error.splitlines()),
        }


class Folder:
    def __init__(self, path: Path, entries: Sequence[Entry]) -> None:
        self.path = path
        on_disk = {own.name: stored(own) for own in sorted(path.glob("*.json"))}
        self._damaged = {name for name, own in on_disk.items() if own is None}
        self.entries = _named(
            entries, {name: own for name, own in on_disk.items() if own is not None}
        )
        self.lines: dict[tuple[int, str], Line] = {}
        for number, entry in enumerate(self.entries):
            for method, file in _files(entry).items():
                result = on_disk.get(file)
                is_usable = result and result["options"] == options_of(entry, method)
                self.lines[number, method] = Line(
                    entry, method, file, result if is_usable else None
                )

    def record(self, outcome: Outcome) -> Line:
        line = self.lines[outcome.number, outcome.method]
        line.status, line.error = outcome.status, outcome.error
        if outcome.result:
            try:
                if line.file in self._damaged:  # it may be no result of ours at all
                    _set_aside(self.path / line.file)
                with replacing(self.path / line.file) as file:
                    file.write(
                        json.dumps(outcome.result, indent=2, allow_nan=False).encode() + b"\n"
                    )
                line.result = outcome.result
            except RoughGPUError as error:
                line.status, line.error = "failed", str(error)
        return line

    def write_summary(self) -> None:
        from roughgpu.writing.delimited import write_columns

        rows = [line.cells() for line in self.lines.values()]
        columns = {name: ([_text(row[name]) for row in rows], None) for name in rows[0]}
        with replacing(self.path / SUMMARY) as file:
            write_columns(file, columns)


def check_ours(path: Path, mark: bytes) -> None:
    """Refuse to overwrite a file that a batch did not write."""
    with suppress(OSError), path.open("rb") as file:
        if (start := file.read(1000)) and mark not in start:
            raise InputError(f"{path} is not from a batch, and would be lost. Use another folder.")


def _set_aside(path: Path) -> None:
    others = (path.with_name(f"{path.name}.damaged-{n}") for n in itertools.count(1))
    with suppress(OSError):  # then it cannot be replaced either
        path.rename(next(own for own in others if not own.exists()))


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).encode(errors="backslashreplace").decode()


def _files(entry: Entry) -> dict[str, str]:
    if len(entry.methods) == 1:
        return dict.fromkeys(entry.methods, f"{entry.name}.json")
    return {method: f"{entry.name}.{method}.json" for method in entry.methods}


def _named(entries: Sequence[Entry], on_disk: dict[str, dict[str, Any]]) -> list[Entry]:
    """Each with a name of its own, in any letter case, that overwrites no other input's result.

    A table keeps the name that it has in the folder, so a rerun finds it whatever else has changed.
    """
    owners = {file.casefold(): result.get("input") for file, result in on_disk.items()}
    earlier, taken = defaultdict(list), set[str]()
    for result in filter(None, on_disk.values()):
        earlier[result["input"]].append(result)
    named: dict[int, Entry] = {}

    def claim(number: int, name: str) -> bool:
        entry = entries[number]._replace(name=name)
        files = [file.casefold() for file in _files(entry).values()]
        if not taken.isdisjoint([name.casefold(), *files]):
            return False
        if any(owners.get(file, entry.input) != entry.input for file in files):
            return False
        taken.update([name.casefold(), *files])
        named[number] = entry
        return True

    for is_strict in True, False:  # results with the same options first
        for number, entry in enumerate(entries):
            for result in earlier[entry.input]:
                fits = re.fullmatch(re.escape(entry.name) + r"(-\d+)?", result["table"])
                is_same = any(result["options"] == options_of(entry, own) for own in entry.methods)
                if number not in named and fits and is_same >= is_strict:
                    claim(number, result["table"])
    for number, entry in enumerate(entries):
        names = (entry.name if n == 1 else f"{entry.name}-{n}" for n in itertools.count(1))
        while number not in named:
            claim(number, next(names))
    return [named[number] for number in range(len(entries))]
