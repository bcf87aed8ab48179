"""Numba's compiler, arranged so that the first run after installing is short."""

from typing import Any

from numba.core.compiler import CompilerBase, DefaultPassBuilder, Flags
from numba.core.targetconfig import ConfigStack
from numba.core.untyped_passes import InlineInlinables

from roughgpu_kernels.runtime.allocation import QuickAllocation


class _InheritedFlags(Flags):  # type: ignore[misc]
    """The options that Numba's built-in functions take from the kernel that calls them.

    They are part of the key under which each is looked up, tens of thousands of times. So all
    kernels share one object, which is compared by identity and not option by option.
    """

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


_INHERITED = _InheritedFlags()
_INHERITED.nrt, _INHERITED.error_model = True, "numpy"


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    """Numba's usual passes, and ``QuickAllocation``."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(QuickAllocation, InlineInlinables)
        passes.finalize()
        passes.run = ConfigStack().enter(_INHERITED)(passes.run)
        return [passes]
