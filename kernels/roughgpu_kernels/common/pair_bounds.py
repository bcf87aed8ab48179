"""Bounds on the device memory of the primitives over all pairs of rows, in bytes."""

from roughgpu_kernels.common.bitsets import n_words
from roughgpu_kernels.common.distances import N_SUMS
from roughgpu_kernels.table import EncodedTable

PANEL = 128
"""Bit planes are laid out in panels of this many rows."""
SUMMING_THREADS = 1 << 16
"""The most threads that keep sums of distances."""


def planes_shape(table: EncodedTable, n_rows: int) -> tuple[int, int, int, int]:
    """The panels of some rows, the words of a set of attributes, the bits of a code, and PANEL."""
    n_planes = (max((2, *table.sizes)) - 1).bit_length()
    return -(-n_rows // PANEL), n_words(len(table.sizes)), n_planes, PANEL


def discernibility_sets(table: EncodedTable, n_pairs: int, n_known: int) -> int:
    """The bit planes, a set for each pair of a tile, and the known sets."""
    return _planes(table, table.n_rows) + 8 * (n_pairs + n_known + 2) * n_words(len(table.sizes))


def relieff_neighbours(table: EncodedTable, n_queries: int) -> int:
    """The bit planes, and for each query and class a histogram, the numerators and a few more."""
    n_attributes, n_padded = len(table.sizes), n_queries + PANEL
    by_class = 4 * n_padded * (n_attributes + 4) + 8 * n_queries * (n_attributes + 2)
    planes = _planes(table, table.n_rows) + _planes(table, n_queries)
    return planes + table.n_classes * by_class + 12 * n_queries


def vdm_moments(table: EncodedTable, n_run: int) -> int:
    """The gaps of a run of rows in whole lines of 16 values, and each thread's sums."""
    n_threads = min(SUMMING_THREADS, n_run * table.n_rows + 1024)
    return 8 * (n_run * (sum(table.sizes) + 15) + 256 + N_SUMS * n_threads)


def _planes(table: EncodedTable, n_rows: int) -> int:
    n_panels, words, n_planes, _ = planes_shape(table, n_rows)
    return 8 * n_panels * words * n_planes * PANEL
