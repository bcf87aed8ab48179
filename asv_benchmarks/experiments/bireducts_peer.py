"""Times and scores scikit-rough's bireducts. Runs in the peer's environment, for bireducts.py.

For each path of saved arrays on standard input, it prints three numbers: the seconds in one
process, the seconds in a process for each core, and the accuracy.
"""

import math
import sys
from functools import partial

import numpy as np
from skrough.algorithms.bireducts import get_bireduct_greedy_heuristic
from skrough.disorder_measures import gini_impurity
from skrough.predict.predict_objs_attrs_ensemble import predict_objs_attrs_ensemble

from asv_benchmarks.measure import best_times


def ensemble(X, y, n=100, n_jobs=None):
    candidates = max(round(math.sqrt(X.shape[1]) / 2), 2)
    return get_bireduct_greedy_heuristic(X, y, gini_impurity, EPSILON, candidates, n, 0, n_jobs)


EPSILON = float(sys.argv[1])
for n_jobs in None, -1:  # which compiles, here and in each worker
    ensemble(np.asfortranarray(np.eye(8, dtype=np.int64)), np.arange(8) % 2, 50, n_jobs)
for line in sys.stdin:
    with np.load(line.strip()) as arrays:
        X, y, new_X, new_y = (arrays[name] for name in ("X", "y", "new_X", "new_y"))
    made = []
    works = [lambda: made.append(ensemble(X, y)), partial(ensemble, X, y, n_jobs=-1)]  # noqa: B023
    seconds = best_times(works, runs=1)
    guesses = predict_objs_attrs_ensemble(
        made[0], X, y, new_X, fill_missing=np.bincount(y).argmax()
    )
    print(*seconds, 100 * np.mean(guesses == new_y), flush=True)
