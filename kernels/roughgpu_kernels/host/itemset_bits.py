"""Opens a frame of the depth-first search for itemsets from a frame whose rows are bitsets."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from roughgpu_kernels.host import itemset_stack as s
from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, popcount
from roughgpu_kernels.runtime.jit import lean_kernel
from roughgpu_kernels.table import HostArray

MIN_SHRINKING = 3
"""Bitsets are packed if that makes them so many times shorter."""


@intrinsic  # type: ignore[untyped-decorator]
def _intersect(context: Any, pool: Any, a: Any, b: Any, both: Any, shifts: Any, width: Any) -> Any:
    """Stores the intersection of two bitsets of the pool, and gives its weight.

    LLVM's own vectors would leave a short bitset to the scalar end of the loop.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(pool)(context, builder, arguments[0]).data
        word = ir.IntType(64)
        block = ir.VectorType(word, s.BLOCK)

        def call(name: str, result: Any, vector: Any) -> Any:
            shape, name = ir.FunctionType(result, [block]), f"llvm.{name}.v{s.BLOCK}i64"
            function = cgutils.get_or_insert_function(builder.module, shape, name)
            return builder.call(function, [vector])

        sums = cgutils.alloca_once_value(builder, block(None))
        with cgutils.for_range_slice(builder, word(0), arguments[5], word(s.BLOCK)) as (w, _):
            places = (builder.gep(data, [builder.add(place, w)]) for place in arguments[1:5])
            left, right, target, powers = (builder.bitcast(p, block.as_pointer()) for p in places)
            shared = builder.and_(builder.load(left, align=8), builder.load(right, align=8))
            weights = builder.shl(call("ctpop", block, shared), builder.load(powers, align=8))
            builder.store(shared, target, align=8)
            builder.store(builder.add(builder.load(sums), weights), sums)
        return call("vector.reduce.add", word, builder.load(sums))

    return types.int64(pool, *[types.int64] * 5), generate


@intrinsic  # type: ignore[untyped-decorator]
def _extract(context: Any, word: Any, mask: Any) -> Any:
    """The bits of a word that are under a mask, moved together to the low end."""

    def bit_by_bit(word: Any, mask: Any) -> Any:
        packed, left = ZERO, word & mask
        while left:
            packed |= UNIT << popcount(mask & (left - UNIT) & ~left)
            left &= left - UNIT
        return packed

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if "+bmi2" not in context.codegen().magic_tuple()[2]:
            return context.compile_internal(builder, bit_by_bit, signature, arguments)
        shape = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 2)
        pext = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.bmi.pext.64")
        return builder.call(pext, arguments)

    return types.uint64(types.uint64, types.uint64), generate


@lean_kernel
def open_from_bits(
    frames: HostArray, depth: int, entries: HostArray, pool: HostArray, kind: int, min_count: int
) -> int:
    """Fill the frame after ``depth`` with the entries of that one's itemset and next item.

    The arrays are those of a ``Stack``. It gives ``OPENED``, ``NOT_CLOSED`` or ``NO_ROOM``.
    """
    d = np.uint64(depth)
    first, chosen, end = frames[d, s.FIRST], frames[d, s.NEXT], frames[d, s.END]
    width, shifts, top = frames[d, s.WIDTH], frames[d, s.SHIFTS], frames[d, s.TOP]
    if top + 2 * (end - first + 1) * width > len(pool) or 2 * end - first > len(entries):
        return s.NO_ROOM
    rows, support = entries[chosen, s.PLACE], entries[chosen, s.SUPPORT]
    if kind != s.ALL and _are_within(entries, first, chosen, pool, top, shifts, width):
        return s.NOT_CLOSED
    total, is_leaf = frames[d, s.TOTAL], True
    start = tail = stop = end + (0 if kind == s.ALL else chosen - first)
    for i in range(chosen + 1, end):
        place, count = entries[np.uint64(i), s.PLACE], entries[np.uint64(i), s.SUPPORT]
        if count == total:  # an item of all the frame's rows rules none out
            place, count = rows, support
        elif support < total:
            count = _intersect(pool, rows, place, top, shifts, width)
            place, top = top, top + width * (count >= min_count)
        _derive(entries, stop, i, count, place)
        stop += count >= min_count
        is_leaf &= (count < min_count) | (count == support)
    # Below a leaf no excluded item is needed, and one is enough to show that it is not maximal.
    if kind == s.MAXIMAL or (kind == s.CLOSED and not is_leaf):
        for i in range(chosen - 1, first - 1, -1):
            count = _intersect(pool, rows, entries[np.uint64(i), s.PLACE], top, shifts, width)
            _derive(entries, start - 1, i, count, top)
            start, top = start - (count >= min_count), top + width * (count >= min_count)
            if is_leaf and start < tail:
                break
    d += UNIT
    frames[d, s.FIRST], frames[d, s.NEXT], frames[d, s.END] = start, tail, stop
    frames[d, s.WIDTH], frames[d, s.SHIFTS], frames[d, s.TOP] = width, shifts, top
    return s.OPENED


