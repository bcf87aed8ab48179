"""Sections as Markdown with GitHub's tables, in which no name is markup."""

import re
from collections.abc import Iterable, Iterator

from roughgpu.formatting import display_width
from roughgpu.results.sections import Section

MARKUP = r"[\\`*\[\]<>|&~$#^]|(?<![^\W_])_|_(?![^\W_])"
"""What may be markup inside a line. An underscore between two letters or digits is not."""


def as_markdown(sections: Iterable[Section]) -> str:
    return "\n\n".join(block for section in sections for block in _blocks(section)) + "\n"


def escaped(text: str) -> str:
    return re.sub(MARKUP, r"\\\g<0>", text.replace("\n", " "))


def _blocks(section: Section) -> Iterator[str]:
    if section.heading:
        yield f"## {escaped(section.heading)}"
    if section.display_rows:
        yield "\n".join(_table(section))
    yield from map(escaped, section.paragraphs)


def _table(section: Section) -> Iterator[str]:
    rows = [list(map(escaped, row)) for row in section.display_rows]
    for row, column in section.bold_cells:
        rows[row][column] = f"**{rows[row][column]}**"
    rows += [[f"*{escaped(title)}*", *map(escaped, cells)] for title, *cells in section.footer]
    widths = [max(3, *map(display_width, column)) for column in zip(*rows, strict=True)]
    sides = section.alignments
    rule = [
        (":" if side == ">" else "").rjust(n, "-") for side, n in zip(sides, widths, strict=True)
    ]
    for cells in rows[0], rule, *rows[1:]:
        yield f"| {' | '.join(map(_padded, cells, sides, widths))} |"


def _padded(cell: str, side: str, width: int) -> str:
    return f"{cell:{side}{width + len(cell) - display_width(cell)}}"
