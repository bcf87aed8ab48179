"""A checksum that NumPy computes about as fast as memory is read.

The 64-bit words of a tile are laid out in rows, and summed along the rows and down the columns.
That shows any change to up to three words, and any exchange of two. The checksum is the CRC-32 of
those sums. It guards against accidents, and not against forgery.
"""

import zlib
from typing import NamedTuple

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray

TILE_BYTES, ROW_BYTES = 1 << 21, 1 << 12
"""Both are part of the format. A tile stays in the cache while it is read three times."""


class Scan(NamedTuple):
    checksum: int
    maxima: HostArray
    """The greatest entry in each row of the matrix."""


def scan(matrix: HostArray) -> Scan:
    """Read a C-contiguous matrix of unsigned integers once, on threads."""
    n_rows, length = matrix.shape
    width = TILE_BYTES // matrix.itemsize
    height = max(width // length, 1)
    corners = [(i, j) for i in range(0, n_rows, height) for j in range(0, length, width)]

    def read(corner: tuple[int, int]) -> Scan:
        tile = matrix[corner[0] : corner[0] + height, corner[1] : corner[1] + width]
        return Scan(_checksum(tile.reshape(-1).view(np.uint8)), tile.max(axis=1))

    threads = choice.cpu_threads(get_config()) if matrix.nbytes > TILE_BYTES else 1
    tiles, maxima = parallel_map(read, corners, threads), np.zeros(n_rows, matrix.dtype)
    for (i, _), tile in zip(corners, tiles, strict=True):
        np.maximum(maxima[i : i + height], tile.maxima, out=maxima[i : i + height])
    return Scan(zlib.crc32(np.array([tile.checksum for tile in tiles], "<u4").data), maxima)


def checksum(vector: HostArray) -> int:
    """The checksum of the bytes of a contiguous vector of any type."""
    return scan(vector.view(np.uint8)[None]).checksum


def _checksum(tile: HostArray) -> int:
    n_whole = len(tile) - len(tile) % ROW_BYTES
    words = tile[:n_whole].view("<u8").reshape(-1, ROW_BYTES // 8)
    sums = np.concatenate([words.sum(axis=0), words.sum(axis=1)], dtype="<u8")
    return zlib.crc32(tile[n_whole:].data, zlib.crc32(sums.data))
