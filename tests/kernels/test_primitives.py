"""The one suite of the primitives: every backend and tuning against plain Python."""

import copy
import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from roughgpu.rules.covering import QUALITIES
from roughgpu_kernels.common import agreement, bitsets
from roughgpu_kernels.common.distances import ValueDistances
from roughgpu_kernels.common.entropy import ERROR, ONE, n_log_n
from roughgpu_kernels.common.item_bits import CandidateItemsets, ItemBits
from roughgpu_kernels.common.trees import NO_SPLIT, Tree
from roughgpu_kernels.cpu import backend as cpu
from roughgpu_kernels.cpu.passes import Tuning
from roughgpu_kernels.host import rule_growth_jit
from roughgpu_kernels.host.rule_growth import Conditions, Grower, RowSets, Tolerance
from roughgpu_kernels.interface import RowOverrides
from roughgpu_kernels.reference import NumpyBackend
from roughgpu_kernels.table import EncodedTable, pad, padded, to_host
from tests.helpers import tunings
from tests.oracles import agreement as naive_agreement
from tests.oracles import basics as naive
from tests.oracles import ranking as naive_ranks


class Case(NamedTuple):
    rows: int
    sizes: tuple
    classes: int
    skew: int = 1
    max_weight: int | None = None


CASES = {
    "one row": Case(1, (2, 3), 2),
    "no attributes": Case(20, (), 3),
    "one class": Case(31, (2, 1, 3), 1),
    "a warp": Case(32, (2, 3, 4), 2),
    "a warp and a row": Case(33, (2, 3, 4), 3, max_weight=3),
    "a block and a row": Case(257, (3, 2, 2, 5), 4),
    "one huge block": Case(300, (4, 4, 4, 4), 2, skew=20),
    "many classes": Case(200, (2, 3, 2), 90, max_weight=2),
    "16-bit codes": Case(150, (300, 2, 700), 3, skew=6),
    "32-bit codes": Case(100, (70_000, 3, 70_000), 2, skew=12),
    "keys past 64 bits": Case(120, (200,) * 20, 2, skew=80),
    "sets of two words": Case(40, (2,) * 70, 3, skew=8),
    "pairs past 32 bits": Case(50, (2, 2, 3), 2, max_weight=40_000_000),
    "several tiles": Case(4500, (5, 2, 7, 3), 3, skew=2, max_weight=2),
}


class Sample:
    """A table, both encoded and as lists."""

    def __init__(self, case):
        rng = np.random.default_rng(case.rows)
        X = (rng.random((case.rows, len(case.sizes))) ** case.skew * case.sizes).astype(int)
        y = rng.integers(0, case.classes, case.rows)
        weights = case.max_weight and rng.integers(0, case.max_weight + 1, case.rows)
        codes = np.zeros((X.shape[1], padded(len(X))), np.min_scalar_type(max((1, *case.sizes))))
        codes[:, : len(X)] = X.T
        self.table = EncodedTable(
            case.rows,
            codes,
            case.sizes,
            pad(y, np.uint16),
            case.classes,
            None if weights is None else pad(weights, np.uint32),
        )
        self.X, self.y = X.tolist(), y.tolist()
        self.weights = [1] * case.rows if weights is None else weights.tolist()
        self.everything = list(range(len(case.sizes)))
        self.subsets = [[], self.everything[:1], self.everything[1:], self.everything[::-1]]

    def blocks(self, attributes, n_rows=None):
        blocks = naive.blocks(self.X[:n_rows], attributes)
        return [present for block in blocks if (present := [i for i in block if self.weights[i]])]

    def votes(self, block):
        votes = Counter()
        for i in block:
            votes[self.y[i]] += self.weights[i]
        return votes


@pytest.fixture(params=CASES, scope="module")
def sample(request):
    return Sample(CASES[request.param])


@pytest.fixture(params=tunings.NAMES)
def backend(request, sample):
    return tunings.maker(request.param, request)(sample.table)


on_all_pairs = pytest.mark.parametrize("backend", tunings.ON_ALL_PAIRS, indirect=True)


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
        assert backend.first_rows(subset).tolist() == expected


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


