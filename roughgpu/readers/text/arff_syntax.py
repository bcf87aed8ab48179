"""How a line of ARFF is split into values.

Weka splits at any run of commas and spaces, and ends a line at any ``%``. KEEL and people split at
commas alone, and leave values like ``New York`` and ``50%`` unquoted.
"""

import re

from roughgpu.readers.text.header import DamagedError

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
CELL = re.compile(rf"""\s*+({QUOTED}|[^,'"][^,]*+|)\s*+(,|\Z)""")
TOKEN = re.compile(rf"""{QUOTED}|[^\s,'"%][^\s,%]*+|['"]|%.*""", re.ASCII)
"""A value, a quote that is never closed, or a comment."""
BEFORE_COMMENT = re.compile(rf"""(?:(?<![^\s,{{])(?:{QUOTED})|[^%]|(?<=[^\s,'"}}])%)*+""")
ESCAPE = re.compile(r"\\(u001E|[0-3][0-7]{2}|[0-7]{1,2}|.)")
ESCAPES = {"u001E": "\x1e", **dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))}


def uncommented(line: str) -> str:
    """A line without its comment, unless the comment starts straight after an unquoted value."""
    match = BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def by_commas(text: str) -> list[str] | None:
    """The cells between commas, with their quotes; ``None`` if a quote is out of place."""
    if "'" not in text and '"' not in text:
        return list(map(str.strip, text.split(",")))
    cells, position = [], 0
    while match := CELL.match(text, position):
        cells.append(match[1].rstrip())
        if not match[2]:
            return cells
        position = match.end()
    return None


def as_in_weka(text: str) -> list[str] | None:
    """The values with their quotes; ``None`` if one is never closed."""
    tokens = TOKEN.findall(text)
    if "'" in tokens or '"' in tokens:
        return None
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def listed_values(text: str, line: int) -> list[str]:
    """The values of a list by both ways of splitting it, and first Weka's."""
    tokens, cells = as_in_weka(text), by_commas(text)
    if tokens is None and cells is None:
        raise unpaired(line)
    return [*dict.fromkeys(map(unquoted, filter(None, [*(tokens or ()), *(cells or ())])))]


def unquoted(cell: str) -> str:
    return ESCAPE.sub(_unescaped, cell[1:-1]) if cell.startswith(("'", '"')) else cell


def unpaired(line: int) -> DamagedError:
    return DamagedError(line, "has quotes that do not pair up")


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else ESCAPES.get(match[1], match[1])
