"""Recognises columns that only tell rows apart. One alone makes a perfect, useless reduct.

An identifier holds labels that seldom recur, with each row counted by its weight. Text is always a
label. Whole numbers may be measurements, so they are labels only by their name, or if they number
the rows.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.indices import SLICE, occurrences
from roughgpu.columns.source import FEW_VALUES, Categories, Column, Numbers, Text, missing_values
from roughgpu_kernels.table import COUNT, HostArray, array_module

ENOUGH_WORDS, ENOUGH_LABELS = 6, 4
"""Fewer may all differ by chance: words, or values with another sign of being labels."""
FIRST_NUMBERS = {0, 1, *(10**n + 1 for n in range(2, 19))}
LONG_RUN = 500
"""A shorter run of numbers from another start may be ages or years."""
FIRST_FEW = 64

# Names are matched as lower-case words, with spaces between them.
THING = (
    r"row|obs|observation|obj|object|record|case|instance|example|sample|serial|item|person"
    r"|subj|subject|pat|patient|participant|student|emp|employee|cust|customer|client|user|member"
    r"|passenger|order|account|invoice|ticket"
)
JOINED_ID = rf"({THING}|product|transaction|session|visit|event|player|loan)id"  # and not lipid
ID = (
    rf"(.+ )?(id|{JOINED_ID}|uid|uuid|guid|identifier)( no| nr| num| number)?|id .+|idx|unnamed \d+"
)
LABEL = rf"(.+ )?(key|name|code|(code|{THING}) number)|.+ (no|nr)|{THING}"
COUNTER = r"[#№inu]|no|nr|num|number|lp|sl|sn|sno|index|x0"


class Tally(NamedTuple):
    """All that tells whether a column of text or of whole numbers is an identifier."""

    n_rows: int
    """The number of rows, by weight."""
    n_known: int
    """The rows whose cell is not missing, by weight."""
    n_values: int
    ends: tuple[int, int] | None
    """The least and the greatest number, or ``None`` for text."""


def why_identifier(column: Column, name: str, weights: HostArray | None, n_rows: int) -> str | None:
    """Why the column is an identifier, or ``None``. ``n_rows`` is the total weight."""
    sign = _sign(name)
    fraction = 1 if sign is None and isinstance(column, Numbers) else _min_fraction(sign, n_rows)
    if 2 * len(column.values) < fraction * n_rows:
        return None
    values, n_known = known_values(column, weights)
    if not (len(values) and are_labels(column, values[:FIRST_FEW])):
        return None
    tally = Tally(n_rows, n_known, len(values), ends_of(column, values))
    is_numbered = len(values) <= FIRST_FEW and not tally.ends and _are_numbered(values)

    def why(n_values: int) -> str | None:
        return verdict(name, tally._replace(n_values=n_values), is_numbered)

    # Bounds on the number of different values are quick, and settle most columns.
    if not (why(len(values)) and are_labels(column, values)):
        return None
    if isinstance(column, Text):
        return why(_different_ends(values)) or why(len(values.unique()))
    return why(count_distinct(values.copy()))


def verdict(name: str, tally: Tally, is_numbered: bool = False) -> str | None:
    """Why such a column is an identifier, or ``None``. More values never make it less of one.

    ``is_numbered`` says that its text is one stem with numbers after it, as D1, D2.
    """
    sign, (n_rows, n_known, n_values, ends) = _sign(name), tally
    if ends:
        n_values = min(n_values, ends[1] - ends[0] + 1)
    if 2 * n_known < n_rows or n_values < max(_min_fraction(sign, n_values) * n_known, 2):
        return None
    if sign is ID:
        return f"{'integers that are' if ends else 'text that is'} named like an id"
    if n_values < ENOUGH_LABELS:
        return None
    if not ends:
        is_enough = n_values >= ENOUGH_WORDS or sign or is_numbered
        return "text that seldom recurs" if is_enough else None
    if sign is LABEL:
        return "integers that seldom recur, and are named like labels"
    is_run = n_values == n_rows and 2 * (ends[1] - ends[0]) < 3 * n_values
    is_long = n_values > (FEW_VALUES if ends[0] in FIRST_NUMBERS else LONG_RUN)
    return "it numbers the rows" if is_run and (sign is COUNTER or is_long) else None


def may_have_enough_values(n_values: Any, n_known: Any) -> Any:
    """Whether columns with so many values and known cells could be identifiers, by any name."""
    return n_values >= _min_fraction(ID, FEW_VALUES + 1) * n_known


def known_values(column: Column, weights: HostArray | None) -> tuple[Any, int]:
    """The values of the known cells that count, some perhaps twice, and those cells' weight."""
    values: Any = column.values
    if isinstance(column, Categories):
        values = np.fromiter(values, object, len(values))
    missing = missing_values(column)
    xp = array_module(values) if isinstance(column, Numbers) else np
    known = xp.ones(len(values), bool) if missing is None else ~missing
    counts = weights
    if column.indices is not None:
        counts = occurrences(column.indices, len(values), weights)
    if counts is not None:
        known &= counts > 0
    n_known = int(np.count_nonzero(known) if counts is None else counts[known].sum(dtype=COUNT))
    if isinstance(column, Text):
        from roughgpu.columns import arrow

        return arrow.where(values, known), n_known
    return (values if known.all() else values[known]), n_known


