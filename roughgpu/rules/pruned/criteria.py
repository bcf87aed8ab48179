"""What the user asks of a list, and what its conditions must pay."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.rules.pruned.training import Training
from roughgpu_kernels.host.steps import CodeTest
from roughgpu_kernels.table import Array

MIN_PRICE = 0.5
"""The errors that a condition must save, however short the table."""
PRICE_PER_ERROR = 1e-4
MAX_PRICE_PER_ROW = 1e-3
"""On a long table, it must save this fraction of the majority's errors, or of its own class."""


class Limits(NamedTuple):
    """The checked options of the method."""

    max_rules: int | None
    max_length: int | None
    min_confidence: Fraction | int
    min_correct: Fraction | int
    classes: Sequence[int] | None
    """The classes that may have rules, or ``None`` for all."""


class Style(NamedTuple):
    """What the lists that compete differ in."""

    paid: float
    """The fraction of its own description that a new rule must save."""
    classes: Sequence[int] | None
    """The classes that get rules, or ``None`` for all."""


class Criteria:
    """The limits and prices of one search. A ``breadth`` above 1 asks for broader rules."""

    def __init__(
        self, training: Training, limits: Limits, style: Style, breadth: float = 1
    ) -> None:
        self.training, self.limits, self.breadth = training, limits, breadth
        sizes, n_attributes = training.class_sizes, len(training.sizes)
        self.paid = style.paid
        self.classes = range(len(sizes)) if style.classes is None else style.classes
        self.max_length = n_attributes if limits.max_length is None else limits.max_length
        scaled = np.minimum(
            PRICE_PER_ERROR * (sizes.sum() - sizes.max()), MAX_PRICE_PER_ROW * sizes
        )
        self.prices: list[float] = (breadth * np.maximum(scaled, MIN_PRICE)).tolist()
        """For each class, the errors that a condition of its rules must save."""
        self._nats = [math.log(2 * n_attributes * max(size - 1, 1)) for size in training.sizes]

    def nats(self, test: CodeTest) -> float:
        """The length of a condition's description: its attribute, its value and its side."""
        return self._nats[test.attribute]

    def allow(self, decided: Array, class_number: int) -> bool:
        """Whether a rule that decides these rows is confident and broad enough for the user."""
        if not (self.limits.min_confidence or self.limits.min_correct):
            return True
        counts = self.training.class_counts(decided)
        min_correct = max(self.limits.min_confidence * int(counts.sum()), self.limits.min_correct)
        return bool(int(counts[class_number]) >= min_correct)

    def default(self, left: Array, otherwise: int | None = None) -> int:
        """The largest class among the rows left. If only some may have rules, it is another."""
        training = self.training
        counts = training.class_observations(left)
        if otherwise is not None and not counts.any():
            return otherwise
        if len(self.classes) < len(counts):
            counts[list(self.classes)] = -1
        return int(np.lexsort([-training.class_sizes, -counts])[0])
