"""The core: the attributes that every reduct holds."""

from collections.abc import Iterable

import numpy as np

from roughgpu import progress
from roughgpu.reduction.criteria import Criterion
from roughgpu.reduction.witnesses import WitnessSearch

BATCH_CELLS = 1 << 24


def core_of(criterion: Criterion, witnesses: WitnessSearch) -> list[int]:
    """The core lies within any one reduct, so only a reduct's attributes are tried."""
    return indispensable(criterion, witnesses.needed(range(criterion.n_attributes)))


def indispensable(criterion: Criterion, suspects: Iterable[int]) -> list[int]:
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
