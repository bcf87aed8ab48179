"""The approximations of a concept, from each block's rows inside and outside it.

They are Ziarko's, of variable precision. At a precision of 1 they are Pawlak's.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from roughgpu.errors import InputError
from roughgpu.tables.validation import check_fraction
from roughgpu_kernels.table import COUNT, Array

REGIONS = ("positive", "boundary", "negative")
EXACT = Fraction(1)
MAX_DENOMINATOR = 10**9
"""So that a precision's terms times a number of rows fit in 64 bits, and ``2 / 3`` is exact."""


def check_beta(beta: Any) -> Fraction:
    """The precision that ``beta`` means: itself above a half, and below it ``1 - beta``."""
    if beta is None:
        return EXACT
    meaning = "a precision above 0.5 and up to 1, or an admissible error from 0 to below 0.5"
    fraction = check_fraction("beta", beta, meaning, 1).limit_denominator(MAX_DENOMINATOR)
    if 2 * fraction == 1:
        raise InputError(f"beta must be {meaning}, not {beta!r}.")
    return max(fraction, 1 - fraction)


def precision_note(precision: Fraction) -> str:
    """What a title says of a precision other than 1."""
    return "" if precision == 1 else f", at a precision of {float(precision):.9g}"


def approximations(
    inside: Array, outside: Array, precision: Fraction = EXACT
) -> tuple[Array, Array]:
    """Whether each block is in the lower approximation, and whether it is in the upper one."""
    if precision == 1:
        return outside == 0, inside > 0
    inside, outside = inside.astype(COUNT), outside.astype(COUNT)
    right, wrong = precision.numerator, precision.denominator - precision.numerator
    return inside * wrong >= outside * right, inside * right > outside * wrong


def region_numbers(inside: Array, outside: Array, precision: Fraction) -> Array:
    """The position in ``REGIONS`` of each block's region."""
    in_lower, in_upper = approximations(inside, outside, precision)
    return (~in_lower).astype(np.uint8) + ~in_upper
