"""Measures constrained rules, soft sets and ReliefF."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import DATA, best_time, extra_memory, machine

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
    arguments = parser.parse_args()
    print(machine())
    rg.set_config(backend="cpu")
    for file, support in RULES.items():
        for more in {}, {"max_consequent": 1}:
            constraints(file, rg.read_table(arguments.data / file), support, **more)
    clustering([1_000_000, 10_000_000])
    relief("letter", rg.read_table(arguments.data / "letter.csv.gz"))
    for rows in 25_000, 100_000:
        relief(f"planted, {rows:,} rows", rg.DecisionTable.from_arrays(*planted(rows)))


if __name__ == "__main__":
    main()
