"""Measures start-up, the threshold of ``auto``, growth with rows and memory, beside the targets."""

import subprocess
import sys
from functools import partial

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.benchmarks.methods import Methods, Searches
from asv_benchmarks.measure import DATA, best_time, best_times, extra_memory, machine
from roughgpu.backends import choice

SMALL, LARGE = 1_000_000, 10_000_000
TINY = "import numpy; X = numpy.eye(9, dtype=int); rg.reduce(rg.DecisionTable.from_arrays(X, X[0]))"
METHODS = {
    "auto": {},
    "resemblance": {"method": "resemblance"},
    "rrcb, lam=1": {"method": "rrcb", "lam": 1},
}


def build_and_reduce(backend, X, y, **options):
    return rg.reduce(tables.build(backend, X, y), backend=backend, **options)


def against_one_read():
    for rows in (SMALL, LARGE):
        X, y = tables.planted(rows)
        reduce = partial(rg.reduce, tables.build("cpu", X, y), "resemblance", backend="cpu")
        assert reduce().attributes == tables.CAUSES
        read, ours = best_times([X.max, reduce], 20)
        print(
            f"planted, {rows:,} rows: the 8 causes in {1000 * ours:.1f} ms, {ours / read:.1f} "
            f"times the {1000 * read:.1f} ms of X.max() (target: at most 20)"
        )


def growth():
    print("Ten times the rows (target: at most 15 times the time)")
    for group, rows, data in [
        (Methods, SMALL, "planted"),
        (Methods, SMALL, "noisy"),
        (Searches, 10_000, "noisy"),
    ]:
        few, many = (
            group().use("cpu", tables.GENERATORS[data](n)).works() for n in (rows, 10 * rows)
        )
        for name in few:
            short, long = best_times([few[name], many[name]], 2)
            print(
                f"{data:8}{name:28}{rows:10,} rows {1000 * short:9.1f} ms, then "
                f"{1000 * long:9.1f} ms{long / short:6.1f}×",
                flush=True,
            )


def memory():
    for data in "planted", "noisy", "skewed":
        X, y = tables.GENERATORS[data](LARGE)
        allowed = X.size + 64 * LARGE + 256e6
        for backend, method in [*(("cpu", name) for name in METHODS), ("numpy", "resemblance")]:
            peak = extra_memory(partial(build_and_reduce, backend, X, y, **METHODS[method]))
            print(
                f"{data}, {LARGE:,} rows, {method} on {backend}: {peak / 1e6:,.0f} MB, "
                f"the codes and {(peak - X.size) / LARGE:.0f} bytes a row "
                f"(target: at most {allowed / 1e6:,.0f} MB)"
            )


def time_python(*arguments):
    command = [sys.executable, *arguments]
    return best_time(partial(subprocess.run, command, check=True, capture_output=True), 3)


def start_up():
    mushroom = DATA / "mushroom.csv.gz"
    if not mushroom.exists():
        print(f"start-up: not measured, since there is no {mushroom}")
        return
    imports = time_python("-c", "import pandas, numba")
    print(f"import pandas, numba: {imports:.2f} s")
    for backend in ("auto", "cpu"):
        asked = "reduce", mushroom, "--method", "resemblance", "--backend", backend
        ours = time_python("-m", "roughgpu", *asked)
        print(f"mushroom on {backend}: {ours:.2f} s, {ours / imports:.2f} times that (target: 2)")


def threshold():
    """The work at which ``cpu`` has made up for its start, as ``auto`` counts work."""
    start = start_seconds("cpu")
    print(f"cpu starts in {start:.2f} s; auto takes it from {choice.CPU_WORK:,}")
    for group, name, rows in [
        (Methods, "resemblance", 400_000),
        (Methods, "core", 100_000),
        (Methods, "rrcb", 50_000),
        (Methods, "entropy", 5_000),
        (Methods, "frequent_itemsets", 50_000),
        (Searches, "covering", 3_000),
    ]:
        both = [
            group().use(backend, tables.GENERATORS["noisy"](rows)) for backend in ("numpy", "cpu")
        ]
        slow, quick = best_times([benchmark.works()[name] for benchmark in both], 3)
        cells = rows * len(both[0].table.attributes) * start / (slow - quick)
        print(f"{name}: even at {cells:,.0f} cells")


def start_seconds(backend):
    """How much longer a new process takes over a tiny table than with ``numpy``."""
    code = "import roughgpu as rg; rg.set_config(backend={!r}); " + TINY
    return time_python("-c", code.format(backend)) - time_python("-c", code.format("numpy"))


if __name__ == "__main__":
    print(machine())
    for measure in start_up, threshold, against_one_read, growth, memory:
        measure()
