"""Which columns the default method keeps, and how quickly. It prints Markdown.

peers   beside other selectors, on made-up tables with known causes and on real tables
speed   significant beside one LightGBM fit, auto beside resemblance, and ten times the rows
chance  how many tables of random classes come out empty
"""

import argparse
import itertools
import os
import statistics
import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.experiments import known_causes, race
from asv_benchmarks.experiments.peers.selectors import CORES, SELECTORS, Runner, lightgbm_model
from asv_benchmarks.measure import DATA, best_time, best_times, extra_memory, machine

REAL = (
    *("breast-w", "tic-tac-toe", "qsar-biodeg", "kr-vs-kp", "mushroom", "adult"),
    *("census-income-kdd-test", "splice", "connect-4", "satimage", "optdigits", "letter"),
)
REAL_ROWS, QUICK_ROWS = 4000, 300
USUAL_CELLS = 500_000


def print_table(header, rows):
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    texts = ["| " + " | ".join(map(str, line)) + " |" for line in lines]
    print(texts[0], texts[1].replace(" ", ""), *texts[2:], "", sep="\n", flush=True)


def duration(seconds):
    return f"{1000 * seconds:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def real_table(folder, name, seed, max_rows):
    """A sample of rows as floats, with a shuffled copy of each column, and which are the copies."""
    frame = pd.read_csv(min(folder.glob(f"{name}.csv*")), na_values="?", keep_default_na=False)
    rng = np.random.default_rng(seed)
    frame = frame.iloc[rng.permutation(len(frame))[:max_rows]]
    *columns, y = (_as_numbers(frame[column]) for column in frame)
    X = np.column_stack(columns)
    order = rng.permutation(2 * len(columns))
    X = np.hstack([X, rng.permuted(X, axis=0)])[:, order]
    return X, np.unique(y, return_inverse=True)[1], order >= len(columns)


def _as_numbers(column):
    """Words become their ranks, and missing cells a number below all others."""
    if not pd.api.types.is_numeric_dtype(column):
        return column.astype("category").cat.codes.to_numpy(float)
    return column.fillna(column.min() - 1).to_numpy(float)


def forest_accuracy(X, y, n_training, columns):
    """In percent, on the rows after the first ``n_training``. No column means the largest class."""
    X = X[:, sorted(columns)] if len(columns) else np.zeros((len(X), 1))
    forest = RandomForestClassifier(100, n_jobs=CORES, random_state=0)
    return 100 * forest.fit(X[:n_training], y[:n_training]).score(X[n_training:], y[n_training:])


def on_known_causes(runners, tables):
    lines = []
    for name, X, y, causes in tables:
        for selector, run in runners.items():
            kept, seconds, failure = run(X, y)
            line = {"table": f"{name}, {len(X):,} × {X.shape[1]}", "selector": selector}
            if not failure:
                missed, false = len(causes - kept), len(kept - causes)
                cell = "exact" if kept == causes else f"{missed} missed, {false} false"
                line |= {"exact": int(kept == causes), "missed": missed, "false": false}
                line |= {"cell": f"{cell}; {duration(seconds)}", "seconds": seconds}
            lines.append({"cell": failure, "failure": failure} | line)
    measures = {"exact": "Exact", "missed": "Causes missed", "false": "False columns"}
    report(pd.DataFrame(lines), measures, lambda column: f"{column.sum():.0f}")


def on_real_tables(runners, tables):
    lines = []
    for name, (X, y, is_copy) in tables:
        n_training = len(X) * 5 // 8
        accuracy = partial(forest_accuracy, X, y, n_training)
        of_real = accuracy(np.flatnonzero(~is_copy))
        for selector, run in runners.items():
            kept, seconds, failure = run(X[:n_training], y[:n_training])
            line = {"table": f"{name}, {is_copy.sum()} columns", "selector": selector}
            if not failure:
                n_copies, loss = is_copy[sorted(kept)].sum(), of_real - accuracy(kept)
                line |= {"kept": len(kept), "copies": n_copies, "loss": loss, "seconds": seconds}
                line |= {"cell": f"{len(kept)} ({n_copies}), {loss:.1f}; {duration(seconds)}"}
            lines.append({"cell": failure, "failure": failure} | line)
    print("A cell has the columns kept (of which shuffled), the forest's loss, and the time.\n")
    measures = {"kept": "Columns kept", "copies": "Shuffled kept", "loss": "Forest's loss, points"}
    report(pd.DataFrame(lines), measures, lambda column: f"{column.mean():.2f}")


def report(lines, measures, summarize):
    """Each table's answers, and a summary. A selector with gaps has the first's figures beside."""
    selectors = list(lines.selector.unique())
    by_table = lines.groupby("table", sort=False)
    print_table(["Table", *selectors], [[name, *group.cell] for name, group in by_table])

    def figures(part):
        return [*(summarize(part[name]) for name in measures), duration(part.seconds.sum())]

    rows, first = [], lines[lines.selector == selectors[0]]
    for selector, group in lines.groupby("selector", sort=False):
        answered, failures = group[group.failure == ""], Counter(filter(None, group.failure))
        cells = figures(answered) if len(answered) else [""] * (len(measures) + 1)
        if failures and len(answered):
            beside = figures(first[first.table.isin(answered.table)])
            cells = [f"{theirs} ({ours})" for theirs, ours in zip(cells, beside, strict=True)]
        reasons = "; ".join(f"{count}: {reason}" for reason, count in failures.items())
        rows.append([selector, len(answered), *cells, reasons])
    print_table(["Selector", "Tables", *measures.values(), "Total time", "Tables left out"], rows)
    if lines.failure.any():
        print(f"In brackets is the figure of {selectors[0]} on the same tables.\n")


