"""The ``.names`` file that describes a table without a header, as C4.5 and C5.0 read it."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from roughgpu import limits
from roughgpu.errors import InputError
from roughgpu.formats.header import Header, Record
from roughgpu.formats.lines import Lines
from roughgpu.formats.opening import File
from roughgpu.reading.source import Declaration
from roughgpu.reading.text import MISSING

TYPES: dict[str, Any] = {
    "continuous": ("numeric", None),
    **dict.fromkeys(("date", "time", "timestamp"), ("date", None)),
    **dict.fromkeys(("ignore", "label"), (None, "unused")),
}
"""Every other type lists values, or says that there are some."""


class NotC45Error(Exception):
    """Why a file does not describe the table. Many of UCI's are prose."""


def described(
    header: Header, sample: Sequence[Record], file: File, given: str | os.PathLike[str] | None
) -> Header:
    """The header with what the given file says, or else one beside the table that fits it."""
    if given is not None:
        try:
            return _applied(header, sample, os.path.expanduser(given))
        except NotC45Error as error:
            raise InputError(
                f"{given} cannot be used: {error}. Leave out names= (--names)."
            ) from None
    notes = []
    for path in beside(file):
        try:
            return _applied(header, sample, path)
        except NotC45Error as error:
            notes.append(f"{path} was not used: {error}.")
    return replace(header, notes=[*header.notes, *notes])


def beside(file: File) -> list[str]:
    """The files whose name, without its ending, starts the table's name. The longest is first."""
    found = file.neighbours("*names")
    stems = {name: re.fullmatch(r"(.+)\.(c45-)?names", name) for name in found}
    return [
        found[name]
        for name, stem in sorted(stems.items(), key=lambda item: -len(item[0]))
        if stem and re.match(re.escape(stem[1]) + "[-_.]", file.name) and name != file.name
    ]


def _applied(header: Header, sample: Sequence[Record], path: str) -> Header:
    classes, *entries = _entries(path) or [""]
    names: list[str] = []
    declared = {}
    for entry in entries:
        name, *description = _split(entry, ":")
        if len(description) != 1 or "\n" in name:
            raise NotC45Error("it is not in the format of C4.5")
        declared[len(names)] = _declaration(description[0])
        names.append(_plain(name))

    values = list(map(_plain, _split(classes, ",")))
    if len(values) == 1 and values[0] in names:  # C5.0 names one of the attributes instead
        decision = names.index(values[0])
        declared[decision] = declared[decision]._replace(role="decision")
    else:
        declared[len(names)] = Declaration("nominal", "decision", values)
        names.append("class_" if "class" in names else "class")
        lasts = [r.cells[-1].removesuffix(".") for r in sample if r.line >= header.first_line]
        if lasts[0] not in values or 2 * sum(cell in values for cell in lasts) <= len(lasts):
            raise NotC45Error("it does not list the classes in the last column")
    if names in (record.cells for record in sample[:10]):
        raise NotC45Error("the table has a header of its own")
    if len(names) != len(header.names):
        raise NotC45Error(f"it describes {len(names):,} columns, not {len(header.names):,}")
    return replace(
        header,
        names=names,
        declared=declared,
        missing=(*MISSING, "N/A"),
        named=True,
        full_stops=True,
        notes=[*header.notes, f"The columns are named and typed by {path}."],
    )


def _declaration(description: str) -> Declaration:
    if description.lower() in TYPES:
        return Declaration(*TYPES[description.lower()])
    values = list(map(_plain, _split(description.removeprefix("[ordered]"), ",")))
    return Declaration("nominal", values=values if len(values) > 1 else None)


def _entries(path: str) -> list[str]:
    """The statements, each of which ends in a full stop before white space."""
    text, length = [], 0
    with ExitStack() as stack:
        for _, line in Lines(File(path, stack), None).numbered():
            text.append(_split(line, "|")[0])
            if (length := length + len(line)) > limits.MAX_ROW_BYTES:
                raise NotC45Error("it is too long")
    # A statement that lacks its full stop still ends where the next one starts.
    entries = re.split(r"(?<!\\)\.(?:\s+|$)|(?<!,)\n(?=[^\n:,]+:)", "\n".join(text))
    return [entry.strip() for entry in entries if entry.strip()]


def _split(text: str, mark: str) -> list[str]:
    return [part.strip() for part in re.split(rf"(?<!\\)[{mark}]", text)]


def _plain(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)
