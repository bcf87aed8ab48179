"""Weka's ARFF and its KEEL form: the header, and how a row is split.

liac-arff and SciPy each refuse some files that Weka writes, and both read a cell at a time.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow.csv

from roughgpu.formats.header import DamagedError, Header, Record
from roughgpu.formats.lines import Lines
from roughgpu.reading import arrow
from roughgpu.reading.source import Declaration
from roughgpu.wording import excerpt

OPENING = re.compile(r"(?i)@(relation|attribute)\s")
MISSING = ("", "?", "<null>")
"""As written: in quotes, they are values."""

MAX_LIST_LINES = 10_000

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
CELL = re.compile(rf"""\s*+({QUOTED}|[^,'"][^,]*+|)\s*+(,|\Z)""")
WORD = re.compile(rf"""{QUOTED}|[^\s'"]\S*+""")
SPACED = re.compile(rf"""(?:(?:{QUOTED}|[^\s'",][^\s,]*+)(?:\s++|\Z)){{2,}}+""")
BEFORE_COMMENT = re.compile(rf"""(?:(?<![^\s,{{])(?:{QUOTED})|[^%]|(?<=[^\s,'"}}])%)*+""")
ATTRIBUTE = re.compile(rf"({QUOTED}|[^\s{{]+)\s*(.+)")
WHOLE_CELL = r"""^\s*('([^'\\]|\\.)*'|"([^"\\]|\\.)*"|[^\s'"%][^%]*|)\s*$"""
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "u001E": "\x1e"}
JAVA_DATES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "EEEE": "%A",
    "E": "%a",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}


class Arff:
    """The dialect of dense rows. Cells keep their quotes, so that '?' is not missing."""

    def records(self, lines: Sequence[str], first: int) -> Iterator[Record]:
        for number, line in enumerate(lines, first):
            if text := uncommented(line):
                yield Record(number, row_cells(text, number))

    def for_arrow(self, data: bytes) -> tuple[bytes, Any] | None:
        return data, pyarrow.csv.ParseOptions(quote_char=False)

    def is_sound(self, data: bytes, columns: Sequence[Any]) -> bool:
        """pyarrow knows nothing of comments, or of commas in quotes."""
        if not any(mark in data for mark in b"'\"%"):
            return True
        return all(arrow.matches(getattr(c, "dictionary", c), WHOLE_CELL).all() for c in columns)


def read_header(lines: Lines) -> Header:
    names: list[str] = []
    declared, roles, number = {}, {}, 1
    for number, text in _statements(lines):
        keyword, rest = [*text.split(None, 1), ""][:2]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute" and (match := ATTRIBUTE.fullmatch(rest)):
            declared[len(names)] = _declaration(match[2], number)
            names.append(unquoted(match[1]))
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.rstrip("s")] = number, {*map(unquoted, split(rest, number))}
        elif keyword != "@relation":
            raise DamagedError(number, "is no @attribute with a name and a type, and not @data")
    else:
        raise DamagedError(number, "is its last, but the header needs @data and rows")

    for line_number, listed in roles.values():
        if strangers := sorted(listed.difference(names)):
            raise DamagedError(line_number, f"names {excerpt(strangers[0])}, which is no attribute")
    for j, name in enumerate(names):
        if name in roles.get("@output", (0, ()))[1]:
            declared[j] = declared[j]._replace(role="decision")
        elif len(roles) == 2 and name not in roles["@input"][1]:
            declared[j] = declared[j]._replace(role="unused")
    return Header(names, number + 1, "the header", declared, MISSING, loose_ends=True)


def _statements(lines: Lines) -> Iterator[tuple[int, str]]:
    """The lines that say something. A list of values may go on after a comma."""
    unfinished: list[str] = []
    for number, line in lines.numbered():
        if (text := uncommented(line)).endswith((",", "{")) and len(unfinished) < MAX_LIST_LINES:
            unfinished.append(text)
        elif text:
            yield number - len(unfinished), " ".join([*unfinished, text])
            unfinished = []


def uncommented(line: str) -> str:
    match = BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def split(text: str, line: int) -> list[str]:
    """The cells between commas, with their quotes."""
    if "'" not in text and '"' not in text:
        return list(map(str.strip, text.split(",")))
    cells, position = [], 0
    while match := CELL.match(text, position):
        cells.append(match[1].rstrip())
        if not match[2]:
            return cells
        position = match.end()
    raise DamagedError(line, "has quotes that do not pair up")


def row_cells(text: str, line: int) -> list[str]:
    """Weka also takes white space between cells."""
    if SPACED.fullmatch(text):
        return WORD.findall(text)
    return split(text, line)


def unquoted(cell: str) -> str:
    if not cell.startswith(("'", '"')):
        return cell
    return re.sub(r"\\(u001E|.)", lambda match: ESCAPES.get(match[1], match[1]), cell[1:-1])


def _declaration(text: str, line: int) -> Declaration:
    if text.startswith("{") and text.endswith("}"):
        inner = text[1:-1].strip()
        return Declaration("nominal", values=[*map(unquoted, row_cells(inner, line))])
    kind, rest = match.groups() if (match := re.match(r"([a-zA-Z]+)\s*(.*)", text)) else ("", "")
    if kind.lower() in ("numeric", "real", "integer"):
        return Declaration("numeric")
    if kind.lower() == "string":
        return Declaration("nominal")
    if kind.lower() == "date":
        return Declaration("date", pattern=_strptime_pattern(unquoted(rest), line) or None)
    raise DamagedError(line, f"has the type {excerpt(text)}, not numeric, string, date or {{…}}")


def _strptime_pattern(java: str, line: int) -> str:
    def translated(match: re.Match[str]) -> str:
        part = match[0]
        if not part[0].isalpha():
            return (part.strip("'") or "'").replace("%", "%%")
        if directive := JAVA_DATES.get(part, JAVA_DATES.get(part[0])):
            return directive
        raise DamagedError(line, f"has {part!r} in its date format, which cannot be read")

    return re.sub(r"'[^']*'|([a-zA-Z])\1*|%", translated, java)
