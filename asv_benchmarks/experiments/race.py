"""The race: scikit-rough's time over ours on seven tables, and the geometric mean.

Both sides get the same int64 arrays, with compilation done. Our time includes building the table.
"""

import argparse
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import DATA, best_time, machine

FILES = (
    "letter",
    "connect-4",
    "covertype-50k",
    "kddcup99-10pct",
    "bcsc-risk-factors-part1-expanded",
)
ENTRANTS = {
    "resemblance": {"method": "resemblance"},
    "rrcb, lam=1": {"method": "rrcb", "lam": 1},
    "entropy": {"method": "entropy"},
}
TARGETS = {"resemblance": "100, and no table under 20", "rrcb, lam=1": "3", "entropy": "20"}


def tables(data):
    for name in FILES:
        table = rg.read_table(data / f"{name}.csv.gz", discretize="quantile").encoded
        yield name, table.codes[:, : table.n_rows].T, table.classes[: table.n_rows]
    yield "planted", *planted(1_000_000)
    yield "planted, noisy", *planted(1_000_000, noise=0.01)


def our_reduct(X, y, **options):
    with rg.config_context(backend="cpu"):
        # The columns are codes already, and a code is no measurement to be binned again.
        return rg.reduce(rg.DecisionTable.from_arrays(X, y, discretize="none"), **options)


def peer_time(python, X, y):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "arrays.npz"), X=X, y=y)
        command = [python, "-m", "asv_benchmarks.experiments.peer", path]
        return float(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="a Python that has scikit-rough")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the five files")
    arguments = parser.parse_args()
    if absent := [name for name in FILES if not (arguments.data / f"{name}.csv.gz").exists()]:
        parser.error(f"{arguments.data} lacks {absent[0]}.csv.gz; name its folder with --data")

    print(machine())
    print(f"{'table':34}{'scikit-rough':>13}", *(f"{name:>20}" for name in ENTRANTS))
    ratios = {name: [] for name in ENTRANTS}
    for table, X, y in tables(arguments.data):
        X, y = np.asfortranarray(X, np.int64), y.astype(np.int64)
        theirs = peer_time(arguments.peer.absolute(), X, y)
        print(f"{table:34}{theirs:11.2f} s", end="")
        for name, options in ENTRANTS.items():
            ours = best_time(partial(our_reduct, X, y, **options))
            ratios[name].append(theirs / ours)
            print(f"{1000 * ours:10.1f} ms {theirs / ours:6.1f}×", end="")
        print(flush=True)
    for name, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"{name}: {mean:.1f} times, at least {min(values):.0f} (target: {TARGETS[name]})")


if __name__ == "__main__":
    main()
