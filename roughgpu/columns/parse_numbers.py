"""Reads written numbers: plain, with decimal commas, in groups of digits, or with a unit."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.columns import arrow
from roughgpu.columns.objects import exact_array
from roughgpu.columns.source import FEW_VALUES
from roughgpu_kernels.table import HostArray

INITIALS = b"0123456789+-.,\xe2\xef"  # the last two open a minus sign and a full-width digit
INTEGER = r"^[+-]?\d+$"
LONG_INTEGER = r"^[+-]?\d{16,}(\.0*)?$"  # may not fit a float
MAX_CHARACTERS = 300
"""A longer run of digits is a code, and beyond any float."""
LEADING_ZERO = r"^[+-]?0\d+$"
SPACERS = " \u00a0\u202f\u2009'\u2019"
CURRENCY = r"[A-Z]{0,2}[$€£¥₹]\s?|(?:[A-Z]{3}|kr\.?|Rs\.?|Fr\.)\s"
UNIT = re.compile(rf"-?({CURRENCY})?-?\d(?:[\d.,\s']*\d)?(\s?[^\d\s.,'][^\d]{{0,7}}[23]?)?")
UNIT_STARTS = (" ", "%", "°", "€", "$")
"""After a number, these start a unit. Other endings may make a code, as 5th or 1A."""
BRACKETED = r"^\((.*\d.*)\)$"  # as accountants write what is negative
FEW_WITH_UNIT = 5
COMPARED_CELLS = 10_000
"""How much of a column of mostly different cells is searched for two spellings of a number."""


def _spelling(point: str, group: str) -> str:
    """The pattern of a number with this decimal mark, whose digits may be in groups."""
    groups = rf"[1-9]\d{{0,2}}([{group}{SPACERS}]\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    grouped, plain = rf"({groups})({point}\d*)?", rf"(\d+({point}\d*)?|{point}\d+)(e[+-]?\d+)?"
    return rf"(?i)^[+-]?({grouped}|{plain}|inf|infinity)$"


SPELLINGS = {".": _spelling(r"\.", ","), ",": _spelling(",", r"\.")}


class Parsed(NamedTuple):
    """The numbers that could be read from an array of texts."""

    read: HostArray
    """For each text, whether it could."""
    values: HostArray
    how: str
    utc: bool = False
    is_respelled: bool = False
    unit: str | None = None
    style: str | None = None
    """The decimal mark, or the order of the dates."""
    ambiguous: str | None = None
    """A text like 1.500, if nothing tells whether its mark is decimal or groups digits."""


def by_decimal_mark(cells: Iterable[str]) -> dict[str, list[str]]:
    """Those cells that are numbers under one decimal mark only, by that mark."""
    cells_by_mark: dict[str, list[str]] = {}
    for cell in cells:
        if "," in cell or "." in cell:
            fitting = [mark for mark, pattern in SPELLINGS.items() if re.match(pattern, cell)]
            if len(fitting) == 1:
                cells_by_mark.setdefault(fitting[0], []).append(cell)
    return cells_by_mark


def suggests_groups(texts: Any, mark: str) -> bool:
    """Whether numbers like 950 and 1.200 stand together, so that the mark may well group digits.

    A writer of fractions either leaves off the last zeros of 1.200, or writes 950 as 950.000.
    """
    if len(texts) > COMPARED_CELLS and _shows(texts, mark):
        return False
    n_marks = np.count_nonzero(arrow.layout(texts)[0] == ord(mark))
    if n_marks in (0, len(texts)):
        return False  # without a search of the text, for most columns
    return not _shows(texts, mark) and all(
        arrow.matches(texts, rf"^[^\d.,]*[1-9]\d?\d?{rest}\D*$").any()
        for rest in ("", rf"[{mark}]\d\d0")
    )


def parse(texts: Any, decimal: str | None) -> Parsed:
    """The numbers among the texts. ``decimal`` is the mark to take if they do not show theirs."""
    plain = _plain(texts)
    if plain is not None and (decimal == "." or plain.dtype.kind != "f" or _shows(texts, ".")):
        return Parsed(np.ones(len(texts), bool), plain, "numbers", style=decimal or ".")

    if arrow.matches(texts, "[\uff10-\uff19\u2212]").any():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\u2212", "-")
    is_short = np.diff(arrow.layout(texts)[1]) <= MAX_CHARACTERS
    fits = {mark: arrow.matches(texts, pattern) & is_short for mark, pattern in SPELLINGS.items()}
    votes = {mark: np.count_nonzero(fits[mark]) for mark in fits}
    ambiguous = None
    if votes["."] == votes[","]:
        mark = decimal or "."
        if not decimal and (either := fits["."] & fits[","] & arrow.matches(texts, "[.,]")).any():
            ambiguous = texts[either.argmax()].as_py()
    else:
        mark = max(votes, key=votes.__getitem__)

    numbers = arrow.where(texts, fits[mark])
    groups = f"[{SPACERS}{',' if mark == '.' else '.'}]"
    how = "numbers"
    if arrow.matches(numbers, groups).any():
        numbers = pc.replace_substring_regex(numbers, groups, "")
        how = "numbers in groups of digits"
    if mark == "," and arrow.matches(numbers, ",").any():
        numbers, how = pc.replace_substring(numbers, ",", "."), f"{how} with decimal commas"
    values = _plain(numbers)
    assert values is not None
    return Parsed(
        fits[mark], values, how, is_respelled=how != "numbers", style=mark, ambiguous=ambiguous
    )


def parse_with_unit(texts: Any, decimal: str | None) -> Parsed | None:
    """The numbers that have one currency or unit beside them, if nearly all do."""
    if arrow.starts_with(texts, b"(").any():
        texts = pc.replace_substring_regex(texts, BRACKETED, r"-\1")
    matches = (UNIT.fullmatch(text) for text in texts[: arrow.FEW].to_pylist())
    units = [match.groups("") for match in matches if match and any(match.groups())]
    if not units:
        return None
    before, after = max(units, key=units.count)
    pattern = rf"^(-?)\Q{before}\E(.*\d)\Q{after}\E$"
    has_unit = arrow.matches(texts, pattern)
    bare = pc.replace_substring_regex(arrow.where(texts, has_unit), pattern, r"\1\2")
    few = FEW_WITH_UNIT if before or after.startswith(UNIT_STARTS) else FEW_VALUES
    if has_unit.mean() < 0.9 or has_leading_zeros(bare) or len(bare.unique()) <= few:
        return None
    numbers, unit = parse(bare, decimal), (before + after).strip()
    has_unit[has_unit] = numbers.read
    return numbers._replace(
        read=has_unit, how=f"numbers in {unit!r}", is_respelled=False, unit=unit
    )


def has_leading_zeros(texts: Any) -> bool:
    bounds = arrow.layout(texts)[1]
    suspects = arrow.starts_with(texts, b"0+-") & (np.diff(bounds) > 1)
    return bool(suspects.any() and arrow.matches(arrow.where(texts, suspects), LEADING_ZERO).any())


def beyond_floats(texts: Any, parsed: Parsed) -> HostArray:
    """Which of the texts were read as infinity or 0 though they are neither, as 12e345 is."""
    lost = np.zeros(len(texts), bool)
    if parsed.values.dtype.kind in "fO" and arrow.layout(texts)[0].max(initial=0) >= ord("E"):
        lost[parsed.read] = (parsed.values == 0) | (abs(parsed.values) == np.inf)
        if lost.any():
            lost[lost] = arrow.matches(arrow.where(texts, lost), "^[^eE]*[1-9]")
    return lost


def two_spellings(texts: Any, numbers: HostArray) -> tuple[str, str] | None:
    """Two texts that differ and were read as one number, if there are any."""
    ordered = np.sort(numbers)
    n_numbers = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    if n_numbers == len(texts) or n_numbers == len(texts.unique()):
        return None
    spellings: dict[Any, str] = {}
    pairs = zip(texts.to_pylist(), numbers.tolist(), strict=True)
    return next(
        (first, text) for text, n in pairs if (first := spellings.setdefault(n, text)) != text
    )


def _shows(texts: Any, mark: str) -> bool:
    return by_decimal_mark(texts[: arrow.FEW].to_pylist()).keys() == {mark}


def _plain(texts: Any) -> HostArray | None:
    """Plainly written numbers, with integers exact at any length; ``None`` if any is not one."""
    is_whole = not arrow.has_byte(texts, b".") and arrow.layout(texts)[0].max(initial=0) <= ord("9")
    for kind in [pa.int32(), pa.int64(), pa.float64()] if is_whole else [pa.float64()]:
        with suppress(pa.ArrowInvalid):
            numbers = arrow.cast(texts, kind)
            break
    else:
        return None
    if kind != pa.float64():
        return numbers
    if -(2**53) < numbers.min(initial=0) <= numbers.max(initial=0) < 2**53:
        return numbers.astype(np.int64) if is_whole else numbers
    if np.diff(arrow.layout(texts)[1]).max(initial=0) > MAX_CHARACTERS:
        return None
    is_long = arrow.matches(texts, LONG_INTEGER)
    if not is_long.any():
        return numbers
    pairs = zip(texts.to_pylist(), is_long | arrow.matches(texts, INTEGER), strict=True)
    return exact_array([int(Decimal(text)) if whole else float(text) for text, whole in pairs])
