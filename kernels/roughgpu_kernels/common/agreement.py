"""The test of whether, within blocks, rows that agree on an attribute agree on the class too.

For each block, "has the same value" and "has the same class" are matrices over its pairs of rows.
Once they are U-centred, their product has mean 0 when the classes are shuffled within the block,
and its variance has a closed form. Both follow from seven exact sums, which ``block_terms`` takes.

Every backend converts those sums to doubles, does the operations of ``block_terms`` in its order
and without fused multiply-adds, and adds up the rounded terms. So all give the same integers.

References: Gábor Székely and Maria Rizzo, "Partial distance correlation with methods for
dissimilarities".
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from roughgpu_kernels.table import COUNT, HostArray

MIN_ROWS = 4
"""U-centring needs this many rows, so smaller blocks add nothing. Nor do pure ones."""
LIMB_BITS = 31
LIMB_MASK = (1 << LIMB_BITS) - 1
"""A sum of cubes may pass 63 bits, so it is added up in a high and a low limb."""
ONE_LIMB_ROWS = 1 << 21
"""The cubes of a block with fewer rows fit 63 bits."""


def fixed_point_scale(total_weight: int) -> float:
    """The units per 1 with which the terms of a table's blocks add up within 63 bits."""
    return 2.0 ** (60 - total_weight.bit_length())


def block_terms(
    n: Any, values: tuple[Any, Any], classes: tuple[Any, Any], both: tuple[Any, Any], scale: float
) -> tuple[Any, Any, Any]:
    """A mixed block's excess of agreement, its variance, and that times the scale of its tail.

    The arguments are doubles, or arrays of them. Let a row have v others with its value in the
    block, c with its class, and b with both. Over the block's ``n`` rows, ``values`` has the sums
    of v and v², ``classes`` those of c and c², and ``both`` those of b and v·c. The results are
    whole numbers of 1 / ``scale``, and the last two are rounded up, which errs against evidence.
    """
    by_row, by_pair, by_entry = (
        2.0 / (n - 2.0),
        1.0 / ((n - 1.0) * (n - 2.0)),
        1.0 / (n * (n - 3.0)),
    )
    (v1, v2), (c1, c2) = values, classes
    excess = (both[0] - both[1] * by_row + v1 * c1 * by_pair) / n
    v_spread = np.maximum(v1 - v2 * by_row + v1 * v1 * by_pair, 0.0) * by_entry
    c_spread = np.maximum(c1 - c2 * by_row + c1 * c1 * by_pair, 0.0) * by_entry
    variance = 2.0 * v_spread * c_spread * (n - 3.0) / n
    # The tail is that of a chi-square times the leading eigenvalues, or of single rare pairs.
    v_leading = np.minimum(v2 / (np.maximum(v1, 1.0) * n), np.sqrt(v_spread))
    c_leading = np.minimum(c2 / (np.maximum(c1, 1.0) * n), np.sqrt(c_spread))
    tail = 2.0 * (v_leading * c_leading + 1.0 / n)
    return np.rint(excess * scale), np.ceil(variance * scale), np.ceil(variance * tail * scale)


def of_counts(counts: HostArray, sizes: HostArray, scale: float) -> HostArray:
    """The (n_attributes, 3) sums from rows by value, class and block, as ``leaf_counts`` gives."""
    starts = sizes.cumsum() - sizes
    by_class = counts[: sizes[0]].sum(axis=0)
    n = by_class.sum(axis=0)
    if not (is_tested := (n >= MIN_ROWS) & (by_class.max(axis=0) < n)).all():
        counts, by_class, n = (x.compress(is_tested, axis=-1) for x in (counts, by_class, n))
    by_value, is_small = np.einsum("vkb->vb", counts), n.max(initial=0) < ONE_LIMB_ROWS

    def total(terms: HostArray, factors: Any = None, firsts: Any = starts) -> HostArray:
        if factors is None or is_small:
            return np.add.reduceat(terms if factors is None else terms * factors, firsts) * 1.0
        return _joined(*(np.add.reduceat(limb * factors, firsts) for limb in _limbs(terms)))

    value_pairs, class_pairs = by_value * (by_value - 1), by_class * (by_class - 1)
    terms = block_terms(
        n * 1.0,
        (total(value_pairs), total(value_pairs, by_value - 1)),
        (total(class_pairs, None, [0]), total(class_pairs, by_class - 1, [0])),
        (
            total(np.einsum("vkb,vkb->vb", counts, counts) - by_value),
            total(np.einsum("vkb,kb->vb", counts, by_class - 1), by_value - 1),
        ),
        scale,
    )
    return np.array(terms, COUNT).sum(axis=2).T


def of_rows(
    blocks: HostArray, values: HostArray, classes: HostArray, weights: HostArray, scale: float
) -> HostArray:
    """The (3,) sums from each row's block, value, class and weight, however many values there are.

    All four are (n_rows,) integers below 2³¹, and every weight is above 0.
    """

    def split(groups: HostArray, by: HostArray) -> HostArray:
        return np.unique(groups.astype(COUNT) << 32 | by, return_inverse=True)[1]

    def mates(groups: HostArray) -> HostArray:
        return np.bincount(groups, weights).astype(COUNT)[groups] - 1

    def by_block(terms: HostArray | int) -> HostArray:
        sums = np.zeros(blocks.max(initial=0) + 1, COUNT)
        np.add.at(sums, blocks, weights * terms)
        return sums

    def total(terms: HostArray) -> HostArray:
        return _joined(*map(by_block, _limbs(terms)))[is_tested]

    weights, with_value = weights.astype(COUNT), split(blocks, values)
    v, c, b = map(mates, (with_value, split(blocks, classes), split(with_value, classes)))
    n = by_block(1)
    is_tested = (n >= MIN_ROWS) & (by_block(c) < n * (n - 1))
    sums = (total(v), total(v * v)), (total(c), total(c * c)), (total(b), total(v * c))
    return np.array(block_terms(n[is_tested] * 1.0, *sums, scale), COUNT).sum(axis=1)


def runs(tests: HostArray) -> Iterator[tuple[list[int], slice]]:
    """The runs of tests that are within the same blocks, each with the attributes of those."""
    changes = np.flatnonzero((tests[1:, :-1] != tests[:-1, :-1]).any(axis=1)) + 1
    for start, stop in itertools.pairwise([0, *changes.tolist(), len(tests)] if len(tests) else []):
        yield tests[start, :-1].tolist(), slice(start, stop)


def n_keys(subsets: HostArray, sizes: HostArray) -> HostArray:
    """The keys of each row of attributes, as (n_subsets,) int64. More than 2³¹ count as that."""
    products = np.ones(len(subsets), COUNT)
    for attributes in subsets.T:
        np.minimum(products * sizes[attributes], 1 << 31, out=products)
    return products


def batches(sizes: HostArray, max_total: int) -> Iterator[slice]:
    """Runs of items whose sizes add up to at most ``max_total``, or that have just one item."""
    ends, start = sizes.cumsum(), 0
    while start < len(sizes):
        stop = int(ends.searchsorted(ends[start] - sizes[start] + max_total, side="right"))
        yield slice(start, start := max(stop, start + 1))


def _limbs(terms: HostArray) -> tuple[HostArray, HostArray]:
    return terms >> LIMB_BITS, terms & LIMB_MASK


def _joined(high: HostArray, low: HostArray) -> HostArray:
    """A sum in two limbs as a double, which does not depend on how its terms were split."""
    return (high + (low >> LIMB_BITS)) * float(1 << LIMB_BITS) + (low & LIMB_MASK)
