"""Measures all the candidates of a greedy step at once, from rows that have a bit for each value.

The counts of a group are then the sum of its rows' bits, of which vector instructions add 64 at a
time. What is left is work for each group and value, so this pays where groups are long and the
attributes have few values.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from roughgpu_kernels.common.bitsets import n_words
from roughgpu_kernels.common.entropy import TABLE_BITS, n_log_n
from roughgpu_kernels.common.measures import Disorder
from roughgpu_kernels.cpu.passes import Passes, add_up
from roughgpu_kernels.cpu.refining import MixedBlocks
from roughgpu_kernels.host.counting_jit import log2
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import COUNT, Attributes, HostArray

TILE = 512
"""Rows that stay in the first-level cache while each of their words is made."""
AHEAD = 64
"""How many rows are counted at a time, while as many more are fetched from memory."""
N_LOG_N = n_log_n(np.arange(1 << TABLE_BITS))


class OneHot(NamedTuple):
    """The rows of a table, with one bit for each value of some attributes."""

    words: HostArray
    """(n_rows, n_words) uint64."""
    places: dict[int, int]
    """For each of the attributes, its position among them."""
    starts: HostArray
    """(n_attributes + 1,) int64: the first bit of each."""

    @classmethod
    def of(cls, passes: Passes, attributes: Attributes) -> "OneHot":
        table, positions = passes.table, np.array(attributes, np.uint32)
        starts = np.concatenate([[0], passes.sizes[positions].cumsum()])
        words = np.empty((table.n_rows, n_words(int(starts[-1]))), np.uint64)
        parallel_map(
            lambda chunk: _set_bits(table.codes, positions, starts, chunk, words),
            passes.chunks(table.n_rows),
            passes.threads,
        )
        return cls(words, {a: place for place, a in enumerate(attributes)}, starts)

    def measure_splits(
        self, passes: Passes, mixed: list[MixedBlocks], candidates: Attributes
    ) -> list[Disorder]:
        """The disorder that each candidate leaves in blocks whose rows are sorted by class."""

        def measure(part: MixedBlocks) -> HostArray:
            by_value = np.zeros((3, 64 * self.words.shape[1]), COUNT)
            _measure(self.words, part, passes.table.classes, passes.weights, by_value)
            return by_value

        by_value = add_up(parallel_map(measure, mixed, passes.threads))[:, : self.starts[-1]]
        by_attribute = np.add.reduceat(by_value, self.starts[:-1], axis=1)
        by_attribute[1] //= 2
        disorders = by_attribute.T.tolist()
        return [Disorder(*disorders[self.places[a]]) for a in candidates]


def sorted_by_class(part: MixedBlocks, classes: HostArray) -> MixedBlocks:
    """The same blocks with each group's rows together, which splitting then preserves."""
    rows, lengths = part
    blocks = np.arange(len(lengths), dtype=np.min_scalar_type(len(lengths))).repeat(lengths)
    return rows.take(np.lexsort((classes.take(rows), blocks))), lengths


