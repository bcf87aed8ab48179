"""Itemsets and association rules, against their naive twins and mlxtend."""

import itertools
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import roughgpu as rg
from roughgpu.association import collection, items, search, splitting
from roughgpu.tables.thresholds import reaches_fraction
from roughgpu.utils import limits
from tests.helpers.generate import random_arrays, repeated, table_of
from tests.oracles import association as naive

KINDS = ["all", "closed", "maximal"]
SMALL = [["a", "b"], ["a", "b"], ["a"], ["c"]]


def sample(seed):
    """A table with missing cells or baskets, with their weights, and both as plain baskets."""
    rng = np.random.default_rng(seed)
    X, y = random_arrays(seed, attributes=rng.integers(1, 6))
    weights = rng.integers(0, 4, len(y)) + (np.arange(len(y)) == 0) if seed % 2 else None
    cells = np.where(rng.random(X.shape) < 0.1, None, X)

    def listed(X, y):
        named = [[f"x{a}={v}" for a, v in enumerate(row) if v is not None] for row in X]
        return [[*basket, f"y={q}"] for basket, q in zip(named, y, strict=True)]

    plain = listed(*repeated(cells, y, weights))
    if seed % 3:
        return table_of(cells, y, weights=weights), {}, plain
    return listed(cells, y), {"weights": weights}, plain


def counts(itemsets):
    counts = {itemset.items: itemset.rows for itemset in itemsets}
    assert len(counts) == len(itemsets)
    return counts


def rows(rules):
    frame = rules.to_frame()
    sizes = frame[["antecedent support", "consequent support", "support"]] * rules.n_rows
    sides = zip(frame.antecedents, frame.consequents, strict=True)
    counts = dict(zip(sides, map(tuple, sizes.round().to_numpy(int).tolist()), strict=True))
    assert len(counts) == len(rules)
    return counts


@pytest.fixture
def small_batches(seed, backend, monkeypatch):
    if seed % 4 > 1:
        monkeypatch.setattr(search, "BATCH", 7 if backend != "cuda" else 50)
        monkeypatch.setattr(splitting, "BATCH_ENTRIES", 40 if backend != "cuda" else 400)
        monkeypatch.setattr(items, "MERGING_PAYS", 30)


@pytest.mark.parametrize("seed", range(18))
def test_itemsets(backend, seed, small_batches):
    source, options, baskets = sample(seed)
    min_rows, longest = seed % 5 + 1, [None, None, None, 1, 2, 3, 4][seed % 7]
    for kind in KINDS:
        mined = rg.frequent_itemsets(
            source, min_count=min_rows, kind=kind, max_length=longest, **options
        )
        assert counts(mined) == naive.itemsets(baskets, min_rows, kind, longest)
        assert mined.to_frame()["count"].is_monotonic_decreasing


@pytest.mark.parametrize("seed", range(40))
def test_constrained_rules_equal_all_rules_filtered(backend, seed, small_batches):
    source, options, baskets = sample(seed)
    rng, everything = np.random.default_rng(seed), sorted({*itertools.chain(*baskets)})
    allowed = [
        [i for i in everything if rng.random() < p] or None for p in rng.choice([0, 0.3, 0.7], 2)
    ]
    maxima = [[None, None, 1, 2, 3][i] for i in rng.integers(0, 5, 2)] + [[None, 3][seed % 5 == 0]]
    kind, confidence = (
        [*KINDS, "all", "all"][rng.integers(5)],
        rng.choice(["0", "0.5", "0.75", "1"]),
    )
    expected = {
        (a, c): sizes
        for (a, c), sizes in naive.rules(baskets, 2, Fraction(confidence), kind).items()
        if all(side <= set(names or side) for side, names in zip((a, c), allowed, strict=True))
        and all(len(side) <= (n or 99) for side, n in zip((a, c, a | c), maxima, strict=True))
    }
    names = "antecedent", "consequent", "max_antecedent", "max_consequent", "max_length"
    asked = dict(zip(names, allowed + maxima, strict=True), min_confidence=float(confidence))
    assert (
        rows(rg.association_rules(source, min_count=2, kind=kind, **asked, **options)) == expected
    )
    itemsets = rg.frequent_itemsets(source, min_count=2, kind=kind, **options)
    assert rows(rg.association_rules(itemsets, **asked)) == expected


