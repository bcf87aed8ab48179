"""A batch over a folder of tables, beside the same work in one warm process."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pyarrow.csv

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.measure import DATA, best_times, machine
from roughgpu.batches.inputs import entries
from roughgpu.batches.results import label_of, results_in
from roughgpu.batches.supervisor import Supervisor
from roughgpu.batches.tasks import Task

COMMAND = [sys.executable, "-m", "roughgpu"]
OPTIONS = {  # what these files cannot tell
    "solar-flare.csv": {"decision": "last"},
    "bcsc-risk-factors-part1.csv.gz": {"weights": "count"},
    "census-income-kdd-test.csv.gz": {"ignore": "instance weight"},
}

METHODS = "auto", "resemblance", "entropy", "cmim"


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


def timeless(value):
    """Plain data without its times, which differ from run to run."""
    if isinstance(value, dict):
        return {key: timeless(entry) for key, entry in value.items() if key != "seconds"}
    return [*map(timeless, value)] if isinstance(value, list | tuple) else value


def as_stored(evaluation):
    """What a batch stores of an evaluation, but for the times."""
    fields = timeless(evaluation.to_dict())
    for name in "attributes", "by_fold":
        del fields["selections"]["all attributes"][name]
    return fields


def killed(command, folder, n_results):
    """Run a batch until its folder has so many results, and then end it by ``kill -9``."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len([*folder.glob("*.json")]) < n_results:
            time.sleep(0.01)
        process.kill()


def evaluated(files, classifiers, folds, repeats):
    """Compare an evaluated batch with single runs: in one go, and when it is killed three times."""
    singles, start = {}, time.perf_counter()
    for file in files:
        table = rg.read_table(file, **OPTIONS.get(file.name, {}))
        evaluate = partial(rg.evaluate, table, classifiers=classifiers, folds=folds, fidelity=False)
        for method in METHODS:
            runs = [evaluate(method, rng=seed) for seed in range(repeats)]
            singles[str(file), method] = [*map(as_stored, runs)]
    print(f"single runs in one process: {time.perf_counter() - start:.1f} s", flush=True)

    options = ["--evaluate", "--no-fidelity", f"--folds={folds}", f"--repeats={repeats}"]
    options += [f"--method={name}" for name in METHODS]
    options += [f"--classifier={name}" for name in classifiers]
    for n_kills in 0, 3:
        with tempfile.TemporaryDirectory() as name:
            write_manifest(manifest := Path(name, "tables.toml"), files)
            command, start = (
                [*COMMAND, "batch", manifest, "--out", name, *options],
                time.perf_counter(),
            )
            for kill in range(1, n_kills + 1):
                killed(command, Path(name), len(singles) * kill // (n_kills + 1))
            counts = subprocess.run(command, capture_output=True, text=True).stdout.partition(".")[
                0
            ]
            stored = {
                (result["input"], label_of(result)): timeless(result["evaluation"]["repeats"])
                for result in results_in(Path(name)).values()
            }
        n_equal = sum(stored.get(key) == single for key, single in singles.items())
        print(
            f"batch with {n_kills} kills: {time.perf_counter() - start:.1f} s, at last {counts}; "
            f"{n_equal} of {len(singles)} results equal those of single runs",
            flush=True,
        )


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--evaluate", action="store_true", help="check batch --evaluate instead")
    parser.add_argument("--classifiers", nargs="+", default=["naive_bayes"])
    parser.add_argument("--folds", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args(argv)
    files, singles, stored = sorted(arguments.data.absolute().glob("*.csv*")), {}, {}
    if not files:
        parser.error(f"there is no CSV file in {arguments.data}; name a folder with --data")
    if arguments.evaluate:
        print(machine())
        evaluated(files, arguments.classifiers, arguments.folds, arguments.repeats)
        return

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
