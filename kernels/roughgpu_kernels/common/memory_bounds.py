"""Bounds on the memory that work takes beside its table, in bytes, known before it starts.

``scratch`` holds for any method. A method that keeps more where the backend computes adds the other
bounds, and states their sum as its *room*. Only a GPU's memory is checked against them.
"""

import math
from collections.abc import Iterable

from roughgpu_kernels.common.bitsets import n_words
from roughgpu_kernels.table import EncodedTable, padded

BYTES_PER_ROW = 48
"""For the hash table or the histogram of one primitive, and the classes and weights of views."""
COUNTERS = 1 << 22
"""The most that several subsets have between them in one launch."""
WITNESS_WINDOWS = 512
"""The most windows in which a method asks for witnesses."""
ITEMSET_ENTRIES = 1 << 20
"""The most itemsets and items of their prefixes that are on a device at once."""
SMALL_ARRAYS = 1 << 17
"""For constants, lists of attributes, and the rounding of each array's size."""


def scratch(table: EncodedTable) -> int:
    """What one primitive takes while it runs, unless a function below names it."""
    n_attributes, k = len(table.sizes), table.n_classes
    histograms = 4 * min(sum(table.sizes) * k, COUNTERS)
    tally = k * k + k + 7
    tallies = 8 * min(max(n_attributes, 1) * tally, COUNTERS + tally)
    witnesses = copy(table, 6 * min(WITNESS_WINDOWS, table.n_rows))
    small = SMALL_ARRAYS + 32 * n_attributes
    return BYTES_PER_ROW * table.n_rows + histograms + tallies + witnesses + small


def copy(table: EncodedTable, n_rows: float) -> int:
    """Collapsed copies of the table that have so many rows, each with a weight."""
    row_bytes = table.nbytes / padded(table.n_rows) + (4 if table.weights is None else 0)
    return math.ceil(row_bytes * padded(math.ceil(n_rows)))


def max_groups(table: EncodedTable, attributes: Iterable[int]) -> int:
    """A bound on the rows that are left when the table is collapsed on some attributes."""
    n_groups = table.n_classes
    for a in attributes:
        if (n_groups := n_groups * table.sizes[a]) >= table.n_rows:
            break
    return min(n_groups, table.n_rows)


def leaf_counts(n_entries: int, n_nodes: int) -> int:
    """A result with so many entries, and a tree with so many inner nodes."""
    return 4 * n_entries + 16 * n_nodes


def agreement(table: EncodedTable) -> int:
    """For any number of tests: a batch of histograms, or the sums of blocks of two rows."""
    return max(4 * COUNTERS, 16 * table.n_rows)


def item_bits(table: EncodedTable, total_weight: int, n_items: int) -> int:
    """The bits of some items, on the table or on a collapsed copy, and the counting of supports."""
    # A row has a bit for each one in its weight. Even weights have the most for their total.
    n_bits = min(total_weight, math.ceil(table.n_rows * math.log2(total_weight / table.n_rows + 1)))
    words = n_words(n_bits) + total_weight.bit_length()  # each power of two starts a word
    return (8 * n_items + 1) * words + 20 * (ITEMSET_ENTRIES + 2 * n_items)
