"""Refuses a small workbook that would fill the memory, before the library that reads it can.

A sheet is held as a rectangle from its first cell to its last, with a copy of each cell's text.
"""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from roughgpu.errors import InputError
from roughgpu.readers.excel.parts import PREFIX, XmlParts, column_number
from roughgpu.utils import limits

FREE_CELLS = 10_000_000
"""A sheet may span this many cells, or as many as its XML has bytes."""
LONG_TEXT = 1000


def check_size(parts: XmlParts, label: str) -> None:
    packed = sum(member.compress_size for member in parts.archive.infolist())
    long_texts = _long_texts(parts)
    for member in parts.of_kind(b"worksheet"):
        declared = re.findall(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', parts.head(member))
        max_cells = max(FREE_CELLS, member.file_size)
        # The declared size counts empty cells that are only formatted, so it is not the last word.
        if _area(declared or [(b"XFD", b"1048576")]) > max_cells:
            filled = _matches(parts, member, rb' r="([A-Z]+)(\d+)"[^>/]*>')
            if _area([_corner(cells) for cells in filled if cells]) > max_cells:
                raise InputError(
                    f"A sheet of {label} has a cell far from the rest, which makes it span more "
                    f"than {max_cells:,} cells. Delete the rows and columns beyond the table."
                )
        uses = _matches(parts, member, rb't="s"[^>]*>\s*<%bv>(\d+)<' % PREFIX) if long_texts else ()
        n_bytes = sum(long_texts.get(n, 0) for numbers in uses for n in numbers)
        if limits.is_overgrown(n_bytes, packed):
            raise InputError(f"{label} repeats long text too often to be read. Save it as CSV.")


def _long_texts(parts: XmlParts) -> dict[bytes, int]:
    """The length of each long shared string, by its number as a sheet writes it."""
    shared = b"".join(map(parts.archive.read, parts.of_kind(b"sst")))
    lengths = map(len, re.split(rb"</%bsi>" % PREFIX, shared))
    return {b"%d" % number: length for number, length in enumerate(lengths) if length > LONG_TEXT}


def _matches(parts: XmlParts, sheet: zipfile.ZipInfo, pattern: bytes) -> Iterator[list[Any]]:
    return (re.findall(pattern, chunk) for chunk in parts.chunks(sheet))


def _corner(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    """The farthest column and the farthest row of some cells."""
    columns, rows = (
        max(set(side), key=lambda name: (len(name), name)) for side in zip(*cells, strict=True)
    )
    return columns, rows


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """The number of cells from A1 to the farthest row and column of these cells."""
    column, row = _corner(cells or [(b"A", b"1")])
    return int(row[:9]) * column_number(column)
