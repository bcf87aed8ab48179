"""Guards the files of Numba's caches, for the host's kernels and for a GPU's."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.serialize import dumps


class CheckedFiles:
    """Numba's index and data files, with a checksum and the origin in each data file.

    LLVM would run damaged machine code or abort on it. And Numba writes the index first, so after
    a failed write the index may name the code of another signature or of an earlier source.
    """

    def __init__(self, files: Any, origin: object) -> None:
        self._files, self._origin = files, origin

    def load(self, key: object) -> Any:
        """The stored code for a signature and processor, or ``None`` if it must be compiled."""
        with suppress(Exception):  # a damaged pickle can raise nearly anything
            checksum, payload = self._files.load(key)
            if zlib.crc32(payload) == checksum:
                origin, stored_key, code = pickle.loads(payload)
                if (origin, stored_key) == (self._origin, key):
                    return code
        return None

    def save(self, key: object, code: Any) -> None:
        payload = dumps((self._origin, key, code))
        entry = zlib.crc32(payload), payload
        try:
            self._files.save(key, entry)
        except Exception:  # saving reads the index, which may be damaged
            self.flush()
            self._files.save(key, entry)

    def flush(self) -> None:
        self._files.flush()
