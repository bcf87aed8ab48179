"""A plot for each kind of result. No text of a user's is read as mathematics or TeX."""

from collections.abc import Iterable, Mapping
from functools import singledispatch
from typing import Any

import numpy as np
from rich.text import Text

from roughgpu.approximations.api import Regions
from roughgpu.association.results import AssociationRules, Itemsets
from roughgpu.clustering.results import MEANINGS, Clustering, ClusteringAttribute
from roughgpu.evaluation.results import Evaluation
from roughgpu.formatting import escape
from roughgpu.reducts.dynamic.results import DynamicReducts
from roughgpu.reducts.enumeration.results import Reducts
from roughgpu.reducts.results import Reduct
from roughgpu.rules.results import RuleSet

SIZE = 8, 4
MAX_NAMES, MAX_LETTERS = 30, 32
MAX_POINTS = 2000
"""More are drawn as a density."""
PLAIN = {"parse_math": False, "usetex": False}
MAIN, FAINT = "#1f5fa8", "#9aa5b1"


def plot(result: Any, ax: Any = None) -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=SIZE, layout="constrained").subplots()
    draw(result, ax)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@singledispatch
def draw(result: Any, ax: Any) -> None:
    raise NotImplementedError(type(result))


@draw.register
def _search(reduct: Reduct, ax: Any) -> None:
    """The score at each step, with the attributes that are kept marked."""
    names, kept = [step.attribute for step in reduct.steps], set(reduct.attributes)
    places, scores = np.arange(len(names)) + 1, np.array([step.score for step in reduct.steps])
    is_kept = np.array([name in kept for name in names], bool)
    ax.plot(places, scores, color=FAINT, marker=".", label="step")
    if is_kept.any():
        ax.plot(places[is_kept], scores[is_kept], "o", color=MAIN, label="attribute kept")
        ax.legend(frameon=False)
    if len(names) <= MAX_NAMES:
        labels = _labels("start" if name is None else name for name in names)
        ax.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor", **PLAIN)
    ax.set(xlabel="step of the search", ylabel=f"score of {reduct.method}")


@draw.register
def _rules(rules: RuleSet, ax: Any) -> None:
    """How fast the rules' support falls off."""
    rows = sorted((rule.correct for rule in rules), reverse=True)
    marker = "." if len(rows) <= 100 else ""
    ax.plot(range(1, len(rows) + 1), rows, color=MAIN, marker=marker)
    ax.set(xlabel="rules, the broadest first", ylabel="rows that a rule gets right", ylim=(0, None))
    ax.locator_params(integer=True)


@draw.register
def _clusters(found: Clustering, ax: Any) -> None:
    sizes = {str(number): cluster.size for number, cluster in enumerate(found.clusters)}
    _bars(ax, sizes, "rows", "cluster", MAIN if found.decision is None else FAINT)
    if found.decision is not None:
        rows = [cluster.in_majority for cluster in found.clusters[:MAX_NAMES]]
        ax.barh(range(len(rows)), rows, color=MAIN, label="of the commonest class")
        ax.legend(frameon=False, loc="lower right")


@draw.register
def _attribute_scores(found: ClusteringAttribute, ax: Any) -> None:
    firsts = {name: np.append(found.scores[name], 0)[0] for name in found.ranking}
    _bars(ax, firsts, f"first of: {MEANINGS[found.method]}", "attribute")


@draw.register
def _accuracy(found: Evaluation, ax: Any) -> None:
    """Each classifier's accuracy after each selection, with its deviation over the folds."""
    selections = found.selections.values()
    places, classifiers = np.arange(len(selections)), list(next(iter(selections)).scores)
    for number, name in enumerate(classifiers):
        scores = [own.scores[name] for own in selections]
        shares = 100 * np.array([(score.accuracy, score.deviation) for score in scores])
        offset = 0.12 * (number - (len(classifiers) - 1) / 2)
        ax.errorbar(
            shares[:, 0], places + offset, xerr=shares[:, 1], fmt="os^Dv"[number], label=name
        )
    labels = zip(_labels(found.selections), selections, strict=True)
    ax.set_yticks(places, [f"{label} ({own.n_attributes:.1f})" for label, own in labels], **PLAIN)
    ax.set(xlabel="accuracy, %", ylabel="selection (attributes)", ylim=(len(places) - 0.5, -0.5))
    if classifiers:
        ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


@draw.register
def _itemsets(found: Itemsets, ax: Any) -> None:
    lengths, counts = np.unique(found.measure("length"), return_counts=True)
    ax.bar(lengths, counts, color=MAIN)
    ax.set(xlabel="items", ylabel="itemsets")
    ax.locator_params(integer=True)


@draw.register
def _association_rules(found: AssociationRules, ax: Any) -> None:
    points = found.measure("support"), found.measure("confidence")
    if len(found) <= MAX_POINTS:
        ax.plot(*points, "o", color=MAIN, alpha=0.5)
    else:
        ax.figure.colorbar(ax.hexbin(*points, gridsize=40, bins="log"), ax=ax, label="rules")
    ax.set(xlabel="support", ylabel="confidence")


@draw.register
def _regions(found: Regions, ax: Any) -> None:
    _bars(ax, {name: rows for name, (rows, _) in found.sizes().items()}, "rows", "region")


@draw.register
def _occurrences(found: Reducts, ax: Any) -> None:
    _bars(ax, _falling(found.occurrences), "reducts that have it", "attribute")


@draw.register
def _core_stability(found: DynamicReducts, ax: Any) -> None:
    _bars(ax, _falling(found.core_stability), "share of samples with it in their core", "attribute")
    ax.axvline(found.threshold, color=FAINT, linestyle="--")


def _bars(ax: Any, values: Mapping[str, Any], measure: str, kind: str, colour: str = MAIN) -> None:
    names = list(values)[:MAX_NAMES]
    ax.barh(range(len(names)), [values[name] for name in names], color=colour)
    ax.set_yticks(range(len(names)), _labels(names), size=10 if len(names) < 20 else 7, **PLAIN)
    more = f", the first {len(names)} of {len(values):,}" if len(names) < len(values) else ""
    ax.set(xlabel=measure, ylabel=kind + more, ylim=(len(names), -1))


def _falling(values: Mapping[str, Any]) -> dict[str, Any]:
    return dict(sorted(values.items(), key=lambda pair: -pair[1]))


def _labels(names: Iterable[str]) -> list[str]:
    texts = [Text(escape(name)) for name in names]
    for text in texts:
        text.truncate(MAX_LETTERS, overflow="ellipsis")  # in which a wide letter counts twice
    return [text.plain for text in texts]