@pytest.mark.parametrize("seed", range(6))
def test_against_mlxtend(seed):
    peer = pytest.importorskip("mlxtend.frequent_patterns")
    X, y = random_arrays(seed, rows=64, attributes=5)
    frame = pd.get_dummies(pd.DataFrame(X).add_prefix("x").assign(y=y).astype(str), prefix_sep="=")
    with np.errstate(all="ignore"):
        by_peer = peer.association_rules(
            peer.fpgrowth(frame, 0.125, use_colnames=True), min_threshold=0.5
        )
    for source in frame, table_of(X, y):
        mined = rg.association_rules(source, 0.125, 0.5).to_frame()
        both = mined.merge(by_peer, on=["antecedents", "consequents"], suffixes=("", " of mlxtend"))
        assert len(both) == len(mined) == len(by_peer) > 0
        for name in set(by_peer) - {"antecedents", "consequents", "representativity"}:
            np.testing.assert_allclose(both[name], both[f"{name} of mlxtend"], atol=1e-12)
    maximal = peer.fpmax(frame, 0.125, use_colnames=True)
    assert set(counts(rg.frequent_itemsets(frame, 0.125, kind="maximal"))) == set(maximal.itemsets)


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_baskets(backend, kind):
    rng = np.random.default_rng(0)
    baskets, weights = (
        (rng.random((400, 3)) ** 4 * 900).astype(int).tolist(),
        rng.integers(0, 3, 400),
    )
    mined = rg.frequent_itemsets(baskets, min_count=2, kind=kind, weights=weights)
    plain = [basket for basket, times in zip(baskets, weights, strict=True) for _ in range(times)]
    assert counts(mined) == naive.itemsets(plain, 2, kind)


def test_constraints_prune_the_search():
    """Without pruning, there would be 2**60 itemsets."""
    table = table_of(np.zeros((4, 60), int), [0, 0, 1, 1])
    assert len(rg.association_rules(table, antecedent="y", max_consequent=1)) == 120
    assert len(rg.association_rules(table, 0.1, 0.5, consequent=["y=1"], max_antecedent=2)) == 1830
    assert (
        len(rg.association_rules(table, 1, antecedent={"x0": [0.0]}, consequent=["x1", "x2"])) == 3
    )
    assert len(rg.association_rules(table, kind="maximal", antecedent=[("y", 1)])) == 1


def test_seven_rows_of_25_reach_028(backend):
    assert counts(rg.frequent_itemsets([["a"]] * 7 + [[]] * 18, 0.28)) == {frozenset("a"): 7}
    rules = rg.association_rules([["a", "b"]] * 7 + [["a"]] * 18, 0.28, 0.28, antecedent="a")
    assert [rule.confidence for rule in rules] == [0.28]


@pytest.mark.parametrize("fraction", ["0.6666666666666666", "0.6666666666666667", "0.28", "1e-30"])
def test_confidence_is_compared_exactly(fraction):
    parts, wholes = np.array(
        [(2, 3), (7, 25), (0, 5), (1431655764, 2**31 - 2), (1431655765, 2**31 - 1)]
    ).T
    expected = [
        Fraction(int(p), int(w)) >= Fraction(fraction) for p, w in zip(parts, wholes, strict=True)
    ]
    assert reaches_fraction(parts, wholes, Fraction(fraction)).tolist() == expected


