"""Checks the current device's kernels against ``numpy``, and remembers the outcome on disk.

An outcome holds for one device, driver and release, and for the libraries that compile the
kernels. A record that cannot be read or written costs only another check.
"""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

from roughgpu.errors import RoughGPUError
from roughgpu.utils import progress
from roughgpu.utils.files import atomic_write, cache_folder
from roughgpu_kernels.cuda import source

LIBRARIES = ("numpy", "numba", "numba-cuda", "cuda-core", "cuda-bindings", "nvidia-nvjitlink")
COMMAND = [sys.executable, "-P", "-m", "roughgpu.backends.gpu"]
FAILURES = "failures: "
"""What that program prints before its answer. Libraries may print too."""
PATIENCE = 300
"""The seconds after which a kernel is taken to hang."""
OUTSIDE_SIGNALS = (1, 2, 9, 15)
"""SIGHUP, SIGINT, SIGKILL and SIGTERM, which say nothing of the GPU."""
STOPPED = "no answer, since the check was stopped from outside"


def failures(afresh: bool = False) -> list[str]:
    """The questions that the device answers wrongly, as remembered or else as found now."""
    if not afresh:
        with suppress(OSError, RuntimeError, ValueError, LookupError, TypeError):
            return [*map(str, json.loads(_record().read_bytes())["failures"])]
    progress.report("Checking the GPU before its first use")
    if (wrong := _in_a_new_process()) is None:
        from roughgpu.backends.gpu import trial

        wrong = trial.failures()
    if wrong != [STOPPED]:
        remember(wrong)
    return wrong


def remember(wrong: list[str]) -> None:
    with suppress(OSError, RuntimeError, RoughGPUError):
        _record().parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(_record()) as file:
            file.write(json.dumps({"of": identity(), "failures": wrong}, indent=2).encode())


def identity() -> dict[str, str]:
    """All that an outcome depends on."""
    import cupy

    from roughgpu import __version__
    from roughgpu_kernels.cuda import device

    gpu, code = device.described(device.current()), hashlib.sha256(source.source().encode())
    for file in sorted(resources.files(source.__package__).iterdir(), key=lambda file: file.name):
        code.update(file.read_bytes() if file.name.endswith(".py") else b"")
    versions = {
        "device": f"{gpu.name} {gpu.uuid}",
        "driver": device.driver_version(),
        "roughgpu": __version__,
        "kernels": code.hexdigest(),
        "cupy": cupy.__version__,
        "compiler": device.compiler_version(),
    }
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def fingerprint() -> str:
    return hashlib.sha256(json.dumps(identity()).encode()).hexdigest()[:32]


def _record() -> Path:
    return cache_folder("gpu-checks") / f"{fingerprint()}.json"


def _in_a_new_process() -> list[str] | None:
    """Run the check in a new process, so that a crash or a hang cannot harm the user's work.

    ``None`` if that process cannot begin the check: the GPU may admit just one process, or
    something is broken, whose error this process can get for itself.
    """
    from roughgpu_kernels.cuda import device

    try:
        ended = subprocess.run(
            [*COMMAND, str(device.current()), fingerprint()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        return [f"no answer in {PATIENCE} seconds"]
    except OSError:
        return None
    for line in ended.stdout.decode(errors="replace").splitlines():
        if line.startswith(FAILURES):
            return json.loads(line.removeprefix(FAILURES))
    if -ended.returncode in OUTSIDE_SIGNALS:
        return [STOPPED]
    return None if ended.returncode in (0, 1) else [f"a crash with status {ended.returncode}"]
