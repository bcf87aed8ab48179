"""Python numbers as arrays, with no two of them merged."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from roughgpu.columns.source import Categories, Numbers
from roughgpu_kernels.table import HostArray


def exact_array(numbers: Sequence[Any]) -> HostArray:
    """Integers and floats in an array whose type loses none of them."""
    array = np.array(numbers)
    return array if array.tolist() == list(numbers) else np.array(numbers, object)


def if_all_numbers(column: Categories) -> Numbers | Categories:
    """A column of objects as numbers, if every known one is a number."""
    known = [value for value in column.values if value is not None]
    if not known or any(isinstance(v, bool) or not isinstance(v, Real | Decimal) for v in known):
        return column
    numbers = [_plain(value or 0, float) for value in column.values]
    if len(set(numbers)) < len({value or 0 for value in column.values}):  # too fine for floats
        numbers = [_plain(value or 0, Fraction) for value in column.values]
    missing = np.array([value is None for value in column.values])
    return Numbers(exact_array(numbers), column.indices, missing)


def _plain(number: Any, kind: type) -> Any:
    if abs(number) == float("inf"):
        return float(number)
    return int(number) if number == int(number) else kind(number)
