"""The commands ``cluster``, ``associate`` and ``rank``."""

import json

import pandas as pd
import pytest

from roughgpu.ranking import cmim, relieff
from roughgpu.utils import progress
from tests.helpers.commands import run

ROWS = "red,big,p\nred,big,p\nred,small,q\nblue,small,q\nblue,small,q\n"


def answer(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("last", "options", "decision"),
    [
        ("kind", [], None),
        ("kind", ["--decision", "last"], "kind"),
        ("Class", [], "Class"),
        ("Class", ["--no-decision"], None),
        ("Class", ["--ignore", "Class"], None),
    ],
)
def test_cluster_takes_only_a_stated_decision(write, last, options, decision):
    printed = answer("cluster", write(f"colour,size,{last}\n{ROWS}"), "-k", 2, *options)
    assert (printed["decision"], printed["purity"] is None) == (decision, decision is None)
    assert len(printed["labels"]) == 5


def test_cluster_uses_the_last_column_and_writes_labels(write, tmp_path):
    path, output = write(f"colour,size,kind\n{ROWS}"), tmp_path / "out.csv"
    assert list(answer("cluster", path)["scores"]) == ["colour", "size", "kind"]
    assert answer("cluster", write(ROWS, "bare.csv"), "--no-header", "-k", 2)["decision"] is None
    assert run("cluster", path, "-k", 2, "--output", output).exit_code == 0
    assert output.read_text().split("\n")[:4] == [
        *("cluster,description", "1,size = big", "1,size = big", "0,size = small")
    ]
    result = run("cluster", path, "-k", 4)
    assert (result.exit_code, "most possible is 3" in result.stderr) == (2, True)


def test_associate(write, tmp_path):
    path = write(f"colour,size,kind\n{ROWS}")
    printed = answer("associate", path, "--antecedent", "kind=q", "--max-consequent", 1)
    assert [(r["consequents"], r["count"]) for r in printed["rules"]] == [(["size=small"], 3)]
    export = ["--export", tmp_path / "sets.csv", "--itemsets", "--kind", "maximal"]
    assert answer("associate", path, "--min-count", 2, *export)["count"] == 2
    assert "colour=red AND size=big AND kind=p,0.4,2" in (tmp_path / "sets.csv").read_text()
    assert answer("associate", write("a,class\np,q\np,\n", "part.csv"), "--itemsets")["count"] == 3
    hot = write("tea,milk\n1,TRUE\n1,FALSE\n0,TRUE\n1,\n", "hot.csv")
    printed = answer("associate", hot, "--one-hot", "--itemsets")["itemsets"]
    assert [(row["itemsets"], row["count"]) for row in printed] == [
        *((["tea"], 3), (["milk"], 2), (["tea", "milk"], 1))
    ]
    for bad in ["--min-support", 10], ["--itemsets", "--antecedent", "kind"], ["--sort", "lif"]:
        assert run("associate", path, *bad).exit_code == 2


@pytest.mark.filterwarnings("default:CMIM ranked")
def test_rank(write, monkeypatch):
    path = write(f"colour,size,kind\n{ROWS}")
    printed = answer("rank", path, "--min-count", 3)
    assert [(row["attribute"], row["score"], row["count"]) for row in printed["ranks"]] == [
        *(("size", 0.24, 3), ("colour", None, None))
    ]
    assert "none reaches the floors" in run("rank", path, "--min-count", 3).stdout
    by_cmim = "rank", path, "--method", "cmim"
    assert [row["score"] > 0 for row in answer(*by_cmim)["ranks"]] == [True, False]
    assert "not ranked" in run(*by_cmim, "--n-attributes", 1).stdout
    monkeypatch.setattr(cmim, "DEFAULT_CHOICES", 1)
    assert "CMIM ranked the best 1 of 2 attributes" in run(*by_cmim).stderr
    monkeypatch.setattr(relieff, "BATCH_ENTRIES", 1)
    monkeypatch.setattr(progress, "SLOW_SECONDS", 0)
    result = run("rank", path, "--method", "relieff", "--json")
    assert json.loads(result.stdout)["attributes"] == ["size", "colour"]
    assert "\nReliefF will take about" in result.stderr


def test_baskets_that_fail_as_a_table_are_pointed_to_the_option(tmp_path):
    baskets = [["a", "b", "c"], ["a", "b"], ["d", "e"], ["a", "d", "e"], ["a", "b", "e"]] * 4
    (tmp_path / "b.csv").write_text("\n".join(map(",".join, baskets)))
    pd.DataFrame({"items": baskets}).to_parquet(tmp_path / "b.parquet")
    for name in "b.csv", "b.parquet":
        result = run("associate", tmp_path / name)
        assert (result.exit_code, result.stderr.count("--baskets")) == (2, 1)
    assert "--baskets" not in run("associate", tmp_path / "absent.csv").stderr
