"""Machine instructions that Numba has no name for. After an edit here, clear Numba's cache."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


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
