"""Orange's headers: rows of types and flags below the names, or letters before each name."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from roughgpu.errors import InputError
from roughgpu.formats.header import Header, Record
from roughgpu.reading.source import Declaration
from roughgpu.wording import excerpt

KINDS: dict[str, Any] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numeric"),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "nominal"),
    **dict.fromkeys(("t", "time"), "date"),
    "": None,
}
STRINGS = ("s", "string", "text")
ROLES: dict[str, Any] = {
    **dict.fromkeys(("c", "class"), "decision"),
    **dict.fromkeys(("w", "weight"), "weights"),
    **dict.fromkeys(("i", "ignore", "m", "meta"), "unused"),
}
MISSING = ("", "?", "~", ".", "NA", "nan")
PREFIX = re.compile(r"([cimw]?[CDST]|[cimw])#([^\s\d.].*)")


def three_rows(records: Sequence[Record], name: str, unit: str) -> Header | None:
    """The header, if the records open with names, types and flags."""
    if len(records) < 2 or any(records[1].cells[len(records[0].cells) :]):
        return None
    names, last = records[0].cells, records[1]
    if last.line == records[0].line + 2 and "class" in last.cells and "" in last.cells:
        # The row of types is blank, and so no record.
        return three_rows([records[0], Record(last.line - 1, [""]), last], name, unit)
    types = _fitted(last.cells, len(names))
    flags: list[list[str]] = [[]] * len(names)
    if 2 * sum(map(_is_type, types)) <= len(types):
        return None
    is_flagged = False
    if len(records) > 2:  # a blank row of flags is no record
        below = [_words(cell) for cell in _fitted(records[2].cells, len(names))]
        words = [word for column in below for word in column]
        n_flags = sum(word in ROLES or "=" in word for word in words)
        is_next = records[2].line == last.line + 1
        is_flagged = 2 * n_flags > len(words) and any(len(w) > 1 and w in ROLES for w in words)
        if is_flagged or (is_next and n_flags == len(words) and not all(below)):
            flags, last = below, records[2]
        elif is_next:
            return None

    # Single letters, and words with spaces, may just be the first rows of a table.
    is_spelled_out = any(len(kind) > 1 and kind in KINDS for kind in types)
    is_tab = name.lower().endswith(".tab") and any(
        map(_fits, types, _fitted(records[-1].cells, len(types)))
    )
    if not (is_flagged or ((is_spelled_out or is_tab) and all(map(_is_type, types)))):
        return None
    if kind := next(itertools.filterfalse(_is_type, types), None):
        raise InputError(
            f"In Orange's header, {unit} {records[1].line:,} has the type {excerpt(kind)}. "
            "Use discrete, continuous, string, time, or a list of values."
        )
    declared = dict(enumerate(map(_declaration, types, flags)))
    where = f"the header on {unit} {records[0].line:,}"
    return Header(names, last.line + 1, where, declared, MISSING, short_rows=True)


def prefixes(names: Sequence[str]) -> dict[str, Any]:
    """The fields of the header that names like ``cD#kind`` set."""
    found = {j: match for j, name in enumerate(names) if (match := PREFIX.fullmatch(name))}
    if len(found) < 2 and not any(match[1][0].islower() for match in found.values()):
        return {}
    declared = {
        j: _declaration("".join(filter(str.isupper, m[1])).lower(), [*filter(str.islower, m[1])])
        for j, m in found.items()
    }
    bare = [found[j][2] if j in found else name for j, name in enumerate(names)]
    return {"names": bare, "declared": declared, "missing": MISSING}


def _declaration(kind: str, flags: list[str]) -> Declaration:
    roles = [ROLES[flag] for flag in flags if flag in ROLES]
    role: Any = "unused" if kind in STRINGS or "unused" in roles else next(iter(roles), None)
    return (
        Declaration(KINDS[kind], role)
        if kind in KINDS
        else Declaration("nominal", role, _words(kind))
    )


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell) if word]


def _fits(kind: str, cell: str) -> bool:
    return bool(kind) and (kind in KINDS or (cell != kind and cell in _words(kind)))


def _is_type(cell: str) -> bool:
    return cell in KINDS or len(_words(cell)) > 1


def _fitted(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]
