"""Measures ``covering``, ``lem2`` and ``local`` on ``cpu``: accuracy on held-out rows, and time."""

import argparse
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import roughgpu as rg
from asv_benchmarks.measure import DATA, best_time, extra_memory, machine
from roughgpu.backends import dispatch
from roughgpu.rules.covering import find_rules

ACCURACY_TABLES = (
    *("zoo", "tic-tac-toe", "heart-statlog", "promoters", "hepatitis", "breast-w", "heart-c"),
    *("optdigits", "kr-vs-kp", "audiology", "spect", "spectf", "splice", "letter", "vote"),
    *("mushroom", "krkopt", "dermatology", "satimage", "qsar-biodeg", "breast-cancer", "glass"),
    *("wine", "soybean-large"),
)
ENTRANTS = {
    **{
        quality: {"method": "covering", "quality": quality}
        for quality in ("coverage", "precision", "laplace")
    },
    "lem2": {"method": "lem2"},
    "local": {"method": "local"},
}
BESIDE_LOCAL = {
    "covering": {"method": "covering"},
    "local": {"method": "local"},
    "local, exhaustive": {"method": "local", "exhaustive": True},
}
ROUGHSETS_SECONDS = {"mushroom": 1.05, "kr-vs-kp": 4.1, "splice": 14}
"""R's RoughSets, measured once on a like machine."""
BCSC = "bcsc-risk-factors-part1-expanded"
MAX_ROWS = 5000


def path_of(folder, name):
    return next(folder.glob(f"{name}.csv*"))


def frame_of(path):
    return pd.read_csv(path, na_values="?", keep_default_na=False)


def accuracies(frame, folds=5):
    """Of the tree and each entrant. Both sides get the bins that are cut in the training fold."""
    scores = {name: [] for name in ("tree", *ENTRANTS)}
    for train, test in KFold(folds, shuffle=True, random_state=0).split(frame):
        table = rg.DecisionTable.from_frame(frame.iloc[train], "last")
        both = rg.DecisionTable.from_frame(frame, "last", cuts=table.cuts, discretize="none")
        codes, classes = both.encoded.codes.T, both.encoded.classes
        coder = OneHotEncoder(handle_unknown="ignore").fit(codes[train])
        tree = DecisionTreeClassifier(random_state=0).fit(
            coder.transform(codes[train]), classes[train]
        )
        scores["tree"].append(tree.score(coder.transform(codes[test]), classes[test]))
        for name, options in ENTRANTS.items():
            labels = rg.induce_rules(table, **options).predict(frame.iloc[test])
            scores[name].append(np.mean(labels == frame.iloc[test, -1]))
    return {name: 100 * statistics.mean(values) for name, values in scores.items()}


def accuracy(folder):
    print(f"{'5 folds':16}", *(f"{name:>10}" for name in ("tree", *ENTRANTS)))
    rows = []
    for name in ACCURACY_TABLES:
        frame = frame_of(path_of(folder, name))
        rows.append(accuracies(frame.sample(min(len(frame), MAX_ROWS), random_state=0)).values())
        print(f"{name:16}", *(f"{score:10.1f}" for score in rows[-1]), flush=True)
    print(
        f"{'mean':16}", *(f"{statistics.mean(column):10.1f}" for column in zip(*rows, strict=True))
    )


def induction(folder):
    for name in (*ROUGHSETS_SECONDS, "letter", "connect-4", "kddcup99-10pct", BCSC):
        table = rg.read_table(path_of(folder, name), discretize="quantile")
        for method in "covering", "lem2":
            induce, found = partial(rg.induce_rules, table, method), []
            seconds = best_time(lambda f=induce, to=found: to.append(len(f())), 0.3, least=1)
            line = f"{name}, {method}: {found[0]:,} rules in {1000 * seconds:,.0f} ms"
            if method == "lem2" and name in ROUGHSETS_SECONDS:
                line += f", {ROUGHSETS_SECONDS[name] / seconds:,.0f} times RoughSets (target: 50)"
            print(line, flush=True)


def local_beside_covering(folder):
    """Each is induced from four fifths of the rows, and scored on the others."""
    print("| Table | Method | Rules | Time | Held-out accuracy |\n|---|---|--:|--:|--:|")
    for name in "letter", "connect-4":
        frame = frame_of(path_of(folder, name))
        train, test = train_test_split(frame, test_size=0.2, random_state=0)
        table = rg.DecisionTable.from_frame(train, "last")
        for label, options in BESIDE_LOCAL.items():
            rg.induce_rules(table.take(slice(100)), max_length=2, **options)  # to compile
            start = time.perf_counter()
            rules = rg.induce_rules(table, **options)
            seconds = time.perf_counter() - start
            figures = f"{len(rules):,} | {seconds:,.2f} s | {rules.score(test):.1%}"
            print(f"| {name} | {label} | {figures} |", flush=True)
            del rules


def representatives(name, table, attributes, kind="certain"):
    positions = [table.attributes.index(attribute) for attribute in attributes]
    backend = dispatch.load("cpu", table.encoded, rg.get_config())

    found = {}

    def rules(collapse):
        rows = backend.collapse(positions) if collapse else backend
        found[collapse] = find_rules(rows, table, positions, "coverage", kind)

    short, full = (best_time(partial(rules, collapse), 0.3, least=1) for collapse in (True, False))
    assert found[True] == found[False]
    print(
        f"{name}: {len(found[True][0]):,} {kind} rules in {1000 * short:,.1f} ms from "
        f"representatives, and {1000 * full:,.1f} ms from all rows, {full / short:.1f} times",
        flush=True,
    )


def prediction(name, frame, n_rows=1_000_000):
    table = rg.DecisionTable.from_frame(frame)
    rules, codes = rg.induce_rules(table, "covering"), table.encoded.codes[:, : table.n_rows].T
    coder = OneHotEncoder().fit(codes)
    tree = DecisionTreeClassifier(random_state=0).fit(coder.transform(codes), frame.iloc[:, -1])
    rows = np.arange(n_rows) % len(frame)
    ours = partial(rules.predict, frame.iloc[rows])
    theirs = best_time(lambda: tree.predict(coder.transform(codes[rows])), least=2)
    print(
        f"{name}: {len(rules):,} rules on {n_rows:,} rows in {best_time(ours, least=2):.2f} s and "
        f"{extra_memory(ours) / 1e6:,.0f} MB; the tree, with its one-hot coding, {theirs:.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    parser.add_argument("--only", choices=["accuracy", "time", "local"])
    given = parser.parse_args()
    print(machine())
    rg.set_config(backend="cpu")
    if given.only in (None, "local"):
        local_beside_covering(given.data)
    if given.only in (None, "accuracy"):
        accuracy(given.data)
    if given.only in (None, "time"):
        induction(given.data)
        mushroom = rg.read_table(path_of(given.data, "mushroom"))
        representatives(
            "mushroom's reduct", mushroom, rg.reduce(mushroom, "resemblance").attributes
        )
        bcsc = rg.read_table(path_of(given.data, BCSC))
        representatives("BCSC, 5 attributes", bcsc, bcsc.attributes[:5], "possible")
        for name in "mushroom", "letter":
            prediction(name, frame_of(path_of(given.data, name)))


if __name__ == "__main__":
    main()
