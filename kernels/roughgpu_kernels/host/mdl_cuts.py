"""Fayyad and Irani's cuts of a long column, by branch and bound.

An *entry* is some rows of one value and class, and the entries are sorted by value. The best cut of
a run of them is found without reading the run, or else cuts that peel off a few entries at a time
would take quadratic time.

A binary tree over leaves of entries holds each class's rows before each leaf, and for each node
how far that count strays from a straight line inside it. The gain of a cut is a sum over the
classes of a convex function of that count and of all rows before the cut. So within a node each
term is at most its value at a corner, and a node whose corners cannot match the best cut is passed.
"""

import math
from typing import NamedTuple

import numpy as np

from roughgpu_kernels.host.counting_jit import sum_of
from roughgpu_kernels.runtime.jit import inlined, kernel
from roughgpu_kernels.runtime.subroutines import subroutine
from roughgpu_kernels.table import COUNT, HostArray

MIN_LEAF, LEAF_PER_CLASS = 64, 4
SLACK = 0.01
"""In bits. It is far more than rounding can take from a bound."""
ROWS, VALUES = -2, -1
"""The columns of ``Tree.below`` after those of the classes."""


class Entries(NamedTuple):
    classes: HostArray
    """(n_entries,) uint16."""
    counts: HostArray
    """(n_entries,) uint32, none of which is 0."""
    is_first: HostArray
    """(n_entries,) bool: whether an entry is the first of its value."""


class Tree(NamedTuple):
    """Node 1 is the root, and the children of node i are 2i and 2i + 1."""

    leaf_size: int
    below: HostArray
    """(n_leaves + 1, n_classes + 2) int64: each class's rows, all rows and values before a leaf."""
    radii: HostArray
    """(2 * n_leaves, n_classes) float64: how far each class's count may stray in each node."""


class Run(NamedTuple):
    start: int
    stop: int
    n_rows: int
    base: HostArray
    """(n_classes,) int64: the rows before the run."""
    totals: HostArray
    """(n_classes,) int64: the rows in it."""


