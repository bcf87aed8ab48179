"""The vote of an ensemble of bireducts on new rows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.encoding.new_rows import NewRows
from roughgpu.reducts.bireducts import search
from roughgpu.reducts.bireducts.search import Distinct
from roughgpu_kernels.host.bireduct_blocks import Blocks
from roughgpu_kernels.host.bireduct_trees import Tree, fill, vote
from roughgpu_kernels.runtime.threads import chunks, parallel_map, run_workers
from roughgpu_kernels.table import CLASS, COUNT, HostArray

SMOOTHING = 0.5
"""A block counts the class fractions of the block that it was cut from as so many more rows."""
FLOOR = 0.001
"""This much of a class's frequency is added to each vote for it, so that no bireduct has a veto."""
MAX_FACTORS = 20
"""So many votes can be multiplied without underflow."""
THREAD_ROWS = 2000
"""Fewer rows are not worth a second thread."""
CHUNK_ENTRIES = 1 << 20
"""About the most codes and probabilities that a thread holds."""


class Voters(NamedTuple):
    attributes: tuple[str, ...]
    """The attributes that some bireduct has. The trees name them by their position here."""
    trees: list[tuple[HostArray, ...]]
    """The fields of each ``Tree``."""
    frequencies: HostArray

    def probabilities(self, rows: NewRows, threads: int) -> HostArray:
        """The geometric mean of the votes, scaled to add up to 1, as (n_rows, n_classes)."""
        trees, floors = [Tree(*fields) for fields in self.trees], FLOOR * self.frequencies
        result = np.zeros((rows.n_rows, len(floors)))

        def work(span: tuple[int, int]) -> None:
            logs = result[slice(*span)]
            codes = np.empty((len(self.attributes), len(logs)), np.int32)
            for j, name in enumerate(self.attributes):
                lookup, indices = rows.columns[name]
                codes[j] = lookup[indices[slice(*span)]]
            for start in range(0, len(trees), MAX_FACTORS):
                products = np.ones_like(logs)
                for tree in trees[start : start + MAX_FACTORS]:
                    vote(tree, codes, floors, products)
                with np.errstate(divide="ignore"):  # a class whose rows all have weight 0
                    logs += np.log(products)
            np.exp(logs / len(trees), out=logs)
            logs /= logs.sum(axis=1, keepdims=True)

        length = CHUNK_ENTRIES // (len(self.attributes) + len(floors))
        length = min(length, max(-(-rows.n_rows // threads), THREAD_ROWS))
        parallel_map(work, chunks(rows.n_rows, length) if rows.n_rows else [], threads)
        return result


def voters(distinct: Distinct, names: Sequence[str], chosen: HostArray, threads: int) -> Voters:
    """The trees of the bireducts whose attributes are ``chosen``, as in ``Members``."""
    table, used = distinct.table, np.unique(chosen[chosen >= 0])
    sizes, trees = np.array(table.sizes, COUNT), dict[int, tuple[HostArray, ...]]()
    totals, smoothing = distinct.totals, SMOOTHING * distinct.unit

    def work(members: Iterable[int]) -> None:
        blocks = Blocks.of(table, search.MAX_CELLS)
        buffers = _buffers(blocks, int((chosen >= 0).sum(axis=1).max()) + 1)
        for i in members:
            tree = Tree(chosen[i][chosen[i] >= 0], *buffers)
            n_words, n_nodes, n_parents = fill(table.codes, sizes, totals, blocks, smoothing, tree)
            n_cells = tree.starts[n_nodes]
            lengths = n_words, n_words, n_parents, n_nodes + 1, n_cells, n_cells
            filled = (array[:n].copy() for array, n in zip(buffers, lengths, strict=True))
            trees[i] = (used.searchsorted(tree.attributes), *filled)

    run_workers(work, range(len(chosen)), threads if table.n_rows > THREAD_ROWS else 1)
    in_order = [trees[i] for i in range(len(chosen))]
    return Voters(tuple(names[a] for a in used), in_order, totals / totals.sum())


def _buffers(blocks: Blocks, n_levels: int) -> list[HostArray]:
    """The arrays of a tree after its attributes, long enough for any of so many levels."""
    n_words, n_cells = n_levels * (len(blocks.by_key) // 64 + 1), n_levels * len(blocks.groups)
    by_word = [np.empty(n_words, dtype) for dtype in (np.uint64, np.int32)]
    return by_word + [np.empty(n_cells, dtype) for dtype in (np.int32, np.int32, CLASS, np.float32)]
