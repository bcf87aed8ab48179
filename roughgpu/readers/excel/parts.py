"""The XML parts of a workbook, wherever its archive keeps them and however it spells them."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

CHUNK, HEAD = 1 << 22, 1 << 16
PREFIX = rb"(?:\w+:)?"
"""The namespace of a tag. Files that .NET writes have ``<x:c>`` for ``<c>``."""
ROOT = re.compile(rb"<" + PREFIX + rb"(\w+)[\s>]")


class XmlParts:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._members = {_key(member.filename): member for member in archive.infolist()}
        self._roots = {key: ROOT.search(self.head(m)) for key, m in self._members.items()}

    def of_kind(self, root: bytes) -> list[zipfile.ZipInfo]:
        """The parts with this outermost tag, as ``worksheet``."""
        return [self._members[key] for key, tag in self._roots.items() if tag and tag[1] == root]

    def sheet(self, name: str) -> zipfile.ZipInfo | None:
        """The part that holds a sheet, unless the workbook is binary."""
        for book in self.of_kind(b"workbook"):
            folder, file = posixpath.split(_key(book.filename))
            with suppress(KeyError, StopIteration, ElementTree.ParseError):
                links = self._members[posixpath.join(folder, "_rels", f"{file}.rels")]
                sheet = self._element(book, "sheet", "name", name)
                link = next(value for key, value in sheet.items() if key.endswith("}id"))
                target = self._element(links, "Relationship", "Id", link)["Target"]
                return self._members[_key(posixpath.join(folder, target.replace("\\", "/")))]
        return None

    def head(self, member: zipfile.ZipInfo) -> bytes:
        with self.archive.open(member) as part:
            return part.read(HEAD)

    def chunks(self, sheet: zipfile.ZipInfo) -> Iterator[bytes]:
        """A sheet's XML, in chunks that end where a cell does."""
        rest = b""
        with self.archive.open(sheet) as part:
            while chunk := part.read(CHUNK):
                whole, end, rest = (rest + chunk).rpartition(b"c>")
                yield whole + end

    def _element(self, member: zipfile.ZipInfo, tag: str, key: str, value: str) -> dict[str, str]:
        """The attributes of the first element with this tag whose ``key`` has this value."""
        elements = ElementTree.fromstring(self.archive.read(member)).iterfind(f".//{{*}}{tag}")
        return next(element.attrib for element in elements if element.get(key) == value)


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**k for k, letter in enumerate(letters[:-4:-1]))


def _key(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/").lower()
