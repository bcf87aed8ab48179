"""Merges rows that repeat a recent one, so that each later pass over a table is shorter.

Unlike ``collapse``, this leaves some equal rows apart: a run of rows only remembers the last row
that hashed to each slot of a small table. In return it takes one pass, within the cache.
"""

from typing import NamedTuple

import numpy as np

from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.common.keys import HASH_FACTOR, stages
from roughgpu_kernels.cpu.grouping import find_repeats
from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import CLASS, KEY, ROW, WEIGHT, EncodedTable, HostArray, pad, padded

MAX_WORDS = 8
"""The most 64-bit keys that a row may need."""
SAMPLES, SAMPLE_ROWS = 16, 256
"""Whether rows repeat is judged from so many evenly spaced runs, of this length."""
MARGIN = 1.5
"""Once repeats have been found, the copy is made even if it is so many times longer than wished."""


class Merged(NamedTuple):
    """A table in which each row stands for itself and some later copies in a longer table."""

    table: EncodedTable
    rows: HostArray
    """(n_merged,) int32, rising: where each row is in the longer table."""
    places: HostArray
    """(n_rows,) int32: for each row of the longer table, the row that stands for it."""


def merge_repeats(passes: Passes) -> Merged | None:
    """The table with its repeats merged.

    It is ``None`` if the table has weights, if too few rows repeat, or if the copy has no room.
    """
    table, tuning = passes.table, passes.tuning
    attributes = range(len(table.sizes))
    words = [len(s.attributes) for s in stages(table, attributes, tuning.max_span, table.n_classes)]
    max_rows = tuning.merged_fraction * table.n_rows
    if table.weights is not None or len(words) > MAX_WORDS or _guess_rows(table) > max_rows:
        return None

    digits, starts = passes.digits(attributes, KEY), np.cumsum([0, *words])
    runs, places = chunks(table.n_rows, tuning.part_rows), np.empty(table.n_rows, ROW)
    factor = np.uint64(tuning.hash_factor)

    def merge(run: tuple[int, int]) -> tuple[HostArray, HostArray]:
        rows, weights = np.empty(run[1] - run[0], ROW), np.zeros(run[1] - run[0], WEIGHT)
        outputs = places[run[0] : run[1]], rows, weights
        n_merged = find_repeats(digits, starts, table.classes, run[0], factor, outputs)
        return rows[:n_merged].copy(), weights[:n_merged].copy()

    by_run = parallel_map(merge, runs, passes.threads)
    rows, weights = map(np.concatenate, zip(*by_run, strict=True))
    if len(rows) > MARGIN * max_rows or not passes.has_room_for(
        memory_bounds.copy(table, len(rows))
    ):
        return None
    codes = np.zeros((len(attributes), padded(len(rows))), table.codes.dtype)
    offsets = np.cumsum([0, *(len(of_run) for of_run, _ in by_run)]).tolist()

    def copy(i: int) -> None:
        places[slice(*runs[i])] += offsets[i]
        _copy_rows(table.codes, by_run[i][0], offsets[i], codes)

    parallel_map(copy, range(len(runs)), passes.threads)
    classes, weights = pad(table.classes.take(rows), CLASS), pad(weights, WEIGHT)
    numbers = None if table.numbers is None else pad(table.numbers.take(rows), np.uint32)
    merged = EncodedTable(len(rows), codes, table.sizes, classes, table.n_classes, weights, numbers)
    return Merged(merged, rows, places)


@kernel
def _copy_rows(codes: HostArray, rows: HostArray, start: int, copies: HostArray) -> None:
    """Copy the codes of some int32 rows to consecutive rows of another table, from ``start`` on."""
    for a in range(len(codes)):
        column, copy = codes[a], copies[a, start:]
        for i in range(len(rows)):
            copy[i] = column[np.uint32(rows[i])]


def _guess_rows(table: EncodedTable) -> float:
    """About how many rows merging would leave. It is NumPy's work, so that nothing is compiled."""
    length = min(SAMPLE_ROWS, table.n_rows)
    starts = np.linspace(0, table.n_rows - length, SAMPLES).astype(int).tolist()
    codes = np.hstack([table.codes[:, start : start + length] for start in starts])
    hashes = np.hstack([table.classes[start : start + length] for start in starts], dtype=np.uint32)
    for column in codes:
        hashes *= HASH_FACTOR >> 32
        hashes += column
    hashes.sort()
    return table.n_rows * (1 + np.count_nonzero(hashes[1:] != hashes[:-1])) / len(hashes)
