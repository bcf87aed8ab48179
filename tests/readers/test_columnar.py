"""Parquet as other programs write it, alone, in a folder, and on shards."""

import json
import subprocess
import sys
from datetime import date, datetime
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import roughgpu as rg
from tests.helpers.commands import run
from tests.helpers.generate import contents, decoded

CLASSES = ["p", "q", "p"]
DAYS = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 1, 31, 3, 4, 5, 6)]
MONTHS = pd.PeriodIndex(["2024-02", "2024-01", None], freq="M")
SPANS = pd.interval_range(0, 3)
ENDLESS = [date.max, date.min, date(1970, 1, 1)]
KEYS = [UUID(int=2), UUID(int=1), None]
COLUMNS = {
    "delta": (
        ["ab", "abc", None],
        {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
        ["ab", "abc", None],
    ),
    "delta lengths": (
        ["ab", "abc", None],
        {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"},
        ["ab", "abc", None],
    ),
    "int96": (DAYS, {"use_deprecated_int96_timestamps": True, "store_schema": False}, DAYS),
    "infinite days": (pa.array([2**31 - 1, 1 - 2**31, 0], pa.date32()), {}, ENDLESS),
    "periods": (pa.array(MONTHS.array), {}, [*MONTHS[:2], None]),
    "intervals": (pa.array(SPANS.array), {}, list(SPANS)),
}
if hasattr(pa, "uuid"):
    COLUMNS["uuid"] = pa.array([key and key.bytes for key in KEYS], pa.uuid()), {}, KEYS


def save(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.table(table), path, **options)
    return path


@pytest.fixture(scope="module")
def scheduler():
    """With a worker in another process, which has not met pandas' types."""
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_reads_alike_everywhere(tmp_path, scheduler, kind):
    import distributed

    from roughgpu.distributed.build import from_parquet
    from roughgpu.readers.options import checked

    values, options, expected = COLUMNS[kind]
    table = pa.table({"a": values, "class": CLASSES})
    whole = save(tmp_path / "whole.parquet", table, **options)
    save(tmp_path / "parts/000000_0", table[:1], **options)
    save(tmp_path / "parts/000001_0", table[1:], **options)
    for path in whole, tmp_path / "parts":
        read = rg.read_table(path)
        assert decoded(read, "a") == expected
        with distributed.Client(scheduler):
            sharded = from_parquet(str(path), "auto", checked({})[1])
            assert sharded.encoder.domains == read.domains


def test_periods_in_a_process_that_has_not_met_them(tmp_path):
    table = pa.table({"a": MONTHS.array, "class": CLASSES})
    pyarrow.feather.write_feather(table, tmp_path / "t.feather")
    save(tmp_path / "parts/0", table)
    tables = [f"rg.read_table({name!r})" for name in ("parts/0", "parts", "t.feather")]
    tables.append("rg.DecisionTable.from_frame(pq.ParquetFile('parts/0').read(), 'class')")
    for read in tables:
        script = f"import pyarrow.parquet as pq, roughgpu as rg; print(*{read}.domains['a'].values)"
        printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
        assert printed == "2024-01 2024-02 None\n"


def test_rules_over_periods_are_saved(tmp_path):
    path = save(tmp_path / "t.parquet", {"a": MONTHS.array, "class": CLASSES})
    rg.induce_rules(rg.read_table(path)).save(tmp_path / "rules.json")
    assert list(rg.load_rules(tmp_path / "rules.json").predict(path)) == CLASSES


def test_periods_are_written_as_they_print(tmp_path):
    path = save(tmp_path / "t.parquet", {"a": MONTHS.array, "class": CLASSES})
    result = run("reduce", path, "--json", "--output", tmp_path / "kept.csv")
    assert json.loads(result.stdout)["attributes"] == ["a"]
    assert decoded(rg.read_table(tmp_path / "kept.csv"), "a") == ["2024-02", "2024-01", None]


def test_parts_are_known_by_their_content(tmp_path):
    names = "000002_0", "000010_0", "a.parquet", "b.parquet.gzip", "c.c000"
    for number, name in enumerate([*names, "a.parquet.bak", "_metadata", ".000002_0.crc"]):
        save(tmp_path / name, {"n": [number]})
    (tmp_path / "README").write_text("These are the parts.")
    (tmp_path / "000003_0").touch()  # as Hive writes a part without rows
    assert decoded(rg.read_table(tmp_path, "n"), "n") == [0, 1, 2, 3, 4]
    (tmp_path / "000003_0").write_bytes(bytes(100))
    with pytest.raises(rg.InputError, match="000003_0"):
        rg.read_table(tmp_path, None)


def test_linked_folders_are_read_once(tmp_path):
    save(tmp_path / "table/new/part", {"n": [1]})
    save(tmp_path / "elsewhere/part", {"n": [2]})
    for name, target in ("latest", "table/new"), ("old", "elsewhere"), ("up", ""):
        (tmp_path / "table" / name).symlink_to(tmp_path / target)
    assert decoded(rg.read_table(tmp_path / "table", None), "n") == [1, 2]


def test_the_names_of_folders_keep_their_codes(tmp_path):
    for zone, month in ("007", "01"), ("7", "12"), ("__HIVE_DEFAULT_PARTITION__", "12"):
        save(tmp_path / f"zone={zone}/month={month}/a%20b=c%2Fd/part", {"n": [0]})
    assert contents(rg.read_table(tmp_path, None))[2] == {
        "n": [0, 0, 0],
        "zone": ["007", "7", None],
        "month": [1, 12, 12],
        "a b": ["c/d"] * 3,
    }


def test_a_key_that_the_files_hold_too(tmp_path):
    for day in 1, 2:
        save(tmp_path / f"n={day}/day=2024-01-0{day}/0", {"n": [day], "day": [date(2024, 1, day)]})
    expected = {"n": [1, 2], "day": [date(2024, 1, 1), date(2024, 1, 2)]}
    assert contents(rg.read_table(tmp_path, None))[2] == expected


def test_a_delta_table_is_read_only_if_no_row_was_removed(tmp_path, write):
    save(tmp_path / "part-0.parquet", {"n": [1]})
    (tmp_path / "_delta_log").mkdir()
    write('{"add":{"path":"part-0.parquet"}}', f"_delta_log/{0:020}.json")
    assert rg.read_table(tmp_path, None).n_rows == 1
    write('{"remove":{"path":"part-0.parquet"}}', f"_delta_log/{1:020}.json")
    with pytest.raises(rg.InputError, match="Delta Lake"):
        rg.read_table(tmp_path, None)
