"""Plans the integer keys by which rows are grouped.

A row's key is its codes read as the digits of one number, so equal keys mean equal rows and a
hash only ever chooses where to look. Digits that do not fit 63 bits go to a further stage,
whose leading digit is the row's block so far.
"""

from collections.abc import Iterator
from typing import NamedTuple

from roughgpu_kernels.table import Attributes, EncodedTable

MAX_SPAN = 2**63 - 1
HASH_FACTOR = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


class Stage(NamedTuple):
    attributes: list[int]
    span: int
    """Every key of the stage is below this."""


def stages(
    table: EncodedTable, attributes: Attributes, max_span: int, span: int = 1
) -> Iterator[Stage]:
    """Split attributes into as few stages as keep the keys below ``max_span``; at least one.

    The first stage has a leading digit that is below ``span``.
    """
    digits: list[int] = []
    for attribute in attributes:
        size = table.sizes[attribute]
        if digits and span * size > max_span:
            yield Stage(digits, span)
            digits, span = [], table.n_rows
        digits.append(attribute)
        span *= size
    yield Stage(digits, span)
