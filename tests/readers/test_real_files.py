"""Real files, against the facts that were published with them."""

import json

import pytest

import roughgpu as rg
from tests.conftest import SHARED

INDEX = json.loads((SHARED / "data" / "index.json").read_text()) if SHARED.exists() else {}
TABLES = {
    f["file"]: f for group in ("uci", "as-found") for f in INDEX.get(group, ()) if "rows" in f
}
FLARES = [f"{size}-class_flares_production_by_this_region" for size in "CM"]

OPTIONS = {  # only what a file cannot tell
    "uci/solar-flare.csv": {"decision": "last", "ignore": FLARES},
    "uci/acute-inflammations.csv": {"ignore": 6},
    "uci/census-income-kdd-test.csv.gz": {"ignore": "instance weight"},
    "uci/bcsc-risk-factors-part1.csv.gz": {"weights": "count"},
    "uci/servo.csv": {"nominal": "class"},
    "as-found/agaricus-lepiota.data": {"decision": "first"},
    "as-found/house-votes-84.data": {"decision": "first"},
    "as-found/breast-cancer-wisconsin.data": {"decision": "last", "ignore": "first"},
    "as-found/zoo.data": {"decision": "last"},
    "as-found/sat.tst": {"decision": "last"},
    "as-found/diagnosis.data": {"decision": "last", "ignore": 6},
    "as-found/medical-train.arff": {"decision": None, "ignore": range(1449, 1494)},
    "as-found/FilterTest.arff": {"decision": None},
    "as-found/airline.arff": {"decision": None},
}


@pytest.mark.parametrize("name", TABLES or ["none"])
def test_a_table_is_read_as_its_index_says(shared, name):
    facts, table = TABLES[name], rg.read_table(shared / "data" / name, **OPTIONS.get(name, {}))
    missing = sum(
        int((codes[: table.n_rows] == len(table.domains[a].values) - 1).sum())
        for a, codes in zip(table.attributes, table.encoded.codes, strict=True)
        if table.domains[a].has_missing
    )
    assert (table.n_rows, len(table.columns)) == (facts["rows"], facts["columns"])
    assert len(table.attributes) == (facts["condition_attributes"] or facts["columns"])
    assert (len(table.classes), missing) == (facts["classes"] or 0, facts["missing_cells"])
    if facts["classes"]:
        assert table.decision == table.columns[facts.get("decision_index", -1)].name
    if facts["decision_column"]:
        assert table.decision == facts["decision_column"]
    assert (table.decision is None) == (not facts["classes"])


@pytest.mark.parametrize(
    ("original", "clean"),
    [
        ("agaricus-lepiota.data", "mushroom.csv.gz"),
        ("house-votes-84.data", "vote.csv"),
        ("voting.tab", "vote.csv"),
        ("vote.arff", "vote.csv"),
        ("breast-cancer-wisconsin.data", "breast-w.csv"),
        ("breast.w.arff", "breast-w.csv"),
        ("zoo.data", "zoo.csv"),
        ("diagnosis.data", "acute-inflammations.csv"),
    ],
)
def test_a_file_as_found_has_the_codes_of_its_clean_copy(shared, original, clean):
    read, expected = (
        rg.read_table(shared / "data" / name, **OPTIONS.get(name, {})).encoded
        for name in (f"as-found/{original}", f"uci/{clean}")
    )
    assert read.codes.tolist() == expected.codes.tolist()
    assert read.classes.tolist() == expected.classes.tolist()
