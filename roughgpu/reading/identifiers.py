"""Recognises columns that only tell rows apart. One alone makes a perfect, useless reduct."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughgpu.reading.bins import FEW_VALUES
from roughgpu.reading.encoding import missing_values
from roughgpu.reading.indices import SLICE, looked_up
from roughgpu.reading.source import Categories, Numbers, Text
from roughgpu_kernels.encoded import HostArray

NEARLY_ALL = 0.9
ENOUGH_WORDS = 6
"""Fewer words may all differ by chance."""
ENOUGH_ROWS = 5
"""Fewer numbers may count from 1 by chance."""
LONG_RUN = 200
"""A shorter run of numbers from an odd start may be ages or years."""

# Names are matched as lower-case words, with spaces between them.
ONLY_ID = r"(id|uid|uuid|guid|rowid|idx|unnamed \d+)"
ID = r"(.+ )?(id|uid|uuid|guid|identifier)( no| nr| num| number)?|id .+"
MAYBE_ID = (
    r"(.+ )?(no|nr|key|name|code)|[#№]|index|row|serial|lp"
    r"|((.+ )?(code|serial|sample|record|case|patient|customer|order|account|ticket|row) )?number"
    r"|\w+(?<!ac|al|qu|ol|um|lu|ip|ap|br)(?<![aobk])(?<!^gr)(?<!^m)id"  # not acid, paid or fluid
)


def why_identifier(
    column: Numbers | Categories | Text, name: str, n_rows: int, n_known: int | None = None
) -> str | None:
    """Why the column is an identifier, or ``None``. A summary of categories needs ``n_known``."""
    words = " ".join(re.findall(r"[^\W_]+|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if isinstance(column, Numbers):
        return _integers(column, words, n_rows)
    if 2 * len(column.values) < n_rows:
        return None
    if isinstance(column, Text):
        return _typed_text(column, words, n_rows)
    known = np.array([value is not None for value in column.values])
    values = set(column.values) - {None}
    if not all(isinstance(value, str | bytes) or hasattr(value, "urn") for value in values):
        return None  # a UUID is text, but a date or a category's number is not
    n_known = _cells(known, column.indices) if n_known is None else n_known
    return _text(len(values), n_known, list(values), words, n_rows)


def _typed_text(column: Text, words: str, n_rows: int) -> str | None:
    from roughgpu.reading import arrow

    texts, n_known = (
        arrow.where(column.values, ~column.missing),
        _cells(~column.missing, column.indices),
    )
    sample = texts[:ENOUGH_WORDS].to_pylist()
    # Counting the different ends of the texts is quicker, and never counts too many.
    return _text(_different_ends(*arrow.layout(texts)), n_known, sample, words, n_rows) or _text(
        len(texts.unique()), n_known, sample, words, n_rows
    )


def _text(
    n_distinct: int, n_known: int, values: Sequence[Any], words: str, n_rows: int
) -> str | None:
    if 2 * n_distinct < n_rows or n_distinct < 2:
        return None
    why = f"text with {n_distinct:,} different values in {n_rows:,} rows"
    if re.fullmatch(f"{ONLY_ID}|{ID}", words):
        return f"named like an id, and {why}"
    if n_distinct < NEARLY_ALL * n_known:
        return None
    if n_distinct >= ENOUGH_WORDS or (n_distinct > 3 and re.fullmatch(MAYBE_ID, words)):
        return why
    stem = re.sub(r"\d+$", "", str(values[0]))
    counts = n_distinct > 3 and all(re.fullmatch(re.escape(stem) + r"\d+", str(v)) for v in values)
    return "it numbers the rows" if counts else None


def _integers(column: Numbers, words: str, n_rows: int) -> str | None:
    values, missing = column.values, missing_values(column)
    is_named = re.fullmatch(f"{ONLY_ID}|{ID}", words)
    if values.dtype.kind not in "iufO" or not (is_named or 2 * len(values) >= n_rows):
        return None
    values = values if missing is None or not missing.any() else values[~missing]
    if not len(values) or not _are_whole(values[:64]):
        return None
    low, high = values[[values.argmin(), values.argmax()]].tolist()
    is_dense = high < low + 3 * n_rows // 2 and high >= low + max(ENOUGH_ROWS, n_rows) - 1
    if not (is_named or is_dense or re.fullmatch(MAYBE_ID, words)) or not _are_whole(values):
        return None

    n_distinct = _count_distinct(values.copy())
    nearly_all = n_distinct >= NEARLY_ALL * n_rows
    if is_named and (re.fullmatch(ONLY_ID, words) or n_distinct > min(FEW_VALUES, n_rows / 2)):
        return "integers that are named like an id"
    if nearly_all and n_distinct > 3 and re.fullmatch(MAYBE_ID, words):
        return "integers that are nearly all different, and named like an id"
    if is_dense and n_distinct == n_rows >= ENOUGH_ROWS:
        n_gaps = int(high) - int(low) + 1 - n_rows
        has_few_gaps = n_gaps <= n_rows // 10 or n_rows > FEW_VALUES
        if n_rows > LONG_RUN or (int(low) % 100 <= 2 and has_few_gaps):
            return "it numbers the rows"
    return None


def _are_whole(values: HostArray) -> bool:
    if values.dtype.kind == "O":
        return all(isinstance(value, int) for value in values)
    return values.dtype.kind != "f" or bool(
        (np.isfinite(values) & (values == values.round())).all()
    )


def _cells(known: HostArray, indices: HostArray | None) -> int:
    return int(np.count_nonzero(looked_up(known, indices)))


def _count_distinct(values: HostArray) -> int:
    """Sorts the values."""
    values.sort()
    return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))


def _different_ends(data: HostArray, bounds: HostArray) -> int:
    """How many of the strings differ in a mix of their first and last eight bytes."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    masks = np.array([256**n - 1 for n in range(9)], np.uint64)
    for start in range(0, len(keys), SLICE):
        own = bounds[start : start + SLICE + 1]
        padded = np.concatenate([data[own[0] : own[-1]], np.zeros(8, np.uint8)])
        eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        own, lengths = own - own[0], np.minimum(np.diff(own), 8)
        mask = masks.take(lengths)
        first, last = eights[own[:-1]] & mask, eights[own[1:] - lengths] & mask
        keys[start : start + SLICE] = first * np.uint64(0x9E3779B97F4A7C15) + last
    return _count_distinct(keys)
