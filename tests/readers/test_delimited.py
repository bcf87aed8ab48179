"""Delimited text, as people save it."""

import csv
import io
import os
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from roughgpu.readers import streams
from roughgpu.readers.text import arrow_blocks, column_store, rows
from tests.helpers.delimited_files import CLEAN, SPELLINGS
from tests.helpers.generate import contents, decoded, zipped

READ = {"colour": ["red", "blue", None], "size": [1, 2.5, None], "class": ["yes", "no", "no"]}


@pytest.fixture(params=["whole", "in pieces", "in bands"])
def pieces(request, monkeypatch):
    """Reads in blocks of a few bytes too, with no text kept in memory, and as if wide."""
    if request.param == "in bands":
        monkeypatch.setattr(rows, "BAND_WIDTH", 2)
    if request.param == "in pieces":
        monkeypatch.setattr(streams, "FIRST_CHUNK", 32)
        monkeypatch.setattr(streams, "GROWTH", 1)
        monkeypatch.setattr(arrow_blocks, "TASK_BYTES", 24)
        monkeypatch.setattr(arrow_blocks, "TASK_BYTES_A_COLUMN", 1)
        monkeypatch.setattr(rows, "TASK_BYTES_A_COLUMN", 1)
        monkeypatch.setattr(arrow_blocks, "MANY_VALUES", 1)
        monkeypatch.setattr(column_store, "MEMORY_BUDGET", 0)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(write, pieces, spelling):
    table = rg.read_table(write(SPELLINGS[spelling]))
    assert contents(table) == (("colour", "size"), "class", READ)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["é", "東京"]),
        ("cp1252", ["Größe", "São Paulo", "crème brûlée"]),
        ("cp1250", ["Łódź", "Kraków", "żółty"]),
        ("cp1251", ["Москва", "Пермь", "нет"]),
        ("cp932", ["東京", "はい", "ポーランド"]),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 100_000])
def test_encodings_wherever_they_first_show(write, encoding, words, plain_rows):
    text = "word,class\n" + "plain,x\n" * plain_rows + "".join(f"{word},y\n" for word in words)
    table = rg.read_table(write(text.encode(encoding)))
    assert decoded(table, "word")[plain_rows:] == words
    assert any("text was read as" in note for note in table.notes) == (encoding != "utf-8")


def test_a_few_accents_among_many_ascii_lines(write):
    text = "town,size,class\n" + "London,1,yes\n" * 3000 + "Łódź,2,no\nżółty,3,no\n"
    assert decoded(rg.read_table(write(text.encode("cp1250"))), "town")[-2:] == ["Łódź", "żółty"]


@pytest.mark.parametrize("values", [["Ely", "New York", "Rome", "Bath"], ["u", "x;y", "u", "v"]])
def test_one_column_is_not_split_at_a_rare_character(write, values):
    table = rg.read_table(write("\n".join(["place", *values])), None, header=True)
    assert decoded(table, "place") == values


def test_plain_ascii_with_commas_needs_no_detector(write, monkeypatch):
    for name in "chardet", "clevercsv":
        monkeypatch.setitem(sys.modules, name, None)
    table = rg.read_table(write("tools,home town,class\na;b,New York,p\na;b;c,Ely,q\n"))
    assert table.attributes == ("tools", "home town")


