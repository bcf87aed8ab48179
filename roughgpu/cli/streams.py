"""Standard output and error, which may be closed, full, a broken pipe or a terminal."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from roughgpu.formatting import escape_controls


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(escape_controls(note), file=sys.stderr)


def is_printing_to_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:
        return False


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Let the program finish its work whatever happens to its streams.

    Notes that cannot be written are dropped. A result that cannot be written makes the exit status
    1, with a message unless its reader has left, as ``head`` does.
    """
    # Otherwise the next file to be opened would get a closed stream's descriptor, and with it what
    # libraries print. Writing to the one for standard output fails, as it should.
    for name, flags in ("stdin", os.O_RDONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY):
        if getattr(sys, name) is None:
            os.set_inheritable(descriptor := os.open(os.devnull, flags), True)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w"))
    output = _Guarded(sys.stdout)
    sys.stdout, sys.stderr = output.as_text(), _Guarded(sys.stderr).as_text()
    try:
        yield
    finally:
        sys.stdout.flush()
        if output.error:
            if not isinstance(output.error, BrokenPipeError):
                print_notes([f"Error: Cannot write to standard output: {output.error.strerror}."])
            sys.exit(1)


class _Guarded(io.RawIOBase):
    """A standard stream that keeps its first error, and drops all that is written from then on."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._raw = stream, getattr(stream.buffer, "raw", stream.buffer)
        self.error: OSError | None = None

    def as_text(self) -> io.TextIOWrapper:
        """With escapes for the characters that the stream's encoding lacks."""
        buffer = io.BufferedWriter(self)
        return io.TextIOWrapper(
            buffer, self._stream.encoding, "backslashreplace", line_buffering=True
        )

    def write(self, data: Any) -> int:
        if self.error is None:
            try:
                return self._raw.write(data) or 0  # None from a full pipe that does not block
            except OSError as error:
                self.error = error
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def isatty(self) -> bool:
        return self._raw.isatty()
