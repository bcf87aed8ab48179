"""Allocates a kernel's arrays in place, since Numba's own way is slow to compile.

For each type, Numba compiles ``np.zeros`` and its like as two or three functions of their own.
Kernels are written with those all the same, and ``QuickAllocation`` replaces the calls.
"""

from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, find_callname, guard
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

ALIGNMENT = 32


def _array_type(shape: Any, dtype: Any) -> Any:
    return types.Array(dtype.dtype, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C")


def _allocate(context: Any, builder: Any, signature: Any, shape: Any, filler: Any = None) -> Any:
    """A new array, with each entry the ``filler`` if that is given."""
    kind, shape_type = signature.return_type, signature.args[0]
    given = [(shape, shape_type)]
    if isinstance(shape_type, types.BaseTuple):
        given = list(zip(cgutils.unpack_tuple(builder, shape), shape_type, strict=True))
    lengths = [context.cast(builder, *length, types.intp) for length in given]
    entry = context.get_data_type(kind.dtype)
    steps = [context.get_constant(types.intp, context.get_abi_sizeof(entry))]
    for length in reversed(lengths):
        steps.insert(0, builder.mul(steps[0], length))
    with cgutils.if_unlikely(builder, cgutils.is_neg_int(builder, steps[0])):
        context.call_conv.return_user_exc(builder, ValueError, ("An array's size is negative.",))
    memory = context.nrt.meminfo_alloc_aligned(builder, steps[0], ALIGNMENT)
    data = builder.bitcast(context.nrt.meminfo_data(builder, memory), entry.as_pointer())
    if filler is not None:
        stored = context.get_value_as_data(builder, kind.dtype, filler)
        with cgutils.for_range(builder, builder.udiv(steps[0], steps[-1])) as loop:
            builder.store(stored, builder.gep(data, [loop.index]))
    array = context.make_array(kind)(context, builder)
    return populate_array(array, data, lengths, steps[1:], steps[-1], memory)._getvalue()


def _filled_with(number: int | None) -> Any:
    def allocate(context: Any, shape: Any, dtype: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            filler = None if number is None else context.get_constant(dtype.dtype, number)
            return _allocate(context, builder, signature, arguments[0], filler)

        return _array_type(shape, dtype)(shape, dtype), generate

    return intrinsic(allocate)


@intrinsic  # type: ignore[untyped-decorator]
def _full(context: Any, shape: Any, filler: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = context.cast(builder, arguments[1], filler, dtype.dtype)
        return _allocate(context, builder, signature, arguments[0], stored)

    return _array_type(shape, dtype)(shape, filler, dtype), generate


REPLACEMENTS = {
    ("numpy", "empty", 2): _filled_with(None),
    ("numpy", "zeros", 2): _filled_with(0),
    ("numpy", "ones", 2): _filled_with(1),
    ("numpy", "full", 3): _full,
}
"""By the function and its number of positional arguments, of which the last is the dtype."""


@register_pass(mutates_CFG=False, analysis_only=False)
class QuickAllocation(FunctionPass):  # type: ignore[misc]
    _name = "roughgpu_quick_allocation"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for call in list(block.find_exprs("call")):
                name, module = guard(find_callname, state.func_ir, call) or (None, None)
                key = module, name, len(call.args)
                if key in REPLACEMENTS and not call.kws:
                    call.func = block.scope.redefine("$allocate", call.loc)
                    replacement = ir.Global(name, REPLACEMENTS[key], call.loc)
                    block.prepend(ir.Assign(replacement, call.func, call.loc))
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True
