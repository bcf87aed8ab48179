"""The dialect of CSV and its kin: cells between separators, with double quotes."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow.csv

from roughgpu.columns import arrow
from roughgpu.formatting import format_size
from roughgpu.readers.text.header import DamagedError, Record, UnfinishedError
from roughgpu.utils import limits

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
"""Stands for the separator of a file with one column, whose cells may hold any of the others."""
HINT = re.compile(r'(?i)"?sep=([,;\t| ])"?[,;]*[\r\n]*')
"""A first line that tells Excel the separator."""
C45_ROW = re.compile(r"(?:[^\\|\r\n]+|\\.?)*+")
"""A line of C4.5's up to its comment or its end."""
COMMENT = re.compile(r"[#%]|\|[^|]*$|//")
DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
SAMPLE_LINES, SAMPLE_CHARACTERS = 30, 500


@dataclass(frozen=True)
class Delimited:
    separator: str
    """A space stands for any run of spaces and tabs."""
    comment: str | None = None
    """The character that starts a comment line."""
    is_c45: bool = False
    """Whether a bar starts a comment anywhere in a line, and a backslash escapes a character."""
    has_empty_lines: bool = False
    """Whether an empty line is a record, as it can be in a table of one column."""

    def records(self, lines: Sequence[str], first: int) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
        if self.comment:
            lines = ["\n" if line.startswith(self.comment) else line for line in lines]
        if self.is_c45:
            lines = list(map(without_c45_comment, lines))
        if self.separator == " ":
            lines = [line.replace("\t", " ") for line in lines]
        style: Any = {"delimiter": self.separator, "skipinitialspace": True}
        style["escapechar"] = "\\" if self.is_c45 else None
        reader = csv.reader(itertools.chain(lines, ["\n"]), **style)  # an open quote takes this
        start = 0
        try:
            for cells in reader:
                if (stop := reader.line_num) > len(lines):
                    if cells:
                        raise UnfinishedError(first + start, "opens a quote that is never closed")
                    break
                if stop > start + 1:  # a stray quote may have met another
                    next(csv.reader(lines[start:stop], strict=True, **style))
                    cells = [cell.replace("\r\n", "\n") for cell in cells]
                if self.separator == " " and (line := lines[stop - 1].rstrip("\r\n"))[-1:] == " ":
                    cells = [""] * (len(line) + 1) if line.isspace() else cells[:-1]
                if cells or self.has_empty_lines:
                    yield Record(first + start, list(map(str.strip, cells)) or [""], stop - start)
                start = stop
        except csv.Error as error:
            reason = f"has quotes that do not pair up ({error})"
            if len(lines[start]) > limits.MAX_ROW_BYTES:
                limit = format_size(limits.MAX_ROW_BYTES)
                reason = f"has more than {limit}, which is the limit of a line"
            raise DamagedError(first + start, reason) from None

    def for_arrow(self, data: bytes) -> tuple[bytes, Any] | None:
        if (self.comment and self.comment.encode() in data) or (self.is_c45 and b"\\" in data):
            return None
        if self.is_c45 and b"|" in data:
            data = re.sub(rb"\|[^\r\n]*", b"", data)
        if self.separator == " ":
            if b'"' in data and (b"\t" in data or b"  " in data):
                return None
            data = _single_spaced(data)
        return data, pyarrow.csv.ParseOptions(
            delimiter=self.separator, ignore_empty_lines=not self.has_empty_lines
        )

    def is_sound(self, data: bytes, columns: Sequence[Any]) -> bool:
        """pyarrow takes a quote after a space as text, and one left open as closed at the end."""
        if b'"' not in data:
            return True
        last = columns[-1][-1].as_py()
        return not last.endswith(("\n", "\r")) and not any(map(_has_spaced_quote, columns))


def without_c45_comment(line: str) -> str:
    return line if "|" not in line else C45_ROW.findall(line)[0] + "\n"


def hinted_separator(lines: Sequence[str]) -> str | None:
    hint = HINT.fullmatch(lines[0]) if lines else None
    return hint[1] if hint else None


def first_line_separators(lines: Sequence[str]) -> list[str]:
    """The usual separators that stand outside quotes in the first line that is not blank."""
    first = re.sub(r'"[^"]*("|$)', "", next(filter(str.strip, lines), ""))
    return [mark for mark in SEPARATORS if mark in first]


def is_one_column(lines: Sequence[str], name: str) -> bool:
    """Whether a line holds only this name, and the lines below are no rows of a wider table."""
    filled = [line.strip(" \r\n") for line in lines if line.strip()]
    spellings = name, '"{}"'.format(name.replace('"', '""'))
    start = next((i for i, line in enumerate(filled) if line in spellings), None)
    if start is None:
        return False
    below = filled[start + 1 :][:SAMPLE_LINES]
    # The name may be a title above a header that holds it again.
    if any(
        len(cells := re.split(r'[ "]*[,;\t|][ "]*', f",{line},")) > 3 and name in cells
        for line in below
    ):
        return False
    # R gives row labels no name, and some programs end each row with a separator.
    return not (below and all(re.search(r'^"[^"]*"[,;\t| ]+\S|[,;\t|]$', line) for line in below))


def likely_separator(lines: Sequence[str]) -> str:
    """The separator of a file that opens with these lines.

    CleverCSV chooses among the candidates. A plain file has only one, and so does not need it.
    """
    filled = [line for line in lines[: 10 * SAMPLE_LINES] if line.strip()]
    sample = ([line for line in filled if not COMMENT.match(line)] or filled)[:SAMPLE_LINES]
    candidates = _candidates([re.sub(r'"[^"]*"', "q", line).strip(" \r\n") for line in sample])
    if len(candidates) == 1:
        return candidates[0]

    from clevercsv import Detector

    text = "\n".join(line[:SAMPLE_CHARACTERS].rstrip("\r\n").replace("\0", "") for line in sample)
    dialect = Detector().detect(text, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _candidates(lines: list[str]) -> list[str]:
    """The possible separators of lines whose quoted cells have been masked.

    A character that few lines hold is none. CleverCSV would split a file of one column at it.
    """
    if _is_spaced(lines):
        return [" "]
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS + " "}
    common = [mark for mark in SEPARATORS if counts[mark] > (len(lines) - 1) / 3]
    if even := [mark for mark in common if len({line.count(mark) for line in lines}) == 1]:
        return even
    if 2 * counts[" "] > len(lines) and all(counts[mark] < len(lines) for mark in common):
        common.append(" ")
    return common or [","]


def _is_spaced(lines: list[str]) -> bool:
    """Whether white space splits the lines evenly, and their tabs and commas do not count."""
    rows = [line.split() for line in lines]
    if len({*map(len, rows)}) != 1 or len(rows[0]) < 3:
        return False
    words = itertools.chain.from_iterable(rows)
    if any(re.search("[,;|]", word) and not DECIMAL_COMMA.fullmatch(word) for word in words):
        return False
    n_runs = sum(bool(re.search(r"\d\.? +[-\d.]+ +[-\d.]", line)) for line in lines)
    tabs = {line.count("\t") for line in lines}
    return tabs == {0} or len(tabs) > 1 or 2 * n_runs > len(lines)


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    for end in (b"\n", b"\r") if b"\r" in data else (b"\n",):
        data = data.replace(b" " + end, end).replace(end + b" ", end)
    return data.removeprefix(b" ")


def _has_spaced_quote(column: Any) -> bool:
    return b' "' in arrow.layout(getattr(column, "dictionary", column))[0].tobytes()
