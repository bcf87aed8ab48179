"""Sections as a LaTeX document, in which no name is a command. Each table is a float of its own."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from roughgpu.results.sections import Section

PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx} % the tables need only these two"""
COMMANDS = {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # which the end of the row before would take
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "\n": " ",
}
UNKNOWN_TO_PDFTEX = r"[^\x00-\u017e]|[ĦħĸĿŀŉŦŧ]"
GREEK = {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): name
    for name in ("alpha", "beta", "gamma", "delta", "epsilon", "theta", "lambda", "mu", "sigma")
}
"""The letters that name parameters, and so may be in a method's label."""
MAX_ROWS = 50
"""The most rows of a float, apart from its header and footer. They fit a page of either size."""


def as_latex(sections: Iterable[Section]) -> str:
    body = "\n\n".join(block for section in sections for block in _blocks(section))
    lines = [PREAMBLE, *_stand_ins(body), r"\begin{document}", "", body, "", r"\end{document}"]
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    parts = re.split("(?<=[-,'])(?=[-,'])", text)  # two of these would join into another sign
    return "{}".join(part.translate(str.maketrans(COMMANDS)) for part in parts)


def _prose(text: str) -> str:
    """Sentences, with TeX's own opening quotes before the names in them."""
    return re.sub(r"(?<=\s)'", "`", escaped(text))


def _stand_ins(body: str) -> Iterator[str]:
    """Lines that have pdfLaTeX print the code point of a letter that it lacks, and not stop."""
    if letters := sorted({*re.findall(UNKNOWN_TO_PDFTEX, body)}):
        yield r"\ifdefined\DeclareUnicodeCharacter % XeLaTeX and LuaLaTeX take these from a font"
        for letter in letters:
            code = f"{ord(letter):04X}"
            stand_in = rf"\ensuremath{{\{GREEK[letter]}}}" if letter in GREEK else f"[U+{code}]"
            yield rf"\DeclareUnicodeCharacter{{{code}}}{{{stand_in}}}"
        yield r"\fi"


def _blocks(section: Section) -> Iterator[str]:
    if not section.display_rows:
        yield from map(_prose, section.paragraphs)
        return
    rows = [list(map(escaped, row)) for row in section.display_rows]
    for row, column in section.bold_cells:
        rows[row][column] = rf"\textbf{{{rows[row][column]}}}"
    header, *rows = rows
    footer = [list(map(escaped, row)) for row in section.footer]
    for start in range(0, len(rows), MAX_ROWS):
        rest = section.paragraphs if start == 0 else ["Continued."]
        caption = _prose(" ".join([f"{section.heading}.", *rest]))
        parts = [[header], rows[start : start + MAX_ROWS]]
        if footer and start + MAX_ROWS >= len(rows):
            parts.append(footer)
        yield _float(caption, section.alignments, parts)


def _float(caption: str, alignments: str, parts: Sequence[Sequence[Sequence[str]]]) -> str:
    """A table with a rule between its parts, which shrinks if it is wider than the text."""
    bodies = ["\n".join(rf"{' & '.join(row)} \\" for row in rows) for rows in parts]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{caption}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignments.replace('<', 'l').replace('>', 'r')}}}",
        r"\toprule",
        "\n\\midrule\n".join(bodies),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines)
