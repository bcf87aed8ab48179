"""A stopped search for itemsets or rules gives true ones, and says that it is incomplete."""

import itertools
import json
import pickle
import warnings

import numpy as np
import pytest
from typer.testing import CliRunner

import roughgpu as rg
from roughgpu.association import search, splitting
from roughgpu.cli.app import app
from roughgpu.utils.deadline import Deadline, OutOfTimeError

BASKETS = np.random.default_rng(0).random((60, 9)) < 0.6


@pytest.fixture(params=[OutOfTimeError, KeyboardInterrupt])
def stop_after(request, monkeypatch, backend):
    """Gives a function that has the search stopped at one of its checks, which are many."""
    monkeypatch.setattr(search, "BATCH", 40)
    monkeypatch.setattr(splitting, "BATCH_ENTRIES", 200)
    if backend != "numpy":
        monkeypatch.setattr("roughgpu.association.depth_first.STEP_RECORDS", 2)

    def stop_after(n_checks):
        checks = itertools.count()

        def check(self, is_empty_handed=False):
            if next(checks) == n_checks:
                raise request.param

        monkeypatch.setattr(Deadline, "check", check)

    with rg.config_context(threads=1):
        yield stop_after


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("mine", [rg.frequent_itemsets, rg.association_rules])
def test_a_stopped_search_gives_a_true_part(stop_after, mine, kind):
    options = {"min_confidence": 0.3} if mine is rg.association_rules else {}
    whole = mine(BASKETS, min_count=9, kind=kind, time_limit=600, **options)
    assert whole.complete
    stop_after(8)
    with pytest.warns(rg.IncompleteWarning, match="only some of the"):
        part = mine(BASKETS, min_count=9, kind=kind, time_limit=600, **options)
    assert set() < set(part) < set(whole)
    for result in part, part[:1], pickle.loads(pickle.dumps(part)):
        assert result.complete is result.to_dict()["complete"] is False
        assert "incomplete" in repr(result)


def test_rules_of_incomplete_itemsets_are_incomplete(backend):
    with pytest.warns(rg.IncompleteWarning, match="time limit of 0 s"):
        itemsets = rg.frequent_itemsets(BASKETS, time_limit=0)
    with pytest.warns(rg.IncompleteWarning, match="itemsets are incomplete"):
        assert not rg.association_rules(itemsets).complete


def test_making_rules_is_stopped_too():
    with pytest.warns(rg.IncompleteWarning):
        assert not rg.association_rules(rg.frequent_itemsets(BASKETS), time_limit=0).complete


def test_each_stopped_search_of_a_loop_warns():
    rg.frequent_itemsets(BASKETS)  # since an import makes Python forget the warnings so far
    with warnings.catch_warnings(record=True) as issued:
        warnings.simplefilter("default")
        for _ in range(3):
            rg.frequent_itemsets(BASKETS, time_limit=0)
    assert [(w.category, w.filename) for w in issued] == [(rg.IncompleteWarning, __file__)] * 3


def test_a_pickle_from_before_time_limits_is_complete():
    del (itemsets := rg.frequent_itemsets(BASKETS)).complete
    assert pickle.loads(pickle.dumps(itemsets)).to_dict()["complete"] is True


def test_the_command_prints_what_it_has_and_fails():
    arguments = ["associate", "-", "--json", "--time-limit", "0"]
    outcome = CliRunner().invoke(app, arguments, input="a,b\nx,y\nx,y\n")
    assert (outcome.exit_code, json.loads(outcome.stdout)["complete"]) == (124, False)
    assert "stopped the search" in outcome.stderr


def test_the_command_says_that_its_export_is_incomplete(tmp_path):
    arguments = ["associate", "-", "--time-limit", "0", "--export", str(tmp_path / "rules.csv")]
    outcome = CliRunner().invoke(app, arguments, input="a,b\nx,y\nx,y\n")
    assert "rules.csv. The file is incomplete." in outcome.stderr
