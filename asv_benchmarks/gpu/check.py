"""Checks and measures a GPU in one run, the most valuable steps first, and writes one JSON file.

The steps go in rounds. Those of a round run side by side, and are stopped when its part of the
time is up, so that nothing which fails or hangs keeps the later ones from running.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from datetime import date
from functools import partial
from importlib import metadata
from pathlib import Path

from asv_benchmarks.gpu import steps, table
from asv_benchmarks.gpu.steps import Step
from asv_benchmarks.measure import machine

ROOT = Path(__file__).parents[2]
VERSION = 1
PYTHON = [sys.executable, "-m"]
ROUNDS = {"info": 0.2, "selftest": 0.3, "tests": 0.5, "benchmarks": 1.0}
"""The fraction of the time by which each must have ended."""
SANITIZED = "tests/kernels/primitives/", "-k", "not collide and not growing"
"""These reach every kernel. The sanitizer is too slow for the rest."""
LIBRARIES = ("cupy", "cuda", "nvidia", "numba", "llvmlite", "numpy", "pandas", "pyarrow", "scikit")
HARDWARE = """
import json
from roughgpu_kernels.cuda import device
devices = [device.described(number)._asdict() for number in range(device.count())]
print(json.dumps({"devices": devices, "driver": device.driver_version()}))
"""


def info_round(given, folder):
    """The hardware is asked for apart, since ``info`` checks the GPU, which may take long."""
    yield Step("hardware", [sys.executable, "-c", HARDWARE], json.loads)
    yield Step("info", [*PYTHON, "roughgpu", "info", "--json"], json.loads)


def selftest_round(given, folder):
    """The cpu backend is tested too, which compiles it for the benchmarks."""
    selftest = [*PYTHON, "roughgpu", "selftest", "--json", "--rows", str(given.selftest_rows)]
    yield Step("selftest", [*selftest, "--backend", "cuda"], json.loads)
    yield Step("selftest of cpu", [*selftest, "--backend", "cpu"], json.loads)


def tests_round(given, folder):
    def pytest(name, before, *options):
        report = Path(folder, f"{name}.xml")
        command = [*PYTHON, "pytest", "--gpu", "-q", "-p", "no:cacheprovider", *options]
        return Step(
            name, [*before, *command, f"--junitxml={report}"], partial(steps.pytest_results, report)
        )

    # Libraries try calls that fail, and without its pool CuPy shows the bounds of each array.
    sanitizer = given.sanitizer, "--error-exitcode", "1", "--report-api-errors", "no"
    for tool in "memcheck", "racecheck":
        yield pytest(tool, [*sanitizer, "--tool", tool], "--no-pool", *SANITIZED)
    n_parts = min(len(os.sched_getaffinity(0)), 4)
    for part in range(1, n_parts + 1):
        yield pytest(f"tests, part {part} of {n_parts}", [], f"--part={part}/{n_parts}")


def benchmarks_round(given, folder):
    sizes = "--rows", str(given.rows), "--seconds", str(given.seconds)
    yield Step("benchmarks", [*PYTHON, "asv_benchmarks.gpu.figures", *sizes], steps.json_lines)


STEPS = {
    "info": info_round,
    "selftest": selftest_round,
    "tests": tests_round,
    "benchmarks": benchmarks_round,
}


def versions():
    found = {
        package.name.lower(): package.version
        for package in metadata.distributions()
        if package.name
    }
    return {name: found[name] for name in sorted(found) if name.startswith(LIBRARIES)}


def arguments(argv):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "gpu-check.json")
    parser.add_argument("--rounds", nargs="+", choices=ROUNDS, default=list(ROUNDS))
    parser.add_argument("--minutes", type=float, default=7.6, help="for all of it")
    parser.add_argument("--rows", type=int, default=100_000_000, help="of the benchmarks")
    parser.add_argument("--seconds", type=float, default=0.2, help="to spend on each figure")
    parser.add_argument("--selftest-rows", type=int, default=300_000)
    parser.add_argument("--sanitizer", default="compute-sanitizer")
    return parser.parse_args(argv)


def main(argv=None):
    given, start = arguments(argv), time.monotonic()
    rounds = [name for name in ROUNDS if name in ("info", *given.rounds)]
    report = {
        "version": VERSION,
        "date": date.today().isoformat(),
        "host": machine(),
        "libraries": versions(),
        "rows": given.rows,
        "steps": {},
    }
    given.out.parent.mkdir(parents=True, exist_ok=True)
    # A job in the background ignores interrupts, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder:
        for name in rounds:
            deadline = start + 60 * given.minutes * ROUNDS[name] / ROUNDS[rounds[-1]]
            records = steps.run(list(STEPS[name](given, folder)), deadline, folder)
            report["steps"] |= records
            given.out.write_text(json.dumps(report, indent=2))
            for step, record in records.items():
                if "output" in record:
                    print(f"--- {step}\n{record['output']}", flush=True)
    print_summary(report, given.out)
    statuses = {record["status"] for record in report["steps"].values()}
    return 0 if statuses <= {steps.PASSED, steps.NOT_RUN} else 1


def print_summary(report, path):
    print(table.markdown(report))
    for name, record in report["steps"].items():
        results = record.get("results")
        counts = results.items() if isinstance(results, dict) and "failures" in results else ()
        told = "".join(f", {count:,} {outcome}" for outcome, count in counts if type(count) is int)
        print(f"{name:24}{record['status']:12}{record.get('seconds', 0):6.0f} s{told}")
    print(f"The results are in {path}.")


if __name__ == "__main__":
    sys.exit(main())
