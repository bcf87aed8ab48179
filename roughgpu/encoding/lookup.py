"""Finds a new value among a table's. One value may be text in a file, and a number in a frame."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.letter_case import folded, same_word
from roughgpu.columns.source import MISSING_NUMBERS

UNSEEN = -1
NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
"""Text that is the number that it spells, even among words."""
FLOAT = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE)


def coder(domain: Domain, is_text: bool, folds_case: bool) -> Callable[[Any], int]:
    """A function from a value to its code. Values from a text file are matched more loosely."""
    known = domain.values[: domain.n_known]
    exact = {_key(value): code for code, value in enumerate(known)}
    # New rows may have lost a ? that is a value here: in a file, among numbers, or as bytes.
    is_plain = not is_text and all(isinstance(value, str) for value in known)
    question_mark = UNSEEN if is_plain else exact.get("?", UNSEEN)
    missing = len(known) if domain.has_missing else question_mark
    exact[None] = missing if domain.fill is None else exact[_key(domain.fill)]
    exact |= {spelling: exact[value] for spelling, value in domain.spellings}
    by_meaning: dict[Any, list[int]] = {}
    for code, value in enumerate(known):
        by_meaning.setdefault(_meaning(value), []).append(code)

    def is_same(new: Any, old: Any) -> bool:
        """Whether two values that have one meaning are the same value."""
        if isinstance(new, str) and isinstance(old, str):
            if not isinstance(_meaning(new), str):
                return is_text and float(new) == float(old)
            return (is_text and new == old.strip()) or (folds_case and same_word(new, old))
        if isinstance(_meaning(new), float):  # equal, or one is the other in single precision
            return float(new) == float(old) or _meaning(new) in (float(new), float(old))
        return True

    def code_of(value: Any) -> int:
        if domain.numeric and (value in MISSING_NUMBERS or value == "?"):
            return exact[None]
        if domain.numeric and isinstance(value, str):
            value = _without_unit(value, domain.style)
        if _key(value) in exact:
            return exact[_key(value)]
        alike = by_meaning.get(_meaning(value), ())
        codes = [code for code in alike if is_same(value, known[code])]
        return codes[0] if len(codes) == 1 else UNSEEN

    return code_of


def comparable(value: Any, domain: Domain) -> Any:
    """A value in the form in which it can be compared with those of an ordered attribute."""
    if domain.numeric and isinstance(value, str):
        value = _without_unit(value, domain.style)
    if isinstance(value, str) and FLOAT.fullmatch(value.strip()):
        return int(value) if NUMERAL.fullmatch(value) and "." not in value else float(value)
    return _key(value)


def _key(value: Any) -> Any:
    """A day is its midnight, a time of day the time since, a zone UTC, and bytes are text."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, time):
        return datetime.combine(date.min, value, None) - datetime.min
    return datetime.combine(value, time()) if type(value) is date else value


def _without_unit(text: str, decimal: str | None) -> Any:
    """The number in text like $5, 5% or 5 kg; or else the text, since 5th or 5+ may be a code."""
    from roughgpu.columns import arrow, parse_numbers

    match = parse_numbers.UNIT.fullmatch(signed := re.sub(parse_numbers.BRACKETED, r"-\1", text))
    before, after = match.groups("") if match else ("", "")
    if not (before or after.startswith(parse_numbers.UNIT_STARTS)):
        return text
    bare = signed.replace(before, "", 1).removesuffix(after)
    parsed = parse_numbers.parse(arrow.strings([bare]), "," if decimal == "," else ".")
    return parsed.values.tolist()[0] if parsed.read.all() else text


def _meaning(value: Any) -> Any:
    """What the spellings of a value have in common. A fraction is taken in single precision."""
    if isinstance(value, str | bool):
        text = str(value).strip()
        if not NUMERAL.fullmatch(text):
            return folded(text)
        value = Decimal(text)
    if isinstance(value, float | Decimal) and abs(float(value)) < 1e32:
        return int(value) if value == int(value) else float(np.float32(value))
    return value
