"""The primitives that methods are written against. Every backend gives the same counts.

A *block* of some attributes B is an equivalence class of the indiscernibility relation IND(B): a
set of rows that agree on all of B. A *group* is the rows of one decision class within a block. A
block is *pure* if it has one group, and otherwise *mixed*. Counts of rows are weighted.

``Counts`` is all that ``reduce`` and ``core`` need, and shards implement just that.
``LocalCounts`` adds what needs the table in one piece, and a sparse table implements that.
``Backend`` adds what needs it dense.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from roughgpu_kernels.common.agreement import of_counts
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.item_bits import ItemBits, Supports
from roughgpu_kernels.common.labels import FindTwin, digits, label_blocks
from roughgpu_kernels.common.measures import Disorder, LeafSums, PairCounts
from roughgpu_kernels.common.neighbours import Neighbours
from roughgpu_kernels.common.pairing import Witnesses
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.table import (
    CLASS,
    WEIGHT,
    Array,
    Attributes,
    EncodedTable,
    HostArray,
    array_module,
    device_of,
    pad,
    to_host,
)


class RowOverrides(NamedTuple):
    """Other classes or weights, on the host or where the table is.

    Each is (n_rows,) integers, or ``None`` to keep the table's.
    """

    classes: Array | None = None
    weights: Array | None = None
    n_classes: int | None = None
    """How many other classes there are. If that is not given, a pass over them finds it."""

    def applied(self, table: EncodedTable, move: Callable[[Array], Array]) -> EncodedTable:
        if self.classes is not None:
            n_classes = self.n_classes or int(self.classes.max()) + 1
            table = replace(table, classes=move(pad(self.classes, CLASS)), n_classes=n_classes)
        if self.weights is not None:
            table = replace(table, weights=move(pad(self.weights, WEIGHT)))
        return table


@dataclass(frozen=True, eq=False)
class Partition:
    """The blocks of some attributes, as an immutable value that a search refines.

    This is the definition. A backend's subclass may keep the blocks, and skip the pure ones.
    """

    backend: "Counts"
    attributes: tuple[int, ...]

    def refine(self, attribute: int) -> Self:
        """The partition by one more attribute."""
        return replace(self, attributes=(*self.attributes, attribute))

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        """The disorder that refining by each candidate would leave."""
        total_weight = sum(self.backend.class_sizes)
        step = max(min(2**22 // self.backend.n_classes**2, 1024), 1)  # batches of about 32 MB
        return [
            counts.disorder(total_weight)
            for start in range(0, len(candidates), step)
            for counts in self.backend.pair_counts(
                [[*self.attributes, a] for a in candidates[start : start + step]]
            )
        ]

    def agreement(self, candidates: HostArray, scale: float) -> HostArray:
        """``Counts.agreement`` of each candidate within these blocks."""
        tests = np.empty((len(candidates), len(self.attributes) + 1), np.int64)
        tests[:, :-1], tests[:, -1] = self.attributes, candidates
        return self.backend.agreement(tests, scale)


class Counts(ABC):
    """The counts over one table's blocks, wherever its rows are. ``table`` is for subclasses."""

    def __init__(self, table: EncodedTable) -> None:
        self.table, self.nbytes = table, table.nbytes
        self.n_rows, self.sizes, self.n_classes = table.n_rows, table.sizes, table.n_classes
        self.all_attributes = range(len(table.sizes))

    @abstractmethod
    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        """For each attribute, its rows by value and class, as (n_values, n_classes) int64.

        Values times classes must be below 2**32. ``pair_counts`` has no such bound.
        """

    @abstractmethod
    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        """The counts over the blocks of each subset."""

    @abstractmethod
    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        """The rows by value, class and leaf, as (n_values, n_classes, n_leaves) int64.

        The values are those of each attribute in turn. Unless ``by_class``, all rows are counted
        as one class. There is at least one attribute, and the result has under 2**31 entries.
        """

    @abstractmethod
    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        """The three ``agreement.block_terms`` of each test, summed over blocks: (n_tests, 3) int64.

        ``tests`` is (n_tests, n_given + 1) int64. Each tests its last attribute within the blocks
        of its others. Neighbours that are within the same blocks share the work of finding them.
        """

    @abstractmethod
    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        """Some witnesses among the first ``n_rows`` rows: up to three from each of even windows.

        There is none exactly when ``attributes`` leave those rows no more conflicts than all
        attributes do. ``pairing`` says which ones are chosen.
        """

    @abstractmethod
    def collapse(self, attributes: Attributes) -> Self:
        """A table of the first row of each group, weighted by the rows of the group.

        Counts over any subset of ``attributes`` are the same on it as on this table.
        """

    @abstractmethod
    def labelled(self, preserve: str) -> tuple[list[Self], FindTwin]:
        """The table with each digit of a criterion's ``labels`` as its classes, and its twins."""

    @cached_property
    def class_sizes(self) -> list[int]:
        """The rows of each decision class."""
        return [math.isqrt(square) for square in self.counts([]).pairs.diagonal().tolist()]

    def expect_many_passes(self) -> None:  # noqa: B027
        """A hint that a search begins, so that a backend may prepare for it. No answer changes."""

    def class_of(self, row: int) -> int:
        return self.table.entry(row, len(self.sizes))

    def counts(self, attributes: Attributes) -> PairCounts:
        """The counts over the blocks of one subset."""
        return self.pair_counts([attributes])[0]

    def leaf_sums(self, tree: Tree, attributes: Attributes) -> LeafSums:
        """The margins of ``leaf_counts``, which a sparse table finds without those counts."""
        counts = self.leaf_counts(tree, attributes)
        sizes = np.array([self.sizes[a] for a in attributes])
        margins = np.einsum("vkl->vl", counts) * 1.0, np.einsum("vkl->vk", counts)
        return LeafSums(counts[: sizes[0]].sum(axis=0), *margins, partial(of_counts, counts, sizes))

    def partition(self, attributes: Attributes) -> Partition:
        return Partition(self, tuple(attributes))

    def suffice(self, members: HostArray) -> HostArray:
        """Whether each subset has no witness. ``members`` is (n_subsets, n_attributes) bool."""
        subsets = (np.flatnonzero(row).tolist() for row in members)
        return np.array([not len(self.witnesses(s, self.n_rows, 1).rows) for s in subsets], bool)

    def needed(
        self, order: Sequence[int], fixed: Collection[int], views: Sequence[Self]
    ) -> dict[int, tuple[int, int]] | None:
        """Delete in turn each attribute whose loss leaves no witness, if that takes no passes.

        The witnesses are those of any of one or two ``views`` of this table, and ``order`` and
        ``fixed`` together have none. The result has those of ``order`` that stay, each with a
        witness that only it tells apart. It is ``None`` unless the table is sparse, and the caller
        then finds the same attributes from ``witnesses``.
        """
        return None

    def collapse_if_halved(self, attributes: Attributes, n_groups: int) -> Self:
        """The collapsed table if its ``n_groups`` rows are at most half of these, or else this."""
        return self.collapse(attributes) if 2 * n_groups <= self.n_rows else self


