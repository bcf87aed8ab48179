"""Orange's headers: rows of types and flags below the names, or letters before each name."""

import re
from collections.abc import Sequence
from typing import Any

from roughgpu.formats.header import Header, Record
from roughgpu.reading.source import Declaration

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
PREFIX = re.compile(r"([cimw]?[CDST]|[cimw])#(.+)")


def three_rows(sample: Sequence[Record], name: str, unit: str) -> Header | None:
    """The header, if the records open with names, types and flags."""
    if len(sample) < 2 or sample[1].line != sample[0].line + 1:
        return None
    names, line = sample[0].cells, sample[0].line
    has_flags = len(sample) > 2 and sample[2].line == line + 2  # a blank row is no record
    types = _padded(sample[1].cells, len(names))
    flags = [_words(cell) for cell in _padded(sample[2].cells if has_flags else [], len(names))]
    if len(types) > len(names) or len(flags) > len(names):
        return None
    if not all(kind in KINDS or len(_words(kind)) > 1 for kind in types):
        return None
    if not all(flag in ROLES or "=" in flag for column in flags for flag in column):
        return None
    # Single letters, and words with spaces, may just be the first rows of a table.
    is_spelled_out = any(len(word) > 1 and word in KINDS | ROLES for word in sum(flags, types))
    is_tab = name.lower().endswith(".tab") and not all(flags) and any(k in KINDS for k in types)
    if not (is_spelled_out or is_tab):
        return None
    declared = dict(enumerate(map(_declaration, types, flags)))
    where = f"the header on {unit} {line:,}"
    return Header(names, line + 3, where, declared, MISSING, short_rows=True)


def prefixes(names: Sequence[str]) -> dict[str, Any]:
    """The fields of the header that names like ``cD#kind`` set."""
    found = {j: match for j, name in enumerate(names) if (match := PREFIX.fullmatch(name))}
    if not found:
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


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
