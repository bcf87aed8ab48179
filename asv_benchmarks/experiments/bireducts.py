"""100 bireducts against scikit-rough's, in time and in held-out accuracy, and at a million rows.

Both sides get the same int64 codes, with compilation done, and our time includes building the
table. The peer's greedy heuristic has the settings that were the most accurate of those tried, and
is timed both in one process and on all cores. The forest has 100 trees, on the raw numbers.
"""

import argparse
import pickle
import statistics
import subprocess
import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import DATA, best_time, extra_memory, machine

TABLES = """
    zoo tic-tac-toe heart-statlog promoters hepatitis breast-w heart-c optdigits kr-vs-kp audiology
    spect spectf splice letter vote mushroom krkopt shuttle dermatology satimage qsar-biodeg adult
    connect-4 covertype-50k census-income-kdd-test poker-hand-train soybean-large wine glass
    breast-cancer
""".split()  # noqa: SIM905
MAX_ROWS = 10_000
ACCURACIES = "ours", "scikit-rough", "forest"


def folds(path, seed, n_folds):
    """The training and test rows of some of five folds. From 2,000 rows, at most two are used."""
    frame = pd.read_csv(path, na_values="?", keep_default_na=False)
    frame = frame.sample(min(len(frame), MAX_ROWS), random_state=seed)
    X, y = frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1], sort=True)[0]
    with warnings.catch_warnings(action="ignore"):  # of classes with under five rows
        splits = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y))
    return [(X, y, *split) for split in splits[: n_folds if len(y) < 2000 else min(n_folds, 2)]]


@contextmanager
def peer_process(python, epsilon):
    """A function from arrays to the peer's two times and its accuracy."""
    command = [python, "-m", "asv_benchmarks.experiments.peers.skrough_bireducts", str(epsilon)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process,
    ):

        def run(**arrays):
            np.savez(path := Path(folder, "arrays.npz"), **arrays)
            print(path, file=process.stdin, flush=True)
            return [*map(float, process.stdout.readline().split())]

        yield run


def our_ensemble(X, y):
    with rg.config_context(backend="cpu"):
        return rg.bireducts(rg.DecisionTable.from_arrays(X, y, discretize="none"), 100)


def compare(peer, X, y, train, test):
    """The figures of one fold. Bins are cut on its training rows."""
    table = rg.DecisionTable.from_arrays(X.iloc[train], y[train])
    codes, new_codes = (
        np.array([rows.codes(name) for name in table.attributes], np.int64).T
        for rows in map(table.encoder.transform, (X.iloc[train], X.iloc[test]))
    )
    alone, on_all_cores, accuracy = peer(X=codes, y=y[train], new_X=new_codes, new_y=y[test])
    seconds = best_time(partial(our_ensemble, codes, y[train]), seconds=0.2)
    ours = rg.BireductClassifier(identifiers="keep").fit(X.iloc[train], y[train])
    ranks = X.apply(lambda column: pd.factorize(column, sort=True)[0]).to_numpy()
    forest = RandomForestClassifier(random_state=0, n_jobs=-1).fit(ranks[train], y[train])
    return {
        "ms": 1000 * seconds,
        "scikit-rough's ms": 1000 * alone,
        "ratio": alone / seconds,
        "ratio to its best": min(alone, on_all_cores) / seconds,
        "ours": 100 * ours.score(X.iloc[test], y[test]),
        "scikit-rough": accuracy,
        "forest": 100 * forest.score(ranks[test], y[test]),
    }


def race(peer, paths, seed, n_folds):
    """Print a table in Markdown, whose last line has geometric means of times and ratios."""
    lines = {}
    for path in paths:
        figures = pd.DataFrame([compare(peer, *fold) for fold in folds(path, seed, n_folds)]).mean()
        if not lines:
            print("| Table |", *(f"{name} |" for name in figures.index))
            print("|---|" + "--:|" * len(figures))
        lines[name := path.name.partition(".")[0]] = figures
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)
    board = pd.DataFrame(lines).T
    means = (
        c.mean() if n in ACCURACIES else statistics.geometric_mean(c) for n, c in board.items()
    )
    print("| **Mean** |", *(f"**{mean:.1f}** |" for mean in means))
    n_level = (board["ours"] >= board["scikit-rough"]).sum()
    print(f"\nOurs is at least as accurate as scikit-rough's on {n_level} of {len(board)} tables.")


def at_scale(n_rows):
    """The classifier on the noisy planted table, with a tenth as many rows again to predict."""
    X, y = planted(n_rows + n_rows // 10, noise=0.01)
    classifier, start = rg.BireductClassifier(), time.perf_counter()
    memory = extra_memory(lambda: classifier.fit(X[:n_rows], y[:n_rows]))
    fitted = time.perf_counter()
    accuracy = classifier.score(X[n_rows:], y[n_rows:])
    predicted = time.perf_counter()
    print(
        f"\n{n_rows:,} × {X.shape[1]}: fitted in {fitted - start:.1f} s with "
        f"{memory / 1e6:.0f} MB; {n_rows // 10:,} rows predicted in {predicted - fitted:.2f} s, "
        f"{accuracy:.1%} right. The ensemble takes "
        f"{len(pickle.dumps(classifier.bireducts_)) / 1e6:.0f} MB, and the classifier "
        f"{len(pickle.dumps(classifier)) / 1e6:.0f} MB."
    )


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="a Python that has scikit-rough")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    parser.add_argument("--tables", nargs="*", default=TABLES, help="their names")
    parser.add_argument("--seed", type=int, default=1, help="the defaults were chosen with 0")
    parser.add_argument("--epsilon", type=float, default=0.2, help="the peer's")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the long table; 0 for none")
    parser.add_argument("--quick", action="store_true", help="use one fold of each table")
    arguments = parser.parse_args(argv)
    paths = [next(arguments.data.glob(f"{name}.csv*"), None) for name in arguments.tables]
    if None in paths:
        absent = arguments.tables[paths.index(None)]
        parser.error(f"{arguments.data} lacks {absent}; name its folder with --data")

    print(machine(), end="\n\n")
    if paths:
        with peer_process(arguments.peer.absolute(), arguments.epsilon) as peer:
            race(peer, paths, arguments.seed, 1 if arguments.quick else 5)
    if arguments.rows:
        at_scale(arguments.rows)


if __name__ == "__main__":
    main()
