"""Compares the kernels that encode raw columns with NumPy, as a part of the check of first use."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from roughgpu_kernels.common.order_keys import MAX_KEY, KeyCodes, KeyRanges, to_keys
from roughgpu_kernels.cuda.launch import Tuning
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.cuda.ranges import RawColumns
from roughgpu_kernels.table import CLASS, WEIGHT, HostArray, padded

LAYOUTS = ("uint8", "C"), ("int16", "F"), ("float32", "C"), ("float64", "F")
"""They have cells of each size and kind, by rows and by columns."""
N_ROWS, N_COLUMNS, N_CLASSES = 601, 7, 3


def disagreements(tunings: Sequence[Tuning]) -> Iterator[str]:
    """The steps of encoding that the current device gets wrong."""
    rng = np.random.default_rng(0)
    for tuning, (dtype, order) in itertools.product(tunings, LAYOUTS):
        cells = rng.integers(0, 256, (N_ROWS, N_COLUMNS * np.dtype(dtype).itemsize), np.uint8)
        for step, is_right in _steps(cells.view(dtype), order, tuning, rng):
            if not is_right:
                yield f"{step} of {dtype} columns"


def _steps(
    matrix: HostArray, order: str, tuning: Tuning, rng: np.random.Generator
) -> Iterator[tuple[str, bool]]:
    columns = to_device(matrix).T if order == "C" else to_device(matrix.T.copy())
    mask = rng.random(N_ROWS) < 0.1
    raw = RawColumns([(column, to_device(mask)) for column in columns], tuning)
    keys, missing = to_keys(matrix.T.copy()), np.isnan(matrix.T) | mask
    sampled = np.sort(raw.sample(N_ROWS))
    yield "the sample", np.array_equal(sampled, np.sort(keys * ~missing))

    weights, classes = rng.integers(0, 3, N_ROWS, WEIGHT), rng.integers(0, N_CLASSES, N_ROWS, CLASS)
    starts = {j: np.unique(np.append(row[: 3 * j], np.uint64(0))) for j, row in enumerate(keys)}
    ranges = {j: (lows, np.append(lows[1:] - 1, MAX_KEY)) for j, lows in starts.items()}
    for piece_bits in 0, 7:
        counts = raw.count(ranges, piece_bits, to_device(weights), to_device(classes), N_CLASSES)
        for j, counted in enumerate(counts):
            rows = ~missing[j] & (weights > 0)
            n_missing = 0 if piece_bits else weights[missing[j]].sum()
            is_right = _is_tally(counted, keys[j, rows], classes[rows], weights[rows])
            yield "the counts", is_right and counted.missing.sum() == n_missing

    codes = to_device(np.ones((N_COLUMNS, padded(N_ROWS)), np.uint8))
    coders = {j: KeyCodes(lows, np.arange(len(lows)), 255) for j, lows in starts.items()}
    raw.write(coders, range(N_COLUMNS), codes)
    expected = np.zeros(codes.shape, np.uint8)
    for j, lows in starts.items():
        expected[j, :N_ROWS] = np.where(missing[j], 255, lows.searchsorted(keys[j], "right") - 1)
    yield "the codes", np.array_equal(codes.get(), expected)


def _is_tally(counted: KeyRanges, keys: HostArray, classes: HostArray, weights: HostArray) -> bool:
    """Whether ranges end at keys, hold every key, and have the right weights."""
    places = counted.lows.searchsorted(keys, "right") - 1
    if not len(counted.lows) or places.min() < 0 or (keys > counted.highs[places]).any():
        return False
    expected = np.zeros_like(counted.weights)
    np.add.at(expected, (places, classes), weights)
    return bool(np.isin(counted[:2], keys).all()) and np.array_equal(expected, counted.weights)
