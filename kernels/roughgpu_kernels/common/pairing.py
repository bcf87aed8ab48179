"""Makes the witnesses of every backend from the same few rows.

In a block with several classes, a row *dissents* if its class is not that of the block's first
row. A dissenter's partner is that first row, and any other row's partner is the first dissenter.
If each row equals its partner on every attribute, then all rows of the block are equal. So a
backend looks for rows that differ from their partners: in each window of rows, for the first
that dissents and the first that does not.
"""

from typing import NamedTuple

import numpy as np

from roughgpu_kernels.table import KEY, NO_ROW, HostArray


class Witnesses(NamedTuple):
    """Pairs of unequal rows, of different classes, that are indiscernible by some attributes."""

    rows: HostArray
    """(n_pairs, 2) int32: the earlier row, then the later one."""
    differences: HostArray
    """(n_attributes, n_pairs) bool: whether the pair differs on the attribute."""


def window_rows(n_rows: int, n_windows: int) -> int:
    return -(-n_rows // n_windows)


def pairs_of(by_window: HostArray) -> HostArray:
    """Pair the rows that a backend found with their partners, and with each other: (n_pairs, 2).

    Rows of one block share a partner, so one attribute may tell all those pairs apart, and a
    search of one-hot columns would learn of one attribute a round. Matching dissenters with the
    other rows of their blocks gives pairs with no row in common.

    ``by_window`` is (n_windows, 2, 3) int32. For the row that does not dissent and the one that
    does, it has the row or ``NO_ROW``, its partner, and the first row of its block.
    """
    agreeing, dissenting = (
        side.compress(side[:, 0] != NO_ROW, axis=0) for side in by_window.swapaxes(0, 1)
    )
    (left, left_blocks), (right, right_blocks) = _by_block(agreeing), _by_block(dissenting)
    # The nth row of a block on one side is matched with its nth on the other.
    places = np.arange(len(left)) - left_blocks.searchsorted(left_blocks)
    places += right_blocks.searchsorted(left_blocks)
    is_matched = places < right_blocks.searchsorted(left_blocks, "right")
    matched = np.array([left[is_matched], right[places[is_matched]]]).T
    return np.concatenate([agreeing[:, :2], dissenting[:, :2], matched])


def unequal(pairs: HostArray, differences: HostArray) -> Witnesses:
    """The pairs that differ on some attribute. ``differences`` is as in ``Witnesses``."""
    differ = differences.any(axis=0)
    if not differ.all():
        pairs, differences = pairs.compress(differ, axis=0), differences.compress(differ, axis=1)
    rows = np.empty(pairs.shape, pairs.dtype)
    rows[:, 0], rows[:, 1] = np.minimum(*pairs.T), np.maximum(*pairs.T)
    return Witnesses(rows, differences)


def _by_block(side: HostArray) -> tuple[HostArray, HostArray]:
    """The rows of one side of ``by_window`` and their blocks, sorted by block and then by row."""
    keys = side[:, 2].astype(KEY) << 32 | side[:, 0]
    keys.sort()
    return keys.astype(side.dtype), keys >> 32
