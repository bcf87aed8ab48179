"""The rows of an ARFF file, which may be dense or sparse, and may have weights."""

import re
from array import array
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from roughgpu import limits, progress
from roughgpu.errors import InputError
from roughgpu.formats import arff
from roughgpu.formats.header import DamagedError, Header
from roughgpu.formats.lines import Lines
from roughgpu.formats.rows import read_rows, wrong_width
from roughgpu.reading import arrow
from roughgpu.reading.source import Declaration, Source, Text
from roughgpu.wording import counted, excerpt
from roughgpu_kernels.encoded import HostArray, code_type

WEIGHT = re.compile(r"(?:,|(?<=\}))\s*\{\s*([^\s{}',\"]+)\s*\}$")
ENTRY = re.compile(rf"""\s*+(\d{{1,9}})\s++({arff.QUOTED}|[^,'"][^,]*+)\s*+(?:,|\Z)""")


def arff_source(lines: Lines, stack: ExitStack) -> Source:
    header = arff.read_header(lines)
    limits.check_columns(len(header.names))
    if any(b"{" in block.data for block in lines.blocks(header.first_line)):
        return _Entries(lines, header).source()
    cells = read_rows(lines, header, arff.Arff(), stack)
    return Source(
        header.names,
        cells.n_rows,
        lambda j: _text(*cells.column(j)),
        header.declared,
        place=cells.place,
        missing=header.missing,
    )


def _text(written: Any, indices: HostArray | None) -> Text:
    missing = arrow.among(written, arff.MISSING)
    if arrow.starts_with(written, b"'\"").any():
        written = arrow.strings(list(map(arff.unquoted, written.to_pylist())))
    return Text(written, indices, missing)


class _Entries:
    """The cells that are written out, each as its row, column and text."""

    def __init__(self, lines: Lines, header: Header) -> None:
        self._header, self._width = header, len(header.names)
        self._lines, self._lengths = array("q"), array("i")
        self._columns, self._texts = array("i"), array("i")
        self._known: dict[str, int] = {}
        packed = lines.file.size()
        for number, line in lines.numbered(header.first_line):
            if text := arff.uncommented(line):
                self._add(text, number)
            if limits.is_overgrown(len(self._lines) * self._width, packed):
                raise InputError(
                    f"{lines.label} declares more than {limits.FREE_GROWTH:,} cells, and "
                    f"{limits.MAX_GROWTH} for each of its bytes, which is the limit. Every cell "
                    "takes memory, omitted or not: keep fewer attributes."
                )
            if not number % 4096:
                progress.report(f"Read {counted(len(self._lines), 'row')}")

    def source(self) -> Source:
        header, n_rows = self._header, len(self._lines)
        columns = np.frombuffer(self._columns, np.int32)
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(self._width + 2))
        rows = np.repeat(np.arange(n_rows, dtype=np.int32), self._lengths)[order]
        texts, known = np.frombuffer(self._texts, np.int32)[order], list(self._known)
        if starts[-1] > starts[-2]:
            name = "instance weight" + "_" * ("instance weight" in header.names)
            declared = {**header.declared, self._width: Declaration("numeric", "weights")}
            header = replace(header, names=[*header.names, name], declared=declared)

        def column(j: int) -> Text:
            entries = slice(starts[j], starts[j + 1])
            used, positions = np.unique(texts[entries], return_inverse=True)
            indices = np.full(n_rows, len(used), code_type(len(used) + 1))
            indices[rows[entries]] = positions
            omitted = [_omitted(header.declared[j])] if len(positions) < n_rows else []
            return _text(arrow.strings([known[i] for i in used] + omitted), indices)

        return Source(
            header.names, n_rows, column, header.declared, place=self._place, missing=header.missing
        )

    def _place(self, row: int) -> str:
        return f"line {self._lines[row]:,}"

    def _add(self, text: str, line: int) -> None:
        weight = WEIGHT.search(text) if text.endswith("}") else None
        text = text[: weight.start()].rstrip() if weight else text
        if text.startswith("{"):
            cells = self._sparse(text, line)
        else:
            cells = dict(enumerate(arff.row_cells(text, line)))
            if len(cells) != self._width:
                raise wrong_width(line, len(cells), self._header)
        if weight:
            cells[self._width] = weight[1]
        self._lines.append(line)
        self._lengths.append(len(cells))
        self._columns.extend(cells)
        self._texts.extend(
            self._known.setdefault(cell, len(self._known)) for cell in cells.values()
        )

    def _sparse(self, text: str, line: int) -> dict[int, str]:
        if not text.endswith("}"):
            raise DamagedError(line, "opens a sparse row with { but does not close it")
        text, cells, position = text[1:-1].strip(), {}, 0
        while position < len(text):
            match = ENTRY.match(text, position)
            if not match:
                raise DamagedError(line, f"has {excerpt(text[position:])} for an index and a value")
            if (j := int(match[1])) >= self._width or j in cells:
                raise DamagedError(line, f"has the index {j}, which is repeated or past the last")
            cells[j], position = match[2].rstrip(), match.end()
        return cells


def _omitted(declared: Declaration) -> str:
    """What Weka's 0 stands for in a column, as it would be written."""
    if declared.role == "weights":
        return "1"
    if declared.kind == "numeric":
        return "0"
    if declared.kind == "date":
        return datetime.fromtimestamp(0, UTC).strftime(declared.pattern or "%Y-%m-%dT%H:%M:%S")
    first = declared.values[0] if declared.values else ""
    return "'{}'".format(first.replace("\\", "\\\\"))
