"""Least support and confidence, as their decimal text says, so that 7 rows of 25 reach 0.28."""

import math
from fractions import Fraction
from numbers import Real
from typing import Any

from roughgpu.errors import InputError, check_integer
from roughgpu.tables.validation import check_fraction
from roughgpu.utils import limits
from roughgpu_kernels.table import COUNT, HostArray


def check_min_count(min_support: Any, min_count: Any, n_rows: int) -> int:
    """The fewest rows of a frequent itemset, which is never 0."""
    if min_count is not None:
        if min_support is not None:
            raise InputError("min_support and min_count contradict each other. Give one.")
        return check_integer("min_count", min_count, 1, limits.MAX_ROWS)
    if isinstance(min_support, Real) and 1 < (given := float(min_support)) < math.inf:
        meanings = [f"{given / 100:.10g}"] * (given <= 100)
        if given.is_integer():
            meanings.append(f"a count, min_count={given:.0f} (--min-count)")
        question = f" Did you mean {', or '.join(meanings)}?" * bool(meanings)
        raise InputError(f"min_support is a share from 0 to 1, not {given:.10g}.{question}")
    return max(
        math.ceil(check_fraction("min_support", min_support, "a share from 0 to 1", 1) * n_rows), 1
    )


def check_min_confidence(min_confidence: Any) -> Fraction:
    return check_fraction(
        "min_confidence", min_confidence, "a share from 0 to 1, as 0.8 for 80%", 1
    )


def reach(parts: HostArray, wholes: HostArray, least: Fraction) -> HostArray:
    """Whether each part is at least a share of its whole, exactly and within 64 bits.

    No ratio of counts lies between the share and the nearest one with so small a denominator.
    """
    nearest = least.limit_denominator(limits.MAX_ROWS)
    ours, theirs = (
        parts.astype(COUNT) * nearest.denominator,
        wholes.astype(COUNT) * nearest.numerator,
    )
    return ours >= theirs if nearest >= least else ours > theirs
