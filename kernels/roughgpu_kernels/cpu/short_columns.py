"""Counts many short columns by value and class, in one call for a run of them."""

import itertools

import numpy as np

from roughgpu_kernels.cpu.passes import Passes
from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import COUNT, Attributes, HostArray

RUN = 1024


def class_counts(passes: Passes, attributes: Attributes) -> list[HostArray]:
    table, listed = passes.table, np.array(attributes, np.intp)
    starts = np.append(0, passes.sizes[listed].cumsum())
    counts, classes = np.zeros((starts[-1], table.n_classes), COUNT), table.host_classes()

    def count(run: tuple[int, int]) -> None:
        part = slice(*run)
        _count(table.codes, classes, passes.weights, listed[part], starts[part], counts)

    parallel_map(count, chunks(len(listed), RUN), passes.threads)
    return [counts[start:stop] for start, stop in itertools.pairwise(starts.tolist())]


@kernel
def _count(
    codes: HostArray,
    classes: HostArray,
    weights: HostArray,
    attributes: HostArray,
    starts: HostArray,
    counts: HostArray,
) -> None:
    """Add each attribute's rows to (n_values, n_classes) int64 ``counts``, from its start.

    Two attributes are counted together, so that an increment seldom waits for the one before it.
    """
    for j in range(0, len(attributes), 2):
        k = min(j + 1, len(attributes) - 1)
        first, second = codes[attributes[j]], codes[attributes[k]]
        of_first, of_second = counts[starts[j] :], counts[starts[k] :]
        for i in range(len(classes)):
            weight = weights[i] if len(weights) else 1
            of_first[first[i], classes[i]] += weight
            if k > j:
                of_second[second[i], classes[i]] += weight
