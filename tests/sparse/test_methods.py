"""The counts over a sparse table, and so the results of its methods, are those of the dense one."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu_kernels.common import agreement, labels
from roughgpu_kernels.common.trees import NO_SPLIT, Tree
from roughgpu_kernels.reference import NumpyBackend
from tests.sparse.conftest import random_cells, twins

pytest.importorskip("scipy.sparse")

KINDS = ["flags", "counts", "signed", "gaps"]


def answers(counts):
    everything = list(counts.all_attributes)
    scale = agreement.fixed_point_scale(sum(counts.class_sizes))
    tree = Tree.of_blocks([13], counts.sizes)
    tree = tree.grown(np.array([(12, 1, 1), *[NO_SPLIT] * (tree.n_leaves - 1)]))
    yield counts.class_counts(everything[::-1]), counts.leaf_counts(tree, [5, 1, 0])
    yield counts.leaf_counts(tree, [2], by_class=False)
    *margins, agreement_at = counts.leaf_sums(tree, everything[::-1])
    yield margins, agreement_at(scale)
    for subset in [], [0], [13], [12, 4, 11], everything[3:], everything:
        yield counts.first_rows(subset), astuple(counts.counts(subset))
        yield counts.witnesses(subset, 200, 7), counts.partition(subset).measure_splits(everything)
        yield counts.agreement(np.array([[*subset, a] for a in everything]), scale)
        collapsed = counts.collapse(subset).table
        yield collapsed.codes, collapsed.classes, collapsed.weights


@pytest.mark.parametrize(("seed", "max_weight"), [*enumerate([None, 3, 8_000_000, 8_000_000])])
def test_the_counts_are_those_of_the_reference(seed, max_weight, monkeypatch):
    from roughgpu.backends.sparse.counts import SparseCounts
    from roughgpu_kernels.sparse import splits

    monkeypatch.setattr(splits, "TASK_ENTRIES", 100)
    monkeypatch.setattr(splits, "COUNTERS_A_ROW", seed % 2 * 4)
    X, y = random_cells(seed, KINDS[seed])
    weights = max_weight and np.random.default_rng(seed).integers(0, max_weight, len(y))
    table, dense = twins(X, y, weights=weights)
    expected = [*answers(NumpyBackend(dense.encoded))]
    np.testing.assert_equal([*answers(SparseCounts(table.encoded, 2))], expected)


def assert_same_reduct(reduct, expected, dense):
    """The rows of a proof may be others, so they are checked."""
    unlike = {"backend": None, "proof": None}
    assert reduct.to_dict() | unlike == expected.to_dict() | unlike
    assert reduct.steps == expected.steps
    assert [*reduct.proof] == [*expected.proof]
    frame = dense.to_frame().astype(str).fillna("")
    for name, witness in reduct.proof.items():
        first, second = (frame.loc[row, [*reduct.attributes, "y"]] for row in witness.rows)
        assert [*first.index[first != second]] == [name, "y"]


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_the_reducts_are_those_of_the_dense_table(seed):
    X, y = random_cells(seed, KINDS[seed], columns=10)
    weights = np.random.default_rng(seed).integers(0, 3, len(y)) if seed > 2 else None
    table, dense = twins(X, y, weights=weights)
    calls = [{"method": name} for name in ("auto", "significant", "entropy", "positive", "rrcb")]
    calls += [{"preserve": name} for name in ("discernibility", "entropy", "decision", "positive")]
    for options in [*calls, {"tolerance": 0.05, "keep": "x4"}]:
        reduct = rg.reduce(table, **options)
        assert reduct.backend == "sparse"
        assert_same_reduct(reduct, rg.reduce(dense, **options), dense)
    assert rg.core(table) == rg.core(dense)


@pytest.mark.parametrize("seed", range(4))
def test_colliding_hashes_and_labels_of_two_digits_change_no_reduct(seed, monkeypatch):
    from roughgpu_kernels.sparse import deleting

    monkeypatch.setattr(deleting, "HASH_BITS", seed % 3)
    monkeypatch.setattr(labels, "LABELS_A_VIEW", 4)
    rng = np.random.default_rng(seed)
    X = rng.integers(-1, 3, (150, 60)) * (rng.random((150, 60)) < 0.04)
    table, dense = twins(X, rng.integers(0, 3, 150))
    for preserve in "discernibility", "entropy":
        reduct, expected = (rg.reduce(each, preserve=preserve) for each in (table, dense))
        assert_same_reduct(reduct, expected, dense)


@pytest.mark.parametrize("method", ["association", "info_gain", "gain_ratio", "gini", "cmim"])
def test_the_rankings_are_those_of_every_backend(method, backend):
    for seed, kind in enumerate(KINDS[1:]):
        ours, theirs = (
            rg.rank_attributes(table, method, details=True)
            for table in twins(*random_cells(seed, kind))
        )
        assert (ours.attrs["backend"], theirs.attrs["backend"]) == ("sparse", backend)
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_the_other_methods_make_the_table_dense(backend):
    table, dense = twins(*random_cells(0, "counts", rows=60, columns=8))
    for method in rg.all_reducts, rg.induce_rules, lambda table: rg.regions(table, 0):
        assert method(table).to_dict() == method(dense).to_dict()
