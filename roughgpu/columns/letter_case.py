"""Decides, for a column of written words, which spellings are one value."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import Any

from roughgpu.columns.indices import occurrences
from roughgpu.columns.source import Categories
from roughgpu_kernels.table import HostArray

INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
MAX_ANSWERS = 4
SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si", "sí", "mr", "ms", "dr", "am", "pm"}
"""Words that are written in either case, though they are as short as a symbol."""
WIDE_FORMS = re.compile("[\u00a0\u3000\uff01-\uff5e]")


def settle_case(
    column: Categories, name: str, choice: str, marks: Sequence[Any], weights: HostArray | None
) -> tuple[Categories, list[str]]:
    """The column with spellings of one value merged, and notes if there was a choice to make.

    In a folded column, the marks of missing cells match in any case too.
    """
    if choice == "keep":
        return column, []
    written = set(filter(None, column.values))
    if choice == "auto" and len(set(map(folded, written))) == len(written):
        return column, []
    keep_apart = "Keep them apart with letter_case='keep' (--letter-case)."
    notes = []
    if slips := _clashes(column, _tidied):
        column = _merged(column, slips, _tidied, (), weights)
        one, other, *_ = slips[0]
        notes.append(f"In {name!r}, spellings like {one!r} and {other!r} were merged. {keep_apart}")

    clashes = _clashes(column, folded)
    if not clashes:
        return (_merged(column, [], folded, marks, weights) if choice == "fold" else column), notes
    one, other, *_ = clashes[0]
    subject = f"In {name!r}, values that differ only in case, as {one!r} and {other!r},"
    words = {folded(value) for value in column.values if value}
    if choice == "auto" and _are_codes(clashes, words):
        merge = "Merge them with letter_case='fold' (--letter-case)."
        return column, [*notes, f"{subject} stay apart. {merge}"]
    notes.append(f"{subject} were merged. {keep_apart}")
    return _merged(column, clashes, folded, marks, weights), notes


def same_word(one: str, other: str) -> bool:
    """Whether two written words would be merged, if a column held only them."""
    return folded(one) == folded(other) and (
        _tidied(one) == _tidied(other) or not _is_code([one, other])
    )


def _tidied(text: str) -> str:
    """A word without full-width letters, no-break spaces and a closing full stop."""
    if not text.isascii():
        text = WIDE_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def folded(text: str) -> str:
    return _tidied(text).casefold()


def _clashes(column: Categories, key: Callable[[str], str]) -> list[list[str]]:
    """The groups of different values that have one key."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for value in set(filter(None, column.values)):
        spellings[key(value)].append(value)
    return sorted(sorted(group) for group in spellings.values() if len(group) > 1)


def _merged(
    column: Categories,
    clashes: list[list[str]],
    key: Callable[[str], str],
    marks: Sequence[Any],
    weights: HostArray | None,
) -> Categories:
    """The column with each group under its commonest spelling, by weight."""
    counts: Counter[str] = Counter()
    by_position = occurrences(column.indices, len(column.values), weights).tolist()
    for value, count in zip(column.values, by_position, strict=True):
        counts[value] += count
    commonest = {key(group[0]): max(group, key=counts.__getitem__) for group in clashes}
    merged = commonest | dict.fromkeys(key(str(mark)) for mark in marks)
    return column._replace(values=[v and merged.get(key(v), v) for v in column.values])


def _are_codes(clashes: list[list[str]], words: set[str]) -> bool:
    """Whether most groups of spellings are like AA, Aa, aa or AaBb, and not like Yes, yes, YEs."""
    if len(words) <= MAX_ANSWERS and any(initials <= words for initials in INITIALS):
        return False
    return 2 * sum(map(_is_code, clashes)) > len(clashes)


def _is_code(spellings: list[str]) -> bool:
    """Whether the letters are one, or pairs, or the alphabet's start, or two in an odd case.

    Two letters that are never both small are symbols too, as CO and Co, or MB and Mb.
    """
    letters = "".join(filter(str.isalpha, spellings[0].casefold()))
    is_paired = letters[::2] == letters[1::2]
    is_odd = any(s not in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in spellings)
    is_symbol = len(letters) == 2 and not any(spelling.islower() for spelling in spellings)
    n_letters = len(set(letters))
    return (
        n_letters < 2
        or is_paired
        or ascii_lowercase.startswith(letters)
        or (is_odd and n_letters < 3)
        or (is_symbol and letters not in SHORT_WORDS)
    )
