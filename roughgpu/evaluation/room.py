"""Refuses, before any work, a classifier whose model would not fit in the machine's memory."""

import math
from collections.abc import Sequence

import numpy as np

from roughgpu.errors import InputError
from roughgpu.formatting import format_size
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils import memory
from roughgpu_kernels.table import to_host

TREES = 30
NODE_BYTES = 64
"""What a node of scikit-learn's trees takes, besides a count of 8 bytes for each class."""
DISTINCT_IN_BOOTSTRAP = 1 - 1 / math.e
TRIAL_ROWS, TRIAL_MARGIN = 2000, 2
"""A tree is allowed twice the leaves for each row that one has on a sample of so many rows."""


def check_room(table: DecisionTable, classifiers: Sequence[str], n_rows: int) -> None:
    """``n_rows`` is the number of training rows in a fold."""
    free = memory.free_bytes()
    needs = {name: _model_bytes(name, table, n_rows) for name in ("naive_bayes", *classifiers)}
    if trees := [name for name in needs if name in ("tree", "forest") and needs[name] > free]:
        leaves_a_row = _leaves_a_row(table)
        needs |= {name: _model_bytes(name, table, n_rows, leaves_a_row) for name in trees}
    for name in classifiers:
        if needs[name] > free:
            raise InputError(
                f"The classifier {name!r} may take {format_size(needs[name])} for {n_rows:,} "
                f"training rows in {len(table.classes):,} classes, and {format_size(free)} of "
                f"memory is free. {_advice(name, needs['naive_bayes'] <= free)}"
            )


def _leaves_a_row(table: DecisionTable) -> float:
    """A generous guess from a small tree. It is far below 1 where the classes are easy to tell."""
    from sklearn.tree import DecisionTreeClassifier

    rows = np.random.default_rng(0).choice(table.n_rows, min(table.n_rows, TRIAL_ROWS), False)
    codes, classes = to_host(table.encoded.codes[:, rows]).T, table.encoded.host_classes()[rows]
    if not codes.size or TRIAL_MARGIN * len(np.unique(classes)) >= len(rows):
        return 1
    tree = DecisionTreeClassifier(random_state=0).fit(codes, classes)
    # More rows, or the raw numbers behind bins, may tell apart what this tree gets wrong.
    n_leaves: int = tree.get_n_leaves() + np.count_nonzero(tree.predict(codes) != classes)
    return min(TRIAL_MARGIN * n_leaves / len(rows), 1)


def _model_bytes(
    classifier: str, table: DecisionTable, n_rows: int, leaves_a_row: float = 1
) -> int:
    """The most that a model takes while it is fitted, with its copy of the rows."""
    sizes, n_classes = table.encoded.sizes, len(table.classes)
    if classifier in ("rules", "bireducts"):
        return 0
    if classifier == "naive_bayes":
        return 8 * n_classes * (sum(sizes) + 2 * max(sizes, default=0))
    if classifier == "svm":  # the one-hot rows, and the weights, for SciPy and for liblinear
        return 32 * n_rows * len(sizes) + 16 * n_classes * sum(sizes)
    n_leaves = math.ceil(leaves_a_row * n_rows)
    if not table.cuts and sum(map(math.log2, sizes)) < math.log2(n_leaves):
        n_leaves = math.prod(sizes)
    n_nodes = 1 << (2 * n_leaves).bit_length()  # a tree's room doubles as it grows
    if classifier == "forest":
        n_nodes += int(TREES * 2 * min(n_leaves, DISTINCT_IN_BOOTSTRAP * n_rows))
    return 4 * n_rows * len(sizes) + n_nodes * (NODE_BYTES + 8 * n_classes)


def _advice(classifier: str, naive_bayes_fits: bool) -> str:
    if classifier == "naive_bayes" or not naive_bayes_fits:
        return "Ignore or bin the columns with the most values, or merge classes."
    return (
        "Use classifiers='naive_bayes' (--classifier naive_bayes), whose memory does not grow with "
        "the rows. Or evaluate a sample of the rows, or merge classes."
    )
