"""Builds translated kernels into a shared library with g++, and caches the result."""

import functools
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NATIVE = Path(__file__).resolve().parent / "native"
CACHE = NATIVE.parents[2] / "build" / "emulator"

COMMON_FLAGS = ("-std=c++17", "-fPIC", "-fno-strict-aliasing", "-fno-gnu-unique")
RUNTIME_FLAGS = ("-O2", "-fno-semantic-interposition")
KERNEL_FLAGS = (
    "-O1",
    "-gdwarf-4",  # with version 5, addr2line can name the wrong file
    "-g1",
    "-D__CUDA_ARCH__=900",
    "-ffp-contract=off",  # or __dmul_rn could be fused with an addition
    "-Werror=return-type",
    "-fsanitize=thread,signed-integer-overflow,shift,integer-divide-by-zero,bounds,alignment",
    "--param=tsan-distinguish-volatile=1",
    "--param=tsan-instrument-func-entry-exit=0",
)
# No -fsanitize here: native/hooks.cpp takes the place of the sanitizers' libraries.
LINK_FLAGS = ("-shared", "-Wl,-Bsymbolic", "-Wl,-z,defs")

OLDEST_GCC = 11  # the first to tell volatile accesses from plain ones


class CompileError(Exception):
    pass


@functools.cache
def is_available():
    """Whether kernels can be emulated on this machine: it takes Linux and g++ 11 or later."""
    if sys.platform != "linux" or not shutil.which("g++"):
        return False
    return int(_gxx("-dumpversion").split(".")[0]) >= OLDEST_GCC


def build_library(source, defines):
    kernels = _compile(source, (*KERNEL_FLAGS, *defines))
    return _cached(".so", (*LINK_FLAGS, str(kernels), str(_runtime())))


def with_source_lines(message, library):
    """The message with its instruction address, if any, replaced by file names and lines."""
    address = re.search(r"pc (0x\w+)", message)
    if not address or not shutil.which("addr2line"):
        return message
    command = ["addr2line", "--inlines", "--basenames", "--exe", library, address[1]]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    places = [place for place in re.findall(r"\S+:\d+", output) if not place.startswith("cuda.h")]
    return message.replace(address[0], ", called from ".join(places) or address[0])


@functools.cache
def _runtime():
    # As one translation unit, so that the checks are inlined into the hooks.
    includes = "".join(f'#include "{path.name}"\n' for path in sorted(NATIVE.glob("*.cpp")))
    return _compile(includes, RUNTIME_FLAGS)


def _compile(source, flags):
    return _cached(".o", (*COMMON_FLAGS, *flags, f"-I{NATIVE}", "-c", "-xc++", "-"), source)


def _cached(suffix, arguments, source=""):
    key = hashlib.sha256(repr((_fixed_inputs(), arguments, source)).encode()).hexdigest()
    target = CACHE / f"{key[:32]}{suffix}"
    if not target.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # Renaming is atomic, so parallel test runs never see half a file.
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            output = Path(scratch, target.name)
            _gxx(*arguments, "-o", output, source=source)
            output.replace(target)
    return target


@functools.cache
def _fixed_inputs():
    sources = [path.read_bytes() for path in sorted(NATIVE.iterdir())]
    return _gxx("--version"), _gxx("-dumpmachine"), sources


def _gxx(*arguments, source=""):
    result = subprocess.run(["g++", *arguments], input=source, capture_output=True, text=True)
    if result.returncode:
        raise CompileError(result.stderr)
    return result.stdout
