"""The core, all reducts, the shortest and the discernibility function, against every subset."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.reducts import criteria, discernibility, witnesses
from roughgpu.reducts.clauses import Clauses
from roughgpu.reducts.enumeration import comparison, search, stack
from roughgpu.utils import limits, progress
from roughgpu_kernels.common import bitsets, labels
from tests.helpers.generate import named, random_arrays, repeated, table_of
from tests.oracles import reducts as naive

seeds = st.integers(0, 10**6)
each_criterion = pytest.mark.parametrize("preserve", criteria.PRESERVED)


def case(seed, **shape):
    """A table, which may have weights, and its rows and classes as lists."""
    X, y = random_arrays(seed, **shape)
    weights = np.arange(1, len(X) + 1) % 3 if seed % 3 == 0 else None
    return table_of(X, y, weights=weights), *repeated(X, y, weights)


@each_criterion
@given(seed=seeds)
def test_against_every_subset(backend, preserve, seed):
    table, X, y = case(seed)
    expected = list(map(named, naive.reducts(X, y, preserve)))
    reducts = rg.all_reducts(table, preserve=preserve)
    assert (list(reducts), reducts.complete) == (expected, True)
    assert +Counter(reducts.occurrences) == Counter(itertools.chain(*expected))
    assert rg.core(table, preserve=preserve) == named(naive.core(X, y, preserve))
    shortest = rg.shortest_reduct(table, preserve=preserve)
    assert (shortest.attributes, shortest.proven) == (expected[0], True)


@each_criterion
@given(seed=seeds, max_length=st.integers(0, 6), limit=st.integers(1, 20))
def test_with_few_witnesses_tiny_steps_and_labels_of_two_digits(
    monkeypatch, preserve, seed, max_length, limit
):
    monkeypatch.setattr(witnesses, "WINDOWS", 1)
    monkeypatch.setattr(stack, "WORK_A_CALL", 1000)
    monkeypatch.setattr(search, "LARGEST_BATCH", 3)
    monkeypatch.setattr(search, "PATIENCE", seed % 3)
    monkeypatch.setattr(labels, "LABELS_A_VIEW", 3)
    table, X, y = case(seed, attributes=9)
    expected = list(map(named, naive.reducts(X, y, preserve)))
    assert list(rg.all_reducts(table, preserve=preserve)) == expected
    short = rg.all_reducts(table, preserve=preserve, max_length=max_length)
    assert list(short) == [reduct for reduct in expected if len(reduct) <= max_length]
    limited = rg.all_reducts(table, preserve=preserve, limit=limit)
    assert (len(limited), limited.complete) == (min(limit, len(expected)), limit >= len(expected))
    assert set(limited) <= set(expected)
    for time_limit in None, 600:
        shortest = rg.shortest_reduct(table, preserve=preserve, time_limit=time_limit)
        assert (shortest.attributes, shortest.lower_bound) == (expected[0], len(expected[0]))


@pytest.mark.parametrize("preserve", ["discernibility", "positive"])
@given(seed=seeds, max_length=st.integers(0, 6))
def test_a_search_that_turns_to_comparing_all_rows(
    backend, monkeypatch, preserve, seed, max_length
):
    monkeypatch.setattr(comparison, "MIN_PRICE", 0)
    monkeypatch.setattr(search, "WITNESSES_PRICE", (seed % 300, 0))
    monkeypatch.setattr(comparison, "MAX_STEP_PRICE", -1 if seed % 7 == 0 else 10**9)
    monkeypatch.setattr(search, "UNCHECKED_BATCH", 2)
    monkeypatch.setattr(stack, "WORK_A_CALL", 1000)
    table, X, y = case(seed, attributes=8)
    expected = list(map(named, naive.reducts(X, y, preserve)))
    with rg.config_context(threads=1 + seed % 3):
        assert list(rg.all_reducts(table, preserve=preserve)) == expected
        short = rg.all_reducts(table, preserve=preserve, max_length=max_length)
    assert list(short) == [reduct for reduct in expected if len(reduct) <= max_length]
    assert rg.shortest_reduct(table, preserve=preserve).attributes == expected[0]


def test_many_reducts_of_few_rows_are_those_of_the_plain_search():
    rng = np.random.default_rng(0)
    table = table_of(rng.integers(0, 4, (600, 17)), rng.integers(0, 3, 600))
    stages = set()
    with progress.listening(lambda doing, *_: stages.add(doing)):
        reducts = rg.all_reducts(table, backend="cpu")
    assert "Comparing rows" in stages
    assert np.array_equal(reducts.sets, rg.all_reducts(table, limit=10**6, backend="cpu").sets)


def test_a_reduct_of_all_64_attributes():
    assert list(rg.all_reducts(copies(64, 1))) == [named(range(64))]


@each_criterion
@given(seed=seeds, picks=st.sets(st.integers(0, 6)))
def test_is_reduct(backend, preserve, seed, picks):
    X, y = random_arrays(seed)
    lists = X.tolist(), y.tolist()
    reducts = naive.reducts(*lists, preserve)
    for chosen in reducts[0], tuple(sorted(a for a in picks if a < X.shape[1])):
        verdict = rg.is_reduct(table_of(X, y), named(chosen), preserve=preserve)
        assert bool(verdict) == (chosen in reducts)
        assert (verdict.rows is None) == naive.preserves(*lists, chosen, preserve)
        if verdict.rows:
            i, j = verdict.rows
            assert y[i] != y[j]
            assert verdict.differing == named(np.flatnonzero(X[i] != X[j]))
            assert not set(verdict.differing) & set(named(chosen))
            assert f"rows {i} and {j}" in str(verdict)
        if verdict.redundant:
            assert naive.preserves(*lists, {*chosen} - {int(verdict.redundant[1:])}, preserve)


@given(seed=seeds)
def test_the_discernibility_function(backend, monkeypatch, seed):
    monkeypatch.setattr(discernibility, "TILE_WORDS", 150)
    table, X, y = case(seed)
    assert list(rg.discernibility_function(table)) == list(map(named, naive.clauses(X, y)))


@each_criterion
@given(seed=seeds)
def test_a_set_meets_the_clauses_exactly_if_it_preserves_the_criterion(preserve, seed):
    table, X, y = case(seed, attributes=4)
    clauses = rg.discernibility_function(table, preserve=preserve)
    for size in range(5):
        for subset in itertools.combinations(range(4), size):
            meets = all(set(clause) & set(named(subset)) for clause in clauses)
            assert meets == naive.preserves(X, y, subset, preserve)


@pytest.mark.parametrize(
    ("n_attributes", "density"), [(16, 0.5), (64, 0.85), (70, 0.85), (200, 0.02)]
)
def test_many_clauses_are_kept_minimal(n_attributes, density):
    members = np.random.default_rng(0).random((3000, n_attributes)) < density
    members = members[members.sum(axis=1) > 2]
    clauses = Clauses(n_attributes, threads=2)
    for part in np.array_split(members, 3):
        clauses.add(bitsets.packed(part))
    members = np.unique(members, axis=0)
    n_within = (members.astype(float) @ ~members.T == 0).sum(axis=0)
    assert sorted(bitsets.keys(clauses.sets)) == sorted(
        bitsets.keys(bitsets.packed(members[n_within == 1]))
    )


def copies(n_causes, n_copies):
    """Each cause is needed, and has equal copies, so the reducts are copies to the power causes."""
    X = np.eye(n_causes + 1, n_causes, dtype=int).repeat(n_copies, axis=1)
    return table_of(X, np.arange(n_causes + 1) == n_causes)


def test_more_attributes_than_a_word_holds(backend):
    table = copies(2, 35) if backend != "cuda" else copies(1, 70)
    groups = np.array_split(table.attributes, 1 + (backend != "cuda"))
    assert list(rg.all_reducts(table)) == list(itertools.product(*groups))
    assert list(rg.discernibility_function(table)) == list(map(tuple, groups))


def test_too_many_reducts_stop_the_search_unless_it_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_REDUCTS", 500)
    with pytest.raises(rg.InputError, match=r"(?s)more than 500 reducts.*max_length=.*limit="):
        rg.all_reducts(copies(40, 2))
    limited = rg.all_reducts(copies(40, 2), limit=600)
    assert (len(set(limited)), limited.complete) == (600, False)
    assert "cut off by the limit" in str(limited)
    assert "and 580 more" in str(limited)
    assert rg.shortest_reduct(copies(40, 2)).attributes == named(range(0, 80, 2))


def test_a_limit_is_reached_soon_where_most_hitting_sets_fail():
    rng = np.random.default_rng(0)
    table = table_of(rng.integers(0, 2, (3000, 150)), rng.integers(0, 2, 3000))
    batches = []
    with progress.listening(lambda doing, *_: batches.extend([doing] * doing.startswith("Found"))):
        limited = rg.all_reducts(table, limit=3, backend="cpu")
    assert (len(set(limited)), limited.complete) == (3, False)
    assert all(rg.is_reduct(table, reduct) for reduct in limited)
    assert len(batches) < 20


def test_the_limits_of_the_discernibility_function(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLAUSES", 2)
    with pytest.raises(rg.InputError, match="more than 2 clauses"):
        rg.reduce(copies(3, 2), "discernibility")
    monkeypatch.setattr(limits, "MAX_PAIRED_ROWS", 3)
    with pytest.raises(rg.InputError, match="4 different rows, and the limit is 3"):
        rg.discernibility_function(copies(3, 2))


def test_the_collection():
    reducts = pickle.loads(pickle.dumps(rg.all_reducts(copies(2, 2))))
    assert (reducts[-1], reducts[:1]) == (("x1", "x3"), [("x0", "x2")])
    assert {"x3", "x0"} in reducts
    assert not any(other in reducts for other in [("x0",), ("x0", "x2", "z"), "x0"])
    assert reducts == rg.all_reducts(copies(2, 2), backend="numpy")


@pytest.mark.parametrize(
    ("X", "y"), [([[0], [1]], [0, 0]), ([[0], [0]], [0, 1]), (np.empty((2, 0)), [0, 1])]
)
def test_degenerate_tables(backend, X, y):
    table = table_of(X, y)
    assert (list(rg.all_reducts(table)), rg.core(table)) == ([()], ())
    assert (rg.shortest_reduct(table).attributes, len(rg.discernibility_function(table))) == ((), 0)
    assert rg.is_reduct(table, [])
    assert rg.dynamic_reducts(table, per_level=1).stability == {(): 1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: rg.core(table, preserve="postive"), "Did you mean 'positive'"),
        (lambda table: rg.all_reducts(table, max_length=-1), "max_length .* not -1"),
        (lambda table: rg.all_reducts(table, limit=0), "limit .* not 0"),
        (lambda table: rg.shortest_reduct(table, time_limit=-1), "time_limit .* not -1"),
        (lambda table: rg.is_reduct(table, ["y"]), "is the decision"),
        (lambda table: rg.core(table.attributes), "core takes a DecisionTable"),
        (lambda table: rg.all_reducts([[1]]), "takes a DecisionTable"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(rg.InputError, match=message):
        call(copies(2, 2))
