"""The primitives that methods are written against. Every backend gives the same counts.

A *block* of some attributes is a set of rows that agree on all of them, and a *cell* is the
rows of one class within a block. Counts of rows are weighted.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import ItemBits, Supports
from roughgpu_kernels.common.labels import Labelled, Labels, digits
from roughgpu_kernels.common.neighbours import Neighbours
from roughgpu_kernels.host.row_sets import Intersections, RowSets
from roughgpu_kernels.host.rule_growth import Conditions, Grow, Quality
from roughgpu_kernels.table import CLASS, WEIGHT, Array, EncodedTable, HostArray, pad

Attributes: TypeAlias = Sequence[int]


@dataclass(frozen=True, eq=False)
class PairCounts:
    """What the blocks of one set of attributes say about the classes."""

    pairs: HostArray
    """For classes p <= q, the sum over blocks of (rows of p) × (rows of q); 0 for p > q."""
    outvoted: HostArray
    """Per class, its rows in blocks where another class has more."""
    positive: int
    """Rows in blocks with one class."""
    errors: int
    """Rows outside their block's largest class."""
    alone: int
    """Rows that are their whole block."""
    cells: int
    """The number of cells, which is the length of the collapsed table."""
    entropy: int
    """The sum of ``entropy.n_log_n`` over blocks, less that over cells."""

    @property
    def conflicts(self) -> int:
        """Pairs of rows that share a block and differ in class."""
        return int(self.pairs.sum() - self.pairs.trace())

    def disorder(self, n_rows: int) -> "Disorder":
        return Disorder(n_rows - self.positive, self.conflicts, self.entropy)


class Disorder(NamedTuple):
    """What the blocks of some attributes leave undecided. More attributes never leave more."""

    boundary: int
    """Rows in blocks with several classes."""
    conflicts: int
    entropy: int


class Witnesses(NamedTuple):
    """Pairs of unequal rows, of different classes, that some attributes fail to tell apart."""

    rows: HostArray
    """Shape (pairs, 2): the earlier row, then the later."""
    differences: HostArray
    """Shape (attributes, pairs): whether the pair differs on the attribute."""


class RowOverrides(NamedTuple):
    """Other classes or weights for the rows of a table, on the host. ``None`` keeps them."""

    classes: HostArray | None = None
    weights: HostArray | None = None

    def applied(self, table: EncodedTable, move: Callable[[HostArray], Array]) -> EncodedTable:
        if self.classes is not None:
            n_classes = int(self.classes.max()) + 1
            table = replace(table, classes=move(pad(self.classes, CLASS)), n_classes=n_classes)
        if self.weights is not None:
            table = replace(table, weights=move(pad(self.weights, WEIGHT)))
        return table


class Backend(Protocol):
    """One table, held where the backend computes, and the primitives on it."""

    table: EncodedTable

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        """For each attribute, its rows by value and class, with shape (values, classes).

        Values times classes must be below 2**32. ``pair_counts`` has no such bound.
        """

    def partition(self, attributes: Attributes) -> HostArray:
        """For each row, the first row of its block; ``NO_ROW`` for an absent row."""

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        """The counts over the blocks of each subset."""

    def extensions(self, attributes: Attributes, candidates: Attributes) -> list[Disorder]:
        """The disorder of some attributes with each candidate in turn."""

    def suffice(self, members: HostArray) -> HostArray:
        """Whether each of some subsets has no witness. ``members[s, a]`` says if s holds a."""

    def differences(self, ours: range, theirs: range, known: HostArray) -> HostArray:
        """The sets of attributes on which an earlier row and a later one of another class differ.

        The earlier is one of ours, and the later one of theirs. Sets are as ``bitsets.distinct``
        gives them, without the empty one and those that hold the whole of a known one.
        """

    def intersections(self, sets: RowSets) -> Intersections:
        """Keeps some sets of rows where the backend computes, to count them within others."""

    def grower(self, conditions: Conditions, quality: Quality | None) -> Grow:
        """Prepares to grow rules of some conditions, as ``growing`` defines it."""

    def item_bits(self, lines: HostArray, codes: HostArray) -> ItemBits:
        """The rows of each item, which is a code on a line of ``item_bits.column``."""

    def supports(self, bits: ItemBits) -> Supports:
        """Keeps the rows of some items where the backend computes, to count those of itemsets."""

    def neighbours(self, k: int) -> Neighbours:
        """Prepares to compare rows with their k nearest in each class."""

    def distance_sums(self, gaps: ValueDistances) -> HostArray:
        """The sums of ``distances``, over the pairs of each row of a run with every later row."""

    def view(self, rows: RowOverrides) -> "Backend":
        """The same codes, not copied, with other classes or weights."""

    def labelled(self, preserve: str) -> Labelled:
        """The table under the labels of a criterion, as ``labels`` defines them."""

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Some witnesses among the first ``n_rows`` rows: up to three from each of even windows.

        There is none exactly when ``attributes`` leave those rows no more conflicts than all
        attributes do. ``pairing`` says which ones are chosen.
        """

    def collapse(self, attributes: Attributes) -> "Backend":
        """A table of the first row of each cell, in order, weighted by the rows of the cell.

        Counts over any subset of ``attributes`` are the same on it as on this table.
        """


class LabelledViews:
    """``Backend.labelled`` as it is defined."""

    def __init__(self, backend: Backend, preserve: str) -> None:
        table = backend.table
        labels = Labels.of(table, backend.partition(range(len(table.sizes))), preserve)
        self.views = [backend.view(RowOverrides(classes=digit)) for digit in digits(labels.by_row)]
        self._labels = labels

    def twin(self, row: int) -> int | None:
        return self._labels.twin(row)


def without_classes(backend: Backend) -> Backend:
    """The same rows, all in one class."""
    table = backend.table
    return (
        backend
        if table.n_classes == 1
        else backend.view(RowOverrides(np.zeros(table.n_rows, CLASS)))
    )


def suffice_by_witnesses(backend: Backend, members: HostArray) -> HostArray:
    """``Backend.suffice`` as it is defined."""
    subsets, n_rows = (np.flatnonzero(line).tolist() for line in members), backend.table.n_rows
    return np.array([not len(backend.witnesses(s, n_rows, 1).rows) for s in subsets], bool)


def extensions_by_pair_counts(
    backend: Backend, attributes: Attributes, candidates: Attributes
) -> list[Disorder]:
    """``Backend.extensions`` as it is defined, in batches of about 32 MB."""
    n_rows = sum(math.isqrt(n) for n in backend.pair_counts([[]])[0].pairs.diagonal().tolist())
    step = max(min(2**22 // backend.table.n_classes**2, 1024), 1)
    return [
        counts.disorder(n_rows)
        for start in range(0, len(candidates), step)
        for counts in backend.pair_counts(
            [[*attributes, a] for a in candidates[start : start + step]]
        )
    ]
