"""Sections: how a result describes itself, for its printout and for a page alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from roughgpu.formatting import format_table, truncation_note, wrap

Draw = Callable[[Any], None]
"""Draws a plot on matplotlib axes."""


class Section(NamedTuple):
    """A heading, a list, a table and paragraphs, in that order. All are optional, and plain text.

    A user's names and values must have gone through ``formatting.escape``.
    """

    heading: str = ""
    display_rows: Sequence[Sequence[str]] = ()
    """The table: a header, and then rows. A header with no rows is not shown."""
    alignments: str = ""
    """For each column of the table, ``<`` or ``>``."""
    n_rows: int = 0
    """The number of rows in the whole table, if ``display_rows`` may hold only the first."""
    items: Sequence[str] = ()
    paragraphs: Sequence[str] = ()
    caption: str = ""
    """An explanation under the heading, which only HTML shows."""
    draw: Draw | None = None
    """A plot, which only a report shows."""
    is_folded: bool = False
    """Whether HTML shows only the heading, until it is clicked."""


def note_sections(notes: Iterable[str]) -> Iterator[Section]:
    return (Section(paragraphs=[wrapped(f"Note: {note}")]) for note in notes)


def wrapped(text: str, hanging: str = "") -> str:
    """A text with line breaks for a terminal, which HTML takes for spaces."""
    return "\n".join(wrap(text, "", hanging))


def as_text(section: Section) -> str:
    n_shown = max(len(section.display_rows) - 1, 0)
    lines = [section.heading + truncation_note(section.n_rows, n_shown)] if section.heading else []
    lines += [f"  {item}" for item in section.items]
    if n_shown:
        lines += format_table(section.display_rows, section.alignments)
    return "\n".join([*lines, *section.paragraphs])
