"""Compiling counts towards no time limit."""

import itertools
from collections import defaultdict
from types import SimpleNamespace

import numba
import pytest
from numba.core import event

from roughgpu.backends.config import get_config
from roughgpu.batches import supervisor
from roughgpu.batches.inputs import entries
from roughgpu.batches.pauses import Pauses
from roughgpu.batches.tasks import PAUSE, READY, RESUME, Task


@pytest.mark.parametrize(("timeout", "expected"), [(10, [10, 9, 8]), (None, [])])
def test_the_clock_stands_still_until_the_last_pause_ends(monkeypatch, timeout, expected):
    monkeypatch.setattr(supervisor, "monotonic", itertools.count().__next__)
    messages, waits = iter([PAUSE, PAUSE, RESUME, RESUME, PAUSE, RESUME, READY]), []
    parent = supervisor.Supervisor()
    parent._connection = SimpleNamespace(
        poll=lambda seconds: waits.append(seconds) or True, recv=messages.__next__
    )
    assert (parent._receive(timeout), waits) == (READY, expected)


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Nothing is compiled.")
def test_a_child_pauses_while_it_imports_and_compiles(monkeypatch):
    (entry,), sent = entries(["example:noisy"], {}), []
    task, pauses = Task(0, entry, {}, get_config()._replace(backend="cpu")), Pauses(sent.append)
    monkeypatch.setattr(event, "_registered", defaultdict(list))  # so that no listener stays
    pauses.prepare_for(task)
    pauses.prepare_for(task)
    numba.njit(lambda: 0)()
    assert sent == [PAUSE, RESUME] * 3
