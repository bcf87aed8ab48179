"""What methods are compared by, and where a stored result has each figure."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from roughgpu.batches.results import StoredResult
from roughgpu.formatting import escape


class Measure(NamedTuple):
    title: str
    header: str
    """The title in a word or two."""
    is_higher_better: bool
    decimals: int
    unit: str = ""


MEASURES = {
    "accuracy": Measure("Accuracy of {}", "{}, %", True, 1, "%"),
    "balanced_accuracy": Measure("Balanced accuracy of {}", "{}, balanced %", True, 1, "%"),
    "size": Measure("Attributes kept of the whole table", "size", False, 0),
    "fold_size": Measure("Attributes kept in the mean fold", "fold size", False, 1),
    "stability": Measure("Stability over the folds", "stability", True, 2),
    "time": Measure("Time to select", "time, ms", False, 1, "ms"),
    "table_time": Measure("Time to select from the whole table", "table time, ms", False, 1, "ms"),
    "fold_time": Measure("Time to select in the mean fold", "fold time, ms", False, 1, "ms"),
}
DEFAULT_MEASURES: tuple[str, ...] = ("accuracy", "size", "stability", "time")
ACCURACIES = ("accuracy", "balanced_accuracy")
"""The kinds that give a measure for each classifier, with a name such as ``accuracy:tree``."""


def kind_of(name: str) -> str:
    return name.partition(":")[0]


def classifier_of(name: str) -> str:
    return name.partition(":")[2]


def measure_of(name: str) -> Measure:
    measure, classifier = MEASURES[kind_of(name)], escape(classifier_of(name))
    return measure._replace(
        title=measure.title.format(classifier).removesuffix(" of "),
        header=measure.header.format(classifier or "accuracy"),
    )


def method_figures(result: StoredResult) -> dict[str, float]:
    """The figures of a result's method, by the name of their measure."""
    figures = {"size": len(result["attributes"]), "table_time": result["seconds"]["reduce"]}
    if "evaluation" in result:
        selection = result["evaluation"]["selection"]
        figures |= _accuracies(selection)
        figures["fold_size"] = selection["n_attributes"]
        figures["stability"] = selection["stability"]
        figures["fold_time"] = selection["seconds"]
    return figures


def baseline_figures(result: StoredResult) -> dict[str, float]:
    """The figures of all attributes, on the folds of an evaluated result."""
    baseline = result["evaluation"]["baseline"]
    sizes = {"size": result["attributes_before"], "fold_size": baseline["n_attributes"]}
    return sizes | dict(_accuracies(baseline))


def _accuracies(selection: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for kind in ACCURACIES:
        for classifier, figure in selection[kind].items():
            yield f"{kind}:{classifier}", figure
