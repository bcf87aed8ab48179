"""What every exported result does. Each exported class is made here, or listed as no result."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator

import roughgpu as rg
from roughgpu.results.base import PlottedResult, Result
from tests.helpers.batches import run_on
from tests.helpers.comparisons import comparison_of
from tests.helpers.generate import table_of

NAMES = ["<script>window.hit=1</script>", r"$\nocommand{x}$ & $y_$", "{{ 7*7 }} 名前\x1b[2J", "<b>"]
VALUES = ["<img src=x onerror=window.hit=1>", "</td></table>", "$x$"]
MAKERS = {
    "AssociationRules": lambda t: [rg.association_rules(t), rg.association_rules(t, 1)],
    "Baskets": lambda t: [rg.read_baskets(t.to_frame(), guess=False)],
    "Batch": lambda t: [run_on(t)],
    "Bireducts": lambda t: [rg.bireducts(t, 3)],
    "Clustering": lambda t: [rg.cluster(t, 2)],
    "ClusteringAttribute": lambda t: [rg.clustering_attribute(t, m) for m in ("mar", "mmr")],
    "Comparison": lambda t: [comparison_of(t.attributes)],
    "DecisionTable": lambda t: [t],
    "DiscernibilityFunction": lambda t: [rg.discernibility_function(t)],
    "DynamicReducts": lambda t: [rg.dynamic_reducts(t, per_level=1)],
    "Evaluation": lambda t: [rg.evaluate(t, folds=2)],
    "Explanation": lambda t: [rg.induce_rules(t).explain(t.to_frame())],
    "Fidelity": lambda t: [rg.fidelity(t, t.attributes[0])],
    "Itemsets": lambda t: [rg.frequent_itemsets(t), rg.frequent_itemsets(t, 1)],
    "LocalReducts": lambda t: [rg.local_reducts(t, 0), rg.local_reducts(t, 1, max_length=0)],
    "Reduct": lambda t: [
        rg.reduce(t, m) for m in ("resemblance", "significant", "entropy", "rrcb")
    ],
    "ReductCheck": lambda t: [
        rg.reduce(t.take(slice(1)), m).check(t) for m in ("resemblance", "significant")
    ],
    "Reducts": lambda t: [rg.all_reducts(t), rg.all_reducts(t, max_length=0)],
    "Regions": lambda t: [rg.regions(t, t.classes[0]), rg.regions(t, [])],
    "RuleSet": lambda t: [rg.induce_rules(t), rg.induce_rules(t)[:0]],
    "ShortestReduct": lambda t: [rg.shortest_reduct(t)],
    "Verdict": lambda t: [rg.is_reduct(t, t.attributes[:n]) for n in (1, 3)],
}
PARTS_OF_RESULTS = """
    AssociationRule Between Bireduct Cluster ColumnReading Config Domain Evidence HeldOut Interval
    Itemset NoneOf Normality PairTest Rates Rule Score Selection Standings Step Witness
""".split()  # noqa: SIM905
WITHOUT_PLOT = """
    Baskets Batch DecisionTable DiscernibilityFunction Explanation Fidelity ReductCheck
    ShortestReduct Verdict
