"""Plans the check of many subsets in one launch. The table's device must be the current one."""

import cupy as cp
import numpy as np

from roughgpu_kernels.common import bitsets, memory_bounds
from roughgpu_kernels.cuda.grouping import Grouping
from roughgpu_kernels.cuda.launch import launch, upload
from roughgpu_kernels.table import NO_ROW, HostArray

SUFFICES, UNDECIDED, FAILS = range(3)
BATCH_BYTES = memory_bounds.SMALL_ARRAYS // 2
"""The most that the subsets of a launch and their verdicts take."""


def suffice(grouping: Grouping, members: HostArray) -> HostArray:
    """Whether each subset has no witness. ``members`` is (n_subsets, n_attributes) bool."""
    verdicts = _in_shared_memory(grouping, members)
    for s in np.flatnonzero(verdicts == UNDECIDED):
        rows = grouping.witness_rows(np.flatnonzero(members[s]).tolist(), grouping.table.n_rows, 1)
        verdicts[s] = SUFFICES if (rows == NO_ROW).all() else FAILS
    suffices: HostArray = verdicts == SUFFICES
    return suffices


def _in_shared_memory(grouping: Grouping, members: HostArray) -> HostArray:
    """The verdict on each subset. All are ``UNDECIDED`` if the table is too long for this."""
    table, launcher, tuning = grouping.table, grouping.launcher, grouping.launcher.tuning
    verdicts = np.full(len(members), UNDECIDED, np.uint32)
    n_slots = min(2 * table.n_rows, launcher.max_shared_bytes // 4)
    if not members.size or not 0 < 2 * table.n_rows <= tuning.subset_parts * n_slots:
        return verdicts
    n_parts = -(-2 * table.n_rows // n_slots)
    threads, _ = launcher.plan("check_subsets", table.codes, 4 * n_slots)
    subsets = bitsets.packed(members).view(np.uint32)
    by_time = tuning.launch_words // (n_parts * table.n_rows * len(table.sizes))
    step = max(min(by_time, BATCH_BYTES // (subsets[0].nbytes + 4)), 1)
    for start in range(0, len(subsets), step):
        batch = upload(subsets[start : start + step])
        on_device = cp.zeros(len(batch), np.uint32)
        launch(
            "check_subsets",
            (len(batch), n_parts),
            threads,
            *(*grouping.codes, table.n_rows, len(table.sizes), table.classes, table.weights),
            *(batch, batch.shape[1], tuning.hash_factor, n_slots, on_device),
            shared_bytes=4 * n_slots,
        )
        verdicts[start : start + step] = on_device.get()
        del batch, on_device  # before the next are allocated
    return verdicts
