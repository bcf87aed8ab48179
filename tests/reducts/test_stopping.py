"""Searches for reducts that a time limit or Ctrl-C stops, at each point where they look up."""

import itertools
import json
import pickle
import warnings

import numpy as np
import pytest
from typer.testing import CliRunner

import roughgpu as rg
from roughgpu.cli.app import app
from roughgpu.reducts.dynamic import quick
from roughgpu.reducts.enumeration import comparison, stack
from roughgpu.utils import deadline
from tests.helpers.generate import table_of


def random_table(n_rows, n_attributes, n_values=3):
    rng = np.random.default_rng(0)
    return table_of(rng.integers(0, n_values, (n_rows, n_attributes)), rng.integers(0, 2, n_rows))


@pytest.fixture(params=[deadline.OutOfTimeError, KeyboardInterrupt])
def stopped_results(request, monkeypatch):
    """Gives the results of a call that is stopped at ever later checks, until it is complete."""
    monkeypatch.setattr(comparison, "MIN_PRICE", 1_000_000)
    monkeypatch.setattr(stack, "WORK_A_CALL", 3000)

    def results(call):
        for n_checks in (int(1.5**i) for i in itertools.count(1)):
            checks = itertools.count(1)

            def check(*_, checks=checks, n_checks=n_checks):
                if next(checks) == n_checks:
                    raise request.param

            monkeypatch.setattr(deadline.Deadline, "check", check)
            with warnings.catch_warnings(record=True, action="always") as caught:
                result = call()
            if result.complete:
                assert not caught
                return
            (warning,) = caught
            assert (warning.category, warning.filename) == (rg.IncompleteWarning, __file__)
            assert warning.message.interrupted == (request.param is KeyboardInterrupt)
            assert result.to_dict()["complete"] is False
            assert not pickle.loads(pickle.dumps(result)).complete
            yield result

    return results


def test_a_stopped_listing_has_only_reducts(stopped_results):
    table = random_table(60, 14)
    whole, lengths = set(rg.all_reducts(table)), []
    for reducts in stopped_results(lambda: rg.all_reducts(table)):
        assert len(reducts) == len(set(reducts) & whole)
        assert "incomplete" in str(reducts)
        lengths.append(len(reducts))
    assert lengths[0] == 0 < lengths[-1]


def test_a_stopped_search_for_the_shortest_has_a_reduct_and_a_bound(stopped_results):
    table = random_table(60, 20)
    length, bounds = len(rg.shortest_reduct(table)), set()
    for best in stopped_results(lambda: rg.shortest_reduct(table)):
        assert rg.is_reduct(table, best)
        assert best.lower_bound <= length <= len(best)
        assert best.proven == (best.lower_bound == len(best))
        assert ("incomplete" if best.proven else "unproven") in str(best)
        bounds.add(best.lower_bound)
    assert len(bounds) > 2


def test_stopped_dynamic_reducts_have_their_true_stability(stopped_results, monkeypatch):
    monkeypatch.setattr(quick, "FIRST_CANDIDATES", 16)
    table, options = random_table(30, 9, 4), {"levels": [0.9], "per_level": 6}
    whole, counts = rg.dynamic_reducts(table, **options), []
    for dynamic in stopped_results(lambda: rg.dynamic_reducts(table, **options)):
        stable = [pair for pair in whole.stability.items() if pair[0] in dynamic.stability]
        assert [*dynamic.stability.items()] == stable
        assert dynamic.ordinary.keys() == dynamic.stability.keys() & whole.ordinary.keys()
        assert (dynamic.core, dynamic.core_stability) == ((), {})
        assert "incomplete" in str(dynamic)
        counts.append(len(dynamic.stability))
    assert any(0 < count < len(whole.stability) for count in counts)


def test_no_time_still_gives_a_reduct():
    table = random_table(300, 60, 2)
    with pytest.warns(rg.IncompleteWarning, match="time limit of 0 s"):
        best = rg.shortest_reduct(table, time_limit=0)
    assert rg.is_reduct(table, best)
    assert (best.proven, best.lower_bound) == (False, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (rg.all_reducts, r"found [\d,]+ reducts? in \d+ s.*max_length="),
        (rg.dynamic_reducts, r"found [\d,]+ reducts? in.*max_length="),
        (rg.shortest_reduct, r"has \d+ to \d+ attributes.*time_limit="),
    ],
)
def test_a_slow_search_says_what_to_narrow(monkeypatch, call, message):
    monkeypatch.setattr(deadline, "monotonic", itertools.count().__next__)
    with warnings.catch_warnings(action="error"), pytest.raises(rg.SlowWarning, match=message):
        call(random_table(300, 70, 2))


@pytest.mark.parametrize(
    ("command", "status"), [(["reducts"], 124), (["dynamic"], 124), (["reducts", "--shortest"], 0)]
)
def test_the_commands_say_that_they_were_stopped(command, status):
    result = CliRunner().invoke(app, [*command, "example:digits", "--time-limit", "0", "--json"])
    assert (result.exit_code, json.loads(result.stdout)["complete"]) == (status, False)
    assert "The time limit of 0 s stopped the search." in result.stderr


def test_sets_that_fall_short_are_called_so_when_the_cores_are_stopped(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("roughgpu.reducts.dynamic.family.Family.core", interrupt)
    table = rg.DecisionTable.from_arrays([[0, 0], [1, 0], [0, 1]], ["no", "yes", "yes"])
    with pytest.warns(rg.IncompleteWarning):
        result = rg.dynamic_reducts(table, samples=[[0, 1], [0, 2]])
    assert "was stopped. The most stable found:" in " ".join(repr(result).split())


@pytest.mark.parametrize("bound", [0, 1])
def test_a_lower_bound_is_printed_only_if_it_says_something(bound):
    shortest = rg.ShortestReduct(("a", "b"), False, bound, {}, "y", "positive", "cpu", False)
    assert ("None has fewer" in repr(shortest)) == bool(bound)
