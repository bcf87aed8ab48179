"""The planted table from Parquet, in one piece and on two workers, and the bytes of a shuffle."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import dask.dataframe
import pandas as pd
import psutil

import roughgpu as rg
from asv_benchmarks.benchmarks import files, tables
from asv_benchmarks.measure import machine
from roughgpu.distributed import shards

N_SHARDS = 8
PYARROW = "import sys, pyarrow.parquet; print(pyarrow.parquet.read_table(sys.argv[1]).num_rows)"


def watched(*arguments):
    """What Python prints, its seconds, and the peak memory of its own process and of all."""
    start, peaks = time.perf_counter(), [0, 0]
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            [sys.executable, *arguments], stdout=output, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [member.memory_info().rss for member in (process, *process.children(True))]
                peaks = [max(peaks[0], sizes[0]), max(peaks[1], sum(sizes))]
            time.sleep(0.05)
        output.seek(0)
        return json.load(output), time.perf_counter() - start, peaks


def from_parquet(rows, runs):
    """Times whole processes, in turns: pyarrow's read alone, and ours to a reduct."""
    with tempfile.TemporaryDirectory() as folder:
        files.write_planted(Path(folder), rows)
        reduce = [
            "-m",
            "roughgpu",
            "reduce",
            folder,
            "--decision",
            "y",
            "--method",
            "resemblance",
            "--json",
        ]
        commands = {
            "pyarrow's `read_table` alone": ["-c", PYARROW, folder],
            "in one piece": reduce,
            "on two workers": [*reduce, "--workers", "2"],
        }
        rounds = [[watched(*command) for command in commands.values()] for _ in range(runs)]
    best = [min(turns, key=lambda turn: turn[1]) for turns in zip(*rounds, strict=True)]
    assert best[0][0] == rows
    assert all(tuple(result["attributes"]) == tables.CAUSES for result, _, _ in best[1:])
    print(f"\n| {rows:,} rows | Time | Ratio | Peak memory of all processes | Of the command |")
    print("|---" + "|--:" * 4 + "|")
    for label, (_, seconds, (alone, total)) in zip(commands, best, strict=True):
        times = f"{seconds:.1f} s | {seconds / best[0][1]:.2f}"
        print(f"| {label} | {times} | {total / 1e9:.1f} GB | {alone / 1e9:.1f} GB |")
    print(flush=True)


def shuffled(data, rows, **options):
    """Counts the bytes of the cells that reach buckets, as if none stayed on its worker."""
    X, y = tables.GENERATORS[data](rows)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    table = rg.DecisionTable.from_dask(dask.dataframe.from_pandas(frame, N_SHARDS), "y")
    joined, sizes = shards.joined, []

    def counting(*hands):
        sizes.append(sum(hand.nbytes for hand in hands if hand is not None))
        return joined(*hands)

    with mock.patch.object(shards, "joined", counting):
        rg.reduce(table, "resemblance", **options)
    print(
        f"{data}, {rows:,} rows, {options or 'exact'}: {table.encoded.nbytes / rows:.0f} bytes a "
        f"row held; {len(sizes)} rounds shuffle {sum(sizes) / rows:.1f} bytes a row, and the "
        f"largest {max(sizes, default=0) / rows:.1f}",
        flush=True,
    )


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--shuffled-rows", type=int, default=4_000_000)
    arguments = parser.parse_args(argv)
    print(machine())
    from_parquet(arguments.rows, arguments.runs)
    for data in "planted", "noisy":
        shuffled(data, arguments.shuffled_rows)
    shuffled("planted", arguments.shuffled_rows, tolerance=0.01)


if __name__ == "__main__":
    main()
