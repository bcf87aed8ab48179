"""Measures pruned rules on ``cpu``, beside trees and Weka's JRip, and prints Markdown."""

import argparse
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.experiments.peers import jrip
from asv_benchmarks.experiments.rules import ACCURACY_TABLES, BCSC, frame_of, path_of
from asv_benchmarks.measure import DATA, best_times, machine

TABLES = (
    *ACCURACY_TABLES,
    *("shuttle", "adult", "connect-4", "covertype-50k", "census-income-kdd-test"),
    "poker-hand-train",
)
N_FOLDS, LARGE_ROWS, LARGE_FOLDS = 5, 2000, 2
"""From so many rows on, only the first folds are run."""
ADULT_TRAINING = 32_561
"""The rows of UCI's training file, which those of its test file follow."""
OURS, TREE, JRIP = "Pruned rules", "Tree of as many leaves", "JRip"


def print_table(header, rows):
    lines = [" | ".join(["", *cells, ""]).strip() for cells in (header, *rows)]
    print("", lines[0], "|---|" + "--:|" * (len(header) - 1), *lines[1:], sep="\n", flush=True)


def n_comparisons(rules):
    """A range with two ends is two comparisons, and each excluded value is one."""

    def has_two_ends(condition):
        domain = rules.schema.domains[condition.attribute]
        is_range = condition.operator == "range" or (condition.operator == "=" and domain.cuts)
        return bool(is_range) and condition.low > 0 and condition.high < domain.n_known - 1

    return sum(1 + has_two_ends(condition) for rule in rules for condition in rule.codes)


def by_rules(training, test, **options):
    """The rules and their figures. The time includes making the table."""
    start = time.perf_counter()
    table = rg.DecisionTable.from_frame(training, "last", nominal="last", identifiers="keep")
    rules = rg.induce_rules(table, "pruned", held_out=False, **options)
    seconds = time.perf_counter() - start
    return rules, {
        "accuracy": 100 * np.mean(rules.predict(test) == test.iloc[:, -1]),
        "rules": len(rules),
        "conditions": sum(len(rule.conditions) for rule in rules),
        "comparisons": n_comparisons(rules),
        "seconds": seconds,
    }


def cross_validated(frame, jar=None, seed=0):
    """The mean figures of each entrant over the same folds, with a row for each entrant."""
    X, y = pd.get_dummies(frame.iloc[:, :-1]), frame.iloc[:, -1]
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
        folds = list(StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed).split(X, y))
    arff, lines = jar and jrip.as_arff(frame), []
    for train, test in folds[: LARGE_FOLDS if len(frame) >= LARGE_ROWS else N_FOLDS]:
        rules, figures = by_rules(frame.iloc[train], frame.iloc[test])
        tree = DecisionTreeClassifier(max_leaf_nodes=max(len(rules) + 1, 2), random_state=seed)
        accuracy = tree.fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test])
        lines += [{"entrant": OURS, **figures}, {"entrant": TREE, "accuracy": 100 * accuracy}]
        if jar:
            lines.append({"entrant": JRIP, **jrip.run(jar, arff, train, test)})
    return pd.DataFrame(lines).groupby("entrant", sort=False).mean()


