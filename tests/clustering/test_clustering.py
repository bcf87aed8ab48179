"""Clustering attributes and clusters, against their naive twins."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.clustering import overlaps
from roughgpu.clustering.sums import Sums
from roughgpu.utils import limits
from tests.helpers.generate import random_arrays, repeated, table_of
from tests.oracles import clustering as naive

METHODS = ["mar", "mmr", "tr", "mda"]


def sample(seed):
    X, y = random_arrays(seed)
    weights = np.random.default_rng(seed).integers(0, 4, len(y)) if seed % 2 else np.ones_like(y)
    X[:2, 0], weights[:2] = (0, 1), 1
    return X, y, weights, table_of(X, y, weights=weights if seed % 2 else None)


@pytest.mark.parametrize("seed", range(24))
def test_scores_and_choices(backend, seed, monkeypatch):
    # Bitsets in one band or many, and each way of counting pairs of codes.
    monkeypatch.setattr(overlaps, "FEW_VALUES", [20, 2, 0][seed % 3])
    monkeypatch.setattr(overlaps, "MATRIX_ENTRIES", [1 << 22, 8][seed // 12])
    X, y, weights, table = sample(seed)
    rows, _ = repeated(X, y, weights)
    for method, choice in rg.clustering_attribute(table, METHODS).items():
        best, scores = naive.choose(method, naive.soft_sets(rows, range(len(rows))))
        assert (choice.attribute, choice.backend) == (f"x{best}", backend)
        assert list(choice.scores) == [f"x{a}" for a in scores]
        for a, score in scores.items():
            assert choice.scores[f"x{a}"] == pytest.approx(np.array(score, float), abs=1e-12)


@pytest.mark.parametrize("seed", range(16))
def test_clusters(backend, seed):
    X, y, weights, table = sample(seed)
    rows, classes = repeated(X, y, weights)
    method, count = METHODS[seed // 2 % 4], min(len({*map(tuple, rows)}), seed + 2)
    clustering, expected = rg.cluster(table, count, method), naive.clusters(rows, method, count)
    labels = clustering.labels.repeat(weights)
    assert [set(np.flatnonzero(labels == k)) for k in range(count)] == expected
    assert [cluster.size for cluster in clustering.clusters] == list(map(len, expected))
    right = sum(np.bincount([classes[i] for i in rows]).max() for rows in expected)
    assert clustering.purity == right / len(rows)


@pytest.mark.parametrize("seed", range(10))
def test_descriptions_select_their_clusters(seed):
    X, y = random_arrays(seed, rows=60, attributes=4)
    clustering = rg.cluster(table_of(X, y), min(6, len(np.unique(X, axis=0))), METHODS[seed % 4])
    for label, description in enumerate(clustering.descriptions):
        meets = np.ones(len(X), bool)
        for part in description.split(" AND ") * (description != "every row"):
            name, link, *values = part.replace("is not", "!=").replace(" or", "").split()
            meets &= np.isin(X[:, int(name[1:])], [*map(int, values)], invert=link == "!=")
        assert meets.tolist() == (clustering.labels == label).tolist()


def test_the_order_of_rows_has_no_say():
    rng = np.random.default_rng(0)
    X = rng.integers(0, [300, 200, 30, 3, 2], (500, 5))
    original, shuffled = (
        rg.clustering_attribute(table_of(values, None, discretize="none"), METHODS)
        for values in (X, rng.permutation(X))
    )
    assert original == shuffled


def test_sums_that_floats_cannot_order():
    def sums(*terms):
        return Sums(*np.array(terms).T, 2)

    tenths, whole = sums((0, 1, 10), (0, 2, 10), (1, 1, 9)), sums((0, 3, 10), (1, 1, 8))
    assert tenths.values[0] > whole.values[0]
    assert not tenths.exceeds(whole, 1)
    assert whole.exceeds(tenths, 2)
    near = (0, 10**9 - 1, 10**9), (1, 10**9, 10**9 + 1)
    assert Fraction(*near[0][1:]) < Fraction(*near[1][1:])
    assert sums(*near).best() == 1
    assert sums(near[1]).exceeds(sums(near[0]), 1)


@pytest.mark.parametrize("asked", [4, 10**6])
def test_too_many_clusters(backend, asked):
    table = table_of(
        [[0, 0], [0, 0], [0, 1], [1, 1], [2, 2]], [0, 1, 0, 1, 1], weights=[1] * 4 + [0]
    )
    with pytest.raises(rg.InputError, match="The most possible is 3"):
        rg.cluster(table, asked)


def test_degenerate_tables(monkeypatch):
    constant = table_of([[1, 2], [1, 2]], [0, 1])
    assert rg.cluster(constant, 1).descriptions == ("every row",)
    with pytest.raises(rg.InputError, match="No attribute has two values"):
        rg.clustering_attribute(constant)
    with pytest.raises(rg.InputError, match="Did you mean 'mmr'"):
        rg.cluster(constant, 1, "MMR")
    with pytest.raises(rg.InputError, match="n_clusters must be"):
        rg.cluster(constant, 0)
    table = table_of(np.arange(90).reshape(30, 3), None, discretize="none")
    for name in "MAX_OVERLAPS", "MAX_CROSSED":
        monkeypatch.setattr(limits, name, 2)
        with pytest.raises(rg.InputError, match="limit"):
            rg.clustering_attribute(table)


def test_the_result_is_its_labels_for_the_rows_of_the_input():
    frame = pd.DataFrame({"a": ["p", None, "q", "p"], "b": [1, 1, 2, 1]})
    clustering = rg.cluster(rg.DecisionTable.from_frame(frame, None, on_missing="drop"), 2)
    clustering = pickle.loads(pickle.dumps(clustering))
    assert frame.assign(cluster=clustering).cluster.tolist() == list(clustering) == [0, -1, 1, 0]
    assert clustering.to_frame().to_numpy().tolist() == [[2, "a = p"], [1, "a = q"]]
    assert clustering.purity is None
