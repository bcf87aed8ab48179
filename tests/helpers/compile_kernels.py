"""Compiles every kernel with NVRTC for one architecture, and prints the compiler's report.

It needs no driver. The options include those that CuPy adds.
"""

import sys

from cupy.cuda.compiler import _NVRTCProgram

from roughgpu_kernels.cuda import source

if __name__ == "__main__":
    program = _NVRTCProgram(
        source.source(), "kernels.cu", name_expressions=source.instances(), method="cubin"
    )
    options = *source.OPTIONS, "-ftz=true", "--device-as-default-execution-space"
    program.compile((*options, f"-arch={sys.argv[1]}", "--ptxas-options=-v"), sys.stdout)
