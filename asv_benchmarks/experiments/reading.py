"""Measures the time and memory of reading CSV files, beside pyarrow."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import roughgpu as rg
from asv_benchmarks.benchmarks import files
from asv_benchmarks.measure import best_times, machine

PEAK = """
import sys, numpy as np, roughgpu as rg
from asv_benchmarks.measure import peak_memory
table = rg.read_table(sys.argv[1]).encoded
print(table.codes.nbytes, peak_memory(), *np.bincount(table.classes[: table.n_rows]))
"""
LABELS = {
    "digits": "50 digits",
    "words": "24 words and a class",
    "floats": "10 measurements and a class",
    "mixed": "an id, 5 words, 6 numbers and a class",
}


def with_pyarrow(path, block_size=None):
    """pyarrow's own read on all cores, with every column dictionary-encoded."""
    with open(path) as file:
        names = file.readline().replace('"', "").strip().split(",")
    types = dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=block_size),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types),
    )


def memory(path):
    """The bytes of a file's codes and the peak of a process that reads it, as cells of a row.

    It also checks that we and pyarrow count the same rows of each class.
    """
    printed = subprocess.check_output([sys.executable, "-c", PEAK, path])
    codes, peak, *class_sizes = map(int, printed.split())
    reading = pyarrow.csv.ReadOptions(block_size=1 << 24)
    only = pyarrow.csv.ConvertOptions(include_columns=["class"])
    classes = pyarrow.csv.read_csv(path, reading, convert_options=only)[0].to_numpy()
    assert class_sizes == np.bincount(classes).tolist()
    return f"{codes / 1e6:,.0f} MB | {peak / 1e6:,.0f} MB"


def time_long(path, data, megabytes):
    files.write_csv(path, data, megabytes * 1e6)
    works = partial(rg.read_table, path), partial(with_pyarrow, path)
    ours, theirs = best_times(works, 5 if megabytes < 500 else 2)
    times = f"{ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f}"
    print(f"| {LABELS[data]} | {megabytes:,g} MB | {times} | {memory(path)} |", flush=True)


def time_wide(path, data, n_columns):
    """pyarrow is timed with its default blocks, and with one for each core, which is its best."""
    n_bytes = files.write_wide_csv(path, data, n_columns).stat().st_size
    longest = max(n_bytes // pa.cpu_count(), 1 << 20) + 1
    works = [partial(with_pyarrow, path, block_size) for block_size in (None, longest)]
    ours, *theirs = best_times([partial(rg.read_table, path), *works], 1)
    times = " | ".join(f"{seconds:.2f} s | {ours / seconds:.2f}" for seconds in theirs)
    shape = f"100 × {n_columns:,} {data} | {n_bytes / 1e6:.0f} MB"
    print(f"| {shape} | {ours:.2f} s | {times} | {memory(path)} |", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="*", default=[100, 1000])
    parser.add_argument("--data", nargs="+", choices=files.COLUMNS, default=list(files.COLUMNS))
    parser.add_argument("--columns", type=int, nargs="*", default=[100_000], help="of wide files")
    given = parser.parse_args(arguments)
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        print("\n| Columns | File | `read_table` | pyarrow | Ratio | Codes | Memory |")
        print("|---" + "|--:" * 6 + "|")
        for megabytes, data in itertools.product(given.megabytes, given.data):
            time_long(path, data, megabytes)
        peers = "pyarrow | Ratio | In long blocks | Ratio"
        print(f"\n| Table | File | `read_table` | {peers} | Codes | Memory |")
        print("|---" + "|--:" * 8 + "|")
        for n_columns, data in itertools.product(given.columns, files.WIDE_CELLS):
            time_wide(path, data, n_columns)


if __name__ == "__main__":
    main()