class LocalCounts(Counts):
    """A table in one piece, dense or sparse, whose rows can be given other classes."""

    @abstractmethod
    def first_rows(self, attributes: Attributes) -> Array:
        """The first row of each row's block, or ``NO_ROW`` for an absent row.

        It is (n_rows,) int32, and lies where the table does.
        """

    @abstractmethod
    def view(self, rows: RowOverrides) -> Self:
        """The same codes, not copied, with other classes or weights."""

    def labelled(self, preserve: str) -> tuple[list[Self], FindTwin]:
        labels = label_blocks(self.table, to_host(self.first_rows(self.all_attributes)), preserve)
        return [
            self.view(RowOverrides(digit.of(labels.by_row), n_classes=digit.size))
            for digit in digits(self.n_classes + len(labels.bounds))
        ], labels.twin

    def without_classes(self) -> Self:
        """The same rows, all in one class."""
        if self.n_classes == 1:
            return self
        with device_of(classes := self.table.classes):
            zeros = array_module(classes).zeros(self.n_rows, CLASS)
        return self.view(RowOverrides(zeros, n_classes=1))

    def host_column(self, attribute: int) -> HostArray:
        return self.table.host_column(attribute)

    def host_classes(self) -> HostArray:
        return self.table.host_classes()

    def host_weights(self) -> HostArray:
        return self.table.host_weights()


class Backend(LocalCounts):
    """A dense table, held where the backend computes, and all the primitives on it."""

    @abstractmethod
    def item_bits(self, columns: HostArray, codes: HostArray) -> ItemBits:
        """The rows of each item: a code in an ``EncodedTable.column``. Both are (n_items,)."""

    @abstractmethod
    def supports(self, bits: ItemBits) -> Supports:
        """Keep the rows of some items where the backend computes, to count those of itemsets."""

    @abstractmethod
    def mask_counts(self, masks: Array) -> HostArray:
        """The rows of each mask by value, as (n_masks, n_values) int64, attribute after attribute.

        ``masks`` is (n_masks, n_words) uint64, on the host or where the table is. Row r is bit
        r % 64 of word r // 64, and the bits past the last row are 0.
        """

    # These three visit all pairs of rows, and each is fused for the one method that it names.

    @abstractmethod
    def discernibility_sets(self, earlier: range, later: range, known: HostArray) -> HostArray:
        """The entries of a tile of the discernibility matrix, as (n_sets, n_words) uint64.

        An entry is the attributes on which rows i < j of different classes differ, for i in
        ``earlier`` and j in ``later``. They are ordered as by ``bitsets.distinct``, without the
        empty set and the supersets of any in ``known``, which is (n_known, n_words) uint64.
        """

    @abstractmethod
    def relieff_neighbours(self, k: int) -> Neighbours:
        """Prepare to compare rows with their k nearest in each class, with ReliefF's ties."""

    @abstractmethod
    def vdm_moments(self, distances: ValueDistances) -> HostArray:
        """The (N_SUMS,) float64 sums of powers, over a run of rows and all later rows."""
