"""The primitives that count blocks, on every backend and tuning, against plain Python."""

import copy
import math
from functools import cache
from itertools import product

import numpy as np
import pytest

from roughgpu_kernels.common import agreement
from roughgpu_kernels.common.entropy import ERROR, ONE, n_log_n
from roughgpu_kernels.common.trees import NO_SPLIT, Tree
from roughgpu_kernels.cpu import backend as cpu
from roughgpu_kernels.cpu.passes import Tuning
from roughgpu_kernels.interface import RowOverrides
from roughgpu_kernels.reference import NumpyBackend
from roughgpu_kernels.table import EncodedTable, pad, padded, to_host
from tests.helpers import tunings
from tests.helpers.samples import CASES, Case, Sample
from tests.oracles import agreement as naive_agreement
from tests.oracles import basics as naive


def test_class_counts(backend, sample):
    attributes = sample.everything[::-1]
    for a, counts in zip(attributes, backend.class_counts(attributes), strict=True):
        expected = np.zeros((sample.table.sizes[a], sample.table.n_classes), np.int64)
        for row, q, weight in zip(sample.X, sample.y, sample.weights, strict=True):
            expected[row[a], q] += weight
        np.testing.assert_array_equal(counts, expected, strict=True)


def test_first_rows(backend, sample):
    for subset in sample.subsets:
        expected = [-1] * len(sample.X)
        for block in sample.blocks(subset):
            for i in block:
                expected[i] = block[0]
        assert to_host(backend.first_rows(subset)).tolist() == expected


def check_pair_counts(counts, sample, subset):
    blocks = [sample.votes(block) for block in sample.blocks(subset)]
    pairs = np.zeros((sample.table.n_classes,) * 2, np.int64)
    outvoted = [0] * sample.table.n_classes
    for votes in blocks:
        for p, q in product(votes, votes):
            pairs[p, q] += votes[p] * votes[q] * (p <= q)
        for q in votes:
            outvoted[q] += votes[q] * (votes[q] < max(votes.values()))
    np.testing.assert_array_equal(counts.pairs, pairs, strict=True)
    assert counts.outvoted.tolist() == outvoted
    assert counts.positive == sum(votes.total() for votes in blocks if len(votes) == 1)
    assert counts.errors == sum(votes.total() - max(votes.values()) for votes in blocks)
    assert counts.alone == sum(votes.total() == 1 for votes in blocks)
    terms = [(v.total(), n) for v in blocks for n in v.values()]
    entropy = sum(n * math.log2(size / n) for size, n in terms)
    assert counts.entropy / ONE == pytest.approx(entropy, abs=2 * ERROR * sum(sample.weights) / ONE)
    sizes, groups = [v.total() for v in blocks], [n for _, n in terms]
    assert counts.entropy == n_log_n(np.array(sizes)).sum() - n_log_n(np.array(groups)).sum()
    assert counts.n_groups == sum(map(len, blocks))
    impurities = [naive.impurity(votes) * ONE for votes in blocks]
    assert counts.impurity == pytest.approx(sum(map(int, impurities)), rel=1e-15, abs=0)
    assert counts.impurity == NumpyBackend(sample.table).counts(subset).impurity


def test_pair_counts(backend, sample):
    for subset, counts in zip(sample.subsets, backend.pair_counts(sample.subsets), strict=True):
        check_pair_counts(counts, sample, subset)
    assert backend.pair_counts([]) == []


@pytest.mark.parametrize("sample", [name for name in CASES if CASES[name].sizes], indirect=True)
@pytest.mark.parametrize(("n_roots", "depth"), [(0, 0), (2, 0), (0, 4), (1, 2)])
def test_leaf_counts(backend, sample, n_roots, depth):
    sizes, rng = sample.table.sizes, np.random.default_rng(depth)
    roots = [a for a in sample.everything[::-1] if sizes[a] < 10][:n_roots]
    tree, levels = Tree.of_blocks(roots, sizes), []
    for _ in range(depth):
        splits = []
        for a in rng.integers(0, len(sizes), tree.n_leaves):
            low, high = sorted(sample.X[i][a] for i in rng.integers(0, len(sample.X), 2))
            splits.append((a, low, high) if rng.random() < 0.8 else NO_SPLIT)
        tree, levels = tree.grown(np.array(splits)), [*levels, splits]

    leaves, attributes = naive_agreement.leaves(sample.X, roots, sizes, levels), [1, 0, 1]
    starts = np.cumsum([0, *(sizes[a] for a in attributes)])
    expected = np.zeros((starts[-1], sample.table.n_classes, tree.n_leaves), np.int64)
    for row, q, leaf, weight in zip(sample.X, sample.y, leaves, sample.weights, strict=True):
        for a, start in zip(attributes, starts[:-1], strict=True):
            expected[start + row[a], q, leaf] += weight
    np.testing.assert_array_equal(backend.leaf_counts(tree, attributes), expected, strict=True)
    as_one_class = backend.leaf_counts(tree, attributes, by_class=False)
    np.testing.assert_array_equal(as_one_class, expected.sum(1, keepdims=True), strict=True)


