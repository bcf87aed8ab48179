"""Times all reducts, keys, cores and dynamic reducts on ``cpu``."""

import argparse
import importlib.util
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.measure import DATA, best_time, best_times, machine

FILES = "mushroom.csv.gz", "kr-vs-kp.csv", "letter.csv.gz", "connect-4.csv.gz"
RSESLIB_SECONDS = {"mushroom": 3.4, "kr-vs-kp": 7.3, "letter": 32}
"""Measured once on a like machine. No registry has Rseslib, so it is not run here."""
LONG_SIZES = 10, 100, 1000, 5, 7, 300_000, 3, 50, 2000, 12, 2, 20
"""The values of each column of a long table, as of flags, categories and a customer's number."""


def time_all(name, table):
    seconds = best_time(partial(rg.all_reducts, table), seconds=0.5)
    line = f"{name}: all {len(rg.all_reducts(table))} reducts in {1000 * seconds:,.0f} ms"
    if name in RSESLIB_SECONDS:
        line += f", {RSESLIB_SECONDS[name] / seconds:,.0f} times Rseslib (target: 100)"
    shortest = best_time(partial(rg.shortest_reduct, table), seconds=0.5)
    print(f"{line}; the shortest in {1000 * shortest:,.0f} ms", flush=True)


def time_dynamic(name, table, runs=5):
    """Beside listing the reducts of every sample, each of which has been made a table before."""
    found, encoded = rg.dynamic_reducts(table), table.encoded
    samples = [
        rg.DecisionTable.from_arrays(
            encoded.codes[:, rows].T, encoded.classes[rows], discretize="none"
        )
        for rows in found.samples()
    ]

    def every_sample():
        counts = Counter(reduct for sample in samples for reduct in rg.all_reducts(sample))
        return sorted(n / len(samples) for n in counts.values() if 10 * n >= 7 * len(samples))

    assert every_sample() == sorted(found.stability.values())
    quick, plain = best_times([partial(rg.dynamic_reducts, table), every_sample], runs)
    print(
        f"{name}: {len(found.stability)} dynamic reducts and the core in {quick:.2f} s; "
        f"all {len(samples)} samples listed in {plain:.2f} s, {plain / quick:.1f} times that",
        flush=True,
    )


def time_keys(name, frame, runs=3):
    """The minimal keys of a frame, beside HPIValid. Ours includes making the table."""
    import desbordante

    def ours():
        return rg.all_reducts(
            rg.DecisionTable.from_frame(frame, None, identifiers="keep", discretize="none")
        )

    peer_times = []
    for _ in range(runs):
        peer = desbordante.ucc.algorithms.HPIValid()
        peer.load_data(table=frame)
        start = time.perf_counter()
        peer.execute()
        peer_times.append(time.perf_counter() - start)
    keys = sorted(sum(1 << column for column in key.indices) for key in peer.get_uccs())
    assert keys == sorted(ours().sets.ravel().tolist())
    seconds, peer_seconds = best_time(ours, least=runs), min(peer_times)
    print(
        f"| {name} | {len(frame):,} | {frame.shape[1]} | {len(keys):,} | {1000 * seconds:,.0f} ms "
        f"| {1000 * peer_seconds:,.0f} ms | {peer_seconds / seconds:.1f} |",
        flush=True,
    )


def compare_with_hpivalid(folder):
    if not importlib.util.find_spec("desbordante"):
        print("Install desbordante to compare with HPIValid.")
        return
    digits = pd.read_csv(folder / "optdigits.csv.gz")[:2000]
    print("| Table | Rows | Columns | Keys | `all_reducts` | HPIValid | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for n_columns in 32, 36, 40:
        time_keys("optdigits", digits.iloc[:, :n_columns])
    for name in "letter", "connect-4":  # HPIValid finds no key where rows repeat
        time_keys(name, pd.read_csv(folder / f"{name}.csv.gz").iloc[:, :-1].drop_duplicates())
    rng = np.random.default_rng(0)
    columns = {f"x{a}": rng.integers(0, size, 1_000_000) for a, size in enumerate(LONG_SIZES)}
    time_keys("random", pd.DataFrame(columns).drop_duplicates())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the five files")
    parser.add_argument("--keys", action="store_true", help="only compare keys with HPIValid's")
    folder, only_keys = (given := parser.parse_args()).data, given.keys
    print(machine())
    rg.set_config(backend="cpu")
    compare_with_hpivalid(folder)
    if only_keys:
        return
    real = {file.split(".")[0]: rg.read_table(folder / file) for file in FILES}
    for name, table in real.items():
        time_all(name, table)
    for name in "mushroom", "letter":
        time_dynamic(name, real[name])
    for name in "planted", "noisy":
        table = tables.build("cpu", *tables.GENERATORS[name](1_000_000))
        seconds = best_time(partial(rg.core, table))
        print(f"{name}: a core of {len(rg.core(table))} in {1000 * seconds:,.0f} ms")


if __name__ == "__main__":
    main()
