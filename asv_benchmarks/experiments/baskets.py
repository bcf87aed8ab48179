"""Measures a million baskets from the file to the rules, beside pandas and pyfim together."""

import argparse
import csv
import inspect
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import roughgpu as rg
from asv_benchmarks.benchmarks.itemsets import shop_baskets
from asv_benchmarks.measure import best_times, extra_memory, machine

FORMS = ["ragged", "padded", "FIMI", "long"]
NAMES = {"basket": "order", "item": "item"}
CONFIDENCE = 0.5


def write(path, form, baskets):
    width = max(map(len, baskets))
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=" " if form == "FIMI" else ",", lineterminator="\n")
        if form == "long":
            writer.writerow(NAMES.values())
        for order, basket in enumerate(baskets):
            items = basket if form == "FIMI" else [f"sku{item}" for item in basket]
            if form == "long":
                writer.writerows((order, item) for item in items)
            else:
                writer.writerow(items + [""] * (width - len(items)) * (form == "padded"))


def by_peers(path, form, min_count, confidence):
    """The quickest ways that we found. For a basket in each line, ``split`` beats pandas."""
    import gc

    import fim

    gc.disable()
    if form == "long":
        import numpy as np
        import pandas as pd

        sales = pd.read_csv(path, engine="pyarrow").sort_values("order", kind="stable")
        codes, names = pd.factorize(sales["item"])
        items = np.asarray(names, object)[codes].tolist()
        edges = [0, *(np.flatnonzero(np.diff(sales["order"])) + 1).tolist(), len(items)]
        baskets = [items[edges[i] : edges[i + 1]] for i in range(len(edges) - 1)]
    else:
        with open(path) as lines:
            baskets = [line.rstrip(",\n").split(" " if form == "FIMI" else ",") for line in lines]
    asked = {"supp": -min_count, "conf": 100 * confidence, "zmin": 2, "mode": "o"}
    rules = fim.fpgrowth(baskets, target="r", report="a", **asked)
    del baskets
    gc.enable()
    return rules


def by_us(path, form, min_count):
    baskets = rg.read_baskets(path, **(NAMES if form == "long" else {}))
    return rg.association_rules(baskets, None, CONFIDENCE, min_count=min_count, max_consequent=1)


def commands(path, form, min_count):
    """Ours and theirs, each as a whole process."""
    ours = ["-m", "roughgpu", "associate", path, "--baskets", "--max-consequent", 1]
    ours += ["--min-count", min_count, "--min-confidence", CONFIDENCE]
    ours += [f"--{role}={name}" for role, name in NAMES.items() if form == "long"]
    call = f"by_peers({str(path)!r}, {form!r}, {min_count}, {CONFIDENCE})"
    for arguments in ours, ["-c", f"{inspect.getsource(by_peers)}\n{call}"]:
        command = [sys.executable, *map(str, arguments)]
        yield partial(subprocess.run, command, check=True, capture_output=True)


def measure(path, form, min_count, runs):
    ours = partial(by_us, path, form, min_count)
    theirs = partial(by_peers, path, form, min_count, CONFIDENCE)
    rules = {(str(*r.consequent), frozenset(map(str, r.antecedent)), r.rows) for r in ours()}
    assert rules == {(head, frozenset(body), count) for head, body, count in theirs()}
    times = best_times([ours, theirs, *commands(path, form, min_count)], runs)
    cells = [f"{b:.2f} s | {a:.2f} s | {b / a:.1f}" for a, b in (times[:2], times[2:])]
    memory = f"{extra_memory(ours) / 1e6:,.0f} MB"
    print(f"| {form} | {len(rules):,} | {' | '.join(cells)} | {memory} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baskets", type=int, default=1_000_000)
    parser.add_argument("--min-count", type=int, default=500)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    baskets = shop_baskets(options.baskets)
    print(f"{machine()}; {len(baskets):,} baskets with {sum(map(len, baskets)):,} entries")
    print(
        "\n| Form | Rules | Peers | Ours | Ratio | Peers' process | Our command | Ratio |", end=" "
    )
    print("Our extra memory |\n|---|" + "--:|" * 8)
    with tempfile.TemporaryDirectory() as folder:
        for form in FORMS:
            write(Path(folder, form), form, baskets)
        del baskets
        for form in FORMS:
            measure(Path(folder, form), form, options.min_count, options.runs)


if __name__ == "__main__":
    main()
