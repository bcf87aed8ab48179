"""``score``, and the notes on how new rows differ from the training rows."""

import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.rules.schemas import schema_of
from tests.helpers.rule_lists import by_hand


def test_classes_are_read_as_the_table_read_them(write):
    rules = rg.induce_rules(rg.read_table(write("x,y\na,yes\nb,no\na,yes\nb,no\n")), "covering")
    assert rules.score(write("y,x\nYES,a\nno.,b\nno,a\nmaybe,a\n?,a\n", "new.csv")) == 0.5
    frame = pd.DataFrame({"x": ["a", "b", "b"]}, index=[7, 8, 9])
    assert rules.score(frame, pd.Series(["yes", "no", None])) == 1.0
    with pytest.raises(rg.InputError, match="lack 'y'"):
        rules.score(frame)
    with pytest.raises(rg.InputError, match="one class for each of the 3 rows"):
        rules.score(frame, ["yes"])
    for unlabelled in frame.assign(y=None), frame.assign(y="no")[:0]:
        with pytest.raises(rg.InputError, match="No row has a class"):
            rules.score(unlabelled)


def test_a_binned_decision_with_an_empty_bin(tmp_path):
    frame = pd.DataFrame({"x": list("abc"), "y": [1, 15, 500]})
    table = rg.DecisionTable.from_frame(frame, "y", cuts={"y": [10, 20, 100]}, identifiers="keep")
    rg.induce_rules(table, "covering").save(path := tmp_path / "rules.json")
    assert rg.load_rules(path).score(frame.assign(y=[-4.5, 10, 3])) == pytest.approx(2 / 3)


def test_rows_without_names_may_end_with_their_class():
    rules = rg.induce_rules(rg.DecisionTable.from_arrays([[0, 5], [1, 5]], [0, 1]), "covering")
    assert rules.score([[0, 5, 0], [1, 5, 0]]) == rules.score([[0, 5], [1, 5]], [0, 0]) == 0.5


def test_unseen_values_and_more_missing_cells_are_named():
    rules = by_hand()
    usual = {"age": [20, None, 50, 50, 99], "kids": 1, "dose": 4, "town": "Ely"}
    frame = pd.DataFrame(usual | {"day": pd.Timestamp("2024-01-05")}).iloc[[*range(5)] * 20]
    assert rules.check_rows(frame) == rules.check_rows(frame[:0]) == ()
    changed = frame.assign(age=[None, 30] * 50, dose=[None] + [4] * 99, town=["Ely", "Deal"] * 50)
    assert rules.check_rows(changed) == (
        "'age' is missing in 50 of 100 rows (50%), against 20% in training.",
        "'dose' is missing in 1 of 100 rows (1%), against 0% in training.",
        "'town' has values that were not seen in training in 50 of 100 rows (50%): 'Deal'.",
    )


def test_missing_fractions_count_rows_by_weight():
    frame = pd.DataFrame({"x": ["a", None], "n": [1, 3], "y": [0, 1]})
    table = rg.DecisionTable.from_frame(frame, "y", weights="n")
    schema = schema_of(table, ["x"], {"x": table.domains["x"]}, [1, 3])
    assert schema.missing_fractions == (("x", 0.75),)


def test_a_near_miss_is_suggested():
    with pytest.raises(rg.InputError, match=r"lack 'kids'.*Did you mean 'n_kids' for 'kids'"):
        by_hand()[:1].predict(pd.DataFrame({"age": [1], "n_kids": [1]}))


def test_a_frame_of_predictions_keeps_the_index_and_the_ids():
    new = pd.DataFrame({"id": pd.array([2**62 + 1, None]), "age": 50, "kids": [0, 2]}, index=[5, 3])
    frame = by_hand()[:1].predict_frame(new, ids="id")
    assert list(frame) == ["id", "prediction", "by", "probability", "rule", "conditions"]
    assert frame["id"].equals(new["id"])
    assert frame["by"].to_dict() == {5: "rule", 3: "default"}
