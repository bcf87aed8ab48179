"""Ranks and reduces wide sparse tables, beside scikit-learn's ``chi2``, each in its own process.

With the names of a table and a method, it measures just those, in this process.
"""

import subprocess
import sys
import time
from functools import partial

import numpy as np

import roughgpu as rg
from asv_benchmarks.measure import machine, peak_memory

TABLES = {
    "planted": {"n_causes": 10},
    "random": {},
    "words": {"n_causes": 10, "is_zipf": True},
    "planted tf-idf": {"n_causes": 10, "is_weighted": True},
    "words tf-idf": {"n_causes": 10, "is_zipf": True, "is_weighted": True},
}
RANKERS = "association", "info_gain", "gain_ratio", "gini"
METHODS = {
    **{name: partial(rg.rank_attributes, method=name) for name in RANKERS},
    "cmim": partial(rg.rank_attributes, method="cmim", n_attributes=100),
    **{name: partial(rg.reduce, method=name) for name in ("resemblance", "significant", "auto")},
}


def sparse_words(rows, columns, entries, n_causes=0, is_zipf=False, is_weighted=False):
    """Counts of words that are drawn evenly or by Zipf's law, the classes, and their causes.

    Each cause is put in a twentieth of the rows. The class says whether a row has any, but for one
    row in ten, which gets a random class. Without causes, every row does.
    """
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    draws = rng.random((rows, entries), np.float32)
    words = ((columns + 1) ** draws - 1 if is_zipf else columns * draws).astype(np.int32)
    causes = rng.choice(np.arange(columns // 2, columns), n_causes, replace=False)
    np.copyto(words[:, :n_causes], causes, where=rng.random((rows, n_causes)) < 0.05)
    is_random = rng.random(rows) < (0.1 if n_causes else 1)
    y = np.where(is_random, rng.random(rows) < 0.5, np.isin(words, causes).any(axis=1))
    starts = np.arange(rows + 1, dtype=np.int32) * entries
    X = csr_array(
        (np.ones(words.size), words.clip(0, columns - 1).ravel(), starts), (rows, columns)
    )
    X.sum_duplicates()
    if is_weighted:
        from sklearn.feature_extraction.text import TfidfTransformer

        X = TfidfTransformer().fit_transform(X)
    return X, y, causes


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def by_chi2(X, y):
    from sklearn.feature_selection import chi2

    (scores, _), seconds = timed(lambda: chi2(X, y))
    return np.argsort(-np.nan_to_num(scores)), f"{seconds:.2f} s"


def by_roughgpu(X, y, method):
    method(rg.DecisionTable.from_arrays(X[:20_000, -1000:], y[:20_000]))  # which loads the kernels
    table, making = timed(lambda: rg.DecisionTable.from_arrays(X, y))
    result, seconds = timed(lambda: method(table))
    names = result.attributes if isinstance(result, rg.Reduct) else result.index
    size = f", {len(result):,} attributes" if isinstance(result, rg.Reduct) else ""
    return [int(name[1:]) for name in names], f"{seconds:.2f} s after {making:.2f} s to make{size}"


def measure(table, method):
    X, y, causes = sparse_words(100_000, 100_000, 50, **TABLES[table])
    best, outcome = by_chi2(X, y) if method == "chi2" else by_roughgpu(X, y, METHODS[method])
    n_found = np.isin(causes, best if method == "resemblance" else best[: len(causes)]).sum()
    finding = f", {n_found} of {len(causes)} causes" if len(causes) else ""
    print(f"{table}, {method}: {outcome}{finding}, at most {peak_memory() / 1e6:,.0f} MB")


def main():
    print(machine(), flush=True)
    for table in TABLES:
        for method in "chi2", *METHODS:
            subprocess.run([sys.executable, "-m", __spec__.name, table, method], check=True)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
