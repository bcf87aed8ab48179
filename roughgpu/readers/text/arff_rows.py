"""The rows of an ARFF file, which may be dense or sparse, and may have weights."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.csv

from roughgpu.columns import arrow, date_patterns
from roughgpu.columns.source import Declaration, Source, Text
from roughgpu.errors import InputError
from roughgpu.formatting import excerpt, pluralize
from roughgpu.readers.text import arff
from roughgpu.readers.text import arff_syntax as syntax
from roughgpu.readers.text.header import DamagedError, Header, Record
from roughgpu.readers.text.lines import Lines
from roughgpu.readers.text.rows import read_rows, wrong_width
from roughgpu.utils import limits, progress
from roughgpu_kernels.table import HostArray, code_type

WEIGHT = re.compile(r"""\{\s*(['"]?)([^\s{}',"]+)\1\s*\}[\s,]*$""")
IN_COMMENT = re.compile(r"""%[^,'"%]*$""")
INDICES = re.compile(r"(?:[0-9]{1,9}+(?: |$))*+")
ENTRY = re.compile(rf"""\s*+(\d{{1,9}})\s++({syntax.QUOTED}|[^,'"][^,]*+)\s*+(?:,|\Z)""")
WHOLE_CELL = r"""^\s*('([^'\\]|\\.)*'|"([^"\\]|\\.)*"|[^\s'"%](\s*[^\s'"%]|['"])*|)\s*$"""
SPACED_QUOTE = re.compile(r"""[ \t](?<![\s,][ \t])[ \t]*+['"]""")
"""May open a value with a comma in it, after another value."""
SEVERAL_VALUES = r"""^\s*[^\s'"]\S*\s+\S"""


class Dense:
    """The dialect of dense rows. Cells keep their quotes, so that '?' is not missing."""

    def __init__(self, header: Header) -> None:
        self._header, self._width = header, len(header.names)
        self._listed = {j: set(d.values) for j, d in header.declared.items() if d.values}

    def records(self, lines: Sequence[str], first: int) -> Iterator[Record]:
        for number, line in enumerate(lines, first):
            if self.is_row(text := syntax.uncommented(line)):
                yield Record(number, self.cells(text, number))

    def is_row(self, text: str) -> bool:
        """Whether a line is a row. Commas alone are one only if they fit the header's width."""
        return bool(text.strip(",")) or (text != "" and len(text) == self._width - 1)

    def cells(self, text: str, line: int) -> list[str]:
        """A row's cells: split at commas if that fits the header, and else as Weka splits them."""
        cells = syntax.by_commas(text)
        if cells and len(cells) == self._width + 1 and not cells[-1]:
            cells.pop()
        if cells is None or len(cells) != self._width:
            tokens = syntax.as_in_weka(text)
            if tokens is not None and len(tokens) == self._width:
                return tokens
            if (miscounted := tokens if cells is None or len(cells) == 1 else cells) is None:
                raise syntax.unpaired(line)
            raise wrong_width(line, len(miscounted), self._header)
        is_sure = "" not in cells and "%" not in text and not SPACED_QUOTE.search(text)
        if is_sure or all(map(self._may_hold, range(self._width), cells)):
            return cells
        tokens = syntax.as_in_weka(text)
        return tokens if tokens is not None and len(tokens) == self._width else cells

    def for_arrow(self, data: bytes) -> tuple[bytes, Any] | None:
        return data, pyarrow.csv.ParseOptions(quote_char=False)

    def is_sound(self, data: bytes, columns: Sequence[Any]) -> bool:
        """pyarrow knows nothing of comments, of commas in quotes, or of spaces between values."""
        texts = [getattr(column, "dictionary", column) for column in columns]
        has_marks = any(mark in data for mark in b"'\"%")
        if has_marks and not all(arrow.matches(values, WHOLE_CELL).all() for values in texts):
            return False
        has_spaces = b" " in data or b"\t" in data
        if not has_spaces or all(np.diff(arrow.layout(values)[1]).all() for values in texts):
            return True
        # An empty cell may have made up for two values in one cell.
        return all(
            self._may_hold(j, cell.strip())
            for j, values in enumerate(texts)
            for cell in arrow.where(values, arrow.matches(values, SEVERAL_VALUES)).to_pylist()
        )

    def _may_hold(self, j: int, cell: str) -> bool:
        """Whether a column may hold the spaces or the % at which Weka would end a value."""
        if cell.startswith(("'", '"')) or not re.search(r"[\s%]", cell):
            return True
        if (kind := self._header.declared[j].kind) == "nominal":
            return j not in self._listed or cell in self._listed[j]
        return kind == "date" and "%" not in cell


def arff_source(lines: Lines, stack: ExitStack) -> Source:
    header = arff.read_header(lines)
    limits.check_columns(len(header.names))
    if any(b"{" in block.data for block in lines.blocks(header.first_line)):
        return _Entries(lines, header).source()
    cells = read_rows(lines, header, Dense(header), stack)
    return header.source(cells.n_rows, lambda j: _text(*cells.column(j)), cells.place)


def _text(written: Any, indices: HostArray | None) -> Text:
    missing = arrow.among(written, arff.MISSING)
    if arrow.starts_with(written, b"'\"").any():
        written = arrow.strings(list(map(syntax.unquoted, written.to_pylist())))
    return Text(written, indices, missing)


class _Entries:
    """The cells that are written out, each as its row, column and text."""

    def __init__(self, lines: Lines, header: Header) -> None:
        self._header, self._width = header, len(header.names)
        self._dense = Dense(header)
        self._lines, self._lengths = array("q"), array("i")
        self._columns, self._texts = array("i"), array("i")
        self._known: dict[str, int] = {}
        packed = lines.file.size()
        for number, line in lines.numbered(header.first_line):
            if self._dense.is_row(text := syntax.uncommented(line)):
                self._add(text, number)
            if limits.is_overgrown(len(self._lines) * self._width, packed):
                raise InputError(
                    f"{lines.label} declares more than {limits.FREE_GROWTH:,} cells, and "
                    f"{limits.MAX_GROWTH} for each of its bytes, which is the limit. Every cell "
                    "takes memory, omitted or not: keep fewer attributes."
                )
            if not number % 4096:
                progress.report(f"Read {pluralize(len(self._lines), 'row')}")

    def source(self) -> Source:
        header, n_rows = self._header, len(self._lines)
        columns = np.frombuffer(self._columns, np.int32)
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(self._width + 2))
        rows = np.repeat(np.arange(n_rows, dtype=np.int32), self._lengths)[order]
        texts, known = np.frombuffer(self._texts, np.int32)[order], list(self._known)
        if starts[-1] > starts[-2]:
            name = "instance weight_" if "instance weight" in header.names else "instance weight"
            declared = {**header.declared, self._width: Declaration("numeric", "weights")}
            header = replace(header, names=[*header.names, name], declared=declared)

        def column(j: int) -> Text:
            entries = slice(starts[j], starts[j + 1])
            used, positions = np.unique(texts[entries], return_inverse=True)
            indices = np.full(n_rows, len(used), code_type(len(used) + 1))
            indices[rows[entries]] = positions
            omitted = [_omitted(header.declared[j])] if len(positions) < n_rows else []
            return _text(arrow.strings([known[i] for i in used] + omitted), indices)

        return header.source(n_rows, column, lambda row: f"line {self._lines[row]:,}")

    def _add(self, text: str, line: int) -> None:
        weight = WEIGHT.search(text, 1) if "}" in text else None
        if weight and "%" in text and IN_COMMENT.search(text, 0, weight.start()):
            weight = None
        text = text[: weight.start()].rstrip().removesuffix(",") if weight else text
        if text.startswith("{"):
            cells = self._sparse(text.rstrip(", \t"), line)
        else:
            cells = dict(enumerate(self._dense.cells(text, line)))
        if weight:
            cells[self._width] = weight[2]
        self._lines.append(line)
        self._lengths.append(len(cells))
        self._columns.extend(cells)
        self._texts.extend(
            self._known.setdefault(cell, len(self._known)) for cell in cells.values()
        )

    def _sparse(self, text: str, line: int) -> dict[int, str]:
        if not text.endswith("}"):
            raise DamagedError(line, "opens a sparse row with { but does not close it")
        cells = {}
        for index, value in _pairs(text[1:-1].strip(), line):
            if (j := int(index)) >= self._width or j in cells:
                raise DamagedError(line, f"has the index {j}, which is repeated or past the last")
            cells[j] = value
        return cells


def _pairs(text: str, line: int) -> Iterable[tuple[str, str]]:
    """The indices and values of a sparse row: as Weka splits it, or else between its commas."""
    tokens = (
        None if "%" in text and "%" in re.sub(syntax.QUOTED, "", text) else syntax.as_in_weka(text)
    )
    if tokens is not None and not len(tokens) % 2 and INDICES.fullmatch(" ".join(tokens[::2])):
        return zip(tokens[::2], tokens[1::2], strict=True)
    pairs, position = [], 0
    while position < len(text):
        if not (match := ENTRY.match(text, position)):
            raise DamagedError(line, f"has {excerpt(text[position:])} for an index and a value")
        pairs.append((match[1], match[2].rstrip()))
        position = match.end()
    return pairs


def _omitted(declared: Declaration) -> str:
    """What Weka's 0 stands for in a column, as it would be written."""
    if declared.role == "weights":
        return "1"
    if declared.kind == "numeric":
        return "0"
    if declared.kind == "date":
        return date_patterns.epoch(declared.pattern or "yyyy-MM-dd'T'HH:mm:ss")
    first = declared.values[0] if declared.values else ""
    return "'{}'".format(first.replace("\\", "\\\\"))
