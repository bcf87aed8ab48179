"""What a set of attributes must preserve, as the pairs of rows that it must tell apart.

Each criterion gives every block of all attributes a label. A set preserves the criterion exactly
when none of its own blocks mixes labels, so one set of primitives serves them all.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from roughgpu.errors import unknown_name_error
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Attributes, Backend, PairCounts, Witnesses
from roughgpu_kernels.table import HostArray, to_host

Pair: TypeAlias = tuple[int, int]

PRESERVED = ("discernibility", "entropy", "decision", "positive")


def checked(preserve: Any) -> str:
    if not isinstance(preserve, str) or preserve not in PRESERVED:
        raise unknown_name_error("criterion to preserve", preserve, PRESERVED)
    return preserve


class Criterion:
    def __init__(self, backend: Backend, preserve: str = "discernibility") -> None:
        self.table, self.backend = backend.table, backend
        self.n_attributes = len(self.table.sizes)
        is_classes = preserve == "discernibility" or not self.totals.conflicts
        self.labels = None if is_classes else backend.labelled(preserve)
        """``None`` if a row's label is its class."""
        self.views = [backend] if self.labels is None else self.labels.views

    @cached_property
    def totals(self) -> PairCounts:
        """The counts of all attributes."""
        return self.backend.pair_counts([range(self.n_attributes)])[0]

    def must_tell_apart(self, pairs: HostArray) -> HostArray:
        """Which of some pairs of unequal rows, if both are present."""
        digits = (to_host(view.table.classes) for view in self.views)
        return np.logical_or.reduce([own[pairs[:, 0]] != own[pairs[:, 1]] for own in digits])

    def suffice(self, members: HostArray) -> HostArray:
        """Whether each of some subsets preserves the criterion."""
        return np.logical_and.reduce([view.suffice(members) for view in self.views])

    def holds(self, attributes: Iterable[int]) -> bool:
        return bool(self.suffice(bitsets.members_of([attributes], self.n_attributes))[0])

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Some pairs that the attributes should tell apart and do not, if there are any."""
        for view in self.views:
            if len((found := view.witnesses(attributes, n_rows, n_windows)).rows):
                break
        return found

    def with_unlike_classes(self, pair: Pair) -> Pair:
        """Two rows that equal a witness's on every attribute, and differ in class."""
        classes = self.table.classes
        if self.labels is None or classes[pair[0]].item() != classes[pair[1]].item():
            return pair
        for own, other in pair, pair[::-1]:  # their labels differ, so one has such a twin
            if (twin := self.labels.twin(own)) is not None:
                return min(twin, other), max(twin, other)
        raise AssertionError("rows of one class in pure blocks have one label")
