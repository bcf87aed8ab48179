"""The header of Weka's ARFF and of its KEEL form.

liac-arff and SciPy each refuse some files that Weka writes, and both read a cell at a time.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from roughgpu.columns import date_patterns
from roughgpu.columns.source import Declaration
from roughgpu.formatting import excerpt
from roughgpu.readers.text import arff_syntax as syntax
from roughgpu.readers.text.header import DamagedError, Header
from roughgpu.readers.text.lines import Lines

MISSING = ("", "?", "<null>")
"""The marks of missing values, as they are written. In quotes, they are values."""
COMMENT_MARKS = ("%", "#")
"""The characters that start a comment in a header. The second is KEEL's."""
MAX_STRAY_LINES, MAX_LIST_LINES = 200, 10_000

STATEMENT = re.compile(r"(?i)@(relation|attribute|input|output|data)s?(?:[\s,]+|(?=['\"%])|$)(.*)")
ATTRIBUTE = re.compile(rf"({syntax.QUOTED}|[^\s{{]+?(?=,?[\s{{]|$))[\s,]*(.*)")
KEEL_LIST = re.compile(r"(?i)@(in|out)put")
OPENING = re.compile(r"""(?i)@(relation|attribute)([\s'"]|$)""")


def is_arff(opening: Sequence[str]) -> bool:
    """Whether a file that opens with these lines is ARFF, though stray ones may come first."""
    texts = (text for line in opening if (text := line.strip()) and text[0] not in COMMENT_MARKS)
    matches = list(map(OPENING.match, itertools.islice(texts, MAX_STRAY_LINES)))
    keywords = [match[1].lower() for match in matches if match]
    return any(matches[:1]) or keywords[:2] == ["relation", "attribute"]


def read_header(lines: Lines) -> Header:
    names: list[str] = []
    declared, lists, untyped, number = {}, {}, None, 1
    for number, text in _statements(lines):
        statement = STATEMENT.fullmatch(text)
        keyword, rest = (statement[1].lower(), statement[2]) if statement else ("", "")
        if keyword == "data" and not syntax.uncommented(rest):
            break
        if keyword == "data":
            raise DamagedError(number, f"has {excerpt(rest)} after @data, which must stand alone")
        if keyword == "attribute" and (match := ATTRIBUTE.fullmatch(rest)):
            untyped = untyped or (None if match[2] else number)
            declared[len(names)] = _declaration(match[2] or "string", number)
            names.append(syntax.unquoted(match[1]))
        elif keyword in ("input", "output"):
            lists[keyword] = number, rest
        elif keyword != "relation":
            raise DamagedError(
                number, "is in the header of an ARFF file, but is no % comment, @attribute or @data"
            )
    else:
        raise DamagedError(number, "is its last, but the header needs @data and rows")
    if untyped and not lists:  # KEEL takes such an attribute for nominal
        raise DamagedError(untyped, "has an @attribute without a type")
    named = {keyword: _named(text, names, line) for keyword, (line, text) in lists.items()}
    declared = {j: _with_role(declared[j], name, named) for j, name in enumerate(names)}
    return Header(names, number + 1, "the header", declared, MISSING)


def _statements(lines: Lines) -> Iterator[tuple[int, str]]:
    """The lines that say something. A list goes on until its brace closes, or after a comma."""
    unfinished: list[str] = []
    first, is_open = 0, False
    for number, line in lines.numbered():
        text = syntax.uncommented(line)
        if not text.strip(",") or (text[0] in COMMENT_MARKS and not is_open):
            continue
        if unfinished and (STATEMENT.match(text) or len(unfinished) >= MAX_LIST_LINES):
            yield first, " ".join(unfinished)
            unfinished, is_open = [], False
        first = first if unfinished else number
        unfinished.append(text)
        opens = "{" in text and "{" in re.sub(syntax.QUOTED, "", text)
        is_open = (is_open or opens) and not text.rstrip(", \t").endswith("}")
        if not (is_open or (text.endswith(",") and KEEL_LIST.match(unfinished[0]))):
            yield first, " ".join(unfinished)
            unfinished = []


def _named(text: str, names: Sequence[str], line: int) -> set[str]:
    """The attributes in one of KEEL's lists."""
    unknown = []
    for cells in syntax.by_commas(text), syntax.as_in_weka(text):
        listed = {*map(syntax.unquoted, filter(None, [text] if cells is None else cells))}
        if listed.issubset(names):
            return listed
        unknown += sorted(listed.difference(names))
    raise DamagedError(line, f"names {excerpt(unknown[0])}, which is no attribute")


def _with_role(declared: Declaration, name: str, lists: Mapping[str, set[str]]) -> Declaration:
    """As in KEEL, a list that is left out holds the attributes that the other does not."""
    is_input = not lists.get("input") or name in lists["input"]
    if name in lists.get("output", ()) or not (is_input or "output" in lists):
        return declared._replace(role="decision")
    return declared if is_input else declared._replace(role="unused")


def _declaration(text: str, line: int) -> Declaration:
    text = text.rstrip(", \t")
    if text.startswith("{") and text.endswith("}"):
        return Declaration("nominal", values=syntax.listed_values(text[1:-1], line) or [""])
    match = re.match(r"""(['"]?)([a-zA-Z]+)\1[\s,]*(.*)""", text)
    kind, rest = (match[2].lower(), match[3]) if match else ("", "")
    if kind in ("numeric", "real", "integer"):
        return Declaration("numeric")
    if kind == "string":
        return Declaration("nominal")
    if kind != "date":
        raise DamagedError(
            line, f"has the type {excerpt(text)}, not numeric, string, date or {{…}}"
        )
    pattern = syntax.unquoted(rest) if re.fullmatch(syntax.QUOTED, rest) else rest.partition("%")[0]
    if field := date_patterns.unknown_field(pattern):
        raise DamagedError(line, f"has {field!r} in its date format, which cannot be read")
    return Declaration("date", pattern=pattern or None)
