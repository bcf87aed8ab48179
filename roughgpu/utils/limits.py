"""The largest tables that roughgpu takes. An attribute may have as many values as rows."""

import os

from roughgpu.errors import InputError
from roughgpu.formatting import format_size

MAX_ROWS = 2**31 - 1
"""Also the limit on the sum of the weights: it keeps every count of pairs within 64 bits."""
MAX_ATTRIBUTES = 200_000
MAX_CLASSES = 2_048
"""Pairs are counted for every two classes, which takes 32 MB at this limit."""
MAX_ROW_BYTES = 16_000_000
MAX_BINS = 65_535
MAX_REDUCTS, MAX_REDUCT_WORDS = 1_000_000, 32_000_000
"""An enumeration stops here unless it is given a limit. A word holds 64 attributes."""
MAX_SAMPLES = 100_000
MAX_PAIRED_ROWS = 500_000
MAX_CLAUSES = 5_000_000
"""For the discernibility function, which compares every two different rows."""
MAX_BITSET_BYTES = 8_000_000_000
"""For itemsets, which keep a bit for each value and row."""
MAX_ITEMSETS = 20_000_000
"""Also the limit on association rules. So many take about a gigabyte."""
MAX_LISTED_ITEMS = 400_000_000
"""The items of all rules together, or of all closed itemsets and their possible extensions."""
MAX_CROSSED, MAX_OVERLAPS = 5_000, 100_000_000
"""For soft sets: the attributes that are crossed, and one attribute's overlaps of values."""
MAX_NEIGHBOURS = 10_000
MAX_FOLDS = 1_000
MAX_PROFILES = 200_000_000
"""For fidelity, which keeps the fraction of each class in each value."""
MAX_GROWTH = 200
FREE_GROWTH = 500_000_000
"""A packed or sparse file may give this many bytes or cells, or ``MAX_GROWTH`` times its size."""


def is_overgrown(grown: int, packed: int) -> bool:
    return grown > max(FREE_GROWTH, MAX_GROWTH * packed)


def check_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise InputError(f"That makes more than {MAX_SAMPLES:,} samples, which is the limit.")


def check_columns(count: int) -> None:
    check("columns", count, MAX_ATTRIBUTES + 2, "Drop some.")  # with a decision and weights


def check_memory(n_cells: int) -> None:
    """Refuse a file that declares more cells than the machine has bytes, if that is known."""
    if not hasattr(os, "sysconf"):
        return
    if n_cells > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        raise InputError(
            f"The table has {n_cells:,} cells, which take a byte each, and this machine has "
            f"{format_size(memory)} of memory. Save fewer rows or columns."
        )


def check(what: str, count: int, limit: int, cure: str) -> None:
    if count > limit:
        raise InputError(f"The table has {count:,} {what}, and the limit is {limit:,}. {cure}")
