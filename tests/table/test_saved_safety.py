"""A saved table is written whole or not at all, and a damaged one gives no answer."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow.feather
import pytest

import roughgpu as rg
from roughgpu.cli.encode import encode
from roughgpu.cli.options import TableArguments
from roughgpu.readers.saved import checksums, container, table_file
from tests.helpers.tables import assert_same_table

from_arrays = rg.DecisionTable.from_arrays
KILLED = """
import os, signal, sys, roughgpu as rg
if sys.argv[2] == "named":
    del os.O_TMPFILE
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
table = rg.read_table(sys.argv[1])
table.append(table).save(sys.argv[1])
"""


@pytest.fixture
def table():
    X, y = [["a", 20], ["b", None], ["a", 50], ["c", 7]], ["no", "yes", None, "no"]
    return from_arrays(X, y, cuts={"x1": [30]}, weights=[1, 2, 3, 4], missing_class="drop")


@pytest.fixture
def path(tmp_path, table):
    table.save(path := tmp_path / "t.rgt")
    return path


@pytest.mark.parametrize("name", ["changed.rgt", "changed.feather"])
def test_a_changed_byte_is_an_error_or_changes_nothing(table, path, name):
    whole, changed, n_errors = path.read_bytes(), path.with_name(name), 0
    positions = range(0, len(whole), 3) if name.endswith("rgt") else range(1, 200)
    for position in positions:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << position % 8
        changed.unlink(missing_ok=True)
        changed.write_bytes(damaged)
        try:
            opened = rg.read_table(changed)
        except rg.InputError:
            n_errors += 1
        else:
            assert_same_table(opened, table)
            assert (opened.encoder, opened.notes) == (table.encoder, table.notes)
    assert n_errors > 0.8 * len(positions)


def test_a_file_that_is_cut_short(path):
    whole = path.read_bytes()
    for length in 0, 5, 8, 100, len(whole) // 2, len(whole) - 1:
        path.write_bytes(whole[:length])
        with pytest.raises(rg.InputError, match="is damaged, or no saved table"):
            rg.read_table(path)


def test_a_newer_version(table, path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(container, "VERSION", container.VERSION + 1)
        table.save(path)
    with pytest.raises(rg.InputError, match="Upgrade roughgpu"):
        rg.read_table(path)


@pytest.mark.parametrize("name", ["codes", "classes"])
@pytest.mark.parametrize("row", [0, 15])
def test_a_code_outside_its_domain_is_refused_whatever_the_checksum(table, path, name, row):
    array = getattr(table.encoded, name).copy()
    array[..., row] = 3
    replace(table, encoded=replace(table.encoded, **{name: array})).save(path, raw=False)
    with pytest.raises(rg.InputError, match=f"its {name} lie outside their domains"):
        rg.read_table(path)


def test_many_raw_cells_are_checked_when_they_are_used(path, monkeypatch):
    X = np.arange(60.0)[:, None] + 0.125
    from_arrays(X, np.arange(60) % 2).save(path)
    path.write_bytes(path.read_bytes().replace(X[5].tobytes(), (X[5] + 0.25).tobytes()))
    monkeypatch.setattr(table_file, "EAGER_BYTES", 0)
    opened = rg.read_table(path)
    with pytest.raises(rg.RoughGPUError, match="its raw cells have changed"):
        rg.evaluate(opened)


@pytest.mark.parametrize("shape", [(3, 1_100_000), (700, 4_000), (1, 5)])
def test_the_scan_sees_changes_and_exchanges(shape):
    rng = np.random.default_rng(0)
    matrix = rng.integers(1, rng.integers(9, 999, (shape[0], 1)), shape, np.uint16)
    scanned = checksums.scan(matrix)
    assert np.array_equal(scanned.maxima, matrix.max(axis=1))
    for step in 1, 4, 2048, 2**20:
        changed, position = matrix.copy(), rng.integers(matrix.size)
        changed.flat[position] += 1
        changed.flat[(position + step) % matrix.size] -= 1
        assert checksums.scan(changed).checksum != scanned.checksum
    assert checksums.scan(matrix[:, ::-1].copy()).checksum != scanned.checksum


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs Linux")
@pytest.mark.parametrize("draft", ["nameless", "named"])
def test_a_killed_writer_leaves_the_earlier_file(table, path, draft):
    whole = path.read_bytes()
    for _ in range(1 + (draft == "named")):
        killed = subprocess.run([sys.executable, "-c", KILLED, path, draft], check=False)
        assert killed.returncode == -signal.SIGKILL
    assert path.read_bytes() == whole
    assert len([*path.parent.iterdir()]) <= 2
    table.save(path)
    assert [*path.parent.iterdir()] == [path]


def test_a_full_disk_leaves_the_earlier_file(path):
    resource = pytest.importorskip("resource")
    whole, large = path.read_bytes(), from_arrays(np.arange(100_000)[:, None] % 2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(rg.RoughGPUError, match=r"Cannot write .*: File too large"):
            large.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], whole)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and groups")
def test_a_link_stays_and_its_file_keeps_who_may_read_it(table, path):
    (link := path.with_name("link.rgt")).symlink_to(path)
    group = 12_345 if os.geteuid() == 0 else max([os.getegid(), *os.getgroups()])
    os.chown(path, -1, group)
    path.chmod(0o640)
    table.append(table).save(link)
    assert link.is_symlink()
    assert rg.read_table(path).n_rows == 2 * table.n_rows
    assert (path.stat().st_mode & 0o777, path.stat().st_gid) == (0o640, group)


def test_appends_at_once_lose_no_rows(path):
    def append(number):
        (rows := path.with_name(f"{number}.csv")).write_text(f"x0,x1,y\nv{number},1,no\n")
        encode(TableArguments(), str(rows), str(path), append=True)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(append, range(6)))
    assert rg.read_table(path).domains["x0"].values[3:] == tuple(f"v{n}" for n in range(6))


def test_a_table_outlives_its_file(table, path):
    opened = rg.read_table(path)
    from_arrays([[0]]).save(path)
    path.unlink()
    assert_same_table(opened.append(opened), table.append(table))


def test_no_file_of_another_kind_is_replaced(table, tmp_path):
    pyarrow.feather.write_feather(table.to_frame()[["x0"]], feather := tmp_path / "other.rgt")
    (text := tmp_path / "rows.csv").write_text("roughgpu.table.\n1\n")
    for other in feather, text, tmp_path:
        with pytest.raises(rg.InputError, match="is no saved table, and would be lost"):
            table.save(other)
    with pytest.raises(rg.RoughGPUError, match="Cannot write"):
        table.save(tmp_path / "absent" / "t.rgt")


def test_the_checksums_of_large_tables_are_those_of_version_1():
    codes = (np.arange(6_600_000) ** 2 % 251).astype(np.uint8)
    assert [checksums.scan(codes.reshape(n, -1)).checksum for n in (2, 600)] == [
        1927591257,
        282127642,
    ]
