"""Real tables against answers that a separate program worked out."""

import json
from functools import cache

import pytest

import roughgpu as rg
from tests.conftest import SHARED
from tests.software_driver import library

EXPECTED = json.loads((SHARED / "expected.json").read_text()) if SHARED.exists() else {}
NAMES = [name for name in EXPECTED if name != "about"] or ["none"]

QUESTIONS = {
    "resemblance": {"method": "resemblance"},
    "resemblance_tolerance_0.01": {"method": "resemblance", "tolerance": 0.01},
    "rrcb_lam_1": {"method": "rrcb", "lam": 1},
    "rrcb_lam_100": {"method": "rrcb", "lam": 100},
    "rrcb": {"method": "rrcb"},
}


@cache
def read(name):
    discretize = "quantile" if "bins" in EXPECTED[name] else "none"
    return rg.read_table(SHARED / EXPECTED[name]["file"], discretize=discretize)


@pytest.mark.parametrize("name", NAMES)
def test_expected_answers(shared, backend, name):
    expected, table = EXPECTED[name], read(name)
    for question in QUESTIONS.keys() & expected.keys():
        reduct = rg.reduce(table, **QUESTIONS[question])
        assert list(reduct.attributes) == expected[question]
        assert reduct.conflicts_before == expected["conflicts"]
        assert reduct.positive_before == expected["positive_rows"]
        if question == "rrcb":
            assert reduct.lam == expected["rrcb_chosen_lam"]


@pytest.mark.parametrize("name", [name for name in NAMES if "core" in EXPECTED.get(name, ["core"])])
def test_cores_counts_and_shortest_lengths(shared, backend, name):
    expected, table = EXPECTED[name], read(name)
    if backend == "cuda" and table.n_rows > 5000 and library.is_in_use():
        pytest.skip("too many rows for the software driver")
    assert list(rg.core(table)) == expected["core"]
    if "reducts" in expected:
        reducts, shortest = rg.all_reducts(table), rg.shortest_reduct(table)
        assert len(reducts) == expected["reducts"]
        assert (len(shortest.attributes), shortest.attributes) == (
            expected["shortest_length"],
            reducts[0],
        )


@pytest.mark.parametrize(("name", "count"), [("kr-vs-kp", 4), ("mushroom", 292), ("letter", 61)])
def test_every_reduct_meets_every_clause_and_the_searches_find_one(shared, name, count):
    table = read(name)
    with rg.config_context(backend="cpu"):
        reducts, function = rg.all_reducts(table), rg.discernibility_function(table)
        for method in "positive", "entropy", "granularity", "discernibility":
            assert rg.reduce(table, method).attributes in reducts
    assert len(reducts) == count
    assert all(set(clause).intersection(reduct) for clause in function for reduct in reducts)


@pytest.mark.parametrize("name", NAMES)
def test_rows_and_bins(shared, name):
    expected, table = EXPECTED[name], read(name)
    assert table.n_rows == expected.get("rows", table.n_rows)
    binned = {a: len(d.cuts) + 1 for a, d in table.domains.items() if d.cuts is not None}
    assert binned == expected.get("bins", {})


@pytest.mark.parametrize("name", NAMES)
def test_clustering_attributes_and_itemset_counts(shared, backend, name):
    expected, table = EXPECTED[name], read(name)
    if backend == "cuda" and table.n_rows > 500 and library.is_in_use():
        pytest.skip("too many rows for the software driver")
    chosen = expected.get("clustering_attribute", {})
    by_method = rg.clustering_attribute(table, list(chosen)) if chosen else {}
    assert {method: result.attribute for method, result in by_method.items()} == chosen
    for question, count in expected.items():
        if question.startswith("itemsets_support_"):
            assert len(rg.frequent_itemsets(table, float(question.split("_")[-1]))) == count


@pytest.mark.parametrize(("name", "count", "right"), [("zoo", 7, 92), ("soybean-small", 4, 39)])
def test_purities(shared, backend, name, count, right):
    assert rg.cluster(read(name), count, "mmr").purity == right / read(name).n_rows


@pytest.mark.parametrize(
    ("name", "on_missing", "by_length", "counts"),
    [
        ("breast-cancer", "keep", [6, 6, 4, 1], [39, 5, 3]),
        ("breast-w", "drop", [8, 17, 11, 2], [112, 18, 7]),
    ],
)
def test_the_counts_of_constrained_rules(shared, backend, name, on_missing, by_length, counts):
    table = rg.read_table(shared / EXPECTED[name]["file"], on_missing=on_missing)
    lengths = rg.frequent_itemsets(table, 0.49).to_frame().itemsets.map(len)
    assert lengths.value_counts().sort_index().tolist() == by_length
    asked = {}, {"antecedent": ["Class"]}, {"antecedent": ["Class"], "max_consequent": 1}
    assert [len(rg.association_rules(table, 0.49, 0.75, **options)) for options in asked] == counts
    ranks = rg.rank_attributes(table, min_support=0.49, min_confidence=0.75)
    assert ranks.count() == counts[-1]


def test_counts_as_weights_equal_the_expanded_table(shared):
    folder = shared / "data" / "uci"
    counted = rg.read_table(folder / "bcsc-risk-factors-part1.csv.gz", weights="count")
    expanded = rg.read_table(folder / "bcsc-risk-factors-part1-expanded.csv.gz")
    assert (counted.n_rows, counted.total_weight) == (509_410, 2_033_697)
    by_weights, by_copies = (
        rg.reduce(table, tolerance=0.01, backend="cpu") for table in (counted, expanded)
    )
    assert (by_weights.steps, by_weights.conflicts, by_weights.alone) == (
        by_copies.steps,
        by_copies.conflicts,
        by_copies.alone,
    )
    assert by_weights.positive_before == 2_033_697 - 1_243_589
