"""Chooses rows that stand for fractional weights in a test of significance.

Such weights say how much each row matters, and not how often it was seen. The rows are therefore
thinned to the effective sample size of Leslie Kish's "Survey Sampling", and each then counts once.
"""

import numpy as np

from roughgpu_kernels.table import COUNT, EncodedTable, HostArray


def observed_rows(table: EncodedTable) -> HostArray:
    """Whether each row is kept, as (n_rows,) bool.

    A row of weight w has the chance min(1, w / c), where c makes the chances add up to the whole
    number nearest to (Σw)² / Σw². The uncertain rows are sorted by class, weight and codes, and one
    is kept wherever the running sum of their chances rounds to a new whole number.
    """
    weights = table.host_weights().astype(COUNT)
    total, squares = int(weights.sum()), int(weights @ weights)
    n_kept = (2 * total**2 + squares) // (2 * squares)

    # If the k heaviest rows are certain, then c = rest[k] / (n_kept - k).
    heaviest = np.sort(weights)[::-1][:n_kept]
    rest = total - (heaviest.cumsum() - heaviest)
    k = int(np.argmax(heaviest * (n_kept - np.arange(n_kept)) <= rest))
    numerators, denominator = weights * (n_kept - k), int(rest[k])

    is_kept: HostArray = numerators >= denominator
    rows = np.flatnonzero(~is_kept & (weights > 0))
    codes = [table.host_column(a)[rows] for a in reversed(range(len(table.sizes)))]
    rows = rows[np.lexsort([*codes, weights[rows], table.host_classes()[rows]])]
    rounded = (numerators[rows].cumsum() + denominator // 2) // denominator
    is_kept[rows] = np.diff(rounded, prepend=0) > 0
    return is_kept
