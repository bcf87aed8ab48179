"""A file's bytes, from a path, an archive or a pipe, to be read as often as need be."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from roughgpu.errors import InputError, unknown_name_error
from roughgpu.formatting import format_names, format_size
from roughgpu.utils import limits

STANDARD_INPUT = "-"
FIRST_CHUNK, GROWTH, LARGEST_CHUNK = 1 << 18, 8, 1 << 23
PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
ZIP = b"PK(\x03\x04|\x05\x06)"
WORKBOOK_PART = re.compile(r"(?i)/?(xl[/\\]workbook\.(xml|bin)|_rels[/\\]\.rels)")
TABLE_ENDING = r"\.(csv|tsv|tab|dat|data|arff|xlsx?|parquet|feather)(\.(gz|bz2|xz|zip))?$"
NO_TABLE = re.compile(
    rf"(?i)(^|/)(__MACOSX/|\.|index$|(readme|licen[cs]e)(?!.*{TABLE_ENDING}))"
    r"|(names|\.md|\.pdf|/)$"
)
"""The documents and hidden files in an archive or a folder. ``licences.csv`` is none of them."""
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


class File:
    """One input, unpacked as it is read. Its handles close with the stack."""

    def __init__(self, path: str, stack: ExitStack) -> None:
        self.path = None if path == STANDARD_INPUT else Path(path)
        self.label = "standard input" if self.path is None else path[:200]
        """What messages call the file."""
        self.name = "" if self.path is None else self.path.name
        """The file's name once it is unpacked."""
        self._stack = stack
        self._archive: zipfile.ZipFile | None = None
        self._unpack: Callable[[IO[bytes]], Any] | None = None
        self._is_measured = False
        with self.reading():
            member = self._open()
            magic = self._raw.read(10)
            if re.match(ZIP, magic):
                self._open_archive(member)
            elif member is not None:
                raise InputError(f"Cannot read {self.label}: {self.path} is no folder or zip file.")
            for pattern, unpack in PACKINGS.items():
                if re.match(pattern, magic):
                    self._unpack = unpack
                    self.name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", self.name)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise InputError(f"Cannot read {self.label}: {cause}.") from None

    def chunks(self, largest: int = 0) -> Iterator[bytes]:
        """The bytes from the start, in growing chunks that mostly end where a line does."""
        length, n_unpacked = FIRST_CHUNK, 0
        with self.reading():
            stream = self._stream()
            while chunk := stream.read(length):
                chunk += stream.readline(FIRST_CHUNK)
                n_unpacked += len(chunk)
                length = min(GROWTH * length, max(largest, LARGEST_CHUNK))
                if n_unpacked > max(LARGEST_CHUNK, limits.MAX_GROWTH * self._raw.tell()):
                    self._check_growth()
                yield chunk

    def start(self, n_bytes: int) -> bytes:
        with self.reading():
            return self._stream().read(n_bytes)

    def seekable(self) -> IO[bytes]:
        """The bytes as a plain file, for the formats that are not read from the start."""
        if self._unpack is None:
            return self._stream()
        with self.reading():
            unpacked = temporary_file(self._stack)
            unpacked.writelines(self.chunks())
            unpacked.seek(0)
        return unpacked

    def size(self) -> int:
        """The number of bytes, packed as they came."""
        position = self._raw.tell()
        end = self._raw.seek(0, io.SEEK_END)
        self._raw.seek(position)
        return end

    def neighbours(self, pattern: str) -> dict[str, str]:
        """The names and paths of the matching files in the same folder or archive."""
        if self.path is None:
            return {}
        if self._archive is not None:
            paths = {PurePath(m).name: f"{self.path}/{m}" for m in self._archive.namelist()}
            return {name: path for name, path in paths.items() if PurePath(name).match(pattern)}
        return {path.name: str(path) for path in self.path.parent.glob(pattern) if path.is_file()}

    def _open(self) -> str | None:
        """Open the file. If the path leads on into it, return the rest of the path."""
        member = None
        if "\0" in self.label:
            raise InputError(f"Cannot read {self.label!r}: no path holds a NUL.")
        if self.path is None:
            raw = getattr(sys.stdin, "buffer", None)
            if raw is None or raw.isatty():
                raise InputError("Nothing is piped to standard input. Name a file instead.")
        else:
            if archive := next((p for p in self.path.parents if p.is_file()), None):
                self.path, member = archive, self.path.relative_to(archive).as_posix()
            raw = self._stack.enter_context(self.path.open("rb"))
        self._raw: IO[bytes] = raw
        if self.path is None or not self.path.is_file():
            self._raw = io.BufferedReader(_Replay(raw, temporary_file(self._stack)))
        return member

    def _open_archive(self, wanted: str | None) -> None:
        try:
            archive = self._archive = zipfile.ZipFile(self._raw)
        except ValueError as error:
            raise zipfile.BadZipFile(error) from None
        names = archive.namelist()
        if "META-INF/manifest.xml" in names:
            raise InputError(f"{self.label} is an OpenDocument file. Save it as .xlsx or CSV.")
        if any(map(WORKBOOK_PART.fullmatch, names)):  # a workbook, which calamine unpacks
            members = archive.infolist()
        else:
            tables = [name for name in names if not NO_TABLE.search(name)]
            if wanted is None and len(tables) != 1:
                raise InputError(
                    f"{self.label} holds {format_names(tables) or 'no table'}. "
                    f"Name one table in it, as {self.label}/NAME."
                )
            if wanted is not None and wanted not in names:
                raise unknown_name_error(f"file in {self.path}", wanted, tables)
            members = [member := archive.getinfo(wanted or tables[0])]
            self.name, self._unpack = PurePath(member.filename).name, lambda _: archive.open(member)
        # zipfile stops at the declared size, but only deflate's output is bounded on the way.
        plain = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(m.flag_bits & 0x61 or m.compress_type not in plain for m in members):
            raise InputError(f"{self.label} is encrypted or packed unusually. Unpack it first.")
        if limits.is_overgrown(sum(m.file_size for m in members), self.size()):
            raise self._overgrown()
        self._is_measured = True

    def _stream(self) -> IO[bytes]:
        self._raw.seek(0)
        return self._raw if self._unpack is None else self._unpack(self._raw)

    def _check_growth(self) -> None:
        """Run through a file that unpacks to very much, keeping nothing, to see where it ends."""
        if self._is_measured:
            return
        position, n_unpacked, self._is_measured = self._raw.tell(), 0, True
        stream = self._stream()
        while length := len(stream.read(1 << 20)):
            n_unpacked += length
            if limits.is_overgrown(n_unpacked, self._raw.tell()):
                raise self._overgrown()
        self._raw.seek(position)

    def _overgrown(self) -> InputError:
        return InputError(
            f"{self.label} unpacks to more than {format_size(limits.FREE_GROWTH)} and "
            f"{limits.MAX_GROWTH} times its size, which is the limit. If it is a real table, "
            "unpack it first."
        )


def temporary_file(stack: ExitStack) -> IO[bytes]:
    """A file with no name, which is gone when the stack closes or the process ends."""
    return stack.enter_context(tempfile.TemporaryFile())


class _Replay(io.RawIOBase):
    """A pipe that can be read again, from a copy of as much as has been asked for."""

    def __init__(self, pipe: IO[bytes], copy: IO[bytes]) -> None:
        self._pipe, self._copy, self._position = pipe, copy, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = self._fill(sys.maxsize) if whence == io.SEEK_END else whence * self._position
        self._position = self._copy.seek(start + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._fill(self._position + len(buffer))
        self._copy.seek(self._position)
        data = self._copy.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _fill(self, length: int) -> int:
        end = self._copy.seek(0, io.SEEK_END)
        while end < length and (data := self._pipe.read(FIRST_CHUNK)):
            end += self._copy.write(data)
        return end
