"""Runs a command, and every Python process that it starts, on software GPUs."""

import argparse
import os
import subprocess
from pathlib import Path

from tests.software_driver import library


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.software_driver", description=__doc__)
    parser.add_argument("--devices", type=int, default=1, choices=range(9))
    parser.add_argument(
        "--sanitize", action="store_true", help="run blocks side by side, under ThreadSanitizer"
    )
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args()

    here = Path(__file__).resolve().parent
    paths = [here / "startup", library.ROOT, library.ROOT / "kernels", os.getenv("PYTHONPATH")]
    variables = {
        library.DEVICES: str(given.devices),
        "PYTHONPATH": os.pathsep.join(str(path) for path in paths if path),
        "CUPY_COMPILE_WITH_PTX": "1",
        "CUPY_ACCELERATORS": "",
        "CUPY_CACHE_DIR": str(library.CACHE / "cupy"),
    }
    command = given.command
    if given.sanitize:
        runtime = subprocess.check_output(["gcc", "-print-file-name=libtsan.so"], text=True)
        variables |= {
            library.SANITIZE: "1",
            "LD_PRELOAD": runtime.strip(),
            # gcc 12's sanitizer misjudges the size of a new thread's variables now and then.
            "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 intercept_tls_get_addr=0",
        }
    # The sanitizer needs addresses that a randomised layout may take. It must not load in setarch.
    assignments = [f"{name}={value}" for name, value in variables.items()]
    start = ["setarch", "--addr-no-randomize"] if given.sanitize else []
    arguments = [*start, "env", *assignments, *command]
    os.execvp(arguments[0], arguments)


if __name__ == "__main__":
    main()
