"""Workbooks as other programs than Excel write them."""

import io
import re
import zipfile

import pytest

import roughgpu as rg
from tests.helpers.format_files import SHEET, SHEET_READ, far_cell, workbook
from tests.helpers.generate import contents, decoded, zipped


def with_prefixes(name, xml):
    if not re.search(r"sheet\d+\.xml$|sharedStrings", name):
        return name, xml
    return name, re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


PACKINGS = {
    "usual": lambda name, xml: (name, xml),
    "backslashes": lambda name, xml: (name.replace("/", "\\"), xml),
    "another folder": lambda name, xml: (name.replace("xl/", "book/"), xml.replace("xl/", "book/")),
    "no folder": lambda *part: [re.sub("xl/(worksheets/)?", "", text) for text in part],
    "capitals": lambda name, xml: (name.replace("xl/w", "XL/W"), xml),
    "prefixes": with_prefixes,
}


@pytest.fixture(params=PACKINGS)
def repacked(request, write):
    def repacked(data):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        return write(zipped(dict(map(PACKINGS[request.param], parts, parts.values()))), "t.xlsx")

    return repacked


def test_the_parts_may_lie_anywhere(repacked):
    assert contents(rg.read_table(repacked(workbook({"data": SHEET}))))[2] == SHEET_READ
    with pytest.raises(rg.InputError, match="a cell far from the rest"):
        rg.read_table(repacked(far_cell()))


def test_formulas_without_results_matter_only_where_they_are_read(repacked):
    rows = [[], [None, "a", "b", "class"], [None, 1, 2, "p"], [None, 2, "=B4*2", "q"]]
    path = repacked(workbook({"notes": [["=1+1"]], "data": rows}))
    with pytest.raises(rg.InputError, match="without stored results in column 'b', first in row 4"):
        rg.read_table(path)
    assert contents(rg.read_table(path, ignore="b"))[2] == {"a": [1, 2], "class": ["p", "q"]}


@pytest.mark.parametrize(
    ("rows", "where"),
    [
        ([["a", '="b"', "class"], [1, 2, "p"], [2, 4, "q"]], "among its column names"),
        ([["a", "class"], [1, "p"], [2, "q"], ["=A3+1", "=B3"]], "in row 4"),
    ],
)
def test_formulas_without_results_in_a_header_or_a_whole_row(write, rows, where):
    with pytest.raises(rg.InputError, match=f"without stored results {where}"):
        rg.read_table(write(workbook({"data": rows}), "t.xlsx"))


def with_results(results):
    with pytest.importorskip("xlsxwriter").Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "class"])
        for row, result in enumerate(results, 1):
            sheet.write_formula(row, 0, "=ROW()-2", None, result)
            sheet.write(row, 1, "p")
    return data.getvalue()


def test_zeros_that_only_stand_in_for_results(write):
    assert decoded(rg.read_table(write(with_results([0, 1]))), "a") == [0, 1]
    with pytest.raises(rg.InputError, match="without stored results in column 'a'"):
        rg.read_table(write(with_results([0, 0])))


def test_empty_text_is_a_result(write):
    with zipfile.ZipFile(io.BytesIO(with_results(["x", "gone"]))) as archive:
        parts = {name: archive.read(name).replace(b"gone", b"") for name in archive.namelist()}
    assert decoded(rg.read_table(write(zipped(parts))), "a") == ["x", None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("EncryptedPackage".encode("utf-16-le"), "password"),
        (b"\x09\x08\x10\x00\x00\x06\x05\x00" + bytes(12) + b"\x2f\x00\x36\x00", "password"),
        (b"", "Cannot read .* as a workbook"),
    ],
)
def test_a_password_is_named(write, content, message):
    with pytest.raises(rg.InputError, match=message):
        rg.read_table(write(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504) + content, "t.xlsx"))
