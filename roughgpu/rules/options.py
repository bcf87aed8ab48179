"""Chooses the method of ``induce_rules``, and checks the options that name classes."""

from collections.abc import Iterable, Mapping
from itertools import chain
from operator import attrgetter
from typing import Any, Literal, TypeAlias

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import Config
from roughgpu.errors import InputError
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_fraction, class_number
from roughgpu.utils.choices import check_options, owner_of, without_none
from roughgpu_kernels.table import HostArray

RuleMethod: TypeAlias = Literal["auto", "pruned", "covering", "lem2", "local"]
OPTIONS = {
    "pruned": ("max_rules", "min_confidence", "class_weight", "classes"),
    "covering": ("kind", "quality", "beta"),
    "lem2": ("kind", "beta"),
    "local": ("exhaustive",),
}
"""Each method, with the options that not every method takes."""
MIN_ROWS = 50
"""Fewer rows are mostly examples that are meant exactly, and too few for conditions to pay."""
MAX_WEIGHT_RATIO = 10**9


def method_for(table: DecisionTable, method: str, given: Mapping[str, Any]) -> str:
    """The method that runs, with these options of ``induce_rules``."""
    asked = without_none({**given, "exhaustive": given.get("exhaustive") or None})
    options = [name for name in asked if name in chain(*OPTIONS.values())]
    if method == "auto":
        n_rows = table.total_weight if table.weights_are_counts else table.n_rows
        by_size = "covering" if n_rows < MIN_ROWS else "pruned"
        method = next((owner_of(option, OPTIONS) for option in options), by_size)
    check_options("method", method, options, {"auto": (), **OPTIONS})
    return method


def chosen_classes(table: DecisionTable, classes: Any) -> list[int] | None:
    """The sorted positions of one class or of several."""
    if classes is None:
        return None
    is_one = isinstance(classes, str | bytes) or not isinstance(classes, Iterable)
    if not (
        numbers := {class_number(table.classes, c) for c in ([classes] if is_one else classes)}
    ):
        raise InputError("classes is empty. Name the classes that rules may give, or leave it out.")
    return sorted(numbers)


def class_weights(table: DecisionTable, class_weight: Any, config: Config) -> HostArray | None:
    """A weight for each class, as in scikit-learn."""
    if class_weight is None:
        return None
    n_classes, weights = len(table.classes), np.ones(len(table.classes))
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            exact = check_fraction(
                "A class's weight", weight, "a number from 1e-100 to 1e100", 1e100, 1e-100
            )
            weights[class_number(table.classes, label)] = exact
        if weights.max() > MAX_WEIGHT_RATIO * weights.min():
            raise InputError(f"No class may weigh over {MAX_WEIGHT_RATIO:,} times another.")
        return weights
    if not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise InputError(
            f"class_weight must be 'balanced' or a dict of weights by class, not {class_weight!r}."
        )
    encoded = table.encoded
    if encoded.on_device:
        sizes = np.array(dispatch.run(attrgetter("class_sizes"), encoded, config)[0], float)
    else:
        sizes = np.bincount(encoded.host_classes(), encoded.host_weights(), n_classes)
    return sizes.sum() / n_classes / np.maximum(sizes, 1)
