"""The discernibility function, from a pass over every pair of rows."""

import itertools
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.backends.costs import Work
from roughgpu.errors import InputError
from roughgpu.reducts.criteria import Criterion
from roughgpu.utils import limits, progress
from roughgpu_kernels.common import bitsets, memory_bounds, pair_bounds
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import EncodedTable, HostArray

if TYPE_CHECKING:
    from roughgpu.reducts.clauses import Clauses

TILE_WORDS = 1 << 22
"""A tile may give a clause for each of its pairs."""
FIRST_ROWS = 128
FILTER_CLAUSES = 256
"""The backend leaves out what the smallest clauses so far absorb, which is nearly everything."""
SUBSET_TESTS_A_PAIR = 2048
INSTEAD = "The other methods and all_reducts do without it."


def minimal_clauses(criterion: Criterion[Backend]) -> HostArray:
    """The minimal sets on which two rows differ that the criterion must tell apart."""
    from roughgpu.reducts.clauses import Clauses  # which imports Numba

    clauses = Clauses(criterion.n_attributes, choice.cpu_threads(get_config()))
    for _ in comparison_steps(criterion, clauses):
        if len(clauses) > limits.MAX_CLAUSES:
            raise InputError(
                f"The discernibility function has more than {limits.MAX_CLAUSES:,} "
                f"clauses, which is the limit. {INSTEAD}"
            )
    return clauses.sets


def comparison_steps(criterion: Criterion[Backend], clauses: "Clauses") -> Iterator[int]:
    """Add the clauses of all pairs of rows, and pause before and after making them minimal.

    Before, it gives the price of that: about how many pairs of rows take as long to compare.
    """
    for view in criterion.views:
        backend = view.collapse(range(criterion.n_attributes))
        n_rows = backend.n_rows
        cure = f"That is for the discernibility function. {INSTEAD}"
        limits.check("different rows", n_rows, limits.MAX_PAIRED_ROWS, cure)
        side = max(int((TILE_WORDS / clauses.sets.shape[1]) ** 0.5), 1)
        edges = [0, *range(min(FIRST_ROWS, side, n_rows), n_rows, side), n_rows]
        runs = list(itertools.starmap(range, itertools.pairwise(edges)))
        waiting: list[HostArray] = []
        for done, (earlier, later) in enumerate(itertools.combinations_with_replacement(runs, 2)):
            progress.report("Comparing rows", done, len(runs) * (len(runs) + 1) // 2)
            waiting.append(
                backend.discernibility_sets(earlier, later, clauses.sets[:FILTER_CLAUSES])
            )
            n_waiting = sum(map(len, waiting))
            if 4 * n_waiting >= len(clauses) or earlier == runs[-1]:
                yield n_waiting * (n_waiting + len(clauses)) // SUBSET_TESTS_A_PAIR
                clauses.add(np.concatenate(waiting))
                waiting = []
            yield 0
        del backend  # before the next view is collapsed


def clauses_work(table: EncodedTable) -> Work:
    """The pairs of unlike classes, with room for a collapsed copy and the clauses of one tile."""
    # The clauses need Numba under every backend. Once it is loaded, auto counts no start for cpu.
    import_module("roughgpu.reducts.clauses")
    n_pairs = min(table.n_rows**2, TILE_WORDS // bitsets.n_words(len(table.sizes)) + 1)
    tile = pair_bounds.discernibility_sets(table, n_pairs, FILTER_CLAUSES)
    return Work(pairs=table.n_rows**2 // 4, room=memory_bounds.copy(table, table.n_rows) + tile)
