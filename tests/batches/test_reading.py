"""The next tables are read while the present one is reduced, and each still fails by itself."""

import queue
import sys
from collections import defaultdict
from dataclasses import replace
from multiprocessing.connection import Connection
from types import SimpleNamespace

import pytest

import roughgpu as rg
from roughgpu.batches import child, inputs, memory, reading, supervisor
from roughgpu.batches.tasks import Task
from tests.helpers.batches import batch, results, written

PATIENCE = 60
FAULTY = """
import os, runpy, threading, collections, pathlib, roughgpu as rg
from roughgpu.batches import reading
reading.MIN_FILE_BYTES = 0
read_table, reduce, folder = rg.read_table, rg.reduce, pathlib.Path({folder!r})
begun, fed = collections.defaultdict(threading.Event), threading.Event()
names = sorted(path.stem for path in folder.glob("*.csv"))

def faulty_read(path):
    name, is_ahead = pathlib.Path(path).stem, threading.current_thread().daemon
    with open(folder / "log", "a") as log:
        print(name, "ahead" if is_ahead else "due", file=log)
    if "greedy" in name and is_ahead:
        fed.set()
    if "dies" in name:
        os.kill(os.getpid(), 9)
    if "hangs" in name:
        (folder / "late").touch()
        threading.Event().wait()
    begun[name].set()
    if "greedy" in name:
        raise MemoryError
    return read_table(path)

def faulty_reduce(table, method):
    later = names[names.index(table.attributes[0]) + 1 :]
    following = [name for name in later[:1] if not (folder / "out" / f"{{name}}.json").exists()]
    if following and any(thread.name.endswith("(_read)") for thread in threading.enumerate()):
        assert begun[following[0]].wait(60)
    if fed.is_set():
        raise MemoryError
    return reduce(table, method)

rg.read_table, rg.reduce = faulty_read, faulty_reduce
runpy.run_module("roughgpu.batches.child", run_name="__main__")
"""


@pytest.fixture
def faulty_batch(write, tmp_path, monkeypatch):
    """Runs a batch whose tables do as their names say. Gives its errors, and what it read when.

    A method does not end before the next table has been begun, and time is up once one hangs.
    """
    program, poll = FAULTY.format(folder=str(tmp_path)), Connection.poll

    def poll_until_late(connection, _):
        while not poll(connection, 0.01):
            if (tmp_path / "late").exists():
                (tmp_path / "late").unlink()
                return False
        return True

    def run(*names):
        paths = [write(f"{name},y\n0,0\n1,1\n", f"{name}.csv") for name in names]
        (tmp_path / "log").write_text("")
        _, counts, _ = batch(tmp_path / "out", *paths, "--backend", "numpy", "--timeout", 600)
        errors = {row["table"]: row["error"] for row in counts["results"] if row["error"]}
        return errors, (tmp_path / "log").read_text().splitlines()

    monkeypatch.setenv("ROUGHGPU_THREADS", "2")
    monkeypatch.setattr(supervisor, "COMMAND", [sys.executable, "-c", program])
    monkeypatch.setattr(Connection, "poll", poll_until_late)
    return run


def test_tables_are_read_ahead_once_and_not_when_they_are_done(faulty_batch, tmp_path):
    assert faulty_batch("b", "c") == ({}, ["b due", "c ahead"])
    stored = written(tmp_path / "out")
    assert faulty_batch("a", "b", "c")[1] == ["a due"]
    assert written(tmp_path / "out").items() > stored.items()


@pytest.mark.parametrize(
    ("name", "cause"), [("b-dies", "signal 9"), ("b-hangs", "600 s"), ("b-greedy", "Out of memory")]
)
def test_a_table_that_is_read_ahead_fails_alone(faulty_batch, name, cause):
    errors, log = faulty_batch("a", name, "c")
    assert list(errors) == [name]
    assert cause in errors[name]
    assert log == ["a due", f"{name} ahead", "a due", f"{name} due", "c due"]


