"""Measures CMIM, beside skfeature-chappers if that is installed, and what the rankers find."""

import time
from functools import partial
from importlib.util import find_spec

import numpy as np

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import best_time, machine

N_GENES = 10


def genes(rows, columns, seed=0):
    """Normal columns and two even classes, whose means are 2 apart in the last ten columns."""
    X, y = np.random.default_rng(seed).normal(size=(rows, columns)), np.arange(rows) % 2
    X[:, -N_GENES:] += 2 * y[:, None]
    return X, y


def time_cmim(name, table, counts):
    for count in counts:
        work = partial(rg.rank_attributes, table, "cmim", n_attributes=count)
        print(f"{name}: the best {count:,} in {best_time(work, 0.5, least=2):.3f} s", flush=True)


def time_peer(name, table, count):
    from skfeature.function.information_theoretical_based.CMIM import cmim

    X = np.array([codes[: table.n_rows] for codes in table.encoded.codes], int).T
    y, start = table.encoded.classes[: table.n_rows], time.perf_counter()
    chosen = cmim(X, y, mode="index", n_selected_features=count)
    seconds = time.perf_counter() - start
    ours = rg.rank_attributes(table, "cmim", n_attributes=count).index[:count]
    n_shared = len({*ours} & {table.attributes[a] for a in chosen})
    print(f"{name}: skfeature's best {count} in {seconds:.1f} s, with {n_shared} of ours")


def genes_found(name, table):
    for method, options in {"association": {}, "cmim": {"n_attributes": N_GENES}}.items():
        best = rg.rank_attributes(table, method, **options).index[:N_GENES]
        print(f"{name}: {method} finds {best.isin(table.attributes[-N_GENES:]).sum()} genes")


def main():
    print(machine())
    rg.set_config(backend="cpu")
    for make, counts in [
        (partial(genes, 100, 20_000), [10, 100, 1000]),
        (partial(genes, 2000, 2000), [10, 100, 1000]),
        (partial(planted, 1_000_000), [10, 50]),
    ]:
        table = rg.DecisionTable.from_arrays(*make())
        name = f"{table.n_rows:,} × {len(table.attributes):,}"
        time_cmim(name, table, counts)
        if make.func is genes:
            genes_found(name, table)
        if make.func is genes and find_spec("skfeature"):
            time_peer(name, table, 10)


if __name__ == "__main__":
    main()