def real_tables(folder, names, max_rows, jar, seed):
    """The summary goes to standard output, and each table's figures to standard error."""
    by_table = {}
    for name in names:
        frame = frame_of(path_of(folder, name))
        frame = frame.sample(min(len(frame), max_rows), random_state=seed)
        if not by_table:
            by_rules(frame, frame)  # which loads the compiled code
        by_table[name] = cross_validated(frame, jar, seed)
        print(by_table[name].rename_axis(name).round(2).to_string(na_rep=""), file=sys.stderr)
    figures = pd.concat(by_table)
    entrants, accuracy = figures.groupby(level=1, sort=False), figures.accuracy.unstack()
    columns = {
        "Mean accuracy, %": (entrants.accuracy.mean(), ".1f"),
        "Tables where it beats the rules": (accuracy.gt(accuracy[OURS], axis=0).sum(), "d"),
        "Mean rules": (entrants.rules.mean(), ".1f"),
        "Median conditions": (entrants.conditions.median(), ".1f"),
        "Median comparisons": (entrants.comparisons.median(), ".1f"),
        "Mean conditions": (entrants.conditions.mean(), ".1f"),
        "Seconds, all tables": (entrants.seconds.sum(min_count=1), ".2f"),
    }
    order = list(by_table[names[0]].index)
    rows = [
        [title, *("" if pd.isna(values[e]) else format(values[e], spec) for e in order)]
        for title, (values, spec) in columns.items()
    ]
    print_table([f"{len(names)} tables", *order], rows)


def held_out(name, training, test):
    rows = []
    for title, options in ("By default", {}), ("`max_rules=10`", {"max_rules": 10}):
        rules, figures = by_rules(training, test, **options)
        loss = log_loss(test.iloc[:, -1], rules.predict_proba(test), labels=rules.classes)
        sizes = str(len(rules)), str(figures["conditions"])
        rows.append([title, *sizes, f"{figures['accuracy']:.1f}", f"{loss:.3f}"])
    print_table([name, "Rules", "Conditions", "Accuracy, %", "Log loss"], rows)


SHAPES = {16: (10**4, 10**5), 50: (10**5, 10**6, 10**7)}
"""For a number of columns of the noisy table, its numbers of rows."""


def times(name, table, shapes):
    """Of a real table, and of the noisy planted one in some shapes and at ten times their rows."""

    def row(title, table, earlier=None):
        induce = partial(rg.induce_rules, table, "pruned")
        n_rules = len(induce(held_out=False))
        (seconds,) = best_times([induce], 1 if table.n_rows > 3_000_000 else 3)
        growth = f"× {seconds / earlier:.1f}" if earlier else ""
        rows.append([title, str(n_rules), f"{seconds:.2f} s", growth])
        return seconds

    rows = []
    row(name, table)
    for n_columns, lengths in shapes.items():
        seconds = None
        for n_rows in lengths:
            X, y = planted(n_rows, noise=0.01)
            noisy = rg.DecisionTable.from_arrays(X[:, :n_columns], y)
            seconds = row(f"Noisy, {n_rows:,} × {n_columns}", noisy, seconds)
    print_table(["Table", "Rules", "Time", "At ten times the rows"], rows)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    parser.add_argument("--weka", type=Path, help="weka.jar, without which JRip is left out")
    parser.add_argument("--rows", type=int, default=10_000, help="the most drawn from each table")
    parser.add_argument("--seed", type=int, default=0, help="of the draws and the folds")
    parser.add_argument("--only", choices=["tables", "adult", "time"])
    parser.add_argument("--quick", action="store_true", help="try it out on a few rows")
    given = parser.parse_args(arguments)
    if given.weka and not given.weka.is_file():
        parser.error(f"There is no file {given.weka}.")
    print(machine())
    rg.set_config(backend="cpu")
    if given.only in (None, "tables"):
        names = ("heart-c", "splice") if given.quick else TABLES
        real_tables(given.data, names, 2000 if given.quick else given.rows, given.weka, given.seed)
    if given.only in (None, "adult"):
        adult = frame_of(path_of(given.data, "adult"))
        held_out("adult", adult[: 2000 if given.quick else ADULT_TRAINING], adult[ADULT_TRAINING:])
    if given.only in (None, "time"):
        name = "mushroom" if given.quick else BCSC
        table = rg.read_table(path_of(given.data, name))
        title = f"{name.replace(BCSC, 'BCSC')}, {table.n_rows:,}"
        times(title, table, {16: (1000, 10_000)} if given.quick else SHAPES)


if __name__ == "__main__":
    main()