def are_labels(column: Column, values: Any) -> bool:
    """Whether the given values of a column are text or whole numbers."""
    if isinstance(column, Text):
        return True
    if isinstance(column, Categories):  # a UUID is text, but a date or a category's number is not
        kinds = set(map(type, values))
        return all(issubclass(kind, str | bytes) or hasattr(kind, "urn") for kind in kinds)
    if values.dtype.kind == "f":
        return bool((np.isfinite(values) & (values == values.round())).all())
    if values.dtype.kind == "O":
        return all(isinstance(value, int) for value in values)
    return values.dtype.kind in "iu"


def ends_of(column: Column, values: Any) -> tuple[int, int] | None:
    if not isinstance(column, Numbers):
        return None
    low, high = values[[int(values.argmin()), int(values.argmax())]].tolist()
    return low, high


def count_distinct(values: HostArray) -> int:
    """The number of different values. It may sort them in place."""
    if values.dtype == object:
        return len(set(values))
    values.sort()
    return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))


def _min_fraction(sign: str | None, n_values: int) -> float:
    """How many different values an identifier has for each known row. Few may differ by chance."""
    if n_values > FEW_VALUES:
        return 0.2 if sign is ID else 0.75
    return 0.6 if sign is ID else 0.9


@lru_cache(64)
def _sign(name: str) -> str | None:
    """The pattern that a name matches, if any: ``ID``, ``LABEL`` or ``COUNTER``."""
    words = re.findall(r"[^\W_]+|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    text = " ".join(words)
    return next((sign for sign in (ID, LABEL, COUNTER) if re.fullmatch(sign, text)), None)


def _are_numbered(texts: Any) -> bool:
    matches = [re.fullmatch(r"(\D*)\d+", str(text)) for text in texts]
    return all(matches) and len({match and match[1] for match in matches}) == 1


def _different_ends(texts: Any) -> int:
    """How many Arrow strings differ in a mix of their first and last eight bytes.

    This lower bound settles most identifiers without a hash table of all their strings.
    """
    from roughgpu.columns import arrow

    data, bounds = arrow.layout(texts)
    keys = np.empty(len(bounds) - 1, np.uint64)
    masks = np.array([256**n - 1 for n in range(9)], np.uint64)
    for start in range(0, len(keys), SLICE):
        edges = bounds[start : start + SLICE + 1]
        padded = np.concatenate([data[edges[0] : edges[-1]], np.zeros(8, np.uint8)])
        eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        edges, lengths = edges - edges[0], np.minimum(np.diff(edges), 8)
        mask = masks.take(lengths)
        first, last = eights[edges[:-1]] & mask, eights[edges[1:] - lengths] & mask
        keys[start : start + SLICE] = first * np.uint64(0x9E3779B97F4A7C15) + last
    return count_distinct(keys)
