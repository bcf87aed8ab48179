"""Launches the kernels of ``ranges.cu``. Each call is one launch, for any number of columns."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.common.order_keys import KeyCodes, KeyRanges, bits_of, sign_bit
from roughgpu_kernels.cuda.launch import (
    DEFAULT_SHARED_BYTES,
    MAX_THREADS,
    WARP,
    Launcher,
    Tuning,
    launch,
)
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.table import Array, HostArray

CELLS = 4  # as in ranges.cu
SECTOR = 32
"""The bytes that the device reads at once. Neighbouring columns within one are read together."""
HOT_COUNTERS = 512
"""The words of shared memory for counters that do not all fit there."""
MAX_RANGES = 1024
"""The most ranges of a column in one call. They take 16 kB of shared memory."""
ADDRESS, STRIDE, SIZE, SIGN, INFINITY, MASK, N_RANGES, TARGET, MISSING_CODE = FIELDS = range(9)


class RawColumns:
    """Columns of numbers on the current device, of any types and strides. Methods take positions.

    A column is its (n_rows,) values, and ``None`` or (n_rows,) contiguous truth values that mark
    its missing cells. NaN is missing too.
    """

    def __init__(
        self, columns: Sequence[tuple[Array, Array | None]], tuning: Tuning | None = None
    ) -> None:
        self._columns, self._n_rows = columns, len(columns[0][0])
        self._launcher = Launcher(cp.cuda.Device().id, tuning or Tuning())
        self._fields = np.array([_fields(*column) for column in columns], np.uint64)

    def sample(self, n_samples: int) -> HostArray:
        """The keys of the same scattered rows of all columns, as (n_columns, n_samples) uint64."""
        keys = cp.empty((len(self._fields), n_samples), np.uint64)
        fields, threads = to_device(self._fields), self._launcher.tuning.threads
        launch("sample_keys", (len(keys), 1), threads, fields, self._n_rows, n_samples, keys)
        return keys.get()

    def count(
        self,
        ranges: Mapping[int, tuple[HostArray, HostArray]],
        piece_bits: int,
        weights: Array | None = None,
        classes: Array | None = None,
        n_classes: int = 1,
    ) -> list[KeyRanges]:
        """Split ranges, given by their least and greatest keys, into ``2**piece_bits`` pieces.

        Ranges that are not split must cover all keys, and only then are missing cells counted.
        """
        max_ranges = max(len(starts) for starts, _ in ranges.values())
        n_slots = (max_ranges << piece_bits) + 1
        all_bytes = 16 * max_ranges + (0 if piece_bits else n_slots * (16 + 4 * n_classes))
        width = self._width(list(ranges), max_ranges, all_bytes)
        fields, words = self._grouped(ranges, width)

        shared_ends, shared_size, shared_bytes = _shared(max_ranges, n_slots, width, n_classes)
        ends = cp.zeros((len(words), n_slots, width, 2), np.uint64)
        counts = cp.zeros((len(words), n_slots, width, n_classes), np.uint32)
        arguments = piece_bits, classes, n_classes, weights, shared_ends, shared_size, ends, counts
        self._run("count_ranges", fields, words, shared_bytes, *arguments)
        ends, counts = ends.get(), counts.get()
        places = (divmod(j, width) for j in range(len(ranges)))
        return [_occupied(ends[group, :, j], counts[group, :, j]) for group, j in places]

    def write(self, coders: Mapping[int, KeyCodes], rows: Sequence[int], codes: Array) -> None:
        """Write the codes of columns to those rows of ``codes``, which is (any, pitch) uint8."""
        max_ranges = max(len(coder.starts) for coder in coders.values())
        width = self._width(list(coders), max_ranges, 16 * max_ranges)
        fields, words = self._grouped({j: coder[:2] for j, coder in coders.items()}, width)
        fields[: len(coders), TARGET] = rows
        fields[: len(coders), MISSING_CODE] = [coder.missing for coder in coders.values()]
        shared_bytes = 16 * max_ranges * width + 4 * (MAX_THREADS + width)
        self._run("write_codes", fields, words, shared_bytes, codes.shape[1], codes)

    def _width(self, positions: list[int], max_ranges: int, wanted_bytes: int) -> int:
        """How many columns a block reads. Each would like ``wanted_bytes`` of shared memory."""
        values = self._columns[positions[0]][0]
        if abs(values.strides[0]) <= values.itemsize:
            return 1
        fitting = max(DEFAULT_SHARED_BYTES // 2 // wanted_bytes, SECTOR // values.itemsize // 2)
        most = min(WARP, fitting, MAX_RANGES // max_ranges, 2 * len(positions) - 1)
        # A narrower group is better than many idle threads in the last one.
        widths = [1 << k for k in range(most.bit_length())]
        return max(w for w in widths if w * math.ceil(len(positions) / w) <= 1.2 * len(positions))

    def _grouped(
        self, ranges: Mapping[int, tuple[HostArray, HostArray]], width: int
    ) -> tuple[HostArray, HostArray]:
        """The kernels' ``columns`` and ``ranges``, for two numbers about each range."""
        n_groups, lengths = math.ceil(len(ranges) / width), [len(r[0]) for r in ranges.values()]
        fields = np.zeros((n_groups * width, len(FIELDS)), np.uint64)
        fields[: len(ranges)] = self._fields[list(ranges)]
        fields[: len(ranges), N_RANGES] = lengths
        words = np.zeros((n_groups, 2, max(lengths), width), np.uint64)
        for j, (starts, others) in enumerate(ranges.values()):
            target = words[j // width, :, : len(starts), j % width]
            target[0], target[1] = starts, others
        return fields, words

    def _run(
        self, kernel: str, fields: HostArray, words: HostArray, shared_bytes: int, *arguments: Any
    ) -> None:
        n_groups, _, max_ranges, width = words.shape
        n_items = math.ceil(self._n_rows * width / CELLS)
        leading = to_device(fields), width, self._n_rows, to_device(words), max_ranges
        self._launcher.run_jobs(
            kernel, n_groups, n_items, *leading, *arguments, shared_bytes=shared_bytes
        )


def _shared(max_ranges: int, n_slots: int, width: int, n_classes: int) -> tuple[bool, int, int]:
    """Whether a block counts its ends in shared memory, its counters there, and all its bytes."""
    n_bytes, end_bytes = 16 * max_ranges * width, 16 * n_slots * width
    if has_ends := n_bytes + end_bytes + 4 * HOT_COUNTERS <= DEFAULT_SHARED_BYTES:
        n_bytes += end_bytes
    n_counters, room = n_slots * width * n_classes, (DEFAULT_SHARED_BYTES - n_bytes) // 4
    size = min(n_counters * (WARP // width), room) if n_counters <= room else HOT_COUNTERS
    return has_ends, size, n_bytes + 4 * size


def _fields(values: Array, missing: Array | None) -> list[int]:
    """A ``RawColumn`` of the kernels, without what depends on the launch."""
    dtype, mask = values.dtype, 0 if missing is None else missing.data.ptr
    layout = values.data.ptr, values.strides[0] % 2**64, dtype.itemsize
    return [*layout, sign_bit(dtype), _infinity(dtype), mask, 0, 0, 0]


@functools.cache
def _infinity(dtype: np.dtype[Any]) -> int:
    return bits_of(np.array([np.inf], dtype)).item() if dtype.kind == "f" else 0


def _occupied(ends: HostArray, counts: HostArray) -> KeyRanges:
    slots = np.flatnonzero(ends[:-1, 0] | ends[:-1, 1])
    return KeyRanges(~ends[slots, 0], ends[slots, 1], counts[slots], counts[-1].copy())
