"""Encodes columns of small whole numbers in one pass, without sorting them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from roughgpu_kernels.runtime.intrinsics import transpose
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import HostArray

CHUNK_ENTRIES = 1 << 21
TILE_BYTES = 1 << 17
STRIP_ROWS, STRIP_COLUMNS = 128, 16
"""What is transposed at a time, of a matrix that lies row by row."""
TYPES = "?fd" + np.typecodes["AllInteger"]  # those that Numba compiles for
LOW, HIGH, SEEN = range(3)
FAR = 1 << 53  # whole numbers below this are exact in every type that the kernel mixes


def narrow(
    matrix: HostArray, columns: Sequence[int], codes: HostArray, threads: int
) -> list[HostArray | None]:
    """Encode the given columns of a numeric matrix into rows of ``codes``, one byte an entry.

    A column qualifies if it holds whole numbers less than 256 apart. For each that does, the
    result has its sorted distinct values, and its row has each entry's position among them.
    Columns with the same values may share one array of them.

    matrix : (n_rows, n_columns), of any layout
    codes : (len(columns), n_rows or more) uint8
    """
    if not columns or matrix.dtype.char not in TYPES or not matrix.dtype.isnative:
        return [None] * len(columns)
    n_rows, positions = len(matrix), np.array(columns, np.uint32)
    source = matrix.view()
    source.flags.writeable = False  # so that one compiled kernel serves both kinds of input
    by_column = matrix.strides[0] <= matrix.strides[1] or matrix.shape[1] == 1
    runs = chunks(n_rows, max(CHUNK_ENTRIES // len(columns), 1024))
    tile = n_rows if by_column else max(TILE_BYTES // abs(matrix.strides[0] or 1), 64)
    summaries = np.zeros((len(runs), 3, len(columns)), np.int64)

    def encode(i: int) -> None:
        (start, stop), summary = runs[i], summaries[i]
        summary[LOW], summary[HIGH] = FAR, -FAR
        if source.flags.c_contiguous and not by_column and 4 * len(columns) > source.shape[1]:
            start = _low_bytes_by_row(source, positions, runs[i], codes, summary)
        _low_bytes(source.T, positions, start, stop, tile, codes, summary)

    parallel_map(encode, range(len(runs)), threads)
    lows, highs = summaries[:, LOW].min(axis=0).tolist(), summaries[:, HIGH].max(axis=0).tolist()
    seen = np.bitwise_or.reduce(summaries[:, SEEN]).tolist()

    @cache
    def ranked(low: int, high: int, seen: int | bytes) -> tuple[HostArray, HostArray | None]:
        """A column's values, and the rank of each low byte unless it is its own."""
        if isinstance(seen, bytes):
            values = [value for value in range(low, high + 1) if seen[value % 256]]
        else:
            values = [value for value in range(low, high + 1) if seen >> (value % 64) & 1]
        ranks = np.zeros(256, np.uint8)
        ranks[[value % 256 for value in values]] = range(len(values))
        return np.array(values, matrix.dtype), ranks if low or high >= len(values) else None

    def finish(j: int) -> HostArray | None:
        low, high, present = lows[j], highs[j], seen[j]
        if high - low >= 256:
            return None
        if high - low >= 64:
            _mark_bytes(codes[j, :n_rows], occurs := np.zeros(256, bool))
            present = occurs.tobytes()
        values, ranks = ranked(low, high, present)
        if ranks is not None:
            _translate(codes[j, :n_rows], ranks)
        return values

    if n_rows <= 1 << 16:
        return [finish(j) for j in range(len(columns))]
    return parallel_map(finish, range(len(columns)), threads)


@kernel
def _low_bytes(
    source: HostArray,
    columns: HostArray,
    start: int,
    stop: int,
    tile: int,
    codes: HostArray,
    summary: HostArray,
) -> None:
    """Store the low byte of each entry. Per column, note the range and the values seen modulo 64.

    An entry that is no whole number widens the range without bound. Going through the columns tile
    by tile keeps a row-major source in the cache.

    source : (n_columns, n_rows), the transposed matrix, of which rows ``start`` to ``stop`` are
        read
    columns : (n_encoded,) uint32
    codes : (n_encoded, n_rows or more) uint8
    summary : (3, n_encoded) int64, indexed by ``LOW``, ``HIGH`` and ``SEEN``
    """
    for first in range(start, stop, tile):
        last = min(first + tile, stop)
        for j in range(len(columns)):
            low, high, seen = summary[LOW, j], summary[HIGH, j], summary[SEEN, j]
            entries, encoded = source[columns[j], first:last], codes[j, first:last]
            whole = True
            for i in range(len(entries)):
                value = np.int64(entries[i] if -FAR < entries[i] < FAR else 0)
                whole &= value == entries[i]
                low, high = min(low, value), max(high, value)
                seen |= 1 << (value & 63)
                encoded[i] = value
            summary[LOW, j], summary[HIGH, j] = (low, high) if whole else (-FAR, FAR)
            summary[SEEN, j] = seen


@kernel
def _low_bytes_by_row(
    source: HostArray,
    columns: HostArray,
    run: tuple[int, int],
    codes: HostArray,
    summary: HostArray,
) -> int:
    """``_low_bytes`` for whole strips of a C-contiguous matrix. Returns the row where it stops.

    Several short rows count as one long one, so that the inner loop fills its vectors.
    """
    start, stop = run
    flat, width, length = source.reshape(-1), source.shape[1], source.shape[1]
    while length < 256 and length < STRIP_ROWS * width:
        length *= 2
    lows, highs, seen = np.full(length, FAR), np.full(length, -FAR), np.zeros(length, np.int64)
    strip = np.empty(STRIP_ROWS * width + STRIP_COLUMNS, np.uint8)
    turned = np.empty((width + STRIP_COLUMNS, STRIP_ROWS), np.uint8)
    while start + STRIP_ROWS <= stop:
        for first in range(0, STRIP_ROWS * width, length):
            entries, octets = flat[start * width + first :], strip[first:]
            for i in range(length):
                value = np.int64(entries[i] if -FAR < entries[i] < FAR else 0)
                lows[i] = min(lows[i], value) if value == entries[i] else -FAR
                highs[i] = max(highs[i], value) if value == entries[i] else FAR
                seen[i] |= 1 << (value & 63)
                octets[i] = value
        for j in range(0, width, STRIP_COLUMNS):
            turned_rows = turned[j:]
            for row in range(0, STRIP_ROWS, 16):
                transpose(strip, row * width + j, width, turned_rows, row)
        for j in range(len(columns)):
            for i in range(np.uint64(STRIP_ROWS)):
                codes[j, np.uint64(start) + i] = turned[columns[j], i]
        start += STRIP_ROWS
    for j in range(len(columns)):
        for i in range(columns[j], length, width):
            summary[LOW, j] = min(summary[LOW, j], lows[i])
            summary[HIGH, j] = max(summary[HIGH, j], highs[i])
            summary[SEEN, j] |= seen[i]
    return start


@kernel
def _mark_bytes(encoded: HostArray, occurs: HostArray) -> None:
    """Mark in (256,) bool ``occurs`` each byte that a uint8 column has."""
    for i in range(len(encoded)):
        occurs[encoded[i]] = True


@kernel
def _translate(encoded: HostArray, table: HostArray) -> None:
    """Replace each byte of a uint8 column by its entry in a (256,) uint8 table."""
    for i in range(len(encoded)):
        encoded[i] = table[encoded[i]]
