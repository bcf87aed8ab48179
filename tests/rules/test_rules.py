"""Inducing rules, and the collection of them."""

import pickle
from datetime import date
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.rules import groups
from roughgpu.rules.covering import find_rules
from roughgpu_kernels.host import rule_growth
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import rules as naive

GROWERS = {
    **{quality: {"quality": quality} for quality in naive.QUALITIES},
    "lem2": {"method": "lem2"},
}
seeds, kinds = st.integers(0, 10**6), st.sampled_from(["certain", "possible"])
precisions = st.sampled_from(
    [1, 1, Fraction(9, 10), Fraction(3, 4), Fraction(2, 3), Fraction(5, 9)]
)
each_grower = pytest.mark.parametrize("grower", GROWERS)


def spans(rule):
    """A rule's conditions on a table whose values are its bins' numbers, or are not binned."""
    result = []
    for name, low, high, operator in rule.codes:
        domain = rule.schema.domains[name]
        values = range(domain.n_known) if domain.cuts else list(domain.values)
        if operator == "range":
            values[0], values[-1] = -np.inf, np.inf
        result.append((int(name[1:]), values[low], values[high]))
    return result


def case(seed):
    """A table with weights or bins or both, its rows and classes as lists, and its orders."""
    X, y = random_arrays(seed)
    weights = np.arange(1, len(X) + 1) % 3 if seed % 3 == 0 else None
    cuts = {"x0": [1, 2, 3]} if seed % 2 else {}
    nominal = [a for a in range(1, X.shape[1]) if (seed + a) % 4 == 0]
    table = table_of(X, y, weights=weights, cuts=cuts, nominal=named(nominal))
    ordered = {a: table.domains[f"x{a}"].values for a in range(X.shape[1]) if a not in nominal}
    return table, *repeated(X, y, weights), ordered | ({0: range(4)} if cuts else {})


@each_grower
@given(seed=seeds, kind=kinds, precision=precisions)
def test_against_the_definition(backend, monkeypatch, grower, seed, kind, precision):
    monkeypatch.setattr(rule_growth, "EXACT_FLOATS", 1 << seed % 8)
    table, X, y, ordered = case(seed)
    attributes = range(len(X[0]) - (seed % 5 == 0))
    options = {"kind": kind, "beta": float(precision), **GROWERS[grower]}
    rules = rg.induce_rules(table, attributes=named(attributes), **options)
    induced = [(rule.label, sorted(naive.matched(X, spans(rule)))) for rule in rules]
    fine = {a for a in attributes if table.domains[f"x{a}"].cuts is None}
    assert sorted(induced) == naive.rules(X, y, attributes, grower, kind, ordered, precision, fine)
    for rule, (label, rows) in zip(rules, induced, strict=True):
        assert (rule.matched, rule.correct) == (len(rows), sum(y[i] == label for i in rows))
        assert kind == "possible" or rule.correct >= precision * rule.matched


@each_grower
@pytest.mark.parametrize("seed", range(4))
def test_many_values_against_the_definition(backend, monkeypatch, grower, seed):
    monkeypatch.setattr(groups, "COUNTED_BY_ROW", seed % 2 * 64)
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [16, 16, 3], (36, 3))
    y = (X[:, 0] + X[:, 1] > 16) ^ (rng.random(36) < 0.1)
    weights, precision = rng.integers(1, 3, 36), Fraction(4, 5) if seed > 1 else 1
    table = table_of(X, y, weights=weights, discretize="none")
    rules = rg.induce_rules(table, beta=precision, **GROWERS[grower])
    ordered = {a: sorted(set(X[:, a].tolist())) for a in range(3)}
    assert min(len(ordered[0]), len(ordered[1])) > 8
    X, y = repeated(X, y, weights)
    induced = sorted((rule.label, sorted(naive.matched(X, spans(rule)))) for rule in rules)
    assert induced == naive.rules(X, y, range(3), grower, "certain", ordered, precision, {0, 1, 2})


