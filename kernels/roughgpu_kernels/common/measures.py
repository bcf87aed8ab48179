"""The measures of blocks that every backend gives. ``interface`` defines the words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from roughgpu_kernels.table import (
    HostArray,
)


@dataclass(frozen=True, eq=False)
class PairCounts:
    """What the blocks of one set of attributes say about the decision classes."""

    pairs: HostArray
    """(n_classes, n_classes) int64: the sum over blocks of (rows of p) × (rows of q) if p <= q."""
    outvoted: HostArray
    """(n_classes,) int64: each class's rows in blocks where another class has more."""
    positive: int
    """The size of the positive region: the rows in pure blocks."""
    errors: int
    """The rows outside their block's largest class."""
    alone: int
    """The rows that are their whole block."""
    n_groups: int
    """The number of groups, which is the length of the collapsed table."""
    entropy: int
    """The sum of ``entropy.n_log_n`` over blocks, less its sum over groups."""
    impurity: int
    """The rows that expect another class of a random other row of their block. A mixed block of n
    rows adds its ordered pairs of unlike classes over n − 1, as a double, times ``entropy.ONE``
    and rounded down."""

    @cached_property
    def conflicts(self) -> int:
        """The pairs of rows that are in one block and differ in class."""
        return int(self.pairs.sum() - self.pairs.trace())

    def disorder(self, total_weight: int) -> "Disorder":
        return Disorder(total_weight - self.positive, self.conflicts, self.entropy)


class Disorder(NamedTuple):
    """What the blocks of some attributes leave undecided. More attributes never leave more."""

    boundary: int
    """The rows in mixed blocks."""
    conflicts: int
    entropy: int


class LeafSums(NamedTuple):
    """The margins of the ``leaf_counts`` of some attributes."""

    leaf_classes: HostArray
    """(n_classes, n_leaves) int64."""
    by_leaf: HostArray
    """(n_values, n_leaves) doubles, as the tests need them."""
    by_class: HostArray
    """(n_values, n_classes) int64."""
    agreement: Callable[[float], HostArray]
    """Gives ``Counts.agreement`` of each attribute at a scale, with the leaves as blocks."""
