"""The benchmarks run, on small tables. Their times are not tested."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from asv_benchmarks import measure, run
from asv_benchmarks.benchmarks import files
from asv_benchmarks.experiments import (
    batches,
    evaluation,
    known_causes,
    papers,
    patterns,
    pruned,
    ranking,
    reading,
    reducts,
    rules,
    saved,
    selection,
)
from asv_benchmarks.experiments.peers import jrip, selectors
from tests.conftest import ROOT
from tests.helpers.generate import random_arrays, table_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


def test_the_suite_runs_without_asv(backend, capsys, monkeypatch):
    monkeypatch.setattr(run, "best_time", lambda work, *_, **__: measure.best_time(work, 0, 1))
    groups = run.GROUPS if backend == "cpu" else ["primitives"]
    run.main(["--backend", backend, "--rows", "200", "--data", "skewed", "--group", *groups])
    names = {line.split()[3] for line in capsys.readouterr().out.splitlines()[1:]}
    assert names >= {"class_counts", "partition", "witnesses", "collapse"}
    assert backend != "cpu" or names >= {"resemblance", "covering", "relieff"}


def test_every_format_of_the_suite_reads_alike(tmp_path):
    frame = pd.read_csv(files.write_csv(tmp_path / "words.csv", "words", 10_000))
    for ending, write in files.WRITERS.items():
        write(frame, path := tmp_path / f"words.{ending}")
        table = rg.read_table(path)
        assert (table.n_rows, len(table.attributes), table.decision) == (len(frame), 24, "class")


def test_the_reading_figures(capsys):
    reading.main(["--megabytes", "0.1", "--data", "mixed", "--columns"])
    assert "a class | 0.1 MB | " in capsys.readouterr().out


def test_the_figures_of_saved_tables(capsys, monkeypatch):
    monkeypatch.setattr(saved, "command", lambda path: saved.reduct(rg.read_table(path)))
    saved.main(["--rows", "2000", "--runs", "1"])
    assert "times as long as reduce in memory" in capsys.readouterr().out


def test_the_figures_of_all_and_dynamic_reducts(capsys):
    table = table_of(*random_arrays(0))
    reducts.time_all("random", table)
    reducts.time_dynamic("random", table, runs=1)
    listed, dynamic = capsys.readouterr().out.splitlines()
    assert listed.startswith(f"random: all {len(rg.all_reducts(table))} reducts in ")
    assert dynamic.startswith(f"random: {len(rg.dynamic_reducts(table).stability)} dynamic reducts")


def test_accuracy_is_measured_on_rows_that_were_not_learnt():
    frame = pd.DataFrame({"a": [*"uv"] * 20, "b": [*"ssttw"] * 8, "y": [*"pq"] * 20})
    assert set(rules.accuracies(frame, folds=2).values()) == {100}
    frame.loc[0, "y"] = "r"  # a class that only this row has, so it alone must be missed
    assert rules.accuracies(frame[["a", "y"]], folds=40)["tree"] == pytest.approx(97.5)


def test_the_figures_of_rules(capsys):
    X, y = random_arrays(1, rows=40, attributes=4)
    frame = pd.DataFrame(X).assign(y=y).rename(columns=str)
    rules.representatives("random", table_of(X, y), ["x0", "x1"], "possible")
    rules.prediction("random", frame, n_rows=100)
    possible = rg.induce_rules(table_of(X, y), attributes=["x0", "x1"], kind="possible")
    certain = rg.induce_rules(rg.DecisionTable.from_frame(frame), "covering")
    printed = capsys.readouterr().out
    assert f"random: {len(possible)} possible rules in " in printed
    assert f"random: {len(certain)} rules on 100 rows in " in printed


def test_the_figures_of_pruned_rules(capsys):
    frame = pd.DataFrame({"a": np.arange(200) % 10})
    frame["y"] = np.where(frame.a.between(3, 5), "p", "q")
    ours = pruned.cross_validated(frame).loc[pruned.OURS]
    assert (ours.accuracy, ours.rules, ours.conditions, ours.comparisons) == (100, 1, 1, 2)
    pruned.held_out("band", frame[:100], frame[100:])
    assert "| `max_rules=10` | 1 | 1 | 100.0 | " in capsys.readouterr().out


def test_the_printout_of_jrip_is_read():
    printed = (
        "(a0 >= 3) and (a0 <= 5) and (a1 = 2) => a2=0 (60.0/0.0)\n => a2=1 (140.0/0.0)\n"
        "Time taken to build model: 0.03 seconds\nCorrectly Classified Instances   39   97.5  %\n"
    )
    expected = {"accuracy": 97.5, "rules": 1, "conditions": 2, "comparisons": 3, "seconds": 0.03}
    assert jrip.figures(printed) == expected


def test_the_figures_of_itemsets_clusters_and_ranks(capsys):
    table = table_of(*random_arrays(1, rows=40, attributes=4))
    patterns.constraints("random", table, 0.1, max_consequent=1)
    patterns.clustering([300, 600])
    patterns.relief("random", table)
    mined, *others = capsys.readouterr().out.splitlines()
    assert mined.startswith(f"random: at 0.1, {len(rg.association_rules(table, 0.1, 0.75))} rules")
    assert [line.partition(":")[0] for line in others] == [
        "four scores, 300 rows",
        "four scores, 600 rows",
        "random",
    ]


def test_the_figures_of_cmim(capsys):
    table = table_of(*ranking.genes(100, 30))
    ranking.time_cmim("genes", table, [3])
    ranking.genes_found("genes", table)
    timed, *counted = capsys.readouterr().out.splitlines()
    assert timed.startswith("genes: the best 3 in ")
    assert counted == ["genes: association finds 10 genes", "genes: cmim finds 10 genes"]


def test_the_papers_rerun_on_a_folder_of_ones_own(tmp_path, capsys):
    X, y = random_arrays(1, rows=40, attributes=4)
    pd.DataFrame(X).add_prefix("a").assign(label=y).to_csv(tmp_path / "mine.csv", index=False)
    papers.main(["--data", str(tmp_path)])
    evaluation.accuracy_table(tmp_path)
    evaluation.estimators(300)
    printed = capsys.readouterr().out
    assert printed.count("\nmine") >= len(papers.EXPERIMENTS)
    assert "rrcb, automatic" in printed


def test_selectors_are_scored_against_the_causes(capsys):
    Answer, tables = selectors.Answer, [*known_causes.made_up(0, max_rows=600)][3:5]
    runners = {
        "ours": lambda X, y: Answer(set(selectors.ours("auto", X, y)), 1),
        "all": lambda X, y: (
            Answer({*range(24)}, 2) if X.shape[1] == 24 else Answer(None, 0, "wide")
        ),
    }
    selection.on_known_causes(runners, tables)
    printed = capsys.readouterr().out
    assert "| parity of 3, 600 × 24 | exact; 1.0 s | 0 missed, 21 false; 2.0 s |" in printed
    assert "| all | 1 | 0 (1) | 0 (0) | 21 (0) | 2.0 s (1.0 s) | 1: wide |" in printed


def test_selectors_are_scored_on_a_table_with_shuffled_copies(tmp_path, capsys):
    (tmp_path / "mine.csv").write_text("a,b,class\n" + "u,1,p\nv,?,q\nv,1,q\nu,?,p\n" * 50)
    table = selection.real_table(tmp_path, "mine", 0, 160)
    runners = {"ours": lambda X, y: selectors.Answer({*selectors.ours("auto", X, y)}, 1)}
    selection.on_real_tables(runners, [("mine", table)])
    assert "| mine, 2 columns | 1 (0), 0.0; 1.0 s |" in capsys.readouterr().out


def test_the_figures_of_growth_and_chance(capsys):
    selection.growth([100, 1000])
    selection.main(["chance", "--quick"])
    printed = capsys.readouterr().out
    assert "\n| 1,000 | " in printed
    assert "\n| All | 10 | " in printed


def test_asv_accepts_the_suite():
    pytest.importorskip("asv")
    command = [sys.executable, "-m", "asv", "check", "--python=same"]
    assert "No problems found" in subprocess.check_output(
        command, cwd=ROOT / "asv_benchmarks", text=True
    )


def test_memory_is_measured():
    assert 70e6 < measure.extra_memory(lambda: np.ones(10_000_000)) < 90e6


def test_the_figures_of_batches(tmp_path, capsys):
    (tmp_path / "mine.csv").write_text("a,b,class\n0,0,p\n0,1,q\n")
    batches.main(["--data", str(tmp_path), "--runs", "1"])
    assert "1 of 1 results equal" in capsys.readouterr().out


def test_the_figures_of_shards(capsys):
    pytest.importorskip("distributed")
    from asv_benchmarks.experiments import shards

    shards.shuffled("noisy", 2000)
    assert "rounds shuffle" in capsys.readouterr().out
