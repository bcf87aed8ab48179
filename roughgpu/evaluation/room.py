"""Refuses, before any work, a classifier whose model would not fit in the machine's memory."""

import math
from collections.abc import Sequence

from roughgpu.errors import InputError
from roughgpu.formatting import format_size
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils import memory

TREES = 30
NODE_BYTES = 64
"""What a node of scikit-learn's trees takes, besides a count of 8 bytes for each class."""
DISTINCT_IN_BOOTSTRAP = 1 - 1 / math.e


def check_room(table: DecisionTable, classifiers: Sequence[str], n_rows: int) -> None:
    """``n_rows`` is the number of training rows in a fold."""
    free = memory.free_bytes()
    needs = {name: _model_bytes(name, table, n_rows) for name in ("naive_bayes", *classifiers)}
    for name in classifiers:
        if needs[name] > free:
            raise InputError(
                f"The classifier {name!r} may take {format_size(needs[name])} for {n_rows:,} "
                f"training rows in {len(table.classes):,} classes, and {format_size(free)} of "
                f"memory is free. {_advice(name, needs['naive_bayes'] <= free)}"
            )


def _model_bytes(classifier: str, table: DecisionTable, n_rows: int) -> int:
    """The most that a model takes while it is fitted, with its copy of the rows."""
    sizes, n_classes = table.encoded.sizes, len(table.classes)
    if classifier == "rules":
        return 0
    if classifier == "naive_bayes":
        return 8 * n_classes * (sum(sizes) + 2 * max(sizes, default=0))
    if classifier == "svm":  # the one-hot rows, and the weights, for SciPy and for liblinear
        return 32 * n_rows * len(sizes) + 16 * n_classes * sum(sizes)
    n_leaves = n_rows
    if not table.cuts and sum(map(math.log2, sizes)) < math.log2(n_rows):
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
