"""Tables of the UCI repository, as ``uci:73`` or ``uci:mushroom``, through a cache on disk.

Each is kept as one zip file, with the repository's CSV file and what it declares of the columns.
"""

import itertools
import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from roughgpu.columns import arrow
from roughgpu.columns.source import Declaration, Source, Text
from roughgpu.errors import InputError, RoughGPUError
from roughgpu.formatting import format_names, pluralize
from roughgpu.readers.streams import File
from roughgpu.readers.text.delimited import Delimited
from roughgpu.readers.text.header import DamagedError, Header
from roughgpu.readers.text.lines import Lines
from roughgpu.readers.text.rows import read_rows
from roughgpu.utils.files import atomic_write, cache_folder

PREFIX, TABLE, ABOUT = "uci:", "table.csv", "about.json"
VERSION, LOSSY_VERSION = 2, 1
"""The lossy version holds the table as pandas read it."""
ROLES: dict[str, Any] = {"Target": "decision", "ID": "row labels", "Other": "unused"}
NOMINAL = ("Categorical", "Binary")
MISSING = ("", "?", "NaN")
SAMPLE_ROWS = 100


def cached(argument: str) -> Path:
    """The file of a table, which is fetched if the cache lacks it or has only a lossy copy."""
    key = argument[len(PREFIX) :].strip().casefold()
    if not key or (key.isdecimal() and not int(key)):
        raise InputError("Name a UCI table by its number or its name, as uci:73 or uci:mushroom.")
    known = {path: _about(path) for path in sorted(cache_folder("uci").glob("*.zip"))}
    path = next((path for path, about in known.items() if key in about.get("keys", ())), None)
    if path is None:
        return _fetched(key)
    if known[path]["version"] == LOSSY_VERSION:
        with suppress(RoughGPUError):  # then the copy serves, with a note
            return _fetched(path.stem)
    return path


def uci_source(argument: str, stack: ExitStack) -> Source:
    """The table, with the roles and kinds of its columns. Nothing about its layout is guessed."""
    path = cached(argument)
    about, lines = _about(path), Lines(File(f"{path}/{TABLE}", stack), None)
    try:
        header = _header(lines, list(about["columns"]))
        rows = read_rows(lines, header, Delimited(","), stack)
    except DamagedError as error:
        raise InputError(
            f"Line {error.line:,} of {argument} {error.reason}. Unpack {path}, correct its "
            f"{TABLE}, and read that."
        ) from None

    def column(j: int) -> Text:
        values, indices = rows.column(j)
        return Text(values, indices, arrow.among(values, MISSING))

    columns = [about["columns"].get(name, (None, None)) for name in header.names]
    declared = {
        j: Declaration("nominal" if kind in NOMINAL else None, ROLES.get(role))
        for j, (role, kind) in enumerate(columns)
    }
    notes = [f"The table is UCI's {about['name']!r}, number {path.stem}.", *header.notes]
    if about["version"] == LOSSY_VERSION:
        notes.append(
            "It could not be fetched again, so this is a copy from an earlier roughgpu, which "
            "may have lost words like None, leading zeros or a first column."
        )
    header = replace(header, declared=declared, missing=MISSING, notes=[*lines.notes, *notes])
    return header.source(rows.n_rows, column, rows.place)


def _header(lines: Lines, declared: Sequence[str]) -> Header:
    """A header that names every column, though the file's first line may lack or repeat some."""
    records = Delimited(",").records(lines.decoded(next(lines.blocks())), 1)
    first = next(records)
    names = first.cells
    rows = []
    with suppress(DamagedError):  # which may be only that the block ends inside a quote
        rows += [record.cells for record in itertools.islice(records, SAMPLE_ROWS)]
    width, notes = min(map(len, rows), default=0), []
    if width > len(names) and any(any(cells[len(names) :]) for cells in rows):
        if len(declared) == width:
            names = list(declared)
        else:
            notes.append(
                f"Its header is {pluralize(width - len(names), 'name')} short. The names were "
                f"given to the last columns, so check that {format_names(names)} fit their values."
            )
            names = [""] * (width - len(names)) + names
    where = f"the header on line {first.line:,}"
    first_row = first.line + 1 + "".join(first.cells).count("\n")
    return Header(_distinct(names), first_row, where, short_rows=True, notes=notes)


def _distinct(names: Sequence[str]) -> list[str]:
    """The names, with ``x0`` for an unnamed first column, and ``a.1`` for the second ``a``."""
    distinct, seen = [], Counter[str]()
    for name in (name or f"x{j}" for j, name in enumerate(names)):
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct


def _fetched(key: str) -> Path:
    from roughgpu.readers.uci_server import fetch

    fetched = fetch(key)
    path = cache_folder("uci") / f"{fetched.number}.zip"
    keys = {key, str(fetched.number), fetched.name.casefold(), *_about(path).get("keys", ())}
    about = {
        "version": VERSION,
        "name": fetched.name,
        "keys": sorted(keys),
        "columns": fetched.columns,
    }
    with suppress(OSError):  # writing will say what is wrong
        path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(ABOUT), json.dumps(about))
        archive.writestr(zipfile.ZipInfo(TABLE), fetched.table)
    return path


def _about(path: Path) -> dict[str, Any]:
    """What a cached file declares. It is empty if the file is damaged or of another version."""
    with (
        suppress(OSError, KeyError, ValueError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
    ):
        if (about := json.loads(archive.read(ABOUT)))["version"] in (VERSION, LOSSY_VERSION):
            return about
    return {}
