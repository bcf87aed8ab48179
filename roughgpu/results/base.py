"""Lets a result show itself as HTML in a notebook, and as a plot."""

import importlib.util
from typing import Any

from roughgpu.errors import require_extra


def require_report() -> None:
    require_extra("A report or plot", "report", ["jinja2", "matplotlib"])


class Result:
    def plot(self, ax: Any = None) -> Any:
        """Draw the result on matplotlib axes, by default those of a new figure. Returns them."""
        require_report()
        from roughgpu.report.plots import plot

        return plot(self, ax)

    def _repr_html_(self) -> str | None:
        """Without Jinja2 there is none, and a notebook shows the text."""
        if not importlib.util.find_spec("jinja2"):
            return None
        from roughgpu.report.page import fragment

        return fragment(self)
