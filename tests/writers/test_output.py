"""The files that commands write, and the places where they refuse to."""

import csv
import errno
import json
import os
import subprocess
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.writers import originals, output
from tests.cli.test_commands import COMMAND, WEATHER, run
from tests.helpers.generate import contents, decoded

ENDINGS = [".csv", ".parquet", ".arff", ".xlsx"]
KEPT = ["size", "code", "word", "day", "at", "big"]


def reduce_to(path, target, keep=(), *options):
    kept = [word for name in keep for word in ("--keep", name)]
    return run("reduce", path, "--output", target, "--json", *kept, *options)


@pytest.fixture
def sample(write):
    rows = (
        f"{n % 2};{n};x;{f'{n},50' if n else 'NA'};00{n % 3};{['a, b', '?', 'é'][n % 3]};"
        f"{n + 1}.01.2024;2024-01-01 10:{n:02};{2**60 + 7 * n};{n % 2 + 1}\n"
        for n in range(30)
    )
    return write("class;id;same;size;code;word;day;at;big;n\n" + "".join(rows))


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_kept_columns_come_back_with_their_values(sample, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(originals, "BATCH_CELLS", 50)
    result = reduce_to(sample, target := tmp_path / f"out{ending}", KEPT, "--weights", "n")
    assert json.loads(result.stdout)["attributes"] == KEPT
    assert "Wrote 30 rows and 8 columns" in result.stderr
    options = {"discretize": "none", "numeric": "class"}
    before = rg.read_table(sample, ignore="same", weights="n", **options)
    after = rg.read_table(target, weights=None if ending == ".arff" else "n", **options)
    assert (contents(after), after.total_weight) == (contents(before), 45)
    assert [c.name for c in after.columns if c.role != "weights"] == [*KEPT, "class"]


def test_csv_keeps_what_was_typed(write, tmp_path):
    text = "a,b,class\n1.50,Yes,+\n1e3,yes,-\n?,,+\n-4%,NO,-\n"
    reduce_to(write(text), target := tmp_path / "out.csv", "ab", "--on-missing", "fill")
    assert target.read_text() == text
    reduce_to(write(text), target, "ab", "--on-missing", "drop")
    assert target.read_text() == text.replace("?,,+\n", "")


def test_feather_from_polars(tmp_path):
    pl = pytest.importorskip("polars")
    columns = {"a": pl.Series([*"uvu"], dtype=pl.Categorical), "y": [*"pqp"]}
    pl.DataFrame(columns).write_ipc(path := tmp_path / "in.feather")
    reduce_to(path, target := tmp_path / "out.csv")
    assert target.read_text() == "a,y\nu,p\nv,q\nu,p\n"


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "price": [Decimal("1.10"), None],
        "small": pa.array([1, 2], pa.int8()),
        "at": pa.array([1, 2], pa.timestamp("ms", "Asia/Tokyo")),
        "class": [True, False],
    }
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "in.parquet")
    for ending in ENDINGS:
        reduce_to(path, tmp_path / f"out{ending}", ["price", "small", "at"])
        assert decoded(rg.read_table(tmp_path / f"out{ending}"), "small") == [1, 2]
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet") == pa.table(columns)


FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=1+1", "{=A1}", "<r><t>x</t></r>", "http://a.b"]


def test_text_never_becomes_a_formula(write, tmp_path):
    import openpyxl

    path = write("=text,class\n" + "".join(f"{text},{n % 2}\n" for n, text in enumerate(FORMULAS)))
    reduce_to(path, tmp_path / "out.xlsx", ["=text"], "--nominal", 0)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(c.value, c.data_type) for c in cells] == [(t, "s") for t in ["=text", *FORMULAS]]
    assert "apostrophe" in reduce_to(path, tmp_path / "out.csv", (), "--nominal", 0).stderr
    written = [row[0] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert written == ["'" + text for text in ["=text", *FORMULAS[:5]]] + FORMULAS[5:]


def test_a_workbook_has_real_numbers_and_dates(sample, tmp_path):
    import openpyxl

    reduce_to(sample, tmp_path / "out.xlsx", KEPT)
    row = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[3]]
    moments = [datetime(2024, 1, 2), datetime(2024, 1, 1, 10, 1)]
    assert row == [1.5, "001", None, *moments, str(2**60 + 7), 1]


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".arff"])
@given(words=st.lists(st.text("ab ,'\"%\\{}?\n\té", max_size=4), min_size=2, max_size=6))
def test_any_text_written_then_read(tmp_path, ending, words):
    name, *words = (f"<{word}>" for word in words)
    columns = {name: words, "day": [date(2024, 1, 2)] * len(words), "class": ["p"] * len(words)}
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "in.parquet")
    reduce_to(path, target := tmp_path / f"out{ending}", [name, "day"])
    assert contents(rg.read_table(target))[2] == columns


