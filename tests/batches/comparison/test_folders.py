"""What real folders hold: gaps, failures, and results that must not be mixed."""

import json
import shutil

import pandas as pd
import pytest

import roughgpu as rg
from tests.conftest import ROOT
from tests.helpers.commands import run
from tests.helpers.comparisons import store, study

ALL = "all attributes"


def test_a_real_batch_gives_the_figures_of_evaluate(write, tmp_path):
    rows = (f"{n % 2},{n % 3},{n % 5},{'ab'[n % 6 < 2 or n == 9]}\n" for n in range(40))
    path, methods = write("".join(["p,q,r,y\n", *rows]), "t.csv"), ["rrcb", "gini"]
    out = tmp_path / "out"
    with pytest.warns(UserWarning, match="2 of 4"):
        rg.batch([path, tmp_path / "absent.csv"], out, methods, evaluate=True, report=True)
    comparison, evaluation = rg.compare(out), rg.evaluate(rg.read_table(path), methods)
    assert list(comparison.measures) == [
        *("accuracy:naive_bayes", "accuracy:tree", "size", "stability", "time")
    ]
    assert comparison["size"].methods == ("rrcb", "gini")
    for label, selection in evaluation.selections.items():
        assert comparison["accuracy:tree"].figures["t"][label] == selection.scores["tree"].accuracy
        assert comparison["size"].figures["t"][label] == len(selection.attributes)
    assert comparison["stability"].means == {m: evaluation[m].stability for m in methods}
    assert comparison.notes == ("In the latest batch, 'rrcb', 'gini' failed on 'absent'.",)
    page = (out / "index.html").read_text("utf-8")
    assert all(text in page for text in ("2 failed", "2 done", "mean accuracy, %", "mean rank"))


def test_a_table_with_a_gap_is_shown_and_not_ranked(tmp_path):
    study(tmp_path, "abc", ["x", "y"])
    store(tmp_path, "d", "x", 19, 0.1)
    comparison = rg.compare(tmp_path)
    assert (comparison["size"].tables, comparison["size"].figures["d"]["x"]) == (
        ("a", "b", "c"),
        19,
    )
    assert comparison["size"].means["x"] < 4
    assert "leave out 1 table with a missing figure: 'd'" in comparison.to_text()
    assert rg.compare(tmp_path, methods="x")["size"].tables == ("a", "b", "c", "d")


def test_without_a_complete_table_the_printout_says_what_to_do(tmp_path):
    store(tmp_path, "a", "x")
    store(tmp_path, "b", "y")
    assert "choose fewer methods=" in " ".join(rg.compare(tmp_path).to_text().split())


def test_version_1_has_only_size_and_time(tmp_path):
    shutil.copy(ROOT / "tests/stored/batch-1.json", tmp_path)
    assert rg.compare(tmp_path).to_frame().to_dict("records") == [
        {"table": "example_digits", "method": "resemblance", "size": 7}
        | {"time": pytest.approx(0.0243, abs=1e-4)}
    ]
    with pytest.raises(rg.InputError, match="no accuracy, which batch --evaluate"):
        rg.compare(tmp_path, measures="accuracy")


def test_a_method_is_ranked_by_the_measures_that_it_has(tmp_path):
    store(tmp_path, "t", "x", 3, {"tree": 0.8, "svm": 0.6})
    store(tmp_path, "t", "x", 3, {"forest": 0.9})
    store(tmp_path, "t", "y", 2, 0.7)
    store(tmp_path, "t", "z", 1)
    comparison = rg.compare(tmp_path)
    assert {name: "".join(s.methods) for name, s in comparison.measures.items()} == {
        "accuracy:tree": "xy",
        "accuracy:svm": "x",
        "accuracy:forest": "x",
        "size": "xyz",
        "stability": "xy",
        "time": "xyz",
    }
    assert comparison["time"].means == {"x": 0.03, "y": 0.02, "z": 0.01}
    assert rg.compare(tmp_path, methods=["x", "y"])["time"].means == {"x": 0.25, "y": 0.25}
    assert "There are no such figures for 'z'." in comparison.to_text()
    assert comparison.notes == ()


