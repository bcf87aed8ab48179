"""Orange's headers: rows of types and flags below the names, or letters before each name."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from roughgpu.columns.source import Declaration
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt
from roughgpu.readers.text.header import Header, Record

KINDS: dict[str, Any] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numeric"),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "nominal"),
    **dict.fromkeys(("t", "time"), "date"),
    "": None,
}
STRINGS = ("s", "string", "text")
ROLES: dict[str, Any] = {
    **dict.fromkeys(("c", "class", "multiclass"), "decision"),
    **dict.fromkeys(("w", "weight"), "weights"),
    **dict.fromkeys(("i", "ignore", "m", "meta"), "unused"),
}
MISSING = ("", "?", "~", ".", "NA", "nan")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
PREFIX = re.compile(r"([cimw]{0,2}[CDNST]|[CDNST]?[cimw])#([^\s.].*)")


def three_rows(records: Sequence[Record], name: str, unit: str) -> Header | None:
    """The header, if the records open with names, types and flags. Either row may be blank."""
    records = [record for record in records if any(record.cells)]
    if len(records) < 2 or any(records[1].cells[len(records[0].cells) :]):
        return None
    first, names, width = records[0].line, records[0].cells, len(records[0].cells)
    if records[1].line == first + 2 and _are_marked_flags(records[1].cells, name):
        records.insert(1, Record(first + 1, []))
    types, rows = _fitted(records[1].cells, width), records[2:]
    if 2 * sum(map(_is_type, types)) <= width:
        return None
    flags, last_line = [""] * width, records[1].line + 1
    if rows and (rows[0].line == last_line or _name_a_role(rows[0].cells)):
        flags, last_line = _fitted(rows[0].cells, width), rows.pop(0).line
    if not (_name_a_role(flags) or _is_evident(types, flags, rows, name)):
        return None
    if kind := next(itertools.filterfalse(_is_type, types), None):
        raise InputError(
            f"In Orange's header, {unit} {records[1].line:,} has the type {excerpt(kind)}. "
            "Use discrete, continuous, string, time, or a list of values."
        )
    declared = dict(enumerate(map(_declaration, types, map(_words, flags))))
    where = f"the header on {unit} {first:,}"
    return Header(names, last_line + 1, where, declared, MISSING, short_rows=True)


def prefixes(names: Sequence[str]) -> dict[str, Any]:
    """The fields of the header that names like ``cD#kind`` set."""
    matches = {j: match for j, name in enumerate(names) if (match := PREFIX.fullmatch(name))}
    bare = [matches[j][2] if j in matches else name for j, name in enumerate(names)]
    # C#Developer, S#1 and the note D#4 are names too.
    marks = [m[1] for m in matches.values() if m[1] in ("cD", "Dc") or re.search(r"[^\W\d]", m[2])]
    is_evident = len(marks) > 1 or any(mark not in "CNST" for mark in marks)
    if not is_evident or len(set(bare)) < len(set(names)):
        return {}
    declared = {
        j: _declaration("".join(filter(str.isupper, m[1])).lower(), [*filter(str.islower, m[1])])
        for j, m in matches.items()
    }
    return {"names": bare, "declared": declared, "missing": MISSING}


def _is_evident(types: list[str], flags: list[str], rows: Sequence[Record], name: str) -> bool:
    """Whether types and flags are Orange's. Letters, and words with spaces, may be mere rows."""
    if not (all(map(_is_type, types)) and _are_flags(flags)):
        return False
    if any(len(kind) > 1 and kind in KINDS for kind in types):
        return True
    cells = [
        (kind, cell)
        for row in rows
        for kind, cell in zip(types, row.cells, strict=False)
        if kind and cell not in MISSING
    ]
    if _is_tab(name):
        has_letters = any(kind in KINDS for kind in types if kind)
        return has_letters or not any(types) or any(itertools.starmap(_fits, cells))
    telling = [_fits(kind, cell) for kind, cell in cells if KINDS.get(kind, "numeric") == "numeric"]
    return all(telling) and (bool(telling) or ("=" in "".join(flags) and any(types)))


def _are_marked_flags(cells: list[str], name: str) -> bool:
    """Whether a row that follows a blank one holds flags, so that the blank one held the types."""
    if _is_tab(name) and _are_flags(cells) and not all(map(_is_type, cells)):
        return True
    return "" in cells and _name_a_role(cells)


def _name_a_role(cells: list[str]) -> bool:
    """Whether a row is mostly flags, and spells out a role."""
    words = [word for cell in cells for word in _words(cell)]
    is_spelled_out = any(len(word) > 1 and word in ROLES for word in words)
    return is_spelled_out and 2 * sum(map(_is_flag, words)) > len(words)


def _are_flags(cells: list[str]) -> bool:
    return all(_is_flag(word) for cell in cells for word in _words(cell))


def _is_flag(word: str) -> bool:
    return word in ROLES or "=" in word[1:]


def _is_tab(name: str) -> bool:
    return name.lower().endswith(".tab")


def _declaration(kind: str, flags: list[str]) -> Declaration:
    roles = [ROLES[flag] for flag in flags if flag in ROLES]
    role: Any = "unused" if kind in STRINGS or "unused" in roles else next(iter(roles), None)
    if kind in KINDS:
        return Declaration(KINDS[kind], role)
    return Declaration("nominal", role, _words(kind))


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell) if word]


def _fits(kind: str, cell: str) -> bool:
    """Whether a cell is a number under a numeric type, or one of a list of values."""
    return bool(NUMBER.fullmatch(cell)) if kind in KINDS else cell in _words(kind)


def _is_type(cell: str) -> bool:
    return cell in KINDS or (" " in cell and len(_words(cell)) > 1)


def _fitted(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]
