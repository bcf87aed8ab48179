"""The core: the attributes that every reduct holds."""

from collections.abc import Iterable

import numpy as np

from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.utils import progress
from roughgpu_kernels.interface import Counts

BATCH_ENTRIES = 1 << 24
MAX_FRACTION_LEFT = 0.75
"""A round that leaves more than this fraction in doubt is the last."""


def core_of(criterion: Criterion[Counts], witnesses: WitnessSearch) -> list[int]:
    """Find the core, which lies in every reduct and has each attribute that alone discerns a pair.

    Each round deletes what it can of the attributes that are still in doubt, and learns new
    witnesses for the others. Once a round settles few, the rest are tried one by one.
    """
    everything, core = set(range(criterion.n_attributes)), set[int]()
    doubtful, before = set(witnesses.needed(sorted(everything))), len(everything)
    witnesses = witnesses.copy()  # so that the rows of a proof do not depend on this search
    while True:
        core |= witnesses.sole_attributes()
        doubtful -= core
        if not doubtful or len(doubtful) > MAX_FRACTION_LEFT * before:
            return sorted([*core, *indispensable(criterion, doubtful)])
        before = len(doubtful)
        doubtful = set(witnesses.needed(sorted(doubtful), fixed=everything - doubtful))


def indispensable(criterion: Criterion[Counts], suspects: Iterable[int]) -> list[int]:
    """The suspects without which all the other attributes do not preserve the criterion."""
    tried, needed = np.array(sorted(suspects), np.intp), []
    step = BATCH_ENTRIES // max(criterion.n_attributes, 1) + 1
    for start in range(0, len(tried), step):
        progress.report("Finding the core", start, len(tried))
        batch = tried[start : start + step]
        all_but_one = np.arange(criterion.n_attributes) != batch[:, None]
        needed += batch[~criterion.suffice(all_but_one)].tolist()
    return needed
