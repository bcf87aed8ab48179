"""Measures the time and memory of reading CSV files, beside pyarrow, each with its target."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

import roughgpu as rg
from asv_benchmarks.benchmarks import files
from asv_benchmarks.measure import best_times, machine

PEAK = """
import sys, roughgpu as rg
from asv_benchmarks.measure import peak_memory
print(rg.read_table(sys.argv[1]).encoded.codes.nbytes, peak_memory())
"""


def with_pyarrow(path):
    """pyarrow's own read on all cores, with every column dictionary-encoded."""
    with open(path) as file:
        names = file.readline().replace('"', "").strip().split(",")
    types = dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
    return pyarrow.csv.read_csv(
        path, convert_options=pyarrow.csv.ConvertOptions(column_types=types)
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[100, 1000])
    parser.add_argument("--data", nargs="+", choices=files.COLUMNS, default=list(files.COLUMNS))
    given = parser.parse_args(arguments)
    print(machine())
    for megabytes in given.megabytes:
        for data in given.data:
            with tempfile.TemporaryDirectory() as folder:
                path = files.write_csv(Path(folder, "table.csv"), data, megabytes * 1e6)
                works = partial(rg.read_table, path), partial(with_pyarrow, path)
                ours, theirs = best_times(works, 15 if megabytes < 500 else 2)
                printed = subprocess.check_output([sys.executable, "-c", PEAK, path])
            codes, peak = (int(n_bytes) / 1e6 for n_bytes in printed.split())
            print(
                f"{data}, {megabytes:g} MB: {ours:.2f} s, pyarrow {theirs:.2f} s, "
                f"{ours / theirs:.2f} times (target: 1.5); peak {peak:,.0f} MB with codes of "
                f"{codes:,.0f} MB (target: {2 * codes + 500:,.0f} MB)",
                flush=True,
            )


if __name__ == "__main__":
    main()