def cut_entries(entries: Entries, n_classes: int, bits: HostArray, one: int) -> HostArray:
    """The entries that start a new bin, in any order.

    ``bits`` has n·log₂n for the first few n, in a fixed point whose unit is 1/``one``.
    """
    leaf_size = max(MIN_LEAF, LEAF_PER_CLASS * n_classes)
    n_leaves = 1 << (len(entries.classes) // leaf_size).bit_length()
    below = np.zeros((n_leaves + 1, n_classes + 2), COUNT)
    tree = Tree(leaf_size, below, np.empty((2 * n_leaves, n_classes)))
    _fill(entries, tree)
    stops = np.empty(len(entries.classes) + 1, np.int64)
    return stops[: _cut_runs(entries, tree, bits, one, stops, np.empty((5, n_classes), COUNT))]


@kernel
def _fill(entries: Entries, tree: Tree) -> None:
    """Count the entries into a tree whose ``below`` is zeros."""
    (leaf_size, below, radii), n_leaves = tree, len(tree.below) - 1
    for leaf in range(n_leaves):
        before, through, n_rows, n_values = below[leaf], below[leaf + 1], 0, 0
        for i in range(leaf * leaf_size, min((leaf + 1) * leaf_size, len(entries.classes))):
            through[entries.classes[i]] += entries.counts[i]
            n_rows, n_values = n_rows + entries.counts[i], n_values + entries.is_first[i]
        through[ROWS], through[VALUES] = n_rows, n_values
        for c in range(radii.shape[1]):
            radii[n_leaves + leaf, c] = through[c] * (1 - through[c] / max(n_rows, 1))
        for c in range(len(through)):
            through[c] += before[c]
    for node in range(n_leaves - 1, 0, -1):
        first, last = _leaves(node, n_leaves)
        low, middle, high = below[first], below[(first + last) // 2], below[last]
        fraction = (middle[ROWS] - low[ROWS]) / max(high[ROWS] - low[ROWS], 1)
        for c in range(radii.shape[1]):
            offset = middle[c] - low[c] - fraction * (high[c] - low[c])
            radii[node, c] = max(radii[2 * node, c], radii[2 * node + 1, c]) + abs(offset)


@kernel
def _cut_runs(
    entries: Entries, tree: Tree, bits: HostArray, one: int, stops: HostArray, counts: HostArray
) -> int:
    """Cut runs from the left. The cuts are put first in ``stops``, and their number is returned.

    stops : (n_entries + 1,) int64, whose far end is the stack of the stops of waiting runs
    counts : (5, n_classes) int64, to work in
    """
    start, n_cuts, top = 0, 0, len(stops) - 1
    stops[top] = len(entries.classes)
    base, totals, left, terms, right = counts[0], counts[1], counts[2], counts[3], counts[4]
    nodes, bounds = np.empty(64, np.int64), np.empty(64, np.float64)
    while top < len(stops):
        stop = stops[top]
        for c in range(len(base)):
            base[c] = 0
        _count(entries, tree, start, base, base)
        _count(entries, tree, stop, base, totals)
        run = Run(start, stop, sum_of(totals), base, totals)
        cut = _best_cut(entries, tree, run, bits, one, left, terms, nodes, bounds)
        if cut:
            _count(entries, tree, cut, base, left)
            for c in range(len(left)):
                right[c] = totals[c] - left[c]
        if cut and _pays(totals, left, right):
            top -= 1
            stops[top] = cut
        else:
            stops[n_cuts] = start = stop
            n_cuts, top = n_cuts + 1, top + 1
    return n_cuts - 1


@subroutine
def _best_cut(
    entries: Entries,
    tree: Tree,
    run: Run,
    bits: HostArray,
    one: int,
    left: HostArray,
    terms: HostArray,
    nodes: HostArray,
    bounds: HostArray,
) -> int:
    """The first entry after the lowest of the best cuts of a run, or 0 if it has none."""
    n_leaves, whole = len(tree.below) - 1, _bits(run.n_rows, bits, one)
    for total in run.totals:
        if total == run.n_rows:
            return 0
        whole -= _bits(total, bits, one)
    best_gain, best_cut, height = -(1 << 62), 0, 1
    nodes[0], bounds[0] = 1, np.inf
    while height:
        height -= 1
        node = nodes[height]
        if bounds[height] + SLACK < best_gain / one:
            continue
        if node < n_leaves:
            even, odd = _bound(tree, run, 2 * node), _bound(tree, run, 2 * node + 1)
            nodes[height], bounds[height] = 2 * node + (odd < even), min(even, odd)
            nodes[height + 1], bounds[height + 1] = 2 * node + (odd >= even), max(even, odd)
            height += 2
            continue
        first = max((node - n_leaves) * tree.leaf_size, run.start + 1)
        _count(entries, tree, first, run.base, left)
        for c in range(len(left)):
            terms[c] = _split_bits(left[c], run.totals[c], bits, one)
        n_left, by_class = sum_of(left), sum_of(terms)
        for i in range(first, min((node - n_leaves + 1) * tree.leaf_size, run.stop)):
            if entries.is_first[i]:
                gain = whole - (_split_bits(n_left, run.n_rows, bits, one) - by_class)
                if gain > best_gain or (gain == best_gain and i < best_cut):
                    best_gain, best_cut = gain, i
            c = entries.classes[i]
            left[c] += entries.counts[i]
            term = _split_bits(left[c], run.totals[c], bits, one)
            n_left += entries.counts[i]
            by_class, terms[c] = by_class + term - terms[c], term
    return best_cut


@subroutine
def _bound(tree: Tree, run: Run, node: int) -> float:
    """The most bits that a cut of a run can gain inside a node."""
    first, last = _leaves(node, len(tree.below) - 1)
    low, high = tree.below[first], tree.below[last]
    start, stop = first * tree.leaf_size, last * tree.leaf_size
    if stop <= run.start or start >= run.stop or low[VALUES] == high[VALUES]:
        return -np.inf
    if start <= run.start or stop >= run.stop:
        return np.inf
    bound, n_before = 0.0, sum_of(run.base)
    for end in low, high:
        fraction, gain = (end[ROWS] - n_before) / run.n_rows, 0.0
        to_left, to_right = math.log2(fraction), math.log2(1 - fraction)
        for c in range(len(run.totals)):
            total, radius, count = run.totals[c], tree.radii[node, c], end[c] - run.base[c]
            least, most = float(low[c] - run.base[c]), float(high[c] - run.base[c])
            if radius <= least and most + radius <= total:  # or else the corners of a box serve
                least, most = count - radius, count + radius
            gain += max(
                _gain(least, total, to_left, to_right), _gain(most, total, to_left, to_right)
            )
        bound = max(bound, gain)
    return bound


@kernel
def _gain(left: float, total: int, to_left: float, to_right: float) -> float:
    """One class's part of a cut's gain, given the log of the fraction of all rows on each side."""
    gain, right = 0.0, total - left
    if left > 0:
        gain += left * (math.log2(left / total) - to_left)
    if right > 0:
        gain += right * (math.log2(right / total) - to_right)
    return gain


@subroutine
def _pays(whole: HostArray, left: HostArray, right: HostArray) -> bool:
    """Whether the gain of a cut pays for describing it."""
    margin = -math.log2(sum_of(whole) - 1)
    for counts, sign in (whole, 1), (left, -1), (right, -1):
        n_rows, n_classes, entropy = sum_of(counts), 0, 0.0
        for count in counts:
            if count:
                n_classes += 1
                entropy -= count / n_rows * math.log2(count / n_rows)
        margin += sign * (n_rows + n_classes) * entropy
        if sign > 0:  # log₂(3ᵏ - 2)
            margin -= n_classes * math.log2(3) + math.log2(1 - 2 / math.pow(3, n_classes))
    return margin > 0


@subroutine
def _count(entries: Entries, tree: Tree, stop: int, base: HostArray, counts: HostArray) -> None:
    """Set ``counts`` to each class's rows before an entry, less ``base``."""
    leaf = stop // tree.leaf_size
    for c in range(len(counts)):
        counts[c] = tree.below[leaf, c] - base[c]
    for i in range(leaf * tree.leaf_size, stop):
        counts[entries.classes[i]] += entries.counts[i]


@kernel
def _split_bits(left: int, total: int, bits: HostArray, one: int) -> int:
    return _bits(left, bits, one) + _bits(total - left, bits, one)


@inlined
def _bits(n: int, bits: HostArray, one: int) -> int:
    return bits[n] if n < len(bits) else round(n * math.log2(n) * one)


@kernel
def _leaves(node: int, n_leaves: int) -> tuple[int, int]:
    """The first leaf under a node, and the one after the last."""
    last = node + 1
    while node < n_leaves:
        node, last = 2 * node, 2 * last
    return node - n_leaves, last - n_leaves
