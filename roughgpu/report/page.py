"""A whole page of sections, which loads nothing else."""

import base64
import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import roughgpu
from roughgpu.errors import InputError
from roughgpu.formatting import escape
from roughgpu.reducts.results import Reduct
from roughgpu.report.sections import regions_section
from roughgpu.results.base import Result, require_report
from roughgpu.results.html import as_html, resource, template
from roughgpu.results.sections import Section
from roughgpu.rules.results import RuleSet
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_table
from roughgpu.utils.files import atomic_write, check_output_path

ENDINGS = (".html", ".htm")
MARK = b"<footer>Made by roughgpu "
"""The bytes by which a page of ours is known."""
PAGE_ROWS = 10_000


def write_report(
    path: str | os.PathLike[str], table: DecisionTable, *results: Any, title: str | None = None
) -> None:
    """Write one self-contained page about some results, and the table that they came from.

    It needs the ``report`` extra.

    Parameters
    ----------
    path : str or path-like
        The file to write, ending in ``.html`` or ``.htm``.
    table : DecisionTable
        The table that the results came from.
    *results
        Any results, in the order in which the page shows them.
    title : str, optional
        The heading of the page.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "report.html")
    >>> rg.write_report(path, table, rg.reduce(table), title="Trial")
    >>> "<h1>Trial</h1>" in path.read_text("utf-8")
    True
    >>> folder.cleanup()
    """
    require_report()
    check_table(table, "write_report")
    write_page(path, title or "roughgpu report", list(_all_sections(table, results)))


def write_page(
    path: str | os.PathLike[str], title: str, sections: Sequence[Section], is_wide: bool = False
) -> None:
    """A page that ``is_wide`` takes the whole window, and shows each table at its full length."""
    target, script = check_output_path(os.fspath(path), ENDINGS), resource(__package__, "sort.js")
    page = template(__package__, "page.html").render(
        title=escape(title),
        sections=sections,
        is_wide=is_wide,
        body=as_html(sections, PAGE_ROWS, is_report=True),
        style=resource(__package__, "style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=roughgpu.__version__,
    )
    with atomic_write(target) as file:
        file.write(page.encode(errors="backslashreplace"))


def _all_sections(table: DecisionTable, results: Sequence[Any]) -> Iterator[Section]:
    """The results, with the regions of the first that has attributes, and last the columns."""
    has_regions = False
    for result in results:
        if not isinstance(result, Result):
            raise InputError(f"A report shows results, and {type(result).__name__} is not one.")
        yield from result._html_sections(PAGE_ROWS)
        if isinstance(result, Reduct | RuleSet) and not has_regions:
            is_alike = (table.decision is None) == (result.decision is None)
            if not (is_alike and {*result.attributes} <= {*table.attributes}):
                raise InputError("A result is not of this table. Pass the table that it came from.")
            is_list = isinstance(result, RuleSet) and result.is_ordered
            if not (is_list or table.decision is None):  # lists and keys describe no regions
                has_regions = True
                beta = result.beta if isinstance(result, RuleSet) else None
                yield regions_section(table, result.attributes, beta)
    if table.columns:  # the table of baskets has only their weights
        yield from table._html_sections(PAGE_ROWS)
