"""The stack of the depth-first search for itemsets, which is plain arrays so that it can pause.

A *frame* is an itemset on the current path. Its *entries* are the items that leave it frequent,
each with the rows that it would then have. Entries before the frame's next one are *excluded*:
every itemset with one of them has been visited. The others are its *tail*.

The rows of the entries lie in the *pool*. In a frame of width 0, they are lists of row numbers.
Otherwise they are bitsets of that many words, and one more run of words has each word's shift, as
in ``ItemBits``.
"""

from typing import NamedTuple

from roughgpu_kernels.table import HostArray

ALL, CLOSED, MAXIMAL = range(3)

ITEM, SUPPORT, PLACE, N_ROWS = range(4)
"""The fields of an entry. Its rows are at a place in the pool, and only a list has ``N_ROWS``."""

FIRST, NEXT, STOP, END, LENGTH, TOTAL, WIDTH, SHIFTS, TOP = range(9)
"""The fields of a frame. Its entries are those from ``FIRST`` up to ``END``, and it has yet to
branch on those from ``NEXT`` up to ``STOP``. Its itemset has ``LENGTH`` items and the support count
``TOTAL``. Its shifts are at ``SHIFTS`` in the pool, which is free from ``TOP``."""

OPENED, NOT_CLOSED, NO_ROOM = range(3)
"""What may come of opening a frame."""

BLOCK = 8
"""A bitset has a whole number of blocks of so many words."""


class Question(NamedTuple):
    kind: int
    min_count: int
    max_length: int


class SparseRows(NamedTuple):
    """Rows as lists of items in rising order, and items as lists of rows."""

    starts: HostArray
    """(n_rows + 1,) int64: where each row starts in ``items``."""
    items: HostArray
    holders: HostArray
    """(n_entries,) uint32, like ``items``. The first frame's lists are there."""
    weights: HostArray
    """(n_rows,) int64, all positive."""


class Stack(NamedTuple):
    frames: HostArray
    """(n_items + 2, 9) int64."""
    entries: HostArray
    """(any, 4) int64."""
    pool: HostArray
    """(any,) uint64. Its first word takes the writes for items without a place."""
    path: HostArray
    """(n_items,) int64: the items of the current itemset, in the order in which they joined it."""
    positions: HostArray
    """(n_items,) int64: where each item was last put in ``path``."""
    tally: HostArray
    """(3, n_items + 1) int64 for counting the items of listed rows. It is 0 between counts."""
