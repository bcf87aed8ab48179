"""*Lines*: bitsets of one cache line, which are intersected in vector registers.

Numba would keep the running intersection in memory. After an edit here, clear Numba's cache.
The intrinsics intersect the ``lines`` at ``places[start:stop]``, where ``places`` is int64.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from roughgpu_kernels.table import HostArray

LINE_WORDS, LINE_BITS = 8, 512
LINE = ir.VectorType(ir.IntType(64), LINE_WORDS)


def empty_lines(n_lines: int) -> HostArray:
    """Room for some lines end to end, as (n_lines * LINE_WORDS,) uint64, aligned to the cache."""
    words = np.empty((n_lines + 1) * LINE_WORDS, np.uint64)
    return words[-words.ctypes.data % 64 // 8 :][: n_lines * LINE_WORDS]


@intrinsic  # type: ignore[untyped-decorator]
def share_a_bit(context: Any, lines: Any, places: Any, start: Any, stop: Any) -> Any:
    """Whether some bit is set in all the lines."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _has_a_bit(builder, _intersection(context, builder, signature, arguments))

    return types.boolean(lines, places, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def clear_shared(context: Any, lines: Any, places: Any, start: Any, stop: Any, target: Any) -> Any:
    """Clear in the line ``target`` the bits that all the lines have. Says if any is left."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shared = _intersection(context, builder, signature, arguments)
        data = context.make_array(target)(context, builder, arguments[4]).data
        line = builder.bitcast(data, LINE.as_pointer())
        left = builder.and_(builder.load(line, align=8), builder.not_(shared))
        builder.store(left, line, align=8)
        return _has_a_bit(builder, left)

    return types.boolean(lines, places, types.int64, types.int64, target), generate


def _intersection(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lines, places = (
        context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in range(2)
    )
    lines = builder.bitcast(lines, LINE.as_pointer())
    shared = cgutils.alloca_once_value(builder, LINE([-1] * LINE_WORDS))
    with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
        place = builder.load(builder.gep(places, [loop.index]))
        line = builder.load(builder.gep(lines, [place]), align=8)
        builder.store(builder.and_(builder.load(shared), line), shared)
    return builder.load(shared)


def _has_a_bit(builder: Any, line: Any) -> Any:
    truths = builder.bitcast(builder.icmp_unsigned("!=", line, LINE(None)), ir.IntType(LINE_WORDS))
    return builder.icmp_unsigned("!=", truths, truths.type(0))
