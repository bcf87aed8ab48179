"""Files that are written whole or not at all, and never over an input."""

import errno
import mmap
import os
import secrets
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from roughgpu.errors import InputError, RoughGPUError, unknown_name_error

DRAFTS = r"\.[0-9a-f]{16}\.part"
"""The names of files that are still being written."""
DESCRIPTORS = "/proc/self/fd"


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the path's place once the context has ended without an error.

    Where the system allows, it has no name until it is whole, so a killed process leaves nothing.
    """
    try:
        with _draft(target := _real(path)) as draft:
            nameless = _nameless_file(target.parent)
            with nameless or draft.open("xb") as file:
                with suppress(FileNotFoundError):
                    _copy_access(target.stat(), file.fileno() if nameless else draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
                if nameless:  # only with a descriptor does Python have the link followed
                    os.link(f"{DESCRIPTORS}/{file.fileno()}", draft, src_dir_fd=file.fileno())
            draft.replace(target)
    except OSError as error:
        raise RoughGPUError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Lock a file, if it exists, so that those who would replace it take turns.

    The lock is on the file itself and ends with its process, so none is left behind. The drafts of
    writers that were killed are removed.
    """
    while os.path.isfile(path) and os.access(path, os.W_OK) and sys.platform != "win32":
        import fcntl

        with path.open("r+b") as file:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if _inode(os.fstat(file.fileno())) == _identity(path):  # else it has been replaced
                _remove_drafts(_real(path))
                yield
                return
    _remove_drafts(_real(path))
    yield


def _copy_access(status: os.stat_result, file: int | Path) -> None:
    """Give a file the permissions of another, and its group and owner as far as that is allowed."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(file, -1, status.st_gid)
            os.chown(file, status.st_uid, -1)
    os.chmod(file, status.st_mode & 0o7777)


def _nameless_file(folder: Path) -> IO[bytes] | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir(DESCRIPTORS):
        with suppress(OSError):  # not every file system has them
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    """A name beside the target that no file has, when the context begins or after it ends."""
    with suppress(FileNotFoundError):  # renaming would ignore the target's permissions
        if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "The file is read-only")
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(4)}.part")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _draft_prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}"


def _remove_drafts(target: Path) -> None:
    for draft in target.parent.glob(f"{_draft_prefix(target)}{'?' * 8}.part"):
        with suppress(OSError):
            draft.unlink()


def cache_folder(name: str) -> Path:
    """The folder for files of one kind that can be made again. It need not exist yet.

    A bare checkout on a GPU machine may lack platformdirs. Unless ``XDG_CACHE_HOME`` names the
    folder there, this raises ``RuntimeError``, and the GPU's check is not remembered.
    """
    if root := os.environ.get("XDG_CACHE_HOME"):
        return Path(root, "roughgpu", name)
    try:
        import platformdirs
    except ImportError as error:
        raise RuntimeError("Install platformdirs, or set XDG_CACHE_HOME to a folder.") from error
    return platformdirs.user_cache_path("roughgpu", appauthor=False) / name


def check_output_path(output: str, endings: Collection[str], *inputs: str) -> Path:
    """The path of an output. It is checked now, so that no work is done in vain."""
    path = Path(os.path.expanduser(output))
    if path.suffix.lower() not in endings:
        raise unknown_name_error("ending of the output file", path.suffix, endings)
    InputGuard(inputs).check(path)
    if os.path.exists(path) and not path.is_file():
        raise InputError(f"{path} is not a plain file. Name another output.")
    if not os.path.isdir(path.parent):
        raise InputError(f"There is no folder {path.parent} to write to. Make it first.")
    try:
        with _draft(_real(path)) as draft:
            draft.touch(exist_ok=False)
            return path
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another output.") from None


def is_foreign(path: Path, mark: bytes) -> bool:
    """Whether there is a file with some content, but without a mark that roughgpu always writes."""
    if not (os.path.isfile(path) and path.stat().st_size):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(mark) < 0


def contents(folder: Path) -> Iterator[Path]:
    """Every entry in a folder and below it. Links are followed, unless they lead back up."""

    def walk(current: Path, above: set[Path]) -> Iterator[Path]:
        with suppress(OSError):  # reading the folder will say so
            for path in current.iterdir():
                if not os.path.isdir(path):
                    yield path
                elif (real := _real(path)) not in above:
                    yield path
                    yield from walk(path, {*above, real, *real.parents})

    return walk(folder, {_real(folder), *_real(folder).parents})


class InputGuard:
    """Refuses outputs that would overwrite an input, or become part of one.

    Files are compared by device and inode, which sees through links, mounts and letter case.
    """

    def __init__(self, inputs: Iterable[str]) -> None:
        self._files: set[object] = set()
        self._folders: dict[object, str] = {}
        """For each input folder and each entry below it, the folder as it was given."""
        for name in inputs:
            path = Path(os.path.expanduser(name))
            if name == "-":
                with suppress(OSError):
                    self._files.add(_inode(os.stat(0)))
            elif os.path.isdir(path):
                self._folders |= dict.fromkeys(map(_identity, [path, *contents(path)]), name)
            else:  # a table in an archive has that file among its parents
                self._files.update(map(_identity, filter(os.path.isfile, [path, *path.parents])))

    def check(self, path: Path) -> None:
        if _identity(path) in self._files:
            raise InputError(
                f"{path} is the input, which is never overwritten. Name another output."
            )
        for place in _real(path), *_real(path).parents:
            if folder := self._folders.get(_identity(place)):
                raise InputError(
                    f"{path} would be part of the input {folder}, which is never changed. "
                    "Name an output outside it."
                )


def _identity(path: Path) -> object:
    """A key that is equal for all names of a file, even of one that does not exist yet."""
    try:
        return _inode(path.stat())
    except OSError:
        return _real(path)


def _inode(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises at a loop of links
