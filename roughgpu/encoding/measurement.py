"""Tells a decision that is plainly a measurement from one of numbered classes."""

from typing import NamedTuple

import numpy as np

from roughgpu.columns.source import FEW_VALUES, Numbers
from roughgpu.encoding.column_encoder import value_counts
from roughgpu.utils import limits
from roughgpu_kernels.table import Array

MANY_ROWS = 10
"""Whole numbers are classes if half of them have so many rows."""
BASE_ROWS = 25
"""A measurement gets as many bins as this number can be doubled within its rows."""
MAX_BINS = 10


class Measurement(NamedTuple):
    n_values: int
    bins: int
    """The number of bins that suits its rows."""


def as_measurement(column: Numbers, weights: Array | None, guessed: bool) -> Measurement | None:
    """How to bin a decision, or ``None`` if its numbers may be classes."""
    if column.values.dtype.kind in "bmM" or len(column.values) <= FEW_VALUES:
        return None
    values, counts = value_counts(column, weights)
    if len(values) <= FEW_VALUES or _may_be_codes(values, counts, guessed):
        return None
    doublings = (counts.sum().item() // BASE_ROWS).bit_length() - 1
    return Measurement(len(values), min(max(doublings, 2), MAX_BINS))


def _may_be_codes(values: Array, counts: Array, guessed: bool) -> bool:
    (least,), (greatest,) = values[:1].tolist(), values[-1:].tolist()
    if least == -np.inf or greatest == np.inf or (values % 1 != 0).any():
        return False
    is_numbering = 0 <= least <= 2 and greatest <= 2 * len(values)
    if counts.max() == 1:  # a last column that numbers the rows is better refused than binned
        return is_numbering and guessed
    has_many_rows = 2 * (counts >= MANY_ROWS).sum() >= len(counts)
    is_like_codes = is_numbering or has_many_rows or counts.min() > 1
    return bool(is_like_codes) and len(values) <= limits.MAX_CLASSES