@pytest.mark.parametrize("grower", ["coverage", "lem2"])
@pytest.mark.parametrize("n_values", [10, 1000])
def test_ranges_end_where_the_classes_change(backend, grower, n_values):
    X = np.arange(n_values)[:, None]
    y = np.where((X[:, 0] >= 3) & (X[:, 0] <= 7), "in", "out")
    rules = rg.induce_rules(table_of(X, y, discretize="none"), **GROWERS[grower])
    assert {rule.premise for rule in rules} == {"x0 <= 2", "x0 in [3, 7]", "x0 >= 8"}
    assert rules.predict([[-4], [4.5], [5000]]).tolist() == ["out", "in", "out"]
    assert len(rg.induce_rules(table_of(X, y, nominal="x0"), **GROWERS[grower])) == n_values


def test_dates_take_ranges_that_leave_out_missing_cells():
    days = [[date(2024, 1, day)] for day in range(1, 5)]
    rules = rg.induce_rules(table_of([*days, [None]], list("ppqqr")), "covering")
    assert [rule.premise for rule in rules] == [
        "x0 <= 2024-01-02",
        "x0 >= 2024-01-03",
        "x0 is missing",
    ]


@each_grower
def test_variable_precision_sees_through_noise(backend, grower):
    X = np.random.default_rng(0).integers(0, 2, (2000, 9))
    y = X[:, 0] ^ (np.arange(2000) % 25 == 0)
    table = table_of(X, y)
    rules = rg.induce_rules(table, beta=0.9, **GROWERS[grower])
    assert {*map(str, rules[:2])} == {"IF x0 = 0 THEN y = 0", "IF x0 = 1 THEN y = 1"}
    assert "certain at a precision of 0.9:" in rules.notes[0]
    assert 10 * len(rules) < len(rg.induce_rules(table, **GROWERS[grower]))
    assert rules.rules == rg.induce_rules(table, beta=0.1, **GROWERS[grower]).rules


def test_a_large_class_does_not_outvote_a_small_one_under_variable_precision():
    X, y = [[0]] * 95 + [[1]] * 5, ["well"] * 95 + ["ill"] * 5
    classifier = rg.RuleClassifier("covering", beta=0.8).fit(X, ["ill", *y[1:]])
    assert classifier.predict(X).tolist() == y
    assert [rule.correct for rule in classifier.rules_] == [94, 5]


@each_grower
@given(seed=seeds, kind=kinds)
def test_representatives_give_the_rules_of_all_rows(grower, seed, kind):
    table = case(seed)[0]
    positions = list(range(min(len(table.attributes), 3)))
    rows = dispatch.load("cpu", table.encoded, rg.get_config())
    actual, expected = (
        find_rules(b, table, positions, grower, kind) for b in (rows.collapse(positions), rows)
    )
    assert actual == expected


@each_grower
@given(seed=seeds)
def test_certain_rules_reproduce_a_consistent_table_with_nothing_to_spare(grower, seed):
    X = np.random.default_rng(seed).integers(0, 4, (40, 4))
    y = (X[:, 0] > 1) + X[:, 1] * X[:, 2] % 2
    rules = rg.induce_rules(table_of(X, y, cuts={"x0": [1, 2, 3]}), **GROWERS[grower])
    assert rules.predict(X).tolist() == y.tolist()
    matches = [naive.matched(X, spans(rule)) for rule in rules]
    for rule, rows in zip(rules, matches, strict=True):
        assert rows.difference(*(other for other in matches if other is not rows))
        for spare in spans(rule):
            wider = naive.matched(X, [span for span in spans(rule) if span != spare])
            assert {y[i] for i in wider} != {rule.label}


@given(seed=seeds, min_support=st.sampled_from([2, 0.1]), longest=st.integers(0, 3))
def test_least_support_and_greatest_length(seed, min_support, longest):
    table, X, *_ = case(seed)

    def is_wanted(rule):
        return len(rule.codes) <= longest and rule.correct * 10 >= (
            20 if min_support == 2 else len(X)
        )

    rules = rg.induce_rules(table, min_support=min_support, max_length=longest)
    assert all(map(is_wanted, rules))
    assert set(rg.induce_rules(table).filter(is_wanted)) <= set(rules)


