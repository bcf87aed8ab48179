"""The nodes that a search for minimal hitting sets has yet to visit."""

import numpy as np

from roughgpu.reducts.clauses import Clauses
from roughgpu_kernels.host import hitting_sets, narrow_sets
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray

WORK_A_CALL = 1 << 25
"""A kernel returns after some hundredths of a second, so that time limits and Ctrl-C are heeded."""


class Stack:
    """Nodes are (n_nodes, 2, n_words) uint64. ``is_narrow`` chooses the kernel for one word."""

    def __init__(self, nodes: HostArray, is_narrow: bool) -> None:
        self._nodes, self.depth, self._is_narrow = nodes.copy(), len(nodes), is_narrow

    def push(self, nodes: HostArray) -> None:
        self._make_room(len(nodes))
        self._nodes[self.depth :][: len(nodes)] = nodes
        self.depth += len(nodes)

    def advance(self, clauses: Clauses, max_length: int, max_solutions: int) -> HostArray:
        """Search on for a while. Returns the nodes of some minimal hitting sets."""
        spare = narrow_sets.N_LEVELS if self._is_narrow else 0
        self._make_room(max(spare, 64))
        solutions = np.empty((max_solutions + spare, *self._nodes.shape[1:]), self._nodes.dtype)
        if self._is_narrow:
            family, nodes = clauses.sets.ravel(), self._nodes.reshape(-1, 2)
            self.depth, n_solutions = narrow_sets.search(
                family, nodes, self.depth, max_length, WORK_A_CALL, solutions.reshape(-1, 2)
            )
        else:
            n_nodes = WORK_A_CALL // (clauses.sets.size + 256 * clauses.sets.shape[1]) + 1
            self.depth, n_solutions = hitting_sets.search(
                clauses.sets,
                clauses.incidence,
                self._nodes,
                self.depth,
                max_length,
                n_nodes,
                solutions,
            )
        return solutions[:n_solutions]

    def advance_on_threads(
        self, clauses: Clauses, max_length: int, max_solutions: int, threads: int
    ) -> HostArray:
        """As ``advance``, with the nodes shared among threads in turn."""
        nodes, self.depth = self._nodes[: self.depth], 0
        shares = [
            Stack(nodes[i::threads], self._is_narrow) for i in range(min(threads, len(nodes)))
        ]
        solutions = parallel_map(
            lambda share: share.advance(clauses, max_length, max_solutions), shares, threads
        )
        for share in shares:
            self.push(share._nodes[: share.depth])
        return np.concatenate(solutions)

    def _make_room(self, n_nodes: int) -> None:
        if self.depth + n_nodes > len(self._nodes):
            capacity = 2 * (self.depth + n_nodes)
            self._nodes = np.resize(self._nodes, (capacity, *self._nodes.shape[1:]))
