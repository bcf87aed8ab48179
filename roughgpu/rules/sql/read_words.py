"""Finds the value of a word or a truth value in SQL, by the spellings that ``predict`` takes."""

import functools
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from roughgpu.columns.domain import Domain, ParseSettings
from roughgpu.columns.letter_case import WIDE_FORMS, folded
from roughgpu.encoding.lookup import NUMERAL, UNSEEN
from roughgpu.rules.sql.read_numbers import without_end_zeros
from roughgpu.rules.sql.syntax import Branch, Cell, among, string, strings

CodeOf = Callable[[Any], int]

TRUTHS = {"true": True, "false": False, "1": True, "0": False, "1.0": True, "0.0": False}
ANSWERS = {"yes", "no", "t", "f"}
"""DuckDB reads a file's column of these as truth values."""
WIDE = {chr(point): chr(point - 0xFEE0) for point in range(0xFF01, 0xFF5F)}


def branches(
    cell: Cell, text: str, domain: Domain, settings: ParseSettings, code_of: CodeOf
) -> Iterator[Branch]:
    """The branches for a cell whose ``text`` is no mark of a missing one."""
    marks, is_text = settings.marks(cell.name), bool(settings.format_missing)
    words = [value for value in domain.values if isinstance(value, str)]
    spellings = [*words, *(spelling for spelling, _ in domain.spellings)]
    yield from among(text, {spelling: code_of(spelling) for spelling in spellings})

    numerals = {word: _shortest(word) for word in words if NUMERAL.fullmatch(word)}
    if numerals and is_text:
        codes = {s: code_of(float(s) if s in numerals else s) for s in numerals.values()}
        yield from _seen(cell.step(without_end_zeros(text)), codes)
    elif numerals:  # as a typed column shows them
        shown = (end for short in numerals.values() for end in (short, repr(float(short))))
        yield from _seen(text, {end: code_of(float(end)) for end in shown})
    if numerals and len(numerals) == len(words):
        floats = ["NaN", "nan", *(repr(float(m)) for m in marks if NUMERAL.fullmatch(m))]
        yield Branch(f"{text} IN ({strings(floats)})", code_of(None))

    lowered = {str(value).lower() for value in domain.values if value is not None}
    if lowered <= {"true", "false"}:
        yield from _seen(f"LOWER({text})", {word: code_of(value) for word, value in TRUTHS.items()})
    elif lowered <= ANSWERS:
        for word in words:
            is_same = f"{cell.column} = {string(word)}"
            test = f"CASE WHEN {text} IN ('true', 'false') THEN {is_same} END"
            yield Branch(test, code_of(word))
    if is_text and not settings.keeps_case:
        yield from _respelled(cell, text, [w for w in words if w not in numerals], code_of)


def _respelled(cell: Cell, text: str, words: Sequence[str], code_of: CodeOf) -> Iterator[Branch]:
    """The words in other letter cases, with a closing full stop, or with other forms of letters."""
    in_any_case: dict[str, int] = {}
    in_some_cases: dict[str, int] = {}
    known = dict.fromkeys(words)
    for word in known:
        stem = WIDE_FORMS.sub(lambda match: WIDE.get(match[0], " "), word).removesuffix(".")
        cases = _cases(stem)
        for end in "", ".":
            codes = {case + end: code_of(case + end) for case in cases}
            if {*codes.values()} == {code_of(word)}:
                in_any_case[stem.casefold() + end] = code_of(word)
            else:
                in_some_cases |= codes
    in_some_cases = {word: code for word, code in in_some_cases.items() if code != UNSEEN}

    letters = "\0".join([*in_any_case, *in_some_cases])
    wide = {form: plain for form, plain in WIDE.items() if plain.lower() in letters.lower()}
    forms = {space: " " for space in "\u00a0\u3000" if " " in letters}
    if not "".join(words).isascii():
        forms |= wide | _compositions(letters)
    tidy = cell.step(cell.replaced(text, forms)) if forms else text
    yield from among(tidy, {w: q for w, q in in_some_cases.items() if forms or w not in known})
    if in_any_case:
        # SQLite's LOWER knows only ASCII.
        capitals = {c: small for c, small in _capitals().items() if small in letters}
        yield from among(cell.step(f"LOWER({cell.replaced(tidy, capitals)})"), in_any_case)
    if wide and "".join(words).isascii():  # too rare there to replace every letter in every cell
        yield Branch(f"{text} <> TRIM({text}, {string(''.join(wide))})", cell.refusal)


def _cases(word: str) -> list[str]:
    """A word in the usual letter cases, and in the odd ones that tell whether it is a code."""
    usual = [word, word.lower(), word.upper(), word.title(), word.capitalize()]
    return list(dict.fromkeys([*usual, *map(str.swapcase, usual)]))


def _compositions(letters: str) -> dict[str, str]:
    """Each accented letter in either case, by the letter and accent that may be written for it."""
    composed = sorted({*letters, *letters.upper()})
    pairs = ((unicodedata.normalize("NFD", letter), letter) for letter in composed)
    return dict(sorted((p for p in pairs if p[0] != p[1]), key=lambda pair: -len(pair[0])))


@functools.cache
def _capitals() -> dict[str, str]:
    """What each letter beyond ASCII folds to. Of those that become ASCII, only ß is in use."""
    letters = (letter for letter in map(chr, range(0x80, 0x1F000)) if letter != letter.casefold())
    return {c: folded(c) for c in letters if c == "ß" or not folded(c).isascii()}


def _seen(expression: str, codes: dict[str, int]) -> list[Branch]:
    return among(expression, {text: code for text, code in codes.items() if code != UNSEEN})


def _shortest(numeral: str) -> str:
    return numeral.rstrip("0").removesuffix(".") if "." in numeral else numeral