""".split()  # noqa: SIM905


def marked_up_table():
    codes = np.random.default_rng(0).choice(3, (200, 3), p=[0.7, 0.2, 0.1])
    frame = pd.DataFrame(np.array(VALUES)[np.c_[codes, codes.sum(axis=1) % 3]], columns=NAMES)
    return rg.DecisionTable.from_frame(frame, NAMES[-1])


TABLES = {"markup": marked_up_table, "one class": lambda: table_of([[0], [1]], [5, 5])}


@pytest.fixture(scope="module", params=TABLES)
def table(request):
    return TABLES[request.param]()


@pytest.fixture(scope="module", params=MAKERS)
def results(request, table):
    made = MAKERS[request.param](table)
    assert {type(result) for result in made} == {getattr(rg, request.param)}
    return made


def test_no_exported_class_is_forgotten():
    classes = {name for name in rg.__all__ if isinstance(getattr(rg, name), type)}
    others = {name for name in classes if issubclass(getattr(rg, name), Exception | BaseEstimator)}
    assert classes - others == {*MAKERS, *PARTS_OF_RESULTS, "TableEncoder", "NewRows"}
    assert {name for name in classes if issubclass(getattr(rg, name), Result)} == {*MAKERS}


def test_the_dictionary_is_json(results):
    for result in results:
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))


def test_the_frame_has_named_columns_even_if_it_is_empty(results):
    for result in results:
        frame = result.to_frame()
        assert {type(name) for name in frame.columns} == {str}
        if hasattr(result, "__len__") and not isinstance(result, tuple | rg.Clustering):
            assert len(frame) == len(result)


def test_the_text_is_the_whole_printout(results):
    for result in results:
        assert "\x1b" not in result.to_text() + repr(result)
        assert result.to_text(0)
        n_hints = isinstance(result, rg.Reduct)  # its last line says how to see more
        assert result.to_text().count("\n") >= repr(result).count("\n") - n_hints
        assert result.to_text() == result.to_text(10**6)


def test_names_are_no_markup_in_html(results):
    for result in results:
        html = result._repr_html_()
        assert "<h4>" in html
        assert not any(markup in html for markup in ("<script", "<img", "</td></table>", "<b>"))


def test_a_pickle_says_the_same(results):
    for result in results:
        loaded = pickle.loads(pickle.dumps(result))
        assert (loaded.to_dict(), loaded.to_text()) == (result.to_dict(), result.to_text())
        pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_plot_and_the_report(results, table, tmp_path):
    has_plot = type(results[0]).__name__ not in WITHOUT_PLOT
    assert isinstance(results[0], PlottedResult) == has_plot
    if has_plot:
        for result in results:
            ax = result.plot(Figure().subplots())
            ax.figure.savefig(io.BytesIO())  # which fails on a name that is read as mathematics
            assert ax.get_xlabel()
    rg.write_report(tmp_path / "page.html", table, results[0])
    has_steps = getattr(results[0], "steps", True)
    assert ("<svg" in (tmp_path / "page.html").read_text("utf-8")) == bool(has_plot and has_steps)


def test_what_the_frames_hold():
    table = table_of([[0, 0], [1, 0], [1, 1], [1, 1]], [0, 1, 1, 0])
    reduct, rules = rg.reduce(table), rg.induce_rules(table)
    assert reduct.to_frame().to_dict("records") == [
        {"attribute": name, **witness._asdict()} for name, witness in reduct.proof.items()
    ]
    assert rg.all_reducts(table).to_frame().to_numpy().tolist() == [[("x0", "x1"), 2]]
    assert rg.regions(table, 1).to_frame().to_dict("list") == {
        "row": [0, 1, 2, 3],
        "region": ["negative", "positive", "boundary", "boundary"],
    }
    assert rg.is_reduct(table, "x0").to_frame().is_reduct.tolist() == [False]
    assert rules.explain([[0, 0]]).to_frame()[["class", "vote"]].to_numpy().tolist() == [[0, 1]]


@pytest.mark.parametrize("find", [rg.reduce, rg.shortest_reduct])
def test_a_reduct_stands_for_its_names(find):
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": 0, "c": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    reduct = find(table := rg.DecisionTable.from_frame(frame, "y"))
    assert (len(reduct), list(reduct), "a" in reduct, "b" in reduct) == (2, ["a", "c"], True, False)
    assert list(frame[list(reduct)]) == ["a", "c"]
    assert reduct in rg.all_reducts(table)
    assert rg.is_reduct(table, reduct)
    for taker in table.select(reduct), rg.regions(table, 0, reduct), rg.reduce(table, keep=reduct):
        assert taker.attributes == ("a", "c")

    empty = find(table := table_of([[0], [1]], [5, 5]))
    assert len(empty) == 0
    assert rg.regions(table, 5, empty or None).attributes == ()


@pytest.mark.parametrize("name", ["RuleSet", "Itemsets", "AssociationRules"])
def test_collections_filter_measure_and_sort(name):
    members = MAKERS[name](marked_up_table())[0]
    supports = [member.support for member in members]
    assert members.measure("support").tolist() == supports
    assert list(members.sort("support", False)) == sorted(members, key=lambda m: m.support)
    frequent = members.filter(lambda member: member.support > min(supports))
    assert list(frequent) == list(members[members.measure("support") > min(supports)])
    assert 0 < len(frequent) < len(members)
    assert len(members[:0].filter(bool).sort("length")) == 0
    with pytest.raises(rg.InputError, match="Did you mean 'support'"):
        members.measure("suport")


def test_class_coverage_is_a_fraction_of_the_class():
    table = table_of([[0], [0], [1], [1]], [0, 1, 1, 1], weights=[1, 1, 2, 4])
    rules = rg.induce_rules(table)
    assert [(rule.class_coverage, rule.coverage) for rule in rules] == [(6 / 7, 6 / 8)]
    assert rules.measure("class_coverage").tolist() == [6 / 7]


def test_a_negative_number_of_rows_to_show_is_refused():
    rules = rg.induce_rules(rg.DecisionTable.from_arrays([[0], [1]], ["a", "b"]))
    with pytest.raises(rg.InputError, match="max_rows"):
        rules.to_text(-1)
