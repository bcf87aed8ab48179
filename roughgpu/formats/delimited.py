"""The dialect of CSV and its kin: cells between separators, with double quotes."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow.csv

from roughgpu import limits
from roughgpu.formats.header import DamagedError, Record, UnfinishedError
from roughgpu.reading import arrow

SEPARATORS = ",;\t|"
COMMENT = re.compile(r"[#%]|\|[^|]*$|//")
DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
SAMPLE_LINES, SAMPLE_CHARACTERS = 30, 500


@dataclass(frozen=True)
class Delimited:
    separator: str
    """A space stands for any run of spaces and tabs."""
    comment: str | None = None
    """What a line starts with that is no row."""

    def records(self, lines: Sequence[str], first: int) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
        if self.comment:
            lines = ["\n" if line.startswith(self.comment) else line for line in lines]
        if self.separator == " ":
            lines = [line.replace("\t", " ") for line in lines]
        style: Any = {"delimiter": self.separator, "skipinitialspace": True}
        reader = csv.reader(itertools.chain(lines, ["\n"]), **style)  # an open quote takes this
        start = 0
        try:
            for cells in reader:
                if cells and reader.line_num > len(lines):
                    raise UnfinishedError(first + start, "opens a quote that is never closed")
                if reader.line_num > start + 1:  # a stray quote may have met another
                    next(csv.reader(lines[start : reader.line_num], strict=True, **style))
                    cells = [cell.replace("\r\n", "\n") for cell in cells]
                if (
                    self.separator == " "
                    and cells
                    and lines[reader.line_num - 1].rstrip("\r\n").endswith(" ")
                ):
                    cells.pop()
                if cells:
                    yield Record(first + start, list(map(str.strip, cells)))
                start = reader.line_num
        except csv.Error as error:
            raise DamagedError(first + start, f"has quotes that do not pair up ({error})") from None

    def for_arrow(self, data: bytes) -> tuple[bytes, Any] | None:
        if self.comment and self.comment.encode() in data:
            return None
        if self.separator == " ":
            if b'"' in data and (b"\t" in data or b"  " in data):
                return None
            data = _single_spaced(data)
        return data, pyarrow.csv.ParseOptions(delimiter=self.separator)

    def is_sound(self, data: bytes, columns: Sequence[Any]) -> bool:
        """pyarrow takes a quote after a space as text, and one left open as closed at the end."""
        if b'"' not in data:
            return True
        last = columns[-1][-1].as_py()
        return not last.endswith(("\n", "\r")) and not any(map(_has_spaced_quote, columns))


def likely_separator(lines: Sequence[str]) -> str:
    """The separator of a file that opens with these lines."""
    if hint := re.fullmatch(r'(?i)"?sep=([,;\t| ])"?[,;]*[\r\n]*', lines[0] if lines else ""):
        return hint[1]
    filled = [line for line in lines[: 10 * SAMPLE_LINES] if line.strip()]
    sample = ([line for line in filled if not COMMENT.match(line)] or filled)[:SAMPLE_LINES]
    bare = [re.sub(r'"[^"]*"', "q", line).strip(" \r\n") for line in sample]
    if _is_spaced(bare):
        return " "
    counts = {mark: sum(mark in line for line in bare) for mark in SEPARATORS + " "}
    candidates = [mark for mark in SEPARATORS if counts[mark] > (len(sample) - 1) / 3]
    if even := [mark for mark in candidates if len({line.count(mark) for line in bare}) == 1]:
        candidates = even
    elif 2 * counts[" "] > len(sample) and all(counts[mark] < len(sample) for mark in candidates):
        candidates.append(" ")
    if len(candidates) < 2:
        return candidates[0] if candidates else ","

    from clevercsv import Detector

    text = "\n".join(line[:SAMPLE_CHARACTERS].rstrip("\r\n").replace("\0", "") for line in sample)
    dialect = Detector().detect(text, delimiters=candidates)
    return (dialect and dialect.delimiter) or max(candidates, key=counts.__getitem__)


def _is_spaced(lines: list[str]) -> bool:
    """Whether white space splits the lines evenly, and their tabs and commas do not count."""
    words = [line.split() for line in lines]
    if len({*map(len, words)}) != 1 or len(words[0]) < 3:
        return False
    if any(
        re.search("[,;|]", w) and not DECIMAL_COMMA.fullmatch(w) for some in words for w in some
    ):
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
