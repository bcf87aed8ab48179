"""Numbers, names and small tables as text."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence

CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
"""The characters that control a terminal or reorder text, except for tabs and line feeds."""


def pluralize(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def truncation_note(count: int, max_shown: int | None) -> str:
    """What a title adds if its list shows only the first few."""
    if max_shown is None or count <= max_shown:
        return ""
    return "; the first is shown" if max_shown == 1 else f"; the first {max_shown:,} are shown"


def format_size(n_bytes: int) -> str:
    for unit, factor in ("GB", 10**9), ("MB", 10**6), ("kB", 10**3):
        if n_bytes >= factor:
            return f"{n_bytes / factor:,.1f} {unit}"
    return pluralize(n_bytes, "byte")


def format_duration(seconds: float) -> str:
    for unit, length in ("day", 86_400), ("hour", 3_600), ("minute", 60):
        if seconds >= 2 * length:
            return pluralize(round(seconds / length), unit)
    return pluralize(round(seconds), "second")


def format_fraction(value: float) -> str:
    """A fraction to four decimal places, which is never rounded to 0 or to 1."""
    return f"{value if value in (0, 1) else min(max(value, 0.0001), 0.9999):.4f}"


def escape(value: object) -> str:
    """A user's name or value, with line breaks and terminal escapes spelled out."""
    text = "missing" if value is None else str(value)
    return text if text.isprintable() else repr(text)


def escape_controls(text: str) -> str:
    """Text for a terminal, with its control characters spelled out, as ``\\x1b``."""
    return re.sub(CONTROLS, lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str) -> str:
    """A user's text in quotes, shortened if it would flood a message."""
    return repr(text) if len(text) <= 60 else f"{text[:50]!r}..."


def format_names(names: Sequence[str], max_shown: int = 8) -> str:
    more = f" and {len(names) - max_shown:,} more" if len(names) > max_shown else ""
    return ", ".join(map(excerpt, names[:max_shown])) + more


def format_table(rows: Iterable[Sequence[str]], alignments: str) -> list[str]:
    """Lines of indented, aligned cells. ``alignments`` has ``<`` or ``>`` for each column."""
    rows = list(rows)
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, side: str, width: int) -> str:
        return f"  {cell:{side}{width + len(cell) - display_width(cell)}}"

    return ["".join(map(padded, row, alignments, widths)).rstrip() for row in rows]


def display_width(text: str) -> int:
    """The number of a terminal's columns that a text takes: two for 東, none for an accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shorten(text: str, width: int, at_end: bool = False) -> str:
    """A text in so many columns. It loses its middle, since names often differ only at an end."""
    if display_width(text) <= width:
        return text
    tail = _head(text[::-1], 0 if at_end else (width - 3) // 2)[::-1]
    return f"{_head(text, width - 3 - display_width(tail))}...{tail}"


def _head(text: str, width: int) -> str:
    """The longest start of a text that fits in so many columns."""
    head = text[: max(width, 0)]
    while display_width(head) > max(width, 0):
        head = head[:-1]
    return head


def fit_lines(text: str, width: int, max_lines: int | None = None) -> str:
    """A text in lines of so many columns, breaking long words. It ends in dots if it is cut."""
    lines: list[str] = []
    while display_width(text) > width:
        if len(lines) + 1 == max_lines:
            text = shorten(text, width, at_end=True)
            break
        head = _head(text, width)
        lines.append(text[: len(head) + 1].rpartition(" ")[0] or head)
        text = text[len(lines[-1]) :].lstrip(" ")
    return "\n".join([*lines, text])


def json_value(value: object) -> object:
    """A user's value as JSON can hold it: itself if possible, else its text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def wrap(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    return textwrap.wrap(
        text,
        96,
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
