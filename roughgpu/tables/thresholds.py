"""Minimum support and confidence, read as decimal text, so that 7 rows of 25 reach 0.28."""

import math
from fractions import Fraction
from numbers import Real
from typing import Any

from roughgpu.errors import InputError, check_integer
from roughgpu.tables.validation import check_fraction
from roughgpu.utils import limits
from roughgpu_kernels.table import COUNT, HostArray


def check_min_count(min_support: Any, min_count: Any, n_rows: int) -> int:
    """The minimum number of rows, from a fraction of them or from a count. It is never 0."""
    if min_count is not None:
        if min_support is not None:
            raise InputError("min_support and min_count contradict each other. Give one.")
        return check_integer("min_count", min_count, 1, limits.MAX_ROWS)
    if isinstance(min_support, Real) and 1 < (number := float(min_support)) < math.inf:
        meanings = [f"{number / 100:.10g}"] if number <= 100 else []
        if number.is_integer():
            meanings.append(f"a count, min_count={number:.0f} (--min-count)")
        question = f" Did you mean {', or '.join(meanings)}?" if meanings else ""
        raise InputError(f"min_support is a fraction from 0 to 1, not {number:.10g}.{question}")
    support = check_fraction("min_support", min_support, "a fraction from 0 to 1", 1)
    return max(math.ceil(support * n_rows), 1)


def check_min_confidence(min_confidence: Any) -> Fraction:
    meaning = "a fraction from 0 to 1, as 0.8 for 80%"
    return check_fraction("min_confidence", min_confidence, meaning, 1)


def reaches_fraction(parts: HostArray, wholes: HostArray, threshold: Fraction) -> HostArray:
    """Whether each part is at least a fraction of its whole, exactly and within 64 bits.

    The threshold is replaced by the nearest fraction whose denominator is at most the number of
    rows that a table may have. No ratio of two counts lies strictly between the two.
    """
    nearest = threshold.limit_denominator(limits.MAX_ROWS)
    left = parts.astype(COUNT) * nearest.denominator
    right = wholes.astype(COUNT) * nearest.numerator
    return left >= right if nearest >= threshold else left > right
