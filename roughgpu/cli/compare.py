"""The ``compare`` command."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from roughgpu.cli.options import Json, given, option
from roughgpu.cli.outputs import output_path
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError, check_choice
from roughgpu.results.base import require_report

FORMATS = ("text", "markdown", "latex", "csv")


def compare(
    folder: Annotated[str, typer.Argument(help="The --out of a batch.")],
    form: Annotated[
        str | None, option("NAME", "text (default), markdown, latex or csv.", "--format")
    ] = None,
    method: Annotated[
        list[str] | None, option("NAME", "A method to rank; all by default. Repeatable.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        option(
            "NAME",
            "accuracy, size, stability and time (default), balanced_accuracy, fold_size, "
            "fold_time, table_time, or one classifier's, as accuracy:tree. Repeatable.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        option("OPTION=VALUE", "Leave out results with another value, as seed=1. Repeatable."),
    ] = None,
    level: Annotated[float | None, option("P", "The level of the tests; 0.05 by default.")] = None,
    report: Annotated[str | None, option("FILE", "Also write a page about it, as .html.")] = None,
    as_json: Json = False,
) -> None:
    """Compare the methods of a batch over its tables, with ranks and tests."""
    from roughgpu.batches.comparison import api

    with working(None, is_local=False):
        if form and as_json:
            raise InputError("--json is a format of its own. Leave out either it or --format.")
        form = check_choice("format", "text" if form is None else form, FORMATS)
        page = _page_path(report)
        options = {"methods": method, "measures": measure, "level": level}
        comparison = api.compare(folder, where=dict(map(_value, where or [])), **given(options))
        if page:
            from roughgpu.report.page import PAGE_ROWS, write_page

            sections = list(comparison._html_sections(PAGE_ROWS))
            write_page(page, f"Comparison: {Path(folder).resolve().name}", sections, is_wide=True)
            print_notes([f"Wrote the report to {page}."])
    if form != "text":  # the output is then seldom on the screen
        print_notes(comparison.notes)
    print_result(
        comparison.to_dict() if as_json else getattr(comparison, f"to_{form}")().rstrip("\n")
    )


def _page_path(requested: str | None) -> Path | None:
    if requested is None:
        return None
    require_report()
    from roughgpu.report.page import ENDINGS

    return output_path(requested, ENDINGS, mark=b"<title>Comparison: ")


def _value(text: str) -> tuple[str, Any]:
    """An option and its value, which is a number if it can be, so that 0.10 finds 0.1."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--where takes an option and its value, as seed=1, and not {text!r}.")
    name = name.lstrip("-").replace("-", "_")
    with contextlib.suppress(ValueError):
        return name, json.loads(value)
    return name, value
