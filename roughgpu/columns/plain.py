"""Finds, among many short columns at once, those that are plainly numbers or plainly words.

It vouches only for what ``text.Reader`` would read in the same way and without a note. Any other
column is left to that, at a far greater cost for each.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from roughgpu.columns import arrow
from roughgpu.columns.parse_dates import LOOSE_MOMENT
from roughgpu.columns.parse_numbers import UNIT
from roughgpu.columns.source import MISSING_NUMBERS, Numbers
from roughgpu_kernels.table import HostArray

INTEGER = r"^(0|-?[1-9][0-9]{0,8})$"
"""It fits 32 bits, and has no leading zero."""
NUMBER = r"^-?[0-9]{1,15}(\.[0-9]{1,40})?([eE](-[0-9][0-9]?|\+?0?[0-9]))?$"
"""No such number is so small or so large that a float would lose it."""
GROUP = r"\.[0-9][0-9]0$"
"""Beside whole numbers, such a point may group digits."""
WORD = r"^[A-Za-z][ -~]*$"
"""ASCII, so that it has one normal form, and with no number's first character."""


def plain_numbers(texts: Any, missing: HostArray, cells: HostArray) -> Iterator[Numbers | None]:
    """Each column as numbers, if it is plainly so.

    texts : the different strings
    missing : (len(texts),) bool
    cells : (n_columns, n_rows), positions among the texts
    """
    is_gap = missing | arrow.among(texts, MISSING_NUMBERS)
    is_number = arrow.matches(texts, NUMBER) & ~is_gap
    numbers = np.zeros(len(texts))
    numbers[is_number] = arrow.cast(arrow.where(texts, is_number), pa.float64())
    is_number &= abs(numbers) < 2**53
    is_integer = arrow.matches(texts, INTEGER)
    is_fraction = is_number & arrow.matches(texts, "[.eE]")

    anywhere = partial(_hold_any, cells)
    are_floats, have_gaps = anywhere(is_fraction), anywhere(is_gap)
    are_plain = anywhere(is_number) & ~anywhere(~(is_gap | is_fraction | is_integer))
    if (are_mixed := are_floats & anywhere(is_integer & (numbers != 0))).any():
        are_plain &= ~(are_mixed & anywhere(arrow.matches(texts, GROUP)))
    if are_floats.any():
        are_plain &= ~_have_two_spellings(np.where(is_number, numbers, np.nan), cells)

    floats = numbers[cells] if are_floats.any() else ()
    integers = np.where(is_integer, numbers, 0).astype(np.int32)[cells]
    for j, (is_plain, is_float, has_gaps) in enumerate(
        zip(are_plain.tolist(), are_floats.tolist(), have_gaps.tolist(), strict=True)
    ):
        values, gaps = (floats if is_float else integers)[j], is_gap[cells[j]] if has_gaps else None
        yield Numbers(values, None, gaps) if is_plain else None


def plain_words(texts: Any, missing: HostArray, cells: HostArray) -> HostArray:
    """Which columns are plainly words, and not all missing. The arguments are as above."""
    is_word = arrow.matches(texts, WORD) & ~missing
    if not is_word.any():
        return np.zeros(len(cells), bool)
    words = arrow.where(texts, is_word)
    has_unit = [bool(UNIT.fullmatch(word)) for word in words.to_pylist()]
    is_word[is_word] = ~(arrow.matches(words, LOOSE_MOMENT) | has_unit)
    are_words: HostArray = _hold_any(cells, is_word) & ~_hold_any(cells, ~(is_word | missing))
    return are_words


def _hold_any(cells: HostArray, wanted: HostArray) -> HostArray:
    """Which columns hold one of the wanted texts."""
    if wanted.all() or not wanted.any():
        return np.full(len(cells), wanted[0])
    return np.asarray(wanted.take(cells).any(axis=1))


def _have_two_spellings(numbers: HostArray, cells: HostArray) -> HostArray:
    """Which columns have two texts of one number. Other texts have NaN for their numbers."""
    ordered = np.sort(numbers)
    if not (ordered[1:] == ordered[:-1]).any():
        return np.zeros(len(cells), bool)
    by_text, by_number = np.sort(cells), np.sort(numbers[cells])
    is_repeat = (by_text[:, 1:] == by_text[:, :-1]) & ~np.isnan(numbers)[by_text[:, 1:]]
    differ: HostArray = is_repeat.sum(axis=1) < (by_number[:, 1:] == by_number[:, :-1]).sum(axis=1)
    return differ
