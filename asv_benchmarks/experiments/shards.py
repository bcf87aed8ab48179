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
import pyarrow as pa
import pyarrow.parquet

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.measure import machine
from roughgpu.distributed import shards

FILE_ROWS, N_SHARDS = 5_000_000, 8


def write_planted(folder, rows):
    X, y = tables.planted(rows)
    for start in range(0, rows, FILE_ROWS):
        part = slice(start, start + FILE_ROWS)
        columns = {f"x{j}": column[part] for j, column in enumerate(X.T)} | {"y": y[part]}
        pyarrow.parquet.write_table(pa.table(columns), folder / f"part-{start}.parquet")


def watched(*arguments):
    """A command's result, its seconds, and the peak memory of its own process and of all."""
    start, peaks = time.perf_counter(), [0, 0]
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-m", "roughgpu", *arguments, "--json"]
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [member.memory_info().rss for member in (process, *process.children(True))]
                peaks = [max(peaks[0], sizes[0]), max(peaks[1], sum(sizes))]
            time.sleep(0.05)
        output.seek(0)
        return json.load(output), time.perf_counter() - start, peaks


def from_parquet(rows):
    with tempfile.TemporaryDirectory() as folder:
        write_planted(Path(folder), rows)
        for label, options in ("in one piece", []), ("on two workers", ["--workers", "2"]):
            result, seconds, (client, total) = watched(
                "reduce", folder, "--decision", "y", "--method", "resemblance", *options
            )
            kept = tuple(result["attributes"])
            print(
                f"{rows:,} rows {label}: {'the 8 causes' if kept == tables.CAUSES else kept} in "
                f"{seconds:.1f} s; {total / 1e9:.2f} GB, of which the client {client / 1e9:.2f} GB "
                f"(bound: {(114 * rows + 256e6) / 1e9:.1f} GB)",
                flush=True,
            )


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
    parser.add_argument("--shuffled-rows", type=int, default=4_000_000)
    arguments = parser.parse_args(argv)
    print(machine())
    from_parquet(arguments.rows)
    for data in "planted", "noisy":
        shuffled(data, arguments.shuffled_rows)
    shuffled("planted", arguments.shuffled_rows, tolerance=0.01)


if __name__ == "__main__":
    main()
