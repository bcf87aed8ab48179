"""Cuts and fills that look at the classes or at other rows are made anew in each fold."""

import pickle

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.evaluation.folds import Folds

STEPS = [
    {"discretize": "discernibility"},
    {"on_missing": "fill_by_class"},
    {"on_missing": "fill_closest"},
    {"discretize": "discernibility", "on_missing": "fill"},
    {"discretize": "discernibility", "on_missing": "fill_by_class"},
]


def noise(seed, n_rows=300):
    """Half of the cells are missing, and the classes are independent of the attributes."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 15, (n_rows, 8))).add_prefix("few")
    frame = frame.assign(a=rng.normal(size=n_rows), b=rng.normal(size=n_rows))
    return frame.mask(rng.random(frame.shape) < 0.5).assign(y=rng.integers(0, 2, n_rows))


def values(table, codes):
    pairs = zip(table.attributes, codes.tolist(), strict=True)
    return [[table.domains[name].values[code] for code in column] for name, column in pairs]


@pytest.mark.parametrize("options", STEPS, ids=str)
def test_a_fold_is_the_table_of_its_training_rows(backend, options):
    frame = noise(0, 80)
    table = rg.DecisionTable.from_frame(frame, **options)
    rg.core(table)  # after which a GPU holds the table
    folds = Folds(table, 3, np.random.default_rng(0))
    for fold, tested in zip(folds, folds.test_weights(), strict=True):
        alone, n_rows = (
            rg.DecisionTable.from_frame(frame[tested == 0], **options),
            fold.training.n_rows,
        )
        assert fold.training.cuts == alone.cuts
        expected = values(alone, alone.encoded.codes[:, :n_rows])
        assert values(fold.training, fold.training.encoded.codes[:, :n_rows]) == expected
        assert rg.reduce(fold.resident, "entropy").steps == rg.reduce(alone, "entropy").steps
        for name, cells in zip(
            table.attributes, values(fold.training, fold.test_codes), strict=True
        ):
            is_gap = frame[name][tested > 0].isna()
            assert set(np.array(cells, object)[is_gap]) == {alone.domains[name].fill}


@pytest.mark.parametrize("options", STEPS[:3], ids=str)
def test_independent_classes_stay_at_chance(options):
    table = rg.DecisionTable.from_frame(noise(1), **options)
    for asked in {"folds": 3}, {"test": noise(2)}:
        evaluation = rg.evaluate(table, classifiers=["tree", "rules"], fidelity=False, **asked)
        scores = [
            s for selection in evaluation.selections.values() for s in selection.scores.values()
        ]
        assert all(
            0.4 < score.accuracy < 0.6 for score in [*scores, *evaluation.baselines.values()]
        )


def test_cells_that_were_filled_by_class_beforehand_would_leak():
    filled = rg.DecisionTable.from_frame(noise(1), on_missing="fill_by_class").to_frame()
    table = rg.DecisionTable.from_frame(filled)
    assert (
        rg.evaluate(table, "entropy", classifiers="tree")["entropy"].scores["tree"].accuracy > 0.8
    )


@pytest.mark.parametrize("options", STEPS[:2], ids=str)
def test_codes_that_saw_the_classes_are_refused_without_their_raw_cells(options):
    table = pickle.loads(pickle.dumps(rg.DecisionTable.from_frame(noise(1), **options)))
    with pytest.raises(rg.InputError, match="again in each fold"):
        rg.evaluate(table)


def test_the_tested_copies_of_a_heavy_row_are_not_filled_by_its_class():
    table = rg.DecisionTable.from_frame(noise(1), weights=[9] * 300, on_missing="fill_by_class")
    folds = Folds(table, 3, np.random.default_rng(0), split_weights=True)
    fold, tested = next(iter(folds)), next(folds.test_weights())
    cells = np.array(values(fold.training, fold.test_codes)[0])
    assert set(cells[noise(1).few0[tested > 0].isna()]) == {fold.training.domains["few0"].fill}


def test_noise_that_was_filled_by_class_is_not_called_significant():
    table = rg.DecisionTable.from_frame(noise(1), on_missing="fill_by_class")
    reduct = rg.reduce(table)
    assert (reduct.method, reduct.evidence) == ("resemblance", ())
    assert "No attribute was tested for significance" in " ".join(reduct.notes)
    for asked in {"method": "significant"}, {"max_attributes": 2}, {"level": 0.01}:
        with pytest.raises(rg.InputError, match="Significance cannot be tested"):
            rg.reduce(table, **asked)
    closest = rg.DecisionTable.from_frame(noise(1), on_missing="fill_closest")
    assert rg.reduce(closest).attributes == ()


def test_the_advice_on_a_table_that_was_filled_by_class_can_be_followed():
    frame = pd.DataFrame({"a": [*range(19), None], "y": [0, 1] * 10})
    for on_missing, has_caveat in {"fill": False, "fill_by_class": True}.items():
        table = rg.DecisionTable.from_frame(frame, on_missing=on_missing, identifiers="keep")
        note = rg.reduce(table, "entropy").notes[-1]
        assert "(--method significant)" in note
        assert ("needs another way of filling" in note) == has_caveat


@pytest.mark.parametrize("discretize", ["mdl", "discernibility"])
def test_cuts_by_the_classes_qualify_the_evidence_and_leave_no_row_held_out(discretize):
    frame = pd.DataFrame({"a": np.arange(100) / 2, "y": np.arange(100) > 40})
    table = rg.DecisionTable.from_frame(frame, discretize=discretize)
    assert "The evidence is overstated" in " ".join(rg.reduce(table, "significant").notes)
    rules = rg.induce_rules(table)
    assert rules.held_out is None
    assert "the cuts in 'a' were chosen by the classes" in rules.notes[0]


def test_rules_have_a_held_out_accuracy_only_if_no_cell_was_filled_by_class():
    frame = noise(1).assign(few0=np.arange(300) % 3)
    table = rg.DecisionTable.from_frame(frame, on_missing="fill_by_class")
    assert rg.induce_rules(table).held_out is None
    assert rg.induce_rules(table, attributes="few0").held_out.accuracy < 0.6
    closest = rg.DecisionTable.from_frame(frame, on_missing="fill_closest")
    assert rg.induce_rules(closest).held_out.accuracy < 0.6