@kernel
def _set_bits(
    codes: HostArray,
    attributes: HostArray,
    starts: HostArray,
    chunk: tuple[int, int],
    words: HostArray,
) -> None:
    """Fill in a range of the rows of ``OneHot.words``."""
    tile = np.empty(TILE, np.uint64)
    for first in range(chunk[0], chunk[1], TILE):
        length, j = min(TILE, chunk[1] - first), 0
        for w in range(words.shape[1]):
            for i in range(length):
                tile[i] = 0
            while j < len(attributes) and starts[j] < 64 * (w + 1):
                column, offset = codes[attributes[j], first:], starts[j] - 64 * w
                for i in range(length):
                    bit = np.uint64(offset + column[i])
                    tile[i] |= np.uint64(bit < np.uint64(64)) << (bit & np.uint64(63))
                j += 1
            j -= starts[j] > 64 * (w + 1)  # that attribute goes on in the next word
            for i in range(length):
                words[np.uint64(first + i), w] = tile[i]


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(
    context: Any, words: Any, w: Any, rows: Any, weights: Any, start: Any, stop: Any, counts: Any
) -> Any:
    """For each bit of word ``w``, add up the weights of the rows that have it, in registers.

    rows, weights : uint32, of which a range is counted. ``AHEAD`` more rows must follow it.
    counts : (64 * n_words,) uint32, of which the 64 for this word grow
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words, rows, weights, counts = (
            context.make_array(signature.args[i])(context, builder, arguments[i])
            for i in (0, 2, 3, 6)
        )
        w, start, stop = arguments[1], arguments[4], arguments[5]
        vector, pitch = ir.VectorType(cgutils.int32_t, 64), builder.extract_value(words.shape, 1)

        def word_of(i: Any) -> Any:
            row = builder.zext(builder.load(builder.gep(rows.data, [i])), w.type)
            return builder.gep(words.data, [builder.add(builder.mul(row, pitch), w)])

        run = builder.gep(builder.bitcast(counts.data, vector.as_pointer()), [w])
        sums = cgutils.alloca_once_value(builder, builder.load(run, align=4))
        with cgutils.for_range_slice(builder, start, stop, w.type(1)) as (i, _):
            _prefetch(builder, word_of(builder.add(i, w.type(AHEAD))))
            bits = builder.bitcast(builder.load(word_of(i)), ir.VectorType(cgutils.bool_t, 64))
            weight = builder.load(builder.gep(weights.data, [i]))
            first = builder.insert_element(vector(None), weight, cgutils.int32_t(0))
            before, copies = builder.load(sums), builder.shuffle_vector(first, first, vector(None))
            builder.store(builder.select(bits, builder.add(before, copies), before), sums)
        builder.store(builder.load(sums), run, align=4)
        return context.get_dummy_value()

    index = types.int64
    return types.void(words, index, rows, weights, index, index, counts), generate


def _prefetch(builder: Any, address: Any) -> None:
    """Emit a hint that some data will soon be read."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    options = map(cgutils.int32_t, (0, 3, 1))  # for reading, into every level of the data cache
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *options])


@inlined
def _add_entropy(counts: HostArray, total: int, entropy: HostArray) -> None:
    """Add n·log₂n of each count, given a bound on them."""
    if total >= len(N_LOG_N):
        for v in range(len(counts)):
            entropy[v] += counts[v] * log2(COUNT(counts[v]))
    elif total > 1:
        for v in range(len(counts)):
            entropy[v] += N_LOG_N[counts[v]]


@kernel
def _measure(
    words: HostArray, part: MixedBlocks, classes: HostArray, weights: HostArray, sums: HostArray
) -> None:
    """What the rows with each value add to the ``Disorder`` of some blocks, sorted by class.

    sums : (3, 64 * n_words) int64, zero at first. Its conflicts are ordered pairs.
    """
    (listed, lengths), n_values = part, sums.shape[1]
    boundary, squares, entropy = sums[0], sums[1], sums[2]
    rows, amounts = np.zeros(len(listed) + AHEAD, np.uint32), np.ones(len(listed), np.uint32)
    kinds = np.empty(len(listed), classes.dtype)
    for i in range(len(listed)):
        rows[i], kinds[i] = listed[i], classes[listed[i]]
        if len(weights):
            amounts[i] = weights[listed[i]]
    scratch, of_groups = np.zeros((3, n_values), np.uint32), np.zeros(n_values, COUNT)
    counts, sizes, largest = scratch[0], scratch[1], scratch[2]
    start = 0
    for length in lengths:
        end, block_weight = start + length, 0
        while start < end:
            stop, weight = start, 0
            while stop < end and kinds[np.uint64(stop)] == kinds[np.uint64(start)]:
                stop, weight = stop + 1, weight + amounts[np.uint64(stop)]
            for first in range(start, stop, AHEAD):
                for w in range(words.shape[1]):
                    _count_bits(words, w, rows, amounts, first, min(first + AHEAD, stop), counts)
            _add_entropy(counts, weight, of_groups)
            for v in range(n_values):
                count, counts[v] = counts[v], 0
                sizes[v], largest[v] = sizes[v] + count, max(largest[v], count)
                squares[v] -= COUNT(count) * COUNT(count)
            start, block_weight = stop, block_weight + weight
        _add_entropy(sizes, block_weight, entropy)
        for v in range(n_values):
            size = sizes[v]
            boundary[v] += size * (largest[v] < size)
            squares[v] += COUNT(size) * COUNT(size)
            sizes[v] = largest[v] = 0
    for v in range(n_values):
        entropy[v] -= of_groups[v]