def batches_of_tests(sample):
    """Within no attribute, one, two and all but two, in runs that are long, short and repeated."""
    first = sample.everything[:3]
    for n_given in range(3):
        tests = [*product(first, repeat=n_given + 1)][:: 1 + 3 * (n_given == 2)]
        yield np.array(tests + tests[:1], np.int64).reshape(-1, n_given + 1)
    if len(sample.everything) > 4:
        yield np.array([[*sample.everything[2:], a] for a in (0, 1)])


@cache
def naive_sums(sample, test):
    """The three sums of a test, and how many blocks they are over."""
    *given, a = test
    rows = [(row[a], q, n) for row, q, n in zip(sample.X, sample.y, sample.weights, strict=True)]
    blocks = [[rows[i] for i in block] for block in sample.blocks(given)]
    terms = [naive_agreement.terms(block) for block in blocks if naive_agreement.is_tested(block)]
    return np.array(terms, float).reshape(-1, 3).sum(axis=0), len(terms)


def test_agreement(backend, sample):
    total_weight = sum(sample.weights)
    scale = agreement.fixed_point_scale(total_weight)
    for tests in batches_of_tests(sample):
        sums = backend.agreement(tests, scale)
        for test, row in zip(tests.tolist(), sums, strict=True):
            expected, n_blocks = naive_sums(sample, tuple(test))
            # The excess is a difference of terms as large as the rows, and each block is rounded.
            errors = 1e-14 * np.array([total_weight, n_blocks, n_blocks]) + n_blocks / scale
            assert (abs(row / scale - expected) <= errors).all()
        defined = NumpyBackend(sample.table).agreement(tests, scale)
        np.testing.assert_array_equal(sums, defined, strict=True)
        np.testing.assert_array_equal(backend.agreement(tests[:0], scale), sums[:0], strict=True)


@pytest.mark.parametrize("name", tunings.NAMES)
@pytest.mark.parametrize("max_weight", [None, 3, 20_000, 7_000_000])
def test_agreement_is_the_same_to_the_last_bit(name, request, max_weight):
    """The scale keeps every bit of most terms, so one fused or reordered operation would show."""
    sample = Sample(Case(600, (2, 3, 7, 40, 1, 300), 3, skew=2, max_weight=max_weight))
    tests = np.array([*product(range(4), range(6))])
    defined = NumpyBackend(sample.table).agreement
    scale = 2.0**61 / float(abs(defined(tests, 2.0**20)).max() >> 20)
    sums = tunings.maker(name, request)(sample.table).agreement(tests, scale)
    np.testing.assert_array_equal(sums, defined(tests, scale), strict=True)


