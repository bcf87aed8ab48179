"""A file as text: blocks of whole lines in UTF-8, whatever its encoding and line ends."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.errors import InputError
from roughgpu.formatting import format_size
from roughgpu.readers.streams import File
from roughgpu.utils import limits

PART_BYTES = 1 << 19
"""How much of a block Python is given at a time, since its strings take far more memory."""
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp874", "cp932", "gb18030", "cp949", "big5hkscs"),
    *(f"cp{page}" for page in range(1250, 1259)),
)
"""Unicode and the Windows code pages."""
BYTE_ORDER_MARKS = (
    ("utf-32", (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    ("utf-16", (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
)
"""The encodings that a byte-order mark declares. UTF-32's mark may start with UTF-16's."""
LINE_END = re.compile(rb"\r\n?|\n")


class Block(NamedTuple):
    data: bytes
    line: int
    """The number of its first line, from 1."""
    n_lines: int

    def from_line(self, line: int) -> "Block":
        skipped = max(line - self.line, 0)
        data = b"".join(self.data.splitlines(keepends=True)[skipped:]) if skipped else self.data
        return Block(data, self.line + skipped, self.n_lines - skipped)

    def parts(self, n_bytes: int) -> Iterator["Block"]:
        start, line = 0, self.line
        while start < len(self.data):
            end = LINE_END.search(self.data, start + n_bytes)
            data = self.data[start : end.end() if end else None]
            yield (part := Block(data, line, _count_lines(data)))
            start, line = start + len(data), line + part.n_lines

    def followed_by(self, other: "Block") -> "Block":
        return Block(self.data + other.data, self.line, self.n_lines + other.n_lines)


class Lines:
    def __init__(self, file: File, encoding: str | None, guess: bool = True) -> None:
        self.file, self.label = file, file.label
        if encoding is None and not guess:
            start = file.start(4)
            encoding = next(
                (name for name, marks in BYTE_ORDER_MARKS if start.startswith(marks)), "utf-8"
            )
        self._encoding, self._is_given = encoding, encoding is not None

    @property
    def notes(self) -> list[str]:
        if self._is_given or (self._encoding or "utf").lower().startswith("utf"):
            return []
        return [
            f"The text was read as {self._encoding}. If that is wrong, use encoding= (--encoding)."
        ]

    def blocks(self, start: int = 1, n_bytes: int = 0) -> Iterator[Block]:
        """The lines from ``start`` on, in blocks that grow to the usual size or ``n_bytes``.

        Only one pass over them can be under way at a time.
        """
        line = 1
        for data in self._whole_lines(n_bytes):
            block = Block(data, line, _count_lines(data))
            line += block.n_lines
            if line > start:
                yield block.from_line(start)

    def decoded(self, block: Block) -> list[str]:
        try:
            return [line.decode() for line in block.data.splitlines(keepends=True)]
        except UnicodeDecodeError:
            raise self._undecodable() from None

    def numbered(self, start: int = 1) -> Iterator[tuple[int, str]]:
        for block in self.blocks(start):
            for part in block.parts(PART_BYTES):
                yield from enumerate(self.decoded(part), part.line)

    def _whole_lines(self, n_bytes: int) -> Iterator[bytes]:
        rest, is_first, is_doubled = b"", True, False
        for chunk in self._utf8(n_bytes):
            data = (rest + chunk).removeprefix(codecs.BOM_UTF8 if is_first else b"")
            if is_doubled := is_doubled or (is_first and b"\r\r\n" in data):
                data = data.replace(b"\r\r\n", b"\r\n")  # as Windows writes \r\n in text mode
            end = data.rfind(b"\n") + 1
            end = max(end, data.rfind(b"\r", end, -2) + 1)  # a late \r may start a longer line end
            rest, is_first = data[end:], False
            if len(rest) > limits.MAX_ROW_BYTES:
                raise InputError(
                    f"{self.label} has a line of more than {format_size(limits.MAX_ROW_BYTES)}, "
                    "which is the limit. Check that it is a table, with a line for each row."
                )
            if end:
                yield data[:end]
        if rest := rest.removesuffix(b"\x1a"):  # with which DOS ends a file
            yield rest + b"\n"

    def _utf8(self, n_bytes: int) -> Iterator[bytes]:
        decoder, is_first = None, True
        try:
            for chunk in self.file.chunks(n_bytes):
                # ASCII reads alike in all the encodings, so the first other chunk decides.
                if self._encoding is None and (not chunk.isascii() or (is_first and 0 in chunk)):
                    self._encoding = self._detected(chunk)
                is_first = False
                if self._encoding is None or codecs.lookup(self._encoding).name.startswith("utf-8"):
                    yield chunk
                else:
                    decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                    yield decoder.decode(chunk).encode()
            if decoder:
                yield decoder.decode(b"", final=True).encode()
        except UnicodeError:
            raise self._undecodable() from None

    def _detected(self, chunk: bytes) -> str:
        """The encoding that chardet finds. It is not shown ASCII lines, which mislead it."""
        import chardet

        evidence = [chunk] if 0 in chunk else (s for s in chunk.splitlines() if not s.isascii())
        encoding = chardet.detect(b"\n".join(evidence), include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                f"{self.label} is not text, and not Parquet, Feather or Excel either. "
                "If it is a tar archive, unpack it. Else save the table as CSV."
            )
        return encoding

    def _undecodable(self) -> InputError:
        return InputError(
            f"Part of {self.label} is not {self._encoding} text. Name its encoding with encoding= "
            "(--encoding), or save it again as UTF-8."
        )


def _count_lines(data: bytes) -> int:
    """The number of lines in data that ends with a line end.

    It works on windows that fit the processor's cache, and that overlap by a byte.
    """
    codes, has_returns, count = np.frombuffer(data, np.uint8), b"\r" in data, 1
    for start in range(0, len(codes) - 1, PART_BYTES):
        window = codes[start : start + PART_BYTES + 1]
        feeds = window == ord("\n")
        count += int(np.count_nonzero(feeds[:-1]))
        if has_returns:
            count += int(np.count_nonzero((window[:-1] == ord("\r")) & ~feeds[1:]))
    return count