@pytest.mark.parametrize(
    ("content", "options", "name", "values"),
    [
        ("Weight, kg;colour;class\n60,5;r;a\n61,5;g;b\n", {}, "Weight, kg", [60.5, 61.5]),
        ("first name,class\nAnn B Lee,a b\nBo C Ray,c d\n", {}, "class", ["a b", "c d"]),
        ('a, b\n1, "x, y"\n2, z\n', {}, "b", ["x, y", "z"]),
        ('size,y\n5" disk,p\n3" disk,q\n', {}, "size", ['5" disk', '3" disk']),
        ("1,2,3\n0,1,1\n1,0,0\n", {}, "3", [1, 0]),
        ("0,1,2\n0,1,1\n1,0,2\n", {}, "2", [1, 2]),
        ("land,2020,2021,class\nx,5,6,p\ny,2020,8,q\n", {}, "2020", [5, 2020]),
        ("colour,y\nred,y\nblue,n\n", {}, "y", ["y", "n"]),
        ("#,a,y\n5,x,p\n3,x,q\n", {}, "#", [5, 3]),
        ("firm,n,y\nEsso,1,1\nShell,2,1\nTotal,4,0\n", {}, "firm", ["Esso", "Shell", "Total"]),
        ("a\tb\ty\nd\tc\tc\nc\tm\tc\n", {}, "a", ["d", "c"]),
        ("t,y\n" + "x" * 300_000 + ",p\n", {}, "t", ["x" * 300_000]),
        ("tools,y\n" + "A;B;C,p\nB;C;E,q\n" * 9, {}, "y", ["p", "q"] * 9),
        ('18.0  8  307.0\t"a b"\n15.0  6  350.0\t"c"\n', {"decision": 0}, "x3", ["a b", "c"]),
        ("a,b,y\n" + "u,v,p\nw,x,q\n" * 20, {}, "y", ["p", "q"] * 20),
        ("u,v,p\nw,x,q\n" * 20, {"decision": 2}, "x2", ["p", "q"] * 20),
        ("Study,2024,,\na,b,c,y\n" + "u,v,w,p\nu,x,w,q\n" * 2, {}, "y", ["p", "q"] * 2),
        ("| a | y |\n|---|---|\n| u | p |\n| v | q |\n", {}, "y", ["p", "q"]),
        ("0,1,2,y\n1,1,0,n\n0,1,2,y\n2,0,1,y\n", {"decision": 3}, "x0", [0, 1, 0, 2]),
        ("unknown,3,a\n1,2,b\n2,3,a\n", {"decision": 2}, "x1", [3, 2, 3]),
        ("who,age,y\nAnn,20,A\n\nCid,unknown,F\nDan,22,A\n", {}, "y", ["A", "F", "A"]),
        ("who,age,y\n\nAnn,old,C\n\nBob,30,B\n\nDan,22,A\n", {}, "y", ["C", "B", "A"]),
        ("q1,q2,y\nrefused,refused,refused\n1,2,1\n2,2,2\n", {}, "y", ["refused", "1", "2"]),
        ("q1,y\nHow old are you?,Are you well?\n" + "1,p\n2,q\n" * 5, {}, "q1", [1, 2] * 5),
        (",Unnamed: 0,a,y\n0,0,u,p\n1,1,v,q\n", {}, "a", ["u", "v"]),
        ("C# years,S#1,y\n1,a,p\n2,b,q\n", {}, "S#1", ["a", "b"]),
        ("a:y\n1:p\n", {"separator": ":"}, "a", [1]),
        ("a,y\nΩ,p\n".encode("mac_roman"), {"encoding": "mac_roman"}, "a", ["Ω"]),
        ("a,b\nc,d\n", {"header": False, "decision": "last"}, "x1", ["b", "d"]),
        ("5,6\n5,6\n7,6\n", {"header": True}, "5", [5, 7]),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_files_that_invite_a_misreading(write, content, options, name, values):
    assert decoded(rg.read_table(write(content), **options), name) == values


@pytest.mark.parametrize(
    "content",
    [
        "5.1,3.5,x\n4.9,3.0,x\n",
        "1.5,2.5,3.5\n1.2,2.1,3\n",
        "5.1,?,a\n4.9,3,a\n4,2,b\n",
        "5.1,,a\n4.9,3,a\n4,2,b\n",
        "r1,5.1,3.5,a\nr2,4.9,3,a\n",
        "red,big,yes\nblue,small,no\nred,small,yes\n",
        "2024-01-05,3,a\n2024-01-06,4,b\n",
        "5more,low,high,bad\n2,low,high,bad\n3,low,low,bad\n4,high,high,good\n5more,low,low,bad\n",
    ],
)
@pytest.mark.parametrize("title", ["", "Survey\n"])
def test_a_file_without_names_needs_its_decision(write, title, content):
    path = write(title + content)
    with pytest.raises(rg.InputError, match=r"(?s)no column names.*--decision NAME, first, last"):
        rg.read_table(path)
    table = rg.read_table(path, "first")
    assert (table.n_rows, table.decision) == (content.count("\n"), "x0")


words = st.text('ab ,;"\né', min_size=1, max_size=5).map(lambda word: f"<{word}>")


@given(
    written=st.lists(st.tuples(words, words), min_size=1, max_size=60),
    separator=st.sampled_from(",;\t| "),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_written_then_read(write, pieces, written, separator, line_end, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("a", "b"), *written])
    table = rg.read_table(write(text.getvalue()), "b", nominal="a", separator=separator)
    assert list(zip(decoded(table, "a"), decoded(table, "b"), strict=True)) == written


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n,,\n", {}, "is empty"),
        ("a,b\n", {}, "header but no rows"),
        ("a,b", {}, "header but no rows"),
        ("a,b\n\n,\n", {}, "header but no rows"),
        ("a,b\n1,2\n\n3\n", {}, "Line 4 .* has 1 cell, but the header on line 1 has 2"),
        ('a,b\n"x\ny",2\n3,4,5\n', {}, "Line 4 .* has 3 cells"),
        ("a,b\n1,5,x\n2,5,y\n", {}, "Line 2 .* has 3 cells"),
        ("a\n1\n2,3\n", {}, "Line 3 .* the header on line 1"),
        ("a,b\r\n" + "1,p\r\n\r\n" * 40 + "3\r\n", {}, "Line 82 .* has 1 cell"),
        ('a,b\n1,"x\n2,y\n', {}, "Line 2 .* quote that is never closed"),
        ('a,b\n1,x\n2,"y\n', {}, "Line 3 .* quote that is never closed"),
        ('a,b\n1,x\n2,"y\n3,5" disk\n', {}, "Line 3 .* quotes that do not pair up"),
        ("a,y\r" + "1,p\r" * 40 + '2,"q\r' + "3,r\r" * 40, {}, "Line 42 .* never closed"),
        ("a,,class\n1,2,p\n3,4,q\n", {}, "Column 1 .* has no name in the header on line 1"),
        ("a,,n,y\nx,note,old,r\nz,,30,p\nw,,22,q\n", {}, "Column 1 .* has no name"),
        (
            "n,s,y\n" + "1,m,p\n2,f,q\n" * 5 + "\nKind,Rows,Share\np,5,0.5\n",
            {},
            "Line 13 .* another",
        ),
        ('"a,b"\n"1,x"\n"2,y"\n', {}, "whole rows in its cells"),
        ("a,a,b\n1,2,3\n", {}, "2 columns are named 'a'"),
        ("a,b\n1,x\n\n,\n2,\n", {}, "'b' is missing in 1 row, first in line 5"),
        (CLEAN, {"decision": "Colur"}, "Did you mean 'colour'"),
        (CLEAN, {"weights": "size"}, "line 4 is missing"),
        ("n,b\n1,x\n-2,y\n", {"weights": "n"}, "line 3 is negative"),
        ("n,b\n1.5,x\n", {"weights": "n"}, "line 2 is fractional"),
        (CLEAN, {"numeric": "colour"}, "line 2 has 'red'"),
        (CLEAN, {"guess": "no"}, "guess is True or False"),
        (CLEAN, {"sheets": "a"}, "Did you mean 'sheet'"),
        (b"a,b\n1,x\n\xe9,x\n", {"encoding": "utf-8"}, "not utf-8 text"),
        (CLEAN.encode("utf-16")[:-1], {}, "not UTF-16 text"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_files(write, pieces, content, options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.read_table(write(content), **options)


def test_unreadable_paths(write, tmp_path):
    paths = "~nobody-at-all/a.csv", CLEAN * 99, "a\0b", tmp_path, tmp_path / "absent.csv"
    for path in (*paths, write(CLEAN) / "inside.csv"):
        with pytest.raises(rg.InputError, match="Cannot read"):
            rg.read_table(path)
    with pytest.raises(rg.InputError, match="Did you mean 'example:digits'"):
        rg.read_table("example:digit")


def test_one_of_several_files_in_an_archive(write):
    path = write(zipped({"train.csv": CLEAN, "test.csv": CLEAN + "red,1,no\n"}), "both.zip")
    with pytest.raises(rg.InputError, match=r"holds 'train.csv', 'test.csv'.*both.zip/NAME"):
        rg.read_table(path)
    assert rg.read_table(path / "test.csv").n_rows == 4
    with pytest.raises(rg.InputError, match=r"Did you mean 'test.csv'"):
        rg.read_table(path / "tests.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("spelling", ["clean", "xz", "zip"])
def test_pipes(tmp_path, spelling):
    content = SPELLINGS[spelling]
    os.mkfifo(pipe := tmp_path / "pipe")
    data = content.encode() if isinstance(content, str) else content
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    assert contents(rg.read_table(pipe))[2] == READ


def test_example():
    table = rg.read_table("example:digits")
    assert (table.n_rows, len(table.attributes), table.classes) == (1797, 64, tuple(range(10)))