def test_mask_counts(backend, sample):
    fractions = [[0], [0.03], [0.5], [1]]
    members = np.random.default_rng(0).random((len(fractions), len(sample.X))) < fractions
    masks, starts = bitsets.packed(members), np.cumsum([0, *sample.table.sizes])
    expected = np.zeros((len(masks), starts[-1]), np.int64)
    for (m, i), a in product(np.argwhere(members).tolist(), sample.everything):
        expected[m, starts[a] + sample.X[i][a]] += sample.weights[i]
    np.testing.assert_array_equal(backend.mask_counts(masks), expected, strict=True)
    np.testing.assert_array_equal(backend.mask_counts(masks[:0]), expected[:0], strict=True)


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


@pytest.mark.parametrize("quality", [None, *QUALITIES.values()])
@pytest.mark.parametrize("memo_bytes", [0, rule_growth_jit.MEMO_BYTES])
@pytest.mark.parametrize("tolerant", [False, True])
def test_the_compiled_grower_agrees_with_the_plain_one(
    sample, quality, memo_bytes, tolerant, monkeypatch
):
    """Rule after rule, so that what it remembers comes into play."""
    monkeypatch.setattr(rule_growth_jit, "MEMO_BYTES", memo_bytes)
    rng = np.random.default_rng(len(sample.y))
    members = rng.random((12, len(sample.y))) < 0.6
    is_target = members[:3].sum(axis=0) % 2 == 1
    sets = bitsets.packed(np.vstack([members, ~members, np.ones_like(is_target)]))
    lows = np.arange(24, dtype=np.uint32)
    row_sets = RowSets.of(sets.T, np.maximum(sample.weights, 1))
    conditions = Conditions.of(row_sets, lows, lows + 1, lows % 12 > 8)
    compiled, plain = (
        rule_growth_jit.CompiledGrower(conditions, quality),
        Grower(conditions, quality),
    )
    goal, others = bitsets.packed(np.array([is_target, ~is_target]))
    scopes = np.array([conditions.everything, sets[5]])
    tolerance = Tolerance(goal, scopes, Fraction(4, 7), len(sample.y)) if tolerant else None
    for _ in range(4):
        if goal.any():
            chosen, rows = compiled(goal, others, tolerance)
            expected, same = plain(goal, others, tolerance)
            assert (chosen, rows.tolist()) == (expected, same.tolist())
            assert tolerant or not (rows & others).any()
            goal = goal & ~rows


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


@on_all_pairs
def test_discernibility_sets(backend, sample):
    X, y, n_attributes = sample.X, sample.y, len(sample.everything)
    earlier, later = range(len(X))[3:23], range(len(X))[:70]
    sets = {
        frozenset(a for a in sample.everything if X[i][a] != X[j][a])
        for i, j in product(earlier, later)
        if i < j and y[i] != y[j] and sample.weights[i] * sample.weights[j]
    }
    for known in ([], [{0, 1}, {2}] if n_attributes > 2 else []):
        packed = backend.discernibility_sets(
            earlier, later, bitsets.packed(bitsets.members_of(known, n_attributes))
        )
        listed = [
            frozenset(np.flatnonzero(mask)) for mask in bitsets.unpacked(packed, n_attributes)
        ]
        expected = {entry for entry in sets if entry and not any(part <= entry for part in known)}
        assert (len(listed), set(listed)) == (len(expected), expected)


def test_weighing_sets_of_rows(sample):
    rng = np.random.default_rng(0)
    sets, masks = (rng.random((3, len(sample.X))) < [[0], [0.5], [1]] for _ in range(2))
    for weights in np.array(sample.weights), np.sort(sample.weights):
        count = RowSets.of(bitsets.packed(sets).T, weights).weigh
        expected = [[int(weights[mask & members].sum()) for members in sets] for mask in masks]
        assert [count(mask).tolist() for mask in bitsets.packed(masks)] == expected


