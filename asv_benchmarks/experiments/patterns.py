"""Measures itemsets beside pyfim and mlxtend, constrained rules, soft sets and ReliefF."""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import DATA, best_time, best_times, extra_memory, machine

ITEMSETS = {"mushroom.csv.gz": 0.1, "kr-vs-kp.csv": 0.6, "connect-4.csv.gz": 0.8}
RULES = {"mushroom.csv.gz": 0.3, "vote.csv": 0.15}
SCORES = ["mar", "mmr", "tr", "mda"]


def baskets(table):
    """Each row as a list of item numbers, which is what pyfim takes quickest."""
    encoded, columns, first = table.encoded, [], 0
    for name, codes in zip(table.domains, [*encoded.codes, encoded.classes], strict=True):
        domain, codes = table.domains[name], codes[: table.n_rows].astype(int)
        columns.append(np.where(codes < len(domain.values) - domain.has_missing, first + codes, -1))
        first += len(domain.values)
    return [[item for item in row if item >= 0] for row in np.array(columns).T.tolist()]


def itemsets(name, table, support, with_mlxtend):
    import fim

    lists, ours = baskets(table), rg.frequent_itemsets(table, support)
    peers = [partial(mine, lists, supp=-ours.min_count) for mine in (fim.eclat, fim.fpgrowth)]
    works = {
        "ours": lambda: rg.frequent_itemsets(table, support),
        "ours from lists": lambda: rg.frequent_itemsets(lists, support),
        "ours as a frame": lambda: rg.frequent_itemsets(table, support).to_frame(),
        "eclat": peers[0],
        "fpgrowth": peers[1],
        "eclat, counting only": partial(peers[0], report="#"),
        "fpgrowth, counting only": partial(peers[1], report="#"),
    }
    times = dict(zip(works, best_times(works.values(), 7), strict=True))
    ratio = min(times["eclat"], times["fpgrowth"]) / times["ours"]
    print(f"{name} at {support}: {len(ours):,} itemsets, {ratio:.1f} times pyfim")
    if with_mlxtend:
        from mlxtend.frequent_patterns import fpgrowth
        from mlxtend.preprocessing import TransactionEncoder

        frame, start = pd.DataFrame(TransactionEncoder().fit_transform(lists)), time.perf_counter()
        assert len(fpgrowth(frame, support)) == len(ours)
        times["mlxtend's fpgrowth"] = time.perf_counter() - start
    for who, seconds in times.items():
        print(f"  {who:26}{1000 * seconds:10.1f} ms", flush=True)


def constraints(name, table, support, **more):
    """Beside mining everything, to which filtering would add."""
    everything = partial(rg.association_rules, table, support, 0.75)
    narrowed = partial(everything, antecedent=table.decision, **more)
    slow, quick = (best_time(work, 0.3, least=2) for work in (everything, narrowed))
    print(
        f"{name}: at {support}, {len(everything()):,} rules in {1000 * slow:.0f} ms; from a class "
        f"{more or ''}, {len(narrowed()):,} in {1000 * quick:.1f} ms: {slow / quick:.0f} times"
    )


def clustering(sizes):
    for rows in sizes:
        table = rg.DecisionTable.from_arrays(*planted(rows))
        cpu, numpy = (
            best_time(partial(rg.clustering_attribute, table, SCORES, backend=name), 0.5, least=1)
            for name in ("cpu", "numpy")
        )
        print(
            f"four scores, {rows:,} rows: cpu {cpu:.3f} s, numpy {numpy:.2f} s, {numpy / cpu:.0f}×"
        )


def relief(name, table):
    work = partial(rg.rank_attributes, table, "relieff")
    seconds = best_time(work, 0.3, least=1)
    print(f"{name}: ReliefF {seconds:.2f} s, {extra_memory(work) / 1e6:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the UCI tables")
    parser.add_argument("--no-mlxtend", action="store_true", help="which takes minutes")
    arguments = parser.parse_args()
    print(machine())
    rg.set_config(backend="cpu")
    for file, support in ITEMSETS.items():
        itemsets(file, rg.read_table(arguments.data / file), support, not arguments.no_mlxtend)
    for file, support in RULES.items():
        for more in {}, {"max_consequent": 1}:
            constraints(file, rg.read_table(arguments.data / file), support, **more)
    clustering([1_000_000, 10_000_000])
    relief("letter", rg.read_table(arguments.data / "letter.csv.gz"))
    for rows in 25_000, 100_000:
        relief(f"planted, {rows:,} rows", rg.DecisionTable.from_arrays(*planted(rows)))


if __name__ == "__main__":
    main()
