"""Measures the method on rows that it was not trained on."""

from collections.abc import Callable, Iterator

import numpy as np

from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.pruned.criteria import Limits, Style
from roughgpu.rules.pruned.search import list_in_style, n_right
from roughgpu.rules.pruned.training import RuleList, Training, row_weights
from roughgpu_kernels.common.keys import HASH_FACTOR
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import (
    COUNT,
    Array,
    EncodedTable,
    array_module,
    code_type,
    to_device_of,
    to_host,
)

N_FOLDS = 5
LONG_ROWS = 2000
"""From this many rows, one fold is enough."""


def held_out(
    backend: Backend,
    prepare: Callable[[Backend], Training],
    limits: Limits,
    style: Style,
    weights_are_counts: bool,
) -> HeldOut | None:
    """``backend`` has no equal rows. There is no figure if no fold leaves rows on both sides."""
    weights = row_weights(backend.table).astype(COUNT)
    copies = weights if weights_are_counts else (weights > 0).astype(COUNT)
    n_folds = 1 if int(copies.sum()) >= LONG_ROWS else N_FOLDS
    limits = limits._replace(min_correct=limits.min_correct * (N_FOLDS - 1) // N_FOLDS)
    # Chosen in each fold, the larger of two even classes would be the smaller among the rows held.
    largest, n_rows, right, majority = int(np.argmax(backend.class_sizes)), 0, 0, 0
    for _, in_fold in zip(range(n_folds), _folds(backend, copies), strict=False):
        held = in_fold if weights_are_counts else in_fold * weights
        if not 0 < (n_held := int(held.sum())) < sum(backend.class_sizes):
            continue
        training = prepare(backend.view(RowOverrides(weights=weights - held)))
        rule_list = list_in_style(training, limits, style)
        test = Training(backend.view(RowOverrides(weights=held)), training.n_ordered)
        right += int(n_right(test, rule_list))
        majority += int(n_right(test, RuleList([], largest)))
        n_rows += n_held
    if not n_rows:
        return None
    if n_folds == 1:
        return HeldOut(right / n_rows, majority / n_rows, n_rows, fraction=1 / N_FOLDS)
    return HeldOut(right / n_rows, majority / n_rows, n_rows, folds=n_folds)


def _folds(backend: Backend, copies: Array) -> Iterator[Array]:
    """The copies of each row in each fold, drawn in an order that depends only on their content.

    NumPy's generator draws them, so the numbers of copies pass through the host, in few bytes.
    """
    xp, order, rng = array_module(copies), _order(backend.table), np.random.default_rng(0)
    left = to_host(copies.astype(code_type(int(copies.max()) + 1))[order])
    for n_left in range(N_FOLDS, 0, -1):
        drawn, in_fold = rng.binomial(left, 1 / n_left).astype(left.dtype), xp.empty_like(copies)
        left -= drawn
        in_fold[order] = to_device_of(copies, drawn)
        yield in_fold


def _order(table: EncodedTable) -> Array:
    """The rows by a hash of their codes and class."""
    hashes = array_module(table.codes).zeros(table.n_rows, np.uint64)
    for a in range(len(table.sizes) + 1):  # the last is the class
        hashes += table.column(a)[: table.n_rows]
        hashes *= np.uint64(HASH_FACTOR)
    return hashes.argsort()
