"""Times scikit-rough on saved arrays. Runs in the peer's own environment, for race.py."""

import sys

import numpy as np
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.disorder_measures import entropy

from asv_benchmarks.measure import best_time

with np.load(sys.argv[1]) as arrays:
    X, y = arrays["X"], arrays["y"]
print(best_time(lambda: get_approx_reduct_greedy_heuristic(X, y, entropy, epsilon=0.0), least=2))
