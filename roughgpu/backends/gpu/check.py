"""Checks the current device's kernels against ``numpy``, times them, and remembers the outcome.

An outcome holds for one device, driver and release, and for the libraries that compile the
kernels. A record that cannot be read or written costs only another check.
"""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any, NamedTuple

from roughgpu.backends.gpu.rates import Rates
from roughgpu.errors import RoughGPUError
from roughgpu.utils import progress
from roughgpu.utils.files import atomic_write, cache_folder
from roughgpu_kernels.cuda import source

LIBRARIES = ("numpy", "numba", "numba-cuda", "cuda-core", "cuda-bindings", "nvidia-nvjitlink")
COMMAND = [sys.executable, "-P", "-m", "roughgpu.backends.gpu"]
ANSWER = "outcome: "
"""What that program prints before each answer, of which the last holds. Libraries may print too."""
FOLDER = "gpu-checks"
PATIENCE = 300
"""The seconds after which a kernel is taken to hang."""
OUTSIDE_SIGNALS = (1, 2, 9, 15)
"""SIGHUP, SIGINT, SIGKILL and SIGTERM, which say nothing of the GPU."""
STOPPED = "no answer, since the check was stopped from outside"


class Outcome(NamedTuple):
    failures: list[str]
    """The questions that the device answers wrongly."""
    rates: Rates | None = None
    """A device is timed if it has passed in a process of its own."""


def failures(afresh: bool = False) -> list[str]:
    """The questions that the device answers wrongly, as remembered or else as found now."""
    if not afresh and (outcome := remembered()):
        return outcome.failures
    progress.report("Checking the GPU before its first use")
    if (outcome := _in_a_new_process()) is None:
        from roughgpu.backends.gpu import trial

        outcome = Outcome(trial.failures())
    if outcome.failures != [STOPPED]:
        remember(outcome)
    return outcome.failures


def remember(outcome: Outcome) -> None:
    remembered_rates.cache_clear()
    with suppress(OSError, RuntimeError, RoughGPUError):
        _record().parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(_record()) as file:
            file.write(json.dumps({"of": identity(), **outcome._asdict()}, indent=2).encode())


def remembered() -> Outcome | None:
    """The outcome for the current device."""
    with suppress(RuntimeError):  # there is no cache folder
        return _read(_record())
    return None


@cache
def remembered_rates() -> list[Rates]:
    """Those of every device that has been timed. They are read without starting CUDA."""
    with suppress(OSError, RuntimeError):
        outcomes = map(_read, cache_folder(FOLDER).glob("*.json"))
        return [outcome.rates for outcome in outcomes if outcome and outcome.rates]
    return []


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
    return cache_folder(FOLDER) / f"{fingerprint()}.json"


def _read(record: Path) -> Outcome | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return _outcome(json.loads(record.read_bytes()))
    return None


def _outcome(fields: dict[str, Any]) -> Outcome:
    wrong, rates = [*map(str, fields["failures"])], fields.get("rates")
    return Outcome(wrong, rates and Rates.of(rates))


def _in_a_new_process() -> Outcome | None:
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
    except subprocess.TimeoutExpired as late:  # the check may have passed, and its timing be slow
        return _last_answer(late.stdout) or Outcome([f"no answer in {PATIENCE} seconds"])
    except OSError:
        return None
    if outcome := _last_answer(ended.stdout):
        return outcome
    if -ended.returncode in OUTSIDE_SIGNALS:
        return Outcome([STOPPED])
    if ended.returncode in (0, 1):
        return None
    return Outcome([f"a crash with status {ended.returncode}"])


def _last_answer(printed: bytes | None) -> Outcome | None:
    for line in reversed((printed or b"").decode(errors="replace").splitlines()):
        if line.startswith(ANSWER):
            return _outcome(json.loads(line.removeprefix(ANSWER)))
    return None
