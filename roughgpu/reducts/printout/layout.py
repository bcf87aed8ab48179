"""What all parts of a printout share: its room, and how names and sentences are set in it."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from roughgpu.formatting import (
    display_width,
    escape,
    fit_lines,
    shorten,
)
from roughgpu.results.sections import Section

Facts: TypeAlias = dict[str, Any]
"""What ``Reduct.to_dict`` gives."""

WIDTH = 80
ALL = sys.maxsize


class Room(NamedTuple):
    """How much of each part is shown."""

    listed: int = ALL
    """The kept attributes that get a line each."""
    name_lines: int = ALL
    """The lines for each reason to leave attributes out. The other kept names get twice as many."""
    note_lines: int = ALL
    name_width: int = ALL


def is_key(facts: Facts) -> bool:
    return facts["decision"] is None


def is_significant(facts: Facts) -> bool:
    return facts["level"] is not None


def name_list(
    label: str, names: Sequence[str], max_lines: int, width: int, indent: str = ""
) -> str:
    """A label and names on at most so many lines, ending in the number that have no room."""
    lines = [indent + label]
    for n_shown, name in enumerate(names):
        n_left = len(names) - n_shown - 1
        is_fresh = not n_shown
        more = f" and {n_left:,} more" if n_left else ""
        text = shorten(escape(name), width if width == ALL else min(width, WIDTH - 22))
        if not is_fresh:
            lines[-1] += ", "
        ending = more if len(lines) >= max_lines else ","
        if display_width(lines[-1] + text + ending) > WIDTH:
            if len(lines) < max_lines and lines[-1].strip():
                lines[-1:] = lines[-1].rstrip(), "  "
            elif not is_fresh:
                lines[-1] = f"{lines[-1][:-2]} and {n_left + 1:,} more"
                break
            elif width != ALL:
                text = shorten(text, WIDTH - display_width(lines[-1] + ending))
        lines[-1] += text
    return "\n".join(lines)


def fitted_paragraphs(*texts: str) -> Section:
    return Section(paragraphs=[fit_lines(text, WIDTH) for text in texts])
