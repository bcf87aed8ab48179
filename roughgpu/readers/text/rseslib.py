r"""Rseslib's header: a line for each attribute, between ``\beginheader`` and ``\endheader``."""

import re
from typing import Any

from roughgpu.columns.source import MISSING, Declaration
from roughgpu.formatting import excerpt
from roughgpu.readers.text.delimited import Delimited
from roughgpu.readers.text.header import DamagedError, Header
from roughgpu.readers.text.lines import Lines

OPENING = "\\beginheader"
KEYWORDS = ("conditional", "decision", "text", "skip", "numeric", "nominal")


def read_header(lines: Lines) -> tuple[Header, Delimited]:
    names: list[str] = []
    declared, missing, number = {}, [*MISSING], 1
    numbered = ((n, text) for n, line in lines.numbered() if (text := line.strip()))
    numbered = ((n, text) for n, text in numbered if not text.startswith(("#", OPENING)))
    for number, text in numbered:
        if text.startswith("\\end"):
            break
        head, brace, _ = text.partition("{")
        name, *words = re.findall(r"[^\s,]+", head) or [""]
        if name.lower() == "missing_value":
            missing += words
        else:
            declared[len(names)] = _declaration(words, bool(brace), number)
            names.append(name)
    else:
        raise DamagedError(number, "is its last, but the header needs \\endheader and rows")

    _, first_row = next(numbered, (0, ""))
    has_commas = first_row.count(",") == len(names) - 1
    header = Header(names, number + 1, "the header", declared, missing, full_stops=has_commas)
    return header, Delimited("," if has_commas else " ", comment="#")


def _declaration(words: list[str], is_listed: bool, line: int) -> Declaration:
    said = set()
    for word in words:  # each may be cut short
        meanings = [keyword for keyword in KEYWORDS if keyword.startswith(word.lower())]
        if len(meanings) != 1:
            raise DamagedError(line, f"has {excerpt(word)}, which is none of {', '.join(KEYWORDS)}")
        said.update(meanings)
    role: Any = "unused" if said & {"text", "skip"} else "decision" if "decision" in said else None
    if not (said & {"numeric", "nominal"} or role == "unused"):
        raise DamagedError(line, "must say whether its attribute is numeric or nominal")
    values = () if is_listed else None  # Rseslib adds to a list whatever the rows hold
    return Declaration("numeric" if "numeric" in said else "nominal", role, values)
