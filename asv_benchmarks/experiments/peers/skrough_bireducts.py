"""Times and scores scikit-rough's bireducts. Runs in the peer's environment, for bireducts.py.

For each path of saved arrays on standard input, it prints three numbers: the seconds in one
process, the seconds in a process for each core, and the accuracy.
"""

import math
import sys
import time

import numpy as np
from skrough.algorithms.bireducts import get_bireduct_greedy_heuristic
from skrough.disorder_measures import gini_impurity
from skrough.predict.predict_objs_attrs_ensemble import predict_objs_attrs_ensemble

EPSILON = float(sys.argv[1])


def timed_ensemble(X, y, n_jobs):
    candidates, start = max(round(math.sqrt(X.shape[1]) / 2), 2), time.perf_counter()
    ensemble = get_bireduct_greedy_heuristic(
        X, y, gini_impurity, EPSILON, candidates, n_bireducts=100, seed=0, n_jobs=n_jobs
    )
    return time.perf_counter() - start, ensemble


def figures(X, y, new_X, new_y):
    (alone, ensemble), (on_all_cores, _) = (timed_ensemble(X, y, n_jobs) for n_jobs in (None, -1))
    guesses = predict_objs_attrs_ensemble(
        ensemble, X, y, new_X, fill_missing=np.bincount(y).argmax()
    )
    return alone, on_all_cores, 100 * np.mean(guesses == new_y)


rows, classes = np.eye(8, dtype=np.int64, order="F"), np.arange(8) % 2
for _ in range(2):  # which compiles, here and in each worker
    figures(rows, classes, rows, classes)
for line in sys.stdin:
    with np.load(line.strip()) as arrays:
        print(*figures(**arrays), flush=True)