def test_results_notes_and_errors_stay_with_their_tables(tables, tmp_path, monkeypatch):
    monkeypatch.setenv("ROUGHGPU_THREADS", "4")
    (tables / "t1.csv").write_text("a,class\n" + "0,p\n1,q\n" * (reading.MIN_FILE_BYTES // 8))
    (tables / "t2.csv").write_bytes(b"\x1f\x8b damaged")
    outcomes = []
    for budget in 0, 1:
        out = tmp_path / f"out{budget}"
        _, counts, said = batch(out, tables, "--backend", "numpy", "--read-ahead", budget)
        notes = [(out / f"t{n}.json").read_text().count("because of its name") for n in (0, 1, 3)]
        outcomes.append((counts["failed"], said, results(out), notes))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][0] == 1


@pytest.mark.parametrize("options", [["-1"], ["nan"], ["1", "--workers", "2"]])
def test_a_bad_budget(tables, tmp_path, options):
    status, _, said = batch(tmp_path / "out", tables, "--read-ahead", *options)
    assert (status, "--read-ahead" in said) == (2, True)


def first_task(folder, threads=4, budget=None):
    config = rg.get_config(threads=threads)
    tasks = [
        Task(number, entry, {"auto": None}, config)
        for number, entry in enumerate(inputs.entries([str(folder)], {}))
    ]
    return tasks[0]._replace(upcoming=tuple(tasks[1:]), budget=budget)


@pytest.mark.parametrize(
    ("backend", "threads", "min_bytes", "expected"),
    [
        ("cuda", 4, 0, [{1, 2, 3}]),
        ("cuda", 1, 0, [{1}]),
        ("numpy", 3, 0, [{1, 2}]),
        ("numpy", 1, 0, []),
        ("numpy", 4, reading.MIN_FILE_BYTES, []),
        ("cpu", 4, 0, []),
        ("auto", 4, 0, []),
    ],
)
def test_only_where_it_can_gain(tables, monkeypatch, backend, threads, min_bytes, expected):
    monkeypatch.setattr(reading, "MIN_FILE_BYTES", min_bytes)
    ahead, task, announced = reading.ReadAhead(), first_task(tables, threads), []
    ahead.start(task, backend, announced.append)
    taken = {other.number for other in task.upcoming if ahead.take(other)}
    assert (announced, taken) == (expected, set().union(*expected))


@pytest.mark.parametrize(
    ("sizes", "steps"),
    [
        ([3, 3, 4], [{1, 2, 3}, set(), set()]),
        ([6, 6, 4], [{1}, {2, 3}, set()]),
        ([1, 11, 1], [{1}, set(), {2, 3}]),
    ],
)
@pytest.mark.parametrize("budget", [10, None])
def test_the_budget(tables, monkeypatch, sizes, steps, budget):
    """Each step lists the tables that begin to be read before the next one is taken."""
    ahead, task, begun = reading.ReadAhead(), first_task(tables, budget=budget), queue.Queue()
    held = defaultdict(set)

    def read(loaded, other):
        with ahead._change:
            held[other.number] = {n for n, slot in ahead._slots.items() if slot.reserved}
        begun.put(other.number)
        return loaded

    monkeypatch.setattr(reading, "MIN_FILE_BYTES", 0)
    monkeypatch.setattr(reading, "with_table", read)
    monkeypatch.setattr(memory, "reading_bytes", lambda path: sizes[int(path[-5]) - 1])
    monkeypatch.setattr(memory, "free_bytes", lambda: 20)
    ahead.start(task, "cuda", lambda _: None)
    for other, step in zip(task.upcoming, steps, strict=True):
        assert {begun.get(timeout=PATIENCE) for _ in step} == step
        assert begun.empty()
        assert ahead.take(other)
    assert all(len(group) == 1 or sum(sizes[n - 1] for n in group) <= 10 for group in held.values())


def test_a_head_start_does_not_extend_the_time_limit(tables, monkeypatch):
    sent, task = [], first_task(tables)._replace(timeout=5)
    slow = reading.checked(task)._replace(seconds=6)
    monkeypatch.setattr(reading.ReadAhead, "take", lambda *_: slow)
    with pytest.raises(child.StepError, match="5 s") as raised:
        child._Worker(SimpleNamespace(send=sent.append))._do(task)
    assert (sent, raised.value.is_certain) == ([], False)


def test_auto_reads_ahead_after_a_table_has_gone_to_the_gpu(tables, monkeypatch):
    taken, expected, reduce = iter(["cuda", "numpy", "cpu", "cuda"]), [], rg.reduce
    monkeypatch.setattr(rg, "reduce", lambda *given: replace(reduce(*given), backend=next(taken)))
    monkeypatch.setattr(reading.ReadAhead, "start", lambda *given: expected.append(given[2]))
    worker, task = child._Worker(SimpleNamespace(send=id)), first_task(tables)
    for other in task, *task.upcoming:
        worker._do(other._replace(config=task.config._replace(backend="auto")))
    assert expected == ["auto", "cuda", "cuda", "cpu"]
