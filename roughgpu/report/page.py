"""Sections as HTML: a whole page that needs nothing else, or a fragment for a notebook."""

import base64
import hashlib
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import resources
from typing import Any

import roughgpu
from roughgpu.errors import InputError
from roughgpu.formatting import escape
from roughgpu.reducts.results import Reduct
from roughgpu.report.sections import Section, regions_section, sections
from roughgpu.results.base import require_report
from roughgpu.rules.results import RuleSet
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_table
from roughgpu.utils.files import atomic_write, check_output_path

ENDINGS = (".html", ".htm")
MARK = b"<footer>Made by roughgpu "
"""What every page of ours has."""
PAGE_ROWS, NOTEBOOK_ROWS = 10_000, 20


def write_report(
    path: str | os.PathLike[str], table: DecisionTable, *results: Any, title: str | None = None
) -> None:
    """Write one self-contained page about some results, and the table that they came from.

    It needs the ``report`` extra.
    """
    require_report()
    check_table(table, "write_report")
    write_page(path, title or "roughgpu report", list(_all_sections(table, results)))


def write_page(path: str | os.PathLike[str], title: str, parts: Sequence[Section]) -> None:
    target, script = check_output_path(os.fspath(path), ENDINGS), _file("sort.js")
    page = _template("page.html").render(
        title=escape(title),
        sections=parts,
        most=PAGE_ROWS,
        svg=_svg,
        style=_file("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=roughgpu.__version__,
    )
    with atomic_write(target) as file:
        file.write(page.encode(errors="backslashreplace"))


def fragment(result: Any) -> str:
    parts = list(sections(result, NOTEBOOK_ROWS))
    return _template("fragment.html").render(sections=parts, most=NOTEBOOK_ROWS, svg=None)


def _all_sections(table: DecisionTable, results: Sequence[Any]) -> Iterator[Section]:
    """The results, with the regions of the first that has attributes, and last the columns."""
    has_regions = False
    for result in results:
        yield from sections(result, PAGE_ROWS)
        if isinstance(result, Reduct | RuleSet) and not has_regions:
            has_regions = True
            if table.decision is None or not {*result.attributes} <= {*table.attributes}:
                raise InputError("A result is not of this table. Pass the table that it came from.")
            yield regions_section(table, result.attributes)
    yield from sections(table, PAGE_ROWS)


def _svg(result: Any) -> str:
    """The result's plot, whose text is text. matplotlib escapes it."""
    import matplotlib
    from matplotlib.figure import Figure

    from roughgpu.report.plots import SIZE, plot

    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "roughgpu", "text.usetex": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        figure, text = Figure(SIZE, layout="constrained"), io.StringIO()
        plot(result, figure.subplots())
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return "<svg" + text.getvalue().partition("<svg")[2]


@cache
def _template(name: str) -> Any:
    import jinja2

    loader = jinja2.FunctionLoader(_file)
    return jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    ).get_template(name)


def _file(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
