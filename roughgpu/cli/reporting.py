"""The ``--report`` option."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.cli.outputs import output_path
from roughgpu.cli.streams import print_notes
from roughgpu.results.base import require_report

Report = Annotated[
    str | None, typer.Option(help="Also write a page about the result, as .html.", metavar="FILE")
]


def reporter(report: str | None, source: str) -> Callable[..., None]:
    """What writes the page, if one was asked for. Its faults are found here, before any work."""
    if report is None:
        return lambda *_: None
    require_report()
    from roughgpu.report.page import ENDINGS, MARK

    path = output_path(report, ENDINGS, source, mark=MARK)
    assert path

    def write(table: rg.DecisionTable, *results: Any) -> None:
        title = "Standard input" if source == "-" else Path(source).name
        rg.write_report(path, table, *results, title=title)
        print_notes([f"Wrote the report to {path}."])

    return write
