"""The primitives on a GPU. The table stays on the device, and only counts come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, final

import cupy as cp
import numpy as np

from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.entropy import logarithms
from roughgpu_kernels.common.item_bits import ItemBits, Supports
from roughgpu_kernels.common.labels import FindTwin
from roughgpu_kernels.common.measures import Disorder, PairCounts
from roughgpu_kernels.common.neighbours import Neighbours
from roughgpu_kernels.common.pairing import Witnesses, pairs_of, unequal
from roughgpu_kernels.common.trees import Tree
from roughgpu_kernels.cuda import items, labels, sufficiency, transfer
from roughgpu_kernels.cuda.agreement import AgreementTests
from roughgpu_kernels.cuda.counting import Counting
from roughgpu_kernels.cuda.grouping import Grouping, MixedBlocks
from roughgpu_kernels.cuda.launch import Launcher, Tuning, upload
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.cuda.pairs import Pairs
from roughgpu_kernels.cuda.tiles import split_in_tiles, suit_tiles
from roughgpu_kernels.interface import Backend, Partition, RowOverrides
from roughgpu_kernels.table import COUNT, ROW, Array, Attributes, EncodedTable, HostArray

TUNING = Tuning()


class _Constants(NamedTuple):
    """Small device arrays that a table shares with its views and copies, and that go with it."""

    sizes: Array
    logarithms: Array


@dataclass(frozen=True, eq=False)
class CudaPartition(Partition):
    """Numbers its mixed blocks when it is first measured, and hands them on as it is refined.

    The numbers take four bytes a row on the device. Rows of pure blocks are not looked at again.
    """

    grouping: Grouping
    counting: Counting
    device: cp.cuda.Device
    known: list[MixedBlocks] = field(default_factory=list)
    """The blocks of these attributes, or of the first few. It is empty until some are numbered."""

    def refine(self, attribute: int) -> Self:
        return replace(self, attributes=(*self.attributes, attribute), known=self.known.copy())

    def measure_splits(self, candidates: Attributes) -> list[Disorder]:
        grouping, counting, chosen = self.grouping, self.counting, np.array(candidates, COUNT)
        sums = np.zeros((len(chosen), 3), COUNT)
        with self.device:
            if (mixed := self._mixed()).n_blocks:
                tiled = suit_tiles(grouping, mixed, chosen)
                sums[tiled] = split_in_tiles(grouping, mixed, chosen[tiled], counting.logarithms)
                if not tiled.all():
                    sums[~tiled] = counting.measure_splits(mixed, chosen[~tiled].tolist())
        return [Disorder(*fields) for fields in sums.tolist()]

    def agreement(self, candidates: HostArray, scale: float) -> HostArray:
        with self.device:
            tests = AgreementTests(self.grouping, self.counting, scale)
            return tests.within(self._mixed(), candidates)

    def _mixed(self) -> MixedBlocks:
        coarser = self.known[0] if self.known else None
        if not coarser or coarser.attributes != self.attributes:
            self.known[:] = [self.grouping.mixed_blocks(self.attributes, coarser)]
        return self.known[0]


@final
class CudaBackend(Backend):
    def __init__(
        self, table: EncodedTable, tuning: Tuning = TUNING, constants: _Constants | None = None
    ) -> None:
        self._device = table.codes.device if table.on_device else cp.cuda.Device()
        self._tuning, self._launcher = tuning, Launcher(self._device.id, tuning)
        codes, comes_in_pieces = table.codes, transfer.is_large(table.codes)
        with self._device:
            if comes_in_pieces:
                table = replace(table, codes=cp.empty(codes.shape, codes.dtype))
            super().__init__(table.moved(to_device))
            constants = constants or _Constants(upload(table.sizes), upload(logarithms(), COUNT))
        self._grouping = Grouping(self.table, self._launcher, constants.sizes)
        self._counting = Counting(self._grouping, constants.logarithms)
        self._pairs = Pairs(self.table)
        self._constants, self._take = constants, self._grouping.take
        if comes_in_pieces:
            with self._device:
                self._counting.count_on_arrival(transfer.in_pieces(codes, self.table.codes))

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        with self._device:
            return self._counting.class_counts(attributes)

    def first_rows(self, attributes: Attributes) -> Array:
        with self._device:
            return self._grouping.blocks(attributes, self.table.n_rows).view(ROW)

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        with self._device:
            return self._counting.pair_counts(subsets)

    def leaf_counts(self, tree: Tree, attributes: Attributes, by_class: bool = True) -> HostArray:
        with self._device:
            return self._counting.leaf_counts(tree, attributes, by_class)

    def agreement(self, tests: HostArray, scale: float) -> HostArray:
        with self._device:
            return AgreementTests(self._grouping, self._counting, scale).sums(tests)

    def partition(self, attributes: Attributes) -> Partition:
        return CudaPartition(self, tuple(attributes), self._grouping, self._counting, self._device)

    def suffice(self, members: HostArray) -> HostArray:
        with self._device:
            return sufficiency.suffice(self._grouping, members)

    def labelled(self, preserve: str) -> tuple[list["CudaBackend"], FindTwin]:
        with self._device:
            tables, find_twin = labels.labelled(self._grouping, preserve)
        return [CudaBackend(table, self._tuning, self._constants) for table in tables], find_twin

    def discernibility_sets(self, earlier: range, later: range, known: HostArray) -> HostArray:
        with self._device:
            return self._pairs.discernibility_sets(earlier, later, known)

    def item_bits(self, columns: HostArray, codes: HostArray) -> ItemBits:
        with self._device:
            return items.item_bits(self._launcher, self.table, columns, codes)

    def supports(self, bits: ItemBits) -> Supports:
        with self._device:
            return items.SupportCounter(self._launcher, bits)

    def mask_counts(self, masks: Array) -> HostArray:
        with self._device:
            return self._counting.mask_counts(masks)

    def relieff_neighbours(self, k: int) -> Neighbours:
        with self._device:
            return self._pairs.relieff_neighbours(k)

    def vdm_moments(self, distances: ValueDistances) -> HostArray:
        with self._device:
            return self._pairs.vdm_moments(distances)

    def view(self, rows: RowOverrides) -> "CudaBackend":
        with self._device:
            return CudaBackend(rows.applied(self.table, to_device), self._tuning, self._constants)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        with self._device:
            pairs = pairs_of(self._grouping.witness_rows(attributes, n_rows, n_windows))
            return unequal(pairs, self._grouping.differences(pairs))

    def collapse(self, attributes: Attributes) -> "CudaBackend":
        table, grouping = self.table, self._grouping
        with self._device:
            weights = grouping.group_weights(grouping.blocks(attributes, table.n_rows))
            rows = grouping.marked(weights, 0)
            groups = replace(table, weights=None)
            if len(rows) < table.n_rows:  # otherwise nothing has merged, and the codes are shared
                groups = groups.moved(lambda array: self._take(array, rows))
            groups = replace(groups, n_rows=len(rows), weights=self._take(weights, rows))
            return CudaBackend(groups, self._tuning, self._constants)