@pytest.mark.parametrize("others", [[], [[0, 1], [50]]])
def test_one_basket_of_40_items(backend, others):
    baskets = [range(40), *others]
    assert len(rg.frequent_itemsets(baskets, min_count=1, max_length=2)) == 820 + bool(others)
    tracemalloc.start()
    with pytest.raises(rg.InputError, match=r"(?s)20,000,000 .* limit.*min_support.*max_length"):
        rg.frequent_itemsets(baskets, min_count=1)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 20e6
    assert frozenset(range(40)) in counts(
        rg.frequent_itemsets(baskets, min_count=1, kind="maximal")
    )


def test_the_other_limits(monkeypatch):
    with pytest.raises(rg.InputError, match="20,000,000 rules"):
        rg.association_rules([range(40)], kind="maximal")
    baskets = [set(range(40)) - {i} for i in range(40)]
    assert len(rg.frequent_itemsets(baskets, min_count=1, kind="maximal")) == 40
    baskets = [set(range(12)) - {i} for i in range(12)]
    monkeypatch.setattr(limits, "MAX_ITEMSETS", 1000)
    for kind, longest in ("all", 11), ("closed", 11), ("all", 3):
        with pytest.raises(rg.InputError, match="more than 1,000"):
            rg.association_rules(baskets, 0.01, 0, kind=kind, max_length=longest)
    monkeypatch.setattr(limits, "MAX_BITSET_BYTES", 8)
    for source in baskets, table_of([[0], [1]], None):
        with pytest.raises(rg.InputError, match="A bit for each row"):
            rg.frequent_itemsets(source)


def test_rules_of_maximal_itemsets(backend):
    maximal = rg.frequent_itemsets(SMALL, 0.5, kind="maximal")
    rules = rg.association_rules(maximal, min_confidence=0)
    assert [(*r.antecedent, *r.consequent, r.confidence) for r in rules] == [
        ("b", "a", 1),
        ("a", "b", 2 / 3),
    ]
    with pytest.raises(rg.InputError, match="would be missed"):
        rg.association_rules(maximal, 0.25)


