"""The plots of a comparison: accuracy against size, and the critical-difference diagram."""

import itertools
import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

from roughgpu.batches.comparison.measures import ACCURACIES, classifier_of, kind_of
from roughgpu.batches.comparison.standings import Standings, both_ways, by_rank
from roughgpu.formatting import escape, fit_lines
from roughgpu.results import plots

WIDTH = 5.5
"""In inches. The labels can still be read when a phone shrinks the plot."""
MARKERS = "os^Dv"
LABEL_LETTERS = 18
BAR_STEP = 0.35
"""The distance between two bars of a diagram, where 1 is that between two labels."""


class Point(NamedTuple):
    method: str
    measure: str
    size: float
    accuracy: float
    is_baseline: bool


def mean_points(measures: Mapping[str, Standings]) -> list[Point]:
    """For each method and classifier, the mean size and accuracy over the same tables."""
    sizes = measures.get("fold_size") or measures.get("size")
    kind = next((kind for kind in map(kind_of, measures) if kind in ACCURACIES), None)
    return [
        Point(
            method,
            name,
            fmean(sizes.figures[table][method] for table in standings.tables),
            accuracy,
            method in standings.baselines,
        )
        for name, standings in measures.items()
        if sizes and kind_of(name) == kind
        for method, accuracy in standings.means.items()
        if all(method in sizes.figures[table] for table in standings.tables)
    ]


def scatter_size(points: list[Point]) -> tuple[float, float]:
    n_lines = sum(_label(point.method).count("\n") + 1 for point in points)
    return WIDTH, max(3, 0.8 + 0.23 * n_lines)


def accuracy_against_size(points: list[Point], ax: Any) -> None:
    """A colour for each method and a marker for each classifier."""
    from matplotlib.lines import Line2D

    hues = itertools.cycle(f"C{n}" for n in range(10) if n != 7)  # which is grey, as baselines are
    is_baseline = {point.method: point.is_baseline for point in points}
    colours = {method: plots.FAINT if is_baseline[method] else next(hues) for method in is_baseline}
    markers = dict(zip(dict.fromkeys(p.measure for p in points), itertools.cycle(MARKERS)))
    for method, measure, size, accuracy, _ in points:
        ax.plot(size, 100 * accuracy, markers[measure], color=colours[method], alpha=0.85)

    handles = [Line2D([], [], color=colour, linewidth=6) for colour in colours.values()]
    handles += [Line2D([], [], color="k", marker=m, ls="", mfc="none") for m in markers.values()]
    classifiers = [classifier_of(measure) or measure for measure in markers]
    labels = [_label(name) for name in (*colours, *classifiers)]
    place = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    legend = ax.legend(handles, [""] * len(labels), frameon=False, handlelength=1, **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **plots.PLAIN)  # as a label, a name that starts with _ may be dropped
    kind = kind_of(points[0].measure).replace("_", " ")
    ax.set(xlabel="mean number of attributes", ylabel=f"mean {kind}, %")
    ax.set_xlim(left=0)
    ax.grid(color="0.92")


def groups(standings: Standings) -> list[list[str]]:
    """The longest runs of methods, in the order of their ranks, of which no two differ."""
    methods, pairs = by_rank(standings), both_ways(standings)
    runs, end = [], 0
    for start in range(len(methods)):
        stop = start + 1
        while stop < len(methods):
            if any(pairs[method, methods[stop]].is_significant for method in methods[start:stop]):
                break
            stop += 1
        if stop > max(end, start + 1):
            runs.append(methods[start:stop])
        end = max(end, stop)
    return runs


def ranks_size(standings: Standings) -> tuple[float, float]:
    n_lines = max(_label(method).count("\n") + 1 for method in standings.methods)
    depth = math.ceil(len(standings.methods) / 2) + BAR_STEP * (len(groups(standings)) + 1)
    return WIDTH, 0.6 + depth * (0.12 + 0.16 * n_lines)


def critical_difference(standings: Standings, ax: Any) -> None:
    """An axis of ranks with a line from each method's to its name, and a bar for each group."""
    methods, ranks, bars = by_rank(standings), standings.mean_ranks, groups(standings)
    worst, n_left = max(len(methods), 2), math.ceil(len(methods) / 2)
    margin, top = 0.04 * (worst - 1), BAR_STEP * (len(bars) + 1) + 0.2
    for place, method in enumerate(methods):
        is_left = place < n_left
        edge = 1 - margin if is_left else worst + margin
        depth = top + (place if is_left else len(methods) - 1 - place)
        ax.plot([ranks[method]] * 2 + [edge], [0, depth, depth], color=plots.MAIN, linewidth=1)
        style = {"ha": "right" if is_left else "left", "va": "center", **plots.PLAIN}
        offset = {"xytext": (-3 if is_left else 3, 0), "textcoords": "offset points"}
        text = f"{_label(method)} ({ranks[method]:.2f})"
        ax.annotate(text, (edge, depth), annotation_clip=False, **offset, **style)
    for number, group in enumerate(bars, 1):
        ends = ranks[group[0]] - margin / 2, ranks[group[-1]] + margin / 2
        ax.plot(ends, [BAR_STEP * number] * 2, color="k", linewidth=3, solid_capstyle="butt")

    ax.set(xlim=(1 - margin, worst + margin), ylim=(top + max(n_left, 1) - 0.5, 0))
    ax.set(xlabel="mean rank", xticks=range(1, worst + 1, math.ceil(worst / 10)), yticks=[])
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.hlines(0, 1, worst, color="k", linewidth=0.8, clip_on=False)


def _label(name: str) -> str:
    return fit_lines(escape(name), LABEL_LETTERS, max_lines=3)
