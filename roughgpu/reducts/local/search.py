"""The local reducts of a row are the minimal hitting sets of its row of the discernibility matrix.

That row has one clause for each other row, so it is made whole, and no guess needs a check.
"""

from collections.abc import Callable, Iterator

import numpy as np

from roughgpu.reducts.clauses import Clauses
from roughgpu.reducts.enumeration.stack import Stack
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.host.hitting_sets import CHOSEN
from roughgpu_kernels.table import HostArray

FIRST_CLAUSES = 512
"""About so many of the smallest clauses are set against the others first, and absorb most."""
BATCH = 4096


def differences(codes: HostArray, values: HostArray) -> HostArray:
    """The attributes on which each row differs from some values, as (n_rows, n_words) uint64.

    ``codes`` is (n_attributes, n_rows), and ``values`` is (n_attributes,).
    """
    octets = np.zeros((codes.shape[1], 8 * bitsets.n_words(len(codes))), np.uint8)
    powers = 1 << np.arange(8, dtype=np.uint8)[:, None]
    for byte, start in enumerate(range(0, len(codes), 8)):
        differs = codes[start : start + 8] != values[start : start + 8, None]
        octets[:, byte] = np.bitwise_or.reduce(differs.view(np.uint8) * powers[: len(differs)])
    return octets.view(bitsets.WORD)


def minimal_clauses(
    sets: HostArray, n_attributes: int, threads: int = 1, check: Callable[[], None] = lambda: None
) -> Clauses:
    """The minimal ones of some sets, without the empty set, which stands for an equal row."""
    sizes, clauses = bitsets.sizes(sets), Clauses(n_attributes, threads, check)
    small = np.bincount(sizes, minlength=1).cumsum().searchsorted(FIRST_CLAUSES)
    smallest = bitsets.distinct(sets.compress((sizes > 0) & (sizes <= small), axis=0))
    others = sets.compress(sizes > small, axis=0)
    clauses.add(np.concatenate([smallest, others[~clauses.supersets(others, smallest)]]))
    return clauses


def hitting_sets(clauses: Clauses, max_length: int | None, threads: int = 1) -> Iterator[HostArray]:
    """The minimal hitting sets, in batches. On one thread, their order depends on nothing else."""
    n_attributes = clauses.n_attributes
    root = bitsets.packed(bitsets.members_of([[], range(n_attributes)], n_attributes))
    stack = Stack(root[None], clauses.is_narrow)
    longest = n_attributes if max_length is None else max_length
    while stack.depth:
        if threads == 1:
            yield stack.advance(clauses, longest, BATCH)[:, CHOSEN].copy()
        else:
            yield stack.advance_on_threads(clauses, longest, 8 * BATCH, threads)[:, CHOSEN].copy()