def test_every_form_of_baskets():
    frame = pd.DataFrame([[i in basket for i in "abc"] for basket in SMALL], columns=list("abc"))
    expected = naive.itemsets(SMALL, 1)
    for form in [
        [basket * 2 + [None, float("nan")] for basket in SMALL],
        map(set, SMALL),
        pd.Series(SMALL),
        pa.array(SMALL),
        [np.array(basket) for basket in SMALL],
        frame,
        frame.astype(int),
        frame.where(frame),
        frame.astype("boolean").where(frame),
        frame.astype(pd.SparseDtype(bool, False)),
        frame.map(str),
        pa.table(frame),
    ]:
        assert counts(rg.frequent_itemsets(form, 0.25)) == expected
    numbered = {frozenset(map("abc".index, itemset)): count for itemset, count in expected.items()}
    for form in frame.to_numpy(), scipy.sparse.csr_array(frame.to_numpy(int)):
        assert counts(rg.frequent_itemsets(form, 0.25)) == numbered


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (SMALL, {"min_support": 10}, r"Did you mean 0.1, or a count, min_count=10"),
        (SMALL, {"min_support": 500}, r"Did you mean a count"),
        (SMALL, {"min_support": -0.1}, "a fraction from 0 to 1"),
        (SMALL, {"min_support": 0.5, "min_count": 2}, "contradict"),
        (SMALL, {"min_confidence": 80}, "0.8 for 80%"),
        (SMALL, {"kind": "max"}, "Did you mean 'maximal'"),
        (SMALL, {"antecedent": "z"}, "Unknown item 'z'"),
        (SMALL, {"antecedent": []}, "names nothing"),
        (SMALL, {"max_consequent": 0}, "whole number from 1"),
        (SMALL, {"weights": [1, 2]}, "weights"),
        (["ab", "c"], {}, "Basket 0 is 'ab', which is no list"),
        ([[["a"]]], {}, "An item must be"),
        ([], {}, "no baskets"),
        ([[True, False]], {}, "only truth values"),
        ([[1, 2]], {"antecedent": "1"}, "as the baskets have it"),
        (SMALL, {"antecedent": [["a"]]}, "Unknown item"),
        (rg.frequent_itemsets(SMALL).to_frame(), {}, "the itemsets themselves"),
        (rg.frequent_itemsets(SMALL, kind="maximal"), {"min_count": 2}, "would be missed"),
        ("file.csv", {}, "use read_table"),
        (pd.DataFrame({"n": [0, "two"]}), {}, "column 'n' has 'two'"),
        (pd.DataFrame({"n": range(8), "tea": 0}), {}, "'n' seems to number the rows"),
        (pd.DataFrame({"order": [1, 1, 2], "item": [0, 1, 0]}), {}, "(?s)'order'.*read_baskets"),
        (pd.DataFrame([[0, 2], [2, None]] * 8), {}, "only at the ends of rows"),
        (SMALL, {"min_lift": -1}, "min_lift must be a number from 0"),
        (np.array([[1, 2], [2, 3]]), {}, "No cell is 0"),
        (pd.DataFrame([[0, 1]], columns=["n", "n"]), {}, "2 columns are named"),
        (table_of([[0]], [1]), {"antecedent": "x0=5"}, "Did you mean 'x0=0'"),
        (table_of([[0]], [1]), {"consequent": "Y"}, "Did you mean 'y'"),
    ],
)
def test_bad_input(source, options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.association_rules(source, **options)


def test_labels_of_bins_and_of_values_that_read_alike():
    frame = pd.DataFrame({"age": [10, 40, 70], "a": ["b=c"] * 3, "a=b": ["c"] * 3})
    table = rg.DecisionTable.from_frame(frame, None, cuts={"age": [30, 60]})
    assert frozenset().union(*counts(rg.frequent_itemsets(table))) == {
        *("age<30", "age=[30, 60)", "age>=60", "'a'='b=c'", "'a=b'='c'")
    }
    assert len(rg.association_rules(table, antecedent="age<30", consequent="a")) == 1


def test_the_collections(tmp_path, monkeypatch):
    monkeypatch.setattr(collection, "BATCH", 1)
    baskets = [["=1+1", "b"], ["=1+1", "b"], ["=1+1"], ["secret"]]
    itemsets, rules = rg.frequent_itemsets(baskets, 0.5), rg.association_rules(baskets, 0.5, 0)
    assert [len(itemset.items) for itemset in itemsets.sort("length")] == [2, 1, 1]
    assert (itemsets[-1].support, len(itemsets[itemsets.to_frame().support > 0.5])) == (0.5, 1)
    assert len(rg.association_rules(itemsets[:2], min_confidence=0)) == 0
    assert rules.sort("conviction", descending=False)[0].conviction == 1.5
    assert rules.to_dict()["rules"][0]["conviction"] is None
    rules.export(tmp_path / "rules.csv")
    assert pd.read_csv(tmp_path / "rules.csv").antecedents.tolist() == ["b", "'=1+1"]
    for mined in itemsets, rules, rules[:0], rg.association_rules(baskets, 1):
        assert b"secret" not in (stored := pickle.dumps(mined))
        assert list(pickle.loads(stored)) == list(mined)
        assert len(mined.to_frame()) == len(mined) == int(repr(mined)[0])


@pytest.mark.parametrize("words", [[3, True, np.int64(2), 1, 2, 0], [3, -1, 2**40, 2.0, 2, "2"]])
def test_an_item_is_its_first_occurrence(monkeypatch, words):
    monkeypatch.setattr("roughgpu.association.baskets.forms.BATCH", 5)
    (itemset,) = rg.frequent_itemsets([words], kind="closed")
    assert {(type(item), item) for item in itemset.items} == {(type(w), w) for w in {*words}}


def test_pairs_with_a_nan_are_one_item():
    baskets = [[("age", float("nan"))] for _ in range(3)]
    assert len(rg.frequent_itemsets(baskets, min_count=3)) == 1
