"""The core: the attributes that every reduct holds."""

from collections.abc import Iterable

import numpy as np

from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.utils import progress
from roughgpu_kernels.interface import Counts

BATCH_CELLS = 1 << 24
MOST_LEFT = 0.75
"""A round that leaves more than this share in doubt is the last."""


def core_of(criterion: Criterion[Counts], witnesses: WitnessSearch) -> list[int]:
    """The core lies within every reduct, and holds each attribute that alone parts a witness.

    So each round deletes what it can of the attributes that are still in doubt, and learns new
    witnesses for the others. Once a round settles few, the rest are tried one by one.
    """
    everything, core = set(range(criterion.n_attributes)), set[int]()
    doubtful, before = set(witnesses.needed(sorted(everything))), len(everything)
    witnesses = witnesses.copy()  # so that the rows of a proof do not depend on this search
    while True:
        core |= witnesses.sole_attributes()
        doubtful -= core
        if not doubtful or len(doubtful) > MOST_LEFT * before:
            return sorted([*core, *indispensable(criterion, doubtful)])
        before = len(doubtful)
        doubtful = set(witnesses.needed(sorted(doubtful), fixed=everything - doubtful))


def indispensable(criterion: Criterion[Counts], suspects: Iterable[int]) -> list[int]:
    """Those of some attributes without which all the others do not preserve the criterion."""
    tried, found = np.array(sorted(suspects), np.intp), []
    step = BATCH_CELLS // max(criterion.n_attributes, 1) + 1
    for start in range(0, len(tried), step):
        progress.report("Finding the core", start, len(tried))
        some = tried[start : start + step]
        found += some[
            ~criterion.suffice(np.arange(criterion.n_attributes) != some[:, None])
        ].tolist()
    return found
