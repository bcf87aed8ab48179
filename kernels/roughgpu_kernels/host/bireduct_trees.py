"""The blocks of a bireduct's first attributes as a tree, down which new rows find their vote.

A node is a block, and only mixed blocks have children. Each possible child has a bit, which is set
if it exists, and its number is how many set bits come before its own.
"""

from typing import NamedTuple

import numpy as np

from roughgpu_kernels.host import bireduct_blocks as b
from roughgpu_kernels.host.bireduct_blocks import Blocks, begin, link, split, tally
from roughgpu_kernels.runtime.intrinsics import UNIT, ZERO, popcount
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import HostArray

TILE = 256
NEGLIGIBLE = 1e-6
"""The blocks nearer the root are left out of a vote once they have only this much of it."""


class Tree(NamedTuple):
    attributes: HostArray
    """(n_levels,) int64: the attribute that leads down from each level."""
    bits: HostArray
    """(n_words,) uint64. The first is the root's."""
    ranks: HostArray
    """(n_words,) int32: the set bits before each word."""
    children: HostArray
    """int32: for each node above the last level, the bit of its child for code 0, or else -1."""
    starts: HostArray
    """(n_nodes + 1,) int32: where each node's classes start in the arrays below."""
    classes: HostArray
    """(n_cells,) uint16."""
    shares: HostArray
    """(n_cells,) float32: a class's weight over the node's. What is short of 1 is its parent's."""


@inlined
def _node(bits: HostArray, ranks: HostArray, bit: int) -> int:
    below = bits[bit >> 6] & (UNIT << np.uint64(bit & 63)) - UNIT
    return int(ranks[bit >> 6] + np.int64(popcount(below)))


@subroutine
def _add_nodes(tree: Tree, parts: HostArray, first: int, end: int, first_node: int) -> None:
    """Set and count the bits of a level's parts, which lie in the words from first to end."""
    for word in range(first, end):
        tree.bits[word] = ZERO
    for part in range(len(parts)):
        slot = parts[part, b.SLOT]
        tree.bits[first + (slot >> 6)] |= UNIT << np.uint64(slot & 63)
    for word in range(first, end):
        tree.ranks[word] = first_node
        first_node += int(np.int64(popcount(tree.bits[word])))


@subroutine
def _add_shares(
    tree: Tree, cells: HostArray, parts: HostArray, nodes: HostArray, first: int, smoothing: float
) -> None:
    """Store the cells of a level, whose parts are these nodes, numbered from ``first``."""
    starts = tree.starts
    for part in range(len(parts)):
        starts[nodes[part] + 1] = parts[part, b.N_CLASSES]
    place = starts[first]
    for node in range(first, first + len(parts)):  # each end moves up as its node is filled
        starts[node + 1], place = place, place + starts[node + 1]
    for j in range(len(cells)):
        part = cells[j, b.PART]
        place = starts[nodes[part] + 1]
        tree.classes[place] = cells[j, b.CLASS]
        tree.shares[place] = cells[j, b.WEIGHT] / (parts[part, b.TOTAL] + smoothing)
        starts[nodes[part] + 1] += 1


@kernel
def fill(
    codes: HostArray,
    sizes: HostArray,
    totals: HostArray,
    blocks: Blocks,
    smoothing: float,
    tree: Tree,
) -> tuple[int, int, int]:
    """Fill a tree that has its attributes and enough room. Gives its words, nodes and parents.

    ``smoothing`` is the weight that a node gives to its parent's fractions. The tree ends early at
    an attribute for which ``blocks`` has too few counters.
    """
    _, n_cells, n_parts = begin(blocks, totals)
    n_rows, column, size, n_blocks = len(blocks.blank), blocks.blank, 1, 1
    level, n_words, n_nodes, tree.starts[0] = 0, 0, 0, 0
    nodes = np.empty(len(blocks.groups), np.int64)
    while True:
        cells, parts, first = blocks.cells[0, :n_cells], blocks.parts[0, :n_parts], n_words
        n_words += (n_blocks * size + 63) >> 6
        _add_nodes(tree, parts, first, n_words, n_nodes)
        for part in range(n_parts):
            nodes[part] = _node(tree.bits, tree.ranks, 64 * first + parts[part, b.SLOT])
            tree.children[nodes[part]] = -1
        _add_shares(tree, cells, parts, nodes, n_nodes, smoothing if level else 0.0)
        n_nodes += n_parts
        if level == len(tree.attributes):
            return n_words, n_nodes, n_nodes - n_parts

        n_rows, n_groups, n_blocks = split(blocks, n_rows, column, size, (0, n_cells, n_parts))
        column, size = codes[tree.attributes[level]], sizes[tree.attributes[level]]
        if n_groups * size > len(blocks.by_key):
            return n_words, n_nodes, n_nodes
        for part in range(n_parts):
            if parts[part, b.SUCCESSOR] >= 0:
                tree.children[nodes[part]] = 64 * n_words + parts[part, b.SUCCESSOR] * size
        level, (_, n_cells, n_parts) = level + 1, tally(blocks, n_rows, column, size, 0)
        link(blocks, size, (0, n_cells, n_parts))


@subroutine
def _descend(tree: Tree, codes: HostArray, start: int, stop: int, paths: HostArray) -> None:
    """Fill in the node of some rows at each level, or -1 once a row has left the tree.

    All rows take each step together, and without branching, so their reads from memory overlap.
    """
    bits, ranks, children = tree.bits, tree.ranks, tree.children
    for level in range(len(tree.attributes)):
        column = codes[tree.attributes[level], start:stop]
        for i in range(len(column)):
            first = children[max(paths[level, i], 0)]
            may_go = (paths[level, i] | first | column[i]) >= 0
            bit = may_go * (first + column[i])
            exists = may_go & (bits[bit >> 6] >> np.uint64(bit & 63) & UNIT > 0)
            paths[level + 1, i] = exists * (_node(bits, ranks, bit) + 1) - 1


@kernel
def vote(tree: Tree, codes: HostArray, floors: HostArray, products: HostArray) -> None:
    """Multiply each row's products by the tree's probabilities, each plus its floor.

    codes : (n_attributes, n_rows) int32, with -1 for a value that the table never had
    floors : (n_classes,) float64
    products : (n_rows, n_classes) float64
    """
    starts, classes, shares = tree.starts, tree.classes, tree.shares
    paths, votes = np.zeros((len(tree.attributes) + 1, TILE), np.int32), np.empty(len(floors))
    for row in range(len(products)):
        if row % TILE == 0:
            _descend(tree, codes, row, row + TILE, paths)
        for c in range(len(votes)):
            votes[c] = floors[c]
        rest = 1.0
        for level in range(len(paths) - 1, -1, -1):
            node, taken = paths[level, row % TILE], 0.0
            if node < 0:
                continue
            for j in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                votes[classes[j]] += rest * shares[j]
                taken += shares[j]
            rest *= 1 - taken
            if rest < NEGLIGIBLE:
                break
        for c in range(len(votes)):
            products[row, c] *= votes[c]
