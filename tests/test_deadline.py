"""Time limits and Ctrl-C, on a clock that the tests set."""

import math
import warnings

import pytest
import typer

import roughgpu as rg
from roughgpu.cli.running import failing_if_incomplete, working
from roughgpu.utils import deadline as deadlines
from roughgpu.utils.deadline import Deadline


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(deadlines, "monotonic", lambda: now[0])
    return now


def interrupt():
    raise KeyboardInterrupt


def test_a_search_stops_when_its_time_is_up(clock):
    deadline, steps = Deadline(2.5), []
    with deadline.stopping():
        for clock[0] in range(10):
            deadline.check()
            steps.append(deadline.seconds_left)
    assert steps == [2.5, 1.5, 0.5]
    assert not deadline.is_complete
    with pytest.warns(rg.IncompleteWarning, match="limit of 2.5 s stopped the search. Some lack."):
        deadline.warn_if_stopped("Some lack.")


def test_a_search_that_ends_is_complete_however_late(clock):
    deadline = Deadline(1)
    with deadline.stopping():
        clock[0] = 5
    with warnings.catch_warnings(action="error"):
        deadline.warn_if_stopped("Some lack.")
    assert deadline.is_complete


def test_a_limit_too_large_for_a_float_is_no_limit():
    assert Deadline(10**400).seconds_left == math.inf
    with pytest.raises(rg.InputError, match="seconds from 0"):
        Deadline(-(10**400))


def test_ctrl_c_leaves_no_time():
    deadline = Deadline()
    assert deadline.seconds_left == math.inf
    with deadline.stopping():
        interrupt()
    assert (deadline.is_complete, deadline.seconds_left) == (False, 0)


def test_a_search_that_is_empty_handed_for_long_gives_advice_once(clock):
    deadline = Deadline(None, "Ask for less.")
    with warnings.catch_warnings(record=True, action="always") as caught:
        clock[0] = 60  # as while compiling
        deadline.check(is_empty_handed=True)
        assert not caught
        for clock[0] in range(61, 80):
            deadline.check(is_empty_handed=True)
    assert [str(w.message) for w in caught] == [
        "The search has found nothing in 10 s. Ask for less."
    ]


@pytest.mark.parametrize("time_limit", [-1, math.nan, True, "5"])
def test_a_time_limit_is_a_number_of_seconds(time_limit):
    with pytest.raises(rg.InputError, match="time_limit must be a number of seconds"):
        Deadline(time_limit)


@pytest.mark.parametrize(("is_interrupted", "status"), [(False, 124), (True, 130)])
def test_a_command_prints_an_incomplete_result_and_then_fails(is_interrupted, status, capsys):
    def command():
        with failing_if_incomplete():
            with working("numpy"):
                deadline = Deadline(0)
                with deadline.stopping():
                    interrupt() if is_interrupted else deadline.check()
                deadline.warn_if_stopped("Some lack.")
            print("the result")

    with pytest.raises(typer.Exit) as stop:
        command()
    assert stop.value.exit_code == status
    printed = capsys.readouterr()
    assert printed.out == "the result\n"
    assert printed.err.endswith("stopped the search. Some lack.\n")
