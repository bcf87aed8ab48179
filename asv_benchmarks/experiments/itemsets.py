"""Measures itemsets beside pyfim and rusket, and how sparse baskets scale."""

import argparse
import itertools
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import roughgpu as rg
from asv_benchmarks.benchmarks.itemsets import shop_baskets
from asv_benchmarks.experiments.patterns import baskets
from asv_benchmarks.measure import DATA, best_time, best_times, extra_memory, machine

TABLES = {
    "mushroom.csv.gz": {"all": 0.1, "closed": 0.01, "maximal": 0.01},
    "kr-vs-kp.csv": {"all": 0.6, "closed": 0.6, "maximal": 0.5},
    "connect-4.csv.gz": {"all": 0.8, "closed": 0.6, "maximal": 0.5},
}
SHOPS = {
    "skewed shop": ({}, {"all": [500, 50, 10], "closed": [20], "maximal": [20]}),
    "even shop": ({"n_items": 1000, "skew": 0.2}, {"all": [50, 10], "closed": [20]}),
}
TARGETS = {"all": "s", "closed": "c", "maximal": "m"}
RUNS = 3


def one_hot(lists):
    items = np.fromiter(itertools.chain.from_iterable(lists), np.int32)
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    return csr_array((np.ones(len(items), bool), items, starts)).sorted_indices()


def as_counts(itemsets):
    return {itemset.items: itemset.rows for itemset in itemsets}


def milliseconds(seconds):
    return f"{1000 * seconds:,.{int(seconds < 0.01)}f} ms"


def beside_pyfim(name, table, lists, kind, min_count):
    """Both start from lists of item numbers. A table's user would hand us the table instead."""
    import fim

    ours = partial(rg.frequent_itemsets, min_count=min_count, kind=kind)
    asked = {"target": TARGETS[kind], "supp": -min_count}
    peers = [partial(mine, lists, **asked) for mine in (fim.eclat, fim.fpgrowth)]
    counts = as_counts(ours(lists))
    # pyfim leaves out the itemsets that all rows have, as it does the empty one.
    expected = {items: count for items, count in counts.items() if count < len(lists)}
    given = {frozenset(items): count for items, count in peers[1]() if count < len(lists)}
    assert given == expected
    n_itemsets = len(counts)
    del counts, expected, given
    sources = [lists] if table is None else [lists, table]
    *mine, eclat, fpgrowth = best_times([*(partial(ours, s) for s in sources), *peers], RUNS)
    cells = [f"{milliseconds(s)} | {min(eclat, fpgrowth) / s:.1f}" for s in mine]
    print(
        f"| {name}, {kind} | {min_count:,} | {n_itemsets:,} | {milliseconds(eclat)} | "
        f"{milliseconds(fpgrowth)} | {' | '.join([*cells, '| '][:2])} |",
        flush=True,
    )


def beside_rusket(name, lists, min_count, is_dense):
    """Both start from a one-hot matrix. rusket's methods that are far slower are left out."""
    import rusket

    matrix = one_hot(lists).toarray() if is_dense else one_hot(lists)
    ours = partial(rg.frequent_itemsets, matrix, min_count=min_count)
    support = (min_count - 0.5) / len(lists)
    methods = ["fpgrowth", "negfin"] if len(lists) < 10_000 else ["fpgrowth"]
    peers = [partial(rusket.mine, matrix, support, use_colnames=False, method=m) for m in methods]
    frame, counts = peers[0](), as_counts(ours())
    sizes = (frame["support"] * len(lists)).round().tolist()
    assert dict(zip(map(frozenset, frame["itemsets"].tolist()), sizes, strict=True)) == counts
    del frame, counts
    mine, *by_method = best_times([ours, *peers], RUNS)
    theirs = min(by_method)
    times = f"{milliseconds(theirs)} | {milliseconds(mine)}"
    print(f"| {name} | {min_count:,} | {times} | {theirs / mine:.1f} |", flush=True)


def scaling(n_baskets):
    """Baskets of 10 even items, with as many items as half the baskets, at ``min_count=2``."""
    for n in n_baskets, 10 * n_baskets:
        lists = np.random.default_rng(0).integers(0, n // 2, (n, 10)).tolist()
        work = partial(rg.frequent_itemsets, lists, min_count=2)
        seconds, memory = best_time(work), extra_memory(work)
        print(f"| {10 * n:,} | {len(work()):,} | {milliseconds(seconds)} | {memory / 1e6:.0f} MB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the UCI tables")
    data = parser.parse_args().data
    print(machine())
    rg.set_config(backend="cpu")
    print("\n| Itemsets | Rows | Number | `eclat` | `fpgrowth` |", end=" ")
    print("Ours | Ratio | From a table | Ratio |\n|---|" + "--:|" * 8)
    all_itemsets = []
    for file, supports in TABLES.items():
        lists, name = baskets(table := rg.read_table(data / file)), file.split(".")[0]
        for kind, support in supports.items():
            beside_pyfim(name, table, lists, kind, int(np.ceil(support * len(lists))))
        all_itemsets.append((name, lists, int(np.ceil(supports["all"] * len(lists))), True))
    for name, (shape, min_counts) in SHOPS.items():
        lists = shop_baskets(100_000, **shape)
        for kind in min_counts:
            for min_count in min_counts[kind]:
                beside_pyfim(name, None, lists, kind, min_count)
        all_itemsets.append((name, lists, 50, False))
    print("\n| All itemsets | Rows | rusket | Ours | Ratio |\n|---|" + "--:|" * 4)
    for case in all_itemsets:
        beside_rusket(*case)
    print("\n| Entries | Itemsets | Time | Extra memory |\n" + "|--:" * 4 + "|")
    scaling(20_000)


if __name__ == "__main__":
    main()
