"""Notices when appended rows were in the table already, as when a daily job is run twice."""

import numpy as np

from roughgpu.encoding.table_encoder import FittedTable
from roughgpu_kernels.table import HostArray, to_host

MIN_BITS = 64
"""Rows that hold less information than this may repeat by chance."""
N_SCANNED, N_PROBES = 6, 64
"""A repeat's start is sought in so many whole columns, and then tried on so many rows."""


def repeat_notes(table: FittedTable, n_old: int) -> list[str]:
    """A note if the rows from ``n_old`` on equal a run of the earlier rows, code for code."""
    encoded, n_new = table.encoded, table.encoded.n_rows - n_old
    if not 0 < n_new <= n_old:
        return []
    columns = [to_host(encoded.column(a)) for a in range(len(table.encoder.domains))]
    pairs = [(column[:n_old], column[n_old : encoded.n_rows]) for column in columns]
    bits = np.array([_information(new) for _, new in pairs])
    if bits.sum() < MIN_BITS:
        return []
    if (start := _start_of_repeat([pairs[a] for a in np.argsort(-bits)])) is None:
        return []
    rows = [start, start + n_new - 1]
    first, last = rows if table.input_rows is None else table.input_rows[rows]
    return [
        f"The appended rows equal rows {first:,} to {last:,} of the table, counting from 0. If the "
        "same file was appended twice, its rows now count twice."
    ]


def _information(codes: HostArray) -> float:
    """The entropy of a column's codes in bits, times their number."""
    counts = np.bincount(codes)
    counts = counts[counts > 0]
    return float(counts @ np.log2(len(codes) / counts))


def _start_of_repeat(pairs: list[tuple[HostArray, HostArray]]) -> int | None:
    """Where the new codes of every column stand among its old ones. Varied columns come first."""
    n_old, n_new = map(len, pairs[0])
    is_start = np.ones(n_old - n_new + 1, bool)
    for old, new in pairs[:N_SCANNED]:
        is_start &= old[: len(is_start)] == new[0]
    starts = np.flatnonzero(is_start)
    for row in np.linspace(0, n_new - 1, min(n_new, N_PROBES), dtype=int):
        for old, new in pairs:
            starts = starts[old[starts + row] == new[row]]
    if len(starts) and all(np.array_equal(old[starts[-1] :][:n_new], new) for old, new in pairs):
        return int(starts[-1])
    return None
