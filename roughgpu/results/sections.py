"""Sections: how a result describes itself, for its printout and for a page alike."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from roughgpu.formatting import display_width, format_table, truncation_note, wrap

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
    plot_size: tuple[float, float] | None = None
    """The width and height of the plot in inches, if not the usual."""
    footer: Sequence[Sequence[str]] = ()
    """Rows that sum the table up, and stay below it when it is cut or sorted."""
    bold_cells: Collection[tuple[int, int]] = ()
    """The row and column in ``display_rows`` of each cell that stands out, except as text."""


def note_sections(notes: Iterable[str]) -> Iterator[Section]:
    return (Section(paragraphs=[wrapped(f"Note: {note}")]) for note in notes)


def wrapped(text: str, hanging: str = "") -> str:
    """A text with line breaks for a terminal, which HTML takes for spaces."""
    return "\n".join(wrap(text, "", hanging))


def as_text(section: Section) -> str:
    n_shown = max(len(section.display_rows) - 1, 0)
    lines = [section.heading + truncation_note(section.n_rows, n_shown)] if section.heading else []
    lines += [f"  {item}" for item in section.items]
    if n_shown or section.footer:
        table = format_table([*section.display_rows, *section.footer], section.alignments)
        if section.footer:
            table.insert(n_shown + 1, "  " + "-" * (max(map(display_width, table)) - 2))
        lines += table
    return "\n".join([*lines, *section.paragraphs])
