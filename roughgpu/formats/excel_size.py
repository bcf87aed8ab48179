"""Refuses a small workbook that would fill the memory, before the library that reads it can.

A sheet is held as a rectangle from its first cell to its last, with a copy of each cell's text.
"""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from roughgpu import limits
from roughgpu.errors import InputError

FREE_CELLS = 10_000_000
"""A sheet may span this many cells, or as many as its XML has bytes."""
LONG_TEXT = 1000
CHUNK = 1 << 22


def check_size(data: IO[bytes], label: str) -> None:
    if not zipfile.is_zipfile(data):
        return
    archive = zipfile.ZipFile(data)
    packed = sum(member.compress_size for member in archive.infolist())
    long_texts = _long_texts(archive)
    for member in archive.infolist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
            continue
        with archive.open(member) as sheet:
            declared = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
        most = max(FREE_CELLS, member.file_size)
        # The declared size counts empty cells that are only formatted, so it is not the last word.
        if _area(declared or [(b"XFD", b"1048576")]) > most:
            filled = _found(archive, member, rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
            if _area([_corner(cells) for cells in filled if cells]) > most:
                raise InputError(
                    f"A sheet of {label} has a cell far from the rest, which makes it span more "
                    f"than {most:,} cells. Delete the rows and columns beyond the table."
                )
        uses = _found(archive, member, rb't="s"[^>]*><v>(\d+)<') if long_texts else ()
        if limits.is_overgrown(sum(long_texts.get(n, 0) for some in uses for n in some), packed):
            raise InputError(f"{label} repeats long text too often to be read. Save it as CSV.")


def _long_texts(archive: zipfile.ZipFile) -> dict[bytes, int]:
    """The length of each long shared string, by its number as a sheet writes it."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return {}
    lengths = map(len, archive.read("xl/sharedStrings.xml").split(b"</si>"))
    return {b"%d" % number: length for number, length in enumerate(lengths) if length > LONG_TEXT}


def _found(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, pattern: bytes
) -> Iterator[list[Any]]:
    rest = b""
    with archive.open(member) as sheet:
        while chunk := sheet.read(CHUNK):
            whole, _, rest = (rest + chunk).rpartition(b"</c>")
            yield re.findall(pattern, whole)


def _corner(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    columns, rows = (
        max(set(side), key=lambda name: (len(name), name)) for side in zip(*cells, strict=True)
    )
    return columns, rows


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """The number of cells from A1 to the farthest row and column of some."""
    column, row = _corner(cells or [(b"A", b"1")])
    return int(row[:9]) * sum((letter - 64) * 26**k for k, letter in enumerate(column[:-4:-1]))
