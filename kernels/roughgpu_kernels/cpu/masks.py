"""Counts the rows of a mask by the values of every attribute."""

from collections.abc import Iterable

import numpy as np

from roughgpu_kernels.cpu.passes import Passes, add_up
from roughgpu_kernels.host.counting_jit import count_masked
from roughgpu_kernels.runtime.threads import chunks, run_workers
from roughgpu_kernels.table import COUNT, HostArray


def mask_counts(passes: Passes, masks: HostArray) -> HostArray:
    """Threads take runs of words, whose rows are listed once and stay in the cache."""
    shape = len(masks), int(passes.sizes.sum())

    def count(runs: Iterable[tuple[int, int]]) -> HostArray:
        counts = np.zeros(shape, np.uint32)
        for run in runs:
            for mask, total in zip(masks, counts, strict=True):
                count_masked(passes.columns, mask, run, total)
        return counts

    runs = chunks(masks.shape[1], -(-passes.tuning.chunk_rows // 128))
    threads = passes.affordable(passes.threads, 4 * shape[0] * shape[1] + 1)
    return add_up(run_workers(count, runs, threads)).astype(COUNT)