def peers(arguments):
    seed, quick = arguments.seed, arguments.quick
    made_up = known_causes.made_up(seed, QUICK_ROWS if quick else None)
    names, max_rows = (REAL[:1], QUICK_ROWS) if quick else (REAL, REAL_ROWS)
    real = ((name, real_table(arguments.data, name, seed, max_rows)) for name in names)
    with ExitStack() as stack:
        runners = {n: stack.enter_context(closing(Runner(n, arguments.limit))) for n in SELECTORS}
        on_known_causes(runners, itertools.islice(made_up, 0, None, 8 if quick else 1))
        on_real_tables(runners, real)


def beside_lightgbm(tables):
    rows, ratios = [], []
    for name, X, y in tables:
        X, y = np.asfortranarray(X, np.int64), y.astype(np.int64)
        work = partial(race.our_reduct, X, y, method="significant")
        n_kept, ours, start = len(work()), best_time(work, least=2), time.perf_counter()
        lightgbm_model().fit(X, y)
        theirs = time.perf_counter() - start
        ratios.append(theirs / ours)
        cells = duration(theirs), duration(ours), n_kept, f"{ratios[-1]:.1f}"
        rows.append([name, f"{len(X):,} × {X.shape[1]}", *cells])
    rows.append(["Geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.1f}"])
    print_table(["Table", "Rows × attributes", "LightGBM", "`significant`", "Kept", "Ratio"], rows)


def cost_of_auto(n_rows):
    X, y = planted(n_rows)
    table = rg.DecisionTable.from_arrays(X, y)
    rows, methods = [], ("resemblance", "auto")
    for name, works in {
        "The reduct alone": [partial(rg.reduce, table, method) for method in methods],
        "With building the table": [partial(race.our_reduct, X, y, method=m) for m in methods],
    }.items():
        plain, auto = best_times(works, runs=6)
        rows.append([name, duration(plain), duration(auto), f"{auto / plain:.2f}"])
    print_table([f"Planted, {n_rows:,} rows", "`resemblance`", "`auto`", "Ratio"], rows)


def growth(sizes):
    rows, before = [], None
    for n_rows in sizes:
        table = rg.DecisionTable.from_arrays(*planted(n_rows, noise=0.01))
        work = partial(rg.reduce, table, "significant")
        seconds, memory = best_time(work, least=1), extra_memory(work)
        ratio = f"× {seconds / before:.1f}" if before else ""
        megabytes = (f"{size / 1e6:,.0f} MB" for size in (table.encoded.codes.nbytes, memory))
        rows.append([f"{n_rows:,}", duration(seconds), ratio, *megabytes])
        before = seconds
    print_table(["Noisy rows", "`significant`", "Growth", "Table", "Peak beyond the table"], rows)


def speed(arguments):
    if not find_spec("lightgbm"):
        print("LightGBM is not installed, so the race is left out.\n")
    elif arguments.quick:
        beside_lightgbm([("planted, noisy", *planted(QUICK_ROWS, noise=0.01))])
    else:
        beside_lightgbm(race.tables(arguments.data))
    cost_of_auto(QUICK_ROWS if arguments.quick else 1_000_000)
    growth([QUICK_ROWS, 10 * QUICK_ROWS] if arguments.quick else [10**5, 10**6, 10**7])


def chance(arguments):
    rng, lines = np.random.default_rng(arguments.seed), []
    n_tables, largest = (10, (QUICK_ROWS, 20)) if arguments.quick else (1000, ())
    for _ in range(n_tables):
        X, y, has_rare = known_causes.random_classes(rng, USUAL_CELLS, *largest)
        lines.append((*X.shape, has_rare, not len(rg.reduce(rg.DecisionTable.from_arrays(X, y)))))
    n_rows, n_columns, has_rare, is_empty = map(np.array, zip(*lines, strict=True))
    groups = {
        "All": n_rows > 0,
        "Under 500 rows": n_rows < 500,
        "From 5,000 rows": n_rows >= 5000,
        "From 500 columns": n_columns >= 500,
        "With a rare class": has_rare,
    }
    rows = [[k, f"{v.sum():,}", f"{is_empty[v].mean():.1%}"] for k, v in groups.items() if v.any()]
    print_table(["Tables of random classes", "Number", "Empty"], rows)
    largest = (n_rows * n_columns).argmax()
    print(f"The largest had {n_rows[largest]:,} rows and {n_columns[largest]:,} columns.\n")


MODES = {"peers": (peers, REAL), "speed": (speed, race.FILES), "chance": (chance, ())}
"""Each mode's function, and the files that it reads."""


def main(words=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", nargs="?", choices=MODES, default="peers")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the UCI tables")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=10, help="seconds for a selector on a table")
    parser.add_argument("--quick", action="store_true", help="a few tiny tables, to try the script")
    arguments = parser.parse_args(words)
    measure, files = MODES[arguments.mode]
    if absent := [name for name in files if not any(arguments.data.glob(f"{name}.csv*"))]:
        parser.error(f"{arguments.data} lacks {absent[0]}.csv; name its folder with --data")
    print(machine(), end="\n\n")
    if (load := os.getloadavg()[0]) > CORES / 2:
        print(f"The load is {load:.1f}. LightGBM is many times slower on cores that are shared.\n")
    start = time.perf_counter()
    with rg.config_context(backend="cpu"):
        measure(arguments)
    print(f"This took {duration(time.perf_counter() - start)}.")


if __name__ == "__main__":
    main()