def test_never_over_the_input(sample, tmp_path):
    before = sample.read_bytes()
    os.link(sample, tmp_path / "hard.csv")
    (tmp_path / "soft.csv").symlink_to(sample)
    for target in (sample, tmp_path / "hard.csv", tmp_path / "soft.csv"):
        result = reduce_to(sample, target)
        assert (result.exit_code, sample.read_bytes()) == (2, before)
        assert "is the input" in result.stderr
    assert reduce_to(f"{sample}/", sample).exit_code == 2
    assert "no folder" in reduce_to(sample, tmp_path / "absent" / "out.csv").stderr


def test_whole_or_not_at_all(sample, write, tmp_path, monkeypatch):
    def fill_the_disk(file, columns):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(output.WRITERS, ".csv", fill_the_disk)
    from roughgpu.writers import excel

    monkeypatch.setattr(excel, "MAX_ROWS", 29)
    for name, status, message in ("out.csv", 1, "No space"), ("out.xlsx", 2, "holds 29 rows"):
        result = reduce_to(sample, target := write("old", name))
        assert (result.exit_code, result.stdout, target.read_text()) == (status, "", "old")
        assert message in result.stderr
    assert len(list(tmp_path.iterdir())) == 3


WRITING = {
    "reduce": (["reduce"], "--output", ".parquet"),
    "report": (["reduce"], "--report", ".html"),
    "save": (["rules"], "--save", ".json"),
    "rules": (["rules"], "--export", ".csv"),
    "predict": (["predict", "saved.json"], "--output", ".csv"),
    "cluster": (["cluster", "-k", 2], "--output", ".csv"),
    "associate": (["associate"], "--export", ".csv"),
    "evaluate": (["evaluate", "--folds", 2], "--report", ".html"),
}


@pytest.fixture(params=WRITING)
def writing(request, tmp_path, monkeypatch):
    """A function that runs a command on the folder ``table``, and the ending of its output."""
    monkeypatch.chdir(tmp_path)
    Path("table").mkdir()
    columns = {"a": [*"uvuv"], "b": [*"xxyy"], "class": [*"pqpq"]}
    pyarrow.parquet.write_table(pa.table(columns), "table/part.parquet")
    run("rules", "table", "--save", "saved.json")
    command, option, ending = WRITING[request.param]
    return lambda target, table="table": run(*command, table, option, target), ending


def test_never_in_an_input_folder(writing):
    write_to, ending = writing
    for name in "table/deep", "elsewhere":
        Path(name).mkdir()
    Path(f"far{ending}").write_bytes(Path("table/part.parquet").read_bytes())
    links = {
        "alias": "table",
        f"into{ending}": f"table/new{ending}",
        "table/linked": "../elsewhere",
        "table/far.parquet": f"../far{ending}",
        "table/dangling.parquet": f"../soon{ending}",
        "table/up": "..",
    }
    for link, target in links.items():
        Path(link).symlink_to(target)
    stems = "table/part", "table/deep/new", "alias/new", "into", "elsewhere/new", "far", "soon"
    for table in "table", "alias/":
        for stem in stems:
            result = write_to(stem + ending, table)
            assert (result.exit_code, "part of the input" in result.stderr) == (2, True), stem
    for link in "table/dangling.parquet", "table/far.parquet":
        Path(link).unlink()
    assert write_to(f"table/../table-2{ending}").exit_code == 0


def test_a_read_only_output_is_refused_before_the_work(writing, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    write_to, ending = writing
    Path(f"old{ending}").touch(0o444)
    result = write_to(f"old{ending}", "absent.csv")
    assert (result.exit_code, "is read-only" in result.stderr) == (2, True)
    monkeypatch.setattr(Path, "touch", refuse)
    monkeypatch.setattr(Path, "unlink", refuse)
    result = write_to(f"new{ending}", "absent.csv")
    assert (result.exit_code, "Read-only file system" in result.stderr) == (2, True)


def test_an_earlier_output_is_replaced_and_named(writing):
    write_to, ending = writing
    results = [write_to(f"out{ending}") for _ in range(2)]
    assert [(r.exit_code, "will be replaced" in r.stderr) for r in results] == [(0, 0), (0, 1)]


@pytest.mark.parametrize(("option", "name"), [("--save", "package.json"), ("--report", "a.html")])
def test_a_file_of_another_program_is_not_replaced(write, option, name):
    result = run("rules", write(WEATHER), option, target := write("{}", name))
    assert (result.exit_code, "would be lost" in result.stderr) == (2, True)
    assert target.read_text() == "{}"


def test_never_over_the_names_file(write):
    names = write("p, q.\na: continuous.\n", "names.txt")
    result = run("rules", write("1,p\n2,q\n"), "--names", names, "--export", names)
    assert (result.exit_code, "is the input" in result.stderr) == (2, True)


def test_never_over_the_file_that_a_pipe_comes_from(write):
    def status(target):
        command = [*COMMAND, "reduce", "-", "--output", target]
        return subprocess.run(command, input=WEATHER.encode(), capture_output=True).returncode

    source, other = write(WEATHER), write("old", "other.csv")
    assert (status(source), source.read_text()) == (2, WEATHER)
    assert (status(other), other.read_text()) == (0, "n,play\n2,yes\n1,no\n1,no\n3,no\n")
