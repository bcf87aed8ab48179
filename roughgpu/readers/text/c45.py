"""The ``.names`` file that describes a table without a header, as C4.5 and C5.0 read it."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from roughgpu.columns.source import MISSING, Declaration
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt, format_names
from roughgpu.readers.streams import File
from roughgpu.readers.text.delimited import SAMPLE_LINES
from roughgpu.readers.text.header import Header, Record
from roughgpu.readers.text.lines import Lines
from roughgpu.utils import limits

TYPES: dict[str, Any] = {
    "continuous": ("numeric", None),
    **dict.fromkeys(("date", "time", "timestamp"), ("date", None)),
    **dict.fromkeys(("ignore", "label"), (None, "unused")),
}
"""Every other type lists values, or says that there are some."""
ESCAPED = 0x10FF00
"""Where a range of private code points starts, which stand for escaped ASCII characters."""
UNESCAPED = {ESCAPED + code: code for code in range(128)}
WEIGHTS = "case weight"
CHOICE = re.compile("[Aa]ttributes (in|ex)cluded")


class NotC45Error(Exception):
    """A ``.names`` file does not describe the table. Many of UCI's are prose."""


def has_commented_rows(lines: Sequence[str]) -> bool:
    """Whether every row ends in a full stop and a comment, as in ``41,F,negative.|3733``."""
    rows = [line.split("|") for line in lines[:SAMPLE_LINES] if line.strip()[:1] not in "|"]
    return bool(rows) and all(
        len(row) == 2 and "," in row[0] and row[0].rstrip().endswith(".") for row in rows
    )


def beside(file: File) -> list[str]:
    """The files whose name, without its ending, starts the table's name. The longest is first."""
    paths = file.neighbours("*names")
    stems = {name: re.fullmatch(r"(.+)\.(c45-)?names", name) for name in paths}
    return [
        paths[name]
        for name, stem in sorted(stems.items(), key=lambda item: -len(item[0]))
        if stem and re.match(re.escape(stem[1]) + "[-_.]", file.name) and name != file.name
    ]


def described(header: Header, sample: Sequence[Record], path: str) -> Header:
    """The header with what a ``.names`` file says. Raises ``NotC45Error`` if it does not fit."""
    classes, *entries = _entries(path) or [""]
    names, declared, defined = _attributes(entries)
    target, *thresholds = _split(classes, ":")
    if _plain(target) in names:  # C5.0 names one of the attributes instead of the classes
        decision = names.index(_plain(target))
        declared[decision] = declared[decision]._replace(role="decision")
    else:
        values, thresholds = list(map(_plain, _split(classes, ","))), []
        declared[len(names)] = Declaration("nominal", "decision", values)
        names.append("class_" if "class" in names else "class")
        lasts = [r.cells[-1] for r in sample if r.line >= header.first_line]
        fits = [not {cell, cell.removesuffix(".")}.isdisjoint([*values, "?"]) for cell in lasts]
        if not all(fits[:1]) or 2 * sum(fits) <= len(fits):
            raise NotC45Error("it does not list the classes in the last column")
    if names in (record.cells for record in sample[:10]):
        raise NotC45Error("the table has a header already")
    if len(names) != len(header.names):
        raise NotC45Error(f"it describes {len(names):,} columns, not {len(header.names):,}")
    if thresholds:
        raise InputError(
            f"{path} makes classes by C5.0's thresholds, which are not read. Shorten its first "
            f"entry to {excerpt(_plain(target) + '.')}, and give them in cuts= (--cuts). "
            "A value that equals a cut is then in the class above it."
        )
    notes = [*header.notes, f"The columns are named and typed by {path}."]
    if defined:
        notes.append(
            f"Left out, since C5.0's formulas are not worked out: {format_names(defined)}."
        )
    return replace(
        header,
        names=names,
        declared=declared,
        missing=(*MISSING, "N/A"),
        named=True,
        full_stops=True,
        notes=notes,
        doubts=(),
    )


def _attributes(entries: Sequence[str]) -> tuple[list[str], dict[int, Declaration], list[str]]:
    """The columns' names and declarations, and the attributes that C5.0 computes by a formula."""
    names, declared, defined = list[str](), dict[int, Declaration](), list[str]()
    for entry in entries:
        name, *description = _split(entry, ":")
        is_defined = bool(description) and description[0].startswith("=")
        if "\n" in name or not (is_defined or len(description) == 1):
            raise NotC45Error("it is not in the format of C4.5")
        if is_defined:
            defined.append(_plain(name))
        elif choice := CHOICE.fullmatch(name):
            chosen = {*map(_plain, _split(description[0], ","))}
            if unknown := sorted(chosen - {*names, *defined, ""}):
                raise NotC45Error(f"it {choice[1]}cludes {format_names(unknown)}, which it lacks")
            for j, other in enumerate(names):
                if (other in chosen) == (choice[1] == "ex"):
                    declared[j] = declared[j]._replace(role="unused")
        else:
            declaration = _declaration(description[0])
            if name == WEIGHTS and declaration.kind == "numeric":
                declaration = declaration._replace(role="weights")
            declared[len(names)] = declaration
            names.append(_plain(name))
    return names, declared, defined


def _declaration(description: str) -> Declaration:
    if description.lower() in TYPES:
        return Declaration(*TYPES[description.lower()])
    values = list(map(_plain, _split(description.removeprefix("[ordered]"), ",")))
    return Declaration("nominal", values=values if len(values) > 1 else None)


def _entries(path: str) -> list[str]:
    """The statements, each of which ends in a full stop before white space.

    Escaped characters are hidden in them, until ``_plain`` brings them back.
    """
    text, length = [], 0
    with ExitStack() as stack:
        for _, line in Lines(File(path, stack), None).numbered():
            hidden = re.sub(r"\\([ -~])", lambda escape: chr(ESCAPED + ord(escape[1])), line)
            text.append(_split(hidden, "|")[0])
            if (length := length + len(line)) > limits.MAX_ROW_BYTES:
                raise NotC45Error("it is too long")
    # A statement that lacks its full stop still ends where the next one starts.
    entries = re.split(r"\.(?:\s+|$)|(?<!,)\n(?=[^\n:,]+:)", "\n".join(text))
    return [entry.strip() for entry in entries if entry.strip()]


def _split(text: str, mark: str) -> list[str]:
    return [part.strip() for part in text.split(mark)]


def _plain(text: str) -> str:
    return text.translate(UNESCAPED)
