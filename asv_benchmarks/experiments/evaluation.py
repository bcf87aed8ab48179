"""Measures the accuracy after each reduction, the estimators' overhead, and fidelity."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.experiments.papers import read_table, tables
from asv_benchmarks.measure import DATA, best_time, best_times, extra_memory, machine
from roughgpu.backends import dispatch

RRCB_TABLES = (
    *("zoo", "tic-tac-toe", "heart-statlog", "promoters", "hepatitis", "breast-w", "heart-c"),
    *("optdigits", "kr-vs-kp", "audiology", "spectf", "spect", "splice", "letter", "vote"),
    *("mushroom", "krkopt", "shuttle", "dermatology", "satimage", "qsar-biodeg"),
)
MAX_ROWS = 5000
SELECTIONS = {
    "auto": {},
    "resemblance": {"method": "resemblance"},
    "resemblance, tolerance 0.01": {"method": "resemblance", "tolerance": 0.01},
    "rrcb, automatic λ": {"method": "rrcb"},
    "rrcb, λ = 1": {"method": "rrcb", "lam": 1},
    "entropy": {"method": "entropy"},
    "granularity": {"method": "granularity"},
}


def cross_validated(path, methods, classifiers):
    """On at most 5,000 rows, by 5 folds, or by 2 from 2,000 rows."""
    table = read_table(path)
    if table.n_rows > MAX_ROWS:
        drawn = pd.RangeIndex(table.n_rows).to_series().sample(MAX_ROWS, random_state=0)
        table = read_table(path, weights=pd.RangeIndex(table.n_rows).isin(drawn).astype(int))
    folds = 5 if table.n_rows < 2000 else 2
    return rg.evaluate(table, methods, classifiers=classifiers, folds=folds, fidelity=False)


def accuracy_table(folder):
    lines = pd.concat(
        cross_validated(path, SELECTIONS, ["naive_bayes", "forest"]).to_frame()
        for _, path in tables(folder, RRCB_TABLES)
    )
    means = 100 * lines.pivot_table("accuracy", "method", "classifier", sort=False)
    others = lines.groupby("method")[["attributes", "stability"]].mean()
    print(means.join(others).to_string(float_format="{:.2f}".format), flush=True)


def estimators(rows):
    """Each ``fit`` beside making the table and calling the function. Rules get the 8 causes."""
    X, y = planted(rows)
    table, causes = rg.DecisionTable.from_arrays, X[: rows // 10, :48:6]
    pairs = {
        rg.ReductSelector("resemblance"): (X, y, lambda: rg.reduce(table(X, y), "resemblance")),
        rg.RankSelector(n_attributes=8): (X, y, lambda: rg.rank_attributes(table(X, y))),
        rg.Discretizer(): (X, y, lambda: table(X).cuts),
        rg.RuleClassifier("covering"): (
            causes,
            y[: rows // 10],
            lambda: rg.induce_rules(table(causes, y[: rows // 10]), "covering"),
        ),
    }
    for estimator, (*data, function) in pairs.items():
        runs = 2 if isinstance(estimator, rg.RuleClassifier) else 30
        ours, plain = best_times([partial(estimator.fit, *data), function], runs)
        print(f"{estimator}: {ours:.4f} s against {plain:.4f}, {ours / plain:.2f} times")


def fidelity(path):
    for rows in 5_000, 20_000:
        table = rg.DecisionTable.from_frame(pd.read_csv(path, nrows=rows))
        for name in "numpy", "cpu", "cuda":
            if not dispatch.why_unavailable(name):
                work = partial(rg.fidelity, table, rg.reduce(table, "resemblance"), backend=name)
                seconds, memory = best_time(work, 0, 1), extra_memory(work)
                print(
                    f"fidelity, {rows:,} rows, {name}: {seconds:.2f} s, {memory / 1e6:.0f} MB",
                    flush=True,
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the UCI tables")
    folder = parser.parse_args().data
    print(machine())
    with rg.config_context(backend="cpu"):
        accuracy_table(folder)
        estimators(1_000_000)
        fidelity(folder / "letter.csv.gz")


if __name__ == "__main__":
    main()
