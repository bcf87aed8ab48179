"""Helpers for all plots. No text of a user's is read as mathematics or TeX."""

import io
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from roughgpu.formatting import escape
from roughgpu.results.sections import Draw

SIZE = 8, 4
MAX_NAMES, MAX_LETTERS = 30, 32
PLAIN = {"parse_math": False, "usetex": False}
MAIN, FAINT = "#1f5fa8", "#9aa5b1"


def plot(draw: Draw, ax: Any) -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=SIZE, layout="constrained").subplots()
    draw(ax)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_svg(draw: Draw, size: tuple[float, float] | None) -> str:
    """A plot as an ``svg`` element whose labels are text, which matplotlib escapes."""
    import matplotlib
    from matplotlib.figure import Figure

    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "roughgpu", "text.usetex": False}
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        figure, text = Figure(size or SIZE, layout="constrained"), io.StringIO()
        plot(draw, figure.subplots())
        figure.savefig(text, format="svg", metadata=no_metadata)
    return "<svg" + text.getvalue().partition("<svg")[2]


def bars(ax: Any, values: Mapping[str, Any], xlabel: str, ylabel: str, colour: str = MAIN) -> None:
    """Draw a horizontal bar for each of the first ``MAX_NAMES`` values."""
    names = list(values)[:MAX_NAMES]
    ax.barh(range(len(names)), [values[name] for name in names], color=colour)
    ax.set_yticks(range(len(names)), tick_labels(names), size=10 if len(names) < 20 else 7, **PLAIN)
    more = f", the first {len(names)} of {len(values):,}" if len(names) < len(values) else ""
    ax.set(xlabel=xlabel, ylabel=ylabel + more, ylim=(len(names), -1))


def tick_labels(names: Iterable[str]) -> list[str]:
    from rich.text import Text

    texts = [Text(escape(name)) for name in names]
    for text in texts:
        text.truncate(MAX_LETTERS, overflow="ellipsis")  # in which a wide letter counts twice
    return [text.plain for text in texts]