def test_all_attributes_are_ranked_only_if_named(tmp_path):
    plain = rg.compare(study(tmp_path, "ab", "xy"))["accuracy:tree"]
    assert (plain.baselines, plain.means[ALL], [*plain.mean_ranks]) == ((ALL,), 0.75, ["x", "y"])
    ranked = rg.compare(tmp_path, methods=["y", ALL])["accuracy:tree"]
    assert (ranked.baselines, ranked.mean_ranks) == ((), {"y": 1, ALL: 2})


def test_other_options_of_a_method_are_another_column(tmp_path):
    for table in "ab":
        store(tmp_path, table, "x", 3, max_attributes=9)
        store(tmp_path, table, "x", 2, max_attributes=9, tolerance=0.1)
        store(tmp_path, table, "y", 4, tolerance=0.1)
    comparison = rg.compare(tmp_path)
    assert comparison["size"].means == {"x": 3, "x (tolerance=0.1)": 2, "y": 4}
    assert "Options of 'x': max_attributes=9." in comparison.settings
    assert comparison.notes == ()


def test_other_bins_are_named_for_every_method(tmp_path):
    store(tmp_path, "t", "x", 3, 0.5, discretize="mdl")
    store(tmp_path, "t", "y", 2, 0.5)
    size = rg.compare(tmp_path)["size"]
    assert size.methods == ("x (discretize=mdl)", "y (discretize=auto)")
    assert size.baselines == (f"{ALL} (discretize=mdl)", f"{ALL} (discretize=auto)")


def test_fills_are_columns_but_dropped_rows_give_other_folds(tmp_path):
    store(tmp_path, "t", "x", 4, 0.5, on_missing="drop")
    store(tmp_path, "t", "x", 3, 0.5)
    store(tmp_path, "t", "x", 2, 0.5, on_missing="fill_closest")
    comparison, filled = rg.compare(tmp_path), " (on_missing=fill_closest)"
    assert comparison["size"].means == {ALL: 20, ALL + filled: 20, "x": 3, "x" + filled: 2}
    assert "1 result of 't', with on_missing=drop, unlike" in comparison.notes[0]
    for value, size in {"drop": 4, "keep": 3, "fill_closest": 2}.items():
        assert rg.compare(tmp_path, where={"on_missing": value})["size"].means["x"] == size


def test_a_method_that_keeps_nothing_is_noted(tmp_path):
    for size, table in enumerate("ab"):
        store(tmp_path, table, "x", size)
    (note,) = rg.compare(tmp_path).notes
    assert note.startswith("'x' kept no attribute of 'a'. ")


def test_what_differs_between_tables_is_noted(tmp_path):
    store(tmp_path, "a", "x", 3, 0.5, lam=1)
    store(tmp_path, "b", "x", 2, 0.5, seed=1, checksum="a", version="0.9")
    assert rg.compare(tmp_path).notes == (
        "The tables 'a', 'b' have the same input, but the tests take tables to be independent.",
        "For the cross-validation, seed differs between tables: '0', '1'.",
        "For 'x', lam differs between tables: '1', 'the default'.",
        "The results are from several releases: '0.9', '1.0'.",
    )


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 1}, "with seed=0, unlike"),
        ({"decision": "d"}, "without decision, unlike"),
        ({"checksum": "new"}, "from before the input changed"),
    ],
)
def test_the_latest_folds_reading_and_input_count(tmp_path, change, reason):
    for size, options in (1, {}), (2, change):
        for method in "xy":
            store(tmp_path, "t", method, size, 0.5, **options)
    comparison = rg.compare(tmp_path)
    assert comparison["size"].figures == {"t": {ALL: 20, "x": 2, "y": 2}}
    assert comparison.notes[0].startswith(f"Left out: 2 results of 't', {reason}")


def test_one_method_with_another_seed_does_not_displace_a_study(tmp_path):
    study(tmp_path, "ab", "xy")
    store(tmp_path, "a", "x", 19, 0.1, seed=7)
    comparison = rg.compare(tmp_path)
    assert comparison["size"].tables == ("a", "b")
    assert comparison.notes == ("Left out: 1 result of 'a', with seed=7, unlike those compared.",)
    assert rg.compare(tmp_path, where={"seed": 7})["size"].figures == {"a": {ALL: 20, "x": 19}}
    printed = run("compare", tmp_path, "--where", "seed=7.0", "--json").stdout
    assert json.loads(printed) == rg.compare(tmp_path, where={"seed": 7}).to_dict()


