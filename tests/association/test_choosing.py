"""The most frequent itemsets, the least lift, filters and redundant rules, against naive twins."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import roughgpu as rg
from roughgpu.association import redundancy, search
from tests.association.test_association import KINDS, SMALL, counts, rows, sample
from tests.helpers.generate import table_of
from tests.oracles import association as naive


@pytest.mark.parametrize("seed", range(8))
def test_the_top_itemsets_are_the_first_of_all(backend, seed, monkeypatch):
    monkeypatch.setattr(search, "BATCH", 20 if seed % 2 and backend != "cuda" else search.BATCH)
    source, options, baskets = sample(seed)
    options |= {"kind": KINDS[seed % 4 == 3], "max_length": [None, 2][seed % 5 == 0]}
    min_count = [None, 3][seed % 3 == 0]
    expected = naive.itemsets(baskets, min_count or 1, options["kind"], options["max_length"])
    every = rg.frequent_itemsets(source, min_count=min_count or 1, **options)
    for k in 1 + 7 * seed, 10_000:
        top = rg.frequent_itemsets(source, top=k, min_count=min_count, **options)
        assert [(s.rows, len(s.items)) for s in top] == naive.top_counts_and_lengths(expected, k)
        assert counts(top).items() <= expected.items()
        assert list(top) == list(every[:k])


def test_ties_do_not_make_the_top_explode(backend):
    """All 2**60 itemsets are as frequent as each other."""
    top = rg.frequent_itemsets(table_of(np.zeros((4, 60), int), None), top=2000)
    assert np.bincount(top.measure("length")).tolist() == [0, 60, 1770, 170]
    assert top.min_count == 4


def test_the_top_of_sparse_baskets_gives_rules(backend):
    baskets = (np.random.default_rng(0).random((400, 3)) ** 4 * 900).astype(int).tolist()
    top = rg.frequent_itemsets(baskets, top=200)
    assert list(top) == list(rg.frequent_itemsets(baskets, min_count=1)[:200])
    expected = {s: n for s, n in naive.rules(baskets, 1, 0).items() if s[0] | s[1] in counts(top)}
    assert rows(rg.association_rules(top, min_confidence=0)) == expected != {}


@pytest.mark.parametrize(
    ("options", "message"), [({"top": 0}, "from 1"), ({"top": 2, "kind": "maximal"}, "a support")]
)
def test_a_bad_top(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.frequent_itemsets(SMALL, **options)


@pytest.mark.parametrize("seed", range(6))
def test_min_lift(backend, seed):
    source, options, baskets = sample(seed)
    lift = ["1", "1.2", "2"][seed // 2]
    every = naive.rules(baskets, 2, Fraction(1, 4))
    mined = rg.association_rules(source, None, 0.25, min_count=2, min_lift=float(lift), **options)
    assert rows(mined) == naive.with_lift(every, len(baskets), Fraction(lift))
    assert f"and lift from {lift}" in repr(mined)


def test_lift_is_compared_exactly():
    """It is 4/3."""
    lifts = 1.3333333333333333, 1.3333333333333335
    assert [len(rg.association_rules(SMALL, 0.5, 0, min_lift=lift)) for lift in lifts] == [2, 0]


@pytest.mark.parametrize("seed", range(18))
def test_redundant_rules(seed, monkeypatch):
    monkeypatch.setattr(redundancy, "BATCH", 50)
    source, options, _ = sample(seed)
    every = rg.association_rules(source, None, 0.5, min_count=2, kind=KINDS[seed // 6], **options)
    part = every[np.random.default_rng(seed).permutation(len(every))[:300]]
    kept = part.drop_redundant()
    assert list(rows(kept).items()) == list(naive.without_redundant(rows(part)).items())


def test_long_redundant_rules_need_no_walk_through_their_subsets():
    baskets = [[*range(n), "y"] for n in (20, 50)]
    rules = rg.association_rules(baskets, kind="closed", consequent="y", max_consequent=1)
    assert [len(rule.antecedent) for rule in rules.drop_redundant()] == [20]


@pytest.mark.parametrize("seed", range(4))
def test_filter(seed):
    source, options, baskets = sample(seed)
    rules, item = rg.association_rules(source, 0.05, 0.3, **options), baskets[0][-1]
    assert list(rules.filter("antecedent support>=0.2", containing=item)) == [
        r for r in rules if r.coverage >= 0.2 and item in r.antecedent | r.consequent
    ]
    itemsets = rg.frequent_itemsets(source, min_count=1, **options).sort("length")
    assert list(itemsets.filter("length != 2", containing=baskets[0][-2:])) == [
        s for s in itemsets if len(s.items) != 2 and s.items >= {*baskets[0][-2:]}
    ]
    assert list(itemsets.filter(lambda s: s.rows > 2)) == list(itemsets.filter("count > 2"))


@pytest.mark.parametrize(
    ("condition", "message"),
    [("a", "containing="), ("lift > x", "compares a measure"), ("lif > 1", "Did you mean 'lift'")],
)
def test_a_bad_filter(condition, message):
    with pytest.raises(rg.InputError, match=message):
        rg.association_rules(SMALL).filter(condition)


def test_quantities_count_as_presence():
    matrix = np.array([[2, 0.5, 0], [1, 7, -1], [3, np.nan, 0], [-2, 0, 1]])
    expected = naive.itemsets([[0, 1], [0, 1], [0], [2]], 1)
    for form in matrix, pd.DataFrame(matrix), scipy.sparse.csr_array(matrix):
        assert counts(rg.frequent_itemsets(form, min_count=1)) == expected
