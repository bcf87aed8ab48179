"""A CUDA driver that executes PTX on the CPU, so that the real CuPy and numba-cuda need no GPU.

    python -m tests.software_driver --devices 2 python -m roughgpu selftest --backend cuda

Every Python process under that command sees software GPUs of 132 multiprocessors and 80 GB. Each
module that it loads is translated from PTX to C and compiled by gcc. So the libraries' compilers,
memory pools, pinned memory, flushed subnormals and rules about devices are the real ones. An access
16 bytes past an allocation faults, and with ``--sanitize``, ThreadSanitizer reports races between
blocks.

It executes no SASS, so NumPy sorts in the place of Thrust, and CUB is turned off. Its streams are
synchronous, its memory is ordered as on x86, and it says nothing of speed. It needs x86-64 Linux,
gcc 12, and the environment of ``requirements.txt``.

    __main__.py          starts a command on the driver
    startup/, hooks.py   connect each Python process to it
    library.py           builds and loads the native code, and gives tests its counters
    ptx.py               parses PTX
    operands.py          reads and writes an instruction's operands in C
    instructions.py      the C for each instruction
    translate.py         the C for a whole module
    native/              the driver and runtime APIs, device memory, and launches
"""
