"""The race: scikit-rough's time over ours on seven tables, and the geometric mean.

Both sides get the same int64 arrays, with compilation done. Our time includes building the table.
Where R has praznik, its `CMI` is a further peer for `entropy`, on factors that are already made.
"""

import argparse
import shutil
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
    "rrcb, λ = 1": {"method": "rrcb", "lam": 1},
    "entropy": {"method": "entropy"},
}
PRAZNIK_SECONDS = 20
TARGETS = {"resemblance": "200, and no table under 80", "entropy": "70, and no table under 25"}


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
        command = [python, "-m", "asv_benchmarks.experiments.peers.skrough_reduct", path]
        return float(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def has_praznik(rscript):
    if not shutil.which(rscript):
        return False
    return not subprocess.run([rscript, "-e", "library(praznik)"], capture_output=True).returncode


def praznik_run(rscript, X, y):
    """The time of praznik's greedy search on entropy, and the columns that it chose."""
    with tempfile.TemporaryDirectory() as folder:
        np.vstack([X.T, y], dtype=np.int32, casting="unsafe").tofile(
            path := Path(folder, "columns")
        )
        command = [rscript, Path(__file__).parent / "peers/praznik.R", path, *map(str, X.shape)]
        seconds, *columns = subprocess.run(
            command, capture_output=True, check=True, text=True, timeout=PRAZNIK_SECONDS
        ).stdout.split()
    return float(seconds), [int(column) - 1 for column in columns]


def check_alike(X, y, columns):
    """The searches differ, and so may their columns, but both must leave the same conflicts."""
    conflicts = [our_reduct(kept, y, method="resemblance").conflicts for kept in (X, X[:, columns])]
    if conflicts[0] != conflicts[1]:
        print(f"praznik's columns leave {conflicts[1]:,} conflicts, and ours {conflicts[0]:,}.")


def print_race(peer, their_times, our_times):
    """A table in Markdown. Our times are by entrant, and all times are by table."""
    ratios = {
        name: {table: seconds / times[table] for table, seconds in their_times.items()}
        for name, times in our_times.items()
    }
    print(f"\n| Table | Rows × attributes | {peer} |", *(f"`{name}` | Ratio |" for name in ratios))
    print("|---|---|--:|" + "--:|--:|" * len(ratios))
    for table, seconds in their_times.items():
        cells = (f"{1000 * our_times[n][table]:.1f} ms | {ratios[n][table]:.0f} |" for n in ratios)
        print(f"| {table} | {seconds:.2f} s |", *cells)
    means = (statistics.geometric_mean(by_table.values()) for by_table in ratios.values())
    print("| **Geometric mean** | | |", *(f"| **{mean:.0f}** |" for mean in means))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="a Python that has scikit-rough")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the five files")
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that may have praznik")
    arguments = parser.parse_args()
    if absent := [name for name in FILES if not (arguments.data / f"{name}.csv.gz").exists()]:
        parser.error(f"{arguments.data} lacks {absent[0]}.csv.gz; name its folder with --data")

    print(machine())
    with_praznik = has_praznik(arguments.rscript)
    skrough, praznik, ours = {}, {}, {name: {} for name in ENTRANTS}
    for title, X, y in tables(arguments.data):
        X, y = np.asfortranarray(X, np.int64), y.astype(np.int64)
        table = f"{title} | {X.shape[0]:,} × {X.shape[1]}"
        skrough[table] = peer_time(arguments.peer.absolute(), X, y)
        for name, options in ENTRANTS.items():
            ours[name][table] = best_time(partial(our_reduct, X, y, **options), seconds=0.7)
        if with_praznik:
            try:
                praznik[table], columns = praznik_run(arguments.rscript, X, y)
                check_alike(X, y, columns)
            except subprocess.CalledProcessError as error:  # 11.0.0 crashes on some long tables
                print(f"praznik fails on {title}, with status {error.returncode}.")
            except subprocess.TimeoutExpired:
                print(f"praznik is cut off on {title}, after {PRAZNIK_SECONDS} s.")
    print_race("scikit-rough", skrough, ours)
    print(*(f"\nThe target of {name} is {target}." for name, target in TARGETS.items()))
    if praznik:
        print_race("praznik's `CMI`", praznik, {"entropy": ours["entropy"]})
    elif not with_praznik:
        print("praznik is left out. Name an Rscript that has it with --rscript.")


if __name__ == "__main__":
    main()
