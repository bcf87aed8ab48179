"""``roughgpu predict``: identifiers, probabilities, the deciding rule, Parquet and notes."""

import json
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import roughgpu as rg
from tests.helpers.commands import run
from tests.helpers.rule_lists import by_hand

NEW = "id,kids,age\n007,0,50\n123456789012345678901234,2.5,50\n,1,\n"


@pytest.fixture
def saved(tmp_path):
    by_hand()[:1].save(path := tmp_path / "rules.json")
    return path


def test_ids_probabilities_and_rules(saved, write):
    result = run("predict", saved, write(NEW), "--id", "id", "--probability", "--rule")
    header, first, second, third = (line.split(",") for line in result.stdout.splitlines())
    assert header == ["id", "prediction", "by", "probability", "rule", "conditions"]
    assert float(first.pop(3)) == pytest.approx(19 / 23.5)
    assert first == ["007", "gold", "rule", "1", "age >= 45 AND kids <= 1.0"]
    assert second[:3] + second[4:] == ["123456789012345678901234", "basic", "default", "", ""]
    assert third[0] == ""
    assert "'kids' has values that were not seen in training in 1 of 3 rows" in result.stderr
    assert "1 by rule, 2 by default" in result.stderr


def test_json(saved, write):
    options = "--id", "id", "--id", "kids", "--all-probabilities", "--rule", "--json"
    said = json.loads(run("predict", saved, write(NEW), *options).stdout)
    assert said["ids"] == {"id": ["007", NEW.split()[2][:24], None], "kids": ["0", "2.5", "1"]}
    assert (said["predictions"], said["rule"]) == (["gold", "basic", "basic"], [1, None, None])
    assert said["probability_gold"][0] == pytest.approx(19 / 23.5)


@pytest.mark.parametrize(
    "labels",
    [["-ve", "=1+1"], [1, 2], [False, True], [0.5, 1.0], [date(2024, 1, 1), date(2025, 1, 1)]],
)
def test_parquet_keeps_labels_and_ids(labels, tmp_path):
    frame = pd.DataFrame({"x": [0, 1], "y": labels})
    rules, new, out = (tmp_path / name for name in ("rules.json", "new.parquet", "out.parquet"))
    rg.induce_rules(rg.DecisionTable.from_frame(frame, "y"), "covering").save(rules)
    ids = pa.array([2**64 - 1, None], pa.uint64())
    pq.write_table(pa.table({"id": ids, "x": [0, 1]}), new)
    assert run("predict", rules, new, "--id", "id", "--output", out).exit_code == 0
    written = pq.read_table(out)
    assert written["id"].combine_chunks() == ids
    assert written["prediction"].combine_chunks() == pa.array(labels)


def test_no_rows(saved, tmp_path):
    pd.DataFrame({"id": ["a"], "kids": 0, "age": 0})[:0].to_parquet(new := tmp_path / "new.parquet")
    options = "--id", "id", "--probability", "--rule", "--output", tmp_path / "out.parquet"
    assert run("predict", saved, new, *options).exit_code == 0
    assert pq.read_table(tmp_path / "out.parquet").shape == (0, 6)


def test_control_characters_in_ids_are_spelled_out(saved, write):
    result = run("predict", saved, write("id,kids,age\na\x1b[2Jb,0,50\n"), "--id", "id")
    assert result.stdout.splitlines()[1] == r"a\x1b[2Jb,gold,rule"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (NEW, ["--id", "ID"], "Did you mean 'id'"),
        (NEW.replace("id,", "by,"), ["--id", "by"], "a column 'by' too"),
        (NEW.replace("kids", "kid"), [], "Did you mean 'kid' for 'kids'"),
    ],
)
def test_an_error_leaves_no_file(saved, write, tmp_path, text, options, message):
    result = run("predict", saved, write(text), *options, "--output", tmp_path / "out.parquet")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not [*tmp_path.glob("*out*")]
