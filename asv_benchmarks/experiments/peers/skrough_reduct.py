"""Times scikit-rough on saved arrays. Runs in the peer's own environment, for race.py."""

import sys

import numpy as np
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.disorder_measures import entropy

from asv_benchmarks.measure import best_times


def reduct(X, y):
    return get_approx_reduct_greedy_heuristic(X, y, entropy, epsilon=0.0)


with np.load(sys.argv[1]) as arrays:
    X, y = arrays["X"], arrays["y"]
reduct(X[:2000].copy(order="K"), y[:2000])  # which compiles
print(*best_times([lambda: reduct(X, y)], runs=2))
