"""Connects CuPy and numba-cuda to the software driver, each at the moment that it is imported."""

import ctypes
import math
import sys

from tests.software_driver import library


def install():
    library.driver()
    sys.meta_path.insert(0, _Finder())


def _redirect_runtime(path):
    """CuPy has the CUDA runtime linked in, so each function of it is made to jump to ours."""
    symbols = (line.split() for line in library.tool(["nm", "--defined-only", path]).splitlines())
    offsets = {name: int(offset, 16) for offset, _, name in symbols}
    known = ctypes.cast(ctypes.CDLL(path).PyInit_runtime, ctypes.c_void_p).value
    start, driver = known - offsets["PyInit_runtime"], library.driver()
    for name, offset in offsets.items():
        if name.startswith("cuda") and hasattr(driver, name):
            driver.software_gpu_redirect(ctypes.c_void_p(start + offset), getattr(driver, name))


def _sort_with_numpy(_):
    """Thrust comes as machine code. Device memory is the host's, so NumPy can sort in its place."""
    import numpy as np

    def array_at(address, dtype, shape):
        memory = ctypes.c_char * (math.prod(shape) * np.dtype(dtype).itemsize)
        return np.ndarray(shape, dtype, memory.from_address(address))

    def sort(dtype, values, keys, shape):
        array_at(values, dtype, shape).sort()

    def argsort(dtype, order, values, keys, shape):
        array_at(order, np.intp, shape)[...] = array_at(values, dtype, shape).argsort(stable=True)

    vars(sys.modules["cupy.cuda.thrust"]).update(sort=sort, argsort=argsort)


def _load_ptx_for_cubins(codegen):
    """Numba still links its machine code, so that errors show, and then loads the PTX of it."""
    from cuda.core import ObjectCode

    link = codegen.CUDACodeLibrary.get_cubin

    def get_cubin(self, cc=None):
        link(self, cc)
        ptx = self.get_lto_ptx(cc) if self._lto else self.get_asm_str(cc)
        return ObjectCode.from_ptx(ptx.encode())

    codegen.CUDACodeLibrary.get_cubin = get_cubin


BEFORE_IMPORT = {"cupy_backends.cuda.api.runtime": _redirect_runtime}
AFTER_IMPORT = {
    "cupy._core._routines_sorting": _sort_with_numpy,
    "numba.cuda.codegen": _load_ptx_for_cubins,
}


class _Finder:
    """Leaves finding to the other finders, and calls the hooks round what they find."""

    def find_spec(self, name, path, target=None):
        if name not in BEFORE_IMPORT and name not in AFTER_IMPORT:
            return None
        specs = (other.find_spec(name, path) for other in sys.meta_path if other is not self)
        spec = next(filter(None, specs))
        if name in BEFORE_IMPORT:
            BEFORE_IMPORT[name](spec.origin)
            return spec
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            AFTER_IMPORT[name](module)

        spec.loader.exec_module = exec_module
        return spec