def test_where_prefers_a_value_to_the_default(tmp_path):
    for method in "xy":
        store(tmp_path, "t", method, 1)
    store(tmp_path, "t", "x", 2, tolerance=0.1)
    store(tmp_path, "t", "x", 3, decision="d")
    assert rg.compare(tmp_path, where={"tolerance": 0.1})["size"].means == {"x": 2, "y": 1}
    assert rg.compare(tmp_path, where={"decision": "d"})["size"].means == {"x": 3}


def test_a_result_whose_options_have_returned_is_the_latest(tmp_path):
    store(tmp_path, "t", "x", 1, 0.5, file="t.json")
    store(tmp_path, "t", "x", 2, 0.5, seed=1, file="t.earlier-1.json")
    assert rg.compare(tmp_path)["size"].means["x"] == 1


def test_other_files_are_passed_over_and_a_damaged_one_is_noted(tmp_path):
    study(tmp_path, "ab", "xy")
    for name, text in {"mine.json": "[]", "cut.json": '{"form', "summary.csv": "a,b\n"}.items():
        (tmp_path / name).write_text(text)
    before = sorted(tmp_path.iterdir())
    assert rg.compare(tmp_path).notes == ("Left out, as damaged: 'cut.json'.",)
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "tex"], "Did you mean 'text'"),
        (["--format", "csv", "--json"], "Leave out either"),
        (["--method", "entrpy"], "Did you mean 'entropy'"),
        (["--method", ALL, "--measure", "time"], "no time"),
        (["--measure", "accuracy:trees"], "Did you mean 'accuracy:tree'"),
        (["--level", 5], "between 0 and 1"),
        (["--where", "seed"], "as seed=1"),
        (["--where", "sed=1"], "Did you mean 'seed'"),
        (["--where", "seed=1"], "No result has seed=1. They have '0'."),
        (["--report", "page.pdf"], "Unknown ending"),
    ],
)
def test_bad_options(tmp_path, arguments, message):
    result = run("compare", study(tmp_path, "a", ["entropy"]), *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_folder_without_results_is_refused(tmp_path):
    assert "no result of a batch" in run("compare", tmp_path).stderr
    assert "no folder" in run("compare", tmp_path / "absent").stderr
    with pytest.raises(rg.InputError, match="takes the folder of a batch"):
        rg.compare([tmp_path])


def test_a_frame_gives_the_same_and_takes_other_figures(tmp_path):
    comparison = rg.compare(study(tmp_path, "abc", "xy"))
    frame = comparison.to_frame()
    assert rg.compare(frame).measures == comparison.measures
    peer = pd.DataFrame({"table": [*"abc"], "method": "peer", "accuracy:tree": 0.99})
    both = rg.compare(pd.concat([frame, peer]))
    assert (both["accuracy:tree"].mean_ranks["peer"], both["size"].methods) == (1, ("x", "y"))
    assert "There are no such figures for 'peer'." in both.to_text()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "one for each measure"),
        ({"sise": 1}, "Did you mean 'size'"),
        ({"size": None}, "no figure"),
        ({"size": "few"}, "must have numbers"),
        ({"accuracy": 85}, "fractions from 0 to 1"),
        ({"size": 1, "method": "x"}, "same table and method"),
    ],
)
def test_bad_frames(columns, message):
    with pytest.raises(rg.InputError, match=message):
        rg.compare(pd.DataFrame({"table": ["t", "t"], "method": ["x", "y"]} | columns))


def test_a_saved_table_is_not_said_to_have_the_default_bins(tmp_path, capfd):
    frame = pd.DataFrame({"id": [f"k{n}" for n in range(60)], "x": [n / 7 for n in range(60)]})
    rg.DecisionTable.from_frame(frame, None, discretize="width").save(tmp_path / "t.rgt")
    batch = rg.batch(tmp_path / "t.rgt", tmp_path / "out", "entropy", backend="numpy")
    text = " ".join(rg.compare(batch).to_text().split())
    assert "discretize" not in text
    assert "Saved tables are encoded as they were when saved." in text
    assert capfd.readouterr().err.startswith("t: These are not the keys of the data")
