"""Reruns the papers' experiments that no batch can, on their tables or on a folder of your own."""

import argparse
import signal
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pandas as pd

import roughgpu as rg
from asv_benchmarks.measure import DATA, best_time, machine
from roughgpu.backends import dispatch
from roughgpu.rules.covering import find_rules

RANKERS = ["association", "info_gain", "gain_ratio", "gini", "relieff"]
SECONDS = 30
read_table = partial(rg.read_table, discretize="quantile")


def tables(folder, names):
    """The named tables that the folder has or, if it has none of them, all of its own."""
    files = {path.name: path for path in sorted(folder.iterdir()) if path.is_file()}
    by_stem = {name.split(".")[0]: path for name, path in files.items()}
    files = {name: by_stem[name] for name in names if name in by_stem} or files
    for name in files:
        try:
            read_table(files[name])
        except rg.InputError as error:
            print(f"{name} is left out: {error}")
        else:
            yield name, files[name]


@contextmanager
def giving_up():
    """Leaves the block after some time, and its figures out."""

    def stop(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGALRM, stop)
    signal.alarm(SECONDS)
    try:
        with suppress(TimeoutError):
            yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def dynamic(folder):
    """Dynamic reducts, by ROSETTA's sampling and by the paper's."""
    lines = {}
    for name, path in tables(folder, ["breast-cancer", "glass", "servo", "wine", "zoo"]):
        for sampling in "levels", "stability":
            with giving_up():
                found = rg.dynamic_reducts(read_table(path), sampling=sampling)
                lines[name, sampling] = {
                    "samples": found.n_samples,
                    "reducts": len(found.stability),
                    "length": pd.Series(map(len, found.stability), dtype=float).mean(),
                }
    yield pd.DataFrame.from_dict(lines, orient="index")


def representatives(folder):
    """Covering from all rows and from representatives, over the first attributes."""
    lines = {}
    for name, path in tables(folder, ["mushroom", "kr-vs-kp", "shuttle", "krkopt"]):
        table = read_table(path)
        backend = dispatch.load("cpu", table.encoded, rg.get_config())
        for percent in 25, 50, 75, 100:
            positions = list(range(-(-len(table.attributes) * percent // 100)))

            def cover(collapse, backend=backend, table=table, positions=positions):
                rows = backend.collapse(positions) if collapse else backend
                return find_rules(rows, table, positions, "coverage", "possible")

            with giving_up():
                full, short = (
                    best_time(partial(cover, collapse), 0.1, 1) for collapse in (False, True)
                )
                n_blocks = len(set(backend.first_rows(positions).tolist()))
                lines[name, percent] = {
                    "representatives, %": 100 * n_blocks / table.n_rows,
                    "rows, ms": 1000 * full,
                    "representatives, ms": 1000 * short,
                    "gain": full / short,
                }
    yield pd.DataFrame.from_dict(lines, orient="index")


def soft_sets(folder):
    """MAR against TR, MMR and MDA."""
    names = (
        "acute-inflammations",
        "balloons-yellow-small-and-adult-stretch",
        "lenses",
        "lung-cancer",
    )
    lines = {}
    for name, path in tables(
        folder, [*names, "mushroom", "solar-flare", "soybean-small", "soybean-large"]
    ):
        table = read_table(path)
        for method in "tr", "mmr", "mda", "mar":
            choose = partial(rg.clustering_attribute, table, method)
            lines[name, method] = {
                "attribute": choose().attribute,
                "ms": 1000 * best_time(choose, 0.1),
            }
    yield pd.DataFrame.from_dict(lines, orient="index")


def rankers(folder):
    """The best five attributes of each ranker, on complete rows, and a linear SVM by 10 folds."""
    lines = {}
    for name, path in tables(folder, ["breast-cancer", "breast-w"]):
        with giving_up():
            table = read_table(path, on_missing="drop")
            found = rg.evaluate(
                table, RANKERS, n_attributes=5, classifiers="svm", folds=10, fidelity=False
            )
            for method, selection in found.selections.items():
                best = rg.rank_attributes(table, method).index[:5] if method in RANKERS else ()
                columns = " ".join(str(table.attributes.index(a) + 1) for a in best)
                lines[name, method] = {
                    "columns from 1": columns,
                    "svm": 100 * selection.scores["svm"].accuracy,
                }
    yield pd.DataFrame.from_dict(lines, orient="index")


EXPERIMENTS = {
    experiment.__name__: experiment for experiment in (dynamic, representatives, soft_sets, rankers)
}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    arguments = parser.parse_args(argv)
    if not arguments.data.is_dir():
        parser.error(f"there is no folder {arguments.data}; name one with --data")
    if next(tables(arguments.data, []), None) is None:
        parser.error(f"there is no table in {arguments.data}")
    print(machine())
    with rg.config_context(backend="cpu"):
        for name in arguments.only:
            print(f"\n{EXPERIMENTS[name].__doc__}", flush=True)
            for frame in EXPERIMENTS[name](arguments.data):
                print(frame.to_string(float_format="{:.2f}".format, na_rep=""), flush=True)


if __name__ == "__main__":
    main()
