"""Sections as HTML. The templates escape every text, so that no name or value is markup."""

from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import Any

from roughgpu.results.plots import as_svg
from roughgpu.results.sections import Section


def as_html(sections: Iterable[Section], max_rows: int, is_report: bool = False) -> str:
    """A ``div`` with the sections. In a report, it has larger headings and the plots."""
    return template("roughgpu.results", "fragment.html").render(
        sections=sections, max_rows=max_rows, is_report=is_report, as_svg=as_svg
    )


@cache
def template(package: str, name: str) -> Any:
    from jinja2 import Template

    return Template(resource(package, name), autoescape=True, trim_blocks=True, lstrip_blocks=True)


def resource(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text("utf-8")
