"""Times a saved table from its file to its exact reduct, against the same table in memory.

At the default size, it needs 5 GB of disk and 12 GB of memory.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import best_time, best_times, machine


def command(path):
    arguments = ["reduce", path, "--method", "resemblance", "--backend", "cpu"]
    subprocess.run([sys.executable, "-m", "roughgpu", *arguments], check=True, capture_output=True)


def reduct(table):
    return rg.reduce(table, "resemblance", backend="cpu").attributes


def figures(rows, folder, runs):
    """Start-up is the whole command on 1,000 rows, which loads the same libraries and kernels."""
    path, small = Path(folder, "table.rgt"), Path(folder, "small.rgt")
    rg.DecisionTable.from_arrays(*planted(1000)).save(small)
    table, more = rg.DecisionTable.from_arrays(*planted(rows)), planted(rows // 100)
    expected = reduct(table)
    seconds = {"reduce, in memory": best_time(partial(reduct, table), 0, runs)}
    works = {"table.save": partial(table.save, path), "append 1%": partial(table.append, *more)}
    works["a copy of the codes"] = table.encoded.codes.copy
    seconds |= dict(zip(works, best_times(works.values(), 2), strict=True))
    del table, works
    assert reduct(rg.read_table(path)) == expected
    works = {
        "read_table": partial(rg.read_table, path),
        "start-up": partial(command, small),
        "the whole command": partial(command, path),
    }
    return seconds | dict(zip(works, best_times(works.values(), runs), strict=True))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--folder", help="where to keep the file meanwhile")
    given = parser.parse_args(arguments)
    print(f"{machine()}; {given.rows:,} × 50")
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        seconds = figures(given.rows, folder, given.runs)
    for name, value in seconds.items():
        print(f"{name}: {value:.2f} s")
    ratio = (seconds["the whole command"] - seconds["start-up"]) / seconds["reduce, in memory"]
    print(f"Without start-up, the command takes {ratio:.2f} times as long as reduce in memory.")


if __name__ == "__main__":
    main()
