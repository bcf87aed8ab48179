"""Workers that each have a GPU are dealt their next tables, and read those ahead."""

import sys

import pytest

import roughgpu as rg
from roughgpu.batches import inputs, on_cluster, supervisor
from roughgpu.batches.tasks import Task

distributed = pytest.importorskip("distributed")

LOGGING = """
import os, runpy, threading, pathlib, roughgpu as rg
from roughgpu.batches import reading
reading.MIN_FILE_BYTES = 0
read_table, reduce = rg.read_table, rg.reduce

def logged_read(path):
    with open({log!r}, "a") as log:
        print(pathlib.Path(path).stem, threading.current_thread().daemon, os.getpid(), file=log)
    return read_table(path)

rg.read_table, rg.reduce = logged_read, lambda table, method: reduce(table, method, backend="numpy")
runpy.run_module("roughgpu.batches.child", run_name="__main__")
"""


@pytest.mark.parametrize(("n_tasks", "n_workers"), [(1, 3), (3, 3), (7, 1), (40, 3)])
def test_each_task_is_dealt_once_and_follows_as_announced(n_tasks, n_workers):
    hands = on_cluster._Hands([Task(n, None, {}, None) for n in range(n_tasks)], range(n_workers))
    turns = [[hands.next_for(worker) for worker in range(n_workers)] for _ in range(n_tasks)]
    by_worker = [[*filter(None, tasks)] for tasks in zip(*turns, strict=True)]
    assert sorted(task.number for tasks in by_worker for task in tasks) == [*range(n_tasks)]
    assert max(map(len, by_worker)) <= n_tasks // n_workers + 2
    for tasks in by_worker:
        numbers = [task.number for task in tasks]
        for after, task in enumerate(tasks, 1):
            announced = [other.number for other in task.upcoming]
            assert announced == numbers[after:][: min(len(announced), supervisor.MAX_AHEAD)]


def test_workers_read_ahead_and_another_stands_in_for_one_that_is_lost(
    write, tmp_path, monkeypatch
):
    log, paths = tmp_path / "log", [str(write("a,y\n0,0\n1,1\n", f"t{n}.csv")) for n in range(8)]
    monkeypatch.setattr(supervisor, "COMMAND", [sys.executable, "-c", LOGGING.format(log=str(log))])
    config = rg.get_config(backend="cuda", threads=4)
    entries = enumerate(inputs.entries(paths, {"method": "resemblance"}))
    tasks = [Task(number, entry, {"resemblance": None}, config) for number, entry in entries]
    private = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "processes": False,
        "protocol": "tcp://",
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **private) as cluster,
        distributed.Client(cluster) as client,
    ):
        outcomes = list(on_cluster.on_cluster(client, tasks, None, None))
        assert sorted((o.number, o.status) for o in outcomes) == [(n, "done") for n in range(8)]
        names, are_ahead, children = zip(*map(str.split, log.read_text().splitlines()), strict=True)
        assert (len(names), len(set(children))) == (8, 2)
        assert are_ahead.count("True") >= 3  # the first hands have three tables and two

        later = on_cluster.on_cluster(client, tasks, None, None)
        outcomes = [next(later)]
        client.retire_workers(sorted(client.nthreads())[:1], close_workers=True)
        outcomes += later
        assert sorted((o.number, o.status) for o in outcomes) == [(n, "done") for n in range(8)]