def test_witnesses(backend, sample):
    X, y = sample.X, sample.y
    prefixes = (len(X), 7), (len(X) // 3 + 1, 1), (min(len(X), 9), 50)
    for subset, (n_rows, n_windows) in product(sample.subsets, prefixes):
        rows, differences = backend.witnesses(subset, n_rows, n_windows)
        exists = any(
            X[i] != X[j] and y[i] != y[j]
            for block in sample.blocks(subset, n_rows)
            for i, j in product(block, block)
            if len(subset) < len(sample.everything)
        )
        assert bool(len(rows)) == exists
        assert len(rows) <= 3 * n_windows
        for (i, j), differs in zip(rows.tolist(), differences.T.tolist(), strict=True):
            assert 0 <= i < j < n_rows
            assert y[i] != y[j]
            assert sample.weights[i] * sample.weights[j]
            assert differs == [left != right for left, right in zip(X[i], X[j], strict=True)]
            assert any(differs)
            assert not any(differs[a] for a in subset)
        if not isinstance(backend, NumpyBackend):  # which defines the choice among witnesses
            chosen = NumpyBackend(sample.table).witnesses(subset, n_rows, n_windows)
            assert rows.tolist() == chosen.rows.tolist()


def disorder(sample, subset):
    blocks = [np.array([*sample.votes(block).values()]) for block in sample.blocks(subset)]
    mixed = [groups for groups in blocks if len(groups) > 1]
    return (
        sum(groups.sum() for groups in mixed),
        sum(groups.sum() ** 2 - groups @ groups for groups in mixed) // 2,
        sum(n_log_n(groups.sum(keepdims=True))[0] - n_log_n(groups).sum() for groups in mixed),
    )


def test_a_partition_measures_its_splits(backend, sample):
    candidates = sample.everything[-3:]
    for subset in sample.subsets[:3]:
        expected = [disorder(sample, [*subset, a]) for a in candidates]
        assert backend.partition(subset).measure_splits(candidates) == expected
    assert backend.partition([]).measure_splits([]) == []


def test_refining_gives_a_new_partition_and_leaves_the_old(backend, sample):
    candidates, partitions = sample.everything[-1:], [backend.partition([])]
    for a in sample.everything[:3]:
        partitions[-1].measure_splits(candidates)
        partitions.append(partitions[-1].refine(a))
    for n, partition in enumerate(partitions):
        expected = [disorder(sample, [*range(n), a]) for a in candidates]
        assert partition.measure_splits(candidates) == expected


def test_class_sizes(backend, sample):
    votes = sample.votes(range(len(sample.y)))
    assert backend.class_sizes == [votes[q] for q in range(backend.n_classes)]


@pytest.mark.parametrize(("n_blocks", "n_values"), [(150, 3), (2000, 300), (9000, 2)])
def test_splits_of_blocks_that_are_short_and_long(n_blocks, n_values):
    sample = Sample(Case(9000, (n_blocks, n_values, 2), 300 if n_values == 3 else 3, skew=2))
    partition = cpu.CpuBackend(sample.table, 2).partition([0])
    assert partition.measure_splits([1, 2]) == [disorder(sample, [0, a]) for a in (1, 2)]
    assert partition.refine(2).measure_splits([1]) == [disorder(sample, [0, 1, 2])]


def test_suffice(backend, sample):
    n_attributes = len(sample.everything)
    members = np.random.default_rng(0).random((8, n_attributes)) < np.linspace(0, 1, 8)[:, None]
    expected = [
        all(
            len({sample.y[i] for i in block}) == 1 or len({tuple(sample.X[i]) for i in block}) == 1
            for block in sample.blocks(np.flatnonzero(mask))
        )
        for mask in members
    ]
    assert backend.suffice(members).tolist() == expected
    assert backend.suffice(members[-2:-1]).tolist() == expected[-2:-1]
    assert backend.suffice(members[:0]).tolist() == []


def test_a_view_shares_the_codes(backend, sample):
    other = copy.copy(sample)
    other.y, other.weights = sample.y[::-1], [(i + 1) % 3 for i in range(len(sample.y))]
    rows = RowOverrides(np.array(other.y), np.array(other.weights))
    other.table = rows.applied(sample.table, np.asarray)
    view = backend.view(rows)
    assert view.table.codes is backend.table.codes
    check_pair_counts(view.pair_counts([sample.subsets[2]])[0], other, sample.subsets[2])


def test_the_entropy_function_is_close_and_keeps_ties():
    n = np.array(
        [*range(1, 9000), *(2**k + d for k in range(13, 31) for d in (-1, 0, 1)), 2**31 - 1]
    )
    assert (abs(n_log_n(n) / n - np.log2(n) * ONE) < ERROR).all()
    assert (
        n_log_n(np.array([9, 45])).tolist()
        == (n_log_n(np.array([3, 5])) @ [[6, 30], [0, 9]]).tolist()
    )


def test_collapse(backend, sample):
    subset = sample.everything[1:]
    groups = sorted(
        (next(i for i in block if sample.y[i] == q), weight)
        for block in sample.blocks(subset)
        for q, weight in sample.votes(block).items()
    )
    collapsed = backend.collapse(subset)
    table = collapsed.table.moved(to_host)
    assert table.weights[: table.n_rows].tolist() == [weight for _, weight in groups]
    assert table.codes[:, : table.n_rows].T.tolist() == [sample.X[row] for row, _ in groups]
    check_pair_counts(collapsed.pair_counts([subset[1:]])[0], sample, subset[1:])


@pytest.mark.parametrize("name", tunings.NAMES)
def test_witness_that_leaves_out_the_first_row(name, request):
    """The only dissenter equals the block's first row, and differs from a later one."""
    codes = np.zeros((1, padded(3)), np.uint8)
    codes[0, 2] = 1
    table = EncodedTable(3, codes, (2,), pad(np.array([0, 1, 0]), np.uint16), 2)
    assert tunings.maker(name, request)(table).witnesses([], 3, 1).rows.tolist() == [[1, 2]]


def test_hash_table_of_a_part_grows():
    n_rows = 400_000
    codes = np.random.default_rng(0).integers(0, 2**20, (1, n_rows), np.uint32)
    table = EncodedTable(n_rows, codes, (2**20,), np.zeros(n_rows, np.uint16), 1)
    one_part = cpu.CpuBackend(table, 2, Tuning(max_parts=1))
    np.testing.assert_array_equal(one_part.first_rows([0]), NumpyBackend(table).first_rows([0]))
