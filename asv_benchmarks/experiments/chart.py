"""Draws time against rows beside the peers, on the planted table, for docs/performance.md."""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.experiments import patterns, race
from asv_benchmarks.measure import best_time, machine

ROWS = 10_000, 100_000, 1_000_000, 10_000_000
MAX_LISTED_ROWS, SUPPORT = 1_000_000, 0.1
OURS, THEIRS = ("#1f5fa8", "#6aa7e8"), ("#c2570c", "#e8a26a")


def reducts(peer):
    for rows in ROWS:
        X, y = (np.asfortranarray(array, np.int64) for array in planted(rows))
        for label, method in (
            ("roughgpu, resemblance", "resemblance"),
            ("roughgpu, entropy", "entropy"),
        ):
            yield label, rows, best_time(partial(race.our_reduct, X, y, method=method), least=2)
        yield "scikit-rough, entropy", rows, race.peer_time(peer, X, y)


def itemsets():
    import fim

    for rows in ROWS:
        table = rg.DecisionTable.from_arrays(*planted(rows))
        ours = partial(rg.frequent_itemsets, table, SUPPORT, backend="cpu")
        yield "roughgpu", rows, best_time(ours, least=2)
        for name in ("eclat", "fpgrowth") if rows <= MAX_LISTED_ROWS else ():
            theirs = partial(getattr(fim, name), patterns.baskets(table), supp=-ours().min_count)
            yield f"pyfim, {name}", rows, best_time(theirs, least=1)


def draw(ax, title, figures):
    lines, colours = defaultdict(list), {True: iter(OURS), False: iter(THEIRS)}
    for label, rows, seconds in figures:
        print(f"{title}: {label}, {rows:,} rows, {seconds:.4f} s", flush=True)
        lines[label].append((rows, seconds))
    for label, points in lines.items():
        colour = next(colours[label.startswith("roughgpu")])
        ax.loglog(*zip(*points, strict=True), "o-", color=colour, label=label)
    ax.set(title=title, xlabel="rows", ylabel="seconds")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e4e7eb")
    ax.legend(frameon=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="a Python that has scikit-rough")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    print(machine())
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    draw(left, "A reduct", reducts(given.peer.absolute()))
    draw(right, f"Frequent itemsets at support {SUPPORT}", itemsets())
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "roughgpu"}):
        figure.savefig(given.output, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


if __name__ == "__main__":
    main()
