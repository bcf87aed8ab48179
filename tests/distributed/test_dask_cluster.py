"""The cluster that a command starts, and a user's cluster that it joins."""

import json
import os
import shutil
import signal
import subprocess
from http.client import HTTPConnection, HTTPException

import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.batches import inputs, on_cluster
from roughgpu.batches.tasks import Task
from roughgpu.distributed import dask_cluster
from tests.helpers.batches import batch, results
from tests.helpers.commands import COMMAND, WEATHER, run

distributed = pytest.importorskip("distributed")

PRIVATE = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def listening():
    """The hosts and ports of this process and its descendants."""
    import psutil

    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    living = [process for process in processes if process.status() != psutil.STATUS_ZOMBIE]
    sockets = [socket for process in living for socket in process.net_connections("tcp")]
    return {tuple(socket.laddr) for socket in sockets if socket.status == psutil.CONN_LISTEN}


def answers_http(host, port):
    connection = HTTPConnection(host, port, timeout=10)
    try:
        connection.request("GET", "/health")
        connection.getresponse()
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
    return True


def test_our_cluster_admits_only_its_client_and_serves_no_http():
    before = listening()
    with dask_cluster.asked_for(1, False, None) as client:
        client.restart()  # so the worker is one that its nanny has replaced
        assert client.submit(abs, -1).result() == 1
        opened = listening() - before
        assert [host for host, _ in opened] == ["127.0.0.1"] * 3  # scheduler, nanny and worker
        stranger = distributed.Security.temporary().get_connection_args("client")
        for host, port in opened:
            assert not answers_http(host, port)
            for scheme, credentials in ("tcp", {}), ("tls", stranger):
                address = f"{scheme}://{host}:{port}"
                with pytest.raises(OSError):  # noqa: PT011
                    client.sync(distributed.comm.connect, address, timeout=0.5, **credentials)
        with pytest.raises(OSError, match="tcp://"):
            distributed.Client(client.scheduler.address.replace("tls:", "tcp:"), timeout=1)


def tls_settings(client, folder):
    """Dask's variables that give another process the credentials of a client."""
    settings = {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}
    for name in "ca_file", "client__cert", "client__key":
        (folder / name).write_text(getattr(client.security, f"tls_{name.replace('__', '_')}"))
        settings[f"DASK_DISTRIBUTED__COMM__TLS__{name.upper()}"] = str(folder / name)
    return os.environ | settings


def test_a_scheduler_with_tls(write, tmp_path):
    pd.read_csv(write(WEATHER)).to_parquet(table := tmp_path / "table.parquet")
    with dask_cluster.asked_for(1, False, None) as client:
        address, settings = client.scheduler.address, tls_settings(client, tmp_path)
        command = [*COMMAND, "reduce", table, "--json", "--scheduler"]
        printed = subprocess.check_output([*command, address.removeprefix("tls://")], env=settings)
        refused = subprocess.run([*command, address], capture_output=True, text=True)
    assert json.loads(printed)["attributes"] == ["n"]
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 2)
    assert "distributed.comm.tls" in refused.stderr


@pytest.mark.parametrize("command", ["reduce", "batch"])
def test_an_adaptive_cluster_without_workers(write, tmp_path, command):
    pd.read_csv(write(WEATHER)).to_parquet(table := tmp_path / "table.parquet")
    options = ["--out", tmp_path / "out"] if command == "batch" else []
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **PRIVATE) as cluster:
        cluster.adapt(minimum=0, maximum=1)
        result = run(command, table, *options, "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 0
    assert result.stdout.startswith("1 done" if options else "Exact reduct")


def test_a_cluster_that_never_gets_a_worker(write, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_cluster, "PATIENCE", 0.1)
    with distributed.LocalCluster(n_workers=0, **PRIVATE) as cluster:
        scheduler = "--scheduler", cluster.scheduler_address
        status, _, said = batch(tmp_path / "out", write(WEATHER), *scheduler)
    assert (status, "gets workers" in said) == (1, True)


def test_a_killed_dask_worker(tables, tmp_path):
    for n in range(4, 60):
        shutil.copy(tables / f"t{n % 4}.csv", tables / f"t{n}.csv")
    out = tmp_path / "out"
    with dask_cluster.asked_for(2, False, None) as client:
        victim = min(client.run(os.getpid).values())
        command = [*COMMAND, "batch", tables, "--out", out, "--scheduler", client.scheduler.address]
        settings = tls_settings(client, tmp_path)
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, env=settings
        ) as process:
            while b"attribute" not in (process.stderr.readline() or b"attribute"):
                pass
            os.kill(victim, signal.SIGKILL)
            process.stderr.read()
    assert process.returncode == 0
    assert batch(tmp_path / "clean", tables, "--workers", 1)[0] == 0
    assert results(out) == results(tmp_path / "clean")


def test_a_cluster_that_loses_every_worker(write, monkeypatch):
    monkeypatch.setattr(on_cluster, "PATIENCE", 0)
    (entry,) = inputs.entries([str(write(WEATHER))], {})
    task = Task(0, entry, {"resemblance": None}, rg.get_config())
    with (
        distributed.LocalCluster(n_workers=0, **PRIVATE) as cluster,
        distributed.Client(cluster) as client,
    ):
        (outcome,) = on_cluster.on_cluster(client, [task], None)
    assert "no worker" in outcome.error