@lean_kernel
def _derive(entries: HostArray, new: int, old: int, count: int, place: int) -> None:
    entries[np.uint64(new), s.ITEM] = entries[np.uint64(old), s.ITEM]
    entries[np.uint64(new), s.SUPPORT], entries[np.uint64(new), s.PLACE] = count, place


@lean_kernel
def _are_within(
    entries: HostArray, first: int, chosen: int, pool: HostArray, top: int, shifts: int, width: int
) -> bool:
    """Whether the rows of the chosen entry are all among those of one before it."""
    rows, support, w = entries[chosen, s.PLACE], entries[chosen, s.SUPPORT], 0
    while not pool[np.uint64(rows + w)]:
        w += 1
    for i in range(chosen - 1, first - 1, -1):
        place = entries[np.uint64(i), s.PLACE]
        missed = pool[np.uint64(rows + w)] & ~pool[np.uint64(place + w)]  # one word rules out most
        may_hold = (missed == 0) & (entries[np.uint64(i), s.SUPPORT] >= support)
        if may_hold and _intersect(pool, rows, place, top, shifts, width) == support:
            return True
    return False


@lean_kernel
def pack(frames: HostArray, depth: int, entries: HostArray, pool: HostArray, rows: int) -> None:
    """Leave a frame's bitsets only the bits of its rows, which are at ``rows``, if they are few."""
    width, shifts, top = frames[depth, s.WIDTH], frames[depth, s.SHIFTS], frames[depth, s.TOP]
    first, end = frames[depth, s.FIRST], frames[depth, s.END]
    n_bits, powers = ZERO, ZERO
    for w in range(width):
        n_bits += popcount(pool[np.uint64(rows + w)])
        powers |= UNIT << pool[np.uint64(shifts + w)]
    stride = -(-(np.int64(n_bits) // 64 + np.int64(popcount(powers))) // s.BLOCK) * s.BLOCK
    if stride * MIN_SHRINKING > width:
        return
    for i in range(top, top + (end - first + 1) * stride):
        pool[np.uint64(i)] = 0
    bit = np.int64(0)
    for w in range(width):
        mask, shift = pool[rows + w], pool[shifts + w]
        if not mask:
            continue
        if shift != pool[top + bit // 64]:
            bit += -bit % 64
        n_moved, low = np.int64(popcount(mask)), np.uint64(bit % 64)
        word, last = top + bit // 64, top + (bit + n_moved - 1) // 64
        pool[word] = pool[last] = shift
        for i in range(first, end):
            word, last = word + stride, last + stride
            packed = _extract(pool[np.uint64(entries[np.uint64(i), s.PLACE] + w)], mask)
            pool[np.uint64(word)] |= packed << low
            pool[np.uint64(last)] |= packed >> UNIT >> (np.uint64(63) - low)
        bit += n_moved
    for i in range(first, end):
        entries[i, s.PLACE] = top + (i - first + 1) * stride
    frames[depth, s.WIDTH] = -(-bit // (64 * s.BLOCK)) * s.BLOCK
    frames[depth, s.SHIFTS], frames[depth, s.TOP] = top, top + (end - first + 1) * stride
