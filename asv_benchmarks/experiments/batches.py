"""A batch over a folder of tables, beside reading and reducing them in one warm process."""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow.csv

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.measure import DATA, best_times, machine
from roughgpu.batches.inputs import entries
from roughgpu.batches.supervisor import Supervisor
from roughgpu.batches.tasks import Task

COMMAND = [sys.executable, "-m", "roughgpu"]
OPTIONS = {  # what these files cannot tell
    "solar-flare.csv": {"decision": "last"},
    "bcsc-risk-factors-part1.csv.gz": {"weights": "count"},
    "census-income-kdd-test.csv.gz": {"ignore": "instance weight"},
}


def write_manifest(path, files):
    lines = []
    for file in files:
        options = {"path": str(file), **OPTIONS.get(file.name, {})}
        lines += ["[[table]]", *(f"{key} = {json.dumps(value)}" for key, value in options.items())]
    path.write_text("\n".join(lines))


def reading_ahead(rows=2_000_000, n_tables=6, backend="cuda", method="entropy", runs=2):
    """The seconds of a batch of noisy tables in CSV files, with and without reading ahead.

    Each run starts a child process. No results are stored, since that would need filelock.
    """
    X, y = tables.planted(rows, 0.01)
    columns = {f"a{j}": column for j, column in enumerate(X.T)} | {"class": y}
    config, reducts = rg.get_config(backend=backend), set()

    def batch(tasks, budget):
        supervisor = Supervisor()
        try:
            for outcome in supervisor.run_all(tasks, None, budget):
                if outcome.error:
                    raise RuntimeError(outcome.error)
                reducts.add(tuple(outcome.result["attributes"]))
        finally:
            supervisor.end()

    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(pyarrow.table(columns), first := Path(folder, "table-0.csv"))
        for n in range(1, n_tables):
            Path(folder, f"table-{n}.csv").hardlink_to(first)
        listed = entries([folder], {"method": method})
        tasks = [Task(n, entry, {method: None}, config) for n, entry in enumerate(listed)]
        ahead, in_turn = best_times([partial(batch, tasks, None), partial(batch, tasks, 0)], runs)
    return {"reading ahead": ahead, "in turn": in_turn, "equal": len(reducts) == 1}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    parser.add_argument("--runs", type=int, default=4)
    arguments = parser.parse_args(argv)
    files, singles, stored = sorted(arguments.data.absolute().glob("*.csv*")), {}, {}
    if not files:
        parser.error(f"there is no CSV file in {arguments.data}; name a folder with --data")

    def in_this_process():
        for file in files:
            reduct = rg.reduce(rg.read_table(file, **OPTIONS.get(file.name, {})), "resemblance")
            singles[str(file)] = json.loads(json.dumps(reduct.to_dict()))

    def batch():
        with tempfile.TemporaryDirectory() as folder:
            write_manifest(manifest := Path(folder, "tables.toml"), files)
            command = [*COMMAND, "batch", manifest, "--method", "resemblance", "--out", folder]
            subprocess.run(command, check=True, capture_output=True)
            results = [json.loads(path.read_text()) for path in Path(folder).glob("*.json")]
        stored.update({result["input"]: result for result in results})

    def start_up():
        smallest = min(files, key=lambda file: file.stat().st_size)
        command = [*COMMAND, "reduce", smallest, "--backend", "cpu"]
        subprocess.run(command, check=True, capture_output=True)

    warm, ours, start = best_times([in_this_process, batch, start_up], arguments.runs)
    n_equal = sum(
        stored[file].items() >= (single | {"backend": stored[file]["backend"]}).items()
        for file, single in singles.items()
    )
    print(machine())
    print(f"{n_equal} of {len(files)} results equal those of single runs")
    print(f"batch {ours:.2f} s, one warm process {warm:.2f} s, start-up {start:.2f} s")
    print(f"target: at most {1.2 * warm + start:.2f} s")


if __name__ == "__main__":
    main()
