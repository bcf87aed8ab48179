"""What a set of attributes must preserve, as the pairs of rows that it must tell apart.

Each criterion gives every block of all attributes a label. A set preserves the criterion exactly
when none of its own blocks mixes labels, so one set of primitives serves them all.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Generic, Literal, TypeAlias, TypeVar, get_args

import numpy as np

from roughgpu.errors import check_choice
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.labels import FindTwin
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.interface import Counts, Partition
from roughgpu_kernels.table import Attributes, HostArray

Pair: TypeAlias = tuple[int, int]

B_co = TypeVar("B_co", bound=Counts, covariant=True)
"""The interface that a search needs: ``Counts``, or the whole ``Backend``."""

Preserve: TypeAlias = Literal["discernibility", "entropy", "decision", "positive"]
PRESERVED: tuple[str, ...] = get_args(Preserve)


def check_preserve(preserve: object) -> str:
    return check_choice("criterion to preserve", preserve, PRESERVED)


class Criterion(Generic[B_co]):
    def __init__(self, backend: B_co, preserve: str = "discernibility") -> None:
        self.backend, self.n_attributes = backend, len(backend.sizes)
        self.views = [backend]
        """The table with each digit of the labels as its classes."""
        self.find_twin: FindTwin | None = None
        """``None`` if a row's label is its class."""
        backend.expect_many_passes()
        if preserve != "discernibility" and self.totals.conflicts:
            self.views, self.find_twin = backend.labelled(preserve)

    @cached_property
    def totals(self) -> PairCounts:
        """The pair counts of all attributes together."""
        return self.backend.counts(range(self.n_attributes))

    def counts(self, attributes: Attributes) -> PairCounts:
        """The pair counts of some attributes. Those of all are counted only once."""
        is_all = len(attributes) == self.n_attributes
        return self.totals if is_all else self.backend.counts(attributes)

    def partition(self, attributes: Attributes) -> Partition:
        """The blocks of some attributes, for a search to refine. Equal rows may be merged first."""
        backend = self.backend.collapse_if_halved(range(self.n_attributes), self.totals.n_groups)
        return backend.partition(attributes)

    def must_tell_apart(self, pairs: HostArray) -> HostArray:
        """Whether the labels differ, for each of (n_pairs, 2) unequal rows that are present."""
        digits = (view.table.entries(pairs, self.n_attributes) for view in self.views)
        return np.logical_or.reduce([digit[:, 0] != digit[:, 1] for digit in digits])

    def suffice(self, members: HostArray) -> HostArray:
        """Whether each of some subsets preserves the criterion."""
        return np.logical_and.reduce([view.suffice(members) for view in self.views])

    def holds(self, attributes: Iterable[int]) -> bool:
        return bool(self.suffice(bitsets.members_of([attributes], self.n_attributes))[0])

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Some pairs that the attributes should tell apart and do not, if there are any."""
        for view in self.views:
            if len((witnesses := view.witnesses(attributes, n_rows, n_windows)).rows):
                break
        return witnesses

    def with_unlike_classes(self, pair: Pair) -> Pair:
        """Two rows that equal a witness's on every attribute, and differ in class."""
        class_of = self.backend.class_of
        if self.find_twin is None or class_of(pair[0]) != class_of(pair[1]):
            return pair
        for row, other in pair, pair[::-1]:  # their labels differ, so one has such a twin
            if (twin := self.find_twin(row)) is not None:
                return min(twin, other), max(twin, other)
        raise AssertionError("rows of one class in pure blocks have one label")
