"""What a release stored keeps opening, and public classes pickle under their public names."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.conftest import ROOT

STORED = ROOT / "tests" / "stored"
PICKLE, ROWS = STORED / "results-0.3.0.pickle", STORED / "results-0.3.0.csv"
EXPECTED = json.loads((STORED / "results-0.3.0.json").read_text())
ANSWERS = EXPECTED.pop("answers")


def with_keys_of(expected, said):
    """What a result says, without the keys that later releases added, to it or to its rules."""
    kept = {key: said[key] for key in expected}
    if isinstance(expected.get("rules"), list):
        pairs = zip(expected["rules"], said["rules"], strict=True)
        kept["rules"] = [with_keys_of(*pair) for pair in pairs]
    return kept


@pytest.fixture(scope="module", params=["as released", "pickled again"])
def stored(request):
    """One of each result and estimator, as 0.3.0 made them from ``ROWS``."""
    loaded = pickle.loads(PICKLE.read_bytes())
    return loaded if request.param == "as released" else pickle.loads(pickle.dumps(loaded))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_result_says_what_it_said(stored, name):
    said = json.loads(json.dumps(stored[name].to_dict()))
    assert with_keys_of(EXPECTED[name], said) == EXPECTED[name]
    assert str(stored[name])


def test_rules_and_estimators_give_the_same_answers(stored):
    X = pd.read_csv(ROWS).drop(columns="buys")
    for name in "rules", "classifier":
        assert stored[name].predict(X).tolist() == ANSWERS[name]
    for name in "reduct_selector", "rank_selector":
        assert list(stored[name].transform(X).columns) == ANSWERS[name]
    assert np.asarray(stored["discretizer"].transform(X)).tolist() == ANSWERS["discretizer"]


def test_a_table_can_still_be_worked_on(stored):
    table = stored["table"]
    assert rg.reduce(table, "resemblance").attributes == stored["reduct"].attributes
    assert rg.induce_rules(table).predict(ROWS).tolist() == ANSWERS["rules"]
    assert "whole table" in " ".join(rg.evaluate(table, folds=2).notes)
    assert len(stored["regions"].representatives) == len(table.domains["age"].values)


def test_a_pickle_loads_before_roughgpu_is_imported():
    code = "import pickle, sys; print(len(pickle.load(open(sys.argv[1], 'rb'))['rules']))"
    printed = subprocess.check_output([sys.executable, "-c", code, PICKLE])
    assert int(printed) == len(EXPECTED["rules"]["rules"])


@pytest.mark.parametrize("name", rg.__all__)
def test_a_public_class_has_its_public_name(name):
    value = getattr(rg, name)
    if isinstance(value, type) and not issubclass(value, Exception):
        assert pickle.dumps(value, 0).startswith(f"croughgpu\n{name}\n".encode())


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_the_samples_of_the_release(shared):
    folder = shared / "released" / "0.3.0"
    expected = json.loads((folder / "expected.json").read_text())
    new = pd.read_csv(folder / "new-rows.csv")
    reduct, pipeline, frame = (
        pd.read_pickle(folder / f"{name}.pickle")
        for name in ("reduct", "pipeline", "representatives")
    )
    assert rg.load_rules(folder / "rules.json").predict(new).tolist() == expected["rules"]
    assert pipeline.predict(new[pipeline.feature_names_in_]).tolist() == expected["pipeline"]
    assert list(reduct.attributes) == expected["reduct"]
    assert [list(map(str, row)) for row in frame.to_numpy()] == expected["representatives"]
