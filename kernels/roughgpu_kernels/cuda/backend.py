"""The primitives on a GPU. The table stays on the device, and only counts come back."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda import items
from roughgpu_kernels.cuda.launch import MAX_GRID, WARP, launch, upload
from roughgpu_kernels.distances import Gaps
from roughgpu_kernels.encoded import (
    CLASS,
    COUNT,
    ROW,
    RUN,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    padded,
)
from roughgpu_kernels.entropy import logarithms
from roughgpu_kernels.growing import Conditions, Grow, Grower, Quality
from roughgpu_kernels.item_bits import ItemBits, Supports
from roughgpu_kernels.keys import HASH_FACTOR, MAX_SPAN, stages
from roughgpu_kernels.neighbours import Neighbours, Unlike
from roughgpu_kernels.pairing import pair_up, window_rows
from roughgpu_kernels.protocol import (
    Attributes,
    Disorder,
    LabelledViews,
    PairCounts,
    Rows,
    Witnesses,
    extensions_by_pair_counts,
)
from roughgpu_kernels.row_sets import Intersections, RowSets

NO_ROW = 0xFFFFFFFF  # rows are unsigned on the device; the same bits are -1 on the host


@dataclass(frozen=True)
class Tuning:
    """Sizes that change the speed and never the answer."""

    threads: int = 256
    blocks_per_multiprocessor: int = 8
    shared_bytes: int = 24 * 1024
    histogram_cells: int = 1 << 22
    """The largest histogram that takes the place of hashing; it should fit the L2 cache."""
    slice_words: int = 32
    max_span: int = MAX_SPAN
    hash_factor: int = HASH_FACTOR


TUNING = Tuning()


class CudaBackend:
    def __init__(self, table: EncodedTable, tuning: Tuning = TUNING) -> None:
        self._device = table.codes.device if table.on_device else cp.cuda.Device()
        self._tuning = tuning
        runtime = cp.cuda.runtime
        multiprocessors = runtime.deviceGetAttribute(
            runtime.cudaDevAttrMultiProcessorCount, self._device.id
        )
        self._max_blocks = multiprocessors * tuning.blocks_per_multiprocessor
        with self._device:
            self.table = table.moved(cp.asarray)
            self._sizes, self._logs = upload(table.sizes), _logarithms(self._device.id)
        self._codes = self.table.codes, padded(table.n_rows)

    def class_counts(self, attributes: Attributes) -> list[HostArray]:
        sizes = [self.table.sizes[a] for a in attributes]
        with self._device:
            counts = self._histograms(self.table.codes, attributes, sizes).get()
        by_value = counts.astype(COUNT).reshape(-1, self.table.n_classes)
        return np.split(by_value, np.cumsum(sizes, dtype=COUNT))[:-1]

    def partition(self, attributes: Attributes) -> HostArray:
        with self._device:
            return self._blocks(attributes, self.table.n_rows).get().view(ROW)

    def pair_counts(self, subsets: Sequence[Attributes]) -> list[PairCounts]:
        k = self.table.n_classes
        with self._device:
            tallies = cp.zeros((len(subsets), k * k + k + 5), np.uint64)
            for i, subset in enumerate(subsets):
                self._tally(subset, tallies[i])
            return [
                PairCounts(tally[: k * k].reshape(k, k), tally[k * k : -5], *tally[-5:].tolist())
                for tally in tallies.get().view(COUNT)
            ]

    def extensions(self, attributes: Attributes, candidates: Attributes) -> list[Disorder]:
        return extensions_by_pair_counts(self, attributes, candidates)

    def suffice(self, members: HostArray) -> HostArray:
        with self._device:
            found = cp.full((len(members), 1, 2, 3), NO_ROW, np.uint32)
            for s, line in enumerate(members):
                self._find_witnesses(np.flatnonzero(line).tolist(), self.table.n_rows, found[s])
            return (found.get() == NO_ROW).all(axis=(1, 2, 3))

    def differences(self, ours: range, theirs: range, known: HostArray) -> HostArray:
        from roughgpu_kernels.cuda import all_pairs

        with self._device:
            return all_pairs.differences(self.table, ours, theirs, known)

    def intersections(self, sets: RowSets) -> Intersections:
        (n_words, n_sets), slice_words = sets.words.shape, self._tuning.slice_words
        with self._device:
            words, weights, shared = map(cp.asarray, sets)

        def count(masks: HostArray) -> HostArray:
            with self._device:
                counts = cp.zeros((len(masks), n_sets), np.uint64)
                held = words, n_words, n_sets, weights, shared
                asked = cp.asarray(masks), len(masks), slice_words
                self._run(
                    "intersect", counts.size * -(-n_words // slice_words), *held, *asked, counts
                )
                return counts.get().view(COUNT)

        return count

    def grower(self, conditions: Conditions, quality: Quality | None) -> Grow:
        return Grower(self.intersections(conditions.sets), conditions, quality)

    def item_bits(self, lines: HostArray, codes: HostArray) -> ItemBits:
        with self._device:
            return items.item_bits(self._run, self.table, lines, codes)

    def supports(self, bits: ItemBits) -> Supports:
        return items.supports(self._run, self._device, bits)

    def neighbours(self, k: int) -> Neighbours:
        from roughgpu_kernels.cuda import all_pairs

        def compare(rows: HostArray) -> Unlike:
            with self._device:
                own = upload(rows)
                return all_pairs.neighbours(self.table, own, self._take(self.table.codes, own), k)

        return compare

    def distance_sums(self, gaps: Gaps) -> HostArray:
        from roughgpu_kernels.cuda import all_pairs

        with self._device:
            return all_pairs.distance_sums(self.table, gaps)

    def view(self, rows: Rows) -> "CudaBackend":
        with self._device:
            return CudaBackend(rows.applied(self.table, cp.asarray), self._tuning)

    def labelled(self, preserve: str) -> LabelledViews:
        return LabelledViews(self, preserve)

    def witnesses(self, attributes: Attributes, n_rows: int, n_windows: int) -> Witnesses:
        codes = self.table.codes
        with self._device:
            found = cp.full((n_windows, 2, 3), NO_ROW, np.uint32)
            partners = self._find_witnesses(attributes, n_rows, found)
            self._run("describe_witnesses", 2 * n_windows, *partners, 2 * n_windows, found)
            return pair_up(
                found.get().view(ROW),
                lambda rows: self._take(codes, upload(rows)).get()[:, : len(rows)],
            )

    def collapse(self, attributes: Attributes) -> "CudaBackend":
        table = self.table
        with self._device:
            weights = self._cell_weights(self._blocks(attributes, table.n_rows))
            rows = self._marked(weights)
            codes, classes, weights = (
                self._take(a, rows) for a in (table.codes, table.classes, weights)
            )
            numbers = None if table.numbers is None else self._take(table.numbers, rows)
            cells = EncodedTable(
                len(rows), codes, table.sizes, classes, table.n_classes, weights, numbers
            )
            return CudaBackend(cells, self._tuning)

    def _find_witnesses(
        self, attributes: Attributes, n_rows: int, found: Array
    ) -> tuple[Array, ...]:
        """Fill in the rows of ``found``. Returns the arrays that give a row its partner."""
        blocks, classes = self._blocks(attributes, n_rows), self.table.classes
        dissenters = cp.full(n_rows, NO_ROW, np.uint32)
        self._run("find_dissenters", n_rows, blocks, classes, n_rows, dissenters)
        others = upload(np.delete(np.arange(len(self.table.sizes)), list(attributes)))
        source = *self._codes, n_rows, others, len(others)
        partners, length = (blocks, dissenters, classes), window_rows(n_rows, len(found))
        self._run("find_witnesses", n_rows, *source, *partners, length, found)
        return partners

    def _tally(self, attributes: Attributes, tally: Array) -> None:
        """Add the pair counts of one subset to a line of counters."""
        table = self.table
        span = math.prod(table.sizes[a] for a in attributes)
        if span * table.n_classes <= min(self._tuning.histogram_cells, table.n_rows):
            weights = self._histograms(self._keys(attributes, None, table.n_rows), [0], [span])
            n_items = len(weights)
            blocks, classes = cp.empty(n_items, np.uint32), cp.empty(n_items, CLASS)
            self._run("label_histogram", n_items, n_items, table.n_classes, blocks, classes)
        else:
            n_items, classes = table.n_rows, table.classes
            blocks = self._blocks(attributes, n_items)
            weights = self._cell_weights(blocks)
        heads, following = cp.full(n_items, NO_ROW, np.uint32), cp.empty(n_items, np.uint32)
        self._run("link_cells", n_items, blocks, weights, n_items, heads, following)
        shared = self._shared_size(len(tally), 8)
        cells = blocks, classes, weights, n_items, heads, following, table.n_classes
        self._run(
            "tally_cells", n_items, *cells, self._logs, shared, tally, shared_bytes=8 * shared
        )

    def _histograms(self, matrix: Array, lines: Sequence[int], sizes: Sequence[int]) -> Array:
        """Rows by value and class for some lines of a padded matrix, end to end."""
        table, threads = self.table, self._tuning.threads
        offsets = [0, *itertools.accumulate(size * table.n_classes for size in sizes)]
        counts = cp.zeros(offsets[-1], np.uint32)
        slices = min(
            -(-table.n_rows // (RUN * threads)),
            -(-self._max_blocks // max(len(lines), 1)),
            MAX_GRID[1],
        )
        shared = self._shared_size(max(sizes, default=0) * table.n_classes, 4)
        launch(
            "count_classes",
            (len(lines), slices),
            threads,
            *(matrix, padded(table.n_rows), table.n_rows, upload(lines), upload(offsets, COUNT)),
            *(table.classes, table.n_classes, table.weights, shared, counts),
            shared_bytes=4 * shared,
        )
        return counts

    def _blocks(self, attributes: Attributes, n_rows: int) -> Array:
        """For each of the first rows of the table, the first row of its block."""
        blocks = None
        for stage in stages(self.table, attributes, self._tuning.max_span):
            keys = self._keys(stage.attributes, blocks, n_rows)
            blocks = self._first_equal(keys, stage.span, n_rows)
            del keys
        return blocks

    def _keys(self, attributes: Attributes, blocks: Array | None, n_rows: int) -> Array:
        keys = cp.empty(padded(n_rows), np.uint64)
        arguments = n_rows, upload(attributes), len(attributes), self._sizes, blocks, keys
        self._run("pack_keys", len(keys) // RUN, *self._codes, *arguments)
        return keys

    def _first_equal(self, keys: Array, span: int, n_rows: int) -> Array:
        """For each row, the first row with its key. The keys are below ``span``."""
        n_slots = min(span, 2 * n_rows)
        slots, places = cp.full(n_slots, NO_ROW, np.uint32), cp.empty(n_rows, np.uint32)
        arguments = self.table.weights, span == n_slots, self._tuning.hash_factor, n_slots
        self._run("insert_keys", n_rows, keys, n_rows, *arguments, slots, places)
        self._run("read_slots", n_rows, slots, n_rows, places)
        return places

    def _cell_weights(self, blocks: Array) -> Array:
        """The weight of each cell at its first row, and 0 at the other rows."""
        table, n_rows = self.table, self.table.n_rows
        keys = cp.empty(padded(n_rows), np.uint64)
        self._run("key_cells", n_rows, blocks, table.classes, table.n_classes, n_rows, keys)
        cells = self._first_equal(keys, n_rows * table.n_classes, n_rows)
        weights = cp.zeros(n_rows, WEIGHT)
        self._run("weigh_cells", n_rows, cells, table.weights, n_rows, weights)
        return weights

    def _marked(self, marks: Array) -> Array:
        """The rows whose mark is not 0."""
        n_rows = len(marks)
        n_warps = self._grid(n_rows) * self._tuning.threads // WARP
        segment = WARP * -(-n_rows // (WARP * n_warps))
        counts = cp.empty(n_warps, COUNT)
        self._run("count_marks", n_rows, marks, n_rows, segment, counts)
        ends = cp.cumsum(counts)
        rows = cp.empty(ends[-1].item(), np.uint32)
        self._run("list_marks", n_rows, marks, n_rows, segment, ends, rows)
        return rows

    def _take(self, source: Array, rows: Array) -> Array:
        """Some rows of a column, or of each line of a matrix; padded."""
        *lines, pitch = source.shape
        taken = cp.empty((*lines, padded(len(rows))), source.dtype)
        arguments = pitch, math.prod(lines), rows, len(rows), padded(len(rows))
        self._run("take_rows", taken.size, source, *arguments, taken)
        return taken

    def _run(self, kernel: str, n_items: int, *arguments: Array, shared_bytes: int = 0) -> None:
        """Launch a kernel whose threads stride over ``n_items``."""
        grid = self._grid(n_items), 1
        launch(kernel, grid, self._tuning.threads, *arguments, shared_bytes=shared_bytes)

    def _grid(self, n_items: int) -> int:
        return min(-(-n_items // self._tuning.threads), self._max_blocks)

    def _shared_size(self, n_counters: int, itemsize: int) -> int:
        """How many counters to make room for in shared memory: a copy per lane, if that fits."""
        return min(WARP * n_counters, self._tuning.shared_bytes // itemsize)


@cache
def _logarithms(device: int) -> Array:
    """One copy for each device, which must be the current one."""
    return upload(logarithms(), COUNT)