def test_a_range_of_bins_and_a_missing_cell_in_the_users_words():
    ages = [[10], [35], [50], [70], [np.nan]]
    table = table_of(ages, ["no", "yes", "yes", "no", "ask"], cuts={"x0": [30, 45, 60]})
    assert list(map(str, rg.induce_rules(table, attributes=rg.reduce(table)))) == [
        "IF x0 in [30, 60) THEN y = yes",
        "IF x0 is missing THEN y = ask",
        "IF x0 < 30 THEN y = no",
        "IF x0 >= 60 THEN y = no",
    ]


def test_measures_sorting_and_filtering():
    rules = rg.induce_rules(table_of([[0], [0], [0], [1]], ["p", "p", "q", "q"]), kind="possible")
    frame = rules.to_frame()
    assert frame.to_numpy().tolist() == [
        ["x0 = 0", "p", 1, 2, 3, 2 / 4, 2 / 3, 3 / 4, 4 / 3, 3 / 5, 1],
        ["always", "q", 0, 2, 4, 2 / 4, 2 / 4, 4 / 4, 1, 3 / 6, 1],
    ]
    assert list(frame)[-6:-1] == ["support", "confidence", "coverage", "lift", "laplace"]
    assert frame["class_coverage"].tolist() == [rule.class_coverage for rule in rules]
    assert rules[frame.lift > 1] == rules.filter(lambda rule: rule.label == "p") == rules[:1]
    assert rules[frame.sort_values("lift").lift > 1] == rules[:1]
    assert rules.sort("coverage") == rules.sort("length", descending=False) == rules[[1, 0]]
    assert pickle.loads(pickle.dumps(rules)) == rules
    assert (len(rules[[]]), rules[[]].to_frame().shape) == (0, (0, 11))


@pytest.mark.parametrize("count", [0, 1, 20, 21, 44])
def test_any_number_of_rules_prints(count):
    X = np.arange(44)[:, None]
    rules = rg.induce_rules(table_of(X, X[:, 0] % 2, nominal="x0"))[:count]
    title, *lines = str(rules).splitlines()
    assert title.startswith(f"{count} certain rule")
    assert ("the first 20 are shown" in title) == (count > 20)
    assert sum("IF x0 = " in line for line in lines) == min(count, 20)
    assert rules.to_text().count("IF x0 = ") == count


@pytest.mark.parametrize("grower", GROWERS)
def test_degenerate_tables(backend, grower):
    one_class = rg.induce_rules(table_of([[0], [1]], ["p", "p"]), **GROWERS[grower])
    assert (list(map(str, one_class)), one_class.predict([[5]]).tolist()) == (
        ["IF always THEN y = p"],
        ["p"],
    )
    for X in [[0], [0], [0]], np.empty((3, 0)):
        none = rg.induce_rules(table_of(X, [0, 1, 1]), **GROWERS[grower])
        assert (len(none), none.predict(X).tolist()) == (0, [1, 1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lem"}, "Did you mean 'lem2'"),
        ({"kind": "sure"}, "kind of rules 'sure'"),
        ({"quality": "best"}, "quality 'best'"),
        ({"method": "lem2", "quality": "laplace"}, "option of method 'covering'"),
        ({"min_support": 1.5}, "min_support .* not 1.5"),
        ({"beta": 0.5}, "beta must be a precision .* not 0.5"),
        ({"max_length": -1}, "max_length .* not -1"),
        ({"attributes": ["z"]}, "attribute 'z'"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.induce_rules(table_of([[0], [1]], [0, 1]), **options)


def test_a_count_and_a_fraction_of_rows_are_told_apart():
    table = rg.DecisionTable.from_arrays([[0], [0], [1]], ["p", "p", "q"])
    assert len(rg.induce_rules(table, min_support=1)) == 2
    assert len(rg.induce_rules(table, min_count=2)) == 1
    with pytest.warns(UserWarning, match="means all rows"):
        assert not len(rg.induce_rules(table, min_support=1.0))
    with pytest.raises(rg.InputError, match="contradict"):
        rg.induce_rules(table, min_support=0.5, min_count=2)
