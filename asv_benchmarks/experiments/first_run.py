"""Times commands on ``cpu`` with an empty cache of kernels, as after installing, and then again."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

COMMANDS = ("reduce", "reduce --method resemblance", "rules", "rules --method covering")


def write_table(path, n_rows):
    """Five of 50 columns decide the class, but for a twentieth of the rows."""
    rng = np.random.default_rng(0)
    sizes, causes = 2 + np.arange(50) % 7, np.arange(5) * 6
    X = rng.integers(0, sizes, (n_rows, 50))
    y = rng.integers(0, 4, sizes[causes])[tuple(X[:, causes].T)]
    y = np.where(rng.random(n_rows) < 0.05, rng.integers(0, 4, n_rows), y)
    pd.DataFrame(X).add_prefix("a").assign(**{"class": y}).to_csv(path, index=False)


def seconds(command, path, cache):
    start = perf_counter()
    subprocess.run(
        [sys.executable, "-m", "roughgpu", *command.split(), path, "--backend", "cpu"],
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        capture_output=True,
        check=True,
    )
    return perf_counter() - start


def main():
    print("| `roughgpu …` | First run | Second run |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "table.csv"), 20_000)
        for command in COMMANDS:
            cache = tempfile.mkdtemp(dir=folder)
            first, second = (seconds(command, path, cache) for _ in range(2))
            print(f"| `{command}` | {first:.1f} s | {second:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
