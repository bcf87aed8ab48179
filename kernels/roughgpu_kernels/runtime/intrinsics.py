"""Machine instructions that Numba has no name for. After an edit here, clear Numba's cache."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from roughgpu_kernels.runtime.jit import inlined

ZERO, UNIT = np.uint64(0), np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _comparison(operator: str) -> Callable[..., Any]:
    """Compares the 64 unsigned numbers from a place with one, at once, and gives a bit for each."""

    def compare(context: Any, array: Any, start: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(array)(context, builder, arguments[0]).data
            vector, index = ir.VectorType(context.get_data_type(array.dtype), 64), ir.IntType(32)
            run = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
            first = builder.insert_element(vector(None), arguments[2], index(0))
            copies = builder.shuffle_vector(first, first, ir.VectorType(index, 64)(None))
            truths = builder.icmp_unsigned(operator, builder.load(run, align=1), copies)
            return builder.bitcast(truths, ir.IntType(64))

        return types.uint64(array, types.int64, array.dtype), generate

    return intrinsic(compare)


equal, at_most = _comparison("=="), _comparison("<=")


@intrinsic  # type: ignore[untyped-decorator]
def transpose(context: Any, source: Any, start: Any, pitch: Any, target: Any, place: Any) -> Any:
    """Turns 16 runs of 16 bytes, ``pitch`` apart, into 16 columns of ``target``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source_array = context.make_array(source)(context, builder, arguments[0])
        target_array = context.make_array(target)(context, builder, arguments[3])
        vector, order = ir.VectorType(ir.IntType(8), 16), ir.VectorType(ir.IntType(32), 16)

        def runs(data: Any, first: Any, step: Any) -> list[Any]:
            offsets = (builder.add(first, builder.mul(step, step.type(i))) for i in range(16))
            return [builder.bitcast(builder.gep(data, [o]), vector.as_pointer()) for o in offsets]

        vectors = [builder.load(run, align=1) for run in runs(source_array.data, *arguments[1:3])]
        halves = [order([half + i // 2 + 16 * (i % 2) for i in range(16)]) for half in (0, 8)]
        for _ in range(4):  # interleaving vector i with vector i + 8, four times over, transposes
            vectors = [builder.shuffle_vector(*vectors[i::8], h) for i in range(8) for h in halves]
        target_pitch = builder.extract_value(target_array.strides, 0)
        places = runs(target_array.data, arguments[4], target_pitch)
        for vector, run in zip(vectors, places, strict=True):
            builder.store(vector, run, align=1)
        return context.get_dummy_value()

    return types.void(source, types.int64, types.int64, target, types.int64), generate


@inlined
def lowest_bit(word: Any) -> Any:
    """The position of the lowest set bit of a uint64, as a uint64."""
    return popcount((word - UNIT) & ~word)
