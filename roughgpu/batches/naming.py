"""The names of a batch's tables and of their results, which stay the same from run to run."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from roughgpu.batches.checksums import checksum, is_unchanged, stored_checksum
from roughgpu.batches.inputs import Entry
from roughgpu.batches.options import MAX_LABEL_BYTES, as_file_name
from roughgpu.batches.results import StoredResult, options_of
from roughgpu.errors import InputError
from roughgpu.readers.files import is_remote


def result_files(entry: Entry) -> dict[str, str]:
    """The name of each method's result."""
    if len(entry.methods) == 1:
        return dict.fromkeys(entry.methods, f"{entry.name}.json")
    return {
        label: f"{entry.name}.{as_file_name(label, MAX_LABEL_BYTES)}.json"
        for label in entry.methods
    }


def moved_inputs(entries: Sequence[Entry], results: Sequence[StoredResult]) -> dict[str, str]:
    """For each input that is gone, the new input with the same file name and checksum, if any."""
    known = {result["input"] for result in results}
    gone = defaultdict(list)
    for result in results:
        if not (is_remote(result["input"]) or os.path.exists(result["input"])):
            gone[os.path.basename(result["input"])].append(result)
    moves: dict[str, str] = {}
    for entry in entries:
        if entry.input in known or not (candidates := gone[os.path.basename(entry.input)]):
            continue
        with suppress(InputError):  # which the table's turn will report
            current = checksum(entry)
            for result in candidates:
                stored = stored_checksum(result, entry)
                if result["input"] not in moves and is_unchanged(stored, current):
                    moves[result["input"]] = entry.input
                    known.add(entry.input)
                    break
    return moves


def named(entries: Sequence[Entry], on_disk: Mapping[str, StoredResult]) -> list[Entry]:
    """The entries, with names that differ in any letter case and overwrite no other's result.

    A table keeps the name that it has in the folder, so a rerun finds it whatever else has changed.
    """
    owners = {file.casefold(): result.get("input") for file, result in on_disk.items()}
    earlier, tables, taken = defaultdict(list), dict[str, str](), set[str]()
    for result in filter(None, on_disk.values()):
        earlier[result["input"]].append(result)
        tables[result["table"].casefold()] = result["input"]
    renamed: dict[int, Entry] = {}

    def claim(number: int, name: str) -> None:
        entry = entries[number]._replace(name=name)
        files = [file.casefold() for file in result_files(entry).values()]
        is_free = taken.isdisjoint([name.casefold(), *files])
        if is_free and all(owners.get(file, entry.input) == entry.input for file in files):
            taken.update([name.casefold(), *files])
            renamed[number] = entry

    for is_strict in True, False:  # results with the same options first
        for number, entry in enumerate(entries):
            for result in earlier[entry.input]:
                fits = re.fullmatch(re.escape(entry.name) + r"(-\d+)?", result["table"])
                is_same = any(result["options"] == options_of(entry, m) for m in entry.methods)
                if number not in renamed and fits and (is_same or not is_strict):
                    claim(number, result["table"])
    for number, entry in enumerate(entries):
        names = (entry.name if n == 1 else f"{entry.name}-{n}" for n in itertools.count(1))
        while number not in renamed:
            if tables.get((name := next(names)).casefold(), entry.input) == entry.input:
                claim(number, name)
    return [renamed[number] for number in range(len(entries))]