def test_item_bits_and_supports(backend, sample):
    rows = [[*row, q] for row, q in zip(sample.X, sample.y, strict=True)]
    items = list({item: 0 for row in rows[::-1] for item in list(enumerate(row))[-4:]})[:9]
    columns, codes = np.array(items).T
    count = backend.supports(backend.item_bits(columns, codes))
    rng = np.random.default_rng(0)
    for depth in range(4):
        prefixes = rng.integers(0, len(items), (8, depth), np.uint16)
        prefixes[1::2, :-1] = prefixes[::2, :-1]
        starts, stops = np.sort(rng.integers(0, len(items) + 1, (2, 8)), axis=0)
        last = rng.permutation(len(items)).astype(np.uint16)
        expected = [
            sum(
                weight
                for row, weight in zip(rows, sample.weights, strict=True)
                if all(row[columns[i]] == codes[i] for i in (*prefix, item))
            )
            for prefix, start, stop in zip(prefixes, starts, stops, strict=True)
            for item in last[start:stop]
        ]
        assert count(CandidateItemsets(prefixes, starts, stops, last)).tolist() == expected
    assert count(CandidateItemsets.of(prefixes[:0])).tolist() == []


@pytest.mark.parametrize("name", tunings.NAMES)
def test_supports_of_sparse_and_dense_items_over_many_words(name, request):
    rng = np.random.default_rng(0)
    has = rng.random((5, 64 * 700)) < [[0], [0.0001], [0.001], [0.5], [0.9]]
    shifts = np.sort(rng.integers(0, 9, 700, np.uint8).clip(4))
    backend = tunings.maker(name, request)(Sample(CASES["one row"]).table)
    itemsets = np.array([(a, b, c) for a in range(5) for b in (3, 4) for c in (a, 4)], np.uint16)
    counts = backend.supports(ItemBits(bitsets.packed(has), shifts))(CandidateItemsets.of(itemsets))
    weights = 2 ** shifts.astype(int).repeat(64)
    assert counts.tolist() == [weights[has[itemset].all(axis=0)].sum() for itemset in itemsets]


@on_all_pairs
def test_relieff_neighbours(backend, sample):
    present = np.flatnonzero(sample.weights)
    rows, k = present[:: len(present) // 2 + 1], len(sample.X) % 11 + 1
    numerators, denominators = backend.relieff_neighbours(k)(rows)
    for i, q in product(range(len(rows)), range(sample.table.n_classes)):
        expected = naive_ranks.unlike(sample.X, sample.y, sample.weights, rows[i], q, k)
        whole = max(int(denominators[i, q]), 1)
        assert [Fraction(int(part), whole) for part in numerators[i, q]] == expected
    if not isinstance(backend, NumpyBackend):  # which defines how far fractions are left unreduced
        defined = NumpyBackend(sample.table).relieff_neighbours(k)(rows)
        np.testing.assert_array_equal(denominators, defined.denominators, strict=True)


@on_all_pairs
def test_no_pairs_of_rows(backend, sample):
    """They would make an empty grid, which a GPU refuses."""
    table, everything = sample.table, np.array(sample.everything, int)
    assert backend.relieff_neighbours(3)(everything[:0]).denominators.shape == (0, table.n_classes)
    assert not len(backend.discernibility_sets(range(0), range(1), bitsets.empty(len(everything))))
    gaps, starts = np.zeros((0, sum(table.sizes))), np.cumsum([0, *table.sizes])[:-1]
    assert not backend.vdm_moments(ValueDistances(0, gaps, everything, starts, 0, (0.0, 0.0))).any()


@on_all_pairs
def test_vdm_moments(backend, sample):
    X, sizes, first = sample.X, sample.table.sizes, len(sample.X) // 3
    by_row = np.random.default_rng(0).random((min(2, len(X) - first), sum(sizes)))
    order, starts = np.array(sample.everything[::-1], int), np.cumsum([0, *sizes])
    expected = np.zeros(9)
    for i, to_values in enumerate(by_row, first):
        for j in range(i + 1, len(X)):
            gaps = [to_values[starts[a] + X[j][a]] for a in order]
            x, y = (1 / (1 + math.exp(-math.sqrt(sum(series)))) for series in (gaps, gaps[:2]))
            x, y = x - 0.25, y - 0.125
            powers = [x, x**2, x**3, x**4, y, y**2, y**3, y**4, x * y]
            expected += sample.weights[i] * sample.weights[j] * np.array(powers)
    sums = backend.vdm_moments(
        ValueDistances(first, by_row, order, starts[order], 2, (0.25, 0.125))
    )
    np.testing.assert_allclose(sums, expected, rtol=1e-11)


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
